"""Write CSV and Excel tables in which no cell can be run as a formula."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.tables.cells import as_text

MAX_XLSX_CELL = 32_767
MAX_XLSX_ROWS = 1_048_575
LABELS_SHEET, INSTRUCTIONS_SHEET, CHOICES_SHEET = "labels", "instructions", "choices"

_MAX_INLINE_LIST = 255
_PLAIN_CHOICE = re.compile(r"\w[\w ./-]*")
# A row's height is limited, so a very long line of instructions continues in the next row.
_LINE_OF_CELL = re.compile(r".{1,2000}(?: |$)|.{2000}|^$", re.MULTILINE)

_SIGNS = "=+\\-@＝＋－＠"
# A cell's start, and the places where a program that expects another delimiter would start one.
_START = (r"\A", rf"[\t\r]|[\s']*[{_SIGNS}]")
_INSIDE = (r"(?<=[,;\t\r\n])", rf'[ "]*[{_SIGNS}]')
# Lists, diffs and sums have signs at those places, so a cell is guarded inside only if it holds
# `=` straight after a delimiter, a function that reaches the network, or a command for a program.
# No added apostrophe changes whether this matches.
_HARMFUL = re.compile(
    r"""[,;\t]'*"*[=＝][\w(]"""
    r"|\b(?:HYPERLINK|WEBSERVICE|IMAGE|IMPORT(?:DATA|FEED|HTML|RANGE|XML)|DDE|RTD) *\("
    r"""|\|[^|\r\n]*?(?:['"] *!|\w![\w'])""",
    re.IGNORECASE,
)
# Saved again, 007, 1e3, 1.50 and a 16-digit id would come back as other numbers.
_REWRITTEN = r"(?:0\d+|\d{12,}|[\d.]+[eE][-+]?\d+|\d*\.\d*0)\Z"


def guard(text: str, *, exact: bool = False) -> str:
    """Insert an apostrophe wherever a spreadsheet could read the text as starting a formula.

    With `exact`, text that a spreadsheet would rewrite as a number, such as 007 to 7, is guarded
    too.
    """
    # Text that already has apostrophes there gets one more, so that `unguard` is exact.
    places = [rf"{place}(?='*+(?:{start}))" for place, start in _places(text)]
    return re.sub("|".join([*places, rf"\A(?='{'*' if exact else '+'}{_REWRITTEN})"]), "'", text)


def unguard(text: str, *, everywhere: bool = False) -> str:
    """Remove the apostrophes that `guard` added, giving the text that `write_csv` was given.

    Earlier releases guarded the inside of every cell. Pass `everywhere` to undo that.
    """
    places = [*([_START, _INSIDE] if everywhere else _places(text)), (r"\A", _REWRITTEN)]
    return re.sub("|".join(rf"{place}'(?='*+(?:{start}))" for place, start in places), "", text)


def _places(text: str) -> list[tuple[str, str]]:
    return [_START, _INSIDE] if _HARMFUL.search(text) else [_START]


def write_csv(
    columns: Sequence[str],
    rows: Iterable[Sequence[JsonValue]],
    *,
    delimiter: str = ",",
    exact: Collection[str] = (),
) -> bytes:
    """Return a table as the bytes of a CSV file, with its text guarded against formulas.

    Numbers stay numbers, and lists and objects become JSON. `exact` names the columns that hold
    ids.
    """
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerow(map(guard, columns))
    for row in rows:
        writer.writerow(
            as_text(cell)
            if isinstance(cell, int | float)
            else guard(as_text(cell), exact=column in exact)
            for column, cell in zip(columns, row, strict=True)
        )
    written = text.getvalue()
    # Excel needs the byte-order mark to read anything past ASCII as UTF-8.
    return written.encode("ascii" if written.isascii() else "utf-8-sig")


def write_xlsx(
    columns: Sequence[str],
    rows: Iterable[Sequence[JsonValue]],
    *,
    title: str = "table",
    widths: Mapping[str, int] | None = None,
    drop_down: tuple[str, Sequence[str]] | None = None,
    instructions: str = "",
) -> bytes:
    """Return a table as the bytes of an Excel workbook.

    Every cell is stored as text, so it needs no guard and reads back unchanged. `drop_down` is a
    column and its choices. `instructions` go on a worksheet after the table's.
    """
    from evaluation_harness.tables.workbook import needs_extra

    try:
        import xlsxwriter
    except ImportError:
        raise needs_extra("writing") from None
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        # A fixed date, so that the same table is the same bytes.
        book.set_properties({"created": datetime(2000, 1, 1)})
        sheet = book.add_worksheet(title)
        # `@` is the text format: what is typed as 007 or 1/2 stays as typed.
        body = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        heading = book.add_format({"bold": True, "bottom": 1})
        sheet.freeze_panes(1, 0)
        for place, column in enumerate(columns):
            sheet.set_column(place, place, (widths or {}).get(column, 24), body)
            _write_text(sheet, 0, place, column, heading)
        number = 0
        for number, row in enumerate(rows, 1):
            for place, cell in enumerate(row):
                _write_text(sheet, number, place, as_text(cell), body)
        if instructions:
            lines = _LINE_OF_CELL.findall(instructions)
            _add_list(book, INSTRUCTIONS_SHEET, lines, body).set_column(0, 0, 120)
        if drop_down and number:
            place = columns.index(drop_down[0])
            sheet.data_validation(1, place, number, place, _drop_down(book, drop_down[1], body))
    return data.getvalue()


def _drop_down(book: Any, choices: Sequence[str], style: object) -> dict[str, object]:
    """Return the data validation rule for a drop-down list.

    The choices are written in the rule itself where Excel allows, and otherwise on a hidden
    worksheet.
    """
    source: object = list(choices)
    inline = ",".join(choices).encode("utf-16-le")
    if len(inline) // 2 > _MAX_INLINE_LIST or not all(map(_PLAIN_CHOICE.fullmatch, choices)):
        _add_list(book, CHOICES_SHEET, choices, style).hide()
        source = f"={CHOICES_SHEET}!$A$1:$A${len(choices)}"
    return {
        "validate": "list",
        "source": source,
        "error_type": "warning",
        "error_message": "This is not one of the choices.",
    }


def _add_list(book: Any, title: str, lines: Sequence[str], style: object) -> Any:
    sheet = book.add_worksheet(title)
    for number, line in enumerate(lines):
        _write_text(sheet, number, 0, line, style)
    return sheet


def _write_text(sheet: Any, row: int, column: int, text: str, style: object) -> None:
    if row > MAX_XLSX_ROWS or len(text) > MAX_XLSX_CELL:
        raise EvhError(
            f"a sheet holds at most {MAX_XLSX_ROWS:,} rows, "
            f"and a cell {MAX_XLSX_CELL:,} characters",
            "Write a .csv file instead.",
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own rich-text markup, and copy it in unescaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    elif text:
        sheet.write_string(row, column, text, style)
