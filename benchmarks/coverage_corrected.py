"""Error rates of the corrected mean, with synthetic cheap measures that are wrong in known ways."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from coverage_findings import Finding, simulated_rates
from coverage_simulated import Case, errors
from numpy.random import Generator

from evaluation_harness.decisions.board import Board, BoardArm, Column, Scale
from evaluation_harness.decisions.recommendation import choose
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.stats.corrected import CorrectedMean
from evaluation_harness.stats.law import Floats, Law
from evaluation_harness.store.goals import Decide

N_ITEMS = 3000
Population = Callable[[Generator], tuple[Floats, Floats]]
"""Gives every item's grade and its cheap score."""


def judged(rate: float, finds: float, lets_by: float, rng: Generator) -> tuple[Floats, Floats]:
    """The judge `finds` a share of the passes, and `lets_by` a share of the failures."""
    grades = rng.random(N_ITEMS) < rate
    return grades * 1.0, (rng.random(N_ITEMS) < np.where(grades, finds, lets_by)) * 1.0


def favouring(rng: Generator) -> tuple[Floats, Floats]:
    """The difference between two arms that are equally good."""
    (first, lenient), (second, strict) = judged(0.7, 1, 0.6, rng), judged(0.7, 0.8, 0.05, rng)
    return first - second, lenient - strict


def skewed(rng: Generator) -> tuple[Floats, Floats]:
    grades = rng.beta(0.2, 1.8, N_ITEMS)
    return grades, np.clip(grades + rng.normal(0.1, 0.1, N_ITEMS), 0, 1)


def corrected(population: Population, low: float, rng: Generator, n: int) -> list[Law]:
    grades, cheap = population(rng)
    return [CorrectedMean(grades[:n], grades[:n], cheap[:n], cheap[n:], low, 1)]


def failures_skipped(rng: Generator, n: int) -> list[Law]:
    grades, cheap = judged(0.7, 0.9, 0.1, rng)
    skipped = (grades[:n] == 0) & (rng.random(n) < 0.2)
    return [CorrectedMean(grades[:n], np.where(skipped, 1, grades[:n]), cheap[:n], cheap[n:], 0, 1)]


POPULATIONS: list[tuple[str, float, Population, float, tuple[int, ...]]] = [
    ("a judge right 90% of the time", 0.7, partial(judged, 0.7, 0.9, 0.1), 0, (30, 300, 1200)),
    ("a useless judge", 0.7, partial(judged, 0.7, 0.5, 0.5), 0, (100, 300)),
    ("a judge that passes everything", 0.7, partial(judged, 0.7, 1, 1), 0, (100,)),
    (
        "95% pass, the judge errs only by passing",
        0.95,
        partial(judged, 0.95, 1, 0.5),
        0,
        (100, 300),
    ),
    ("equal arms, the judge favours one", 0, favouring, -1, (100, 300)),
    ("skewed grades, a noisy and generous judge", 0.1, skewed, 0, (100,)),
]
CASES = [
    *(
        Case(name, size, truth, partial(corrected, population, low), unit=f"{{:,}} of {N_ITEMS:,}")
        for name, truth, population, low, sizes in POPULATIONS
        for size in sizes
    ),
    Case(
        "a fifth of the failures skipped", 300, 0.7, failures_skipped, unit=f"{{}} of {N_ITEMS:,}"
    ),
]


def is_favourite_established(n_graded: int, rng: Generator) -> tuple[bool]:
    """The judge's favourite is a little worse than the other arm, and wins any tie by its name."""
    arms = {}
    for name, population in (("a", (0.699, 1, 0.6)), ("b", (0.7, 0.8, 0.05))):
        grades, cheap = judged(*population, rng)
        cells = [*grades[:n_graded].tolist(), *["not_drawn"] * (N_ITEMS - n_graded)]
        arms[name] = BoardArm("run", "whole", columns={"ok": Column.of(cells).with_cheap(cheap)})
    board = Board(N_ITEMS, {"ok": Scale("ok", low=0, high=1)}, arms)
    choice = choose(Standings(board, "ok", None, Decide(tie_break=())))
    return (choice is not None and choice.obstacle is None and choice.arm == "a",)


def findings(trials: int) -> Iterator[Finding]:
    for case in CASES:
        rates = simulated_rates(partial(errors, case), trials)
        yield Finding(
            CorrectedMean.method, case.population, case.unit.format(case.size), rates, trials
        )
    rates = simulated_rates(partial(is_favourite_established, 300), trials)
    population = "corrected, the judge favours the worse of two arms"
    yield Finding("goal rule", population, f"300 of {N_ITEMS:,}", rates, trials)
