"""Draws a random sample of items for people to label."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from evaluation_harness.datasets.groups import group_keys
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.hashing import draw_position
from evaluation_harness.store.rows import Entry
from evaluation_harness.store.sheets import RandomDraw

DEFAULT_SEED = 0


def draw_items(
    dataset: Dataset, entries: Sequence[Entry], size: int, seed: int, labelled: Collection[str] = ()
) -> RandomDraw:
    """Draw whole groups in the seed's order, until they hold `size` items not in `labelled`."""
    groups: dict[str, list[str]] = {}
    for key, entry in zip(group_keys(dataset, entries), entries, strict=True):
        groups.setdefault(key, []).append(entry["item"])
    units, n_drawn = [], 0
    for key in sorted(groups, key=draw_position(seed)):
        if n_drawn >= size:
            break
        units.append(groups[key])
        n_drawn += sum(item not in labelled for item in groups[key])
    return RandomDraw(seed=seed, size=size, group_by=dataset.group_by, units=units)
