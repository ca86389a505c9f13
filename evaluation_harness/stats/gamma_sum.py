"""The chance that a weighted sum of independent gamma variables is negative, without random draws.

With weights d and shapes c, the sum has the moment generating function M(s) = Π (1 − s·d)^−c, and
the chance that it is positive is the integral of M(s) / (2πi·s) along any upward path that crosses
the real axis between 0 and 1 / max(d). Through the saddlepoint the integrand is a single bump with
little cancellation, so the trapezoid rule keeps its relative accuracy however small the chance.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

from evaluation_harness.stats.law import Floats
from evaluation_harness.stats.roots import crossing

_Complexes = NDArray[np.complex128]

_STEPS = (1 / 12, 1 / 24, 1 / 48, 1 / 192, 1 / 768)
_BEND = 0.4  # The path's far slope off the vertical. A bump decays only while this is below 1.
# The path is evaluated a stretch at a time. A bell-shaped bump ends within the first, and the
# slowest fall as exp(−2t).
_STRETCH_ENDS = (3.1, 3.5, 4.5, 7.0, 12.0, 40.0)
_NEGLIGIBLE = 1e-13
_AGREEMENT = 1e-6  # Between a step and its double; the finer rule is far closer than this.
_SERIES_RADIUS = 0.3
_SERIES_TERMS = 22
_MOST_DIGITS = 140
_FEWEST_FOR_SERIES = 400  # With fewer small rates, the series costs more than it saves.


def chance_negative(weights: Floats, shapes: Floats) -> float:
    """Return P(Σ weightⱼ · Gamma(shapeⱼ) < 0), for shapes of at least 1."""
    # A weight this far below the largest changes nothing, and dividing by it could overflow.
    matters = np.abs(weights) > 1e-150 * np.abs(weights).max(initial=0.0)
    weights, shapes = weights[matters], shapes[matters]
    if not (weights < 0).any():
        return 0.0
    if not (weights > 0).any():
        return 1.0
    if len(weights) == 2:
        down, up = np.argsort(weights)
        share = weights[down] / (weights[down] - weights[up])
        return float(betainc(shapes[up], shapes[down], share))
    if (weights * shapes).sum() > 0:
        return _small_tail(-weights, shapes)
    return 1 - _small_tail(weights, shapes)


def _small_tail(weights: Floats, shapes: Floats) -> float:
    """Return the chance that the sum is positive, given that its mean is zero or less."""
    weights = weights / weights.max()
    saddle = _saddlepoint(weights, shapes)
    peak = math.exp(-(shapes * np.log1p(-saddle * weights)).sum())
    if peak == 0:
        return 0.0
    # Around the saddlepoint, M(s) / s is its peak times Π (1 − z·rate)^−shape, with the pole at
    # zero as one more factor, and z in units of the bump's width.
    rates = np.append(saddle * weights / (1 - saddle * weights), -1.0)
    shapes = np.append(shapes, 1.0)
    width = 1 / math.sqrt((shapes * rates * rates).sum())
    return peak * width * _bump_area(rates * width, shapes) / math.pi


def _saddlepoint(weights: Floats, shapes: Floats) -> float:
    """Find roughly where M(s) / s is least on (0, 1). Any point near it gives the same integral."""

    def gradient(s: float) -> float:
        rates = s * weights / (1 - s * weights)
        pulls = shapes * rates
        return float((pulls.sum() - 1) / math.sqrt((pulls * rates).sum() + 1))

    mean, variance = float((shapes * weights).sum()), float((shapes * weights * weights).sum())
    spread = math.sqrt(variance)
    if_normal = (math.hypot(mean, 2 * spread) - mean) / (2 * variance)
    return crossing(gradient, 0.0, 1.0, guess=if_normal, slope=spread, tolerance=0.01)


def _bump_area(rates: Floats, shapes: Floats) -> float:
    """Integrate over the upper half of the path, refining the step until the result converges.

    Straight up, the integrand never grows, but with a few outlying weights it oscillates for long.
    Bending the path to one side damps that, and the skew nearly always tells which side.
    """
    bend = math.copysign(_BEND, (shapes * rates * rates * rates).sum())
    for step in _STEPS:
        for lean in (bend, -bend, 0.0):
            heights = _heights(rates, shapes, lean, step)
            if heights is None:
                continue
            fine, coarse = step * heights.sum(), 2 * step * heights[::2].sum()
            if abs(fine - coarse) <= _AGREEMENT * fine:
                return float(fine)
    return float(fine)


def _heights(rates: Floats, shapes: Floats, lean: float, step: float) -> Floats | None:
    """Return the trapezoid terms along a hyperbola until they vanish, or None if they grow."""
    heights = np.empty(0)
    for end in _STRETCH_ENDS:
        z, log_speeds = _stretch(lean, step, len(heights), round(end / step))
        logs = _log_product(z, rates, shapes) + log_speeds
        vanished = np.flatnonzero(logs.real < math.log(_NEGLIGIBLE))
        logs = logs[: vanished[0]] if len(vanished) else logs
        if (logs.real > 3).any():
            return None
        heights = np.append(heights, np.exp(logs).imag)
        if len(vanished):
            break
    heights[0] /= 2
    return heights


@cache
def _stretch(lean: float, step: float, start: int, stop: int) -> tuple[_Complexes, _Complexes]:
    """Return these points of the hyperbola, and the logarithm of its derivative at each."""
    t = step * np.arange(start, stop)
    z = lean * (np.cosh(t) - 1) + 1j * np.sinh(t)
    return z, np.log(lean * np.sinh(t) + 1j * np.cosh(t))


def _log_product(z: _Complexes, rates: Floats, shapes: Floats) -> _Complexes:
    """log Π (1 − z·rate)^−shape at each z.

    Among many distinct values nearly every rate is small. Those enter through the power series of
    the logarithm, whose coefficients serve every z at once.
    """
    reach = abs(z[-1])
    small = np.abs(rates) * reach < _SERIES_RADIUS
    if np.count_nonzero(small) < _FEWEST_FOR_SERIES:
        return _log_factors(z, rates, shapes)
    scaled, powers = rates[small] * reach, shapes[small]
    sums = np.empty(_SERIES_TERMS)
    for index in range(_SERIES_TERMS):
        powers *= scaled
        sums[index] = powers.sum()
    orders = np.arange(1, _SERIES_TERMS + 1)
    series = np.vander(z / reach, _SERIES_TERMS + 1, increasing=True)[:, 1:] * (sums / orders)
    logs: _Complexes = series.sum(axis=1)
    return logs + _log_factors(z, rates[~small], shapes[~small])


def _log_factors(z: _Complexes, rates: Floats, shapes: Floats) -> _Complexes:
    """Return the same as `_log_product`, factor by factor, but for a multiple of 2πi.

    Logarithms take most of the time, so factors of shape 1 are multiplied in groups first.
    """
    is_single = shapes == 1
    singles, products = rates[is_single], []
    # No rate is above 1 in size, so the square of a product of this many cannot overflow.
    group = int(_MOST_DIGITS / math.log10(2 + abs(z[-1])))
    for start in range(0, len(singles), group):
        own = singles[start : start + group, None] * -z
        own += 1
        products.append(own.prod(axis=0))
    factors = np.vstack([1 - rates[~is_single, None] * z, *products])
    shapes = np.concatenate([shapes[~is_single], np.ones(len(products))])
    # This is several times as fast as NumPy's complex logarithm.
    real, imaginary = factors.real.copy(), factors.imag.copy()
    log_sizes = np.einsum("r,rz", shapes, np.log(real * real + imaginary * imaginary)) / 2
    logs: _Complexes = -log_sizes - 1j * np.einsum("r,rz", shapes, np.arctan2(imaginary, real))
    return logs
