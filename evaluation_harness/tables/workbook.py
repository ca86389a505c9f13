"""Read an Excel workbook: find the table's sheet, and give its cells as a CSV would hold them."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_SHEET_CELLS
from evaluation_harness.store.conditions import loosely
from evaluation_harness.tables.cell_formats import (
    Value,
    as_displayed,
    as_field,
    as_plain,
    as_stored,
)
from evaluation_harness.tables.grid import Grid
from evaluation_harness.tables.header import ROWS_SEARCHED, Cells, Header, WantedColumns, column_key
from evaluation_harness.tables.marks import DecimalMarks
from evaluation_harness.tables.options import Reading, warner
from evaluation_harness.tables.sheet_markup import SheetMarkup, WorkbookMarkup
from evaluation_harness.tables.text import check_unpacked_size, open_bytes
from evaluation_harness.tables.writing import CHOICES_SHEET, INSTRUCTIONS_SHEET, LABELS_SHEET
from evaluation_harness.text.phrasing import listed

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, RuntimeError),
    *(ExpatError, ParseError, LookupError, ValueError),
)
_NAME_ONE = "Name one with --sheet; in a capture's query, the key is `sheet`."


@dataclass(frozen=True)
class _Sheet:
    name: str
    is_visible: bool
    values: list[list[Value]]
    """The sheet's cells by row, starting at A1."""
    markup: SheetMarkup
    header: Header

    @property
    def has_rows(self) -> bool:
        return any(value != "" for row in self.values[self.header.line :] for value in row)


def needs_extra(doing: str) -> EvhError:
    return EvhError(
        f"{doing} .xlsx needs the `xlsx` extra",
        "Run `pip install python-calamine XlsxWriter`, or use a .csv file.",
    )


def read_workbook(path: Path, wanted: WantedColumns, reading: Reading, file: str) -> Grid | None:
    """Read the table on the named sheet, or on the one visible sheet with the wanted columns."""
    sheets, warn = list(_sheets(path, wanted, reading.get("sheet"), file)), warner(reading)
    if not sheets:
        return None
    sheet = sheets[0] if reading.get("sheet") else _choose(sheets, wanted, file, warn)
    marks = DecimalMarks(reading.get("decimal_mark"))
    if any(type(value) is float and value % 1 for row in sheet.values for value in row):
        # The sheet's own numbers are written out with a point, whatever its text cells use.
        if reading.get("decimal_mark") == ",":
            problem = "this sheet stores numbers as numbers, so it has no decimal mark to name"
            raise EvhError(problem, "Leave out --decimal-mark.", file=file)
        marks.see("0.5")
    if not wanted.verbatim:
        _require_results(sheet, file)
        _fill_merges(sheet, file, warn)
    return Grid(sheet.header, _rows(sheet, wanted), marks)


def _choose(
    sheets: Sequence[_Sheet], wanted: WantedColumns, file: str, warn: Callable[[str], object]
) -> _Sheet:
    fitting = [sheet for sheet in sheets if wanted.is_met_by(sheet.header) and sheet.has_rows]
    shown = [sheet for sheet in fitting if sheet.is_visible]
    hidden = listed(f"`{sheet.name}`" for sheet in fitting if not sheet.is_visible)
    if len(shown) > 1:
        names = listed(f"`{sheet.name}`" for sheet in shown)
        raise EvhError(f"the sheets {names} each have the columns asked for", _NAME_ONE, file=file)
    if hidden and not shown:
        problem = f"only hidden sheets have the columns asked for: {hidden}"
        raise EvhError(problem, _NAME_ONE, file=file)
    chosen = shown[0] if shown else max(sheets, key=lambda s: (s.is_visible, s.header.fit[:3]))
    # A sheet to label has worksheets of evh's own beside its table.
    expected = (INSTRUCTIONS_SHEET, CHOICES_SHEET) if chosen.name == LABELS_SHEET else ()
    passed = [sheet for sheet in sheets if sheet is not chosen and sheet.name not in expected]
    others = [f"`{sheet.name}`{'' if sheet.is_visible else ' (hidden)'}" for sheet in passed]
    if others:
        warn(f"{file}: read the sheet `{chosen.name}`, and passed over {listed(others)}.")
    return chosen


def _sheets(path: Path, wanted: WantedColumns, named: str | None, file: str) -> Iterator[_Sheet]:
    """Yield each non-empty sheet, or only the named one."""
    try:
        import python_calamine as calamine
    except ImportError:
        raise needs_extra("reading") from None
    with open_bytes(path, file) as data:
        try:
            archive = zipfile.ZipFile(data)
            check_unpacked_size(sum(entry.file_size for entry in archive.infolist()), file)
            markups = WorkbookMarkup(archive)
            data.seek(0)
            book = calamine.CalamineWorkbook.from_filelike(data)
            only = _find_name(named, book.sheet_names, file) if named else None
            for about in book.sheets_metadata:
                if only not in (None, about.name) or about.typ != calamine.SheetTypeEnum.WorkSheet:
                    continue
                markup = markups.sheet(about.name)
                _check_size(markup, file)
                values = book.get_sheet_by_name(about.name).to_python(skip_empty_area=False)
                if header := _header(values, markup, wanted):
                    is_visible = about.visible == calamine.SheetVisibleEnum.Visible
                    yield _Sheet(about.name, is_visible, values, markup, header)
        except (*_DAMAGE, calamine.CalamineError):
            raise EvhError(
                "this is not a whole .xlsx workbook, or it has a password",
                "Save it again as .xlsx with no password, or as CSV.",
                file=file,
            ) from None


def _find_name(named: str, names: Sequence[str], file: str) -> str:
    for name in (named, *names):
        if name in names and loosely(name) == loosely(named):
            return name
    remedy = f"The sheets are {listed(f'`{name}`' for name in names)}."
    raise EvhError(f"there is no sheet `{named}`", remedy, file=file)


def _check_size(markup: SheetMarkup, file: str) -> None:
    """Refuse a sheet that spans too many cells.

    calamine holds a sheet as one rectangle, which two distant cells can make huge.
    """
    if markup.n_rows * markup.n_columns > MAX_SHEET_CELLS:
        raise EvhError(
            f"a sheet spans {markup.n_rows:,} rows and {markup.n_columns:,} columns, "
            f"over the limit of {MAX_SHEET_CELLS:,} cells",
            "Delete the cells outside the table, or save it as CSV.",
            file=file,
        )


def _header(values: list[list[Value]], markup: SheetMarkup, wanted: WantedColumns) -> Header | None:
    top = next((at for at, row in enumerate(values) if any(value != "" for value in row)), 0)
    return wanted.find_header(
        [
            (
                line,
                [as_displayed(v, markup.formats.get((line, n), "")) for n, v in enumerate(row, 1)],
            )
            for line, row in enumerate(values[top : top + ROWS_SEARCHED], top + 1)
        ]
    )


def _require_results(sheet: _Sheet, file: str) -> None:
    names = sheet.header.cells
    for line, column in sheet.markup.uncalculated:
        if line > sheet.header.line and column <= len(names) and names[column - 1]:
            raise EvhError(
                f"the formula in column {column} was saved without its result",
                "Open the workbook in a spreadsheet program, recalculate it, and save it.",
                file=file,
                line=line,
            )


def _fill_merges(sheet: _Sheet, file: str, warn: Callable[[str], object]) -> None:
    """Copy a cell that is merged down several rows into each of them.

    A cell that is merged across columns counts only for the first, with a warning.
    """
    markup, across = sheet.markup, []
    for (top, left), (bottom, right) in markup.merges:
        if not sheet.header.line < top <= len(sheet.values) or left > len(sheet.values[0]):
            continue
        for line, row in enumerate(sheet.values[top:bottom], top + 1):
            if any(value != "" for value in row):
                row[left - 1] = sheet.values[top - 1][left - 1]
                for notes in (markup.formats, markup.errors):
                    if (top, left) in notes:
                        notes[line, left] = notes[top, left]
        if any(sheet.header.cells[left:right]):
            across.append(top)
    if across:
        warn(
            f"{file}, line {min(across)}: a cell that is merged across columns counts for the "
            "first of them alone."
        )


def _rows(sheet: _Sheet, wanted: WantedColumns) -> Iterator[Cells]:
    roles = dict.fromkeys(map(column_key, wanted.texts), as_displayed)
    roles |= dict.fromkeys(map(column_key, wanted.numbers), as_plain)
    writers = [roles.get(column_key(name), as_field) for name in sheet.header.cells]
    formats, errors = sheet.markup.formats, sheet.markup.errors
    for line, row in enumerate(sheet.values[sheet.header.line :], sheet.header.line + 1):
        if wanted.verbatim:
            yield line, list(map(as_stored, row))
            continue
        yield (
            line,
            [
                value or errors.get((line, column), "")
                if isinstance(value, str)
                else write(value, formats.get((line, column), ""))
                for column, (value, write) in enumerate(zip(row, writers, strict=True), 1)
            ],
        )
