"""Lay out a goal's scatter plot of quality against cost, with its points' labels."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from evaluation_harness.text.short_names import short_names
from evaluation_harness.views.goals.goal import ArmStanding, GoalView
from evaluation_harness.views.goals.shapes import MeasureView

from .axes import NARROWEST_PLOT, Axis, Label, axis_for
from .charts import Role, role_of

PLOT_HEIGHT = 250
_LOG_FROM_RATIO = 50
_LONGEST_NAME = 22
_MOST_NAMES = 10
_WIDTHS = (NARROWEST_PLOT, 480, 790)
_TEXT_HEIGHT = 12
_DOT_RADIUS = 5
# Where a label may go: its anchor, and how far right of the point and below it that is.
_PLACES = (
    ("middle", 0, -10),
    ("middle", 0, 19),
    ("start", 9, 4),
    ("end", -9, 4),
    *((anchor, 0, dy) for dy in (-10, 19) for anchor in ("start", "end")),
)

_Box = tuple[float, float, float, float]
"""A rectangle, as its left, right, top and bottom."""


@dataclass(frozen=True)
class Tag:
    """The label beside a point: its arm's name, or its number in the chart's key."""

    label: Label
    dx: int
    y: float

    def box(self, width: float) -> _Box:
        left, right = self.label.span(width)
        return left + self.dx - 1, right + self.dx + 1, self.y - _TEXT_HEIGHT + 2, self.y + 3


@dataclass(frozen=True)
class Dot:
    """One arm's point in the plot."""

    arm: str
    name: str
    role: Role
    x: float
    y: float
    text: str
    on_frontier: bool
    tag: Tag | None = None
    number: int | None = None
    """The point's number in the key, which lists every point with no room for its name."""

    def box(self, width: float) -> _Box:
        x = width * self.x / 100
        return x - _DOT_RADIUS, x + _DOT_RADIUS, self.y - _DOT_RADIUS, self.y + _DOT_RADIUS


@dataclass(frozen=True)
class Frontier:
    """A scatter plot of the primary measure against the measure `across`, such as cost."""

    across: MeasureView
    x_axis: Axis
    y_axis: Axis
    dots: list[Dot]
    """The points, cheapest first."""
    not_drawn: list[str]
    baseline: str | None

    def labelled(self, dots: Sequence[Dot]) -> list[Dot]:
        """Return these points, each with a name or a number if one fits.

        A label fits only if it covers nothing at any of the chart's widths.
        """
        taken = {width: [dot.box(width) for dot in dots] for width in _WIDTHS}
        placed, n_names, n_numbers = {}, 0, 0
        for dot in sorted(dots, key=self.weight):
            tag = next(_free(dot, dot.name, taken), None) if n_names < _MOST_NAMES else None
            if tag:
                n_names += 1
            elif tag := next(_free(dot, str(n_numbers + 1), taken), None):
                n_numbers += 1
                dot = replace(dot, number=n_numbers)
            placed[dot.arm] = replace(dot, tag=tag)
            if tag:
                taken = {width: [*boxes, tag.box(width)] for width, boxes in taken.items()}
        return [placed[dot.arm] for dot in dots]

    def weight(self, dot: Dot) -> tuple[bool, ...]:
        """Return a sort key that puts the most important points first."""
        is_recommended, is_contender = dot.role == "recommended", dot.role == "contender"
        return not is_recommended, dot.arm != self.baseline, not dot.on_frontier, not is_contender


def frontier_of(view: GoalView) -> Frontier | None:
    """Return the plot of the primary measure against a cost, or None if there is none to draw.

    The cost is the first tie-break or usage measure on which at least two arms have different
    figures.
    """
    names = dict.fromkeys([*view.decide.tie_break, "cost_usd", "latency_ms"])
    for name in (name for name in names if name != view.primary):
        points = [
            (x, y, arm)
            for arm in view.arms
            if (x := _estimate(arm, name)) is not None
            and not arm.figures[name].n_missing
            and (y := _estimate(arm, view.primary)) is not None
        ]
        if len({x for x, _, _ in points}) > 1:
            return _frontier(view, view.measures[name], points)
    return None


def _estimate(arm: ArmStanding, name: str) -> float | None:
    return arm.figures[name].estimate if name in arm.figures else None


def _frontier(
    view: GoalView, across: MeasureView, points: list[tuple[float, float, ArmStanding]]
) -> Frontier:
    primary = view.measures[view.primary]
    xs, x_sign, y_sign = [x for x, _, _ in points], _sign(across), _sign(primary)
    x_axis, y_axis = axis_for(xs, across.range), axis_for([y for _, y, _ in points], primary.range)
    if min(xs) > 0 and max(xs) / min(xs) > _LOG_FROM_RATIO:
        first, last = math.floor(math.log10(min(xs))), math.ceil(math.log10(max(xs)))
        powers = range(first, last + 1, math.ceil((last - first) / 4))
        x_axis = Axis(10.0**first, 10.0**last, [10.0**power for power in powers], is_log=True)
    names = short_names((arm.arm for arm in view.arms), _LONGEST_NAME)
    dots, best = [], -math.inf
    for x, y, arm in sorted(points, key=lambda p: (-x_sign * p[0], -y_sign * p[1])):
        on_frontier = bool(arm.rank) and y_sign * y > best
        best = y_sign * y if on_frontier else best
        down = round(PLOT_HEIGHT * (1 - y_axis.at(y) / 100), 1)
        lacking = view.unanswered_by(arm)
        text = f"{primary.show(y)} at {across.show(x)}" + f", {lacking}" * bool(lacking)
        role = role_of(view, arm)
        dots.append(Dot(arm.arm, names[arm.arm], role, x_axis.at(x), down, text, on_frontier))
    drawn = {dot.arm for dot in dots}
    not_drawn = [arm.arm for arm in view.arms if arm.arm not in drawn]
    return Frontier(across, x_axis, y_axis, dots, not_drawn, view.baseline)


def _sign(measure: MeasureView) -> int:
    return 1 if measure.better == "higher" else -1


def _free(dot: Dot, text: str, taken: dict[int, list[_Box]]) -> Iterator[Tag]:
    for anchor, dx, dy in _PLACES:
        tag = Tag(Label(text, dot.x, anchor), dx, round(dot.y + dy, 1))
        if tag.y < PLOT_HEIGHT and all(_fits(tag.box(w), w, taken[w]) for w in taken):
            yield tag


def _fits(box: _Box, width: int, others: list[_Box]) -> bool:
    left, right, top, bottom = box
    is_inside = left >= -_DOT_RADIUS and right <= width + _DOT_RADIUS
    return is_inside and not any(
        left < o[1] and o[0] < right and top < o[3] and o[2] < bottom for o in others
    )
