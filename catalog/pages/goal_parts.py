"""Collect the long parts of a goal's page, each with its rows and their order of importance."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from evaluation_harness.views.goals.goal import GoalView, PolicyView
from evaluation_harness.views.goals.shapes import GateView
from evaluation_harness.views.goals.weak_wording import foremost_slices
from evaluation_harness.views.shapes import ArmView

from ..charts import forest_of
from ..frontier import frontier_of
from .corrected import corrected_parts
from .head_to_head import head_to_head_parts
from .heat_map import heat_maps
from .matrix_grid import matrix_parts
from .parts import Part, places_of


class Gated(NamedTuple):
    """A row of a policy's table: an arm with its gate result, or the reason that it has none."""

    arm: str
    gate: GateView | None
    why_not: str


def parts_of(
    view: GoalView, arms: Iterable[ArmView], foremost: Sequence[str]
) -> Iterator[Part[Any]]:
    yield from _charts(view, foremost)
    yield from _weak_spots(view)
    yield from corrected_parts(view, foremost)
    yield from matrix_parts(view, arms)
    yield Part("arms", "Arms", view.arms, places_of([arm.arm for arm in view.arms], foremost))
    yield from head_to_head_parts(view, foremost)
    yield from heat_maps(view, foremost)
    yield Part("unsliced", "Fields without slices", view.unsliced if view.slice_map else ())
    yield from (_policy(policy, foremost) for policy in view.policies)
    for number, board in enumerate(view.beside, 1):
        silver = board.reference if board.reference and board.reference.tier == "silver" else None
        title = f"{silver.reference} on {board.dataset}" if silver else board.dataset
        places = places_of([arm.arm for arm in board.arms], [board.leader or "", *foremost[:2]])
        # A board with no scores still has its caveat to show.
        rows: Sequence[object] = board.arms if board.leader else [None]
        yield Part("beside", title, rows, places if board.leader else None, title, number)


def _charts(view: GoalView, foremost: Sequence[str]) -> Iterator[Part[Any]]:
    if forest := forest_of(view):
        names = [bar.arm for bar in forest.bars]
        yield Part("forest", "How the arms compare", names, places_of(names, foremost), "", forest)
    if frontier := frontier_of(view):
        across, dots = frontier.across, frontier.dots
        what = {"usd": "cost", "ms": "latency"}.get(across.unit or "", across.name)
        places = sorted(range(len(dots)), key=lambda at: frontier.weight(dots[at]))
        yield Part("frontier", f"Quality against {what}", dots, places, "", frontier)


def _weak_spots(view: GoalView) -> Iterator[Part[Any]]:
    place = {id(one): at for at, one in enumerate(view.weak_slices)}
    places = [place[id(one)] for one in foremost_slices(view.weak_slices)]
    yield Part("weak", "Where it fails: slices", list(enumerate(view.weak_slices)), places)
    if view.confusions:
        yield Part("confusions", "Where it fails: confusions", view.confusions.value.rows)


def _policy(policy: PolicyView, foremost: Sequence[str]) -> Part[Gated]:
    rows = [Gated(gate.arm, gate, "") for gate in policy.gates]
    rows += [Gated(arm, None, why) for arm, why in policy.not_gated.items()]
    places = places_of([row.arm for row in rows], foremost)
    # A policy with no arms still has its description to show.
    rows, title = rows or [Gated("", None, "")], f"Policy: {policy.policy}"
    width = 1 + max((len(gate.decisions) for gate in policy.gates), default=0) // 4
    return Part("policy", title, rows, places or None, policy.policy, policy, width)
