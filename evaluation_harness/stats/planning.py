"""Estimate how many more items would decide a question."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from evaluation_harness.stats.gaffke import RandomMean
from evaluation_harness.stats.law import ROUNDING, checked_ends, require_share
from evaluation_harness.stats.roots import crossing

_MOST_COPIES = 1e20


def more_items(
    lows: ArrayLike, highs: ArrayLike, low: float, high: float, *, above: float, alpha: float
) -> int | None:
    """Estimate how many more such items would raise Gaffke's lower bound at alpha to `above`.

    Return zero if the bound is there already, and None if no number would do. The count is rounded
    up to two significant digits. Further items will differ from these, so the count gives about an
    even chance.
    """
    require_share("alpha", alpha)
    values = np.sort(checked_ends(lows, highs, low, high)[0])
    if above <= low:
        return 0
    if not math.isfinite(low) or not len(values):
        return None
    if values.mean() - above <= ROUNDING * (values[-1] - low):
        return None

    def surplus(root: float) -> float:
        # Evidence, on the normal scale, grows about as the square root of the number of items.
        return float(ndtri(alpha) - ndtri(RandomMean.anchored(values, low, root**2).p(above)))

    if surplus(1.0) >= 0:
        return 0
    spread = float(np.append(values, low).std())
    slope = math.sqrt(len(values)) * float(values.mean() - above) / spread
    guess, most = max(1.1, -float(ndtri(alpha)) / slope), 2.0
    while most < guess or (surplus(most) < 0 and most**2 < _MOST_COPIES):
        most *= 2
    root = crossing(surplus, 1.0, most, guess=guess, slope=slope, tolerance=1e-6)
    return _rounded_up(len(values) * (root**2 - 1))


def _rounded_up(count: float) -> int:
    whole = max(1, math.ceil(count))
    unit: int = 10 ** max(0, len(str(whole)) - 2)
    return -(-whole // unit) * unit
