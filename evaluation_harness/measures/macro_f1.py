"""The `macro_f1` measure. Its cells say right or wrong, and beside them it keeps the classes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar, Literal

from pydantic import JsonValue

from evaluation_harness.extraction.numerals import decimal_as_extracted
from evaluation_harness.extraction.parts import members_of
from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.compare import is_same, plain
from evaluation_harness.scoring.measure import OutputMeasure, Settings
from evaluation_harness.scoring.scorer import Explained, Grade, Scorer, is_score
from evaluation_harness.stats.macro_f1 import NO_CLASS, UNANSWERED
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.measures import Statistic
from evaluation_harness.store.project import Project
from evaluation_harness.tables.cells import parsed

_SEVERAL_LABELS = "The item has several accepted labels, and macro F1 needs one class."
_TRUTHS = {"yes": "true", "no": "false"}
_FEWEST_TO_DOUBT = 20


class MacroF1(OutputMeasure):
    """Each class's F1, averaged over the reference's classes."""

    type: Literal["macro_f1"]
    better: Literal["higher"] = "higher"
    ignore_case: bool = False

    statistic: ClassVar[Statistic] = "macro_f1"
    needs_only_the_store: ClassVar[bool] = True
    scores_absent_part: ClassVar[bool] = True

    @property
    def is_pass_fail(self) -> bool:
        return True

    def scorer(self, project: Project) -> Scorer:
        return _MacroF1Scorer(self)

    def lenient_settings(self) -> list[Settings]:
        return [{"ignore_case": True}, {"extract": "json"}, {"extract": "choice"}]

    def accepted(self, labels: Sequence[JsonValue]) -> Sequence[JsonValue]:
        """An item's labels as `exact_match` reads them: a list at `expected_path` is several."""
        return list(map(self.as_class, members_of(labels) if self.expected_path else labels))

    def as_class(self, value: JsonValue) -> JsonValue:
        """With `extract: number`, `$1,250` and `1250.0` are one class."""
        number = decimal_as_extracted(value) if self.extract == "number" else None
        return value if number is None else float(number)

    def check_labels(self, labels: Sequence[JsonValue]) -> str | None:
        n_different = len(set(map(_likeness, labels)))
        if len(labels) < _FEWEST_TO_DOUBT or 2 * n_different <= len(labels):
            return None
        return (
            f"the {len(labels):,} labels make {n_different:,} classes, too many to measure each. "
            "If they are free text, use `exact_match` or `token_f1`."
        )


def _likeness(value: JsonValue) -> str:
    """A text shared by all the values that `is_same` takes for one, and by a few more."""
    text = plain(parsed(value.strip() if isinstance(value, str) else value), ignore_case=True)
    return _TRUTHS.get(text, text)


class _Classes:
    """The classes of the items that have one, numbered from the commonest.

    So the numbers tell nothing of the order of the items, and are the same for every arm.
    """

    def __init__(self, labels: Iterable[Sequence[JsonValue]], ignore_case: bool) -> None:
        self._ignore_case = ignore_case
        self._alike: dict[str, list[tuple[JsonValue, int]]] = {}
        only = [own[:1] if _are_one(own, ignore_case) else () for own in labels]
        spellings = {repr(own): own[0] for own in only if own}
        n_spelled = Counter(repr(own) for own in only if own)
        found: dict[str, int] = {}
        names: list[str] = []
        sizes: Counter[int] = Counter()
        for spelling in sorted(spellings, key=lambda one: (-n_spelled[one], one)):
            label = spellings[spelling]
            if (place := self._place(label)) is None:
                place = len(names)
                names.append(value_text(label).strip())
                self._alike.setdefault(_likeness(label), []).append((label, place))
            found[spelling] = place
            sizes[place] += n_spelled[spelling]
        order = sorted(sizes, key=lambda place: (-sizes[place], names[place]))
        self._codes: dict[int | None, int] = {place: code for code, place in enumerate(order)}
        self.names = [names[place] for place in order]
        self.of_items = [self._codes.get(found.get(repr(own)), NO_CLASS) for own in only]

    def named_by(self, output: JsonValue) -> int:
        return self._codes.get(self._place(output), NO_CLASS)

    def _place(self, value: JsonValue) -> int | None:
        alike = self._alike.get(_likeness(value), ())
        return next((at for label, at in alike if is_same(value, label, self._ignore_case)), None)


def _are_one(labels: Sequence[JsonValue], ignore_case: bool) -> bool:
    return all(is_same(labels[0], other, ignore_case) for other in labels[1:])


class _MacroF1Scorer(Scorer):
    needs_reference = True
    pass_fail = True

    def __init__(self, measure: MacroF1) -> None:
        self._measure, self._ignore_case = measure, measure.ignore_case

    def grade(self, cases: Sequence[Case]) -> Sequence[Grade]:
        return list(map(self._grade_one, cases))

    def class_names(self, labels: Iterable[Sequence[JsonValue]]) -> list[str]:
        return self._classes(labels).names

    def kept_beside(
        self, labels: Iterable[Sequence[JsonValue]], cases: Callable[[], Sequence[Case | Grade]]
    ) -> dict[str, object]:
        classes, answers = self._classes(labels), cases()
        replicates = len(answers) // len(classes.of_items)
        given = [
            self._given(answer, classes.of_items[place // replicates], classes)
            for place, answer in enumerate(answers)
        ]
        return {"classes": (classes.of_items, given)}

    def _classes(self, labels: Iterable[Sequence[JsonValue]]) -> _Classes:
        return _Classes(map(self._measure.accepted, labels), self._ignore_case)

    def _grade_one(self, case: Case) -> Grade:
        output, labels = self._measure.as_class(case.output), self._measure.accepted(case.expected)
        if not _are_one(labels, self._ignore_case):
            return Explained("not_applicable", rationale=_SEVERAL_LABELS)
        return float(any(is_same(output, one, self._ignore_case) for one in labels))

    def _given(self, answer: Case | Grade, true: int, classes: _Classes) -> int:
        if true == NO_CLASS:
            return NO_CLASS
        if not isinstance(answer, Case):
            return NO_CLASS if is_score(answer) else UNANSWERED
        if self._grade_one(answer) == 1:
            return true
        named = classes.named_by(self._measure.as_class(answer.output))
        return NO_CLASS if named == true else named
