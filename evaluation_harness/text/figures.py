"""Numbers as every surface prints them."""

from __future__ import annotations

import math

UNKNOWN = "unknown"
_SIGNIFICANT = 3


def number(value: float | None, decimals: int | None = None, *, signed: bool = False) -> str:
    """With `decimals` places, or else three significant digits and never an exponent."""
    if value is None:
        return UNKNOWN
    if math.isinf(value):
        return "−∞" if value < 0 else "∞"
    if decimals is None:
        magnitude = math.floor(math.log10(abs(value))) if value else _SIGNIFICANT
        decimals = min(max(_SIGNIFICANT - 1 - magnitude, 0), 12)
        # Smaller than that is rounding error.
        decimals *= magnitude >= -12
    text = f"{abs(value):,.{decimals}f}"
    is_zero = not text.strip("0.")
    return ("" if is_zero else "−" if value < 0 else "+" * signed) + text


def dollars(value: float | None, *, signed: bool = False) -> str:
    text = number(value, 2 if value and abs(value) >= 1 else None, signed=signed)
    digits = text.lstrip("+−")
    return text if value is None else f"{text.removesuffix(digits)}${digits}"


def calls_to_price(cost: float) -> int:
    """For how many calls to quote a cost: $1.30 for 1,000 reads better than $0.00130 for one."""
    return 1000 if 0 < cost < 0.01 else 1


def percent(share: float) -> str:
    """A confidence level: `95%`, `97.5%`."""
    return f"{round(share * 100, 6):g}%"
