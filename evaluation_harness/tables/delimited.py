"""CSV, TSV and their kind: which delimiter a file uses, and its rows."""

from __future__ import annotations

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_RECORD_BYTES
from evaluation_harness.tables.header import ROWS_SEARCHED, Cells, Header, Wanted
from evaluation_harness.tables.text import record_too_large

_Lines = Iterator[tuple[int, str]]

_NAMED = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}
# A table of one column has no delimiter: a comma in it is text.
_NO_DELIMITER = "\x1f"


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    padded: bool = False
    """A space follows each delimiter, and is no part of the cell."""


def read_delimited(
    lines: _Lines, wanted: Wanted, delimiter: str | None, file: str
) -> tuple[Header | None, Iterator[Cells]]:
    """The header, and the rows below it."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD_BYTES))
    first = _first_lines(lines)
    candidates = [_read_delimiter(delimiter)] if delimiter else list(_NAMED.values())
    readings = [
        (header, dialect)
        for dialect in [_Dialect(one, padded) for one in candidates for padded in (False, True)]
        if (header := wanted.find_header(_sample(first, dialect)))
    ]
    if not readings:
        return None, iter(())
    header, dialect = max(readings, key=lambda reading: reading[0].fit)
    rest = [(number, line) for number, line in first if number >= header.line]
    if len(header.cells) == 1 and not delimiter:
        dialect = _Dialect(_NO_DELIMITER)
    elif rest[0][1].count(dialect.delimiter + " ") >= len(header.cells) - 1 > 0:
        dialect = replace(dialect, padded=True)
    rows = _rows(chain(rest, lines), dialect, file)
    return replace(header, cells=next(rows)[1]), rows


def _first_lines(lines: _Lines) -> list[tuple[int, str]]:
    """Enough lines to hold the header, however many empty ones come first."""
    first: list[tuple[int, str]] = []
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


def _sample(lines: Sequence[tuple[int, str]], dialect: _Dialect) -> list[Cells]:
    """Read leniently, since most of the dialects tried are wrong."""
    reader = csv.reader(
        (line for _, line in lines), delimiter=dialect.delimiter, skipinitialspace=dialect.padded
    )
    rows, start = [], 0
    with suppress(csv.Error):
        for cells in reader:
            rows.append((lines[start][0], cells))
            start = reader.line_num
    return rows


def _rows(lines: _Lines, dialect: _Dialect, file: str) -> Iterator[Cells]:
    delimiter, padded = dialect.delimiter, dialect.padded
    for number, line in lines:
        if padded or '"' in line:
            yield number, _quoted_row(number, line, lines, dialect, file)
        else:
            yield number, line.rstrip("\r\n").split(delimiter)


def _quoted_row(number: int, line: str, lines: _Lines, dialect: _Dialect, file: str) -> list[str]:
    ran_on = False

    def row_lines() -> Iterator[str]:
        nonlocal ran_on
        yield line
        ran_on, size = True, len(line.encode())
        for _, more in lines:
            if (size := size + len(more.encode())) > MAX_RECORD_BYTES:
                raise record_too_large(file, number, "Shorten it, or close its quotation mark.")
            yield more

    reader = csv.reader(
        row_lines(), delimiter=dialect.delimiter, skipinitialspace=dialect.padded, strict=True
    )
    try:
        return next(reader)
    except csv.Error:
        if dialect.delimiter == "\t" and not ran_on:
            # Many programs write TSV with no quoting, so `"Yes" she said` is just that.
            return line.rstrip("\r\n").split("\t")
        raise EvhError(
            "a quotation mark opens a cell in this row, and none closes it at the cell's end",
            'Put the whole cell in quotation marks, and double those inside it: "say ""hi""".',
            file=file,
            line=number,
        ) from None
