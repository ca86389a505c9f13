"""Writes and parses the key that ties a row of a sheet to its place in the sheet's record."""

from __future__ import annotations

import re

KEY_COLUMN = "sheet_key"
# The letter in front keeps a spreadsheet from taking it for a number, a date or a formula.
_KEY = re.compile(r"k([0-9a-f]{16})-([1-9][0-9]{0,8})")


def sheet_key(record: str, place: int) -> str:
    return f"k{record}-{place + 1}"


def parse_sheet_key(key: str) -> tuple[str, int] | None:
    """Return the record's id and the row's index in it, or None if this is not a key."""
    found = _KEY.fullmatch(key.lower())
    return (found[1], int(found[2]) - 1) if found else None
