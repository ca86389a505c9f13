"""A project's arms and runs, and which of them a name or a pattern stands for."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from evaluation_harness.errors import EvhError
from evaluation_harness.runs.revisions import unknown_revision
from evaluation_harness.store.arm_globs import expand_globs, is_glob
from evaluation_harness.store.arms import ARMS
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.project import Project
from evaluation_harness.store.roster import Roster
from evaluation_harness.store.run_names import (
    PREVIOUS,
    RUN_ID,
    earlier_runs,
    pick_run,
    runs_with_id,
)
from evaluation_harness.store.runs import (
    TRIAL,
    Run,
    list_runs,
)
from evaluation_harness.store.stored import entries_of

if TYPE_CHECKING:
    from evaluation_harness.evidence.past import Revisions


class RunsByName:
    """The part of `Evidence` that needs no arm's files and no scores."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._pins: dict[tuple[str, str], Run | None] = {}

    @cached_property
    def runs(self) -> list[Run]:
        return list_runs(self.project)

    @cached_property
    def runs_and_trials(self) -> list[Run]:
        """All that has been paid for. Nothing is decided from a trial."""
        has_trials = any(entries_of(self.project.data / "runs", f"{TRIAL}*"))
        return list_runs(self.project, trials=True) if has_trials else self.runs

    @cached_property
    def revisions(self) -> Revisions:
        from evaluation_harness.evidence.past import Revisions

        return Revisions(self.project)

    @cached_property
    def runs_by_id(self) -> dict[str, Run]:
        """With the runs of git revisions that have been picked so far."""
        return {run.run: run for run in self.runs}

    @cached_property
    def authored_arms(self) -> list[str]:
        """The arms that a matrix made stay among them while it cannot be read."""
        names = ARMS.names(self.project)
        others = sorted({run.arm for run in self.runs if run.system}.difference(names))
        return names + [arm for arm in others if ARMS.unreadable_matrix(self.project, arm)]

    @cached_property
    def roster(self) -> Roster:
        return Roster(self.authored_arms, self.runs)

    @property
    def known_arms(self) -> set[str]:
        return self.roster.known

    def knows(self, name: str) -> bool:
        """Whether this names an arm or one of its runs. `ARM@previous` may be yet to come."""
        arm, version = self.arm_and_version(name)
        if arm not in self.known_arms:
            return False
        return version in (None, PREVIOUS) or bool(
            self.pinned(name) or self.revisions.find(version)
        )

    def unknown(self, name: str, dataset: str) -> EvhError:
        """The fault of a name that `knows` does not."""
        try:
            if self.arm_and_version(name)[0] in self.known_arms:
                self.pick(name, dataset)
        except EvhError as error:
            return error
        return ARMS.unknown(self.project, name, self.known_arms)

    def arm_and_version(self, name: str) -> tuple[str, str | None]:
        """What stands before and after the `@`. An unknown arm's name is cut at its last one."""
        arm, suffix = self.roster.split(name)
        if arm not in self.known_arms and "@" in name:
            arm, _, version = name.rpartition("@")
            return arm, version
        return arm, suffix[1:] if suffix else None

    def arms_of(self, goal: Goal) -> list[str]:
        """The goal's arms, its baseline among them. One may be named as `ARM@RUN`."""
        every = self.roster.on(goal.dataset)
        arms = every if goal.arms is None else self.expand(goal.arms, every)
        return list(dict.fromkeys([*arms, *filter(None, [goal.baseline])]))

    def expand(self, written: Iterable[str], among: Collection[str]) -> list[str]:
        """The names, with the matching arms of `among` in place of each pattern."""
        written = list(written)
        for pattern in (one for one in written if is_glob(one) and one not in self.known_arms):
            if fault := ARMS.unreadable_matrix(self.project, pattern):
                raise fault
        return expand_globs(written, among, self.known_arms)

    def before(self, run: Run, *, raced_out: bool = False) -> list[Run]:
        """The arm's whole (or `raced_out`) runs before this one and its retries, newest first."""
        own = self._runs_by_pair[run.arm, run.dataset]
        return earlier_runs(own[: [one.run for one in own].index(run.run) + 1], raced_out=raced_out)

    def pick(self, name: str, dataset: str, goal: str | None = None) -> Run:
        """The arm's latest run, or the one that its `@previous`, `@RUN` or `@REV` names.

        `goal` is for the hint on how to make a run.
        """
        arm, version = self.arm_and_version(name)
        if version is None or version == PREVIOUS:
            return pick_run(self.runs, name, dataset, goal)
        if (run := self.runs_by_id.get(version)) and (run.arm, run.dataset) == (arm, dataset):
            return run
        by_id = runs_with_id(self.runs_of(arm, dataset), version)
        revision = None if run else self.revisions.find(version)
        if revision is None:
            if run or by_id or arm not in self.known_arms or RUN_ID.match(version):
                return pick_run(self.runs, name, dataset, goal)
            fault = unknown_revision(self.project, version)
            raise EvhError(f"`{name}` names no run of `{arm}`, and {fault.problem}", fault.remedy)
        if len(by_id) == 1:
            raise EvhError(
                f"`{version}` is both a git revision and part of the id of a run of `{arm}`",
                f"Write `{arm}@{by_id[0].run}` or `{arm}@{revision.commit}`.",
            )
        found = revision.run_of(arm, dataset, self.runs)
        return self.runs_by_id.setdefault(found.run, found)

    def pinned(self, name: str, dataset: str | None = None) -> Run | None:
        """The run that `ARM@…` names, on the dataset or else on any; None for an arm's own name."""
        if self.arm_and_version(name)[1] is None:
            return None
        if dataset is None:
            datasets = dict.fromkeys(run.dataset for run in self.runs_by_id.values())
            return next(filter(None, (self.pinned(name, one) for one in datasets)), None)
        if (name, dataset) not in self._pins:
            try:
                self._pins[name, dataset] = self.pick(name, dataset)
            except EvhError:
                self._pins[name, dataset] = None
        return self._pins[name, dataset]

    def runs_of(self, arm: str, dataset: str) -> list[Run]:
        """The arm's runs on the dataset, oldest first; for `ARM@RUN`, that run alone."""
        if run := self.pinned(arm, dataset):
            return [run]
        return list(self._runs_by_pair.get((arm, dataset), ()))

    @cached_property
    def _runs_by_pair(self) -> dict[tuple[str, str], list[Run]]:
        found: dict[tuple[str, str], list[Run]] = {}
        for run in self.runs:
            found.setdefault((run.arm, run.dataset), []).append(run)
        return found
