"""Validate and normalise whatever an importer yields into a record that can be stored."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from pydantic_core import to_jsonable_python

from evaluation_harness.captures.contract import Record
from evaluation_harness.captures.records import RecordFile, record_file
from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_NESTING, MAX_RECORD_BYTES, MIB, is_too_deep
from evaluation_harness.store.names import id_fault
from evaluation_harness.tables.times import parse_time
from evaluation_harness.text.spelling import suggest

_KEYS = tuple(field.name for field in fields(Record))


def parts_of(raw: object) -> Mapping[str, Any]:
    """Return the keys and values of a yielded record, which may be a `Record` or a dict."""
    if isinstance(raw, Record):
        return {key: getattr(raw, key) for key in _KEYS}
    if not isinstance(raw, Mapping):
        raise EvhError(
            f"a record is of type {type(raw).__name__}",
            "Yield `evaluation_harness.Record`, or a dict with `id` and `body`.",
        )
    return raw


def checked_id(value: object) -> str:
    """Return a record's id as a string, refusing one that is invalid or looks like a path."""
    if isinstance(value, bool) or not isinstance(value, str | int | None):
        raise EvhError("a record's id is neither text nor a whole number", detail=repr(value)[:200])
    text = "" if value is None else str(value)
    is_path = "/" in text or "\\" in text or text in (".", "..")
    if fault := id_fault(text) or (is_path and "reads as a path"):
        raise EvhError(
            f"a record's id {fault}", "Give it a short id, with no slash.", detail=text[:200]
        )
    return text


def checked_file(parts: Mapping[str, Any], date_format: str | None = None) -> RecordFile:
    """Validate a whole record, and return its manifest entry and the bytes of its file."""
    record_id = checked_id(parts.get("id"))
    try:
        file = record_file(_record(record_id, parts, date_format))
        if len(file.data) > MAX_RECORD_BYTES:
            raise EvhError(f"a record is past the limit of {MAX_RECORD_BYTES // MIB} MiB")
    except EvhError as error:
        detail = ": ".join(filter(None, [f"record {record_id}", error.detail]))
        raise EvhError(error.problem, error.remedy, detail=detail) from None
    except (ValueError, TypeError, RecursionError) as error:
        raise EvhError(
            "a record holds something that JSON cannot",
            "Give text, finite numbers, booleans, None, lists and dicts.",
            detail=f"record {record_id}: {error}",
        ) from None
    return file


def _record(record_id: str, parts: Mapping[str, Any], date_format: str | None) -> Record:
    for key in parts.keys() - _KEYS:
        raise EvhError("a record has an unknown key", suggest(str(key), _KEYS), detail=str(key))
    if parts.get("body") is None:
        raise EvhError("a record has no `body`", "Give it what the system was given.")
    plain = to_jsonable_python({key: parts.get(key) for key in _KEYS if key != "created_at"})
    if any(map(is_too_deep, plain.values())):
        raise EvhError(f"a record is nested more than {MAX_NESTING} levels deep", "Flatten it.")
    for key in ("fields", "source", "outcome"):
        if not isinstance(plain[key] or {}, dict):
            raise EvhError(f"a record's `{key}` is not a dict", "Give it names with values.")
    if not isinstance(plain["labels"] or [], list | dict):
        raise EvhError("a record's `labels` is neither a list nor a dict")
    source = plain["source"] or {}
    if not all(isinstance(value, str | None) for value in source.values()):
        raise EvhError("a record's `source` holds something other than text")
    time = parts.get("created_at")
    try:
        created_at = None if time in (None, "") else parse_time(time, date_format)
    except ValueError as error:
        problem = "a record's `created_at` cannot be read as a time"
        raise EvhError(problem, str(error), detail=str(time)[:200]) from None
    return Record(
        record_id,
        plain["body"],
        plain["fields"] or {},
        created_at,
        source,
        plain["labels"] or [],
        plain["outcome"] or {},
    )
