"""Build the tables of a dataset's items that the explorer and search load."""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue
from pydantic_core import to_json as encode

from evaluation_harness.store.conditions import value_text
from evaluation_harness.views.items.answers import readable
from evaluation_harness.views.items.item import item_view
from evaluation_harness.views.items.profile import label_text
from evaluation_harness.views.privacy.columns import Items
from evaluation_harness.views.privacy.text import Shown, shown_or
from evaluation_harness.views.serial import to_json

from .bulk import PAGE_ROWS_LIVE
from .cutting import cut_past, preview
from .shards import Cells, Table, Writing, table_files
from .shared_rows import Sharing

_SHARD_BYTES = 45_000
_ID_SHARD_BYTES = 20_000
_IDS_A_BUCKET = 50
_FIRST_VIEW_BYTES = 22_000
_INPUT_PREVIEW_BYTES = 280
_LABEL_PREVIEW_BYTES = 120
_MOST_BYTES_A_CHARACTER = 4
_ARGUMENT_KEYS = {"arguments", "args", "kwargs"}


@dataclass(frozen=True)
class ItemTables:
    """The names of a dataset's tables, and the previews that static pages need too."""

    whole: str
    searched: str
    """The table that search reads. An older version's has only the items that it published."""
    n_searched: int
    previews: Table
    ids: str
    """The table of ids and their rows, in hash buckets so that finding an item loads little."""
    fields: str
    """The table of each field's values as text, for filtering."""
    field_names: list[str]
    preview_columns: dict[str, list[str | None]]
    """The `item` column, and the `input` and `label` columns if some item has a value."""


class WholeValues:
    """Encodes columns of users' values for a script to read, and records which values were cut.

    A string stays as it is. Any other value is sent as `{"json": its text}`, since a script would
    round a long integer, reorder keys, and lose a key named `__proto__`.
    """

    def __init__(self, n_cells: int, longest: int) -> None:
        self._n_cells, self._longest = n_cells, longest
        self._cut: dict[int, list[str]] = {}

    def column(self, name: str, values: Sequence[Any] | Mapping[int, Any]) -> list[Any]:
        """Return the values as an encoded column, which is empty if there are none.

        `values` is a sequence, which may end early, or a mapping by place.
        """
        if isinstance(values, Mapping):
            values = [values.get(place) for place in range(self._n_cells)] if values else []
        kinds = set(map(type, values))
        if kinds <= {type(None)}:
            return []
        if kinds != {str} or max(map(len, values)) * _MOST_BYTES_A_CHARACTER > self._longest:
            values = [self._cell(name, place, one) for place, one in enumerate(values)]
        return padded(values, self._n_cells)

    def cut(self) -> list[list[str] | None]:
        """Return, for each place, the names of the columns that were cut there."""
        return [self._cut.get(place) for place in range(self._n_cells)] if self._cut else []

    def _cell(self, name: str, place: int, whole: Any) -> Any:
        if (value := cut_past(whole, self._longest)) is not whole:
            self._cut.setdefault(place, []).append(name)
        is_plain = value is None or isinstance(value, str)
        return value if is_plain else {"json": encode(value).decode()}


def padded(values: Sequence[Any], n_cells: int) -> list[Any]:
    """Pad a column of named items' cells with None for the unnamed rows that follow."""
    return [*values[:n_cells], *[None] * (n_cells - len(values))] if values else []


def kinds_of_rows(n_rows: int) -> list[tuple[str, int]]:
    """Return a sample row for named items and one for unnamed items.

    The same parts are withheld from all named rows, which come first. The same holds for all the
    remaining rows.
    """
    return [("named", 0), ("unnamed", n_rows - 1)]


def withheld_in(record: object) -> object:
    """Return the parts that are withheld from a record, as its JSON lists them."""
    return to_json(record).get("withheld", {})


def item_tables(items: Items, longest: int, sharing: Sharing | None = None) -> Writing[ItemTables]:
    """Yield the files of a dataset's tables, and return how to find them."""
    n_rows, ids = items.n_items, items.ids.value
    inputs, labels = shown_or(items.inputs, []), shown_or(items.labels, [])
    fields = {name: own.value for name, own in items.fields.items() if isinstance(own, Shown)}
    values = WholeValues(n_rows, longest)
    whole: dict[str, Cells] = {
        "item": padded(ids, n_rows),
        "input": values.column("input", inputs),
        "label": values.column(
            "label",
            [own[0] if own and len(own) == 1 else label_text(own) or None for own in labels],
        ),
        "note": values.column("note", shown_or(items.notes, [])),
        "url": values.column("url", shown_or(items.urls, [])),
        "fields": {name: values.column(f"fields.{name}", own) for name, own in fields.items()},
        "cut": values.cut(),
    }
    brief = {
        "item": ids,
        "input": [preview(_gist(one) or readable(one), _INPUT_PREVIEW_BYTES) for one in inputs],
        "label": [
            preview(_gist(own and own[0]) or _label_gist(own), _LABEL_PREVIEW_BYTES)
            for own in labels
        ],
    }
    previews = {name: padded(own, n_rows) for name, own in brief.items() if any(own)}
    texts = {n: [cut_past(value_text(one), longest) for one in own] for n, own in fields.items()}
    about = {kind: withheld_in(item_view(items, row)) for kind, row in kinds_of_rows(n_rows)}
    write = (sharing or Sharing()).table_files
    in_full = yield from write("whole", whole, n_rows, _SHARD_BYTES, about=about)
    first_view = {"first_rows": PAGE_ROWS_LIVE, "first_bytes": _FIRST_VIEW_BYTES}
    in_brief = yield from write("previews", previews, n_rows, _SHARD_BYTES, **first_view)
    return ItemTables(
        whole=in_full.table.name,
        searched=in_full.own.name if in_full.own else "",
        n_searched=sum(row < len(ids) for row in in_full.own_rows),
        previews=in_brief.table,
        ids=(yield from _id_table(ids)).name,
        fields=(yield from write("fields", texts, n_rows, _SHARD_BYTES)).table.name,
        field_names=list(fields),
        preview_columns=previews,
    )


def _label_gist(labels: list[JsonValue] | None) -> str:
    """Return labels as text for a cell. A list is spaced out, so that it wraps between members."""
    is_list = labels and len(labels) == 1 and isinstance(labels[0], list)
    return readable(labels[0]) if labels and is_list else label_text(labels)


def _gist(value: object) -> str:
    """Summarise a list of messages by their text, or a list of tool calls by their tools' names."""
    if not (isinstance(value, list) and all(isinstance(one, dict) for one in value)):
        return ""
    if all("role" in one and isinstance(one.get("content"), str) for one in value):
        # The system message is mostly the same for every item.
        said = [one for one in value if one["role"] != "system"] or value
        return "\n".join(f"{one['role']}: {one['content']}" for one in said)
    if all(isinstance(one.get("name"), str) and one.keys() & _ARGUMENT_KEYS for one in value):
        return ", ".join(f"{one['name']}(…)" for one in value)
    return ""


def _id_table(ids: Sequence[str]) -> Writing[Table]:
    rows: list[list[int]] = [[] for _ in range(1 + len(ids) // _IDS_A_BUCKET)]
    for row, item in enumerate(ids):
        rows[zlib.crc32(item.encode()) % len(rows)].append(row)
    buckets: dict[str, Cells] = {"ids": [[ids[row] for row in own] for own in rows], "rows": rows}
    return (yield from table_files(buckets, len(rows), _ID_SHARD_BYTES))
