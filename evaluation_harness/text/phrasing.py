"""Put counts, lists and commands into words for messages and pages."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence
from typing import TypeVar

Key = TypeVar("Key")


def count(number: int, noun: str, plural: str = "") -> str:
    """Format a count with its noun: `1 item`, `3,080 items`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(words: Iterable[str], joint: str = "and") -> str:
    """Join words as a list: `a`, `a and b`, `a, b and c`."""
    *first, last = list(words) or [""]
    return f"{', '.join(first)} {joint} {last}" if first else last


def some_of(names: Sequence[str], most: int = 3) -> str:
    """List the first few names and count the rest: `a, b, c and 2 others`."""
    more = [count(len(names) - most, "other")] if len(names) > most else []
    return listed([*names[:most], *more])


def grouped(pairs: Iterable[tuple[str, Key]]) -> dict[Key, list[str]]:
    """Group (name, key) pairs by key, so that one sentence can cover several names."""
    groups: dict[Key, list[str]] = {}
    for name, key in pairs:
        groups.setdefault(key, []).append(name)
    return groups


def evh_command(*words: str) -> str:
    """Format an `evh` command in backticks, quoted so that it can be pasted into a shell."""
    return f"`evh {shlex.join(words)}`"


def excerpt(names: Sequence[str], most: int = 20) -> str:
    """List the first few names, one on each line, and then say how many more there are."""
    more = [f"… and {len(names) - most:,} more"] if len(names) > most else []
    return "\n".join([*names[:most], *more])


def item_example(item: str, detail: str = "") -> str:
    """Name one item as an example of a fault, with the start of any detail."""
    return f"item {item}: {detail[:300]}" if detail else f"item {item}"
