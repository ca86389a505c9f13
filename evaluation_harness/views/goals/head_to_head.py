"""Compare contenders in pairs: which wins on more items, and whether that could be chance."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np

from evaluation_harness.decisions.metrics import (
    LOSS,
    TIE,
    WIN,
    finite,
    outcomes_of,
    settled,
)
from evaluation_harness.decisions.shortfall import Shortfalls
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.stats.law import p_value
from evaluation_harness.views.privacy.text import Name

MOST_IN_GRID = 12

Apart = Literal["clearly", "alone", "no", "untested"]
"""Whether a test tells two arms apart.

`alone` means that the pair's own test does, but the goal's stricter test does not.
"""


@dataclass(frozen=True)
class Pair:
    """The comparison of two arms on the primary measure."""

    arm: Name
    other: Name
    difference: float | None
    """The arm's primary figure minus the other's."""
    wins: int | None
    losses: int | None
    ties: int | None
    """The number of tied items. All three counts are None if single items have no figure."""
    apart: Apart

    def turned(self) -> Pair:
        """Return the same comparison from the other arm's side."""
        difference = None if self.difference is None else 0.0 - self.difference
        turned = replace(self, arm=self.other, other=self.arm, difference=difference)
        return replace(turned, wins=self.losses, losses=self.wins)


def head_to_head(standings: Standings, recommended: str | None) -> Iterator[Pair]:
    """Yield every pair among the first few arms, then each further contender with the leader.

    The recommended arm always takes part. A leader without contenders is compared with the
    runner-up.
    """
    order, contenders = standings.order, standings.contenders
    first = dict.fromkeys([*order[:1], *filter(None, [recommended]), *contenders])
    in_grid = list(first)[:MOST_IN_GRID] if len(first) > 1 else order[:2]
    pairs = list(combinations((arm for arm in order if arm in in_grid), 2))
    pairs += [(order[0], arm) for arm in contenders if arm not in in_grid]
    for arm, other in pairs:
        yield _pair(standings, arm, other)


def _pair(standings: Standings, arm: str, other: str) -> Pair:
    samples, gain = standings.samples(standings.primary), standings.gain(arm, other)
    first, second = samples[arm], samples[other]
    apart: Apart = "untested"
    if gain.law and gain.has_test:
        apart = "no"
        if p_value(gain.law) <= standings.alpha:
            # The answer's sentence on the baseline uses this test too, so the two cannot disagree.
            apart = "clearly" if Shortfalls(standings).beats(arm, other) else "alone"
    counts = np.bincount(outcomes_of(first, second), minlength=LOSS + 1).tolist()
    wins, losses, ties = (
        counts[outcome] if first.scale.scores_each_item else None for outcome in (WIN, LOSS, TIE)
    )
    # Subtract the figures that every table shows, so that a reader can check the difference.
    ours, theirs = first.estimate, second.estimate
    difference = None if ours is None or theirs is None else finite(settled(ours) - settled(theirs))
    return Pair(arm, other, difference, wins, losses, ties, apart)
