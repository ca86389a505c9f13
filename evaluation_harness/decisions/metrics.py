"""The figures that are shown: a metric with its denominators, and a paired comparison."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evaluation_harness.decisions.board import CODE, FIRST_EXCLUDED, GAPS, Gap
from evaluation_harness.decisions.sample import Sample
from evaluation_harness.stats.law import interval, p_value

Interval = tuple[float | None, float | None]
"""None is an end that the evidence does not bound."""

# Scores that agree to this many digits differ by rounding alone, as 0.1 + 0.2 and 0.3 do.
_DIGITS = 12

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


@dataclass(frozen=True)
class Comparison(Metric):
    """The first arm's figure less the second's, on the same items."""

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
    counts = np.bincount(sample.gaps, minlength=len(GAPS) + 1)
    gaps = {gap: int(counts[CODE[gap]]) for gap in GAPS if counts[CODE[gap]]}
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


def comparison_of(
    first: Sample, second: Sample, confidence: float, *, as_gain: bool = False
) -> Comparison:
    """`as_gain` turns the difference so that above zero is better."""
    difference = first.gain_over(second) if as_gain else first.minus(second)
    figures = vars(metric_of(difference, confidence))
    if first.scale.kind != "mean":
        ours, theirs = first.estimate, second.estimate
        apart = None if ours is None or theirs is None else ours - theirs
        turned = apart and apart * (first.scale.sign if as_gain else 1)
        figures = figures | {"estimate": finite(turned)}
    outcomes = outcomes_of(first, second)
    return Comparison(
        **figures,
        p_value=p_value(difference.law) if difference.law else None,
        wins=int(np.count_nonzero(outcomes == WIN)),
        losses=int(np.count_nonzero(outcomes == LOSS)),
        ties=int(np.count_nonzero(outcomes == TIE)),
    )


def outcomes_of(first: Sample, second: Sample) -> NDArray[np.int_]:
    """For each item, how the first arm did beside the second."""
    # One item's rank says nothing by itself, so a ranking statistic has no wins.
    both = first.observed & second.observed & (first.scale.kind != "auc")
    tied = np.isclose(first.points, second.points, rtol=10.0**-_DIGITS, atol=0)
    better = first.scale.sign * first.points > first.scale.sign * second.points
    return np.select([~both, tied, better], [UNPAIRED, TIE, WIN], LOSS)


def finite(value: float | None) -> float | None:
    """What JSON can hold."""
    return value if value is not None and math.isfinite(value) else None


def settled(value: float) -> float:
    """`value` without its rounding noise, for telling whether two means are equal."""
    return float(f"{value:.{_DIGITS}g}")
