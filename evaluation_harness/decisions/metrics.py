"""Summarize samples into the figures that are shown: metrics and paired comparisons."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from evaluation_harness.decisions.board import CODE, FIRST_EXCLUDED, GAPS, Gap
from evaluation_harness.decisions.sample import Sample
from evaluation_harness.stats.law import interval, p_value

Interval = tuple[float | None, float | None]
"""A lower and an upper bound. None stands for an end that the evidence does not bound."""

# Scores that agree to this many digits differ by rounding alone, as 0.1 + 0.2 and 0.3 do.
_DIGITS = 12
_MANY_MISSING = 0.05

UNPAIRED, TIE, WIN, LOSS = range(4)


@dataclass(frozen=True)
class Metric:
    """An estimate with its interval, and the counts of observed, missing and excluded items."""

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
    """An arm's headline figure, which a goal ranks by. An unanswered item counts as worst."""

    n_scored: int
    """How many items have a score of the arm's own."""
    unanswered: dict[Gap, int]
    """How many items took the worst value for at least one replicate, by cause."""

    @property
    def n_unanswered(self) -> int:
        return sum(self.unanswered.values())

    @property
    def gaps_in_words(self) -> str:
        """The note shown beside the figure, such as `20 failed` or `3 unanswered, 2 not scored`."""
        word = "failed" if set(self.unanswered) == {"error"} else "unanswered"
        counts = {word: self.n_unanswered, "not scored": self.n_missing}
        return ", ".join(f"{n:,} {what}" for what, n in counts.items() if n)


@dataclass(frozen=True)
class Comparison(Metric):
    """A paired comparison: the first arm's figure minus the second's, on the same items."""

    estimate_on_pairs: float | None = field(default=None, kw_only=True)
    """The mean difference on only the items that both arms have. The interval is not about it."""
    p_value: float | None
    wins: int
    """How many items the first arm did better on, whether higher or lower is better."""
    losses: int
    ties: int


def metric_of(sample: Sample, confidence: float | None) -> Metric:
    """Summarize a sample as a metric. If `confidence` is None, no interval is computed."""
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
    """Return an arm's headline figure, from its sample as a goal counts it.

    `metric` summarizes the same scores as a gate counts them. The two usually agree, and then it is
    reused.
    """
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
    """Compare two arms' samples. With `as_gain`, above zero means that the first is better."""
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
    """Return the first estimate minus the second, on the items that the paired interval covers.

    That interval includes items which only one arm has. The mean over complete pairs would ignore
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
    """Return the first arm's `WIN`, `LOSS`, `TIE` or `UNPAIRED` against the second, by item."""
    # One item's rank says nothing by itself, so a ranking statistic has no wins.
    both = first.observed & second.observed & (first.scale.kind != "auc")
    tied = np.isclose(first.points, second.points, rtol=10.0**-_DIGITS, atol=0)
    better = first.scale.sign * first.points > first.scale.sign * second.points
    return np.select([~both, tied, better], [UNPAIRED, TIE, WIN], LOSS)


def _counted(codes: NDArray[np.uint8]) -> dict[Gap, int]:
    counts = np.bincount(codes, minlength=len(GAPS) + 1)
    return {gap: int(counts[CODE[gap]]) for gap in GAPS if counts[CODE[gap]]}


def finite(value: float | None) -> float | None:
    """Return the value, or None for an infinity or a NaN, which JSON cannot hold."""
    return value if value is not None and math.isfinite(value) else None


def settled(value: float) -> float:
    """Round away floating-point noise, so that two equal means compare as equal."""
    return float(f"{value:.{_DIGITS}g}")
