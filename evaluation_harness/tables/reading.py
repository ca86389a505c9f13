"""`open_table`: any table that a user hands to a command, as a stream of named cells."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from evaluation_harness.errors import EvhError
from evaluation_harness.phrasing import count
from evaluation_harness.tables.delimited import read_delimited
from evaluation_harness.tables.header import ROWS_SEARCHED, Cells, Header, Wanted, column_key
from evaluation_harness.tables.jsontext import json_lines
from evaluation_harness.tables.text import suffix_of, text_lines

__all__ = ["Row", "Table", "column_key", "json_lines", "open_table"]

Row = tuple[int, dict[str, Any]]
"""The line that a row starts on, and its cells by column."""

_JSON = (".jsonl", ".ndjson", ".json")
_WORKBOOKS = (".xlsx", ".xlsm")
_NOT_READ = (".xls", ".xlsb", ".ods", ".numbers", ".parquet", ".zip")


@dataclass(frozen=True)
class Table:
    """Iterate once, for `(line, cells)`.

    Cells are text, exactly as written; in JSON they are JSON values, and a row may lack any key.
    """

    file: str
    """The file's name in messages."""
    columns: list[str]
    """In JSON, the keys met so far: it grows as rows are read."""
    is_json: bool
    rows: Iterator[Row]

    def __iter__(self) -> Iterator[Row]:
        return self.rows


@contextmanager
def open_table(
    path: Path,
    *,
    required: Iterable[str] = (),
    optional: Iterable[str] = (),
    delimiter: str | None = None,
    encoding: str | None = None,
    shown_as: str | None = None,
) -> Iterator[Table]:
    """Columns named in `required` and `optional` come back in that spelling, whatever the file's.

    A file with no header is refused. One with a header and no rows is the caller's to judge.
    """
    file = shown_as or str(path)
    wanted = Wanted(tuple(dict.fromkeys(required)), tuple(optional))
    suffix = suffix_of(path)
    if suffix in _NOT_READ:
        raise EvhError(
            f"{suffix} files are not read", "Save it as CSV, JSON Lines or .xlsx.", file=file
        )
    if suffix in _JSON:
        with closing(json_lines(path, encoding=encoding, shown_as=file)) as records:
            yield _json_table(records, wanted, file)
    elif suffix in _WORKBOOKS:
        from evaluation_harness.tables.workbook import read_workbook

        yield _grid_table(*read_workbook(path, wanted, file), wanted, file)
    else:
        with closing(text_lines(path, file, encoding)) as lines:
            yield _grid_table(*read_delimited(lines, wanted, delimiter, file), wanted, file)


def _empty(file: str) -> EvhError:
    return EvhError("this file is empty", "Export it again, or name another.", file=file)


def _grid_table(header: Header | None, rows: Iterator[Cells], wanted: Wanted, file: str) -> Table:
    if header is None:
        raise _empty(file)
    names = wanted.name_columns(header, file)
    named = _named_rows(rows, header, names, wanted, file)
    return Table(file, list(filter(None, names)), False, named)


def _named_rows(
    rows: Iterator[Cells], header: Header, names: Sequence[str], wanted: Wanted, file: str
) -> Iterator[Row]:
    width = len(names)
    fewest = max((names.index(name) + 1 for name in wanted.required), default=1)
    # Files joined end to end repeat their header.
    repeated = header.cells if width > 1 else None
    for line, cells in rows:
        if not "".join(cells).strip() or cells == repeated:
            continue
        if len(cells) != width:
            if len(cells) < fewest or "".join(cells[width:]).strip():
                raise EvhError(
                    f"this row has {count(len(cells), 'cell')}, "
                    f"but the header on line {header.line} names {count(width, 'column')}",
                    "Give each column a name and each row a cell for it. A cell that holds the "
                    "delimiter or a line break goes in quotation marks.",
                    file=file,
                    line=line,
                )
            cells += [""] * (width - len(cells))
        row = dict(zip(names, cells, strict=False))
        row.pop("", None)
        yield line, row


def _json_table(records: Iterator[Row], wanted: Wanted, file: str) -> Table:
    first = list(islice(records, ROWS_SEARCHED))
    if not first:
        raise _empty(file)
    columns: list[str] = []
    rows = _respelt(chain(first, records), columns, wanted, file)
    ahead = list(islice(rows, len(first)))
    # A key that the first records lack may still come: only the whole file can show it missing.
    while not {*wanted.required} <= {*columns} and (more := list(islice(rows, ROWS_SEARCHED))):
        ahead += more
    wanted.check(columns, file, first[0][0])
    return Table(file, columns, True, chain(ahead, rows))


def _respelt(
    records: Iterator[Row], columns: list[str], wanted: Wanted, file: str
) -> Iterator[Row]:
    """The records, with wanted keys spelt as asked. New keys are added to `columns`."""
    seen: set[str] = set()
    keys: list[str] = []
    renamed: dict[str, str] = {}
    for line, record in records:
        if not record:
            continue
        if (these := list(record)) != keys:
            keys = these
            renamed = {a: b for a, b in wanted.spell(keys, file, line).items() if a != b}
            columns += [name for key in keys if (name := renamed.get(key, key)) not in seen]
            seen.update(renamed.get(key, key) for key in keys)
        yield line, {renamed.get(k, k): v for k, v in record.items()} if renamed else record
