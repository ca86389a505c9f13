"""Error rates on synthetic populations whose truth is known, by seeded simulation."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from coverage_findings import ALPHA, Claim, Finding, simulated_rates
from numpy.random import Generator
from scipy.special import ndtr

from evaluation_harness.stats.auc import RocAuc
from evaluation_harness.stats.cluster import ClusteredMean
from evaluation_harness.stats.gaffke import BoundedMean
from evaluation_harness.stats.law import Floats, Law
from evaluation_harness.stats.quantile import Quantile
from evaluation_harness.stats.sequential import BettingMean
from evaluation_harness.stats.student import UnboundedMean

Draw = Callable[[Generator, int], Floats]


@dataclass(frozen=True)
class Case:
    """`looks` draws one sample of a size, and gives its law at each moment that someone looks."""

    population: str
    size: int
    truth: float
    looks: Callable[[Generator, int], list[Law]]
    claim: Claim = "valid"
    unit: str = "{}"


def findings(trials: int) -> Iterator[Finding]:
    for case in CASES:
        method = case.looks(np.random.default_rng(0), case.size)[0].method
        rates = simulated_rates(partial(errors, case), trials)
        size = case.unit.format(case.size)
        yield Finding(method, case.population, size, rates, trials, case.claim)


def errors(case: Case, rng: Generator) -> tuple[bool, bool]:
    """Whether a bound ever passed the truth. One that equals it is right, hence the nudges."""
    laws = case.looks(rng, case.size)
    return (
        any(law.p_above(case.truth + 1e-12) <= ALPHA for law in laws),
        any(law.p_below(case.truth - 1e-12) <= ALPHA for law in laws),
    )


def skewed(rng: Generator, n: int) -> Floats:
    return rng.beta(0.2, 1.8, n)


def rare_collapse(rng: Generator, n: int) -> Floats:
    return rng.uniform(0.85, 0.95, n) * (rng.random(n) >= 0.05)


def constant(rng: Generator, n: int) -> Floats:
    return np.full(n, 0.7)


def spread(rng: Generator, n: int) -> Floats:
    return rng.beta(6, 2, n)


def all_or_nothing(rng: Generator, n: int) -> Floats:
    return (rng.random(n) < 0.9).astype(np.float64)


def bounded(draw: Draw, rng: Generator, n: int) -> list[Law]:
    values = draw(rng, n)
    return [BoundedMean(values, values, 0, 1)]


def worst_go_missing(rng: Generator, n: int) -> list[Law]:
    values = rng.random(n)
    return [BoundedMean(np.where(values < 0.1, 0, values), np.where(values < 0.1, 1, values), 0, 1)]


def cost(rng: Generator, n: int) -> list[Law]:
    values = rng.lognormal(0, 1.5, n)
    return [BoundedMean(values, values, 0, math.inf)]


def tied_median(rng: Generator, n: int) -> list[Law]:
    values = rng.choice([1.0, 2.0, 3.0], n, p=[0.49, 0.3, 0.21])
    return [Quantile(values, values, 0.5, 0, math.inf)]


def slowest_go_missing(rng: Generator, n: int) -> list[Law]:
    values = rng.exponential(size=n)
    lost = values > -math.log(0.02)
    return [
        Quantile(np.where(lost, 0, values), np.where(lost, math.inf, values), 0.95, 0, math.inf)
    ]


def normal_scores(shift: float, share: float, rng: Generator, n: int) -> list[Law]:
    positive = rng.random(n) < share
    return [RocAuc(rng.normal(shift * positive), positive)]


def peeked(draw: Draw, low: float, rng: Generator, n: int) -> list[Law]:
    values = draw(rng, n)
    return [BettingMean(values[:k], values[:k], low, 1) for k in range(20, n + 1, 20)]


def pair_differences(rng: Generator, n: int) -> Floats:
    return rng.choice([-1.0, 0.0, 1.0], n, p=[0.1, 0.85, 0.05])


def unbounded(draw: Draw, rng: Generator, n: int) -> list[Law]:
    return [UnboundedMean(draw(rng, n))]


def grouped(rates: Draw, rng: Generator, n: int, unevenness: float = 0.3) -> list[Law]:
    """Pass/fail items in groups of about ten, each group with a pass rate of its own."""
    sizes = np.ceil(10 * rng.lognormal(0, unevenness, n)).astype(int)
    groups = np.repeat(np.arange(n), sizes)
    values = rng.random(len(groups)) < rates(rng, n)[groups]
    return [ClusteredMean(values, values, groups, 0, 1)]


def grouped_pairs(rng: Generator, n: int) -> list[Law]:
    groups = np.repeat(np.arange(n), 10)
    wins = rng.random(10 * n) < rng.beta(1, 1, n)[groups]
    values = np.where(wins, 1.0, -1.0) * (rng.random(10 * n) < 0.15)
    return [ClusteredMean(values, values, groups, -1, 1)]


def in_groups(
    population: str,
    size: int,
    truth: float,
    looks: Callable[[Generator, int], list[Law]],
    claim: Claim = "approximate",
) -> Case:
    return Case(population, size, truth, looks, claim, "{} groups")


COLLAPSE = "about 0.9, but 5% score 0"
GROUP_COLLAPSE = "rates about 0.9, but 5% of groups fail whole"
CASES = [
    Case("skewed, Beta(0.2, 1.8)", 10, 0.1, partial(bounded, skewed)),
    Case("skewed, Beta(0.2, 1.8)", 300, 0.1, partial(bounded, skewed)),
    Case(COLLAPSE, 20, 0.855, partial(bounded, rare_collapse)),
    Case(COLLAPSE, 200, 0.855, partial(bounded, rare_collapse)),
    Case("constant", 30, 0.7, partial(bounded, constant)),
    Case("uniform, the lowest tenth missing", 100, 0.5, worst_go_missing),
    Case("log-normal cost, no ceiling", 50, math.exp(1.5**2 / 2), cost),
    Case("median of three tied values", 100, 2, tied_median),
    Case("p95, the slowest 2% missing", 500, -math.log(0.05), slowest_go_missing),
    Case("normal scores, even classes", 100, ndtr(2**-0.5), partial(normal_scores, 1, 0.5)),
    Case("normal scores, 5% positive", 400, ndtr(2**0.5), partial(normal_scores, 2, 0.05)),
    Case("skewed, a look every 20", 400, 0.1, partial(peeked, skewed, 0), unit="up to {}"),
    Case(
        "pairs, a look every 20", 400, -0.05, partial(peeked, pair_differences, -1), unit="up to {}"
    ),
    in_groups("rates Beta(6, 2)", 20, 0.75, partial(grouped, spread)),
    in_groups("rates Beta(6, 2)", 100, 0.75, partial(grouped, spread)),
    in_groups(
        "rates Beta(6, 2), very uneven sizes", 20, 0.75, partial(grouped, spread, unevenness=1.2)
    ),
    in_groups("skewed rates, Beta(0.2, 1.8)", 20, 0.1, partial(grouped, skewed)),
    in_groups("10% of groups fail whole, the rest pass", 20, 0.9, partial(grouped, all_or_nothing)),
    in_groups(
        "10% of groups fail whole, the rest pass", 100, 0.9, partial(grouped, all_or_nothing)
    ),
    in_groups("one rate for all", 20, 0.7, partial(grouped, constant)),
    in_groups("pairs that differ on 15% of items", 30, 0, grouped_pairs),
    # No bootstrap can allow for a kind of group that its sample lacks. These rows show the damage.
    in_groups(GROUP_COLLAPSE, 20, 0.855, partial(grouped, rare_collapse), "none"),
    in_groups(GROUP_COLLAPSE, 100, 0.855, partial(grouped, rare_collapse), "none"),
    # The t interval is shown and never decides.
    Case("normal", 10, 0, partial(unbounded, lambda rng, n: rng.normal(size=n)), "approximate"),
    Case(
        "log-normal",
        30,
        math.exp(0.5),
        partial(unbounded, lambda rng, n: rng.lognormal(size=n)),
        "none",
    ),
]
