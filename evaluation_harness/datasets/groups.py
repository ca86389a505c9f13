"""Says which items belong to the same group, for both intervals and random draws."""

from __future__ import annotations

from collections.abc import Sequence

from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.rows import Entry


def group_keys(dataset: Dataset, entries: Sequence[Entry]) -> list[str]:
    """Return each item's group key. An item with no `group_by` value is a group of its own."""
    field = dataset.group_by
    values = ("" if field is None else value_text(one["fields"].get(field)) for one in entries)
    return [
        f"group:{value}" if value else f"item:{entry['item']}"
        for entry, value in zip(entries, values, strict=True)
    ]
