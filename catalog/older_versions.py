"""Decide which datasets are older versions, which point to the items that others publish.

A chain of versions shares most of its items. Each version still has its pages and its explorer, but
a shared item's text is written only for the versions that are in use.
"""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from pydantic_core import to_json as encode

from evaluation_harness.views.privacy.columns import Items
from evaluation_harness.views.privacy.text import Guarded, Shown, shown_or
from evaluation_harness.views.shapes import DatasetView

from .item_tables import padded

_LATEST_IN_FULL = 2
"""How many of a chain's latest versions publish all their items, as any other dataset does."""


class OlderVersions:
    """The datasets that two later versions have replaced, and that no goal uses."""

    def __init__(
        self,
        datasets: Mapping[str, DatasetView],
        items: Mapping[str, Items],
        in_goals: Collection[str],
    ) -> None:
        self._items = items
        self.keys = cache(self._keys)
        earlier = {
            name: one.made_from.parent
            for name, one in datasets.items()
            if one.made_from.parent in datasets and not one.made_from.split
        }
        n_later = dict.fromkeys(datasets, 0)
        ends: dict[str, str] = {}
        for latest in sorted(datasets.keys() - earlier.values()):
            name, steps = earlier.get(latest), 1
            # Hand-edited files may name each other as parents in a loop.
            while name is not None and n_later[name] < steps <= len(datasets):
                n_later[name], ends[name] = steps, latest
                name, steps = earlier.get(name), steps + 1
        self._older = {n for n in datasets if n_later[n] >= _LATEST_IN_FULL and n not in in_goals}
        self.latest = {name: ends[name] for name in self._older}
        """For each older version, the end of the longest chain of versions that follows it."""
        self._in_chains = {n for n in datasets if n_later[n] or n in earlier} if self._older else ()
        self.order = sorted(datasets, key=lambda name: (name in self._older, n_later[name]))
        """Every dataset, with each older version after all those that it may point to."""

    def __contains__(self, name: str) -> bool:
        return name in self._older

    def _keys(self, name: str) -> list[bytes]:
        """Return a hash of all that is published of each item, or none outside a chain."""
        if name not in self._in_chains:
            return []
        items = self._items[name]
        fields = {key: own.value for key, own in items.fields.items() if isinstance(own, Shown)}
        # An item whose id is withheld is known by its row.
        names = [*items.ids.value, *range(len(items.ids.value), items.n_items)]
        texts: list[Guarded[list[Any]]] = [items.inputs, items.labels, items.notes, items.urls]
        columns = [names, *(shown_or(one, []) or [None] for one in texts), *fields.values()]
        rows = zip(*(padded(one, items.n_items) for one in columns), strict=True)
        return [hashlib.sha256(encode([list(fields), row])).digest()[:16] for row in rows]
