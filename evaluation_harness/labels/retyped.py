"""Knowing a cell again after a spreadsheet has opened and saved it."""

from __future__ import annotations

import re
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
_BEYOND_PLAIN = re.compile(r"[^!->@-~]")


def number_or_truth(text: str) -> float | None:
    """The value that a spreadsheet would take a cell for. True is 1, and false 0."""
    with suppress(ValueError, OverflowError):
        return float(parse_number(text)) if len(text) <= _LONGEST_DATE else None
    return _TRUTH.get(text.strip().lower())


def squeezed(text: str) -> str:
    return " ".join(text.split())


def is_same_text(cell: str, written: str) -> bool:
    """Whether a cell holds what was written, but for spacing, a guard, a cut or a number's form."""
    whole = squeezed(written)
    if squeezed(cell) == whole:
        return True
    shown = squeezed(unguard(cell))
    if shown == whole or (shown.endswith(CUT) and whole.startswith(shown.removesuffix(CUT))):
        return True
    value = number_or_truth(shown)
    return value is not None and value == number_or_truth(whole)


def may_be_rewritten(cell: str, written: str) -> bool:
    """Whether a spreadsheet could have made the cell of what was written, and lost a part.

    It turns `March 1` into `1-Mar`, rounds long numbers, and saves `?` for what its encoding lacks.
    """
    if is_sheet_error(cell):
        return written.lstrip().startswith(("=", "+", "-", "@"))
    texts = (squeezed(unguard(cell)), squeezed(written))
    if all(len(one) <= _LONGEST_DATE and _DATE_OR_NUMBER.fullmatch(one) for one in texts):
        return not all(one.isdecimal() and len(one) < 12 for one in texts)
    return _BEYOND_PLAIN.sub("", texts[0]) == _BEYOND_PLAIN.sub("", texts[1])
