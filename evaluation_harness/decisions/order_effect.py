"""Count how often a preference's verdict depended on which answer the judge saw first."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from evaluation_harness.text.phrasing import count


@dataclass(frozen=True)
class OrderEffect:
    """How many pairs were judged in both orders, and how many of them got two verdicts."""

    n_compared: int
    """How many pairs have a verdict in both orders. Identical outputs are not counted."""
    n_changed: int
    rate: float | None

    @classmethod
    def of(cls, changed: Iterable[bool | None]) -> OrderEffect:
        known = [one for one in changed if one is not None]
        return cls(len(known), sum(known), sum(known) / len(known) if known else None)

    @classmethod
    def total(cls, effects: Collection[OrderEffect]) -> OrderEffect:
        n_compared = sum(one.n_compared for one in effects)
        n_changed = sum(one.n_changed for one in effects)
        return cls(n_compared, n_changed, n_changed / n_compared if n_compared else None)

    @property
    def in_words(self) -> str:
        pairs = f"{self.n_changed:,} of {count(self.n_compared, 'pair')}"
        return f"the order changed the verdict in {pairs} ({self.rate or 0:.0%})"
