"""Converts a field's value to the type that its field set declares."""

from __future__ import annotations

import re
from datetime import datetime, time

from pydantic import JsonValue

from evaluation_harness.store.conditions import loosely, value_text
from evaluation_harness.store.fieldsets import FieldSpec
from evaluation_harness.tables.cells import parse_boolean, parse_number, parse_time

_URL = re.compile(r"(https?://[^\s/]+|(?=/[^/\\]))\S*", re.IGNORECASE)
_SMALL_NUMBER = re.compile(r"-?\d{1,5}(\.\d+)?")


def typed_value(value: JsonValue, spec: FieldSpec, date_format: str | None = None) -> JsonValue:
    """Convert `value` to the field's type, or to None if it is blank.

    If it does not fit, this raises a ValueError whose message says what to write.
    """
    if spec.type == "text":
        return value
    if isinstance(value, list):
        return [typed_value(member, spec, date_format) for member in value]
    if not (text := value_text(value).strip()):
        return None
    match spec.type:
        case "number":
            return parse_number(text)
        case "integer":
            return _integer(text)
        case "boolean":
            return parse_boolean(text)
        case "date":
            moment = read_moment(text, date_format)
            return (moment.date() if moment.time() == time() else moment).isoformat()
        case "url":
            return _url(text)
        case "choice":
            return _choice(text, spec.values)


def read_moment(text: str, date_format: str | None = None) -> datetime:
    """Parse a date or a time. If it cannot be read, the ValueError says what to write."""
    if not date_format and _SMALL_NUMBER.fullmatch(text):
        raise ValueError("This is a number, not a time. Write a date such as 2024-01-31.")
    try:
        return parse_time(text, date_format)
    except ValueError as error:
        # A capture's query has a key for this, where these commands have a flag.
        raise ValueError(str(error).replace("`date_format`", "--date-format")) from None


def _integer(text: str) -> int:
    if not isinstance(number := parse_number(text), int):
        raise ValueError("Write a whole number, or declare the field a `number`.")
    return number


def _url(text: str) -> str:
    if not _URL.fullmatch(text):
        raise ValueError("Write an address that starts with https://, http:// or /.")
    return text


def _choice(text: str, values: tuple[str, ...]) -> str:
    if text in values:
        return text
    alike = [value for value in values if loosely(value) == loosely(text)]
    if len(alike) != 1:
        raise ValueError("Write one of the field set's `values`, or add this one to them.")
    return alike[0]
