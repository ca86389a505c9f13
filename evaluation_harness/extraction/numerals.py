"""Numbers as they are written in text, where a sign, a point or a separator is no punctuation."""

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
"""One whole number. Use it on text in which `−` has been written as `-`."""
MARKED = re.compile(r"[-−–+.,'’$€£¥₹\u00a0\u202f\u2009]\d")
"""Found in any text in which a number has more to it than digits."""

_CURRENCY = re.compile("[$€£¥₹]")


def number_in(value: JsonValue) -> int | float | None:
    """The finite number that a value is. A comma before three digits marks thousands."""
    if isinstance(value, str) and _THOUSANDS.fullmatch(value):
        value = value.replace(",", "")
    try:
        return parse_number(value)
    except ValueError:
        return None


def number_found(written: str) -> int | float | None:
    """The value of `-$5` or of `3/4`; None for a date, a version or any other text."""
    parts = [number_in(_CURRENCY.sub("", one).replace("–", "-")) for one in written.split("/")]
    match parts:
        case [number]:
            return number
        case [int() | float() as above, int() | float() as below] if below:
            return number_in(above / below)
    return None


def decimal_in(value: JsonValue) -> Decimal | None:
    """As `number_in`, in decimal so that 1.1 lies within 0.1 of 1."""
    number = number_in(value)
    return None if number is None else Decimal(repr(number))


def decimal_as_extracted(label: JsonValue) -> Decimal | None:
    """A label that is one number, read as `extract: number` reads an output: `$1,250`, `15%`."""
    if not isinstance(label, str):
        return decimal_in(label)
    return decimal_in(number_found(label.strip().removesuffix("%")))


def mixes_commas(values: Iterable[JsonValue]) -> bool:
    """Whether some are like 2,5 and some like 2,500, which is then perhaps not in thousands."""
    with_comma = (one for one in values if isinstance(one, str) and _DECIMAL_COMMA.fullmatch(one))
    return len({bool(_THOUSANDS.fullmatch(one)) for one in with_comma}) == 2
