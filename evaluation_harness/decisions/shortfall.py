"""Bound how far each arm can be behind the best, and find the goal's choice at every margin.

That bound is the arm's shortfall.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass

from evaluation_harness.decisions.recommendation import level_of_each_test, method_obstacle
from evaluation_harness.decisions.sample import Sample
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.stats.cluster import ClusteredMean

# Each step costs a test against every arm, so those far past the goal's margin are only counted.
_STEPS = 7


@dataclass(frozen=True)
class Step:
    """The arm that the goal prefers at margins from `shortfall` up to that of the next step."""

    arm: str
    shortfall: float


class Shortfalls:
    """Computes the shortfalls of a goal's arms on demand.

    The bounds of all arms hold together, so any one may be quoted after seeing them all.
    """

    def __init__(self, standings: Standings) -> None:
        self._standings = standings
        self._level = level_of_each_test(standings)
        self._known: dict[str, float] = {}

    def of(self, arm: str) -> float | None:
        """Return the least margin at which the arm is good enough, or None if it has no bound."""
        if not self._has_bounds:
            return None
        if arm not in self._known:
            self._known[arm] = max(self._widening(arm), default=0.0)
        return self._known[arm] if math.isfinite(self._known[arm]) else None

    def steps(self) -> tuple[list[Step], int]:
        """Return the steps, narrowest margin first, and how many preferred arms need a wider one.

        The arm whose bound is least so far is always tested next, so most arms are tested against
        the leader alone.
        """
        standings = self._standings
        if not self._has_bounds:
            return [], 0
        arms = sorted(standings.order, key=standings.preference)
        bounds = [self._widening(arm) for arm in arms]
        waiting = [(0.0, place) for place in range(len(arms))]
        steps: list[Step] = []
        n_preferred = len(arms)
        while n_preferred and not self._are_enough(steps):
            margin, place = heapq.heappop(waiting)
            if math.isinf(margin):
                return steps, 0
            if place >= n_preferred:
                continue
            if (wider := next(bounds[place], None)) is not None:
                heapq.heappush(waiting, (wider, place))
                continue
            self._known[arms[place]], n_preferred = margin, place
            steps.append(Step(arms[place], margin))
        return steps, n_preferred

    def beats(self, arm: str, other: str) -> bool:
        """Whether `arm` is shown to beat `other`, allowing for its being picked from many arms."""
        standings = self._standings
        if other == arm or other not in standings.samples(standings.primary):
            return False
        gain = standings.gain(arm, other)
        may_claim = standings.may_decide(standings.primary) and not method_obstacle(standings, gain)
        return may_claim and self._lower_bound(gain) > 0

    @property
    def _has_bounds(self) -> bool:
        """Whether shortfalls can be bounded at all.

        They cannot if an arm lacks evidence, or was ruled out by a limit that it may not have
        broken, since that arm could be anywhere.
        """
        standings = self._standings
        if standings.n_compared < 2 or standings.absent or standings.partly_run:
            return False
        if any(arm in standings.ruled_out for arm, *_ in standings.unchecked(standings.order[0])):
            return False
        if len(standings.order) == 1:
            # A race has beaten every other arm, which only a sound method can do.
            return True
        gain = standings.gain(*standings.order[:2])
        return standings.may_decide(standings.primary) and not method_obstacle(standings, gain)

    def _are_enough(self, steps: list[Step]) -> bool:
        return len(steps) >= _STEPS and steps[-1].shortfall > self._standings.decide.margin

    def _widening(self, arm: str) -> Iterator[float]:
        """Yield ever wider margins that the arm needs, rival by rival.

        The last is its shortfall.
        """
        margin = 0.0
        for rival in self._standings.order:
            if rival == arm:
                continue
            gain = self._standings.gain(arm, rival)
            # A test is much quicker than the search for a bound.
            is_tested = gain.law is not None and not isinstance(gain.law, ClusteredMean)
            if is_tested and gain.law and gain.law.p_above(-margin) <= self._level:
                continue
            if (needed := -self._lower_bound(gain)) > margin:
                yield (margin := needed)

    def _lower_bound(self, gain: Sample) -> float:
        if isinstance(gain.law, ClusteredMean):
            return gain.law.sure_lower(self._level)
        return gain.law.lower(self._level) if gain.law else -math.inf
