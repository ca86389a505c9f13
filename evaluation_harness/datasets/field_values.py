"""Reading a field's value as the type that its field set declares."""

from __future__ import annotations

import math
import re
from datetime import date, datetime
from decimal import Decimal

from pydantic import JsonValue

from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.fieldsets import FieldSpec

_NUMBER = re.compile(r"[-+]?(\d{1,100}(\.\d*)?|\.\d+)([eE][-+]?\d{1,3})?")
_URL = re.compile(r"(https?://[^\s/]+|(?=/[^/\\]))\S*", re.IGNORECASE)
_BOOLEANS = {
    **dict.fromkeys(["true", "yes", "y", "1"], True),
    **dict.fromkeys(["false", "no", "n", "0"], False),
}


def typed_value(value: JsonValue, spec: FieldSpec) -> JsonValue:
    """`value` as its type; None if blank. The message of a ValueError says what to write."""
    if spec.type == "text":
        return value
    if isinstance(value, list):
        return [typed_value(member, spec) for member in value]
    if not (text := value_text(value).strip()):
        return None
    match spec.type:
        case "number":
            return read_number(text)
        case "integer":
            return _integer(text)
        case "boolean":
            return _boolean(text)
        case "date":
            return _date(text)
        case "url":
            return _url(text)
        case "choice":
            return _choice(text, spec.values)


def read_number(text: str) -> int | float:
    """A whole number is an int however it was spelt, so that `3` and `3.0` hash alike."""
    text = text.strip().replace("−", "-")
    if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        raise ValueError(
            "Write a number such as 1234.5, with a point for decimals, "
            "and with no thousands separator or unit."
        )
    exact = Decimal(text)
    return int(exact) if exact == exact.to_integral_value() else float(text)


def _integer(text: str) -> int:
    if not isinstance(number := read_number(text), int):
        raise ValueError("Write a whole number, or declare the field a `number`.")
    return number


def _boolean(text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise ValueError("Write true or false, yes or no, or 1 or 0.")
    return _BOOLEANS[text.lower()]


def _date(text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        pass
    try:
        return datetime.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError("Write the date as YYYY-MM-DD, with a time after it or none.") from None


def _url(text: str) -> str:
    if not _URL.fullmatch(text):
        raise ValueError("Write an address that starts with https://, http:// or /.")
    return text


def _choice(text: str, values: tuple[str, ...]) -> str:
    if text in values:
        return text
    alike = [value for value in values if value.casefold() == text.casefold()]
    if len(alike) != 1:
        raise ValueError("Write one of the field set's `values`, or add this one to them.")
    return alike[0]
