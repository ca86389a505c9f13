"""Converts whatever a user's code returns into plain JSON that a run can store."""

from __future__ import annotations

import dataclasses
import json
import math
from collections.abc import Mapping, Set
from contextlib import suppress
from typing import Any

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from evaluation_harness.limits import MAX_NESTING, MAX_RECORD_BYTES, MIB, is_too_deep
from evaluation_harness.store.hashing import canonical_json

_TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep"


class TooLargeError(ValueError):
    """The value exceeds a limit on size or nesting, which the message names."""


def storable(value: object) -> JsonValue:
    """Return a copy as plain JSON, so that it reads the same in memory as from the stored run."""
    if type(value) is str:
        _check_size(value.encode())
        return value
    text = canonical_json(to_jsonable_python(value, fallback=_from_object))
    _check_size(text)
    plain: JsonValue = json.loads(text)
    if is_too_deep(plain):
        raise TooLargeError(_TOO_DEEP)
    return plain


def mended(value: object) -> JsonValue:
    """Convert like `storable`, but replace the parts that JSON cannot hold instead of failing.

    This is for data that explains an answer, where one bad value must not lose all the rest. NaN
    and infinity become null, half of a character becomes `?`, an exception becomes its text, and
    anything else that JSON cannot hold becomes `{"left_out": its type}`. Only a value past a limit
    is refused.
    """
    try:
        return storable(value)
    except TooLargeError:
        raise
    except Exception:  # Converting runs the code of whatever object was given.
        return storable(_mended(value, 0))


def _mended(value: Any, depth: int) -> object:
    if depth > MAX_NESTING:
        raise TooLargeError(_TOO_DEEP)
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    try:
        if isinstance(value, Mapping):
            return {_key(key, depth): _mended(one, depth + 1) for key, one in value.items()}
        if isinstance(value, list | tuple | Set):
            return [_mended(one, depth + 1) for one in value]
        with suppress(Exception):
            return storable(value)
        return _mended(_opened(value), depth + 1)
    except TooLargeError:
        raise
    except Exception:
        return {"left_out": type(value).__name__}


def _key(key: object, depth: int) -> str:
    plain = _mended(key, depth + 1)
    return plain if isinstance(plain, str) else json.dumps(plain)


def _opened(value: Any) -> object:
    """Return an object's contents, so that they can be converted piece by piece."""
    if isinstance(value, BaseException):
        return f"{type(value).__name__}: {value}"
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return _from_object(value)


def _check_size(data: bytes) -> None:
    if len(data) > MAX_RECORD_BYTES:
        raise TooLargeError(f"the limit is {MAX_RECORD_BYTES // MIB} MiB")


def _from_object(value: Any) -> object:
    """Convert NumPy, pandas and PyTorch values, and SDK objects that only resemble pydantic's."""
    for method in ("tolist", "model_dump"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"a value of type {type(value).__name__} cannot be stored as JSON")
