"""Compute each item's pass^k or pass@k value from how many of its replicates passed."""

from __future__ import annotations

from dataclasses import replace
from math import comb

import numpy as np

from evaluation_harness.decisions.board import CODE, FIRST_EXCLUDED, OBSERVED, Codes, Column, Draw
from evaluation_harness.decisions.sample import Sample
from evaluation_harness.stats.law import Floats


def by_draws(sample: Sample, column: Column, draw: Draw) -> Sample:
    """Return `sample` with the chance of a passing draw in place of each item's mean.

    An item with fewer than k scored replicates is missing. A replicate without a score counts as a
    failure in the lower bound, and as a pass in the upper. The same goes for one that passed only
    when its failed call was retried: the failure may have been the network's, or the arm's own.
    """
    is_partial = (column.gaps == OBSERVED) & (column.values != 0) & (column.values != 1)
    column = column.without(is_partial, "out_of_range")
    eligible = column.gaps < FIRST_EXCLUDED
    n_eligible, n_scored = eligible.sum(axis=1), (column.gaps == OBSERVED).sum(axis=1)
    passed = column.values == draw.passing
    n_passed = passed.sum(axis=1)
    n_at_once = n_passed if column.retried is None else (passed & ~column.retried).sum(axis=1)
    is_short = n_eligible < draw.k
    gaps = np.where(n_scored < draw.k, np.where(eligible, column.gaps, 0).max(axis=1), OBSERVED)
    gaps[is_short] = CODE["too_few_replicates"]
    at_best = _chances(n_passed + n_eligible - n_scored, n_eligible, draw)
    return replace(
        sample,
        points=_chances(n_passed, n_scored, draw),
        lows=_chances(n_at_once, n_eligible, draw),
        highs=np.where(is_short, 1.0, at_best),
        gaps=np.where(sample.eligible, gaps, sample.gaps).astype(np.uint8),
    )


def _chances(n_passed: Codes, n: Codes, draw: Draw) -> Floats:
    pairs, places = np.unique(np.column_stack([n_passed, n]), axis=0, return_inverse=True)
    chances = np.array([_chance(passed, size, draw) for passed, size in pairs.tolist()])
    return np.asarray(chances[places.ravel()])


def _chance(n_passed: int, n: int, draw: Draw) -> float:
    if not (n_draws := comb(n, draw.k)):
        return 0.0
    good = comb(n_passed, draw.k) if draw.needs_all else n_draws - comb(n - n_passed, draw.k)
    return good / n_draws
