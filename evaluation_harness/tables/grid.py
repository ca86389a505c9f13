"""The header and rows that a delimited file and a workbook are both read into."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evaluation_harness.errors import EvhError
from evaluation_harness.tables.header import Cells, Header, WantedColumns
from evaluation_harness.tables.marks import DecimalMarks, Row
from evaluation_harness.tables.text import with_line_feeds
from evaluation_harness.text.phrasing import count


@dataclass(frozen=True)
class Grid:
    """A table whose rows are still lists of cells, before its columns are named."""

    header: Header
    rows: Iterator[Cells]
    marks: DecimalMarks


def named_rows(grid: Grid, names: Sequence[str], wanted: WantedColumns, file: str) -> Iterator[Row]:
    """Yield each non-empty row as a dict, keyed by the column `names`."""
    header, width = grid.header, len(names)
    fewest = max((names.index(name) + 1 for name in wanted.required if name in names), default=1)
    # Files joined end to end repeat their header.
    repeated = header.cells if width > 1 else None
    for line, cells in grid.rows:
        if not (joined := "".join(cells)).strip() or cells == repeated:
            continue
        if "\r" in joined and not wanted.verbatim:
            cells = list(map(with_line_feeds, cells))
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
