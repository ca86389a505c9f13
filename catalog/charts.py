"""Where a goal's chart of intervals puts things."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from evaluation_harness.text.short_names import short_names
from evaluation_harness.views.goals.goal import ArmStanding, GoalView

from .axes import Axis, axis_for, name_width

Role = Literal["recommended", "contender", "ranked", "out"]

_NAME_LENGTHS = (40, 34, 28, 22)
_NARROWEST_FOREST = 343
_BESIDE_A_NAME = 10
_ROW_HEIGHT = 38
_LINE_HEIGHT = 15


@dataclass(frozen=True)
class Bar:
    arm: str
    name: str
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

    def only(self, arms: Collection[str]) -> Forest:
        """Some of its bars, on the scale of all."""
        return replace(self, bars=[bar for bar in self.bars if bar.arm in arms])

    def rows(self) -> Iterator[tuple[Bar, int, int]]:
        """Each bar, with how far down its name and its line are. A long name gets a line alone."""
        y = -12
        for bar in self.bars:
            name_y = y + _ROW_HEIGHT - 11
            width = name_width(bar.name + bar.text, is_bold=bar.role == "recommended")
            is_crowded = width + _BESIDE_A_NAME > _NARROWEST_FOREST
            y += _ROW_HEIGHT + _LINE_HEIGHT * is_crowded
            yield bar, name_y, y


def forest_of(
    view: GoalView, name: str = "", beside: Mapping[str, float] | None = None
) -> Forest | None:
    """Of the primary measure, or the one named. With `beside`, of the arms with a second figure."""
    measure = view.measures[name or view.primary]
    shown = [
        (arm, metric, metric.estimate)
        for arm in view.arms
        if (beside is None or arm.arm in beside)
        and (metric := arm.figures.get(measure.measure))
        and metric.estimate is not None
    ]
    if not shown:
        return None
    values = [v for _, m, point in shown for v in (point, *(m.interval or ())) if v is not None]
    beside, names = beside or {}, _names(view)
    axis, bars = axis_for([*values, *beside.values()], measure.range), []
    for arm, metric, point in shown:
        low, high = metric.interval or (point, point)
        start, end = 0 if low is None else axis.at(low), 100 if high is None else axis.at(high)
        failures = metric.gaps_in_words if name else view.unanswered_by(arm)
        text = measure.show(point) + (f" ({failures})" if failures else "")
        bar = Bar(arm.arm, names[arm.arm], role_of(view, arm), text, axis.at(point), start, end)
        if (other := beside.get(arm.arm)) is not None:
            bar = replace(bar, text=f"{measure.show(other)} → {text}", beside=axis.at(other))
        bars.append(bar)
    return Forest(axis, bars, next((bar.point for bar in bars if bar.arm == view.baseline), None))


def _names(view: GoalView) -> dict[str, str]:
    """As long as a phone has room for. A name may reach a little into the page's margin."""
    bold = view.recommendation.arm if view.recommendation else None
    for most in _NAME_LENGTHS:
        names = short_names((arm.arm for arm in view.arms), most)
        # A name that stays whole, since it cannot be told apart in less, would not get narrower.
        cut = ((arm, name) for arm, name in names.items() if len(name) <= most)
        widest = max((name_width(name, is_bold=arm == bold) for arm, name in cut), default=0)
        if widest <= _NARROWEST_FOREST + _BESIDE_A_NAME:
            break
    return names


def role_of(view: GoalView, arm: ArmStanding) -> Role:
    if view.recommendation and view.recommendation.arm == arm.arm:
        return "recommended"
    return "out" if not arm.rank else "contender" if arm.arm in view.contenders else "ranked"
