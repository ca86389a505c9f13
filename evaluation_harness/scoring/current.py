"""Find which stored scores and judge validations are still current.

This module calls no model and runs no user's code.
"""

from __future__ import annotations

from evaluation_harness.errors import EvhError
from evaluation_harness.scoring.items import Items
from evaluation_harness.store.content import read_outputs
from evaluation_harness.store.datasets import Dataset, read_dataset
from evaluation_harness.store.fingerprints import FileHashes
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.judges import Validation, list_validations
from evaluation_harness.store.labels import Reference
from evaluation_harness.store.measures import Scored
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.runs import Run
from evaluation_harness.store.scores import Scores, score_key, standing_scores
from evaluation_harness.store.verdicts import Verdicts, verdicts_stem


class CurrentScores:
    """Looks up current scores and validations.

    It reads each dataset and each judge's replies once, and only if a score needs them.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._items: dict[str, Items] = {}
        self._verdicts: dict[tuple[str, str], Verdicts] = {}
        self._validations: dict[str, list[Validation]] = {}
        self._last_read: tuple[str, list[OutputRow]] = ("", [])

    def items(self, dataset: Dataset) -> Items:
        return self._items.setdefault(dataset.dataset, Items(self._project, dataset))

    def outputs(self, run: Run) -> list[OutputRow]:
        """Return the run's rows.

        Only the last run is cached, since its measures are read together.
        """
        if self._last_read[0] != run.run:
            self._last_read = run.run, read_outputs(self._project, run)
        return self._last_read[1]

    def verdicts(self, judge: Judge) -> Verdicts:
        if (key := (verdicts_stem(judge), judge.key_order)) not in self._verdicts:
            self._verdicts[key] = Verdicts(self._project, judge)
        return self._verdicts[key]

    def scores(
        self, hashes: FileHashes, run: Run, measure: Scored, reference: Reference | None
    ) -> Scores | None:
        """Return the scores for today's measure, code and reference, or None if there are none."""
        standing = standing_scores(hashes, run, measure, score_key(run, measure, reference))
        return next((one for one in standing if self._hold(one, run, measure, reference)), None)

    def validations(self, judge: Judge) -> list[Validation]:
        """Return the validations that hold for the judge as it is asked and read today.

        The oldest comes first.
        """
        if (key := judge.model_dump_json()) not in self._validations:
            stored = list_validations(self._project, judge)
            fitting = (one for one in stored if judge.has_key_order(one.key_order))
            self._validations[key] = [
                found for one in fitting if (found := self._as_of_today(one, judge))
            ]
        return self._validations[key]

    def _hold(self, scores: Scores, run: Run, measure: Scored, reference: Reference | None) -> bool:
        verdicts = self.verdicts(measure) if isinstance(measure, Judge) else None
        made_by = (scores.revision, scores.absent_scores_one)
        is_todays = made_by == (measure.revision, measure.absent_scores_one)
        if is_todays and not (verdicts and verdicts.asked_twice):
            return True
        from evaluation_harness.scoring.recheck import ScoreCheck

        items = self.items(read_dataset(self._project, run.dataset))
        reference = reference if measure.may_read_reference else None
        check = ScoreCheck(scores, measure, run, self.outputs(run), items, reference)
        return check.holds_for_judge(verdicts) if verdicts else check.holds()

    def _as_of_today(self, validation: Validation, judge: Judge) -> Validation | None:
        if judge.compares and not validation.decided:
            return None
        if validation.revision == judge.revision:
            return validation
        from evaluation_harness.scoring.recheck_validation import validation_today

        try:
            items = self.items(read_dataset(self._project, validation.dataset))
        except EvhError:
            items = None
        return validation_today(validation, judge, items, self.verdicts(judge))
