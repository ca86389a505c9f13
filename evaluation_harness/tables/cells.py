"""Parse a cell as a number, a boolean or a time, refusing text that is ambiguous.

A `ValueError` from this module says what to write instead, and never quotes the cell.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from decimal import Decimal

from pydantic import JsonValue
from pydantic_core import from_json

from evaluation_harness.store.conditions import value_text as as_text
from evaluation_harness.tables.times import parse_time

__all__ = ["as_text", "parse_boolean", "parse_number", "parse_time", "parsed"]

_PLAIN = re.compile(r"[-+]?([0-9]{1,300}(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(
    r"(?P<whole>[-+]?[1-9]\d{0,2}(?P<mark>[,.' ])\d{3}((?P=mark)\d{3})*)"
    r"((?!(?P=mark))[.,](?P<part>\d+))?"
)
_TYPOGRAPHY = str.maketrans("０１２３４５６７８９．，＋－％−’", "0123456789.,+-%-'")
_SHEET_ERRORS = {"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#SPILL!", "#VALUE!"}
_BOOLEANS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False),
}


def parse_number(value: JsonValue) -> int | float:
    """Parse a finite number. A whole number becomes an int, so that `3` and `3.0` hash alike."""
    text = as_text(value).strip()
    scale = 0
    if not _PLAIN.fullmatch(text):
        text = plain_digits(text)
        if text.endswith("%"):
            text, scale = text[:-1].rstrip(), -2
        text = _without_grouping(text)
    if not _PLAIN.fullmatch(text) or not math.isfinite(number := float(text)):
        raise ValueError("Write a finite number such as 1234.5, with no unit.")
    if not scale and not number.is_integer():
        return number
    exact = Decimal(text).scaleb(scale) if scale else Decimal(text)
    return int(exact) if exact == exact.to_integral_value() else float(exact)


def plain_digits(text: str) -> str:
    """Return a number's text with its digits, signs and spaces converted to ASCII."""
    return " ".join(text.split()).translate(_TYPOGRAPHY)


def is_sheet_error(cell: JsonValue) -> bool:
    """Whether a cell is what a spreadsheet shows for a formula that failed."""
    return isinstance(cell, str) and cell in _SHEET_ERRORS


def trimmed_fields(cells: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    """Strip the spaces around each text cell, so that `web ` becomes the field value `web`.

    Text of several lines is left alone, since its indentation may be intended.
    """
    return {
        name: cell.strip() if isinstance(cell, str) and "\n" not in cell.strip() else cell
        for name, cell in cells.items()
    }


def parse_boolean(value: JsonValue) -> bool:
    try:
        return _BOOLEANS[as_text(value).strip().lower()]
    except KeyError:
        raise ValueError("Write true or false, yes or no, or 1 or 0.") from None


def _without_grouping(text: str) -> str:
    if _EITHER_WAY.fullmatch(text):
        raise ValueError(
            "A comma before three digits may mark thousands or decimals. "
            "Write 1234 or 1.234, with no comma."
        )
    if not _PLAIN.fullmatch(text) and (grouped := _GROUPED.fullmatch(text)):
        return f"{grouped['whole'].replace(grouped['mark'], '')}.{grouped['part'] or 0}"
    return text.replace(",", ".")


def parsed(value: JsonValue) -> JsonValue:
    """Parse a string that holds JSON. Any other value is returned unchanged."""
    if not isinstance(value, str):
        return value
    try:
        inner: JsonValue = from_json(value, allow_inf_nan=False)
    except ValueError:
        return value
    return inner
