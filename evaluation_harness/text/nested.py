"""Find or change each string inside a JSON value."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Return a copy of `value` with `change` applied to each string, but not to keys."""
    if isinstance(value, dict):
        return {key: map_strings(member, change) for key, member in value.items()}
    if isinstance(value, list):
        return [map_strings(member, change) for member in value]
    return change(value) if isinstance(value, str) else value


def strings_in(value: object) -> Iterator[str]:
    """Yield every string in a JSON value, including the keys of its objects."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from strings_in(member)
