"""Read CSV, TSV and similar files: detect the delimiter and header, and produce the rows."""

from __future__ import annotations

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_RECORD_BYTES
from evaluation_harness.tables.grid import Grid
from evaluation_harness.tables.header import ROWS_SEARCHED, Cells, WantedColumns
from evaluation_harness.tables.marks import DecimalMarks
from evaluation_harness.tables.options import Reading, warner
from evaluation_harness.tables.quoting import Dialect, Line, Splitter
from evaluation_harness.tables.text import text_lines

_NAMED = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}
# A table of one column has no delimiter: a comma in it is text.
_NO_DELIMITER = "\x1f"


def read_delimited(
    path: Path, lines: Iterator[Line], wanted: WantedColumns, reading: Reading, file: str
) -> Grid | None:
    """Read the lines of `path` as a table, or return None if they are empty."""
    delimiter, quoting = reading.get("delimiter"), reading.get("quoting")
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD_BYTES))
    first = _first_lines(lines)
    candidates = [_read_delimiter(delimiter)] if delimiter else list(_NAMED.values())
    readings = [
        (header, dialect)
        for dialect in [Dialect(one, pad, quoting) for one in candidates for pad in (False, True)]
        if (header := wanted.find_header(_sample(first, dialect)))
    ]
    if not readings:
        return None
    header, dialect = max(readings, key=lambda reading: reading[0].fit)
    rest = [(number, line) for number, line in first if number >= header.line]
    if len(header.cells) == 1 and not delimiter:
        dialect = Dialect(_NO_DELIMITER, quoting=quoting)
    elif rest[0][1].count(dialect.delimiter + " ") >= len(header.cells) - 1 > 0:
        dialect = replace(dialect, padded=True)

    def read_again() -> Iterator[Line]:
        again = text_lines(path, file, reading.get("encoding"))
        return (line for line in again if line[0] >= header.line)

    warn = warner(reading)
    splitter = Splitter(dialect, file, warn, read_again if path.is_file() else None)
    rows = splitter.rows(chain(rest, lines))
    marks = DecimalMarks(
        reading.get("decimal_mark"),
        delimiter=dialect.delimiter,
        warn=lambda said: warn(f"{file}: {said}"),
    )
    return Grid(replace(header, cells=next(rows)[1]), rows, marks)


def _first_lines(lines: Iterator[Line]) -> list[Line]:
    """Take enough lines to hold the header, however many empty lines come first."""
    first: list[Line] = []
    size = 0
    for number, line in lines:
        if first or line.strip():
            first.append((number, line))
            size += len(line)
        if len(first) == ROWS_SEARCHED or size > MAX_RECORD_BYTES:
            break
    return first


def _read_delimiter(given: str) -> str:
    delimiter = {**_NAMED, "\\t": "\t", "space": " "}.get(given.lower(), given)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise EvhError(
            f"{given!r} cannot be a delimiter",
            f"Give one character, or one of: {', '.join(_NAMED)}.",
        )
    return delimiter


def _sample(lines: Sequence[Line], dialect: Dialect) -> list[Cells]:
    """Split the first lines in a candidate dialect, leniently, as most candidates are wrong."""
    reader = csv.reader(
        (line for _, line in lines),
        delimiter=dialect.delimiter,
        skipinitialspace=dialect.padded,
        quoting=csv.QUOTE_NONE if dialect.quoting == "none" else csv.QUOTE_MINIMAL,
    )
    rows, start = [], 0
    with suppress(csv.Error):
        for cells in reader:
            rows.append((lines[start][0], cells))
            start = reader.line_num
    return rows
