"""Error rates of macro F1's interval, on synthetic classifiers whose true figure is known."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from coverage_findings import ALPHA, Claim, Finding, simulated_rates
from numpy.random import Generator

from evaluation_harness.decisions.classes import CountedClasses
from evaluation_harness.stats.law import Floats


@dataclass(frozen=True)
class Classifier:
    """It finds each class at its own rate, and otherwise answers as the classes are spread."""

    population: str
    size: int
    weights: Floats
    found: Floats
    group_size: int = 1
    """The items of a group share their class, and whether it is found."""
    claim: Claim = "approximate"

    @cached_property
    def shares(self) -> Floats:
        return self.weights / self.weights.sum()

    @cached_property
    def truth(self) -> float:
        shares, found = self.shares, self.shares * self.found
        right = found + (shares - found) * shares
        given = found + (1 - found.sum()) * shares
        return float(np.mean(2 * right / (shares + given)))

    def errors(self, rng: Generator) -> tuple[bool, bool]:
        groups = np.arange(self.size) // self.group_size
        n_groups, n_classes = groups[-1] + 1, len(self.shares)
        true = rng.choice(n_classes, n_groups, p=self.shares)[groups]
        is_found = rng.random(n_groups)[groups] < self.found[true]
        given = np.where(is_found, true, rng.choice(n_classes, self.size, p=self.shares))
        law = CountedClasses(true, given[:, None]).law(groups if self.group_size > 1 else None)
        return law.p_above(self.truth) <= ALPHA, law.p_below(self.truth) <= ALPHA


def even(n_classes: int, found: float, size: int, group_size: int = 1) -> Classifier:
    population = f"{n_classes:,} even classes, {found:.0%} found"
    population += f", in groups of {group_size}" * (group_size > 1)
    return Classifier(population, size, np.ones(n_classes), np.full(n_classes, found), group_size)


def one_rare(size: int) -> Classifier:
    population = "2 classes, one 3% of items and found half the time"
    return Classifier(population, size, np.array([0.97, 0.03]), np.array([0.95, 0.5]))


def long_tail(size: int, claim: Claim = "approximate") -> Classifier:
    population = "50 classes with shares as 1/rank², the rarer found less"
    weights, found = np.arange(1.0, 51) ** -2, np.linspace(0.95, 0.2, 50)
    return Classifier(population, size, weights, found, claim=claim)


CLASSIFIERS = [
    even(3, 0.7, 30),
    even(3, 0.7, 300),
    even(5, 0.98, 100),
    even(77, 0.85, 300),
    even(77, 0.85, 3080),
    even(1000, 0.7, 3000),
    even(300, 0.3, 600),
    even(5, 0.7, 300, group_size=10),
    one_rare(100),
    one_rare(1000),
    long_tail(20_000),
    long_tail(2000),
    # No interval can allow for classes that its sample lacks. This row shows the damage.
    long_tail(200, "none"),
]


def findings(trials: int) -> Iterator[Finding]:
    for one in CLASSIFIERS:
        rates = simulated_rates(one.errors, trials)
        yield Finding("jackknife", one.population, f"{one.size:,}", rates, trials, one.claim)
