"""Format plain numbers, dollar amounts and percentages the same way on every surface."""

from __future__ import annotations

import math

UNKNOWN = "unknown"
_SIGNIFICANT = 3


def number(value: float | None, decimals: int | None = None, *, signed: bool = False) -> str:
    """Format a number with `decimals` places, or else 3 significant digits and no exponent."""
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
    """Return how many calls to quote a cost for: $1.30 per 1,000 reads better than $0.00130."""
    return 1000 if 0 < cost < 0.01 else 1


def percent(share: float) -> str:
    """Format a confidence level, such as `95%` or `97.5%`."""
    return f"{round(share * 100, 6):g}%"
