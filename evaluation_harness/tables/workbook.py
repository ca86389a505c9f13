"""Excel workbooks: the sheet that holds the table, and its cells as text."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, time, timedelta
from pathlib import Path

from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_SHEET_CELLS, MIB
from evaluation_harness.phrasing import listed
from evaluation_harness.tables.cells import as_text
from evaluation_harness.tables.header import ROWS_SEARCHED, Cells, Header, Wanted
from evaluation_harness.tables.text import check_unpacked_size, open_bytes

# The place of a cell that has content: one that is only formatted closes itself.
_PLACE = re.compile(rb"""\sr=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]{0,200}(?<!/)>""")
_LONGEST_TAG = 256


def needs_extra(doing: str) -> EvhError:
    return EvhError(
        f"{doing} .xlsx needs the `xlsx` extra",
        "Run `pip install 'evaluation-harness[xlsx]'`, or use a .csv file.",
    )


def read_workbook(path: Path, wanted: Wanted, file: str) -> tuple[Header | None, Iterator[Cells]]:
    """The header and the rows of the one visible sheet that has the wanted columns."""
    found = [
        (header, name, rows)
        for name, rows in _sheets(path, file)
        if (header := wanted.find_header(rows[:ROWS_SEARCHED]))
    ]
    if not found:
        return None, iter(())
    header, _, rows = max(found, key=lambda sheet: sheet[0].fit[:3])
    rivals = [f"`{name}`" for other, name, _ in found if other.fit[:3] == header.fit[:3]]
    if len(rivals) > 1 and wanted.required and not header.lacks_columns:
        raise EvhError(
            f"the sheets {listed(rivals)} each have the columns asked for",
            "Hide all but one, or save that one as a file of its own.",
            file=file,
        )
    return header, (row for row in rows if row[0] > header.line)


def _sheets(path: Path, file: str) -> Iterator[tuple[str, list[Cells]]]:
    try:
        import python_calamine as calamine
    except ImportError:
        raise needs_extra("reading") from None
    with open_bytes(path, file) as data:
        try:
            _check_size(zipfile.ZipFile(data), file)
            data.seek(0)
            book = calamine.CalamineWorkbook.from_filelike(data)
            for about in book.sheets_metadata:
                if about.visible == calamine.SheetVisibleEnum.Visible:
                    sheet = book.get_sheet_by_name(about.name)
                    rows = enumerate(sheet.to_python(), sheet.start[0] + 1 if sheet.start else 1)
                    yield about.name, [(line, list(map(_text, cells))) for line, cells in rows]
        except (zipfile.BadZipFile, zlib.error, RuntimeError, calamine.CalamineError):
            raise EvhError(
                "this is not a whole .xlsx workbook, or it has a password",
                "Save it again as .xlsx with no password, or as CSV.",
                file=file,
            ) from None


def _check_size(archive: zipfile.ZipFile, file: str) -> None:
    """The library holds a sheet as one rectangle, which two far-flung cells can make vast."""
    check_unpacked_size(sum(entry.file_size for entry in archive.infolist()), file)
    for entry in archive.infolist():
        n_rows, n_columns, tail = 0, 0, b""
        with archive.open(entry) as part:
            while block := part.read(MIB):
                if places := _PLACE.findall(tail + block):
                    n_rows = max(n_rows, *(int(row) for _, row in places))
                    n_columns = max(n_columns, *map(_column_number, {c for c, _ in places}))
                tail = block[-_LONGEST_TAG:]
        if n_rows * n_columns > MAX_SHEET_CELLS:
            raise EvhError(
                f"a sheet spans {n_rows:,} rows and {n_columns:,} columns, "
                f"over the limit of {MAX_SHEET_CELLS:,} cells",
                "Delete the cells outside the table, or save it as CSV.",
                file=file,
            )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))


def _text(value: str | float | date | time | timedelta) -> str:
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value) if isinstance(value, timedelta) else as_text(value)
