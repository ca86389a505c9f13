"""`Evidence`: which runs and scores count for a goal, and whether they are still current.

Nothing in this module runs a user's code.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial

from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.grades import GradeScale, Grading, peoples_sets, read_grading
from evaluation_harness.evidence.names import RunsByName
from evaluation_harness.labels.questions import Questions
from evaluation_harness.logs.first_release import (
    REPEATS_AS_ITEMS,
    counts_repeats_as_items,
    without_cached_costs,
)
from evaluation_harness.scoring.current import CurrentScores
from evaluation_harness.store.arms import ARMS
from evaluation_harness.store.datasets import read_dataset
from evaluation_harness.store.fingerprints import FileHashes
from evaluation_harness.store.goals import GOALS, Goal
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.judges import Validation
from evaluation_harness.store.labels import Reference
from evaluation_harness.store.measures import Scored
from evaluation_harness.store.policies import POLICIES
from evaluation_harness.store.preference_measure import Preference
from evaluation_harness.store.project import Project
from evaluation_harness.store.runs import (
    Numbers,
    Run,
    read_numbers,
    undone_by_fresh,
)
from evaluation_harness.store.scores import Scores, score_key
from evaluation_harness.store.system_versions import ArmToday

ScoreFreely = Callable[[Run, Scored, Reference | None], Scores | None]


class Evidence(RunsByName):
    """A cached snapshot of a project's runs and scores. Make a new one after writing a run."""

    def __init__(self, project: Project, score_freely: ScoreFreely | None = None) -> None:
        """`score_freely` computes the missing scores of a run that is named as `ARM@RUN`."""
        super().__init__(project)
        self._score_freely = score_freely
        self.hashes = FileHashes(project)
        self.dataset = cache(partial(read_dataset, project))
        self.today = cache(self._read_arm)
        self._staleness: dict[str, str | None] = {}
        self._numbers: dict[str, Numbers] = {}
        self._scores: dict[tuple[str | None, ...], Scores | None] = {}
        self._free_scores: dict[tuple[str | None, ...], Scores | None] = {}
        self._current = CurrentScores(project)
        self.outputs, self.items = self._current.outputs, self._current.items
        self.grading = cache(self._read_grading)
        self.peoples_sets = cache(lambda name: peoples_sets(self.items(self.dataset(name))))
        self.questions = cache(self._read_questions)

    @cached_property
    def undone_by_fresh(self) -> set[str]:
        """The ids of the runs that hold outputs which a `--fresh` on another branch set aside."""
        return undone_by_fresh(self.runs)

    def goal(self, name: str) -> Goal:
        """Read a goal, and check that every dataset and arm that it names exists."""
        goal = GOALS.read(self.project, name)
        for dataset in goal.datasets:
            try:
                self.dataset(dataset)
            except EvhError as error:
                key = "dataset" if dataset == goal.dataset else "also_on"
                raise error if error.file else GOALS.blame(self.project, name, error, key) from None
        try:
            arms = self.arms_of(goal)
        except EvhError as error:
            raise error if error.file else GOALS.blame(self.project, name, error, "arms") from None
        for arm in arms:
            if not self.knows(arm):
                unknown = self.unknown(arm, goal.dataset)
                key = "arms" if arm in (goal.arms or ()) else "baseline"
                raise unknown if unknown.file else GOALS.blame(self.project, name, unknown, key)
        return goal.gated_on(self._usage_in_rules.get(name, ()))

    @cached_property
    def _usage_in_rules(self) -> dict[str, list[str]]:
        """The metrics that the policies' rules name, by goal.

        A faulty policy is skipped here, and refused where it is used.
        """
        found: dict[str, list[str]] = {}
        for name in POLICIES.names(self.project):
            with suppress(EvhError):
                policy = POLICIES.read(self.project, name)
                found.setdefault(policy.goal, []).extend(rule.metric for rule in policy.rules)
        return found

    def run_for_goal(self, arm: str, dataset: str) -> Run | None:
        """Return the run that counts for an arm on a dataset, or None if it has none.

        That is the latest run, unless it is not whole and an earlier one is both whole and current.
        An earlier run never stands in for a later import or `--fresh`, since either says that the
        system may have changed in a way that no file shows.
        """
        runs = self.runs_of(arm, dataset)
        for run in reversed(runs):
            if run.status == "DECIDED":
                return run if self.staleness(run) is None else runs[-1]
            if run.fresh or run.imported:
                break
        return runs[-1] if runs else None

    def baseline_run(self, goal: Goal, dataset: str) -> Run | None:
        """Return the run that the goal's preferences compare with, if there is a usable one.

        A stale run is usable only if it is named as `ARM@RUN`.
        """
        run = self.run_for_goal(goal.baseline, dataset) if goal.baseline else None
        return run if run and self.can_be_scored(str(goal.baseline), run) else None

    def can_be_scored(self, name: str, run: Run) -> bool:
        """Whether the run that this name stands for has outputs that still count."""
        is_usable = name != run.arm or not self.staleness(run)
        is_on_items = run.dataset_sha256 == self.dataset(run.dataset).sha256
        return bool(is_usable and is_on_items and run.outputs_sha256)

    def scored_measures(self, goal: Goal, dataset: str) -> dict[str, Scored]:
        """Return the goal's measures that can have score files on this dataset.

        A preference is included only if the baseline has a usable run.
        """
        baseline = self.baseline_run(goal, dataset) if goal.preferences else None
        return {
            name: measure.against(baseline) if isinstance(measure, Preference) else measure
            for name, measure in goal.measures.items()
            if isinstance(measure, Scored) and (baseline or not isinstance(measure, Preference))
        }

    def staleness(self, run: Run) -> str | None:
        """Say what has changed since the run, or return None. The text is safe to publish."""
        if run.run not in self._staleness:
            self._staleness[run.run] = self._find_staleness(run)
        return self._staleness[run.run]

    def numbers(self, run: Run) -> Numbers:
        if run.run not in self._numbers:
            self._numbers[run.run] = without_cached_costs(run, read_numbers(self.project, run))
        return self._numbers[run.run]

    def scores(
        self, goal: Goal, run: Run, reference: Reference | None, *, is_pinned: bool = False
    ) -> dict[str, Scores]:
        """Return the run's current scores, by measure. A measure that has none is left out."""
        found = {
            name: self._scores_on(run, measure, reference, is_pinned)
            for name, measure in self.scored_measures(goal, run.dataset).items()
        }
        return {name: scores for name, scores in found.items() if scores}

    def forget(self, run: Run) -> None:
        """Drop the run's cached numbers and scores, to save memory when reading many runs."""
        self._numbers.pop(run.run, None)
        for held in (self._scores, self._free_scores):
            for key in [key for key in held if key[0] == run.run]:
                del held[key]

    def validations(self, judge: Judge) -> list[Validation]:
        return self._current.validations(judge)

    def _scores_on(
        self, run: Run, measure: Scored, reference: Reference | None, is_pinned: bool
    ) -> Scores | None:
        key = (run.run, score_key(run, measure, reference), measure.key_order, measure.better)
        if key not in self._scores:
            self._scores[key] = self._current.scores(self.hashes, run, measure, reference)
        if self._scores[key] or not (is_pinned and self._score_freely and run.outputs_sha256):
            return self._scores[key]
        if key not in self._free_scores:
            self._free_scores[key] = self._score_freely(run, measure, reference)
        return self._free_scores[key]

    def _read_questions(self, name: str) -> Questions:
        dataset = self.dataset(name)
        return Questions(self.project, dataset, list(self.items(dataset).entries.values()))

    def _read_grading(
        self, dataset: str, label_sets: tuple[str, ...], scale: GradeScale
    ) -> Grading:
        return read_grading(self.items(self.dataset(dataset)), label_sets, scale)

    def _read_arm(self, arm: str) -> ArmToday:
        return ArmToday(self.hashes, ARMS.read(self.project, arm))

    def _arm_of(self, run: Run) -> ArmToday:
        """Return the state of the arm that the run is compared with to tell whether it is stale."""
        return self.today(run.arm)

    def _find_staleness(self, run: Run) -> str | None:
        dataset = self.dataset(run.dataset)
        if run.dataset_sha256 != dataset.sha256:
            return "its dataset has changed"
        if counts_repeats_as_items(self.project, run, dataset):
            return REPEATS_AS_ITEMS
        if run.run in self.undone_by_fresh:
            return "it holds outputs that a `--fresh` on another branch set aside"
        if run.arm in self.authored_arms:
            return self._arm_of(run).change_to_run(run)
        return "its arm's file is gone" if run.system else None
