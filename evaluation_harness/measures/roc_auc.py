"""The `roc_auc` measure. Its cells are the outputs' numbers, stored with each item's class."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar, Literal

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.extraction.numerals import number_in
from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.compare import is_same
from evaluation_harness.scoring.measure import OutputMeasure
from evaluation_harness.scoring.scorer import Explained, Grade, Scorer
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.measures import UNIT_RANGE, BaseMeasure, Ends, Statistic
from evaluation_harness.store.project import Project

_CLASSES = dict.fromkeys(("1", "1.0", "true", "yes"), True)
_CLASSES |= dict.fromkeys(("0", "0.0", "false", "no"), False)
_UNKNOWN_CLASS = "a label is none of 1, 0, true, false, yes and no"
_MOST_QUOTED = 10


class RocAuc(OutputMeasure):
    """Scores how well a numeric output ranks the items labelled `positive` above the rest."""

    type: Literal["roc_auc"]
    positive: str | bool | None = None
    """The positive label. Not needed where labels are 1 and 0, true and false, or yes and no."""

    statistic: ClassVar[Statistic] = "auc"
    settings_quote_items: ClassVar[bool] = True
    needs_only_the_store: ClassVar[bool] = True

    def figure_ends(self, source: BaseMeasure | None) -> Ends:
        return UNIT_RANGE

    def scorer(self, project: Project) -> Scorer:
        return _RocAucScorer(self)

    def check_labels(self, labels: Sequence[JsonValue]) -> None:
        """Raise if the positive class cannot be identified in the reference."""
        classes = self.classes(labels)
        if None in classes:
            problem, remedy = _UNKNOWN_CLASS, "Name the positive label as `positive`."
        elif classes == {False} and self.positive is not None:
            problem, remedy = "no item has the `positive` label", "Spell it as the reference does."
        else:
            return
        known = ", ".join(sorted(set(map(value_text, labels)))[:_MOST_QUOTED])
        raise EvhError(problem, remedy, detail=f"The labels include: {known}")

    def classes(self, labels: Iterable[JsonValue]) -> set[bool | None]:
        """Return the classes among the labels: True for positive, and None for an unknown label."""
        if self.positive is None:
            return {_CLASSES.get(value_text(label).lower()) for label in labels}
        return {is_same(self.positive, label) for label in labels}


class _RocAucScorer(Scorer):
    needs_reference = True

    def __init__(self, measure: RocAuc) -> None:
        self._classes = measure.classes

    def grade(self, cases: Sequence[Case]) -> Sequence[Grade]:
        return list(map(self._grade_one, cases))

    def kept_beside(
        self, labels: Iterable[Sequence[JsonValue]], cases: Callable[[], Sequence[Case | Grade]]
    ) -> dict[str, object]:
        return {"positive": [self._classes(own) == {True} for own in labels]}

    def _grade_one(self, case: Case) -> Grade:
        classes, output = self._classes(case.expected), case.output
        if None in classes:
            return Explained("scorer_error", _UNKNOWN_CLASS, value_text(list(case.expected)))
        if len(classes) > 1:
            return "not_applicable"
        number = output if isinstance(output, bool) else number_in(output)
        if number is None:
            # The arm's failure and not the scorer's, so that a goal counts it against the arm.
            return Explained("no_output", "the output is not a number", value_text(output))
        return float(number)
