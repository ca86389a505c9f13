"""Gaffke's interval for a bounded mean, valid at every sample size.

The lower bound is a quantile of the mean of the values and one more at the range's floor, under
weights that are uniform on the simplex. On pass/fail values it is the Clopper–Pearson bound, and on
pass/fail pairs its p-value at zero is the exact McNemar test.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betaincinv, ndtri

from evaluation_harness.stats.gamma_sum import chance_negative
from evaluation_harness.stats.law import Floats, MirroredLaw, NoBound, Side
from evaluation_harness.stats.roots import crossing


class BoundedMean(MirroredLaw):
    """The mean of independent items in [low, high]. An infinite end gives no bound on its side."""

    method = "gaffke"
    approximate = False

    def _side(self, values: Floats, floor: float, *, mirrored: bool) -> Side:
        return RandomMean.anchored(values, floor) if math.isfinite(floor) else NoBound()


@dataclass(frozen=True)
class RandomMean:
    """The randomly weighted mean whose quantiles are Gaffke's bounds.

    Each of `values` is weighted by its size times a gamma variable whose shape is its count.
    """

    values: Floats
    counts: Floats
    sizes: Floats | float = 1.0

    @classmethod
    def anchored(cls, values: Floats, floor: float, copies: float = 1.0) -> Self:
        """Build it from `copies` of each of the values, plus one anchor value at the floor."""
        distinct, counts = np.unique(np.append(values, floor), return_counts=True)
        shapes = counts * copies
        shapes[0] -= copies - 1
        return cls(distinct, shapes.astype(np.float64))

    def p(self, value: float) -> float:
        return chance_negative(self.sizes * (self.values - value), self.counts)

    def bound(self, alpha: float) -> float:
        least, most = float(self.values.min()), float(self.values.max())
        if least == most:
            return least
        if len(self.values) == 2 and isinstance(self.sizes, float):
            return least + (most - least) * float(betaincinv(self.counts[1], self.counts[0], alpha))
        # On the normal scale the law is nearly a straight line, which suits the secant method.
        target = float(ndtri(alpha))
        centre, spread, skew = self._moments(most - least)
        return crossing(
            lambda value: float(ndtri(self.p(value))) - target,
            least,
            most,
            # The Cornish–Fisher quantile, and its slope.
            guess=centre + spread * (target + skew * (target * target - 1) / 6),
            slope=1 / (spread * max(1 + skew * target / 3, 0.25)) if spread else math.nan,
            is_smooth=True,
        )

    def _moments(self, span: float) -> tuple[float, float, float]:
        """Return the approximate mean, standard deviation and skewness of the random mean."""
        shares = self.sizes / (self.counts * self.sizes).sum()
        centre = float((self.counts * shares * self.values).sum())
        pulls = shares * ((self.values - centre) / span)
        spread = math.sqrt((self.counts * pulls * pulls).sum())
        skew = 2 * float((self.counts * (pulls / spread) ** 3).sum()) if spread else 0.0
        return centre, span * spread, skew
