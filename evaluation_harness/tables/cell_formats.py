"""Turn a workbook's cell values into text, as displayed or in a plain form to compute with.

A workbook stores the postcode `02134` as the number 2134 with the format `00000`, whereas a CSV
saved from it holds the five characters. A format that is too intricate to follow gives the plain
value.
"""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

from evaluation_harness.tables.cells import as_text, parse_number
from evaluation_harness.tables.times import DAYS, MONTHS

Value = str | float | date | time | timedelta

_TOKENS = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|y+|m+|d+|h+|s+|e[-+]|.', re.IGNORECASE | re.DOTALL
)
_DIGITS = ("0", "#", "?")
_PADDED_CODE = re.compile(r"[^.,%]*00[^.,%]*")
_EXCEL_DIGITS = 15


def as_stored(value: Value) -> str:
    """Return the stored value as text, ignoring the cell's number format."""
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value) if isinstance(value, timedelta) else as_text(value)


def as_displayed(value: Value, code: str) -> str:
    """Return the text that the sheet shows, which is what a CSV saved from it in English holds."""
    with suppress(ValueError, ArithmeticError):
        if code and isinstance(value, date | time):
            return _moment(value, _sections(code)[0])
        if code and isinstance(value, int | float) and not isinstance(value, bool):
            return _number(Decimal(f"{value:.{_EXCEL_DIGITS}g}"), _sections(code))
    return as_plain(value, code)


def as_field(value: Value, code: str) -> str:
    """Return the text for a field: as displayed if that parses back to the same value, else plain.

    A whole number in a zero-padded format, such as a postcode, is always given as displayed.
    """
    if code and isinstance(value, int | float) and not isinstance(value, bool):
        shown = as_displayed(value, code)
        if _PADDED_CODE.fullmatch(code) and float(value).is_integer():
            return shown
        with suppress(ValueError):
            if "," not in shown and parse_number(shown) == parse_number(as_plain(value)):
                return shown
    if isinstance(value, date | time) and code.lower().startswith(("yyyy", "h")):
        shown = as_displayed(value, code)
        with suppress(ValueError):
            read = time.fromisoformat if isinstance(value, time) else datetime.fromisoformat
            if read(shown) == read(value.isoformat()):
                return shown
    return as_plain(value, code)


def as_plain(value: Value, code: str = "") -> str:
    """Return a value as plain text: a number with all its digits, or a time in ISO 8601."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and not value.is_integer():
        # The sum 0.1 + 0.2 is stored with a stray last digit, which no sheet shows.
        rounded = Decimal(f"{value:.{_EXCEL_DIGITS}g}")
        is_noise = len(rounded.as_tuple().digits) < _EXCEL_DIGITS - 2
        return f"{rounded:f}" if is_noise and rounded.adjusted() > -10 else repr(value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
        clock = f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}"
        return f"{clock}:{seconds:02}" if seconds or not code.endswith("mm") else clock
    return value.isoformat(" ") if isinstance(value, datetime) else as_stored(value)


@lru_cache(maxsize=256)
def _sections(code: str) -> list[list[str]]:
    """Split a number format into tokens for positive numbers, then any for negatives and zero."""
    sections: list[list[str]] = [[]]
    for token in _TOKENS.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    """Return the text shown for a format token that stands for no part of the value."""
    if token.startswith(("[<", "[>", "[=", "[$-F", "[$-x")) or token.lower() in ("e+", "e-", "@"):
        raise ValueError("a condition, an exponent or the reader's own settings")
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "_": " ", "*": "", "[": ""}.get(token[0], token)


def _number(number: Decimal, sections: list[list[str]]) -> str:
    wanted = 1 if number < 0 else 2 if number == 0 else 0
    tokens = sections[wanted if wanted < len(sections) else 0]
    sign = "-" if number < 0 and len(sections) == 1 else ""
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places or "/" in tokens or tokens[places[-1] + 1 :][:1] == [","]:
        raise ValueError("no digits, a fraction, or a number shown in thousands")
    point = tokens.index(".") if "." in tokens else len(tokens)
    decimals = [tokens[at] for at in places if at > point]
    scaled = abs(number).scaleb(2 * tokens.count("%"))
    rounded = scaled.quantize(Decimal(1).scaleb(-len(decimals)), ROUND_HALF_UP)
    whole, _, part = f"{rounded:f}".partition(".")
    whole = whole.lstrip("0").rjust(tokens[:point].count("0"), "0")
    part = part.rstrip("0").ljust(decimals.count("0"), "0")
    shown = ["" if token in (*_DIGITS, ",") else _literal(token) for token in tokens]
    slots = [at for at in places if at < point]
    if "," in tokens and whole:
        whole, slots = f"{int(whole):,}", slots[:1]
    # Digits fill their places from the right, and the first place takes all that are left over.
    for at in reversed(slots[1:]):
        whole, shown[at] = whole[:-1], whole[-1:]
    first = slots[0] if slots else point
    shown[first] = whole + shown[first]
    if decimals:
        shown[point] += part
    return (sign * bool(rounded) + "".join(shown)).strip()


def _moment(value: date | time, tokens: list[str]) -> str:
    if isinstance(value, time):
        value = datetime.combine(date(1899, 12, 30), value)
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    lowered = [token.lower() for token in tokens]
    if "0" in tokens or "[h]" in lowered:
        raise ValueError("parts of a second, or a duration")
    hour = (moment.hour % 12 or 12) if "am/pm" in lowered else moment.hour
    month, weekday = MONTHS[moment.month - 1].title(), DAYS[moment.weekday()].title()
    words = {"mmm": month[:3], "mmmm": month, "mmmmm": month[0], "ddd": weekday[:3]}
    words |= {"dddd": weekday, "yyyy": f"{moment:%Y}", "yy": f"{moment:%y}"}
    words["am/pm"] = "AM" if moment.hour < 12 else "PM"
    numbers = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    kinds = [token[0] if token[0] in "ymdhs" else "" for token in lowered]
    shown = []
    for at, token in enumerate(lowered):
        if token in words:
            shown.append(words[token])
        elif kinds[at] in numbers:
            before, after = "".join(kinds[:at]), "".join(kinds[at + 1 :])
            is_minute = kinds[at] == "m" and (before.endswith("h") or after.startswith("s"))
            shown.append(f"{moment.minute if is_minute else numbers[kinds[at]]:0{len(token)}}")
        else:
            shown.append(_literal(tokens[at]))
    return "".join(shown).strip()
