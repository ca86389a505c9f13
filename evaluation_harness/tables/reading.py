"""`open_table`, the entry point that reads any table given to a command as a stream of rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Unpack

from evaluation_harness.errors import EvhError
from evaluation_harness.tables.delimited import read_delimited
from evaluation_harness.tables.grid import Grid, named_rows
from evaluation_harness.tables.header import ROWS_SEARCHED, WantedColumns, column_key
from evaluation_harness.tables.jsontext import json_lines
from evaluation_harness.tables.marks import DecimalMarks, Row, settle_numbers
from evaluation_harness.tables.options import Reading, warner
from evaluation_harness.tables.parquet import parquet_rows
from evaluation_harness.tables.parquet_files import is_parquet
from evaluation_harness.tables.text import suffix_of, text_lines

__all__ = ["Row", "Table", "column_key", "is_json", "is_workbook", "json_lines", "open_table"]

_JSON = (".jsonl", ".ndjson", ".json")
_WORKBOOKS = (".xlsx", ".xlsm")
_NOT_READ = (".xls", ".xlsb", ".ods", ".numbers", ".arrow", ".feather", ".zip")


@dataclass(frozen=True)
class Table:
    """An open table, which can be iterated once for `(line, cells)` pairs.

    Cells are text as written, with LF for each line break. In JSON and Parquet they are JSON
    values, and a row may lack any key.
    """

    file: str
    """The file's name in messages."""
    columns: list[str]
    """The column names. For JSON, these are the keys met so far, and grow as rows are read."""
    is_json: bool
    rows: Iterator[Row]
    marks: DecimalMarks
    """What the rows so far have shown of the file's decimal mark."""

    def __iter__(self) -> Iterator[Row]:
        return self.rows


@contextmanager
def open_table(
    path: Path,
    *,
    required: Iterable[str] = (),
    optional: Iterable[str] = (),
    one_of: Iterable[str] = (),
    numbers: Iterable[str] = (),
    texts: Iterable[str] = (),
    verbatim: bool = False,
    shown_as: str | None = None,
    **reading: Unpack[Reading],
) -> Iterator[Table]:
    """Open a table in any supported format, chosen by the file's extension.

    Columns named in `required` and `optional` come back in that spelling, however the file spells
    them. A name may be a dotted path into a column, which `nested.part_of` reads from a row.
    `WantedColumns` explains the other column arguments. A file with no header is refused. One with
    a header and no rows is left to the caller to judge.
    """
    file = shown_as or str(path)
    wanted = WantedColumns(
        tuple(dict.fromkeys(required)),
        tuple(optional),
        tuple(one_of),
        tuple(dict.fromkeys(numbers)),
        tuple(texts),
        verbatim,
    )
    suffix, encoding = suffix_of(path), reading.get("encoding")
    if suffix in _NOT_READ:
        raise EvhError(
            f"{suffix} files are not read",
            "Save it as CSV, JSON Lines, Parquet or .xlsx.",
            file=file,
        )
    if reading.get("sheet") and not is_workbook(path):
        raise EvhError("only a workbook has sheets", "Name no sheet for this file.", file=file)
    if is_json(path):
        records = (
            parquet_rows(path, wanted, file, warner(reading))
            if is_parquet(path)
            else json_lines(path, encoding=encoding, shown_as=file)
        )
        with closing(records):
            marks = DecimalMarks(reading.get("decimal_mark"))
            yield _table(*_json_rows(records, wanted, file), marks, wanted, file, is_json=True)
    elif is_workbook(path):
        from evaluation_harness.tables.workbook import read_workbook

        yield _grid_table(read_workbook(path, wanted, reading, file), wanted, file)
    else:
        with closing(text_lines(path, file, encoding)) as lines:
            yield _grid_table(read_delimited(path, lines, wanted, reading, file), wanted, file)


def is_json(path: Path) -> bool:
    """Whether the file's cells are JSON values, which is true of JSON and of Parquet."""
    return suffix_of(path) in _JSON or is_parquet(path)


def is_workbook(path: Path) -> bool:
    return suffix_of(path) in _WORKBOOKS


def _empty(file: str) -> EvhError:
    return EvhError("this file is empty", "Export it again, or name another.", file=file)


def _table(
    columns: list[str],
    rows: Iterator[Row],
    marks: DecimalMarks,
    wanted: WantedColumns,
    file: str,
    *,
    is_json: bool = False,
) -> Table:
    if wanted.numbers:
        rows = settle_numbers(rows, wanted.numbers, marks, file)
    return Table(file, columns, is_json, rows, marks)


def _grid_table(grid: Grid | None, wanted: WantedColumns, file: str) -> Table:
    if grid is None:
        raise _empty(file)
    names = wanted.name_columns(grid.header, file)
    rows = named_rows(grid, names, wanted, file)
    return _table(list(filter(None, names)), rows, grid.marks, wanted, file)


def _json_rows(
    records: Iterator[Row], wanted: WantedColumns, file: str
) -> tuple[list[str], Iterator[Row]]:
    first = list(islice(records, ROWS_SEARCHED))
    if not first:
        raise _empty(file)
    columns: list[str] = []
    rows = _respelt(chain(first, records), columns, wanted, file)
    ahead = list(islice(rows, len(first)))
    # A key that the first records lack may still come: only the whole file can show it missing.
    while wanted.missing(columns) and (more := list(islice(rows, ROWS_SEARCHED))):
        ahead += more
    wanted.check(columns, file, first[0][0])
    return columns, chain(ahead, rows)


def _respelt(
    records: Iterator[Row], columns: list[str], wanted: WantedColumns, file: str
) -> Iterator[Row]:
    """Yield the records with wanted keys spelt as asked, and add unseen keys to `columns`."""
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
