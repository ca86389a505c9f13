"""Resolve the names of arms, patterns and `ARM@RUN` references to a project's arms and runs."""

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
    """Looks up arms and runs by name. This part of `Evidence` needs no arm's files or scores."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._pins: dict[tuple[str, str], Run | None] = {}

    @cached_property
    def runs(self) -> list[Run]:
        return list_runs(self.project)

    @cached_property
    def runs_and_trials(self) -> list[Run]:
        """Every run that has been paid for, trials included. Nothing is decided from a trial."""
        has_trials = any(entries_of(self.project.data / "runs", f"{TRIAL}*"))
        return list_runs(self.project, trials=True) if has_trials else self.runs

    @cached_property
    def revisions(self) -> Revisions:
        from evaluation_harness.evidence.past import Revisions

        return Revisions(self.project)

    @cached_property
    def runs_by_id(self) -> dict[str, Run]:
        """The project's runs by id, plus those that `pick` has found in git revisions so far."""
        return {run.run: run for run in self.runs}

    @cached_property
    def authored_arms(self) -> list[str]:
        """The names of the arms that the project's files define.

        While a matrix cannot be read, the arms that it made and that have runs stay in the list.
        """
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
        """Whether this names an arm or one of its runs. `ARM@previous` need not exist yet."""
        arm, version = self.arm_and_version(name)
        if arm not in self.known_arms:
            return False
        return version in (None, PREVIOUS) or bool(
            self.pinned(name) or self.revisions.find(version)
        )

    def unknown(self, name: str, dataset: str) -> EvhError:
        """Return the error to raise for a name that `knows` rejects."""
        try:
            if self.arm_and_version(name)[0] in self.known_arms:
                self.pick(name, dataset)
        except EvhError as error:
            return error
        return ARMS.unknown(self.project, name, self.known_arms)

    def arm_and_version(self, name: str) -> tuple[str, str | None]:
        """Split a name into the parts before and after its `@`.

        If the arm is unknown, the name is split at its last `@`.
        """
        arm, suffix = self.roster.split(name)
        if arm not in self.known_arms and "@" in name:
            arm, _, version = name.rpartition("@")
            return arm, version
        return arm, suffix[1:] if suffix else None

    def arms_of(self, goal: Goal) -> list[str]:
        """Return the goal's arms, including its baseline. An arm may be named as `ARM@RUN`."""
        every = self.roster.on(goal.dataset)
        arms = every if goal.arms is None else self.expand(goal.arms, every)
        return list(dict.fromkeys([*arms, *filter(None, [goal.baseline])]))

    def expand(self, written: Iterable[str], among: Collection[str]) -> list[str]:
        """Return the names, with each pattern replaced by the arms in `among` that match it."""
        written = list(written)
        for pattern in (one for one in written if is_glob(one) and one not in self.known_arms):
            if fault := ARMS.unreadable_matrix(self.project, pattern):
                raise fault
        return expand_globs(written, among, self.known_arms)

    def before(self, run: Run, *, raced_out: bool = False) -> list[Run]:
        """Return the arm's whole runs before this one and its retries, newest first.

        With `raced_out`, return the runs that a race stopped instead.
        """
        own = self._runs_by_pair[run.arm, run.dataset]
        return earlier_runs(own[: [one.run for one in own].index(run.run) + 1], raced_out=raced_out)

    def pick(self, name: str, dataset: str, goal: str | None = None) -> Run:
        """Return the arm's latest run, or the one that its `@previous`, `@RUN` or `@REV` names.

        If there is none, raise an error. `goal` is used only in its hint on how to make a run.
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
        """Return the run that `ARM@…` names on the dataset, or on any dataset if none is given.

        Return None for a plain arm name, or if there is no such run.
        """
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
        """Return the arm's runs on the dataset, oldest first.

        For `ARM@RUN`, return only that run.
        """
        if run := self.pinned(arm, dataset):
            return [run]
        return list(self._runs_by_pair.get((arm, dataset), ()))

    @cached_property
    def _runs_by_pair(self) -> dict[tuple[str, str], list[Run]]:
        found: dict[tuple[str, str], list[Run]] = {}
        for run in self.runs:
            found.setdefault((run.arm, run.dataset), []).append(run)
        return found
