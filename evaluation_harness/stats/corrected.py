"""Estimate the mean of people's grades from a random sample and a cheap score on every item.

Each graded item gets its own block of ungraded items. With the grade h, the item's cheap score j
and the block's mean cheap score b, the values h − w·(j − b) are independent, are bounded, and have
the mean of h, however poor the cheap score is. So Gaffke's interval applies to them, and where j
follows h they vary less than h does.

The weight w is the one that gives the narrowest interval, and may be 0. Choosing it on the same
sample has no proof behind it, so the method rests on its audit in `benchmarks/coverage.py`.
"""

import math
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from evaluation_harness.stats.gaffke import RandomMean
from evaluation_harness.stats.law import Floats, MirroredLaw, Side
from evaluation_harness.stats.planning import more_items

_SEED = 2005
_WEIGHTS = np.linspace(0.0, 1.0, 21)
# The weight is chosen at one level, so that every bound and p-value comes from the same law.
_Z = float(ndtri(0.975))


class CorrectedMean(MirroredLaw):
    """The mean of the grades, with an interval that the cheap scores narrow.

    `cheap` holds the graded items' cheap scores, and `others` those of all the other items. Both
    lie in [low, high], as the grades do. With fewer others than graded items there are no blocks,
    and only the grades are used.
    """

    method = "corrected_gaffke"
    approximate = False

    def __init__(
        self,
        lows: ArrayLike,
        highs: ArrayLike,
        cheap: ArrayLike,
        others: ArrayLike,
        low: float,
        high: float,
    ) -> None:
        super().__init__(lows, highs, low, high)
        self._cheap = np.asarray(cheap, dtype=np.float64)
        self._others = np.asarray(others, dtype=np.float64)
        if self._cheap.shape != self._lows.shape or not math.isfinite(high - low):
            raise ValueError("every graded item needs one cheap score, and both need a range")

    @cached_property
    def weight(self) -> float:
        """The weight w: how much of the cheap score's sampling error is taken out of the grades."""
        if not 0 < len(self._cheap) <= len(self._others):
            return 0.0
        widths = -sum(
            _rough_lower_bounds(*self._corrected(_WEIGHTS[:, None], mirrored=mirrored))
            for mirrored in (False, True)
        )
        # Rounding must not choose among weights that are equally good.
        return float(_WEIGHTS[np.argmin(np.round(widths / (self._high - self._low), 12))])

    def estimate(self, grades: Floats, cheap: Floats) -> float:
        """Return the corrected mean, from the items that got a grade and their cheap scores."""
        luck = _mean(cheap) - _mean(self._others) if self.weight else 0.0
        return min(max(self._low, _mean(grades) - self.weight * luck), self._high)

    def more_grades(self, side: int, value: float, alpha: float) -> int | None:
        """Estimate how many more grades would show a mean above (side 1) or below (-1) `value`."""
        values, floor = self._corrected(self.weight, mirrored=side < 0)
        return more_items(values, values, float(floor), math.inf, above=side * value, alpha=alpha)

    def _side(self, values: Floats, floor: float, *, mirrored: bool) -> Side:
        corrected, anchor = self._corrected(self.weight, mirrored=mirrored)
        return RandomMean.anchored(corrected, float(anchor))

    def _corrected(self, weight: Floats | float, *, mirrored: bool) -> tuple[Floats, Floats]:
        """Return the corrected values for one side's lower bound, and the least they can be."""
        grades, luck = self._grades_and_luck[mirrored]
        floor = -self._high if mirrored else self._low
        floors = np.asarray(floor - weight * (self._high - self._low))
        return np.maximum(grades - weight * luck, floors), floors

    @cached_property
    def _grades_and_luck(self) -> list[tuple[Floats, Floats]]:
        return [
            _beside_blocks(self._lows, self._cheap, self._others),
            _beside_blocks(0.0 - self._highs, 0.0 - self._cheap, 0.0 - self._others),
        ]


def _beside_blocks(grades: Floats, cheap: Floats, others: Floats) -> tuple[Floats, Floats]:
    """Return each grade, and how far its item's cheap score lies above the mean of its block.

    The blocks are dealt by a seeded shuffle of the sorted scores. They do not depend on any item's
    id or position, so a site that publishes its scores in another order gives the same interval.
    """
    if not 0 < len(grades) <= len(others):
        return grades, np.zeros(len(grades))
    order, blocks = np.lexsort((cheap, grades)), _shuffled(len(others)) % len(grades)
    means = np.bincount(blocks, np.sort(others)) / np.bincount(blocks)
    return grades[order], cheap[order] - means


@lru_cache(maxsize=8)
def _shuffled(count: int) -> NDArray[np.intp]:
    # NumPy promises that a bit generator's raw stream never changes, unlike Generator's methods.
    return np.argsort(np.random.PCG64(_SEED).random_raw(count), kind="stable")


def _rough_lower_bounds(values: Floats, floors: Floats) -> Floats:
    """Approximate Gaffke's bound for each row from three moments, which needs no root search."""
    points = np.hstack([values, floors])
    count, centre = points.shape[1], points.mean(axis=1)
    spread = points - centre[:, None]
    second, third = (spread**2).mean(axis=1), (spread**3).mean(axis=1)
    skew = np.divide(third, second, out=np.zeros(len(second)), where=second > 0) * 2 / (count + 2)
    bounds: Floats = centre - _Z * np.sqrt(second / (count + 1)) + (_Z**2 - 1) * skew / 6
    return bounds


def _mean(values: Floats) -> float:
    return math.fsum(values.tolist()) / len(values)
