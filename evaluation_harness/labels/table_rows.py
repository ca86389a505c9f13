"""Reads the rows of a table of labels as they were written, before they are matched to items."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from evaluation_harness.datasets.items import labels_in
from evaluation_harness.datasets.options import Reading
from evaluation_harness.errors import EvhError
from evaluation_harness.labels.sheet_keys import KEY_COLUMN
from evaluation_harness.labels.sheet_rows import OTHER_OUTPUT
from evaluation_harness.tables.cells import as_text
from evaluation_harness.tables.reading import open_table
from evaluation_harness.tables.text import suffix_of
from evaluation_harness.tables.writing import unguard

_ITEM = ("item", "id")
_OUTPUTS = ("output", OTHER_OUTPUT)
_OPTIONAL = (*_ITEM, "note", "arm", "baseline", "baseline_output", "input", KEY_COLUMN)
# Only a labelling page's download has these. In it, labels and notes are guarded like other cells.
_OF_PAGE = ("skipped", "page")


@dataclass(frozen=True, slots=True, eq=False)
class TableRow:
    """One row of a table of labels, as it was written."""

    line: int
    item_cell: str
    label: JsonValue
    note: str
    arm: str
    baseline: str
    """The arm whose output the labeller compared with, if the row says win, tie or loss."""
    key: str
    shown: JsonValue
    """The input that the labeller saw, if the table has it."""
    outputs: dict[str, JsonValue]
    """The outputs that the labeller saw, by column."""
    is_csv_sheet: bool

    @property
    def has_label(self) -> bool:
        return bool(labels_in(self.label)) or (self.label == [] and not self.arm)

    def item_among(self, known: Collection[str]) -> str:
        """Return the known id that the row's item cell means, or else the trimmed cell."""
        cell = self.item_cell
        # `'007` is the item 007 on a sheet of ours, even where an item `'007` exists too.
        readings = [unguard(cell), cell] if self.is_csv_sheet else [cell, unguard(cell)]
        readings += [cell.strip(), unguard(cell.strip()), unguard(cell, everywhere=True)]
        return next((one for one in readings if one in known), cell.strip())


def read_table_rows(path: Path, reading: Reading) -> list[TableRow]:
    with open_table(
        path,
        required=["label"],
        optional=[*_OPTIONAL, *_OUTPUTS, *_OF_PAGE],
        one_of=[*_ITEM, KEY_COLUMN],
        texts=["label", *_OPTIONAL, *_OUTPUTS],
        **reading,
    ) as table:
        column = next((name for name in _ITEM if name in table.columns), "")
        if not column and KEY_COLUMN not in table.columns:
            remedy = "Add it, with each item's id. `evh label-sheet` writes such a table."
            raise EvhError("there is no column named `item`", remedy, file=table.file, line=1)
        is_csv_sheet = "input" in table.columns and suffix_of(path) in (".csv", ".tsv")
        is_of_page = all(name in table.columns for name in ("input", *_OF_PAGE))
        guarded = ("label", "note") if is_of_page else ()
        rows = []
        for line, cells in table:
            row = {**cells, **{name: unguard(as_text(cells.get(name))) for name in guarded}}
            note, key, arm, baseline = (
                as_text(row.get(name)).strip() for name in ("note", KEY_COLUMN, "arm", "baseline")
            )
            baseline = baseline if "baseline_output" in table.columns else ""
            rows.append(
                TableRow(
                    line=line,
                    item_cell=as_text(row.get(column)),
                    label=row.get("label"),
                    note=note,
                    arm=unguard(arm) if is_csv_sheet else arm,
                    baseline=unguard(baseline) if is_csv_sheet else baseline,
                    key=key,
                    shown=row.get("input"),
                    outputs={name: row[name] for name in _OUTPUTS if name in row},
                    is_csv_sheet=is_csv_sheet,
                )
            )
        return rows
