"""Map a file's columns to the parts of a record, for the `jsonl` and `tsv` importers."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from pydantic import Field

from evaluation_harness.captures.builtin import Query
from evaluation_harness.captures.checking import checked_id
from evaluation_harness.dotted import at_path
from evaluation_harness.errors import EvhError
from evaluation_harness.tables.cells import parsed, trimmed_fields
from evaluation_harness.tables.header import column_key
from evaluation_harness.tables.nested import part_of
from evaluation_harness.tables.options import Quoting
from evaluation_harness.tables.times import parse_time

Names = str | list[str]
_OPTIONAL = ("created_at", "fields", "outcome", "url", "labels")
_ABSENT: Any = object()


class FileQuery(Query):
    """The query of a file importer: which files to read, how, and which column holds what."""

    path: Names
    id: str = "id"
    body: Names = Field(default="body", min_length=1)
    created_at: str = "created_at"
    fields: Names = "fields"
    outcome: Names = "outcome"
    url: str = "url"
    labels: str = "labels"
    delimiter: str | None = None
    encoding: str | None = None
    quoting: Quoting | None = None
    sheet: str | None = None
    date_format: str | None = None

    @property
    def patterns(self) -> list[str]:
        return _as_list(self.path)

    @property
    def required(self) -> list[str]:
        return [self.id, *_as_list(self.body)]

    @property
    def optional(self) -> list[str]:
        return [name for key in _OPTIONAL for name in _as_list(getattr(self, key))]


class RecordColumns:
    """Builds records from rows, using the columns that a `FileQuery` names."""

    def __init__(self, query: FileQuery, system: str) -> None:
        self.query = query
        self._system = system
        self._tidied = trimmed_fields if system == "tsv" else dict[str, Any]
        named = query.model_fields_set.intersection(_OPTIONAL)
        self.unseen = {name for key in named for name in _as_list(getattr(query, key))}
        """The columns that the query names, and that no row has had so far."""

    def look_over(self, row: Mapping[str, Any]) -> None:
        """Remove from `unseen` the columns that this row has."""
        self.unseen -= {name for name in self.unseen if _cell(row, name) is not _ABSENT}

    def id_of(self, row: Mapping[str, Any]) -> str:
        value = _required(row, self.query.id, "id")
        return checked_id(value.strip() if isinstance(value, str) else value)

    def time_in_window(self, row: Mapping[str, Any]) -> datetime:
        """Return the row's time for a check against the window, raising if it has none."""
        if (time := self._time(row)) is None:
            raise EvhError(
                f"this record has no time in `{self.query.created_at}`, and a window needs one",
                "Name the column as the query's `created_at`, or leave out `since` and `until`.",
            )
        return time

    def record(self, record_id: str, row: Mapping[str, Any]) -> dict[str, Any]:
        query = self.query
        if isinstance(query.body, str):
            body = _required(row, query.body, "body")
        else:
            body = {name: _value(row, name) for name in query.body}
            if all(part is None for part in body.values()):
                _required(row, query.body[0], "body")
        url = _value(row, query.url) or _value(row, "source.url")
        labels = parsed(_value(row, query.labels)) or []
        return {
            "id": record_id,
            "body": body,
            "fields": self._tidied(_group(row, query.fields)),
            "created_at": self._time(row),
            "source": {"system": self._system, "url": str(url).strip() if url else None},
            "labels": labels if isinstance(labels, list | dict) else [labels],
            "outcome": _group(row, query.outcome),
        }

    def _time(self, row: Mapping[str, Any]) -> datetime | None:
        value = _value(row, self.query.created_at)
        if value is None or not str(value).strip():
            return None
        try:
            return parse_time(value, self.query.date_format)
        except ValueError as error:
            problem = f"the time in `{self.query.created_at}` cannot be read"
            raise EvhError(problem, str(error), detail=str(value)[:200]) from None


def _as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else names


def _cell(row: Mapping[str, Any], name: str) -> Any:
    """Look a column up by its exact name, then as a nested path, then by its normalised name."""
    if name in row:
        return row[name]
    if "." in name or "[" in name:
        with suppress(LookupError):
            return at_path(row, name)
        if part := part_of(row, name, is_json=True):
            return part.value
    key = column_key(name)
    return next((cell for column, cell in row.items() if column_key(column) == key), _ABSENT)


def _value(row: Mapping[str, Any], name: str) -> Any:
    return None if (cell := _cell(row, name)) is _ABSENT else cell


def _required(row: Mapping[str, Any], name: str, part: str) -> Any:
    if (value := _value(row, name)) is None:
        raise EvhError(
            f"this record has no `{name}`",
            f'Name the column that holds it in the query, as "{part}": "COLUMN".',
            detail=f"It has: {', '.join(column[:60] for column in list(row)[:30])}.",
        )
    return value


def _group(row: Mapping[str, Any], names: Names) -> dict[str, Any]:
    """Return the named columns as a dict, or the object itself if one named column holds one."""
    if isinstance(names, str) and isinstance(whole := parsed(_value(row, names)), dict):
        return whole
    cells = {name: _value(row, name) for name in _as_list(names)}
    return {name: cell for name, cell in cells.items() if cell not in (None, "")}
