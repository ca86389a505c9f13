"""Summarise a set of numbers or dates as a few quantiles, and counts in bins with round edges."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from itertools import pairwise
from typing import Literal

import numpy as np

from evaluation_harness.stats.law import Floats
from evaluation_harness.views.privacy.text import Phrase

MOST_EXACT_VALUES = 8
_MOST_RANGES = 20
_FAR = 3
"""Tukey's far fence: an outlier lies this many interquartile ranges beyond the quartiles."""
_DAYS, _MONTHS = (1, 2, 7, 14), (1, 3, 6, 12, 24, 60, 120, 600, 1200, 6000, 24_000)
_DAYS_A_MONTH = 30.4

Point = float | datetime


@dataclass(frozen=True)
class Bin:
    """The count of values from `low` up to `high`, where None is an open end.

    A value equal to `high` belongs to the next bin, if there is one.
    """

    low: Point | None
    high: Point | None
    n: int


@dataclass(frozen=True)
class Distribution:
    n_known: int
    unknown: dict[Phrase, int]
    """The number of items or answers that have no value and so are in no bin, by reason."""
    least: Point | None = None
    median: Point | None = None
    p95: Point | None = None
    most: Point | None = None
    binned_by: Literal["value", "range", "whole_range"] = "value"
    """How values are binned.

    With `value`, each bin's two ends are equal. With `whole_range`, which is for whole numbers and
    dates, a bin never includes its `high`.
    """
    bins: list[Bin] = field(default_factory=list)


@dataclass(frozen=True)
class Compared(Distribution):
    """A dataset's distribution beside its parent's."""

    parent: Distribution | None = None
    """The parent dataset's distribution, in the same bins."""


class Values:
    """The numbers from which a distribution is made. Dates are given as their ordinals."""

    def __init__(
        self, known: Floats, unknown: Mapping[str, int], *, are_days: bool = False
    ) -> None:
        self.known, self.are_days = np.sort(known), are_days
        self.unknown = {why: n for why, n in unknown.items() if n}

    def distribution(self) -> Distribution:
        return _Bins(self).of(self)

    def compared(self, parent: Values | None) -> Compared:
        is_alike = parent and parent.known.size and parent.are_days == self.are_days
        if parent is None or not is_alike or not self.known.size:
            return Compared(**vars(self.distribution()))
        bins = _Bins(self, parent)
        return Compared(**vars(bins.of(self)), parent=bins.of(parent))

    def _at(self, share: float) -> float:
        """Return a quantile as a value that occurs, so that a median of integers is an integer."""
        return float(self.known[round(share * (self.known.size - 1))])

    def _core(self) -> tuple[float, float]:
        """Return the range to draw, without far outliers if those would squeeze the rest."""
        first, third, least, most = map(self._at, (0.25, 0.75, 0, 1))
        reach = _FAR * (third - first)
        near = self.known[(self.known >= first - reach) & (self.known <= third + reach)]
        is_squeezed = 0 < 2 * (near[-1] - near[0]) < most - least
        return (float(near[0]), float(near[-1])) if is_squeezed else (least, most)


class _Bins:
    """One set of bins for all the values that are drawn together."""

    def __init__(self, *sets: Values) -> None:
        self._are_days = sets[0].are_days
        distinct = np.unique(np.concatenate([one.known for one in sets]))
        self._is_whole = bool((distinct == np.floor(distinct)).all())
        self._exact: list[float] = distinct.tolist() if distinct.size <= MOST_EXACT_VALUES else []
        self._edges: list[float] = []
        if distinct.size > MOST_EXACT_VALUES:
            lows, highs = zip(*(one._core() for one in sets), strict=True)
            n_ranges = min(_MOST_RANGES, max(8, 2 * math.isqrt(sets[0].known.size)))
            ends = min(lows), max(highs), n_ranges
            edges = _day_edges(*ends) if self._are_days else _round_edges(*ends, self._is_whole)
            is_above = distinct[-1] > edges[-1] or (self._is_whole and distinct[-1] == edges[-1])
            below, above = [-math.inf] * bool(distinct[0] < edges[0]), [math.inf] * bool(is_above)
            self._edges = [*below, *edges, *above]

    def of(self, values: Values) -> Distribution:
        known = values.known
        if not known.size:
            return Distribution(0, values.unknown)
        least, median, p95, most = (self._point(values._at(s)) for s in (0, 0.5, 0.95, 1))
        found = Distribution(known.size, values.unknown, least, median, p95, most)
        starts = np.searchsorted(known, self._exact or self._edges[:-1]).tolist()
        ends = zip(self._exact, self._exact, strict=True) if self._exact else pairwise(self._edges)
        bins = [
            Bin(self._point(low), self._point(high), stop - start)
            for (low, high), (start, stop) in zip(
                ends, pairwise([*starts, known.size]), strict=True
            )
        ]
        if self._exact:
            return replace(found, bins=bins)
        return replace(found, binned_by="whole_range" if self._is_whole else "range", bins=bins)

    def _point(self, value: float) -> Point | None:
        if math.isinf(value):
            return None
        if self._are_days:
            return datetime.fromordinal(int(value)).replace(tzinfo=UTC)
        return int(value) if self._is_whole else value


def _round_edges(low: float, high: float, n_ranges: int, is_whole: bool) -> list[float]:
    """Return bin edges in steps of 1, 2 or 5 times a power of ten."""
    if high - low <= max(1e-9 * max(abs(low), abs(high)), 1e-100):
        # They differ by rounding error alone.
        return [low, high + is_whole]
    rough = max((high - low) / n_ranges, is_whole)
    power = 10.0 ** math.floor(math.log10(rough))
    step = power * next(m for m in (1, 2, 5, 10) if m * power >= rough * (1 - 1e-9))
    around = range(math.floor(low / step) - 1, math.ceil(high / step) + 2)
    edges = [float(f"{n * step:.14g}") for n in around]
    first = max(edge for edge in edges if edge <= low)
    last = min(edge for edge in edges if edge > high or (edge == high and not is_whole))
    return [edge for edge in edges if first <= edge <= last]


def _day_edges(low: float, high: float, n_ranges: int) -> list[float]:
    """Return bin edges in days or weeks, or else in calendar months, quarters or years."""
    first, last, end = int(low), int(high), date.max.toordinal()
    if days := next((step for step in _DAYS if last - first < step * n_ranges), None):
        # The first ordinal is a Monday.
        edges = list(range(first - (first - 1) % days, last + days + 1, days))
    else:
        step = next(m for m in _MONTHS if last - first < m * _DAYS_A_MONTH * n_ranges)
        start, stop = (
            12 * day.year + day.month - 1 for day in map(date.fromordinal, (first, last))
        )
        months = (divmod(n, 12) for n in range(start - start % step, stop + step + 1, step))
        edges = [
            1 if year < 1 else end if year > date.max.year else date(year, m + 1, 1).toordinal()
            for year, m in months
        ]
    return sorted({float(min(edge, end)) for edge in edges})
