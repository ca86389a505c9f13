"""Convert a view to JSON. A withheld part is omitted, and listed under `withheld` by category."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime
from functools import cache
from typing import Any

from pydantic import BaseModel

from evaluation_harness.views.later import Later
from evaluation_harness.views.privacy.text import Shown, Withheld


def to_json(view: object) -> Any:
    if view is None or isinstance(view, str | int | float):
        return view
    if isinstance(view, Shown):
        return to_json(view.value)
    if isinstance(view, list | tuple | Later):
        return list(map(to_json, view))
    if isinstance(view, Mapping):
        return {key: to_json(one) for key, one in view.items() if not isinstance(one, Withheld)}
    if isinstance(view, datetime):
        return view.isoformat().replace("+00:00", "Z")
    if isinstance(view, BaseModel):
        return view.model_dump(mode="json")
    if not is_dataclass(view):
        raise TypeError(f"a view cannot hold a {type(view).__name__}")
    kind: type = type(view)
    # Use the declared order: a view read from a copy may hold its fields in another order.
    parts = {name: getattr(view, name) for name in _field_names(kind)}
    withheld = dict(_withheld(parts))
    return to_json(parts) | ({"withheld": withheld} if withheld else {})


@cache
def _field_names(kind: type) -> tuple[str, ...]:
    return tuple(one.name for one in fields(kind))


def _withheld(parts: Mapping[str, object]) -> Iterable[tuple[str, str]]:
    for key, part in parts.items():
        if isinstance(part, Withheld):
            yield key, part.category
        elif isinstance(part, Mapping):
            yield from ((f"{key}.{inner}", category) for inner, category in _withheld(part))
