"""Build the grid that compares each of a goal's contenders with every other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.goals.head_to_head import MOST_IN_GRID, Pair

from .parts import Part, places_of


@dataclass(frozen=True)
class GridRow:
    arm: str
    pairs: list[Pair | None]
    """The comparison with each arm of the grid in turn, with None for the arm itself."""


def head_to_head_parts(goal: GoalView, foremost: Sequence[str]) -> Iterator[Part[Any]]:
    """Yield the grid, then a list of the remaining contenders, each compared with the leader."""
    n_in_grid = MOST_IN_GRID * (MOST_IN_GRID - 1) // 2
    in_grid, beyond = goal.head_to_head[:n_in_grid], goal.head_to_head[n_in_grid:]
    pairs = {(one.arm, one.other): one for pair in in_grid for one in (pair, pair.turned())}
    arms = list(dict.fromkeys(arm for arm, _ in pairs))
    rows = [GridRow(arm, [pairs.get((arm, other)) for other in arms]) for arm in arms]
    yield Part("grid", "Head to head", rows, places_of(arms, foremost))
    yield Part("rivals", "Further contenders against the leader", [one.turned() for one in beyond])
