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
    """The base class of the measures that score outputs without a paid call."""

    needs_only_the_store: ClassVar[bool] = False
    """Whether it runs no user's code and reads no other file, so a reading command may rescore."""
    label_remedy: ClassVar[str] = ""
    """The advice to show with a `label_fault`."""

    @abstractmethod
    def scorer(self, project: Project) -> Scorer:
        """Build the scorer.

        Raise EvhError for a fault in the settings or the files that they name.
        """

    def check_labels(self, labels: Sequence[JsonValue]) -> str | None:
        """Check all the gold labels before any arm is paid for.

        Return a warning or None, or raise EvhError for a fault.
        """
        return None

    def lenient_settings(self) -> list[Settings]:
        """Return settings that might pass a failed output, mildest first, for `run` to suggest."""
        return []

    def label_fault(self, labels: Sequence[JsonValue]) -> str | None:
        """Return why one item's gold labels cannot be scored against, or None if they can.

        It is called before any arm is paid for. The text must quote no data.
        """
        return None


class CaseMeasure(OutputMeasure):
    """The base class of most measures: a function from one case to a score from 0 to 1."""

    needs_only_the_store: ClassVar[bool] = True
    scores_absent_part: ClassVar[bool] = True
    reads_inputs: ClassVar[bool] = False
    """Whether `score` needs the whole case. Otherwise a case holds only `output` and `expected`."""

    @abstractmethod
    def score(self, case: Case) -> Grade:
        """Score one case.

        Return a float, or an `Explained` to add a reason or to say why there is no score.
        """

    @property
    def ends(self) -> Ends:
        return UNIT_RANGE

    def scorer(self, project: Project) -> Scorer:
        return _CaseScorer(self)

    def lenient_settings(self) -> list[Settings]:
        return [{"extract": "json"}] if self.may_read_reference and not self.reads_inputs else []

    def accepted(self, case: Case) -> Sequence[JsonValue]:
        """Return the right answers. If `expected_path` finds a list, each of its members is one."""
        if not self.expected_path or isinstance(parsed(case.output), list):
            return case.expected
        return members_of(case.expected)


class PassFail(CaseMeasure):
    """The base class of the measures whose score is 1.0 or 0.0."""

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
