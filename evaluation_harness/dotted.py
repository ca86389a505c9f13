"""Look up parts of JSON values by dotted path, such as `choices.0.text` or `choices[0].text`.

`messages[-1]` is the last member of a list, and `messages[:-1]`, at a path's end, all the others. A
key may hold dots itself, as in `attributes.gen_ai.request.model`. Where a path can be read in two
ways, a key that is the whole path comes first, and otherwise the shortest key that leads somewhere.
A key in brackets and quotation marks is always one step: `attributes["gen_ai.request"].model`.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

Keys = tuple[Any, ...]
"""The steps to a part of a value: a key for each object, and an index or a range for each list."""

_INDEX = re.compile(r"\[(\d+)\]")
MEMBERS = re.compile(r"-?\d{1,18}|(-?\d{1,18})?:(-?\d{1,18})?")
"""The pattern of a step into a list: an index or a slice."""
_BRACKETED = re.compile(rf"""\[({MEMBERS.pattern}|"[^"]*"|'[^']*')\](?=[.\[]|\Z)""")
_END_OF_KEY = re.compile(r"[.\[]|\Z")


def at_path(value: Any, path: str) -> Any:
    """Return the value at `path`, or raise LookupError. A null that is present is a value."""
    if isinstance(value, dict) and path in value:
        return value[path]
    part = value
    for step in _plain_steps(path):
        if isinstance(part, dict) and step in part:
            part = part[step]
        elif isinstance(part, list) and step.isdecimal() and int(step) < len(part):
            part = part[int(step)]
        else:
            return locate(value, path)[1]
    return part


def locate(value: Any, path: str) -> tuple[Keys, Any]:
    """Return the steps to the value at `path` and the value itself, or raise LookupError."""
    if isinstance(value, dict) and path in value:
        return (path,), value[path]
    found = _search(value, path[1:] or ".") if path.startswith("$") else None
    if found := found or _search(value, path or "."):
        return found
    raise LookupError(path)


@lru_cache(maxsize=4096)
def first_keys(path: str) -> tuple[tuple[str, str], ...]:
    """Return each key that `path` may start with, shortest first, with the rest of the path."""
    path = path.removeprefix(".")
    if found := _BRACKETED.match(path):
        key = found[1] if MEMBERS.fullmatch(found[1]) else found[1][1:-1]
        return ((key, path[found.end() :]),)
    return tuple((path[: end.start()], path[end.start() :]) for end in _END_OF_KEY.finditer(path))


def steps_of(path: str) -> tuple[str, ...]:
    """Split a path into keys without a value to guide it. Only brackets keep a dot in a key."""
    steps: list[str] = []
    while path:
        step, path = first_keys(path)[0]
        if not step and path.startswith("["):
            return (*steps, path)
        steps.append(step)
    return tuple(steps)


def without(value: Any, keys: Keys) -> Any:
    """Return a copy of an object without the part at `keys`. A list is never changed."""
    if not isinstance(value, dict) or keys[0] not in value:
        return value
    key, deeper = keys[0], keys[1:]
    rest = dict(value)
    if deeper:
        rest[key] = without(rest[key], deeper)
    if not deeper or rest[key] == {}:
        del rest[key]
    return rest


def leaves(members: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Flatten nested objects into a mapping from each dotted path to its value."""
    found: dict[str, Any] = {}
    for key, value in members.items():
        has_members = value and isinstance(value, dict)
        found |= leaves(value, f"{prefix}{key}.") if has_members else {prefix + key: value}
    return found


@lru_cache(maxsize=4096)
def _plain_steps(path: str) -> list[str]:
    """Split a path in the usual way, in which every dot ends a key."""
    return _INDEX.sub(r".\1", path.removeprefix("$")).removeprefix(".").split(".")


def _search(value: Any, path: str) -> tuple[Keys, Any] | None:
    if not path:
        return (), value
    key: str | int
    for step, rest in first_keys(path):
        if isinstance(value, dict) and step in value:
            key = step
        elif not (isinstance(value, list) and MEMBERS.fullmatch(step)):
            continue
        elif ":" in step:
            cut = slice(*(int(end) if end else None for end in step.split(":")))
            return None if rest else ((range(len(value))[cut],), value[cut])
        elif -len(value) <= int(step) < len(value):
            key = int(step) % len(value)
        else:
            continue
        if found := _search(value[key], rest):
            return (key, *found[0]), found[1]
    return None
