"""Recognizes a parent's items in a new table, so a version does not duplicate or replace them.

An item that keeps its id and input keeps its labels and its paid outputs. The first release stored
CRLF inside cells, and a workbook's values without their formats, so its items do not match exactly
and must be searched for.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import count

from evaluation_harness.datasets.items import Item, content_id, with_line_breaks
from evaluation_harness.store.conditions import value_text
from evaluation_harness.tables.header import column_key


def with_kept_line_breaks(items: Sequence[Item], kept: Sequence[Item]) -> list[Item]:
    """Return the items, using the parent's input where it differs only by CRLF line breaks."""
    old_items = {old.id: old for old in kept}
    return [
        replace(item, input=old.input, origin=old.origin)
        if (old := old_items.get(item.id))
        and old.input != item.input
        and with_line_breaks(old.input) == item.input
        else item
        for item in items
    ]


def with_kept_ids(
    items: Sequence[Item], verbatim: Sequence[Item], kept: Sequence[Item]
) -> list[Item]:
    """Return the items, with the ids that the parent gave to the same rows.

    `verbatim` is the same table as the first release read it.
    """
    named = _with_kept_content_ids(items, kept)
    old_items, taken = {old.id: old for old in kept}, {item.id for item in named}
    as_first_read = {item.line: item for item in verbatim}
    for place, item in enumerate(named):
        first = as_first_read.get(item.line)
        if first and item.id not in old_items and first.id not in taken:
            old = old_items.get(first.id)
            if old and old.input in (first.input, item.input):
                named[place] = replace(item, id=old.id)
                taken.add(old.id)
    return named


def _with_kept_content_ids(items: Sequence[Item], kept: Sequence[Item]) -> list[Item]:
    """Give items whose ids come from their inputs the ids that they have in the parent.

    Rows with equal inputs are told apart by their fields, wherever added rows fall among them.
    """
    old_twins, named = _by_content(kept), list(items)
    taken = {old.id for old in kept}
    for stem, places in _by_content(items).items():
        olds = [kept[place] for place in old_twins.get(stem, [])]
        if not olds:
            continue
        for item, place in zip(_paired([items[at] for at in places], olds), places, strict=True):
            new_id = item.id if item else next(_free_ids(stem, taken))
            named[place] = replace(items[place], id=new_id)
            taken.add(new_id)
    return named


def _by_content(items: Sequence[Item]) -> dict[str, list[int]]:
    """Group the indexes of items whose ids come from their inputs, by input, in order of id."""
    twins: dict[str, list[int]] = {}
    for place, item in enumerate(items):
        if item.id.startswith("i-") and item.id.startswith(content_id(item.input)):
            twins.setdefault(content_id(with_line_breaks(item.input)), []).append(place)
    for places in twins.values():
        places.sort(key=lambda at: (len(items[at].id), items[at].id))
    return twins


def _paired(news: Sequence[Item], olds: Sequence[Item]) -> list[Item | None]:
    """Pair each new item with the old one that has the same fields, or else with a leftover."""
    if len(news) == len(olds) == 1:
        return [olds[0]]
    # A typed field is stored in another spelling than its cell's, so only text can be compared.
    shared = {column_key(name) for name in news[0].fields} & {
        column_key(name) for name, value in olds[0].fields.items() if isinstance(value, str)
    }
    waiting: dict[frozenset[tuple[str, str]], list[Item]] = {}
    for old in reversed(olds):
        waiting.setdefault(_facts(old, shared), []).append(old)
    pairs = [alike.pop() if (alike := waiting.get(_facts(new, shared))) else None for new in news]
    used = {old.id for old in pairs if old}
    left_over = (old for old in olds if old.id not in used)
    return [old or next(left_over, None) for old in pairs]


def _facts(item: Item, names: Collection[str]) -> frozenset[tuple[str, str]]:
    return frozenset(
        (column_key(name), value_text(with_line_breaks(value)).strip())
        for name, value in item.fields.items()
        if column_key(name) in names
    )


def _free_ids(stem: str, taken: Collection[str]) -> Iterator[str]:
    return (name for number in count(2) if (name := f"{stem}-{number}") not in taken)
