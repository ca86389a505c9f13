"""Keeps a YAML scalar as it was typed where text is expected, so `1.10` is not read as `1.1`."""

from __future__ import annotations

from dataclasses import dataclass
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel


@dataclass(frozen=True)
class Unquoted:
    """An unquoted number or boolean in YAML, with its spelling.

    Only the type of its key says whether it was meant as text.
    """

    value: bool | int | float
    text: str


def as_wanted(value: object, annotation: object) -> object:
    """Replace each `Unquoted` in `value` with the text or the value that `annotation` expects.

    Nested models convert their own keys.
    """
    options = options_of(annotation)
    if isinstance(value, Unquoted):
        return _scalar(value, options + _options_inside(options, list, tuple))
    if isinstance(value, list):
        wanted = _options_inside(options, list, tuple)
        return [as_wanted(member, wanted) for member in value]
    if isinstance(value, dict) and not any(map(_is_model, options)):
        wanted = _options_inside(options, dict)
        return {key: as_wanted(member, wanted) for key, member in value.items()}
    return value


def _scalar(scalar: Unquoted, options: list[Any]) -> object:
    """Return a scalar's value or its text, whichever the allowed types call for.

    If both are allowed, it is a number only if that loses no character.
    """
    value = scalar.value
    is_exact = isinstance(value, bool) or repr(value) == scalar.text
    return value if str not in options or (type(value) in options and is_exact) else scalar.text


def options_of(annotation: object) -> list[Any]:
    """Return the types that an annotation, or a list of annotations, allows."""
    if get_origin(annotation) is Annotated:
        return options_of(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return options_of(list(get_args(annotation)))
    if isinstance(annotation, list):
        return [option for member in annotation for option in options_of(member)]
    return [annotation]


def _options_inside(options: list[Any], *containers: type) -> list[Any]:
    """Return the allowed types of a list's members, or of a mapping's values."""
    position = -1 if dict in containers else 0
    return options_of([get_args(one)[position] for one in options if get_origin(one) in containers])


def _is_model(option: object) -> bool:
    return isinstance(option, type) and issubclass(option, BaseModel)
