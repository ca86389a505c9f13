"""Split tables into shards that a page loads by script tags, since from disk it may not fetch.

A table is an index and its shards. Each file is named by the hash of its content, so equal data is
published once, and a browser's cache can never mix two builds. `static/shards.js` reads them.
"""

from __future__ import annotations

import hashlib
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from pydantic_core import to_json as encode

from .files import File

T = TypeVar("T")

Cells: TypeAlias = "Sequence[object] | Mapping[str, Cells]"
"""A column, or columns by name. A column has the same number of adjacent cells for every row."""
Writing: TypeAlias = Generator[File, None, T]
"""A generator that yields files, and returns how to find them."""

_NAME_CHARACTERS = 16
_SMALL_TABLE_BYTES = 8_000
_FULL_ENOUGH = 0.8


@dataclass(frozen=True, eq=False)
class TableFile:
    """A file that holds some of a table's rows: its index, or one of its shards."""

    file: str
    n_rows: int
    n_bytes: int


@dataclass(frozen=True)
class Table:
    """A written table, identified by the name of its index file."""

    name: str
    first_rows: int
    """The number of rows that a first view may show. The index file itself usually holds them."""
    parts: Sequence[TableFile] = ()


def table_files(
    cells: Mapping[str, Cells],
    n_rows: int,
    shard_bytes: int,
    *,
    first_rows: int = 0,
    first_bytes: int = 0,
    about: object = None,
) -> Writing[Table]:
    """Yield a table's files. A shard exceeds `shard_bytes` only if a single row does.

    So that a first view needs no shard, the index holds `first_rows` rows, or as many of them as
    fit in `first_bytes`. A small table is all in its index. `about` is data that applies to every
    row.
    """
    rows = _Rows(cells, n_rows)
    n_first, first = rows.fitting(0, n_rows, _SMALL_TABLE_BYTES)
    if n_first < n_rows or len(first) > _SMALL_TABLE_BYTES:
        n_first, first = rows.fitting(0, min(first_rows, n_rows), first_bytes)
    starts, shards = [0, n_first], []
    while starts[-1] < n_rows:
        n, data = rows.fitting(starts[-1], n_rows - starts[-1], shard_bytes)
        starts.append(starts[-1] + n)
        shards.append(TableFile((yield from _script(data)), n, len(data)))
    files = [shard.file for shard in shards]
    index = {"columns": layout_of(cells, n_rows), "starts": starts, "shards": files, "about": about}
    name = yield from index_file(index, first)
    return Table(name, n_first, [TableFile(name, n_first, len(first)), *shards])


def index_file(index: Mapping[str, object], first_rows: bytes) -> Writing[str]:
    """Yield a table's index with its first rows, which are already JSON, and return its name."""
    return (yield from _script(b"[%s,%s]" % (_json(index), first_rows)))


def layout_of(cells: Mapping[str, Cells], n_rows: int) -> list[tuple[tuple[str, ...], int]]:
    """Return the keys of each column that is not empty, and how many cells it has to a row."""
    return [(keys, len(column) // n_rows) for keys, column in _columns(cells) if column]


class _Rows:
    """Encodes ranges of rows column by column, which is far faster than by row or by cell."""

    def __init__(self, cells: Mapping[str, Cells], n_rows: int) -> None:
        self._columns = [(one, len(one) // n_rows) for _, one in _columns(cells) if one]
        self._row_bytes = 0.0

    def fitting(self, start: int, most: int, room: int) -> tuple[int, bytes]:
        """Encode up to `most` rows that nearly fill `room` bytes, or one row that exceeds it.

        Return the number of rows and their JSON.
        """
        fits, too_many, best = 0, most + 1, b"[]"
        while too_many - fits > 1 and not (fits and len(best) >= _FULL_ENOUGH * room):
            guess = int(0.95 * room / self._row_bytes) if self._row_bytes else 1
            # Rows differ in size, so a guess may go only part of the way to either bound.
            step = (too_many - fits) // 8 if fits and too_many <= most else 0
            n = min(max(guess, fits + 1 + step), too_many - 1 - step)
            data = _json([one[start * per : (start + n) * per] for one, per in self._columns])
            self._row_bytes = len(data) / n
            if len(data) <= room or n == 1:
                fits, best = n, data
            else:
                too_many = n
        return fits, best


def _columns(
    cells: Mapping[str, Cells], above: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Sequence[object]]]:
    for key, part in cells.items():
        if isinstance(part, Mapping):
            yield from _columns(part, (*above, key))
        else:
            yield (*above, key), part


def _json(value: object) -> bytes:
    # Not even a host that serves a script as a page will find markup in it.
    return encode(value).replace(b"<", b"\\u003c")


def _script(data: bytes) -> Writing[str]:
    name = hashlib.sha256(data).hexdigest()[:_NAME_CHARACTERS]
    yield File(f"shards/{name}.js", b"evh.shard(%s);\n" % data)
    return name
