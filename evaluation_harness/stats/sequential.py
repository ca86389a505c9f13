"""A confidence sequence for a bounded mean: look after every item, and stop whenever you like.

Against the claim that the mean is at most v, a gambler stakes a fixed share of their wealth on each
item, and the stake comes back multiplied by (item − floor) / (v − floor). If the claim is true the
game is at best fair, so by Ville's inequality the wealth ever reaches 1 / alpha with a chance of at
most alpha. The best share is unknown, so the wealth is averaged over a fixed spread of shares.
"""

import math
from dataclasses import dataclass

import numpy as np

from evaluation_harness.stats.law import Floats, MirroredLaw, NoBound, Side
from evaluation_harness.stats.roots import crossing

# Denser near 0 and 1, where small effects and near-perfect systems have their best shares.
_SHARES = np.sin(np.pi / 2 * (np.arange(20) + 0.5) / 20) ** 2


class BettingMean(MirroredLaw):
    """The mean of independent items in [low, high], from however many have been seen so far.

    Each bound holds at every prefix at once, provided that the order of the items does not depend
    on their values. Only the current wealth counts, not its past peak, so the result depends on
    which items are in the prefix but not on their order, and can be checked again from sorted rows.
    """

    method = "betting_sequence"
    approximate = False

    def _side(self, values: Floats, floor: float, *, mirrored: bool) -> Side:
        if not math.isfinite(floor) or not np.any(values > floor):
            return NoBound()
        heights, counts = np.unique(values - floor, return_counts=True)
        return _Wealth(heights, counts.astype(np.float64), floor)


@dataclass(frozen=True)
class _Wealth:
    """The gambler's side of the law. `heights` are the distinct values minus the floor."""

    heights: Floats
    counts: Floats
    floor: float

    def bound(self, alpha: float) -> float:
        mean = float((self.heights * self.counts).sum() / self.counts.sum())
        return crossing(
            lambda value: -math.log(alpha) - self._log_wealth(value),
            self.floor,
            self.floor + mean,
            guess=math.nan,
            slope=math.nan,
        )

    def p(self, value: float) -> float:
        return math.exp(-max(0.0, self._log_wealth(value)))

    def _log_wealth(self, value: float) -> float:
        # The cap keeps the ratio finite for a value next to the floor, and only lowers the wealth.
        price = max(value - self.floor, 1e-300 * float(self.heights[-1]))
        logs = (self.counts * np.log1p(_SHARES[:, None] * (self.heights / price - 1))).sum(axis=1)
        return float(np.logaddexp.reduce(logs)) - math.log(len(_SHARES))
