"""Computes Cohen's and Fleiss' kappa, where 0 is agreement by chance and 1 is perfect."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from fractions import Fraction


def cohens_kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """Return Cohen's kappa for two labellers, given their pair of answers for each item.

    Chance agreement assumes that each labeller keeps their own frequency of each answer.
    """
    firsts, seconds = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    by_chance = Fraction(sum(n * seconds[answer] for answer, n in firsts.items()), len(pairs) ** 2)
    return _kappa(Fraction(sum(a == b for a, b in pairs), len(pairs)), by_chance)


def fleiss_kappa(items: Sequence[Collection[Hashable]]) -> float | None:
    """Return Fleiss' kappa for any number of labellers, given two or more answers per item.

    Every item has the same weight, however many answers it has. If all have the same number, this
    is Fleiss' own formula.
    """
    n_alike: Counter[int] = Counter()
    n_given: Counter[tuple[Hashable, int]] = Counter()
    for answers in items:
        for answer, n in Counter(answers).items():
            n_alike[len(answers)] += n * (n - 1)
            n_given[answer, len(answers)] += n
    shares: dict[Hashable, Fraction] = {}
    for (answer, size), n in n_given.items():
        shares[answer] = shares.get(answer, Fraction()) + Fraction(n, size * len(items))
    observed = (Fraction(n, size * (size - 1) * len(items)) for size, n in n_alike.items())
    by_chance = sum((share**2 for share in shares.values()), Fraction())
    return _kappa(sum(observed, Fraction()), by_chance)


def _kappa(observed: Fraction, by_chance: Fraction) -> float | None:
    """Return kappa from observed and chance agreement, or None if only one answer was given."""
    return None if by_chance == 1 else float((observed - by_chance) / (1 - by_chance))
