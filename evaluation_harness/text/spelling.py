"""Suggest what was meant by a name that was probably mistyped."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from difflib import get_close_matches

_MOST_LISTED = 12


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or else lists the known names.

    It is empty if no names are known.
    """
    by_folded = {candidate.casefold(): candidate for candidate in sorted(known)}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean `{by_folded[close[0]]}`?"
    names = list(by_folded.values())
    more = ", …" if len(names) > _MOST_LISTED else "."
    return f"Choose from: {', '.join(names[:_MOST_LISTED])}{more}" if names else ""


def suggest_arm(name: str, known: Collection[str]) -> str:
    """Like `suggest`, but for the name of a matrix, point to the arms that it makes."""
    made = sorted(arm for arm in known if arm.startswith(f"{name}."))
    if len(made) > 1:
        return f"Did you mean one of `{name}.*`, such as `{made[0]}`?"
    return suggest(name, known)
