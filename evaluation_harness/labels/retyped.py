"""Recognizes a cell's text after a spreadsheet has opened it, reformatted it and saved it."""

from __future__ import annotations

import re
import unicodedata
from contextlib import suppress

from evaluation_harness.labels.sheet import CUT
from evaluation_harness.tables.cells import is_sheet_error, parse_number
from evaluation_harness.tables.writing import unguard

# Excel writes these in the language that it runs in.
_TRUTH = dict.fromkeys(["true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"], 1.0)
_TRUTH |= dict.fromkeys(["false", "falsch", "faux", "falso", "onwaar"], 0.0)
_MONTH = r"(?:jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}"
_DATE_OR_NUMBER = re.compile(rf"(?=.*\d)(?:[\d\W]|{_MONTH}|[ap]m|(?<=\d)[etz])+", re.IGNORECASE)
_LONGEST_DATE = 40
_ROUNDED_DIGITS = 12
_BEYOND_PLAIN = re.compile(r"[^!->@-~]")


def number_or_truth(text: str) -> float | None:
    """Return the number that a spreadsheet would read in a cell, or None. True is 1, false 0."""
    with suppress(ValueError, OverflowError):
        return float(parse_number(text)) if len(text) <= _LONGEST_DATE else None
    return _TRUTH.get(text.strip().lower())


def squeezed(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def is_same_text(cell: str, written: str) -> bool:
    """Return whether a cell still holds what was written.

    Differences in spacing, a guarding apostrophe, truncation and a number's format are ignored.
    """
    whole = squeezed(written)
    if squeezed(cell) == whole:
        return True
    shown = squeezed(unguard(cell))
    if shown == whole or (shown.endswith(CUT) and whole.startswith(shown.removesuffix(CUT))):
        return True
    value = number_or_truth(shown)
    return value is not None and value in map(number_or_truth, (whole, whole.replace(",", "")))


def may_be_rewritten(cell: str, written: str, *, is_anothers: bool = False) -> bool:
    """Return whether a spreadsheet could have turned `written` into `cell`, losing a part.

    A spreadsheet turns `March 1` into `1-Mar`, rounds long numbers, and saves `?` for a character
    that its encoding lacks. `is_anothers` says that the cell holds exactly the text of another row.
    It is then accepted only if it is the same date.
    """
    if is_sheet_error(cell):
        return written.lstrip().startswith(("=", "+", "-", "@"))
    texts = (squeezed(unguard(cell)), squeezed(written))
    if not all(len(one) <= _LONGEST_DATE and _DATE_OR_NUMBER.fullmatch(one) for one in texts):
        return not is_anothers and _is_same_in_ascii(*texts)
    if is_anothers:
        kept, own = ({int(part) % 100 for part in re.findall(r"\d+", one)} for one in texts)
        return len(kept) > 1 and own <= kept
    return not all(one.isdecimal() and len(one) < _ROUNDED_DIGITS for one in texts)


def _is_same_in_ascii(cell: str, written: str) -> bool:
    if len(cell) == len(written) and all(
        now == then for now, then in zip(cell, written, strict=True) if then.isascii()
    ):
        return True
    return _BEYOND_PLAIN.sub("", cell) == _BEYOND_PLAIN.sub("", written)
