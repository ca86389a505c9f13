"""Where a goal's charts put things. Across is in percent, so text keeps its size on a phone."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from evaluation_harness.views.goals.goal import ArmStanding, GoalView
from evaluation_harness.views.goals.shapes import MeasureView

Role = Literal["recommended", "contender", "ranked", "out"]

PLOT_HEIGHT = 250
_LOG_FROM_RATIO = 50
_LABEL_HEIGHT = 15
_MOST_LABELS = 8


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: list[float]
    is_log: bool = False

    def at(self, value: float) -> float:
        """From 0 to 100."""
        scale = math.log10 if self.is_log else float
        low, high = scale(self.low), scale(self.high)
        return round(100 * (scale(min(max(value, self.low), self.high)) - low) / (high - low), 2)


@dataclass(frozen=True)
class Bar:
    arm: str
    role: Role
    text: str
    point: float
    start: float
    end: float
    beside: float | None = None
    """Where a second figure of the arm lies."""


@dataclass(frozen=True)
class Forest:
    axis: Axis
    bars: list[Bar]
    baseline: float | None


@dataclass(frozen=True)
class Dot:
    arm: str
    role: Role
    x: float
    y: float
    text: str
    on_frontier: bool
    label_y: float | None = None


@dataclass(frozen=True)
class Frontier:
    across: MeasureView
    x_axis: Axis
    y_axis: Axis
    dots: list[Dot]
    """From the cheapest."""
    n_unknown: int

    @property
    def painted(self) -> list[Dot]:
        """The recommended arm last, so that nothing covers it."""
        return sorted(self.dots, key=lambda dot: dot.role == "recommended")


def axis_for(values: Sequence[float], ends: tuple[float, float] | None = None) -> Axis:
    low, high = min(values), max(values)
    if math.isclose(low, high):
        room = abs(low) / 10 or 1
        low, high = (low - room if low else 0), high + room
    rough = (high - low) / 4
    power = 10.0 ** math.floor(math.log10(rough))
    step = power * next(m for m in (1, 2, 2.5, 5, 10) if m * power >= rough * (1 - 1e-9))
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    least, most = ends or (-math.inf, math.inf)
    ticks = [t for n in range(first, last + 1) if least <= (t := float(f"{n * step:.12g}")) <= most]
    return Axis(max(first * step, least), min(last * step, most), ticks)


def forest_of(
    view: GoalView, arms: Sequence[str], name: str = "", beside: Mapping[str, float] | None = None
) -> Forest | None:
    """Of the primary measure, or the one named. `beside` gives each arm a second figure."""
    measure, beside = view.measures[name or view.primary], beside or {}
    shown = [
        (arm, metric, metric.estimate)
        for arm in view.arms
        if arm.arm in arms
        and (metric := arm.figures.get(measure.measure))
        and metric.estimate is not None
    ]
    if not shown:
        return None
    values = [v for _, m, point in shown for v in (point, *(m.interval or ())) if v is not None]
    axis, bars = axis_for([*values, *beside.values()], measure.range), []
    for arm, metric, point in shown:
        low, high = metric.interval or (point, point)
        start, end = 0 if low is None else axis.at(low), 100 if high is None else axis.at(high)
        failures, other = metric.shortfall, beside.get(arm.arm)
        text = measure.show(point) + (f" ({failures})" if failures else "")
        bar = Bar(arm.arm, role_of(view, arm), text, axis.at(point), start, end)
        if other is not None:
            bar = replace(bar, text=f"{measure.show(other)} → {text}", beside=axis.at(other))
        bars.append(bar)
    return Forest(axis, bars, next((bar.point for bar in bars if bar.arm == view.baseline), None))


def frontier_of(view: GoalView) -> Frontier | None:
    """Quality against the first tie-break, or usage, that at least two arms have."""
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


def role_of(view: GoalView, arm: ArmStanding) -> Role:
    if view.recommendation and view.recommendation.arm == arm.arm:
        return "recommended"
    return "out" if arm.ruled_out else "contender" if arm.arm in view.contenders else "ranked"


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
    dots, best = [], -math.inf
    for x, y, arm in sorted(points, key=lambda p: (-x_sign * p[0], -y_sign * p[1])):
        on_frontier = not arm.ruled_out and y_sign * y > best
        best = y_sign * y if on_frontier else best
        down = round(PLOT_HEIGHT * (1 - y_axis.at(y) / 100), 1)
        text = f"{primary.show(y)} at {across.show(x)}"
        dots.append(Dot(arm.arm, role_of(view, arm), x_axis.at(x), down, text, on_frontier))
    return Frontier(
        across, x_axis, y_axis, _labelled(dots, view.baseline), len(view.arms) - len(dots)
    )


def _sign(measure: MeasureView) -> int:
    return 1 if measure.better == "higher" else -1


def _labelled(dots: list[Dot], baseline: str | None) -> list[Dot]:
    """The dots that matter most get a name, moved up or down until it covers no other."""
    ranked = sorted(
        dots, key=lambda d: (d.role != "recommended", d.arm != baseline, not d.on_frontier)
    )
    placed: dict[str, Dot] = {}
    for dot in ranked[:_MOST_LABELS]:
        for shift in (-0.7, 1.2):
            y = dot.y + shift * _LABEL_HEIGHT
            clear_of_labels = all(
                abs((o.label_y or 0) - y) >= _LABEL_HEIGHT - 2
                or abs(o.x - dot.x) > 2.2 * len(max(o.arm, dot.arm, key=len)[:22])
                for o in placed.values()
            )
            clear_of_dots = all(
                abs(o.y - y + 4) >= 9 or abs(o.x - dot.x) > 1.2 * len(dot.arm[:22])
                for o in dots
                if o is not dot
            )
            if clear_of_labels and clear_of_dots and y < PLOT_HEIGHT - 2:
                placed[dot.arm] = replace(dot, label_y=round(y, 1))
                break
    return [placed.get(dot.arm, dot) for dot in dots]
