"""Recognize and parse numbers in text, with their signs, decimal points and separators."""

from __future__ import annotations

import re
from collections.abc import Iterable
from decimal import Decimal

from pydantic import JsonValue

from evaluation_harness.tables.cells import parse_number

_THOUSANDS = re.compile(r"\s*[-+−]?[1-9][0-9]{0,2},[0-9]{3}\s*%?\s*")
_DECIMAL_COMMA = re.compile(r"\s*[-+−]?[0-9]+,[0-9]+\s*%?\s*")
_LETTER = "A-Za-zÀ-ԯ"
NUMERAL = re.compile(
    rf"""
    (?=[-–.\d])
    (?P<sign> (?<![\d{_LETTER})\]%°.+–-]) [-–] [$€£¥₹]? )?     # not the hyphen of 3-5 or COVID-19
    (?:
        \d{{1,2}} (?=\.\d\d?\.\d{{4}}(?!\d) | ,(?:1\d|20)\d\d(?!\d))  # 24.12.2020 or May 5,2020
      | (?<=\d\.) \d{{1,2}} (?=\.\d{{4}}(?!\d))                   # the month of such a date
      | \d{{1,3}} (?:,\d\d)* (?:[,'’\u00a0\u202f\u2009]\d{{3}})+ (?!\d) (?:[.,]\d+)?
      | \d+ (?:\.\d+)+ (?:,\d+(?![.\d]))?                         # 2.5, 1.250,50 or a version
      | (?<!\d,) \d+ ,\d+ (?![.,]?\d)                             # 2,5, but not the list 1,2,3
      | (?<![\w.)\]]) \.\d+
      | \d+
    )
    (?:[eE][-+]?\d{{1,3}}(?!\w))?
    """,
    re.VERBOSE,
)
"""Matches one number in its entirety. Use it on text in which `−` has been replaced by `-`."""
MARKED = re.compile(r"[-−–+.,'’$€£¥₹\u00a0\u202f\u2009]\d")
"""Matches in any text that has a number with more than digits, such as a sign or a separator."""

_CURRENCY = re.compile("[$€£¥₹]")


def number_in(value: JsonValue) -> int | float | None:
    """Parse a value as a finite number, or return None. A comma before 3 digits marks thousands."""
    if isinstance(value, str) and _THOUSANDS.fullmatch(value):
        value = value.replace(",", "")
    try:
        return parse_number(value)
    except ValueError:
        return None


def number_found(written: str) -> int | float | None:
    """Parse a number such as `-$5` or `3/4`. Return None for a date, a version or other text."""
    parts = [number_in(_CURRENCY.sub("", one).replace("–", "-")) for one in written.split("/")]
    match parts:
        case [number]:
            return number
        case [int() | float() as above, int() | float() as below] if below:
            return number_in(above / below)
    return None


def decimal_in(value: JsonValue) -> Decimal | None:
    """Like `number_in`, but as a Decimal, so that 1.1 lies within 0.1 of 1."""
    number = number_in(value)
    return None if number is None else Decimal(repr(number))


def decimal_as_extracted(label: JsonValue) -> Decimal | None:
    """Parse a label such as `$1,250` or `15%` the way that `extract: number` reads an output."""
    if not isinstance(label, str):
        return decimal_in(label)
    return decimal_in(number_found(label.strip().removesuffix("%")))


def mixes_commas(values: Iterable[JsonValue]) -> bool:
    """Whether some values are like 2,5 and others like 2,500, which then may not mean 2500."""
    with_comma = (one for one in values if isinstance(one, str) and _DECIMAL_COMMA.fullmatch(one))
    return len({bool(_THOUSANDS.fullmatch(one)) for one in with_comma}) == 2
