"""The model of a rules file, which turns the outcomes that production recorded into labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from evaluation_harness.store.conditions import has_value, value_text
from evaluation_harness.store.yamlfile import Authored, KeyFaultError
from evaluation_harness.tables.cells import parse_number

Outcome = Mapping[str, JsonValue]
_DAY = timedelta(days=1)


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _scalars(value: object) -> object:
    values = _as_list(value)
    if not values or any(isinstance(member, dict | list) for member in values):
        raise ValueError("expected a value, or a list of values of which any one will do")
    return values


_Scalar = str | float | bool | None
_Names = Annotated[list[str], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]
# A decimal in a condition stays as typed, so that 1.1 is not 1.10.
_Values = Annotated[
    list[str | int | bool | None],
    BeforeValidator(_scalars, json_schema_input_type=_Scalar | list[_Scalar]),
]
_Label = str | int | float | bool | list[JsonValue] | dict[str, JsonValue] | None
_Labels = Annotated[list[_Label], BeforeValidator(_as_list, json_schema_input_type=JsonValue)]


class Range(Authored):
    """A range of numbers, including both ends."""

    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _holds_something(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("a range needs `min`, `max` or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`, so nothing is in this range")
        return self

    def holds(self, value: JsonValue) -> bool:
        if (number := number_in(value)) is None:
            return False
        return (self.min is None or self.min <= number) and (self.max is None or number <= self.max)


class Rule(Authored):
    """A rule that labels or skips each record that meets all of its conditions."""

    when: dict[str, _Values] = Field(default_factory=dict)
    """Match only if each of these fields has the given value, or one of the listed values."""
    unless: dict[str, _Values] = Field(default_factory=dict)
    """Match only if none of these fields has the given value, or one of the listed values."""
    exists: _Names = Field(default_factory=list)
    absent: _Names = Field(default_factory=list)
    range: dict[str, Range] = Field(default_factory=dict)
    min_age_days: float | None = Field(default=None, ge=0)
    """Match only if the record was at least this many days old when it was captured."""
    label: _Labels | None = None
    """The label to give, or a list of labels of which any one is right."""
    skip: bool = False

    @model_validator(mode="after")
    def _labels_or_skips(self) -> Self:
        if self.skip == (self.label is not None):
            raise ValueError("a rule needs either `label` or `skip: true`, and not both")
        if self.label is not None and not (self.label and all(map(is_recorded, self.label))):
            raise KeyFaultError("a label cannot be empty", "label")
        return self

    @property
    def fields(self) -> list[str]:
        return [*self.when, *self.unless, *self.exists, *self.absent, *self.range]

    def matches(self, outcome: Outcome, age: timedelta | None) -> bool:
        return (
            all(_has_any(outcome.get(name), values) for name, values in self.when.items())
            and not any(_has_any(outcome.get(name), values) for name, values in self.unless.items())
            and all(is_recorded(outcome.get(name)) for name in self.exists)
            and not any(is_recorded(outcome.get(name)) for name in self.absent)
            and all(span.holds(outcome.get(name)) for name, span in self.range.items())
            and (self.min_age_days is None or (age is not None and age / _DAY >= self.min_age_days))
        )


class Rules(Authored):
    """An ordered list of rules that turn outcomes into labels. The first match wins."""

    description: str = ""
    decimal_mark: Literal[".", ","] | None = None
    """The decimal mark of the numbers that a `range` tests, if the outcomes do not show it."""
    rules: list[Rule] = Field(min_length=1)

    def first_match(self, outcome: Outcome, age: timedelta | None) -> int | None:
        return next((n for n, rule in enumerate(self.rules) if rule.matches(outcome, age)), None)


def is_recorded(value: JsonValue) -> bool:
    """Return whether a value is present. A blank cell or null is not, but zero and false are."""
    return value not in ([], {}) and bool(value_text(value).strip())


def number_in(value: JsonValue) -> float | None:
    try:
        return parse_number(value_text(value))
    except ValueError:
        return None


def _has_any(held: JsonValue, wanted: Sequence[JsonValue]) -> bool:
    trimmed = held.strip() if isinstance(held, str) else held
    return any(has_value(trimmed, value) for value in wanted)
