"""Build each arm's page: its standing in each goal, its figures over time, and its runs."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

from markupsafe import Markup

from evaluation_harness.views.goals.goal import ArmStanding, GoalView
from evaluation_harness.views.items.arm_distributions import ArmDistributions, arm_distributions
from evaluation_harness.views.items.board_items import BoardItems
from evaluation_harness.views.items.confusions import Confusion, confusions_in
from evaluation_harness.views.privacy.text import Guarded, shown_or
from evaluation_harness.views.shapes import ArmView, RunView

from .. import paths
from ..bulk import cut
from ..files import Files, Page, json_file
from ..paging import ROOM, MacrosOf, Sequel, Sheet, sequel_pages, sheets_of
from ..site import Site
from .arm_charts import score_charts, usage_charts
from .history import GoalHistory, HistoryPart

_CONFIG_CHARACTERS = 6000
_MOST_HISTORIES = 8
_RUNS_IN_CHARTS = 48
_CHARTS_TOGETHER = 6
# The bytes that the runs and the goals may take on an arm's first page.
_RUNS_ROOM = 18_000
_GOALS_ROOM, _GOALS_ROOM_BESIDE_HISTORY = ROOM - 10_000, 50_000

Standing: TypeAlias = tuple[GoalView, ArmStanding, Guarded[list[Confusion]] | None]


@dataclass
class FromAnswers:
    """The confusions and distributions that arms' pages show, by goal and arm.

    They are counted while a board's answers are in memory.
    """

    confusions: dict[tuple[str, str], Guarded[list[Confusion]]] = field(default_factory=dict)
    distributions: dict[tuple[str, str], ArmDistributions] = field(default_factory=dict)

    def add(self, goal: GoalView, board: BoardItems) -> None:
        for arm, found in confusions_in(goal, board.items, board.arms).items():
            self.confusions[goal.goal, arm] = found
            self.distributions[goal.goal, arm] = arm_distributions(goal, board.arms[arm])


@dataclass(frozen=True)
class ArmPage(Page):
    template = "arm.html"
    arm: ArmView
    config: str | None
    runs: list[RunView]
    standings: list[Standing]
    """The arm's standings in the goals whose sections begin on this page."""
    histories: list[HistoryPart]
    other_goals: list[str]
    """The goals whose sections begin on a later page."""
    other_histories: list[str]
    goals_sheet: Sheet
    runs_sheet: Sheet


def arm_pages(
    site: Site, counted: FromAnswers, histories: Sequence[GoalHistory], macros_of: MacrosOf
) -> Files:
    standings: dict[str, list[Standing]] = {arm.arm: [] for arm in site.arms}
    for goal in site.goals:
        for one in goal.arms:
            confusions = counted.confusions.get((goal.goal, one.arm))
            standings.get(one.arm, []).append((goal, one, confusions))
    runs: dict[str, list[RunView]] = {arm.arm: [] for arm in site.arms}
    for run in site.runs:
        runs.get(run.arm, []).append(run)
    for arm in site.arms:
        name, path = arm.arm, paths.arm(arm.arm)
        own = [history for history in histories if history.has(name)]
        drawn = own[:_MOST_HISTORIES]
        parts = [list(_parts(arm, one, counted, macros_of)) for one in standings[name]]
        goals_sheet, *more_goals = sheets_of(
            [part for of_goal in parts for part in of_goal],
            partial(paths.continued, path, "arm-goals", name),
            _GOALS_ROOM_BESIDE_HISTORY if drawn else _GOALS_ROOM,
        )
        n_here = sum(of_goal[0] in goals_sheet.rows for of_goal in parts)
        runs_sheet, *more_runs = sheets_of(
            [macros_of("run-rows.html", path)("row", run, False) for run in runs[name]],
            partial(paths.continued, path, "arm-runs", name),
            _RUNS_ROOM,
        )
        config = shown_or(arm.config, None)
        settings = json.dumps(config, indent=2, ensure_ascii=False)
        yield ArmPage(
            path,
            arm,
            config=cut(settings, _CONFIG_CHARACTERS) if config else None,
            runs=runs[name],
            standings=standings[name][:n_here],
            histories=[one.for_arm_page(name, _RUNS_IN_CHARTS // len(drawn)) for one in drawn],
            other_goals=[goal.goal for goal, _, _ in standings[name][n_here:]],
            other_histories=[one.goal.goal for one in own[_MOST_HISTORIES:]],
            goals_sheet=goals_sheet,
            runs_sheet=runs_sheet,
        )
        yield from sequel_pages(Sequel(name, path, "runs", "goals", "", "sections"), more_goals)
        yield from sequel_pages(Sequel(name, path, "runs", "runs", "run", "runs"), more_runs)
        spreads = (counted.distributions.get((goal.goal, name)) for goal, _, _ in standings[name])
        about = {"arm": arm, "distributions": list(filter(None, spreads))}
        yield json_file(paths.arm_api(name), about)


def _parts(
    arm: ArmView, standing: Standing, counted: FromAnswers, macros_of: MacrosOf
) -> Iterator[Markup]:
    """Yield one goal's section of the page, in pieces between which a page may end."""
    write, goal = macros_of("arm-goal.html", paths.arm(arm.arm)), standing[0]
    maps = (one for one in goal.slice_map if arm.arm in one.arms)
    slices = [(one, at) for one in maps for at in range(len(one.slices))]
    yield write("standing_in", arm, *standing, slices)
    if found := counted.distributions.get((goal.goal, arm.arm)):
        scores, usage = list(score_charts(goal, found)), list(usage_charts(found))
        for start in range(0, len(scores), _CHARTS_TOGETHER):
            yield write("scores", goal, scores[start : start + _CHARTS_TOGETHER], start > 0)
        yield write("usage", goal, found, usage)
