"""The figures that are shown: a metric with its denominators, and a paired comparison."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from evaluation_harness.decisions.board import CODE, FIRST_EXCLUDED, GAPS, Gap
from evaluation_harness.decisions.sample import Sample
from evaluation_harness.stats.law import interval, p_value

Interval = tuple[float | None, float | None]
"""None is an end that the evidence does not bound."""

# Scores that agree to this many digits differ by rounding alone, as 0.1 + 0.2 and 0.3 do.
_DIGITS = 12
_MANY_MISSING = 0.05

UNPAIRED, TIE, WIN, LOSS = range(4)


@dataclass(frozen=True)
class Metric:
    estimate: float | None
    interval: Interval | None
    method: str | None
    approximate: bool
    n_total: int
    n_eligible: int
    n_observed: int
    n_missing: int
    missing: dict[Gap, int]
    exclusions: dict[Gap, int]
    n_clusters: int | None

    @property
    def lacks_many(self) -> bool:
        """Whether so many items are missing that the estimate may well mislead."""
        return self.n_missing > _MANY_MISSING * self.n_eligible


@dataclass(frozen=True)
class Figure(Metric):
    """An arm's one headline figure, which a goal ranks by: an unanswered item counts as worst."""

    n_scored: int
    """The items with a score of the arm's own."""
    unanswered: dict[Gap, int]
    """The items that took the worst value for at least one replicate, by cause."""

    @property
    def n_unanswered(self) -> int:
        return sum(self.unanswered.values())

    @property
    def gaps_in_words(self) -> str:
        """What stands beside the figure: `20 failed`, `3 unanswered, 2 not scored`."""
        word = "failed" if set(self.unanswered) == {"error"} else "unanswered"
        counts = {word: self.n_unanswered, "not scored": self.n_missing}
        return ", ".join(f"{n:,} {what}" for what, n in counts.items() if n)


@dataclass(frozen=True)
class Comparison(Metric):
    """The first arm's figure less the second's, on the same items."""

    estimate_on_pairs: float | None = field(default=None, kw_only=True)
    """The mean difference on only the items that both arms have. The interval is not about it."""
    p_value: float | None
    wins: int
    """Items on which the first arm did better, whichever way the measure runs."""
    losses: int
    ties: int


def metric_of(sample: Sample, confidence: float | None) -> Metric:
    """With no `confidence`, no interval is searched for."""
    law = sample.law if confidence else None
    bounds = interval(law, confidence) if law and confidence else (-math.inf, math.inf)
    low, high = map(finite, bounds)
    gaps = _counted(sample.gaps)
    bounded = law is not None and (low, high) != (None, None)
    return Metric(
        estimate=finite(sample.estimate),
        interval=(low, high) if bounded else None,
        method=law.method if law else None,
        approximate=law.approximate if law else False,
        n_total=len(sample.gaps),
        n_eligible=sample.n_eligible,
        n_observed=sample.n_observed,
        n_missing=sample.n_eligible - sample.n_observed,
        missing={gap: n for gap, n in gaps.items() if CODE[gap] < FIRST_EXCLUDED},
        exclusions={gap: n for gap, n in gaps.items() if CODE[gap] >= FIRST_EXCLUDED},
        n_clusters=sample.n_clusters,
    )


def figure_of(ranked: Sample, metric: Metric, confidence: float | None) -> Figure:
    """`metric` is the same scores with a gate's denominators. Mostly the two are the same."""
    unanswered = {} if ranked.unanswered is None else _counted(ranked.unanswered)
    is_same = not unanswered and _counted(ranked.gaps) == metric.missing | metric.exclusions
    own = metric if is_same else metric_of(ranked, confidence)
    if own.estimate is None:
        own = replace(own, interval=None)
    n_scored = min(metric.n_observed, own.n_observed)
    return Figure(**vars(own), n_scored=n_scored, unanswered=unanswered)


def comparison_of(
    first: Sample, second: Sample, confidence: float, *, as_gain: bool = False
) -> Comparison:
    """`as_gain` turns the difference so that above zero is better."""
    difference = first.gain_over(second) if as_gain else first.minus(second)
    metric = metric_of(difference, confidence)
    estimate = estimate_of_difference(difference, first, second, as_gain=as_gain)
    outcomes = outcomes_of(first, second)
    return Comparison(
        **vars(replace(metric, estimate=estimate)),
        estimate_on_pairs=finite(difference.estimate) if first.scale.kind == "mean" else None,
        p_value=p_value(difference.law) if difference.law and difference.has_test else None,
        wins=int(np.count_nonzero(outcomes == WIN)),
        losses=int(np.count_nonzero(outcomes == LOSS)),
        ties=int(np.count_nonzero(outcomes == TIE)),
    )


def estimate_of_difference(
    difference: Sample, first: Sample, second: Sample, *, as_gain: bool
) -> float | None:
    """The first's estimate less the second's, on the items that the paired interval is about.

    That interval covers items which only one arm has. The mean over whole pairs would ignore
    those items, and so could lie outside it.
    """
    if as_gain and first.scale.sign < 0:
        first, second = second, first
    if first.scale.kind == "mean":
        if difference.has_no_range or difference.n_observed == difference.n_eligible:
            return finite(difference.estimate)
        kept = difference.eligible | difference.not_drawn
        first, second = first.where(kept), second.where(kept)
    ours, theirs = first.estimate, second.estimate
    return None if ours is None or theirs is None else finite(ours - theirs)


def outcomes_of(first: Sample, second: Sample) -> NDArray[np.int_]:
    """For each item, how the first arm did beside the second."""
    # One item's rank says nothing by itself, so a ranking statistic has no wins.
    both = first.observed & second.observed & (first.scale.kind != "auc")
    tied = np.isclose(first.points, second.points, rtol=10.0**-_DIGITS, atol=0)
    better = first.scale.sign * first.points > first.scale.sign * second.points
    return np.select([~both, tied, better], [UNPAIRED, TIE, WIN], LOSS)


def _counted(codes: NDArray[np.uint8]) -> dict[Gap, int]:
    counts = np.bincount(codes, minlength=len(GAPS) + 1)
    return {gap: int(counts[CODE[gap]]) for gap in GAPS if counts[CODE[gap]]}


def finite(value: float | None) -> float | None:
    """What JSON can hold."""
    return value if value is not None and math.isfinite(value) else None


def settled(value: float) -> float:
    """`value` without its rounding noise, for telling whether two means are equal."""
    return float(f"{value:.{_DIGITS}g}")
