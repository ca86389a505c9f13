"""Build a goal's history pages and files, and the excerpts shown on goals' and arms' pages."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from evaluation_harness.export import site_files
from evaluation_harness.store import site_folder
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.history import wording
from evaluation_harness.views.history.shapes import History
from evaluation_harness.views.sources.history_files import tally_files

from .. import downloads, paths
from ..files import File, Files, Page, json_file
from ..site import SideBySide, Site
from ..timelines import Stretch, Timeline, timelines_of

# These limits keep each page's first view within its budget.
_RUNS_A_CHART = 40
_RUNS_A_PAGE = 100
_CHART_AS_RUNS = 6
_CHARTS_ON_GOAL_PAGE = 4
_RUNS_ON_GOAL_PAGE = 40


@dataclass(frozen=True)
class HistoryPage(Page):
    template = "history.html"
    goal: GoalView
    timelines: list[Timeline]
    side_by_side: dict[str, SideBySide]
    n_run_once: int
    left_out: list[str]
    number: int
    n_pages: int


@dataclass(frozen=True)
class HistoryPart:
    """The excerpt of a history that a goal's or an arm's page shows."""

    goal: GoalView
    timelines: list[Timeline]
    side_by_side: dict[str, SideBySide]
    """The comparison of each run with its previous run, where the explorer has both."""
    n_runs: int
    """The number of complete runs of the excerpt's arms, whether drawn or not."""
    n_arms: int
    notes: list[str]
    rest: str | None
    """The address of the page on which all of the runs are drawn."""

    @property
    def n_drawn(self) -> int:
        return sum(len(one.points) for one in self.timelines)


class GoalHistory:
    """Lays out one goal's history, for its own pages and for excerpts on other pages."""

    def __init__(
        self, site: Site, goal: GoalView, history: History, foremost: Sequence[str]
    ) -> None:
        """Order the history's arms, with the `foremost` ones first, and split it into pages."""
        self.goal, self._history, self._facts = goal, history, site.facts
        self._side_by_side = {
            run.run: pair
            for run in history.runs
            if run.previous and (pair := site.side_by_side(goal.goal, run.arm, run.run))
        }
        by_arm = history.by_arm()
        order = dict.fromkeys([*(arm for arm in foremost if arm in by_arm), *by_arm])
        self._runs = {arm: by_arm[arm] for arm in order if by_arm[arm]}
        self._rerun = [runs for runs in self._runs.values() if len(runs) > 1]
        self._pages = self._paged()

    def files(self) -> Files:
        goal, history = self.goal, self._history
        yield json_file(site_files.history_json(goal.goal), history)
        yield File(paths.history_csv(goal.goal), downloads.history_csv(goal, history))
        for path, data in tally_files(goal.goal, self._facts.history_tallies(goal.goal)):
            yield File(f"{site_folder.API}/{path}", data)
        for number, stretches in enumerate(self._pages, 1):
            yield HistoryPage(
                paths.history(goal.goal, number),
                goal,
                timelines_of(goal, stretches),
                self._side_by_side,
                n_run_once=len(self._runs) - len(self._rerun),
                left_out=wording.stale_notes(history) + wording.left_out_notes(history),
                number=number,
                n_pages=len(self._pages),
            )

    def for_goal_page(self, share: float) -> HistoryPart:
        """Return the latest runs of the most important arms that have run more than once.

        `share` is the share of its other rows that the page has room for. Below a half, the page
        gets fewer runs too.
        """
        goal, history, share = self.goal, self._history, min(2 * share, 1)
        drawn = self._rerun[: math.ceil(_CHARTS_ON_GOAL_PAGE * share)]
        n_runs = max(int(_RUNS_ON_GOAL_PAGE * share), 2)
        stretches = [Stretch.latest(runs, n_runs // len(drawn)) for runs in drawn]
        shown = [run for stretch in stretches for run in stretch.runs]
        return HistoryPart(
            goal,
            timelines_of(goal, stretches),
            self._side_by_side,
            n_runs=len(history.runs),
            n_arms=len(self._runs),
            notes=wording.unscored_notes(goal.goal, shown, [goal.primary])
            + wording.left_out_notes(history),
            rest=paths.history(goal.goal) if drawn else None,
        )

    def has(self, arm: str) -> bool:
        """Whether the history says more about the arm than the figure of its current run."""
        is_rerun = any(not run.current for run in self._runs.get(arm, ()))
        return is_rerun or any(one.arm == arm for one in self._history.left_out)

    def for_arm_page(self, arm: str, most_runs: int) -> HistoryPart:
        runs = self._runs.get(arm, [])
        stretches = [Stretch.latest(runs, min(most_runs, _RUNS_A_CHART))] if runs else []
        timelines = timelines_of(self.goal, stretches)
        pages = (n for n, own in enumerate(self._pages, 1) if any(one.arm == arm for one in own))
        number = next(pages, None)
        return HistoryPart(
            self.goal,
            timelines,
            self._side_by_side,
            n_runs=len(runs),
            n_arms=1,
            notes=[note for one in timelines for note in one.notes]
            + wording.left_out_notes(self._history.of([arm])),
            rest=paths.history(self.goal.goal, number, arm) if number else None,
        )

    def _paged(self) -> list[list[Stretch]]:
        """Split the runs into pages of charts: arm after arm, each from its latest runs back."""
        pages: list[list[Stretch]] = []
        room = 0
        for runs in self._rerun:
            for stop in range(len(runs), 0, -_RUNS_A_CHART):
                stretch = Stretch.latest(runs, _RUNS_A_CHART, stop)
                if (size := len(stretch.runs) + _CHART_AS_RUNS) > room:
                    pages.append([])
                    room = _RUNS_A_PAGE
                pages[-1].append(stretch)
                room -= size
        return pages
