"""Build an older version's tables out of the rows that other versions have already published.

Such a table has an index and no shard of its own. Each of its parts is a slice of another file.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from .shards import Cells, Table, TableFile, Writing, index_file, layout_of, table_files

# A table that is more scattered than this would load slowly, so it gets a copy of its rows.
_MOST_SLICES = 600
_MOST_FILES = 140
_MOST_FIRST_VIEW_BYTES = 65_000


class _Place(NamedTuple):
    part: TableFile
    offset: int


PublishedRows = dict[tuple[object, ...], dict[bytes, _Place]]
"""Where each row is, by the kind and the columns of its table, and then by its key."""


@dataclass(frozen=True)
class SharedTable:
    """A written table, and which of its rows are not borrowed."""

    table: Table
    own: Table | None
    """A table of the rows that were published for this one, or None if there are none."""
    own_rows: Sequence[int]


@dataclass(frozen=True)
class Sharing:
    """Writes one dataset's tables, which have one cell to a row, and notes where its rows are."""

    published: PublishedRows = field(default_factory=dict)
    keys: Sequence[bytes] = ()
    """A key for each row. Rows with equal keys are equal. With none, nothing is shared."""
    may_borrow: bool = False

    def table_files(
        self,
        kind: str,
        cells: Mapping[str, Cells],
        n_rows: int,
        shard_bytes: int,
        *,
        first_rows: int = 0,
        first_bytes: int = 0,
        about: object = None,
    ) -> Writing[SharedTable]:
        """Do as `shards.table_files` does, but share rows with other tables of this `kind`."""
        layout, keys = layout_of(cells, n_rows), self.keys
        places = self.published.setdefault((kind, *layout), {})
        known = [places.get(key) for key in keys]
        new = [row for row, place in enumerate(known) if place is None]
        write = partial(table_files, first_rows=first_rows, first_bytes=first_bytes)
        is_shared = self.may_borrow and layout and len(new) < n_rows
        if is_shared and _loads_well(known, first_rows, first_bytes):
            own = None
            if new:
                own = yield from write(_taken(cells, new), len(new), shard_bytes)
                places |= _places_in(own, [keys[row] for row in new])
            starts, slices = _slices([places[key] for key in keys])
            files, offsets = [one.part.file for one in slices], [one.offset for one in slices]
            index = {"columns": layout, "starts": [0, *starts], "shards": files, "about": about}
            name = yield from index_file(index | {"offsets": offsets}, b"[]")
            return SharedTable(Table(name, min(first_rows, n_rows)), own, new)
        table = yield from write(cells, n_rows, shard_bytes, about=about)
        places |= _places_in(table, keys)
        return SharedTable(table, table, range(n_rows))


def _loads_well(places: Sequence[_Place | None], first_rows: int, first_bytes: int) -> bool:
    """Whether a table of these rows would load quickly. None stands for a row yet to be written."""
    parts = {one.part for one in places if one}
    first_view = {one.part for one in places[:first_rows] if one}
    n_slices = 1 + sum(not _follows(*pair) for pair in pairwise(places))
    # The first of the rows yet to be written will come in one more file.
    own_bytes = first_bytes * min(places.count(None) / max(first_rows, 1), 1)
    return (
        len(parts) <= _MOST_FILES
        and n_slices <= _MOST_SLICES
        and own_bytes + sum(part.n_bytes for part in first_view) <= _MOST_FIRST_VIEW_BYTES
    )


def _follows(before: _Place | None, after: _Place | None) -> bool:
    if before is None or after is None:
        return before is after
    return after.part is before.part and after.offset == before.offset + 1


def _slices(places: Sequence[_Place]) -> tuple[list[int], list[_Place]]:
    """Return the first row of each slice, then the number of rows; and each slice's first place."""
    breaks = (row for row, pair in enumerate(pairwise(places), 1) if not _follows(*pair))
    starts = [0, *breaks]
    return [*starts, len(places)], [places[row] for row in starts]


def _places_in(table: Table, keys: Sequence[bytes]) -> dict[bytes, _Place]:
    places = (_Place(part, offset) for part in table.parts for offset in range(part.n_rows))
    return dict(zip(keys, places, strict=False))


def _taken(cells: Mapping[str, Cells], rows: Sequence[int]) -> dict[str, Cells]:
    return {
        name: _taken(own, rows) if isinstance(own, Mapping) else own and [own[row] for row in rows]
        for name, own in cells.items()
    }
