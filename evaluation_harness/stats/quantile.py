"""A quantile's interval from binomial order statistics, valid for any population."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr

from evaluation_harness.stats.law import Floats, MirroredLaw, Side, require_share


def sample_quantile(values: ArrayLike, q: float) -> float:
    """Return the least observed value that has a share q of the values at or below it."""
    require_share("q", q)
    ordered = np.sort(np.asarray(values, dtype=np.float64))
    if not len(ordered) or math.isnan(ordered[-1]):
        raise ValueError("a quantile needs at least one value, and no NaN")
    # Rounded first, because 0.07 * 100 comes out a little above 7.
    rank = max(1, math.ceil(round(q * len(ordered), 9)))
    return float(ordered[rank - 1]) + 0.0


class Quantile(MirroredLaw):
    """The q quantile of independent items. With too few items, a bound is the range's end."""

    method = "order_statistics"
    approximate = False

    def __init__(
        self, lows: ArrayLike, highs: ArrayLike, q: float, low: float, high: float
    ) -> None:
        require_share("q", q)
        super().__init__(lows, highs, low, high)
        self._q = q

    def _side(self, values: Floats, floor: float, *, mirrored: bool) -> Side:
        return _OrderStatistics(np.sort(values), 1 - self._q if mirrored else self._q)


@dataclass(frozen=True)
class _OrderStatistics:
    ordered: Floats
    q: float

    def bound(self, alpha: float) -> float:
        count = len(self.ordered)
        rank = np.count_nonzero(bdtr(np.arange(count), count, self.q) <= alpha)
        return float(self.ordered[rank - 1]) if rank else -math.inf

    def p(self, value: float) -> float:
        return float(bdtr(np.searchsorted(self.ordered, value), len(self.ordered), self.q))
