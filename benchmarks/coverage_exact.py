"""Error rates found by enumerating every possible sample, at the worst of many populations."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
from coverage_findings import ALPHA, Finding
from scipy import stats

from evaluation_harness.stats.auc import RocAuc
from evaluation_harness.stats.gaffke import BoundedMean
from evaluation_harness.stats.law import Floats, Law
from evaluation_harness.stats.quantile import Quantile
from evaluation_harness.stats.sequential import BettingMean


def findings(quick: bool) -> Iterator[Finding]:
    for n in (1, 30) if quick else (1, 30, 500):
        yield pass_rates(n)
    for n in (8,) if quick else (10, 60):
        yield three_values("pass/fail pairs", (-1, 0, 1), (-1, 1), n)
    yield three_values("scores 0, 0.9 and 1", (0, 0.9, 1), (0, 1), 8 if quick else 40)
    for n, q in ((20, 0.5), (72, 0.95), (1000, 0.99)):
        yield quantiles(n, q)
    for n in (20,) if quick else (20, 200):
        yield all_or_nothing_auc(n)
    yield peeking(60 if quick else 1000)


def worst_rates(laws: list[Law], chances: Floats, truths: Floats) -> tuple[float, float]:
    """`chances[i, j]` is the chance of the sample behind `laws[j]`, given `truths[i]`."""
    lowers = np.array([law.lower(ALPHA) for law in laws])
    uppers = np.array([law.upper(ALPHA) for law in laws])
    too_high = (chances * (lowers > truths[:, None] + 1e-12)).sum(axis=1)
    too_low = (chances * (uppers < truths[:, None] - 1e-12)).sum(axis=1)
    return float(too_high.max()), float(too_low.max())


def worst_binomial_rates(laws: list[Law]) -> tuple[float, float]:
    """For one law per count of successes. The error peaks just outside a bound, so look there."""
    edges = [edge for law in laws for edge in (law.lower(ALPHA) - 1e-9, law.upper(ALPHA) + 1e-9)]
    truths = np.clip(edges, 0, 1)
    chances = stats.binom.pmf(np.arange(len(laws)), len(laws) - 1, truths[:, None])
    return worst_rates(laws, np.asarray(chances), truths)


def passes(count: int, n: int) -> Floats:
    return (np.arange(n) < count).astype(np.float64)


def pass_rates(n: int) -> Finding:
    laws: list[Law] = [BoundedMean(passes(k, n), passes(k, n), 0, 1) for k in range(n + 1)]
    return Finding("gaffke", "pass/fail, every rate", str(n), worst_binomial_rates(laws))


def three_values(
    name: str, values: tuple[float, float, float], ends: tuple[float, float], n: int
) -> Finding:
    counts = np.array([(a, b, n - a - b) for a in range(n + 1) for b in range(n + 1 - a)])
    samples = [np.repeat(values, row) for row in counts]
    laws: list[Law] = [BoundedMean(sample, sample, *ends) for sample in samples]
    grid = [(a, b, 50 - a - b) for a, b in product(range(51), repeat=2) if a + b <= 50]
    mixes = np.array(grid) / 50
    orderings = np.array([math.comb(n, a) * math.comb(n - a, b) for a, b, _ in counts], dtype=float)
    chances = np.array([orderings * (mix**counts).prod(axis=1) for mix in mixes])
    rates = worst_rates(laws, chances, mixes @ np.array(values))
    return Finding("gaffke", f"{name}, {len(mixes):,} mixes", str(n), rates)


def quantiles(n: int, q: float) -> Finding:
    """On the values 1 to n a bound is its own rank, and a rank's error is a binomial tail."""
    ranks = np.arange(1.0, n + 1)
    law = Quantile(ranks, ranks, q, 0, n + 1)
    below = stats.binom(n, q)
    rates = float(below.cdf(law.lower(ALPHA) - 1)), float(below.sf(law.upper(ALPHA) - 1))
    return Finding("order_statistics", f"any continuous, q = {q}", str(n), rates)


def all_or_nothing_auc(n: int) -> Finding:
    """The AUC varies most when each positive lies above every negative or below them all."""
    positive = np.arange(6 * n) < n
    laws: list[Law] = [
        RocAuc(np.append(2 * passes(k, n) - 1, np.zeros(5 * n)), positive) for k in range(n + 1)
    ]
    population = "positives first or last, every AUC"
    return Finding("bentkus", population, f"{n} + {5 * n:,}", worst_binomial_rates(laws))


def peeking(n: int) -> Finding:
    truths = (0.02, 0.2, 0.5, 0.8, 0.95, 0.99)
    too_high = max(stopped_by(n, truth, truth, ceiling=False)[-1] for truth in truths)
    too_low = max(stopped_by(n, truth, truth, ceiling=True)[-1] for truth in truths)
    population = "pass/fail at 6 rates, a look after every item"
    return Finding("betting_sequence", population, f"up to {n:,}", (too_high, too_low))


def stopping_time() -> str:
    half, most = np.searchsorted(stopped_by(200, 0.95, 0.8, ceiling=False), [0.5, 0.95]) + 1
    return (
        f"A 95% system passes an 80% floor within {half} items half of the time, "
        f"and within {most} items 95% of the time."
    )


def stopped_by(n: int, truth: float, threshold: float, *, ceiling: bool) -> list[float]:
    """The chance that a floor (or a ceiling) has been passed by each of n items.

    It follows the count of passes (or of failures) item by item, removing the paths that stop.
    """

    def stops(count: int, seen: int) -> bool:
        values = 1 - passes(count, seen) if ceiling else passes(count, seen)
        law = BettingMean(values, values, 0, 1)
        return (law.p_below(threshold) if ceiling else law.p_above(threshold)) <= ALPHA

    step = [truth, 1 - truth] if ceiling else [1 - truth, truth]
    running, stopped = np.ones(1), []
    for seen in range(1, n + 1):
        running = np.convolve(running, step)
        while stops(len(running) - 1, seen):
            running = running[:-1]
        stopped.append(1 - float(running.sum()))
    return stopped
