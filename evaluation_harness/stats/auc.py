"""ROC-AUC, with an interval that is valid at every sample size.

With m items in the smaller class, the AUC is an average of means over m independent pairs
(Hoeffding's argument for U-statistics). So no convex function of it has a larger expectation than
the same function of a binomial share B of m trials, and Markov's inequality on (AUC − t)₊ gives
Bentkus's bound: P(AUC ≥ u) ≤ E(B − t)₊ / (u − t) for every t below u.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtrc, ndtri

from evaluation_harness.stats.law import Floats, MirroredLaw, NoBound, Side
from evaluation_harness.stats.roots import crossing


class RocAuc(MirroredLaw):
    """ROC-AUC: the chance that a positive item outscores a negative one, with ties as half.

    Without both classes the estimate is None and the interval is [0, 1].
    """

    method = "bentkus"
    approximate = False

    def __init__(self, scores: ArrayLike, positive: ArrayLike) -> None:
        values, is_positive = np.asarray(scores, dtype=np.float64), np.asarray(positive, dtype=bool)
        if values.ndim != 1 or values.shape != is_positive.shape or np.isnan(values).any():
            raise ValueError("scores and classes must be flat arrays of one length, with no NaN")
        positives, negatives = values[is_positive], np.sort(values[~is_positive])
        self._pairs = min(len(positives), len(negatives))
        self.estimate = _share_won(positives, negatives) if self._pairs else None
        statistic = [] if self.estimate is None else [self.estimate]
        super().__init__(statistic, statistic, 0.0, 1.0)

    def _side(self, values: Floats, floor: float, *, mirrored: bool) -> Side:
        if not self._pairs or values[0] == floor:
            return NoBound()
        return _Bentkus(float(values[0]) - floor, self._pairs, floor)


def _share_won(positives: Floats, sorted_negatives: Floats) -> float:
    beaten = np.searchsorted(sorted_negatives, positives, side="left").sum()
    beaten_or_tied = np.searchsorted(sorted_negatives, positives, side="right").sum()
    return int(beaten + beaten_or_tied) / (2 * len(positives) * len(sorted_negatives))


@dataclass(frozen=True)
class _Bentkus:
    """Bentkus's lower bound for an AUC of `share`, over `pairs` independent pairs."""

    share: float
    pairs: int
    floor: float

    def bound(self, alpha: float) -> float:
        target, spread = float(ndtri(alpha)), 0.5 / math.sqrt(self.pairs)
        return crossing(
            lambda value: float(ndtri(self.p(value))) - target,
            self.floor,
            self.floor + self.share,
            guess=self.floor + self.share + target * spread,
            slope=1 / spread,
        )

    def p(self, value: float) -> float:
        # Counted in wins, the best t is a whole number, where E(B − t)₊ is a sum of binomial tails.
        wins, knots = self.share * self.pairs, np.arange(self.pairs)
        excess = np.cumsum(bdtrc(knots, self.pairs, value - self.floor)[::-1])[::-1]
        below = knots < wins
        return min(1.0, float((excess[below] / (wins - knots[below])).min()))
