"""The base classes of the measures that score outputs. `measures/` holds a module for each."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from pydantic import JsonValue

from evaluation_harness.extraction.parts import members_of
from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.scorer import Grade, Scorer
from evaluation_harness.store.measures import UNIT_RANGE, Ends, Scored
from evaluation_harness.store.project import Project
from evaluation_harness.tables.cells import parsed

Settings = dict[str, str | bool]


class OutputMeasure(Scored):
    """A measure that scores outputs at no cost."""

    needs_only_the_store: ClassVar[bool] = False
    """It runs no one's code and reads no other file, so a reading command may score it again."""
    label_remedy: ClassVar[str] = ""
    """What to do about a `label_fault`."""

    @abstractmethod
    def scorer(self, project: Project) -> Scorer:
        """Raises EvhError for a fault in its settings or in the files that they name."""

    def check_labels(self, labels: Sequence[JsonValue]) -> str | None:
        """Before any arm is paid for: a warning about the gold labels, or EvhError for a fault."""
        return None

    def lenient_settings(self) -> list[Settings]:
        """Settings that might pass an output that it fails, mildest first, for `run` to suggest."""
        return []

    def label_fault(self, labels: Sequence[JsonValue]) -> str | None:
        """As early: why one item's gold labels cannot be scored against. It quotes no data."""
        return None


class CaseMeasure(OutputMeasure):
    """A measure from 0 to 1 that is one function of a case. Most are."""

    needs_only_the_store: ClassVar[bool] = True
    scores_absent_part: ClassVar[bool] = True
    reads_inputs: ClassVar[bool] = False
    """Without this, a case holds only `output` and `expected`."""

    @abstractmethod
    def score(self, case: Case) -> Grade:
        """A float; or `Explained`, to give a reason or to say why there is no score."""

    @property
    def ends(self) -> Ends:
        return UNIT_RANGE

    def scorer(self, project: Project) -> Scorer:
        return _CaseScorer(self)

    def lenient_settings(self) -> list[Settings]:
        return [{"extract": "json"}] if self.may_read_reference and not self.reads_inputs else []

    def accepted(self, case: Case) -> Sequence[JsonValue]:
        """The right answers. Where `expected_path` finds a list, any one of its members is."""
        if not self.expected_path or isinstance(parsed(case.output), list):
            return case.expected
        return members_of(case.expected)


class PassFail(CaseMeasure):
    """Its score is 1.0 or 0.0."""

    @property
    def is_pass_fail(self) -> bool:
        return True


class _CaseScorer(Scorer):
    def __init__(self, measure: CaseMeasure) -> None:
        self.needs_reference = measure.may_read_reference
        self.reads_inputs = measure.reads_inputs
        self.pass_fail = bool(measure.is_pass_fail)
        self._score = measure.score

    def grade(self, cases: Sequence[Case]) -> Sequence[Grade]:
        return list(map(self._score, cases))
