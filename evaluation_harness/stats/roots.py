"""A root search that starts from a good guess, for functions that are costly to evaluate."""

import math
from collections.abc import Callable

_SECANT_STEPS = 12
_MOST_STEPS = 200


def crossing(
    rising: Callable[[float], float],
    low: float,
    high: float,
    *,
    guess: float,
    slope: float,
    tolerance: float = 1e-10,
    is_smooth: bool = False,
) -> float:
    """Find where `rising` crosses zero between `low` and `high`, neither of which is evaluated.

    The search stops once the function is within `tolerance` of zero, or else at the last point
    known to lie below the crossing. It takes secant steps, the first along `slope`, and falls back
    to bisection when they leave the bracket or are slow.
    """
    point, last, last_height = guess, math.nan, math.nan
    for step in range(_MOST_STEPS):
        if not low < point < high or (step > _SECANT_STEPS and step % 2):
            point = low + (high - low) / 2
            if not low < point < high:
                break
        height = rising(point)
        if abs(height) <= tolerance:
            return point
        low, high = (point, high) if height < 0 else (low, point)
        if step:
            slope = (height - last_height) / (point - last)
        # On a smooth function, a secant step misses by about the product of the last two heights.
        is_near = is_smooth and abs(height * last_height) <= tolerance
        last, last_height = point, height
        point = point - height / slope if slope > 0 else math.nan
        if is_near and low < point < high:
            return point
    return low
