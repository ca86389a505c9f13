"""Counts and lists, as sentences spell them."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence
from typing import TypeVar

Key = TypeVar("Key")


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 item`, `3,080 items`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(words: Iterable[str], joint: str = "and") -> str:
    """`a`, `a and b`, `a, b and c`."""
    *first, last = list(words) or [""]
    return f"{', '.join(first)} {joint} {last}" if first else last


def some_of(names: Sequence[str], most: int = 3) -> str:
    """`a, b, c and 2 others`."""
    more = [count(len(names) - most, "other")] if len(names) > most else []
    return listed([*names[:most], *more])


def grouped(pairs: Iterable[tuple[str, Key]]) -> dict[Key, list[str]]:
    """Names by what is said of them, so that one sentence serves for several."""
    groups: dict[Key, list[str]] = {}
    for name, key in pairs:
        groups.setdefault(key, []).append(name)
    return groups


def evh_command(*words: str) -> str:
    """A command for a sentence, ready to be pasted into a shell."""
    return f"`evh {shlex.join(words)}`"


def excerpt(names: Sequence[str], most: int = 20) -> str:
    """The first few names, a line each, and how many more there are."""
    more = [f"… and {len(names) - most:,} more"] if len(names) > most else []
    return "\n".join([*names[:most], *more])


def item_example(item: str, detail: str = "") -> str:
    """One item that shows a fault, with the start of whatever more is known."""
    return f"item {item}: {detail[:300]}" if detail else f"item {item}"
