"""`Item`, the form of an item before it is stored, and the ids of items that come without one."""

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
    """An item as it was read from its source, before it is stored in a dataset."""

    id: str
    input: JsonValue
    """What an arm is given. None if it is unknown, as in some imported results."""
    fields: dict[str, JsonValue] = field(default_factory=dict)
    origin: ItemOrigin | None = None
    labels: Sequence[JsonValue] = ()
    """The labels that came in the same row of a table. Any one of them is right."""
    label_cell: JsonValue = field(default=None, compare=False)
    """The table cell that `labels` was read from."""
    file: str = ""
    line: int | None = None
    """Together with `file`: where the item was read. It is used only in messages."""
    marks: DecimalMarks | None = field(default=None, compare=False)
    """The decimal mark for reading typed fields, which all the items of one table share."""

    def error(self, problem: str, remedy: str, detail: str = "") -> EvhError:
        """Return an error that names this item, and the file and line that it came from."""
        quoted = ": ".join(filter(None, [f"item {self.id[:200]}", detail[:200]]))
        return EvhError(problem, remedy, file=self.file, line=self.line, detail=quoted)


def labels_in(cell: JsonValue) -> list[JsonValue]:
    """Return a cell's labels, trimmed and without repeats. Only a JSON list holds several."""
    if isinstance(cell, str):
        return [text] if (text := cell.strip()) else []
    members = cell if isinstance(cell, list) else [cell]
    trimmed = (label.strip() if isinstance(label, str) else label for label in members)
    return list({value_text(label): label for label in trimmed if value_text(label)}.values())


def may_be_input(body: JsonValue, sha256: str | None) -> bool:
    """Return whether `body` may be the input of a stored item with this hash.

    It may if the hash is unknown, or is that of `body` with either LF or CRLF line breaks.
    """
    return sha256 in (None, digest(body)) or any(
        sha256 == digest(with_line_breaks(body, end)) for end in ("\n", "\r\n")
    )


def with_line_breaks(body: JsonValue, end: str = "\n") -> JsonValue:
    """Return an input with `end` for each line break in its text, or in its columns' texts."""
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
    """Give each item that has an empty id one made from the hash of its input.

    Golden tests freeze these ids. The prefix keeps a spreadsheet from reading one as a number.
    Items with equal inputs are numbered in the order of their fields and then their labels, so
    their position in the table never matters.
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
    """Raise if any item's id is invalid, or is shared with another item."""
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
