"""The guard's rules for the reasons and errors that come with scores.

A reason or an error is as private as anything that it may quote.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.judge_measure import Judge, fields_on, source_and_path
from evaluation_harness.store.labels import Reference
from evaluation_harness.store.measures import BaseMeasure, Scored
from evaluation_harness.store.preference_measure import Preference
from evaluation_harness.store.rows import ScoreNote
from evaluation_harness.store.runs import Run
from evaluation_harness.store.settings import Category
from evaluation_harness.views.privacy.columns import Notes, Outputs
from evaluation_harness.views.privacy.text import SILVER_LABEL, Guarded, Shown, Withheld

_QUOTATION = re.compile(r"\A((?:the output|the label|a label|`extract`)[^:]*): .*", re.DOTALL)
"""Matches a scorer's error to which evh itself has added the output or the label."""

_Texts = dict[int, str]


class Permissions(Protocol):
    """The part of the guard that these rules use. The rules read no stored text themselves."""

    public: bool

    def may_show(self, category: Category, *datasets: str) -> bool: ...
    def shows_items_and_outputs(self, dataset: str) -> bool: ...
    def about_fields(self, dataset: str, fields: Iterable[str], value: None) -> Guarded[None]: ...
    def dataset(self, name: str) -> Dataset: ...
    def outputs(self, run: Run) -> Outputs: ...


@dataclass(frozen=True)
class ReasonRules:
    """Decides which reasons and errors an audience may see."""

    guard: Permissions
    cleared: Callable[[Category, Callable[[], _Texts], str], Guarded[_Texts]]
    """The guard's filter for text of a category that was written about a dataset's items."""

    def guarded(
        self, notes: Mapping[int, ScoreNote], measure: Scored, run: Run, reference: Reference | None
    ) -> Notes:
        """Return a measure's notes on a run, with what may not be shown withheld.

        The notes may quote the reference that the measure was given, and any category of text in
        its `reasons_need`.
        """
        read = reference if measure.may_read_reference else None
        rationales = {at: note["rationale"] for at, note in notes.items() if "rationale" in note}
        errors = {at: note["error_detail"] for at, note in notes.items() if "error_detail" in note}
        if not self.guard.shows_items_and_outputs(run.dataset):
            errors = {at: _QUOTATION.sub(r"\1", text) for at, text in errors.items()}
        if self.guard.public and read and read.tier == "silver":
            return Notes(
                SILVER_LABEL if rationales else Shown({}), SILVER_LABEL if errors else Shown({})
            )
        against = self.against(measure, run)
        # A server's error may repeat the request, as a reason may.
        against_errors = self._against_quoting(measure, run) if errors else None
        said = self.cleared("judge_rationales", lambda: rationales, run.dataset)
        failed = self.cleared("error_detail", lambda: errors, run.dataset)
        return Notes(
            rationales=said if against is None else against,
            errors=against_errors if failed and against_errors is not None else failed,
        )

    def against(self, measure: Scored, run: Run) -> Withheld | None:
        """Return why a measure's reasons for a run are withheld, or None if they may be shown."""
        needs: tuple[Category, ...] = ("judge_rationales", *measure.reasons_need)
        lacking = next((one for one in needs if not self.guard.may_show(one, run.dataset)), None)
        return Withheld(lacking) if lacking else self._against_quoting(measure, run)

    def _against_quoting(self, measure: Scored, run: Run) -> Withheld | None:
        """Return why some of the material that a judge saw is withheld, or None if none is.

        A judge may quote all that it was shown, so its reasons are as private as that material.
        """
        guard = self.guard
        if not guard.public:
            return None
        quotable = Quotable.by(measure, run, guard.dataset(run.dataset))
        if isinstance(why := guard.about_fields(run.dataset, quotable.fields, None), Withheld):
            return why
        if quotable.has_artifacts and not guard.may_show("artifacts", run.dataset):
            return Withheld("artifacts")
        for own in quotable.transcripts_of:
            if isinstance(shown := guard.outputs(own).transcripts, Withheld):
                return shown
            if any("withheld" in message for one in shown.value.values() for message in one):
                return Withheld("system_config")
        return None


@dataclass(frozen=True)
class Quotable:
    """The further material that a judge was shown about one run's answers.

    The judge's reasons may be shown only where all of this material may.
    """

    fields: list[str]
    has_artifacts: bool
    transcripts_of: list[Run]

    @classmethod
    def by(cls, measure: BaseMeasure, run: Run, dataset: Dataset) -> Quotable:
        names = measure.further_material if isinstance(measure, Judge) else ()
        parts = list(map(source_and_path, names))
        sources = {source for source, _ in parts}
        paths = [path for source, path in parts if source == "fields"]
        baseline = measure.baseline if isinstance(measure, Preference) else None
        return cls(
            fields=[one for path in paths for one in fields_on(path, dataset.fields) or [path]],
            has_artifacts="artifacts" in sources,
            transcripts_of=[*filter(None, [run, baseline])] if "transcript" in sources else [],
        )
