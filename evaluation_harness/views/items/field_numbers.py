"""Read a dataset's column as numbers or dates, if that is what it holds."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date

import numpy as np
from pydantic import JsonValue

from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.fieldsets import FieldType
from evaluation_harness.views.items.distribution import MOST_EXACT_VALUES, Values

# A number has no leading zero, which marks a code, and no comma, whose meaning is ambiguous.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?=$|[T ][0-9]{2}:[0-9:.+Z-]*$)")
_LARGEST = 1e100


def values_of(column: Sequence[JsonValue], kind: FieldType) -> Values | None:
    """Return a column's values as numbers or dates, or None if it holds neither.

    A text column counts if all of its values parse and they are not a small set of classes.
    """
    if kind in ("number", "integer", "date"):
        return _read(column, _day if kind == "date" else _number)
    given = {value_text(one) for one in column} - {""} if kind == "text" else set()
    for read in (_number, _day) if len(given) > MOST_EXACT_VALUES else ():
        if all(read(text) is not None for text in given):
            return _read(column, read)
    return None


def _read(column: Sequence[JsonValue], read: Callable[[JsonValue], float | None]) -> Values:
    known, unknown = [], Counter[str]()
    for value in column:
        if (number := read(value)) is not None:
            known.append(number)
        elif value is None or value == "":
            unknown["no value"] += 1
        else:
            unknown["a list of values" if isinstance(value, list) else "out of range"] += 1
    return Values(np.array(known, dtype=np.float64), unknown, are_days=read is _day)


def _number(value: JsonValue) -> float | None:
    if isinstance(value, str):
        return float(value) if _PLAIN_NUMBER.fullmatch(value) else None
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if is_number and abs(value) < _LARGEST else None  # type: ignore[arg-type]


def _day(value: JsonValue) -> float | None:
    if isinstance(value, str) and (found := _DAY.match(value)):
        with suppress(ValueError):
            return date.fromisoformat(found[0]).toordinal()
    return None
