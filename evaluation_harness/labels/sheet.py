"""A sheet for people to label. Filled in, it reads back through `label-import`."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.labels.outputs import ArmOutputs, read_arm_outputs
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.content import read_entries, read_inputs, read_label_rows
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.labels import find_gold
from evaluation_harness.store.project import Project
from evaluation_harness.store.writing import write_durably
from evaluation_harness.tables.writing import MAX_XLSX_CELL, MAX_XLSX_ROWS, write_csv, write_xlsx

_NAMING_COLUMNS = ("item", "arm", "baseline")
_WIDTHS = {"input": 80, "output": 60, "baseline_output": 60, "note": 40}
CUT = " … [cut]"


@dataclass(frozen=True)
class Sheet:
    columns: Sequence[str]
    rows: list[list[str]]
    n_cut: int
    """Cells that were too long for a spreadsheet."""
    n_unpaired: int = 0
    """Outputs that were left out, since the baseline has the same one or none."""


def make_sheet(
    project: Project,
    dataset: Dataset,
    arms: Sequence[str],
    unlabelled: bool,
    baseline: str | None = None,
) -> Sheet:
    """Labels and fields stay off the sheet: a labeller sees what an arm sees, and no answer.

    With a `baseline`, its output stands beside each arm's, for the labeller to compare.
    """
    entries = read_entries(project, dataset)
    ids = [entry["item"] for entry in entries]
    inputs = dict(zip(ids, map(_shown, read_inputs(project, dataset)), strict=True))
    if unlabelled and (gold := find_gold(project, dataset)):
        for row in read_label_rows(project, gold, entries):
            del inputs[row["item"]]
    columns = ["item", "input", *(["arm", "output"] if arms else []), "label", "note"]
    if arms:
        outputs = [read_arm_outputs(project, dataset, arm) for arm in dict.fromkeys(arms)]
        # The run is named, so that a grade stays with this output whatever is run meanwhile.
        rows = [
            [item, text, f"{one.run.arm}@{one.run.run}", _shown(one.by_item[item][0]), "", ""]
            for item, text in inputs.items()
            for one in outputs
            if item in one.by_item
        ]
    else:
        rows = [[item, text, "", ""] for item, text in inputs.items()]
    if not rows:
        raise EvhError("gold already labels every item", "Leave out --unlabelled.")
    n_rows = len(rows)
    if baseline:
        columns[-2:-2] = ["baseline", "baseline_output"]
        rows = _beside(rows, read_arm_outputs(project, dataset, baseline))
    if len(rows) > MAX_XLSX_ROWS:
        raise EvhError(f"a sheet holds at most {MAX_XLSX_ROWS:,} rows", "Split the dataset first.")
    fitted = [[_fitted(cell) for cell in row] for row in rows]
    n_cut = sum(a != b for a, b in zip(rows, fitted, strict=True))
    return Sheet(columns, fitted, n_cut, n_rows - len(rows))


def _beside(rows: list[list[str]], baseline: ArmOutputs) -> list[list[str]]:
    """The rows for which the baseline has another output, with that output."""
    name = f"{baseline.run.arm}@{baseline.run.run}"
    theirs = {item: _shown(outputs[0]) for item, outputs in baseline.by_item.items()}
    paired = [
        [item, text, arm, output, name, theirs[item], *blanks]
        for item, text, arm, output, *blanks in rows
        if theirs.get(item, output) != output
    ]
    if not paired:
        raise EvhError("no output differs from the baseline's", "Name another arm with --arm.")
    return paired


def write_sheet(sheet: Sheet, path: Path, force: bool) -> None:
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".tsv", ".xlsx"):
        raise EvhError("a sheet is a .csv, .tsv or .xlsx file", "Change --out.", file=str(path))
    if suffix == ".xlsx":
        data = write_xlsx(sheet.columns, sheet.rows, title="labels", widths=_WIDTHS)
    else:
        delimiter = "," if suffix == ".csv" else "\t"
        data = write_csv(sheet.columns, sheet.rows, delimiter=delimiter, exact=_NAMING_COLUMNS)
    if path.exists() and not force and path.read_bytes() != data:
        raise EvhError(
            "this file already exists, and may hold someone's labels",
            "Name another with --out, or pass --force to replace it.",
            file=str(path),
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    # Staged beside its place, so that no labeller is ever handed half a sheet.
    with TemporaryDirectory(dir=path.parent, prefix=".evh-") as folder:
        write_durably(Path(folder, "sheet"), data)
        Path(folder, "sheet").replace(path)


def _shown(value: JsonValue) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, indent=1)
    return value_text(value)


def _fitted(text: str) -> str:
    """Excel counts a cell in UTF-16 units. One is left free, for a guarding apostrophe."""
    units = text.encode("utf-16-le")
    if len(units) // 2 < MAX_XLSX_CELL:
        return text
    return units[: 2 * (MAX_XLSX_CELL - len(CUT) - 1)].decode("utf-16-le", "ignore") + CUT
