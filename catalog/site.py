"""What a site is made from: the views that more than one of its pages need, read once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from evaluation_harness.store.arms import SystemKind
from evaluation_harness.views.items.mistakes import goal_in_full
from evaluation_harness.views.items.run_changes import ArmRuns
from evaluation_harness.views.sources.facts import Facts

from . import paths
from .places import ExplorerPlace

_KINDS: dict[SystemKind | None, str] = {
    "callable": "Python code",
    "http": "web service",
    "chat": "chat model",
    "recorded": "recorded in production",
}


@dataclass(frozen=True)
class SideBySide:
    """A run beside its previous one, on a goal's primary measure."""

    path: str
    """The explorer, open at the broken items if there are any."""
    n_broken: int | None
    n_fixed: int | None
    """Both are None where the two runs' scores cannot be compared item by item."""


class Site:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.project = facts.overview()
        self.longest_text = self.project.longest_text
        """In bytes of UTF-8: a longer value is cut."""
        self.datasets = {one.dataset: one for one in facts.datasets()}
        self.captures = {one.capture: one for one in facts.captures()}
        self.capture_pages: dict[str, int] = {}
        """Which page of their list has each, once that is known."""
        self.runs = facts.runs()[::-1]
        """Newest first."""
        self.arms = facts.arms()
        self.goals = [goal_in_full(facts, name) for name in self.project.goals]
        self.histories = {name: facts.history(name) for name in self.project.goals}
        self.items = {name: facts.items(name) for name in self.datasets}
        self.earlier = cache(facts.earlier_runs)
        self.arm_runs = cache(self._arm_runs)
        self.side_by_side = cache(self._side_by_side)
        self.explorers = [
            place
            for name in self.project.goals
            for place in ExplorerPlace.of_goal(facts.goal(name))
        ]
        shown = {place.dataset for place in self.explorers if place.names_items}
        self.explorers += [
            ExplorerPlace(name)
            for name, own in self.items.items()
            if own.ids.value and name not in shown
        ]

    def capture_path(self, name: str) -> str:
        return paths.capture(name, self.capture_pages.get(name, 1))

    def explorers_of(self, dataset: str) -> list[ExplorerPlace]:
        """Where its named items open: first on the boards that decide."""
        own = (one for one in self.explorers if one.dataset == dataset and one.names_items)
        return sorted(own, key=lambda one: (bool(one.silver), one.board > 0))

    def _side_by_side(self, goal: str, arm: str, run: str) -> SideBySide | None:
        """None unless the goal's explorer has both this run and the one before it."""
        runs = self.arm_runs(goal).get(arm)
        if not runs or not (previous := runs.previous_of(run)):
            return None
        change = runs.score_change(previous, run, self.facts.goal(goal).record.primary)
        n_broken, n_fixed = (len(change.broken), len(change.fixed)) if change else (None, None)
        show = "broken" if n_broken else "fixed" if n_fixed else None
        return SideBySide(paths.two_runs(goal, arm, previous, run, show), n_broken, n_fixed)

    def _arm_runs(self, goal: str) -> dict[str, ArmRuns]:
        """The goal's arms that have earlier runs on the site."""
        scored, earlier = self.facts.goal(goal), self.earlier(goal)
        return {arm: ArmRuns(self.facts, scored, earlier, arm) for arm in earlier.runs}

    def arm_kinds(self) -> dict[str, str]:
        """An arm with runs and no file was imported, or has lost its file."""
        is_imported = {run.arm: bool(run.imported_from) for run in reversed(self.runs)}
        return {
            arm.arm: _KINDS.get(arm.kind)
            or ("imported" if is_imported[arm.arm] else "file removed")
            for arm in self.arms
        }
