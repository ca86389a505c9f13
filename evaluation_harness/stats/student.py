"""Student's t interval, for a mean that declares no range."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from evaluation_harness.stats.law import Floats, MirroredLaw, NoBound, Side, only_rounding


class UnboundedMean(MirroredLaw):
    """The mean of independent items. No method is valid without a range, so this is approximate.

    Values that do not vary say nothing about their spread, and get no bounds.
    """

    method = "t"
    approximate = True

    def __init__(self, values: ArrayLike) -> None:
        super().__init__(values, values, -math.inf, math.inf)

    def _side(self, values: Floats, floor: float, *, mirrored: bool) -> Side:
        if len(values) < 2 or only_rounding(float(np.ptp(values)), values, floor):
            return NoBound()
        ordered, scale = np.sort(values), float(np.abs(values).max())
        error = scale * float((ordered / scale).std(ddof=1)) / math.sqrt(len(values))
        return _Student(float(ordered.mean()), error, len(values) - 1) if error else NoBound()


@dataclass(frozen=True)
class _Student:
    mean: float
    error: float
    freedom: int

    def bound(self, alpha: float) -> float:
        return self.mean + self.error * float(stdtrit(self.freedom, alpha))

    def p(self, value: float) -> float:
        return float(stdtr(self.freedom, (value - self.mean) / self.error))
