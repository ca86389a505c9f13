"""Drafts a dataset from selected records of a capture. Only a record's body becomes the input."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from pydantic import JsonValue

from evaluation_harness.captures.records import (
    Captured,
    read_chain,
    require_scrubbed_alike,
    time_text,
)
from evaluation_harness.datasets.create import Draft, draft_dataset, read_parent
from evaluation_harness.datasets.fields import find_field, same_field
from evaluation_harness.datasets.items import Item, read_items
from evaluation_harness.datasets.matching import with_kept_line_breaks
from evaluation_harness.datasets.options import DatasetOptions
from evaluation_harness.dotted import at_path
from evaluation_harness.errors import EvhError
from evaluation_harness.store.captures import capture_chain
from evaluation_harness.store.conditions import loosely, matches, parse_where, value_text
from evaluation_harness.store.datasets import Dataset, MadeFrom, Selection
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import ItemOrigin
from evaluation_harness.tables.marks import DecimalMarks
from evaluation_harness.text.phrasing import count
from evaluation_harness.text.spelling import suggest

_UNDATED = datetime.max.replace(tzinfo=UTC)


def draft_from_capture(
    project: Project,
    name: str,
    capture: str,
    selection: Selection,
    options: DatasetOptions,
    parent_name: str | None,
    decimal_mark: str | None = None,
) -> tuple[Draft, str]:
    """Return the drafted dataset, and a sentence on what each step of the selection left out."""
    parent = read_parent(project, name, parent_name)
    require_scrubbed_alike(capture_chain(project, capture))
    records = list(read_chain(project, capture).values())
    if not records:
        raise EvhError(f"the capture `{capture}` holds no records", "Capture a wider window.")
    kept = read_items(project, parent) if parent else []
    items, left_out = _select(records, selection, kept)
    if options.fields:
        items = _with_named_fields(items, options, parent)
    items = with_kept_line_breaks(_with_marks(items, records, decimal_mark), kept)
    made_from = MadeFrom(kind="capture", parent=parent_name, capture=capture, selection=selection)
    steps = [f"{flag} left out {number:,}" for flag, number in left_out.items()]
    tally = "; ".join([f"Read {count(len(records), 'record')}", *steps]) + "."
    return draft_dataset(project, name, items, options, made_from), tally


def _with_marks(
    items: Sequence[Item], records: Sequence[Captured], decimal_mark: str | None
) -> list[Item]:
    """Give all the items one `DecimalMarks`.

    A capture keeps its cells as text, so their decimal mark is decided here, for the whole capture.
    """
    marks = DecimalMarks(decimal_mark, other_rows=lambda: map(_facts, records))
    return [replace(item, marks=marks) for item in items]


def _select(
    records: Sequence[Captured], selection: Selection, kept: Sequence[Item]
) -> tuple[list[Item], dict[str, int]]:
    chosen = _where(records, selection.where)
    left_out = {"--where": len(records) - len(chosen)} if selection.where else {}
    items = [_item(one) for one in chosen]
    ages = {one.record.id: one.record.created_at or _UNDATED for one in chosen}
    keys: dict[str, Callable[[Item], str]] = {}
    if selection.dedup:
        keys["--dedup"] = _exact_key if selection.dedup == "exact" else _text_key
    if selection.one_per:
        known = {name for one in records for name in one.record.fields}
        field = find_field(selection.one_per, known, "record")
        spellings = [field, *filter(None, [same_field(field, {n for i in kept for n in i.fields})])]
        keys["--one-per"] = lambda item: _first_value(item, spellings)
    for flag, key in keys.items():
        fewer = _one_for_each_key(items, key, kept, ages)
        left_out[flag], items = len(items) - len(fewer), fewer
    if not items:
        raise EvhError(
            "every record repeats an item that the parent already has",
            "There is nothing for a new version to add.",
        )
    return items, left_out


def _where(records: Sequence[Captured], conditions: Sequence[str]) -> Sequence[Captured]:
    if not conditions:
        return records
    facts = [_facts(one) for one in records]
    known = {name for one in facts for name in one}
    wanted: dict[str, list[str]] = {}
    for name, values in parse_where(conditions).items():
        field = _where_field(name, known) or _nested_field(name, facts)
        wanted.setdefault(field or find_field(name, known, "record"), []).extend(values)
    chosen = [one for one, held in zip(records, facts, strict=True) if matches(held, wanted)]
    if not chosen:
        hints = (
            f"{name}: {suggest(values[0], {value_text(one.get(name))[:80] for one in facts})}"
            for name, values in wanted.items()
        )
        raise EvhError(
            f"none of the {count(len(records), 'record')} meets --where",
            "Values are compared exactly, letter case included.",
            detail="\n".join(hints),
        )
    return chosen


def _where_field(name: str, known: Collection[str]) -> str | None:
    """Return the field that `--where` names, trying the outcome only if no field has the name."""
    return same_field(name, known) or same_field(f"outcome.{name}", known)


def _nested_field(path: str, facts: Sequence[dict[str, JsonValue]]) -> str | None:
    """Add each record's value at a dotted path to its facts. Return the path if any had one."""
    for one in facts:
        with suppress(LookupError):
            one[path] = at_path(one, path)
    return path if any(path in one for one in facts) else None


def _facts(captured: Captured) -> dict[str, JsonValue]:
    """Return everything in a record that `--where` can test: fields, outcome and labels."""
    record = captured.record
    facts: dict[str, JsonValue] = {f"outcome.{name}": v for name, v in record.outcome.items()}
    if isinstance(record.labels, dict):
        facts |= {f"labels.{name}": value for name, value in record.labels.items()}
    if record.labels:
        facts["labels"] = list(record.labels)
    return facts | record.fields


def _item(captured: Captured) -> Item:
    record = captured.record
    origin: ItemOrigin = {"capture": captured.capture.capture, "record": record.id}
    if record.created_at:
        origin["created_at"] = time_text(record.created_at)
    if record.url:
        origin["url"] = record.url
    return Item(record.id, record.body, record.fields, origin)


def _one_for_each_key(
    items: Sequence[Item],
    key: Callable[[Item], str],
    kept: Sequence[Item],
    ages: Mapping[str, datetime],
) -> list[Item]:
    """Keep the oldest item for each key that the parent lacks, and every item with an empty key."""
    chosen = {item.id for item in kept}
    as_replaced = {item.id: item for item in [*kept, *items] if item.id in chosen}
    taken = set(map(key, as_replaced.values()))
    for item in sorted(items, key=lambda item: (ages[item.id], item.id)):
        if item.id not in chosen and not ((value := key(item)) and value in taken):
            chosen.add(item.id)
            taken.add(value)
    return [item for item in items if item.id in chosen]


def _first_value(item: Item, spellings: Sequence[str]) -> str:
    return next((value_text(item.fields[n]).strip() for n in spellings if n in item.fields), "")


def _exact_key(item: Item) -> str:
    return digest(item.input)


def _text_key(item: Item) -> str:
    return digest(_plain(item.input))


def _plain(body: JsonValue) -> JsonValue:
    """Normalize a body's text, removing differences in letter case, spacing and Unicode form."""
    if isinstance(body, str):
        return loosely(body)
    if isinstance(body, dict):
        return {name: _plain(value) for name, value in body.items()}
    return [_plain(value) for value in body] if isinstance(body, list) else body


def _with_named_fields(
    items: Sequence[Item], options: DatasetOptions, parent: Dataset | None
) -> list[Item]:
    present = {name for item in items for name in item.fields}
    wanted = [*options.named_fields, *(parent.fields if parent else [])]
    for name in options.fields:
        find_field(name, present | set(parent.fields if parent else []), "record")
    names = {same_field(name, present) for name in wanted}
    return [
        Item(item.id, item.input, {n: v for n, v in item.fields.items() if n in names}, item.origin)
        for item in items
    ]
