"""Lay out a goal's forest plot, which shows each arm's estimate and interval."""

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
    """One arm's row of a forest plot, with positions in percent of the axis."""

    arm: str
    name: str
    role: Role
    text: str
    point: float
    start: float
    end: float
    beside: float | None = None
    """The position of a second figure for the arm, if one is shown."""


@dataclass(frozen=True)
class Forest:
    """A forest plot: an axis, a bar for each arm, and the position of the baseline."""

    axis: Axis
    bars: list[Bar]
    baseline: float | None

    def only(self, arms: Collection[str]) -> Forest:
        """Return the plot with only these arms' bars, still on the scale of all."""
        return replace(self, bars=[bar for bar in self.bars if bar.arm in arms])

    def rows(self) -> Iterator[tuple[Bar, int, int]]:
        """Yield each bar with the vertical positions of its name and its line.

        A long name gets a line to itself.
        """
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
    """Return the forest plot of the primary measure or the one named, or None if it is empty.

    `beside` gives a second figure by arm. With it, only the arms that have one are drawn.
    """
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
    """Return each arm's name, shortened to fit a phone. It may reach a little into the margin."""
    bold = view.recommendation.arm if view.recommendation else None
    for most in _NAME_LENGTHS:
        names = short_names((arm.arm for arm in view.arms), most)
        # Ignore names that were left whole to stay distinct: a lower limit would not narrow them.
        cut = ((arm, name) for arm, name in names.items() if len(name) <= most)
        widest = max((name_width(name, is_bold=arm == bold) for arm, name in cut), default=0)
        if widest <= _NARROWEST_FOREST + _BESIDE_A_NAME:
            break
    return names


def role_of(view: GoalView, arm: ArmStanding) -> Role:
    """Return the arm's role in the goal's answer, which sets its style in a chart."""
    if view.recommendation and view.recommendation.arm == arm.arm:
        return "recommended"
    return "out" if not arm.rank else "contender" if arm.arm in view.contenders else "ranked"
