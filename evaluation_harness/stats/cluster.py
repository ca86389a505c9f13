"""An interval for the mean of grouped items, by the studentized cluster bootstrap.

The bootstrap knows only the variation that it has seen. With identical arms, a rare failure or a
handful of clusters, its interval has zero or infinite width. So two of Gaffke's bounds act as
fences around it: it never claims more than the same items would show if they were independent, and
never less than the clusters show when each counts as a single observation.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evaluation_harness.stats.gaffke import RandomMean
from evaluation_harness.stats.law import (
    ROUNDING,
    Floats,
    MirroredLaw,
    NoBound,
    Side,
    only_rounding,
    require_share,
)

_SEED = 1979
_MOST_RESAMPLES = 19_999
_FEWEST_RESAMPLES = 1_999
_DRAWS = 2_000_000  # Clusters drawn over all resamples, where the two limits above allow.
_BLOCK = 100_000  # Cells of the resampling table that are held as floats at once.


class ClusteredMean(MirroredLaw):
    """The mean over items, when groups are independent and the items within one are not."""

    method = "cluster_bootstrap"
    approximate = True

    def __init__(
        self, lows: ArrayLike, highs: ArrayLike, groups: ArrayLike, low: float, high: float
    ) -> None:
        super().__init__(lows, highs, low, high)
        if np.shape(groups) != self._lows.shape:
            raise ValueError("every item needs one group")
        _, self._groups, self._sizes = np.unique(
            np.asarray(groups), return_inverse=True, return_counts=True
        )
        self.n_clusters = len(self._sizes)

    def uncertain_at(self, value: float, alpha: float) -> bool:
        """Whether another seed could well put a bound at level alpha on `value`'s other side."""
        require_share("alpha", alpha)
        return any(
            isinstance(side, _Fenced) and side.uncertain_at(point, alpha)
            for side, point in ((self._from_below, value), (self._from_above, -value))
        )

    def sure_lower(self, alpha: float) -> float:
        """Return the highest lower bound at level alpha for which `uncertain_at` is false."""
        side = self._from_below
        if not isinstance(side, _Fenced):
            return self.lower(alpha)
        least = side.resampled.bound(alpha - side.resampled.noise(alpha))
        return min(max(least, side.cautious.bound(alpha), self._low), self.lower(alpha))

    def _side(self, values: Floats, floor: float, *, mirrored: bool) -> Side:
        if not len(values) or not np.isfinite(values).all():
            return NoBound()
        means, sizes = self._clusters(values)
        alike = only_rounding(float(np.ptp(means)), values, floor)
        resampled = _Resampled(np.empty(0) if alike else _bootstrap_bounds(means, sizes))
        if not math.isfinite(floor):
            return _Fenced(resampled, cautious=NoBound(), hopeful=None)
        return _Fenced(
            resampled,
            cautious=_one_observation_each(means, sizes, floor),
            hopeful=RandomMean.anchored(values, floor),
        )

    def _clusters(self, values: Floats) -> tuple[Floats, Floats]:
        """Return each cluster's mean and size.

        They are summed and listed in an order that depends only on the values.
        """
        by_value = np.argsort(values)
        means = np.bincount(self._groups[by_value], values[by_value]) / self._sizes
        means = np.clip(means, values.min(), values.max())
        order = np.lexsort((self._sizes, means))
        return means[order], self._sizes[order].astype(np.float64)


@dataclass(frozen=True)
class _Resampled:
    """The sorted lower bounds from the resamples. The bound at level alpha is that quantile."""

    bounds: Floats

    def bound(self, alpha: float) -> float:
        count = len(self.bounds)
        rank = np.count_nonzero(np.arange(1, count + 1) / (count + 1) <= alpha + 1e-15)
        return float(self.bounds[rank - 1]) if rank else -math.inf

    def p(self, value: float) -> float:
        return (1 + int(np.searchsorted(self.bounds, value))) / (len(self.bounds) + 1)

    def noise(self, alpha: float) -> float:
        """Return the simulation error in a bound's level alpha, as two standard errors."""
        return 2 * math.sqrt(alpha * (1 - alpha) / len(self.bounds)) if len(self.bounds) else 0.0


@dataclass(frozen=True)
class _Fenced:
    """The resampled bound, kept no lower than the cautious one and no higher than the hopeful."""

    resampled: _Resampled
    cautious: Side
    hopeful: Side | None

    def bound(self, alpha: float) -> float:
        bound = max(self.resampled.bound(alpha), self.cautious.bound(alpha))
        return min(bound, self.hopeful.bound(alpha)) if self.hopeful else bound

    def p(self, value: float) -> float:
        p = min(self.resampled.p(value), self.cautious.p(value))
        return max(p, self.hopeful.p(value)) if self.hopeful else p

    def uncertain_at(self, value: float, alpha: float) -> bool:
        noise = self.resampled.noise(alpha)
        least, most = self.resampled.bound(alpha - noise), self.resampled.bound(alpha + noise)
        if not least < value <= most:
            return False
        # A fence has no simulation error, so where one settles the matter nothing is uncertain.
        return self.cautious.p(value) > alpha and not (
            self.hopeful and self.hopeful.p(value) > alpha
        )


def _one_observation_each(means: Floats, sizes: Floats, floor: float) -> RandomMean:
    """Return Gaffke's law on the cluster means, with each cluster as one observation.

    The anchor is as large as the average item's cluster.
    """
    anchor_size = (sizes * sizes).sum() / sizes.sum()
    clusters = np.append(means, floor) + 1j * np.append(sizes, anchor_size)
    distinct, counts = np.unique(clusters, return_counts=True)
    return RandomMean(distinct.real, counts.astype(np.float64), distinct.imag)


def _bootstrap_bounds(means: Floats, sizes: Floats) -> Floats:
    """Return each resample's lower bound, sorted: the estimate minus t times the standard error."""
    spread = float(np.ptp(means))
    estimate = (means * sizes).sum() / sizes.sum()
    residuals = sizes * ((means - estimate) / spread)
    terms = np.column_stack((residuals, sizes, residuals**2, residuals * sizes, sizes**2))
    sums = np.concatenate([block @ terms for block in _resamples(len(means))])
    total, items, squares, products, size_squares = sums.T
    shift = total / items
    variance = squares - 2 * shift * products + shift**2 * size_squares
    # A resample without variation has no t statistic. It counts against the bound, unless it lies
    # clearly below the estimate.
    t = np.where(shift < -ROUNDING, -math.inf, math.inf)
    varies = variance > ROUNDING * squares
    t[varies] = total[varies] / np.sqrt(variance[varies])
    error = math.sqrt((residuals**2).sum()) / sizes.sum()
    return np.sort(estimate - spread * (t * error))


@lru_cache(maxsize=4)
def _resamples(clusters: int) -> list[NDArray[np.uint8]]:
    """Return how often each resample draws each cluster, in blocks of rows.

    Every arm shares this table.
    """
    count = min(_MOST_RESAMPLES, max(_FEWEST_RESAMPLES, _DRAWS // clusters))
    # NumPy promises that a bit generator's raw stream never changes, unlike Generator's methods.
    bits = np.random.PCG64(_SEED)
    height = max(1, _BLOCK // clusters)
    blocks = []
    for start in range(0, count, height):
        rows = min(height, count - start)
        drawn = (bits.random_raw((rows, clusters)) % clusters).astype(np.intp)
        cells = (drawn + clusters * np.arange(rows)[:, None]).ravel()
        table = np.bincount(cells, minlength=rows * clusters).reshape(rows, clusters)
        blocks.append(table.astype(np.uint8))
    return blocks
