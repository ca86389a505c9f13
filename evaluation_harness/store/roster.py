"""Lists a project's arms, and resolves the names and patterns in a goal to them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from evaluation_harness.store.arm_globs import matching_arms, split_arm
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.runs import Run


@dataclass(frozen=True)
class Roster:
    """A project's arms, as they are or as they would be after a rename or a removal."""

    authored: Collection[str]
    runs: Sequence[Run]
    """The project's runs, oldest first, without trials."""

    @cached_property
    def known(self) -> set[str]:
        """Every arm that has a file or a run."""
        return {*self.authored, *(run.arm for run in self.runs)}

    @cached_property
    def nameable(self) -> set[str]:
        """The arms that can be given by name alone: those with a file, and imported ones.

        An arm whose file is gone can be named only through one of its runs.
        """
        latest = {run.arm: run for run in self.runs}
        return {*self.authored, *(arm for arm, run in latest.items() if run.imported)}

    def on(self, dataset: str) -> list[str]:
        """Return the arms that a pattern can match: runnable ones, and imports on the dataset."""
        latest = {run.arm: run for run in self.runs if run.dataset == dataset}
        return sorted({*self.authored, *(arm for arm, run in latest.items() if run.imported)})

    def meant_by(self, written: str, goal: Goal) -> list[str]:
        """Return the names that one entry of a goal's `arms` stands for, with any `@…` suffix."""
        is_name = self.split(written)[0] in self.known
        return [written] if is_name else matching_arms(written, self.on(goal.dataset))

    def split(self, name: str) -> tuple[str, str]:
        return split_arm(name, self.known)

    def arms_in(self, goal: Goal) -> list[str]:
        """Return all of a goal's arms, with patterns expanded and the baseline included."""
        written = self.on(goal.dataset) if goal.arms is None else goal.arms
        names = (name for one in written for name in self.meant_by(one, goal))
        return list(dict.fromkeys([*names, *filter(None, [goal.baseline])]))
