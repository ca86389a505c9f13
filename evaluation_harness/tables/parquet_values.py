"""Convert Arrow values to JSON values exactly, or refuse with an error that names the type."""

from __future__ import annotations

import math
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa
from pyarrow import types
from pydantic_core import from_json

from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_NESTING, is_too_deep
from evaluation_harness.store.hashing import canonical_json
from evaluation_harness.tables.cells import as_text

Place = tuple[str, ...]
"""A column, and the keys of the structs that lead to a part of it."""

_PLAIN = (types.is_null, types.is_boolean, types.is_integer)
_TEXTS = (types.is_string, types.is_large_string, types.is_string_view)
_BYTES = (types.is_binary, types.is_large_binary, types.is_binary_view, types.is_fixed_size_binary)
_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_EPOCH = datetime(1970, 1, 1)


def unreadable_in(field: Any) -> str | None:
    """Describe what a column holds, at any depth, that JSON cannot represent, or return None."""
    kind = field.type
    if isinstance(kind, pa.BaseExtensionType) and not _unreadable(field):
        kind = kind.storage_type
    inner = (unreadable_in(kind.field(at)) for at in range(kind.num_fields))
    return _unreadable(field) or next(filter(None, inner), None)


class ArrowReader:
    """Converts Arrow arrays to lists of JSON values.

    A value that cannot be converted is refused if `is_asked` is true of its place. Elsewhere it is
    read as empty, with a warning.
    """

    def __init__(self, is_asked: Callable[[Place], bool], warn: Callable[[str], object]) -> None:
        self._is_asked, self._warn = is_asked, warn

    def values(self, array: Any, field: Any, place: Place, depth: int = 1) -> list[Any]:
        if depth > MAX_NESTING:
            raise _fault(place[:1], f"is nested more than {MAX_NESTING} levels deep", "Flatten it.")
        if what := _unreadable(field):
            return self._nothing(array, place, what)
        if isinstance(array.type, pa.BaseExtensionType):
            array = array.storage
        if types.is_dictionary(array.type):
            array = array.dictionary_decode()
        if types.is_struct(array.type):
            return self._structs(array, place, depth)
        if types.is_map(array.type):
            return self._maps(array, place, depth)
        if array.type.num_fields:
            members = self.values(array.flatten(), array.type.value_field, place, depth + 1)
            return _grouped(members, array)
        return self._scalars(array, _extension(field), place)

    def _nothing(self, array: Any, place: Place, what: str) -> list[None]:
        if array.null_count < len(array):
            if self._is_asked(place):
                remedy = "Name another column or a part of this one, or store it as text."
                raise _fault(place, f"holds {what}, which evh does not read", remedy)
            self._warn(f"`{'.'.join(place)}` holds {what}, and is read as empty.")
        return [None] * len(array)

    def _structs(self, array: Any, place: Place, depth: int) -> list[Any]:
        keys = [field.name for field in array.type]
        if len(set(keys)) < len(keys):
            raise _fault(place, "has the same key twice", "Rename or remove one.")
        columns = [
            self.values(part, field, (*place, field.name), depth + 1)
            for field, part in zip(array.type, array.flatten(), strict=True)
        ]
        return [
            dict(zip(keys, row, strict=True)) if is_there else None
            for is_there, *row in zip(array.is_valid().to_pylist(), *columns, strict=True)
        ]

    def _maps(self, array: Any, place: Place, depth: int) -> list[Any]:
        kind = array.type
        array = array.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
        keys, items = array.flatten().flatten()
        pairs = zip(
            map(as_text, self.values(keys, kind.key_field, place, depth + 1)),
            self.values(items, kind.item_field, place, depth + 1),
            strict=True,
        )
        groups = _grouped(list(pairs), array)
        if any(group and len(dict(group)) < len(group) for group in groups):
            raise _fault(place, "has the same key twice", "Rename or remove one.")
        return [None if group is None else dict(group) for group in groups]

    def _scalars(self, array: Any, extension: str, place: Place) -> list[Any]:
        kind = array.type
        if extension in _EXTENSIONS:
            return _each(_EXTENSIONS[extension], array.to_pylist(), place)
        if any(is_kind(kind) for is_kind in (*_PLAIN, *_TEXTS)):
            return list(array.to_pylist())
        if types.is_floating(kind):
            return self._floats(array, place)
        if types.is_decimal(kind):
            return _each(_decimal, array.to_pylist(), place)
        # Python's own times stop at microseconds, so these are worked out from the stored counts.
        counts = array.view(pa.int64() if kind.bit_width == 64 else pa.int32()).to_pylist()
        return _each(lambda count: _time_text(count, kind), counts, place)

    def _floats(self, array: Any, place: Place) -> list[Any]:
        numbers: list[Any] = array.to_pylist()
        if not types.is_float64(array.type):
            # The shortest decimal that gives the stored value: 0.1, and not 0.10000000149.
            narrow = np.float32 if types.is_float32(array.type) else np.float16
            numbers = [None if one is None else float(str(narrow(one))) for one in numbers]
        if all(one is None or math.isfinite(one) for one in numbers):
            return numbers
        if math.inf in numbers or -math.inf in numbers:
            raise _fault(place, "holds infinity, which JSON does not allow", "Write null instead.")
        self._warn(f"`{'.'.join(place)}` holds NaN, which is read as empty.")
        return [None if one is None or math.isnan(one) else one for one in numbers]


def _extension(field: Any) -> str:
    """Return the name of a field's extension type, or "" if it has none.

    An extension type that is not installed is named only in the field's metadata.
    """
    stored = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    return str(getattr(field.type, "extension_name", stored))


def _unreadable(field: Any) -> str | None:
    kind, extension = getattr(field.type, "storage_type", field.type), _extension(field)
    if extension == "pandas.period":
        return "periods of pandas"
    kind = kind.value_type if types.is_dictionary(kind) else kind
    is_binary = any(is_kind(kind) for is_kind in _BYTES) and extension not in _EXTENSIONS
    return "binary data" if is_binary else None


def _grouped(members: list[Any], lists: Any) -> list[Any]:
    """Regroup the flattened `members` into the lists that they came from."""
    rest, lengths = iter(members), lists.value_lengths().to_pylist()
    return [None if length is None else list(islice(rest, length)) for length in lengths]


def _each(convert: Callable[[Any], Any], values: list[Any], place: Place) -> list[Any]:
    try:
        return [None if value is None else convert(value) for value in values]
    except OverflowError:
        remedy = "Correct it, or write null instead."
        raise _fault(place, "holds a time outside the years 1 to 9999", remedy) from None
    except ValueError:
        raise _fault(place, "holds a value that its type does not allow", "Correct it.") from None


def _decimal(number: Decimal) -> int | float | str:
    """Convert a decimal to the number that JSON would give, or to text if a float loses digits."""
    text = f"{number:f}"
    if "." not in text:
        return int(text)
    return float(text) if Decimal(repr(float(text))) == number else text


def _json(text: str) -> Any:
    value = from_json(text, allow_inf_nan=False)
    if is_too_deep(value):
        raise ValueError("too deep")
    canonical_json(value)  # Refuses a number that is too large to store.
    return value


def _time_text(count: int, kind: Any) -> str:
    """Format a stored date, time, timestamp or duration in ISO 8601.

    A duration includes its unit, so that it cannot be read in the wrong one.
    """
    if types.is_date(kind):
        days = count if types.is_date32(kind) else count // 86_400_000
        return (_EPOCH + timedelta(days)).date().isoformat()
    is_duration = types.is_duration(kind)
    seconds, rest = divmod((abs(count) if is_duration else count) * _NANOSECONDS[kind.unit], 10**9)
    fraction = f".{rest:09}".removesuffix("000") if rest else ""
    if is_duration:
        return f"{'-' * (count < 0)}PT{seconds}{fraction.rstrip('0')}S"
    moment = _EPOCH + timedelta(seconds=seconds)
    if types.is_time(kind):
        return moment.time().isoformat() + fraction
    return moment.isoformat() + fraction + ("+00:00" if kind.tz else "")


def _fault(place: Place, problem: str, remedy: str) -> EvhError:
    return EvhError(f"`{'.'.join(place)}` {problem}", remedy)


_EXTENSIONS: dict[str, Callable[[Any], Any]] = {
    "arrow.bool8": bool,
    "arrow.json": _json,
    "arrow.uuid": lambda data: str(UUID(bytes=data)),
}
