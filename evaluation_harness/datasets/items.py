"""An item on its way into a dataset, and the id that it gets when it brings none."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.content import read_entries, read_inputs
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.hashing import canonical_json, digest, short
from evaluation_harness.store.names import id_fault
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import ItemOrigin
from evaluation_harness.tables.marks import DecimalMarks
from evaluation_harness.tables.text import with_line_feeds


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    input: JsonValue
    """None where it is unknown, as in some imported results."""
    fields: dict[str, JsonValue] = field(default_factory=dict)
    origin: ItemOrigin | None = None
    labels: Sequence[JsonValue] = ()
    """The labels that came in the same row of a table. Any one of them is right."""
    label_cell: JsonValue = field(default=None, compare=False)
    """What they were read from."""
    file: str = ""
    line: int | None = None
    """With `file`, where the item was read: for messages only."""
    marks: DecimalMarks | None = field(default=None, compare=False)
    """Shared by the items of one table, whose typed fields are read with its decimal mark."""

    def error(self, problem: str, remedy: str, detail: str = "") -> EvhError:
        quoted = ": ".join(filter(None, [f"item {self.id[:200]}", detail[:200]]))
        return EvhError(problem, remedy, file=self.file, line=self.line, detail=quoted)


def labels_in(cell: JsonValue) -> list[JsonValue]:
    """A cell's labels, trimmed and without repeats. Only a JSON list holds several."""
    if isinstance(cell, str):
        return [text] if (text := cell.strip()) else []
    members = cell if isinstance(cell, list) else [cell]
    trimmed = (label.strip() if isinstance(label, str) else label for label in members)
    return list({value_text(label): label for label in trimmed if value_text(label)}.values())


def may_be_input(body: JsonValue, sha256: str | None) -> bool:
    """Whether a stored item's hash is unknown, or is that of `body` with LF or CRLF line breaks."""
    return sha256 in (None, digest(body)) or any(
        sha256 == digest(with_line_breaks(body, end)) for end in ("\n", "\r\n")
    )


def with_line_breaks(body: JsonValue, end: str = "\n") -> JsonValue:
    """An input with `end` for each line break in its text, or in its columns' texts."""
    if isinstance(body, dict):
        return {name: with_line_breaks(part, end) for name, part in body.items()}
    return with_line_feeds(body).replace("\n", end) if isinstance(body, str) else body


def read_items(project: Project, dataset: Dataset) -> list[Item]:
    entries, inputs = read_entries(project, dataset), read_inputs(project, dataset)
    return [
        Item(entry["item"], body, entry["fields"], entry.get("origin"))
        for entry, body in zip(entries, inputs, strict=True)
    ]


def content_id(body: JsonValue) -> str:
    return f"i-{short(digest(body))}"


def with_content_ids(items: Sequence[Item]) -> list[Item]:
    """The items, where each one with an empty id gets one from its input. Golden tests freeze it.

    The prefix keeps a spreadsheet from reading the id as a number. Items of equal input are
    numbered in the order of their fields and then their labels, so position never counts.
    """
    twins: dict[str, list[int]] = defaultdict(list)
    for place, item in enumerate(items):
        if not item.id:
            twins[content_id(item.input)].append(place)
    named = list(items)
    for stem, places in twins.items():
        if len(places) > 1:
            places.sort(key=lambda at: canonical_json([items[at].fields, items[at].labels]))
        for number, place in enumerate(places, 1):
            named[place] = replace(items[place], id=stem if number == 1 else f"{stem}-{number}")
    return named


def check_ids(items: Sequence[Item]) -> None:
    seen: dict[str, Item] = {}
    for item in items:
        if fault := id_fault(item.id):
            raise item.error(f"this item's id {fault}", "Give it a short id on one line.")
        if first := seen.get(item.id):
            where = f"the one on line {first.line}" if first.line else "an earlier one"
            raise item.error(
                f"duplicate id: this item has the same id as {where}",
                "Give each item an id of its own, or remove one of the two.",
            )
        seen[item.id] = item
