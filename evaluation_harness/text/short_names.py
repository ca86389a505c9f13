"""Shorten names so that a reader can still tell them apart."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile

from evaluation_harness.text.graphemes import grapheme_start
from evaluation_harness.text.phrasing import grouped

_WORD = re.compile(r"[-_/ ,=:@+]?[^-_/ ,=:@+]+|.", re.DOTALL)


def middle_cut(text: str, most: int) -> str:
    """Cut text to at most `most` characters, keeping both ends with `…` between them."""
    if len(text) <= most:
        return text
    head = grapheme_start(text, (most - 1) // 2)
    tails = range(len(text) - (most - 1 - head), len(text))
    tail = next((at for at in tails if grapheme_start(text, at) == at), len(text))
    return f"{text[:head]}…{text[tail:]}"


def short_names(names: Iterable[str], most: int) -> dict[str, str]:
    """Map each name to a distinct short form of at most `most` characters.

    A name keeps both its ends, or else the part in which it differs from similar names. A name that
    cannot be told apart in so little room stays whole.
    """
    short = {name: middle_cut(name, most) for name in names}
    # Names that begin alike are one family, whose members may also differ at their ends.
    for family in grouped((name, own.partition("…")[0]) for name, own in short.items()).values():
        if len({short[name] for name in family}) < len(family):
            short |= _by_difference(family, most)
    times = Counter([*short.values(), *(name for name in short if short[name] != name)])
    return {name: own if times[own] == 1 else name for name, own in short.items()}


def _by_difference(names: list[str], most: int) -> dict[str, str]:
    """Shorten names to the words in which they differ, after as much of their start as fits."""
    words = {name: _WORD.findall(name) for name in names}
    counts = [Counter(own) for own in words.values()]
    shared = {word for word, n in counts[0].items() if all(own[word] == n for own in counts)}
    parts = {
        name: re.sub("…+", "…", "".join("…" if word in shared else word for word in own))
        for name, own in words.items()
    }
    room, first = max(most - max(map(len, parts.values())), 0), names[0]
    n_shared = len("".join(takewhile(shared.__contains__, words[first])))
    head = first[: grapheme_start(first, min(room, n_shared, len(first) - 1))]
    return {name: middle_cut(head + part, most) for name, part in parts.items()}
