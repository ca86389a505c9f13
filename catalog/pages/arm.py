"""An arm's page: its standing in each goal, its figures over time, and its runs."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from evaluation_harness.views.goals.goal import ArmStanding, GoalView
from evaluation_harness.views.items.confusions import Confusion
from evaluation_harness.views.privacy.text import Guarded, shown_or
from evaluation_harness.views.shapes import ArmView, RunView

from .. import paths
from ..bulk import cut
from ..files import Files, Page
from ..site import Site
from .history import GoalHistory, HistoryPart

_CONFIG_CHARACTERS = 6000
_MOST_GOALS = 8
_RUNS_IN_CHARTS = 48
Confusions: TypeAlias = dict[tuple[str, str], Guarded[list[Confusion]]]
"""By goal and arm."""


@dataclass(frozen=True)
class ArmPage(Page):
    template = "arm.html"
    arm: ArmView
    config: str | None
    runs: list[RunView]
    standings: list[tuple[GoalView, ArmStanding, Guarded[list[Confusion]] | None]]
    histories: list[HistoryPart]
    other_goals: list[str]
    """Those that the page has no room for."""


def arm_pages(site: Site, confusions: Confusions, histories: Sequence[GoalHistory]) -> Files:
    for arm in site.arms:
        standings = [
            (goal, standing, confusions.get((goal.goal, arm.arm)))
            for goal in site.goals
            for standing in goal.arms
            if standing.arm == arm.arm
        ]
        own = [history for history in histories if history.has(arm.arm)]
        drawn = own[:_MOST_GOALS]
        others = [
            *(goal for goal, _, _ in standings[_MOST_GOALS:]),
            *(h.goal for h in own[_MOST_GOALS:]),
        ]
        config = shown_or(arm.config, None)
        settings = json.dumps(config, indent=2, ensure_ascii=False)
        yield ArmPage(
            paths.arm(arm.arm),
            arm,
            config=cut(settings, _CONFIG_CHARACTERS) if config else None,
            runs=[run for run in site.runs if run.arm == arm.arm],
            standings=standings[:_MOST_GOALS],
            histories=[one.for_arm_page(arm.arm, _RUNS_IN_CHARTS // len(drawn)) for one in drawn],
            other_goals=list(dict.fromkeys(goal.goal for goal in others)),
        )
