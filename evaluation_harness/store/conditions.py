"""Compares an item's field with a wanted value, for `--where`, slices and groups alike."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.store.hashing import canonical_json

_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)\.[0-9]+")


def value_text(value: JsonValue) -> str:
    """Format a value as a person would type it: text as it is, 3.0 as `3`, and None as empty."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else canonical_json(value).decode()


def loosely(text: str) -> str:
    """Normalize text for a comparison that ignores letter case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def near_spellings(texts: Iterable[str]) -> list[list[str]]:
    """Group the texts that differ only in case, spacing or Unicode form, usually through a typo."""
    spellings: dict[str, list[str]] = {}
    for text in set(texts):
        spellings.setdefault(loosely(text), []).append(text)
    return sorted(sorted(alike) for alike in spellings.values() if len(alike) > 1)


def has_value(held: JsonValue, wanted: JsonValue) -> bool:
    """Return whether a field holds the wanted value, either alone or in a list."""
    if isinstance(held, list) and any(has_value(member, wanted) for member in held):
        return True
    if isinstance(held, bool) or isinstance(wanted, bool):
        spellings = {value_text(held).lower(), value_text(wanted).lower()}
        return spellings <= {"true", "yes"} or spellings <= {"false", "no"}
    for number, text in ((held, wanted), (wanted, held)):
        # A table spells 3 as `3.0` and 1.5 as `1.50`; but `007` is a code, and not 7.
        if isinstance(number, int | float) and isinstance(text, str) and _DECIMAL.fullmatch(text):
            return number == float(text)
    return value_text(held) == value_text(wanted)


def parse_where(conditions: Iterable[str]) -> dict[str, list[str]]:
    """Parse `FIELD:VALUE` conditions into the values that each field may have."""
    wanted: dict[str, list[str]] = {}
    for condition in conditions:
        field, colon, value = condition.partition(":")
        if not field or not colon:
            raise EvhError(
                "a condition is not of the form FIELD:VALUE",
                "Write it as, for example, `--where channel:web`.",
                detail=condition,
            )
        wanted.setdefault(field, []).append(value)
    return wanted


def matches(fields: Mapping[str, JsonValue], wanted: Mapping[str, Sequence[JsonValue]]) -> bool:
    """Return whether every field in `wanted` has one of its wanted values."""
    return all(
        any(has_value(fields.get(field), value) for value in values)
        for field, values in wanted.items()
    )
