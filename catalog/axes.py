"""Chart axes: their scales, ticks and labels, and estimates of text widths.

Horizontal positions are in percent, so that text keeps its size on a phone.
"""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from evaluation_harness.text.notation import Notation

NARROWEST_PLOT = 260
"""The plot's width in pixels on a 375-pixel screen, beside a vertical axis."""
PIXELS_A_LETTER = 7.2
_NAME_PIXELS = 13
_BOLDER = 1.15
_BETWEEN_LABELS = 6
_EDGE = 3


class Label(NamedTuple):
    text: str
    x: float
    anchor: str

    def span(self, width: float) -> tuple[float, float]:
        """Return the label's left and right ends in a plot that is `width` pixels wide."""
        size = text_width(self.text)
        left = width * self.x / 100 - size * {"start": 0, "middle": 0.5, "end": 1}[self.anchor]
        return left, left + size


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: list[float]
    is_log: bool = False

    def at(self, value: float) -> float:
        """Return a value's position along the axis, from 0 to 100."""
        scale = math.log10 if self.is_log else float
        low, high = scale(self.low), scale(self.high)
        return round(100 * (scale(min(max(value, self.low), self.high)) - low) / (high - low), 2)

    def labels(self, notation: Notation) -> list[Label]:
        """Return a horizontal axis's labels: every tick's, or every nth so that none touch."""
        every = []
        for tick in self.ticks:
            x = self.at(tick)
            anchor = "start" if x < _EDGE else "end" if x > 100 - _EDGE else "middle"
            every.append(Label(notation.exact(tick), x, anchor))
        for step in range(1, len(every)):
            spans = [one.span(NARROWEST_PLOT) for one in every[::step]]
            if all(a[1] + _BETWEEN_LABELS <= b[0] for a, b in pairwise(spans)):
                return every[::step]
        return every[:1]

    def has_long_labels(self, notation: Notation) -> bool:
        """Whether the labels of a vertical axis need more room than usual."""
        return any(len(notation.exact(tick)) > 5 for tick in self.ticks)


def text_width(text: str) -> float:
    """Estimate a text's width in a chart, in pixels. The estimate is seldom too low."""
    n_wide = sum(unicodedata.east_asian_width(one) in ("W", "F") for one in text)
    return PIXELS_A_LETTER * (len(text) + n_wide + sum(map(str.isupper, text)) / 5)


def name_width(text: str, *, is_bold: bool) -> float:
    """Estimate a row name's width in pixels, letter by letter, in the widest common system font."""
    return sum(map(_ems, text)) * _NAME_PIXELS * (_BOLDER if is_bold else 1)


def _ems(letter: str) -> float:
    if letter in "mwMW%@…→" or unicodedata.east_asian_width(letter) in ("W", "F"):
        return 1
    return 0.38 if letter in "fijlrtI.,:()/- " else 0.75 if letter.isupper() else 0.63


def axis_for(values: Sequence[float], ends: tuple[float, float] | None = None) -> Axis:
    """Return a linear axis with round ticks that covers the values and stays within `ends`."""
    low, high = min(values), max(values)
    if math.isclose(low, high):
        room = abs(low) / 10 or 1
        low, high = (low - room if low else 0), high + room
    rough = (high - low) / 4
    power = 10.0 ** math.floor(math.log10(rough))
    step = power * next(m for m in (1, 2, 2.5, 5, 10) if m * power >= rough * (1 - 1e-9))
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    least, most = ends or (-math.inf, math.inf)
    ticks = [t for n in range(first, last + 1) if least <= (t := float(f"{n * step:.12g}")) <= most]
    return Axis(max(first * step, least), min(last * step, most), ticks)
