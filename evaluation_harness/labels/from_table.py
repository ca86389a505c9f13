"""Importing labels from a table, such as a filled-in sheet."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from evaluation_harness.datasets.items import labels_in
from evaluation_harness.datasets.options import Reading
from evaluation_harness.errors import EvhError
from evaluation_harness.labels.cells import with_cells
from evaluation_harness.labels.outputs import ArmOutputs, read_arm_outputs
from evaluation_harness.labels.sets import Labelled, write_label_set
from evaluation_harness.labels.sheet_inputs import hashes_in_other_versions, may_show
from evaluation_harness.store.conditions import loosely
from evaluation_harness.store.content import read_entries
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.labels import Provenance
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import LabelRow
from evaluation_harness.tables.cells import as_text
from evaluation_harness.tables.parquet_files import missing_shards
from evaluation_harness.tables.reading import open_table
from evaluation_harness.tables.text import suffix_of
from evaluation_harness.tables.writing import unguard
from evaluation_harness.text.phrasing import count

_ITEM = ("item", "id")
_OPTIONAL = (*_ITEM, "note", "arm", "baseline", "baseline_output", "input")


@dataclass(frozen=True, slots=True, eq=False)
class _Given:
    """One row of the table."""

    line: int
    item: str
    label: JsonValue
    note: str
    arm: str
    baseline: str
    """The arm whose output the labeller compared with, if the row says win, tie or loss."""
    shown: JsonValue
    """The input that the labeller saw, if the table has it."""


def import_labels(
    project: Project, dataset: Dataset, path: Path, provenance: Provenance, reading: Reading
) -> Labelled:
    hashes = {entry["item"]: entry["sha256"] for entry in read_entries(project, dataset)}
    table = list(_read_rows(path, reading, hashes))
    given = [row for row in table if labels_in(row.label) or (row.label == [] and not row.arm)]
    if not given:
        remedy = "Fill in the column `label`, and save the file."
        raise EvhError("this table holds no label", remedy, file=str(path))
    _check_items(path, dataset, [row for row in given if row.item not in hashes], hashes)
    n_blank = len(table) - len(given)
    unlike = [row for row in given if not may_show(row.shown, hashes[row.item])]
    outdated = _of_other_versions(project, dataset, unlike, hashes)
    if not (given := [row for row in given if row not in outdated]):
        problem = f"these rows label inputs that `{dataset.dataset}` has replaced"
        remedy = "Import them on the version that the sheet was made from."
        raise EvhError(problem, remedy, file=str(path))
    outputs = _graded_outputs(project, dataset, path, given)
    gathered: dict[tuple[str, str, str, str], list[_Given]] = {}
    for row in given:
        if not row.arm:
            gathered.setdefault((row.item, "", "", ""), []).append(row)
        elif made := outputs[row.arm].by_item.get(row.item):
            baseline = row.baseline and outputs[row.baseline].run.run
            key = (row.item, outputs[row.arm].run.arm, digest(made[0]), baseline)
            gathered.setdefault(key, []).append(row)
    if not gathered:
        raise EvhError("these rows grade no output that exists", "Run the arm.", file=str(path))
    places = {item: place for place, item in enumerate(hashes)}
    rows = [
        _label_row(gathered[key], hashes[key[0]], outputs, *key[1:])
        for key in sorted(gathered, key=lambda key: (places[key[0]], key))
    ]
    notes = {
        "Passed over {} with a blank label.": (n_blank, "row"),
        "Passed over {} whose `input` is that of another version of the item.": (
            len(outdated),
            "row",
        ),
        "In {}, `input` differs from the item's. Check that the ids mean the same items.": (
            len(unlike) - len(outdated),
            "row",
        ),
        "Passed over {} for an item on which the arm has no output.": (
            len(given) - sum(map(len, gathered.values())),
            "row",
        ),
        "Several labels were given for {}: any of them counts as right, or as relevant.": (
            sum(len(row["labels"]) > 1 for row in rows),
            "item",
        ),
    }
    warnings = [note.format(count(*counted)) for note, counted in notes.items() if counted[0]]
    warnings += missing_shards([path])
    return write_label_set(project, dataset.dataset, provenance, rows, warnings=warnings)


def _read_rows(path: Path, reading: Reading, known: Collection[str]) -> Iterator[_Given]:
    with open_table(
        path,
        required=["label"],
        optional=_OPTIONAL,
        one_of=_ITEM,
        texts=["label", *_OPTIONAL],
        **reading,
    ) as table:
        column = next((name for name in _ITEM if name in table.columns), None)
        if column is None:
            remedy = "Add it, with each item's id. `evh label-sheet` writes such a table."
            raise EvhError("there is no column named `item`", remedy, file=table.file, line=1)
        is_csv_sheet = "input" in table.columns and suffix_of(path) in (".csv", ".tsv")
        for line, row in table:
            cell, arm = as_text(row.get(column)), as_text(row.get("arm")).strip()
            # `'007` is the item 007 on a sheet of ours, even where an item `'007` exists too.
            readings = [unguard(cell), cell] if is_csv_sheet else [cell, unguard(cell)]
            readings += [cell.strip(), unguard(cell.strip()), unguard(cell, everywhere=True)]
            item = next((one for one in readings if one in known), cell.strip())
            note = as_text(row.get("note")).strip()
            baseline = (
                as_text(row.get("baseline")).strip() if "baseline_output" in table.columns else ""
            )
            arm, baseline = (unguard(one) if is_csv_sheet else one for one in (arm, baseline))
            yield _Given(line, item, row.get("label"), note, arm, baseline, row.get("input"))


def _of_other_versions(
    project: Project, dataset: Dataset, unlike: list[_Given], hashes: Mapping[str, str | None]
) -> set[_Given]:
    """The rows that were labelled before an item's input was changed, or after."""
    others = hashes_in_other_versions(project, dataset, hashes) if unlike else {}
    return {
        row
        for row in unlike
        if any(may_show(row.shown, sha256) for sha256 in others.get(row.item, ()))
    }


def _check_items(
    path: Path, dataset: Dataset, unknown: list[_Given], known: Collection[str]
) -> None:
    if not unknown:
        return
    first = unknown[0]
    gist = loosely(first.item).lstrip("0")
    alike = [one for one in known if gist and loosely(one).lstrip("0") == gist]
    lacking = f"the dataset `{dataset.dataset}` has no such item"
    more = f", nor those of {count(len(unknown) - 1, 'more row')}" if len(unknown) > 1 else ""
    raise EvhError(
        lacking + more if first.item else "this row has a label and no item",
        "Check --dataset-id, and that a spreadsheet has not rewritten the ids, as 007 into 7. "
        "Labels for a whole dataset are imported on it, and its splits inherit them.",
        file=str(path),
        line=first.line,
        detail=" ".join([first.item[:200], *(f"(it has {one})" for one in alike[:1])]),
    )


def _graded_outputs(
    project: Project, dataset: Dataset, path: Path, given: list[_Given]
) -> dict[str, ArmOutputs]:
    outputs: dict[str, ArmOutputs] = {}
    for row in given:
        for arm in {row.arm, row.baseline} - {"", *outputs} if row.arm else ():
            try:
                outputs[arm] = read_arm_outputs(project, dataset, arm)
            except EvhError as error:
                raise EvhError(error.problem, error.remedy, file=str(path), line=row.line) from None
    return outputs


def _label_row(
    given: list[_Given],
    sha256: str | None,
    outputs: Mapping[str, ArmOutputs],
    arm: str,
    output_sha256: str,
    baseline_run: str,
) -> LabelRow:
    labels = labels_in([label for row in given for label in labels_in(row.label)])
    row: LabelRow = {"item": given[0].item, "sha256": sha256, "labels": labels}
    if note := "\n".join(dict.fromkeys(one.note for one in given if one.note)):
        row["note"] = note
    if arm:
        row["arm"], row["output_sha256"] = arm, output_sha256
        runs = {outputs[one.arm].run.run for one in given}
        if len(runs) == 1 and any("@" in one.arm for one in given):
            row["run"] = runs.pop()
        if baseline_run:
            row["baseline_run"] = baseline_run
        return row
    return with_cells(row, [one.label for one in given])
