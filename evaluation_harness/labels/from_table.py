"""Imports labels from a table, such as a filled-in sheet, as a label set."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic import JsonValue

from evaluation_harness.datasets.items import labels_in
from evaluation_harness.datasets.options import Reading
from evaluation_harness.errors import EvhError
from evaluation_harness.labels.cells import with_cells
from evaluation_harness.labels.given import GivenLabel, as_given, refuse_second_grades
from evaluation_harness.labels.outputs import ArmOutputs, read_arm_outputs
from evaluation_harness.labels.progress import how_far
from evaluation_harness.labels.returned_sheets import PlaceOnSheet, places_by_key, places_by_text
from evaluation_harness.labels.sets import Labelled, write_label_set
from evaluation_harness.labels.sheet_inputs import hashes_in_other_versions, may_show
from evaluation_harness.labels.sheet_keys import KEY_COLUMN
from evaluation_harness.labels.table_rows import read_table_rows
from evaluation_harness.store.conditions import loosely
from evaluation_harness.store.content import read_entries
from evaluation_harness.store.datasets import Dataset, lineage, read_dataset
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.labels import Provenance
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import LabelRow
from evaluation_harness.store.sheets import SheetRecord
from evaluation_harness.tables.parquet_files import missing_shards
from evaluation_harness.text.phrasing import count

Hashes = Mapping[str, str | None]


@dataclass(frozen=True)
class Imported:
    """The result of importing a table of labels."""

    dataset: Dataset
    labelled: Labelled
    given: Sequence[GivenLabel]
    progress: Sequence[str]
    """Sentences on how far the labeller got in each sheet that was drawn at random."""
    samples: Sequence[SheetRecord]
    """The sheets that are for a `corrected` measure, were drawn, or came back with every item."""


class _Subject(NamedTuple):
    """What one stored row labels: an item, or an arm's output for it."""

    item: str
    arm: str = ""
    output_sha256: str = ""
    baseline_run: str = ""
    is_gone: bool = False
    """Whether no stored run holds the output. If so, `arm` is the id of the removed run."""


def import_labels(
    project: Project, dataset_id: str | None, path: Path, provenance: Provenance, reading: Reading
) -> Imported:
    """Read a table of labels, check it against the dataset, and write it as a label set.

    Without `dataset_id`, the labels go to the dataset that the sheet's record names.
    """
    file = str(path)
    named = None if dataset_id is None else read_dataset(project, dataset_id)
    table = read_table_rows(path, reading)
    places = places_by_key(project, table, file)
    unclaimed = [row for row in table if row.outputs and not (row.key or row.arm)]
    recovered = places_by_text(project, unclaimed, file) if unclaimed else {}
    places |= recovered
    if not any(row.has_label for row in table):
        remedy = "Fill in the column `label`, and save the file."
        raise EvhError("this table holds no label", remedy, file=file)
    dataset = named or _dataset_of(project, places.values(), file)
    hashes = {entry["item"]: entry["sha256"] for entry in read_entries(project, dataset)}
    given = [as_given(row, places.get(row), hashes, file) for row in table if row.has_label]
    cited = _records_to_cite(project, dataset, given, file)
    _check_items(file, dataset, [one for one in given if one.item not in hashes], hashes)
    refuse_second_grades(given, file)
    n_blank = len(table) - len(given)
    unlike = {one for one in given if not may_show(one.row.shown, hashes[one.item])}
    outdated = _of_other_versions(project, dataset, unlike, hashes)
    outdated |= _recorded_on_other_inputs(project, given, hashes)
    if not (given := [one for one in given if one not in outdated]):
        problem = f"these rows label inputs that `{dataset.dataset}` has replaced"
        remedy = "Import them on the version that the sheet was made from."
        raise EvhError(problem, remedy, file=file)
    outputs = _graded_outputs(project, dataset, file, given)
    gathered: dict[_Subject, list[tuple[GivenLabel, str]]] = {}
    for one in given:
        for subject, run in _subjects(one, outputs):
            gathered.setdefault(subject, []).append((one, run))
    n_gone = sum(subject.is_gone for subject in gathered)
    if len(gathered) == n_gone:
        remedy = "Restore the runs that were graded." if places else "Run the arm."
        raise EvhError("these rows grade no output that exists", remedy, file=file)
    order = {item: at for at, item in enumerate(hashes)}
    rows = [
        _label_row(subject, gathered[subject], hashes[subject.item], cited)
        for subject in sorted(gathered, key=lambda subject: (order[subject.item], subject))
    ]
    kept = {one for own in gathered.values() for one, _ in own}
    several = "Several labels were given for {}: any of them counts as right, or as relevant."
    if any(map(_differ_on_a_recorded_sheet, gathered.values())):
        several += " If these are two people's files, import each as a set of its own."
    notes = {
        "Passed over {} with a blank label.": (n_blank, "row"),
        "Left out {} beside a blank label: a note is kept only with a label.": (
            sum(bool(row.note) for row in table if not row.has_label),
            "note",
        ),
        "Passed over {} whose `input` is that of another version of the item.": (
            len(outdated),
            "row",
        ),
        "In {}, `input` differs from the item's. Check that the ids mean the same items.": (
            len(unlike - outdated),
            "row",
        ),
        "Passed over {} for an item on which the arm has no output.": (
            sum(not one.place for one in given if one not in kept),
            "row",
        ),
        "Kept {} whose output is in no stored run any more, in case it is given again.": (
            n_gone,
            "grade",
        ),
        "Passed over {} whose baseline's run has been removed.": (
            sum(bool(one.place) for one in given if one not in kept),
            "row",
        ),
        several: (sum(len(row["labels"]) > 1 for row in rows), "item"),
        f"Matched {{}} without a `{KEY_COLUMN}` to a blind sheet, by item and output.": (
            len(recovered),
            "row",
        ),
        "Took {} as labels of items, and not of their `output`, since no `arm` is named.": (
            sum(row.has_label and row not in recovered for row in unclaimed),
            "row",
        ),
    }
    warnings = [note.format(count(*counted)) for note, counted in notes.items() if counted[0]]
    warnings += missing_shards([path])
    progress: list[str] = []
    samples = []
    for record in cited.values():
        own = (one.place.row for one in kept if one.place and one.place.sheet.record is record)
        graded = {(row.item, row.output_sha256) for row in own}
        if record.draw or record.graded_for or {item for item, _ in graded} == hashes.keys():
            samples.append(record)
        said, gaps = how_far(record, graded)
        progress += said
        warnings += gaps
    labelled = write_label_set(project, dataset.dataset, provenance, rows, warnings=warnings)
    return Imported(dataset, labelled, [one for one in given if one in kept], progress, samples)


def _differ_on_a_recorded_sheet(found: Sequence[tuple[GivenLabel, str]]) -> bool:
    """Return whether one subject has different answers in rows from a recorded sheet.

    Such a sheet asks about each item once, so two answers suggest that files were joined.
    """
    return len({digest(labels_in(one.label)) for one, _ in found if one.place}) > 1


def _dataset_of(project: Project, places: Collection[PlaceOnSheet], file: str) -> Dataset:
    names = {place.sheet.record.dataset for place in places}
    if len(names) != 1:
        problem = "this table does not say which one dataset it labels"
        raise EvhError(problem, "Name it with --dataset-id.", file=file)
    return read_dataset(project, names.pop())


def _records_to_cite(
    project: Project, dataset: Dataset, given: Sequence[GivenLabel], file: str
) -> dict[str, SheetRecord]:
    """Return, by id, the records of the rows' sheets that belong to the dataset or an ancestor.

    Labels of items may also come from a split's sheet, which is not cited.
    """
    line = {member.dataset: member for member in lineage(project, dataset)}
    records = {one.place.sheet.record.id: one.place.sheet.record for one in given if one.place}
    for record in records.values():
        own = line.get(record.dataset) or read_dataset(project, record.dataset)
        if own.sha256 != record.dataset_sha256:
            problem = f"the dataset `{own.dataset}` has changed since this sheet was written"
            raise EvhError(problem, "Restore it from version control.", file=file)
        if own.dataset not in line and record.rows[0].output_sha256:
            problem = f"this sheet grades outputs on `{own.dataset}`, not on `{dataset.dataset}`"
            raise EvhError(problem, f"Pass --dataset-id {own.dataset}.", file=file)
    return {name: record for name, record in sorted(records.items()) if record.dataset in line}


def _of_other_versions(
    project: Project, dataset: Dataset, unlike: Collection[GivenLabel], hashes: Hashes
) -> set[GivenLabel]:
    """Return the rows that show the input which their item has in another version.

    They were labelled before the item's input was changed, or after.
    """
    others = hashes_in_other_versions(project, dataset, hashes) if unlike else {}
    return {
        one
        for one in unlike
        if any(may_show(one.row.shown, sha256) for sha256 in others.get(one.item, ()))
    }


def _recorded_on_other_inputs(
    project: Project, given: Sequence[GivenLabel], hashes: Hashes
) -> set[GivenLabel]:
    """Return the rows from recorded sheets whose item had another input on that sheet.

    The sheet's own dataset says what was shown.
    """
    made_on = {one: one.place.sheet.record.dataset for one in given if one.place}
    unchanged = {
        (name, entry["item"])
        for name in set(made_on.values())
        for entry in read_entries(project, read_dataset(project, name))
        if hashes.get(entry["item"]) == entry["sha256"]
    }
    return {one for one, name in made_on.items() if (name, one.item) not in unchanged}


def _check_items(
    file: str, dataset: Dataset, unknown: list[GivenLabel], known: Collection[str]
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
        file=file,
        line=first.row.line,
        detail=" ".join([first.item[:200], *(f"(it has {one})" for one in alike[:1])]),
    )


def _graded_outputs(
    project: Project, dataset: Dataset, file: str, given: list[GivenLabel]
) -> dict[str, ArmOutputs]:
    """Return the outputs of the arms that are named by rows without a sheet key."""
    outputs: dict[str, ArmOutputs] = {}
    for row in (one.row for one in given if one.row.arm and not one.place):
        for arm in {row.arm, row.baseline} - {"", *outputs}:
            try:
                outputs[arm] = read_arm_outputs(project, dataset, arm)
            except EvhError as error:
                raise EvhError(error.problem, error.remedy, file=file, line=row.line) from None
    return outputs


def _subjects(one: GivenLabel, outputs: Mapping[str, ArmOutputs]) -> Iterator[tuple[_Subject, str]]:
    """Yield what the row labels, each with its run. A blind row may grade several arms."""
    if not one.is_grade:
        yield _Subject(one.item), ""
    elif one.place:
        sheet, row = one.place
        sha256, baseline = str(row.output_sha256), row.baseline_run or ""
        runs = sheet.runs_of(row)
        for run in runs:
            yield _Subject(one.item, run.arm, sha256, baseline), run.run
        if row.runs and not runs and sheet.has_baseline(row):
            # The grade is kept, or the row would be a gap in the draw.
            yield _Subject(one.item, row.runs[0], sha256, baseline, is_gone=True), row.runs[0]
    elif made := outputs[one.row.arm].by_item.get(one.item):
        run = outputs[one.row.arm].run
        baseline = one.row.baseline and outputs[one.row.baseline].run.run
        yield _Subject(one.item, run.arm, digest(made[0]), baseline), run.run


def _label_row(
    subject: _Subject,
    found: Sequence[tuple[GivenLabel, str]],
    sha256: str | None,
    cited: Mapping[str, SheetRecord],
) -> LabelRow:
    given = [one for one, _ in found]
    cells: list[JsonValue] = [one.label for one in given]
    labels = labels_in([label for cell in cells for label in labels_in(cell)])
    row: LabelRow = {"item": subject.item, "sha256": sha256, "labels": labels}
    if note := "\n".join(dict.fromkeys(one.row.note for one in given if one.row.note)):
        row["note"] = note
    if sheets := {one.place.sheet.record.id for one in given if one.place} & cited.keys():
        # Of two sheets that were joined, the larger draw vouches for more.
        row["sheet"] = max(sheets, key=lambda name: (_n_drawn(cited[name]), name))
    if not subject.arm:
        return with_cells(row, cells)
    row["arm"], row["output_sha256"] = subject.arm, subject.output_sha256
    runs = {run for _, run in found}
    if len(runs) == 1 and any(one.place or "@" in one.row.arm for one in given):
        row["run"] = runs.pop()
    if subject.baseline_run:
        row["baseline_run"] = subject.baseline_run
    return row


def _n_drawn(record: SheetRecord) -> int:
    return len(record.draw.units) if record.draw else 0
