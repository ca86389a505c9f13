"""The `Law` interface that every interval method implements, and its shared base class.

A law gives both the bounds and the p-values for one unknown number, so the two never disagree.
"""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

# Two numbers this close, relative to their scale, differ by rounding alone.
ROUNDING = 1e-9


class Law(Protocol):
    """The evidence about one unknown number, as confidence bounds and p-values."""

    method: str
    approximate: bool

    def lower(self, alpha: float) -> float:
        """The one-sided lower bound at level alpha: at worst the range's end, which may be -inf."""

    def upper(self, alpha: float) -> float:
        """The one-sided upper bound at level alpha: at worst the range's end, which may be +inf."""

    def p_above(self, value: float) -> float:
        """The p-value for a truth above `value`: the least alpha with `lower(alpha) >= value`."""

    def p_below(self, value: float) -> float:
        """The p-value for a truth below `value`: the least alpha with `upper(alpha) <= value`."""


def interval(law: Law, confidence: float) -> tuple[float, float]:
    """Return the two-sided confidence interval, with equal tails."""
    require_share("confidence", confidence)
    alpha = (1 - confidence) / 2
    return law.lower(alpha), law.upper(alpha)


def p_value(law: Law, value: float = 0.0) -> float:
    """Return the two-sided p-value for "the truth is `value`", which must be inside the range."""
    above = law.p_above(value)
    # The two tails add up to about 1 or more, so a small one settles it.
    return min(1.0, 2 * (above if above < 0.1 else min(above, law.p_below(value))))


class Side(Protocol):
    """One side of a law: a lower bound and its p-value. The range may or may not have a floor."""

    def bound(self, alpha: float) -> float: ...

    def p(self, value: float) -> float: ...


class NoBound:
    """A side that gives no bound, for when the values show nothing."""

    def bound(self, alpha: float) -> float:
        return -math.inf

    def p(self, value: float) -> float:
        return 1.0


class MirroredLaw(ABC):
    """The base class of a law that gets its upper bound by bounding the negated values.

    A method then implements only the lower side, and swapping two arms mirrors their comparison
    exactly. `lows` and `highs` are the least and the most that each item's value can be.
    """

    method: str
    approximate: bool

    def __init__(self, lows: ArrayLike, highs: ArrayLike, low: float, high: float) -> None:
        self._lows, self._highs = checked_ends(lows, highs, low, high)
        self._low, self._high = float(low), float(high)

    @abstractmethod
    def _side(self, values: Floats, floor: float, *, mirrored: bool) -> Side:
        """Build the lower side for `values`, none of which can be less than `floor`."""

    @cached_property
    def _from_below(self) -> Side:
        return self._side(self._lows, self._low, mirrored=False)

    @cached_property
    def _from_above(self) -> Side:
        return self._side(0.0 - self._highs, 0.0 - self._high, mirrored=True)

    def lower(self, alpha: float) -> float:
        require_share("alpha", alpha)
        return min(max(self._low, self._from_below.bound(alpha)), self._high) + 0.0

    def upper(self, alpha: float) -> float:
        require_share("alpha", alpha)
        return max(min(self._high, -self._from_above.bound(alpha)), self._low) + 0.0

    def p_above(self, value: float) -> float:
        # A goal asks this of the same pair for its contenders, its rule and its shortfall.
        if value not in self._p_above:
            self._p_above[value] = _p(self._from_below, value, self._low, self._high)
        return self._p_above[value]

    @cached_property
    def _p_above(self) -> dict[float, float]:
        return {}

    def p_below(self, value: float) -> float:
        return _p(self._from_above, -value, -self._high, -self._low)


def _p(side: Side, value: float, low: float, high: float) -> float:
    if math.isnan(value):
        raise ValueError("the value to test is NaN")
    if value <= low:
        return 0.0
    if value > high or value == math.inf:
        return 1.0
    return side.p(value)


def require_share(name: str, share: float) -> None:
    """Raise ValueError unless `share` lies strictly between 0 and 1."""
    if not 0 < share < 1:
        raise ValueError(f"{name} must lie strictly between 0 and 1, not {share}")


def checked_ends(
    lows: ArrayLike, highs: ArrayLike, low: float, high: float
) -> tuple[Floats, Floats]:
    """Validate each item's bounds against the range, and return copies of both arrays.

    Values that rounding took just past the range are clipped to its ends.
    """
    least, most = np.asarray(lows, dtype=np.float64), np.asarray(highs, dtype=np.float64)
    if not low <= high:
        raise ValueError(f"[{low}, {high}] is not a range")
    if least.ndim != 1 or least.shape != most.shape:
        raise ValueError("lows and highs must be flat arrays of one length")
    slack = ROUNDING * max((abs(end) for end in (low, high) if math.isfinite(end)), default=0.0)
    if not np.all((low - slack <= least) & (least <= most + slack) & (most <= high + slack)):
        raise ValueError(f"every item needs {low} <= its low <= its high <= {high}, and no NaN")
    if np.any(least == math.inf) or np.any(most == -math.inf):
        raise ValueError("an observed value must be finite")
    # Adding zero turns -0.0 into 0.0, which would otherwise sort by arrival.
    return np.clip(least, low, high) + 0.0, np.clip(most, low, high) + 0.0


def only_rounding(spread: float, values: Floats, floor: float) -> bool:
    """Whether a spread is so small, relative to the values and floor, that it may be rounding."""
    scale = np.abs(values).max(initial=abs(floor) if math.isfinite(floor) else 0.0)
    return spread <= 1e-13 * float(scale)
