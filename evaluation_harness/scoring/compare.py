"""The comparisons behind the built-in measures."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from decimal import Decimal

from pydantic import JsonValue

from evaluation_harness.store.conditions import has_value, value_text
from evaluation_harness.tables.cells import parse_number, parsed

_THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")


def plain(value: JsonValue, ignore_case: bool = False) -> str:
    """A value's text, with one spelling for each accented letter."""
    text = value_text(value)
    return unicodedata.normalize("NFC", text.casefold() if ignore_case else text)


def is_same(output: JsonValue, label: JsonValue, ignore_case: bool = False) -> bool:
    """Whether an output is the label. A table's labels are all text, whatever an arm returns."""
    if isinstance(output, str) and isinstance(label, str):
        return plain(output.strip(), ignore_case) == plain(label.strip(), ignore_case)
    if isinstance(output, dict | list) or isinstance(label, dict | list):
        return _same_json(parsed(output), parsed(label), ignore_case)
    return has_value(_trimmed(output), _trimmed(label))


def _same_json(first: JsonValue, second: JsonValue, ignore_case: bool) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(
            _same_json(first[key], second[key], ignore_case) for key in first
        )
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(
            _same_json(*pair, ignore_case) for pair in zip(first, second, strict=True)
        )
    if isinstance(first, str) and isinstance(second, str):
        return plain(first, ignore_case) == plain(second, ignore_case)
    return first == second and isinstance(first, bool) == isinstance(second, bool)


def _trimmed(value: JsonValue) -> JsonValue:
    return value.strip() if isinstance(value, str) else value


def number_in(value: JsonValue) -> int | float | None:
    """The finite number that a value is beyond doubt."""
    try:
        return parse_number(value)
    except ValueError:
        return None


def readings_of(value: JsonValue) -> list[Decimal]:
    """The numbers that a value may be, in decimal so that 1.1 lies within 0.1 of 1."""
    numbers = [number_in(value)]
    if isinstance(value, str) and _THOUSANDS_OR_DECIMALS.fullmatch(value.strip()):
        numbers = [number_in(value.replace(",", mark)) for mark in ("", ".")]
    return [Decimal(repr(number)) for number in numbers if number is not None]


class _WordBreaks(dict[int, str]):
    """A table for `str.translate` that puts spaces between words."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if unicodedata.category(character)[0] in "PS":
            self[code] = " "
        elif unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
            self[code] = f" {character} "
        else:
            self[code] = character
        return self[code]


_WORD_BREAKS = _WordBreaks()


def words_in(value: JsonValue) -> Counter[str]:
    """Words without case or punctuation. A script written without spaces counts by character."""
    text = plain(value, ignore_case=True)
    return Counter(text.translate(_WORD_BREAKS).split() or text.split())


def overlap_f1(first: Counter[str], second: Counter[str]) -> float:
    total = first.total() + second.total()
    return 2 * (first & second).total() / total if total else 1.0
