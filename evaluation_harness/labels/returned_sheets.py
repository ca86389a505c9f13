"""Finds the recorded sheet, and the place on it, that each row of a returned table comes from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.labels.choices import as_choice
from evaluation_harness.labels.recorded_sheets import RecordedSheet
from evaluation_harness.labels.retyped import is_same_text, may_be_rewritten, squeezed
from evaluation_harness.labels.sheet import cell_text
from evaluation_harness.labels.sheet_keys import KEY_COLUMN, parse_sheet_key
from evaluation_harness.labels.table_rows import TableRow
from evaluation_harness.store.project import Project
from evaluation_harness.store.sheets import SheetRow, read_sheet_record, sheet_record_files
from evaluation_harness.tables.cells import parsed
from evaluation_harness.tables.writing import unguard

_WRITE_AGAIN = "The command that wrote the sheet writes the same one again, while its runs count."


class PlaceOnSheet(NamedTuple):
    """One row of a recorded sheet."""

    sheet: RecordedSheet
    row: SheetRow


def places_by_key(
    project: Project, table: Sequence[TableRow], file: str
) -> dict[TableRow, PlaceOnSheet]:
    """Return the place of each row that has a `sheet_key`.

    The key decides. If a row's other cells contradict its key, that is an error.
    """
    files = {path.stem: path for path in sheet_record_files(project)}
    sheets: dict[str, RecordedSheet] = {}
    places = {}
    for given in (given for given in table if given.key):
        name, at = parse_sheet_key(given.key) or ("", 0)
        if name and name not in files:
            raise EvhError(
                f"this row is from the sheet {name}, whose record is not in data/sheets",
                f"Whoever wrote the sheet must commit its record, and you pull it. {_WRITE_AGAIN}",
                file=file,
                line=given.line,
            )
        if name and name not in sheets:
            sheets[name] = RecordedSheet(project, read_sheet_record(project, files[name]))
        if not name or at >= len(sheets[name].record.rows):
            problem = f"this row's `{KEY_COLUMN}` is not one that evh wrote"
            remedy = f"Copy it from the sheet as it was handed out. {_WRITE_AGAIN}"
            raise EvhError(problem, remedy, file=file, line=given.line, detail=given.key[:200])
        places[given] = PlaceOnSheet(sheets[name], sheets[name].record.rows[at])
        if column := _column_against(given, places[given]):
            raise EvhError(
                f"this row's `{column}` is not the one that its `{KEY_COLUMN}` stands for",
                "If some columns were sorted without the others, undo that, and sort whole rows. "
                "If the cell was edited, restore it or leave it blank.",
                file=file,
                line=given.line,
            )
    return places


def _column_against(given: TableRow, place: PlaceOnSheet) -> str | None:
    sheet, row = place
    cell, item = given.item_cell, given.item_among(sheet.items)
    is_own = not item or item == row.item or is_same_text(cell, row.item)
    if not is_own and (item in sheet.items or not may_be_rewritten(cell, row.item)):
        return "item"
    for column, output in sheet.shown(row).items():
        text = cell_text(given.outputs.get(column))
        if text.strip() and not _shows(text, output):
            is_anothers = not sheet.texts.isdisjoint(map(squeezed, (text, unguard(text))))
            if not may_be_rewritten(text, cell_text(output), is_anothers=is_anothers):
                return column
    return None


def _shows(text: str, output: JsonValue) -> bool:
    return is_same_text(text, cell_text(output)) or parsed(text) == output


def places_by_text(
    project: Project, table: Sequence[TableRow], file: str
) -> dict[TableRow, PlaceOnSheet]:
    """Find the places on a blind sheet of rows that show an output but have lost their key.

    Grades must not be mistaken for the items' labels, so rows that fit only in part are refused.
    """
    records = [read_sheet_record(project, path) for path in sheet_record_files(project)]
    blind = (RecordedSheet(project, record) for record in records if record.is_blind)
    matches = [(sheet, _matches(sheet, table)) for sheet in blind]
    if not (lines := [given.line for _, found in matches for given in found]):
        return {}
    fitting = [
        (sheet, found)
        for sheet, found in matches
        if all(len(found.get(given, ())) == 1 for given in table) and _offers(sheet, table)
    ]
    # A larger draw holds the rows of a smaller one too.
    fewest = min((len(sheet.record.rows) for sheet, _ in fitting), default=0)
    fitting = [one for one in fitting if len(one[0].record.rows) == fewest]
    if len(fitting) != 1:
        raise EvhError(
            f"this row shows an output from a blind sheet, and has no `{KEY_COLUMN}`",
            f"Put that column back. {_WRITE_AGAIN} "
            "If these are labels of the items, and no grades, delete the column `output`.",
            file=file,
            line=min(lines),
        )
    sheet, found = fitting[0]
    return {given: PlaceOnSheet(sheet, rows[0]) for given, rows in found.items()}


def _matches(sheet: RecordedSheet, table: Sequence[TableRow]) -> dict[TableRow, list[SheetRow]]:
    """Map each table row to the sheet's rows that it could be.

    A sheet's row whose runs are gone could be any of its item's rows.
    """
    by_item: dict[str, list[SheetRow]] = {}
    for row in sheet.record.rows:
        by_item.setdefault(row.item, []).append(row)
    found = {}
    for given in table:
        texts = {column: cell_text(cell) for column, cell in given.outputs.items()}
        own = [(row, sheet.shown(row)) for row in by_item.get(given.item_among(by_item), [])]
        exact = [row for row, shown in own if {c: cell_text(o) for c, o in shown.items()} == texts]
        alike = [
            row
            for row, shown in own
            if all(_shows(texts[column], shown[column]) for column in shown.keys() & texts.keys())
        ]
        if alike:
            found[given] = exact or alike
    return found


def _offers(sheet: RecordedSheet, table: Sequence[TableRow]) -> bool:
    choices = sheet.record.choices
    return not choices or any(as_choice(given.label, choices) for given in table)
