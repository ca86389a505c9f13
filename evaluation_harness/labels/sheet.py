"""Writes a labelling task as a spreadsheet, which `label-import` reads back once filled in."""

from __future__ import annotations

import json
from pathlib import Path

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.labels.task import Task
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.handed_files import write_whole
from evaluation_harness.tables.writing import (
    LABELS_SHEET,
    MAX_XLSX_CELL,
    MAX_XLSX_ROWS,
    write_csv,
    write_xlsx,
)
from evaluation_harness.text.phrasing import count, listed

NAMING_COLUMNS = ("item", "arm", "baseline")
_WIDTHS = {"input": 80, "output": 60, "baseline_output": 60, "other_output": 60, "note": 40}
_IN_ORDER = (
    "The rows are in random order. Work from the top down. You may stop at any row, "
    "but leave no gap before it."
)
CUT = " … [cut]"


def write_sheet(task: Task, path: Path, force: bool) -> list[str]:
    """Write a .csv, .tsv or .xlsx file, and return the warnings for whoever hands it out."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".tsv", ".xlsx"):
        raise EvhError("a sheet is a .csv, .tsv or .xlsx file", "Change --out.", file=str(path))
    if len(task.questions) > MAX_XLSX_ROWS:
        raise EvhError(f"a sheet holds at most {MAX_XLSX_ROWS:,} rows", "Split the dataset first.")
    first = task.questions[0]
    columns = ["item", "input", *first.shown, "label", "note", *first.carried]
    rows = [
        [one.item, *map(cell_text, [one.input, *one.shown.values()]), "", "", *one.carried.values()]
        for one in task.questions
    ]
    fitted = [[fit_to_cell(cell) for cell in row] for row in rows]
    if suffix == ".xlsx":
        instructions = [task.instructions, _IN_ORDER if task.is_random_order else ""]
        data = write_xlsx(
            columns,
            fitted,
            title=LABELS_SHEET,
            widths=_WIDTHS,
            drop_down=("label", task.choices) if task.choices else None,
            instructions="\n\n".join(filter(None, instructions)),
        )
    else:
        delimiter = "," if suffix == ".csv" else "\t"
        data = write_csv(columns, fitted, delimiter=delimiter, exact=NAMING_COLUMNS)
    write_whole(path, data, force)
    warnings = []
    if n_cut := sum(a != b for a, b in zip(rows, fitted, strict=True)):
        warnings.append(f"Text was cut in {count(n_cut, 'row')}, to fit a spreadsheet's cell.")
    extras = {"the choices": task.choices, "the instructions": task.instructions}
    if suffix != ".xlsx" and (lacking := [name for name, given in extras.items() if given]):
        warnings.append(
            f"A {suffix} file has no place for {listed(lacking)}. Send them to the labeller with "
            "it, or write an .xlsx file, which holds them."
        )
    return warnings


def cell_text(value: JsonValue) -> str:
    """Return an input or an output as a sheet shows it."""
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, indent=1)
    return value_text(value)


def fit_to_cell(text: str) -> str:
    """Cut text to fit in an Excel cell, and mark the cut.

    Excel counts a cell's length in UTF-16 units. One is left free for a guarding apostrophe.
    """
    units = text.encode("utf-16-le", "surrogatepass")
    if len(units) // 2 < MAX_XLSX_CELL:
        return text
    return units[: 2 * (MAX_XLSX_CELL - len(CUT) - 1)].decode("utf-16-le", "ignore") + CUT
