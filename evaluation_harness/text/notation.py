"""Format a measure's figures in its unit: `89.1%`, `+3.3 points`, `$0.0042`, `120 ms`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal

from evaluation_harness.text import figures

PERCENT = "%"
CURRENCIES = ("$", "€", "£", "¥", "₹")
_MOST_DECIMALS = 6


@dataclass(frozen=True)
class Notation:
    """The way in which one measure's figures, and differences between them, are written."""

    sign: str = ""
    """The symbol that every figure carries, even in a table: `%`, a currency or `ms`."""
    unit: str = ""
    """The words that follow a figure in a sentence, and that appear once above a table's column."""
    factor: int = 1
    """What to multiply a value by: 100 for a share that is written as a percentage."""
    decimals: int | None = None
    """The number of decimal places. None means three significant digits."""

    def level(self, value: float | None) -> str:
        """Format an arm's own figure. A share gets more digits so as not to round to 0% or 100%."""
        if value is None or math.isinf(value):
            return figures.number(value)
        decimals = self._decimals_apart_from(value, 0, 1) if self.factor > 1 else self.decimals
        return self._with_sign(self._digits(value, decimals))

    def difference(self, value: float | None, *, signed: bool = True, short: bool = False) -> str:
        """Format the difference between two figures. `short` leaves out the word `points`."""
        if value is None or math.isinf(value):
            return figures.number(value)
        decimals = self.decimals
        if self.factor > 1:
            # Two computations of one gap can differ in the last bits, yet must round alike.
            value = round(value, 12)
            decimals = self._decimals_apart_from(value, 0)
        return self._gap(self._digits(value, decimals, signed=signed), short=short)

    def bound(self, value: float, more_digits: int = 0) -> str:
        """Format an upper bound on a difference, rounded up so that it stays true."""
        nearest = self.difference(value, signed=False, short=True)
        places = sum(map(str.isdigit, nearest.partition(".")[2])) + more_digits
        exact = Decimal(f"{value * self.factor:.12g}")
        return self._gap(f"{exact.quantize(Decimal(1).scaleb(-places), ROUND_CEILING):,f}")

    def exact(self, value: float, *, is_gap: bool = False) -> str:
        """Format a number that an author typed, such as a limit or a margin, with every digit."""
        digits = f"{Decimal(f'{value * self.factor:.12g}'):,f}".replace("-", "−")
        return self._gap(digits) if is_gap else self._with_sign(digits)

    def with_unit(self, figure: str) -> str:
        """Add the unit to a formatted figure, for use in a sentence."""
        return f"{figure} {self.unit}".strip()

    def _decimals_apart_from(self, value: float, *ends: float) -> int:
        """Return the fewest decimals at which the value does not look like one of `ends`."""
        enough = (
            decimals
            for decimals in range(1, _MOST_DECIMALS)
            if all(round((value - end) * self.factor, decimals) for end in ends)
        )
        return next(enough, 1)

    def _digits(self, value: float, decimals: int | None, *, signed: bool = False) -> str:
        if self.sign in CURRENCIES:
            decimals = 2 if abs(value) >= 1 else None
        return figures.number(value * self.factor, decimals, signed=signed)

    def _gap(self, digits: str, *, short: bool = False) -> str:
        if self.sign != PERCENT:
            return self._with_sign(digits)
        return digits if short else f"{digits} point{'s' * (digits != '1')}"

    def _with_sign(self, digits: str) -> str:
        if self.sign in CURRENCIES:
            bare = digits.lstrip("+−")
            return f"{digits.removesuffix(bare)}{self.sign}{bare}"
        return digits + self.sign if self.sign == PERCENT else f"{digits} {self.sign}".strip()


SHARE = Notation(PERCENT, factor=100)
