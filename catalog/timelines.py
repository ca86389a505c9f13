"""Lay out the chart of an arm's runs over time. Runs are evenly spaced, whatever their times."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from evaluation_harness.decisions.metrics import Figure
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.history.shapes import HistoryRun
from evaluation_harness.views.history.wording import unscored_notes

from .axes import Axis, axis_for

HEIGHT = 150
# In percent of the width, at each side: room for half of a label.
_MARGIN = 5
# How many runs are labelled in a chart of each width. The style sheet shows one of these sets.
_LABELS = {"narrow": 4, "medium": 6, "wide": 10}


@dataclass(frozen=True)
class Stretch:
    """A range of consecutive runs of one arm."""

    arm: str
    runs: Sequence[HistoryRun]
    start: int
    """The number of the arm's runs that come before these."""
    n_runs: int
    """The arm's total number of runs."""

    @classmethod
    def latest(cls, runs: Sequence[HistoryRun], most: int, stop: int | None = None) -> Stretch:
        """Return the last `most` runs before the position `stop`."""
        stop = len(runs) if stop is None else stop
        start = max(stop - most, 0)
        return cls(runs[0].arm, runs[start:stop], start, len(runs))

    @property
    def is_all(self) -> bool:
        return len(self.runs) == self.n_runs

    @property
    def is_latest(self) -> bool:
        return self.start + len(self.runs) == self.n_runs

    @property
    def numbers(self) -> str:
        first, last = self.start + 1, self.start + len(self.runs)
        return f"run {first:,}" if first == last else f"runs {first:,} to {last:,}"


@dataclass(frozen=True)
class Point:
    run: HistoryRun
    number: int
    figure: Figure | None
    x: float
    y: float | None
    labelled_at: list[str]
    """The chart widths at which this point has a label."""


@dataclass(frozen=True)
class Timeline:
    """The chart of the primary measure over one stretch of runs."""

    stretch: Stretch
    points: list[Point]
    axis: Axis | None
    """The vertical axis, or None if no run has a figure."""
    notes: list[str]
    height: int = HEIGHT

    def down(self, value: float) -> float:
        return _down(self.axis, value) if self.axis else 0

    @property
    def slot(self) -> float:
        """Each run's share of the width, in percent."""
        return round((100 - 2 * _MARGIN) / len(self.points), 2)

    @property
    def days(self) -> list[str]:
        """The first and last days of the runs, or the only day."""
        days = sorted({f"{point.run.started_at:%Y-%m-%d}" for point in self.points})
        return days[:1] + days[1:][-1:]

    @property
    def trend(self) -> str:
        """An SVG path through the points, broken where a run has no figure."""
        stretches = groupby(self.points, key=lambda point: point.y is not None)
        return "".join(
            "M" + " ".join(f"{point.x:g} {point.y:g}" for point in points)
            for is_drawn, points in stretches
            if is_drawn
        )

    @property
    def intervals(self) -> str:
        """An SVG path with a vertical line for each interval. An unbounded end is at the edge."""
        lines = []
        for point in self.points:
            if point.figure and point.figure.interval:
                low, high = point.figure.interval
                bottom = HEIGHT if low is None else self.down(low)
                top = 0 if high is None else self.down(high)
                lines.append(f"M{point.x:g} {bottom:g}V{top:g}")
        return "".join(lines)


def _down(axis: Axis, value: float) -> float:
    """Return a value's distance from the top of the chart, in pixels."""
    return round(HEIGHT * (1 - axis.at(value) / 100), 1)


def timelines_of(goal: GoalView, stretches: Sequence[Stretch]) -> list[Timeline]:
    """Return a chart of the primary measure for each stretch, all on one scale."""
    figures = (_figure(goal, run) for stretch in stretches for run in stretch.runs)
    values = [
        value
        for figure in filter(None, figures)
        for value in (figure.estimate, *(figure.interval or ()))
        if value is not None
    ]
    ends = goal.measures[goal.primary].range
    # An earlier run may have scores outside the range that today's happen to keep to.
    fits = ends and all(ends[0] <= value <= ends[1] for value in values)
    axis = axis_for(values, ends if fits else None) if values else None
    return [_timeline(goal, stretch, axis) for stretch in stretches]


def _timeline(goal: GoalView, stretch: Stretch, axis: Axis | None) -> Timeline:
    n, points = len(stretch.runs), []
    for at, run in enumerate(stretch.runs):
        figure = _figure(goal, run)
        value = figure.estimate if figure else None
        points.append(
            Point(
                run,
                number=stretch.start + at + 1,
                figure=figure,
                x=round(_MARGIN + (100 - 2 * _MARGIN) * (at + 0.5) / n, 2),
                y=_down(axis, value) if axis and value is not None else None,
                labelled_at=[
                    width
                    for width, most in _LABELS.items()
                    if (n - 1 - at) % math.ceil(n / most) == 0
                ],
            )
        )
    notes = unscored_notes(goal.goal, stretch.runs, [goal.primary])
    return Timeline(stretch, points, axis if any(one.figure for one in points) else None, notes)


def _figure(goal: GoalView, run: HistoryRun) -> Figure | None:
    return None if goal.primary in run.unscored else run.figures.get(goal.primary)
