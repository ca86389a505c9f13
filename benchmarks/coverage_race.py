"""A raced goal's error rate: how often is an arm beyond the margin called established?"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from coverage_findings import Finding, simulated_rates
from replayed_race import ReplayedRace

from evaluation_harness.decisions.recommendation import choose
from evaluation_harness.store.goals import Bounds, Decide

BEST = 0.8
PRICE_LIMIT = 2.0


@dataclass(frozen=True)
class Field:
    population: str
    n_items: int
    n_worse: int
    margin: float
    shared: float = 0.0
    """On this share of the items, an arm is right or wrong by the item's own difficulty."""
    n_too_dear: int = 0
    """Arms that are far better than the best, and that break the limit on cost."""

    def is_wrongly_established(self, rng: np.random.Generator) -> tuple[bool]:
        """Every worse arm is cheaper than the best, so the tie-break wants each of them first."""
        rates = {f"worse-{n}": BEST - self.margin - 0.001 for n in range(self.n_worse)}
        dear = {f"dear-{n}": 0.97 - 0.05 * n for n in range(self.n_too_dear)}
        difficulty, size = rng.random(self.n_items), self.n_items
        scores = {
            arm: np.where(rng.random(size) < self.shared, difficulty, rng.random(size)) < rate
            for arm, rate in ({"best": BEST} | rates | dear).items()
        }
        prices = {"best": 1.0} | dict.fromkeys(dear, 2 * PRICE_LIMIT)
        limits = {"cost_usd": Bounds(max=PRICE_LIMIT)} if dear else {}
        decide = Decide(margin=self.margin, limits=limits, tie_break=("cost_usd",))
        race = ReplayedRace(scores, rng.permutation(size).tolist(), decide, prices)
        standings = race.standings()
        choice = choose(standings)
        if choice is None or standings.absent:
            raise AssertionError("a race must end with every arm whole or beaten")
        return (choice.obstacle is None and choice.arm != "best",)


FIELDS = (
    Field("2 near-equal arms, margin 0", 2000, 1, 0.0),
    Field("8 near-equal arms, margin 0, mostly the same errors", 400, 7, 0.0, shared=0.8),
    Field("7 cheaper arms just beyond the margin", 1000, 7, 0.05),
    Field("2 near-equal arms, and a leader that breaks a limit", 2000, 1, 0.0, n_too_dear=1),
    Field("4 cheaper arms just beyond the margin, 2 leaders break a limit", 1000, 4, 0.05, 0.5, 2),
)


def findings(trials: int) -> Iterator[Finding]:
    for field in FIELDS:
        rates = simulated_rates(field.is_wrongly_established, trials)
        yield Finding("raced goal", field.population, f"{field.n_items:,}", rates, trials)
