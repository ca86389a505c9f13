"""Which runs count for a goal, and whether they still describe their arms. Runs no one's code."""

from __future__ import annotations

from functools import cache, cached_property

from evaluation_harness.errors import EvhError
from evaluation_harness.phrasing import count
from evaluation_harness.spelling import suggest
from evaluation_harness.store.arms import ARMS
from evaluation_harness.store.datasets import Dataset, read_dataset
from evaluation_harness.store.fingerprints import FileHashes, is_current, system_version
from evaluation_harness.store.goals import GOALS, Goal
from evaluation_harness.store.labels import Reference
from evaluation_harness.store.measures import Scored
from evaluation_harness.store.project import Project
from evaluation_harness.store.runs import (
    Numbers,
    Run,
    SystemVersion,
    list_runs,
    pinned_run,
    read_numbers,
)
from evaluation_harness.store.scores import Scores, find_scores, score_key


class Evidence:
    """A project's runs at one moment. Make a new one after writing a run."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.hashes = FileHashes(project)
        self.dataset = cache(self._read_dataset)
        self._today = cache(self._read_version)
        self._numbers: dict[str, Numbers] = {}
        self._scores: dict[tuple[str, str], Scores | None] = {}

    @cached_property
    def runs(self) -> list[Run]:
        return list_runs(self.project)

    @cached_property
    def authored_arms(self) -> list[str]:
        return ARMS.names(self.project)

    def goal(self, name: str) -> Goal:
        """The goal, once every dataset and arm that it names is known to exist."""
        goal = GOALS.read(self.project, name)
        for dataset in goal.datasets:
            try:
                self.dataset(dataset)
            except EvhError as error:
                key = "dataset" if dataset == goal.dataset else "also_on"
                raise error if error.file else GOALS.blame(self.project, name, error, key) from None
        known = {*self.authored_arms, *(run.arm for run in self.runs)}
        for arm in self.arms_of(goal):
            if arm not in known and not self.pinned(arm):
                remedy = f"{suggest(arm, known)} To add it, write data/arms/{arm}.yaml."
                unknown = EvhError(f"there is no arm `{arm}`", remedy.strip())
                key = "arms" if arm in (goal.arms or ()) else "baseline"
                raise GOALS.blame(self.project, name, unknown, key)
        return goal

    def arms_of(self, goal: Goal) -> list[str]:
        """The goal's arms, its baseline among them. One may be named as `ARM@RUN`."""
        imported = (run.arm for run in self.runs if run.imported and run.dataset == goal.dataset)
        arms = sorted({*self.authored_arms, *imported}) if goal.arms is None else goal.arms
        return list(dict.fromkeys([*arms, *filter(None, [goal.baseline])]))

    def pinned(self, arm: str) -> Run | None:
        """The run, if the arm is named as `ARM@RUN`."""
        return pinned_run(self.runs, arm) if "@" in arm else None

    def runs_of(self, arm: str, dataset: str) -> list[Run]:
        """The arm's runs on the dataset, oldest first; for `ARM@RUN`, that run alone."""
        runs = [run] if (run := self.pinned(arm)) else [r for r in self.runs if r.arm == arm]
        return [run for run in runs if run.dataset == dataset]

    def run_for_goal(self, arm: str, dataset: str) -> Run | None:
        """The latest run, unless it is not whole and an earlier one is both whole and current."""
        runs = self.runs_of(arm, dataset)
        if runs and runs[-1].status != "DECIDED":
            whole = [run for run in runs if run.status == "DECIDED"]
            if whole and self.staleness(whole[-1]) is None:
                return whole[-1]
        return runs[-1] if runs else None

    def staleness(self, run: Run) -> str | None:
        """What has changed since the run, or None if it is current. Safe to publish."""
        if run.dataset_sha256 != self.dataset(run.dataset).sha256:
            return "its dataset has changed"
        if run.system is None:
            return None
        if run.arm not in self.authored_arms:
            return "its arm's file is gone"
        if is_current(self.hashes, run.system, self._today(run.arm)):
            return None
        if changed := self.hashes.changed(run.system.files):
            have = "has" if len(changed) == 1 else "have"
            return f"{count(len(changed), 'file')} that it used {have} changed"
        return "its arm has changed"

    def numbers(self, run: Run) -> Numbers:
        if run.run not in self._numbers:
            self._numbers[run.run] = read_numbers(self.project, run)
        return self._numbers[run.run]

    def scores(self, run: Run, measure: Scored, reference: Reference | None) -> Scores | None:
        key = (run.run, score_key(run, measure, reference))
        if key not in self._scores:
            self._scores[key] = find_scores(self.hashes, run, measure, reference)
        return self._scores[key]

    def _read_dataset(self, name: str) -> Dataset:
        return read_dataset(self.project, name)

    def _read_version(self, arm: str) -> SystemVersion:
        return system_version(self.hashes, ARMS.read(self.project, arm))
