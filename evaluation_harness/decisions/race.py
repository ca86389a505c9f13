"""The test that lets a race stop an arm that cannot win.

A race tests the arms at a few checkpoints, called looks. The runner applies the test as it goes,
and a goal applies it again to its board.

For the best of k arms to be stopped, one of its k − 1 rivals must be wrongly shown ahead of it at
one of the looks. So each of those tests gets an equal part of the error rate set aside for looks.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np

from evaluation_harness.decisions.board import CODE, Board, Bools, Column, Scale
from evaluation_harness.decisions.denominators import ranked
from evaluation_harness.decisions.sample import Sample
from evaluation_harness.store.goals import Decide

FIRST_LOOK = 25
GROWTH = 1.5
SHARE_FOR_LOOKS = 0.2
"""The share of a goal's error rate that the looks use. The rest decides who is good enough."""

NoRace = Literal["grouped", "not_a_mean", "no_range", "retired"]


@dataclass(frozen=True)
class Stop:
    """The evidence that an arm cannot win: which rival was ahead, and after how many items."""

    n_items: int
    rival: str
    behind: float
    """How far behind the rival it was on those items, with each missing score in its favour."""
    widest_margin: Callable[[], float] = field(compare=False, repr=False)
    """Returns the largest margin at which some rival still holds the stop, by a costly search."""
    rests_on_failures: bool = False
    """Whether no rival would hold the stop if the arm's failed calls counted in its favour."""


def looks(n_items: int) -> list[int]:
    """Return the item counts at which a race tests its arms: 25, and then 50% more each time."""
    sizes, size = [], FIRST_LOOK
    while size < n_items:
        sizes.append(size)
        size = math.ceil(size * GROWTH)
    return sizes


def level_of_each_look(decide: Decide, n_items: int, n_arms: int) -> float:
    """Return the one-sided error rate of the test against one rival at one look."""
    n_tests = max(len(looks(n_items)), 1) * max(n_arms - 1, 1)
    return SHARE_FOR_LOOKS * (1 - decide.confidence_level) / 2 / n_tests


def why_no_race(scale: Scale, *, is_grouped: bool) -> NoRace | None:
    """Return the reason why no valid test can stop an arm on this measure, or None if one can."""
    if is_grouped:
        return "grouped"
    if scale.kind != "mean":
        return "not_a_mean"
    if scale.retired:
        return "retired"
    return "no_range" if scale.low is None or scale.high is None else None


def reached(column: Column) -> Bools:
    """Return a mask of the items that the run was given."""
    rows: Bools = (column.gaps != CODE["not_reached"]).any(axis=1)
    return rows


class Look:
    """One checkpoint of a race: the primary scores on the first items, as a goal counts them."""

    def __init__(
        self, columns: Mapping[str, Column], scale: Scale, rows: Bools, decide: Decide, level: float
    ) -> None:
        places = np.flatnonzero(rows)
        seen = {
            arm: column.take(places)
            for arm, column in columns.items()
            if column.fault is None and column.cheap is None and reached(column)[rows].all()
        }
        self._seen, self.samples = seen, ranked(seen, scale, groups=None)
        self.scale, self.n_items, self._decide, self._level = scale, len(places), decide, level
        self._least, self._most = {}, {}
        for arm, sample in self.samples.items():
            if sample.n_eligible:
                self._least[arm], self._most[arm] = _least_and_most(sample)

    def best_first(self, arms: Iterable[str]) -> list[str]:
        """Sort the arms so that none can be shown to be ahead of one that comes before it."""
        return sorted(arms, key=lambda arm: (-self._least.get(arm, -math.inf), arm))

    def stops(
        self, arms: Iterable[str], eligible: Sequence[str], beaten: Sequence[str], *, is_live: bool
    ) -> dict[str, Stop]:
        """Return a stop for each arm that a rival is shown to lead by more than the margin.

        An `eligible` rival is preferred where one is enough. A `beaten` rival counts only in a goal
        without limits, since it will never be known whether it meets them. While the race
        `is_live`, an arm that is not stopped becomes a rival to the others.
        """
        found: dict[str, Stop] = {}
        still_in, out = list(eligible), list(beaten)
        for arm in self.best_first(arms):
            rivals = [*self.best_first(still_in), *self.best_first(out) * (not self._decide.limits)]
            if stop := self._stop_of(arm, rivals):
                found[arm] = stop
                out.append(arm)
            elif is_live:
                still_in.append(arm)
        return found

    def _stop_of(self, arm: str, rivals: Sequence[str]) -> Stop | None:
        margin = self._decide.margin

        def first_stop(sample: Sample, most: float) -> Stop | None:
            holding = (one for one in rivals if self._is_ahead(one, sample, most, margin))
            if (rival := next(holding, None)) is None:
                return None
            widest = partial(self._widest_margin, rivals, sample, most)
            return Stop(self.n_items, rival, self._least[rival] - most, widest)

        stop = first_stop(self.samples[arm], self._most[arm]) if arm in self._most else None
        if stop is None or not self._seen[arm].n_failed:
            return stop
        excused = self._with_failures_missing(arm)
        return replace(stop, rests_on_failures=not first_stop(excused, _least_and_most(excused)[1]))

    def _with_failures_missing(self, arm: str) -> Sample:
        """Return the arm's sample with its failed calls as missing, which counts in its favour."""
        column, counts = self._seen[arm], self.samples[arm].eligible[:, None]
        excused = column.without((column.gaps == CODE["error"]) & counts, "unknown")
        worst = {arm: self.scale.worst_cell}
        return ranked(self._seen | {arm: excused}, self.scale, None, worst, only=[arm])[arm]

    def _is_ahead(self, rival: str, sample: Sample, most: float, margin: float) -> bool:
        """Whether the rival is shown to be ahead of the sample by more than this margin."""
        if not self._least.get(rival, -math.inf) - most > margin:
            return False
        gain = self.samples[rival].gain_over(sample)
        if gain.law is None or gain.has_no_range:
            return False
        return gain.law.p_above(margin) <= self._level

    def _widest_margin(self, rivals: Sequence[str], sample: Sample, most: float) -> float:
        widest = self._decide.margin
        for rival in rivals:
            # A test is much quicker than the search for a bound.
            if self._is_ahead(rival, sample, most, widest):
                law = self.samples[rival].gain_over(sample).law
                widest = max(widest, law.lower(self._level)) if law else widest
        return widest


def stops_that_hold(
    board: Board,
    primary: str,
    decide: Decide,
    stopped: Sequence[str],
    eligible: Sequence[str],
    whole: Sequence[str],
) -> dict[str, Stop]:
    """Test each stopped arm again, on the items that it reached and by the goal as it is today.

    `eligible` are the arms that remain, and `whole` all those whose scores decide which items
    count. The race's order is not needed: a stopped arm's own gaps say which items came first.
    """
    scale = board.scales[primary]
    if not stopped or why_no_race(scale, is_grouped=board.groups is not None):
        return {}
    columns = {arm: one for arm in (*whole, *stopped) if (one := board.column(arm, primary))}
    level = level_of_each_look(decide, board.n_items, len(eligible) + len(stopped))
    alike: dict[bytes, list[str]] = {}
    for arm in stopped:
        alike.setdefault(reached(columns[arm]).tobytes(), []).append(arm)
    found: dict[str, Stop] = {}
    for arms in sorted(alike.values(), key=lambda arms: -reached(columns[arms[0]]).sum()):
        rows = reached(columns[arms[0]])
        if rows.sum() in looks(board.n_items):
            look = Look(columns, scale, rows, decide, level)
            found |= look.stops(arms, eligible, list(found), is_live=False)
    return found


def _least_and_most(sample: Sample) -> tuple[float, float]:
    """Return the least and the most that the mean could be, whatever the missing scores are.

    Both are signed so that higher is better.
    """
    turned = sample if sample.scale.sign > 0 else sample.negated()
    lows, highs = turned.lows[sample.eligible], turned.highs[sample.eligible]
    return _mean(lows.tolist()), _mean(highs.tolist())


def _mean(values: Sequence[float]) -> float:
    # An exact sum, so that the order of the rows cannot change which rival is named.
    return math.fsum(values) / len(values)
