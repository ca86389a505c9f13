"""The views that several of a site's pages need, read once for the whole build."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from evaluation_harness.store.arms import SystemKind
from evaluation_harness.views.items.mistakes import goal_in_full
from evaluation_harness.views.items.run_changes import ArmRuns
from evaluation_harness.views.sources.facts import Facts

from . import paths
from .older_versions import OlderVersions
from .places import ExplorerPlace

_KINDS: dict[SystemKind | None, str] = {
    "callable": "Python code",
    "http": "web service",
    "chat": "chat model",
    "recorded": "recorded in production",
}


@dataclass(frozen=True)
class SideBySide:
    """A comparison of a run with its previous run, on a goal's primary measure."""

    path: str
    """The address of the two runs in the explorer, filtered to the broken items if there are any.
    """
    n_broken: int | None
    n_fixed: int | None
    """The number of fixed items. Both counts are None if the runs cannot be compared by item."""


class Site:
    """The facts that a site's pages are built from."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.project = facts.overview()
        self.longest_text = self.project.longest_text
        """The limit on a value's length, in bytes of UTF-8. A longer value is cut."""
        self.datasets = {one.dataset: one for one in facts.datasets()}
        self.captures = {one.capture: one for one in facts.captures()}
        self.capture_pages: dict[str, int] = {}
        """The page of the capture list that each capture is on, once the list is paged."""
        self.runs = facts.runs()[::-1]
        """Every run, newest first."""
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
        in_goals = {place.dataset for place in self.explorers}
        self.older_versions = OlderVersions(self.datasets, self.items, in_goals)
        shown = {place.dataset for place in self.explorers if place.names_items}
        self.explorers += [
            ExplorerPlace(name)
            for name, own in self.items.items()
            if own.ids.value and name not in shown
        ]

    def capture_path(self, name: str) -> str:
        return paths.capture(name, self.capture_pages.get(name, 1))

    def explorers_of(self, dataset: str) -> list[ExplorerPlace]:
        """Return the explorers that can open a dataset's named items, deciding boards first."""
        own = (one for one in self.explorers if one.dataset == dataset and one.names_items)
        return sorted(own, key=lambda one: (bool(one.silver), one.board > 0))

    def _side_by_side(self, goal: str, arm: str, run: str) -> SideBySide | None:
        """Compare a run with its previous one, or return None if the explorer lacks either."""
        runs = self.arm_runs(goal).get(arm)
        if not runs or not (previous := runs.previous_of(run)):
            return None
        change = runs.score_change(previous, run, self.facts.goal(goal).record.primary)
        n_broken, n_fixed = (len(change.broken), len(change.fixed)) if change else (None, None)
        show = "broken" if n_broken else "fixed" if n_fixed else None
        return SideBySide(paths.two_runs(goal, arm, previous, run, show), n_broken, n_fixed)

    def _arm_runs(self, goal: str) -> dict[str, ArmRuns]:
        """Return the runs of each of the goal's arms that has earlier runs on the site."""
        scored, earlier = self.facts.goal(goal), self.earlier(goal)
        return {arm: ArmRuns(self.facts, scored, earlier, arm) for arm in earlier.runs}

    def arm_kinds(self) -> dict[str, str]:
        """Return each arm's kind in words.

        An arm with runs and no file was either imported or has had its file removed.
        """
        is_imported = {run.arm: bool(run.imported_from) for run in reversed(self.runs)}
        return {
            arm.arm: _KINDS.get(arm.kind)
            or ("imported" if is_imported[arm.arm] else "file removed")
            for arm in self.arms
        }
