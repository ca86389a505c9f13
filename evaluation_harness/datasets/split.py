"""Splits a dataset into validation and test sets, keeping each group whole on one side."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from evaluation_harness.datasets.create import Draft, draft_dataset
from evaluation_harness.datasets.field_values import read_moment
from evaluation_harness.datasets.fields import find_field, same_field
from evaluation_harness.datasets.items import Item, read_items
from evaluation_harness.datasets.options import DatasetOptions
from evaluation_harness.errors import EvhError
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.datasets import Dataset, MadeFrom, Split, dataset_exists
from evaluation_harness.store.hashing import split_position
from evaluation_harness.store.names import check_name
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry
from evaluation_harness.text.phrasing import count

_FAR_FROM_SHARE = 0.15


@dataclass(frozen=True)
class Sides:
    """The two drafted datasets of a split, and any warnings about it."""

    validation: Draft
    test: Draft
    warnings: list[str]


def draft_split(
    project: Project,
    dataset: Dataset,
    *,
    share: float,
    by: Literal["hash", "time"],
    key: str | None,
    seed: int,
    time_field: str | None = None,
    date_format: str | None = None,
    prefix: str | None = None,
) -> Sides:
    """Draft the validation and test datasets, with about `share` of the items in test.

    Both are drafted before either is written, so that a refusal leaves nothing behind.
    """
    items = read_items(project, dataset)
    key = _key_field(dataset, key, by)
    if by == "hash":
        in_test = _by_hash(items, key, share, seed)
    else:
        time_field = _time_field(dataset, items, time_field, key, date_format)
        key = dataset.group_by if key == time_field else key
        times = {item.id: _time_of(item, time_field, date_format) for item in items}
        in_test = _by_time(items, key, share, times)
    if len(in_test) in (0, len(items)):
        raise EvhError(
            f"this split leaves {'validation' if in_test else 'test'} with no items",
            "Change --test or --seed, or choose a --key with more values.",
        )
    split = Split(
        side="test",
        test=share,
        by=by,
        key=key,
        seed=seed if by == "hash" else None,
        time_field=time_field,
    )
    validation, test = (
        _draft_side(project, dataset, prefix, side, [i for i in items if (i.id in in_test) == keep])
        for side, keep in [(split.model_copy(update={"side": "validation"}), False), (split, True)]
    )
    return Sides(validation, test, _warnings(dataset, validation.entries, test.entries, share))


def _key_field(dataset: Dataset, named: str | None, by: str) -> str | None:
    """Return the field that keeps items on the same side, or None to use the item's id."""
    if named and not same_field(named, dataset.fields):
        if same_field(named, ["id", "item"]):
            return None
        if by == "time" and same_field(named, ["created_at"]):
            return dataset.group_by
    return find_field(named, dataset.fields) if named else dataset.group_by


def _key_of(item: Item, key: str | None) -> str:
    """Return the item's value for the key, or its id if it has none, making it its own group."""
    return (value_text(item.fields.get(key)) if key else "") or item.id


def _by_hash(items: Sequence[Item], key: str | None, share: float, seed: int) -> set[str]:
    position = split_position(seed)
    return {item.id for item in items if position(_key_of(item, key)) < share}


def _by_time(
    items: Sequence[Item], key: str | None, share: float, times: Mapping[str, datetime]
) -> set[str]:
    """Return the test ids: those of the newest groups, as many as come nearest to the share.

    A group's time is that of its newest item.
    """
    groups: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        groups[_key_of(item, key)].append(item)
    newest = {name: max(times[i.id] for i in group) for name, group in groups.items()}
    in_test: set[str] = set()
    # Validation always keeps the oldest group, and test always gets the newest.
    for name in sorted(groups, key=lambda name: (newest[name], name), reverse=True)[:-1]:
        if in_test and len(in_test) + len(groups[name]) / 2 > share * len(items):
            break
        in_test.update(item.id for item in groups[name])
    return in_test


def _time_field(
    dataset: Dataset,
    items: Sequence[Item],
    named: str | None,
    key: str | None,
    date_format: str | None,
) -> str | None:
    """Return the field that holds each item's time, or None to use the time of its record."""
    if named:
        return find_field(named, dataset.fields)
    if key and key != dataset.group_by and _holds_times(items, key, date_format):
        return key
    if any(item.origin and "created_at" in item.origin for item in items):
        return None
    if created_at := same_field("created_at", dataset.fields):
        return created_at
    dates = [name for name, spec in dataset.fields.items() if spec.type == "date"]
    if len(dates) != 1:
        raise EvhError(
            f"it is not known when the items of `{dataset.dataset}` were created",
            "Name the field that says so with --time-field, or split `--by hash`.",
        )
    return dates[0]


def _time_text(item: Item, field: str | None) -> str:
    if field:
        return value_text(item.fields.get(field)).strip()
    return item.origin.get("created_at", "") if item.origin else ""


def _holds_times(items: Sequence[Item], field: str, date_format: str | None) -> bool:
    """Return whether a field's values are all times.

    Bare digits do not count, since a key such as a customer's number would pass for an epoch time.
    """
    texts = {_time_text(item, field) for item in items} - {""}
    try:
        return bool(texts) and all(not t.isdigit() and read_moment(t, date_format) for t in texts)
    except ValueError:
        return False


def _time_of(item: Item, field: str | None, date_format: str | None) -> datetime:
    where = f"in the field `{field}`" if field else "in its record"
    if not (text := _time_text(item, field)):
        raise item.error(f"an item has no time {where}", "Give it one, or split `--by hash`.")
    try:
        return read_moment(text, date_format)
    except ValueError as error:
        raise item.error(f"an item's time {where} cannot be read", str(error), text) from None


def _draft_side(
    project: Project, dataset: Dataset, prefix: str | None, split: Split, items: Sequence[Item]
) -> Draft:
    name = check_name(f"{prefix or dataset.dataset}_{split.side}", "dataset")
    made_from = MadeFrom(kind="split", parent=dataset.dataset, split=split)
    try:
        return draft_dataset(project, name, items, DatasetOptions(), made_from)
    except EvhError as error:
        if error.file or not dataset_exists(project, name):
            raise
        remedy = "A dataset never changes. Name this split otherwise, with --prefix."
        raise EvhError(error.problem, remedy) from None


def _warnings(
    dataset: Dataset, validation: Sequence[Entry], test: Sequence[Entry], share: float
) -> list[str]:
    def on_both_sides(value: Callable[[Entry], str | None]) -> int:
        return len(set(filter(None, map(value, validation))) & set(map(value, test)))

    warnings = []
    if abs(len(test) / dataset.n_items - share) > _FAR_FROM_SHARE:
        warnings.append(
            f"Test has {len(test) / dataset.n_items:.0%} of the items, far from {share:.0%}: "
            "there are few items, or few groups."
        )
    if twins := on_both_sides(lambda entry: entry["sha256"]):
        warnings.append(f"Both sides hold {count(twins, 'identical input')}, under different ids.")
    if (field := dataset.group_by) and (
        cut := on_both_sides(lambda entry: value_text(entry["fields"].get(field)))
    ):
        warnings.append(f"--key cuts {count(cut, 'group')} of `{field}` across the two sides.")
    return warnings
