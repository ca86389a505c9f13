"""Validate label sets, references, and judges' validations and stored replies."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from evaluation_harness.store.captures import capture_folder
from evaluation_harness.store.datasets import dataset_exists
from evaluation_harness.store.hashing import digest_bytes, short
from evaluation_harness.store.judge_settings import JudgeSettings, settings_files
from evaluation_harness.store.judges import Validation, validation_files
from evaluation_harness.store.labels import (
    REFERENCE_HEADER,
    ROWS,
    SET_HEADER,
    LabelSet,
    Provenance,
    Reference,
    label_set_folder,
    label_sets_folder,
    reference_folder,
)
from evaluation_harness.store.names import file_name
from evaluation_harness.store.project import Project
from evaluation_harness.store.snapshots import kept_in_snapshot
from evaluation_harness.store.stored import entries_of, read_bytes, read_rows, read_stored
from evaluation_harness.store.verdicts import list_verdict_files, read_verdicts
from evaluation_harness.text.phrasing import count, excerpt
from evaluation_harness.validation.datasets import SoundDataset, note_unfinished
from evaluation_harness.validation.report import Report

Datasets = Mapping[str, SoundDataset]


def check_label_sets(report: Report, datasets: Datasets) -> None:
    project = report.project
    for folder in entries_of(project.data / "labels", "*/*/"):
        with report.checking(folder / SET_HEADER, "label set"):
            header = read_stored(project, folder / SET_HEADER, LabelSet)
            name = header.provenance.set
            place = label_set_folder(project, header.dataset, name)
            report.require_place(folder, place, f"the label set `{name}` of `{header.dataset}`")
            _check_rows(report, folder, header, [header.provenance], datasets)
            capture = header.from_outcomes.capture if header.from_outcomes else None
            if capture is not None and not capture_folder(project, capture).is_dir():
                report.fault(folder, f"it is made from the capture `{capture}`, which is missing")


def check_references(report: Report, datasets: Datasets) -> None:
    project = report.project
    tiers = project.data / "references"
    for folder in [*entries_of(tiers, "gold/*/*/"), *entries_of(tiers, "silver/*/*/*/")]:
        with report.checking(folder / REFERENCE_HEADER, "reference"):
            header = read_stored(project, folder / REFERENCE_HEADER, Reference)
            what = f"revision {header.revision} of `{header.id}`"
            report.require_place(folder, reference_folder(project, header), what)
            earlier = header.revision - 1
            if earlier and not folder.with_name(str(earlier)).is_dir():
                report.fault(folder.parent, f"revision {earlier} is missing")
            _check_rows(report, folder, header, header.sets, datasets)
            names = (provenance.set for provenance in header.sets)
            _check_sets_exist(report, folder, header.dataset, names, datasets)


def check_judges(report: Report, datasets: Datasets) -> None:
    project = report.project
    for path in validation_files(project):
        with report.checking(path, "judge validation"):
            found = read_stored(project, path, Validation)
            own_hash = short(digest_bytes(read_bytes(project, path)), 8)
            if path.stem != f"{short(found.rubric_sha256)}-{own_hash}":
                report.fault(path, "this file has changed: its name no longer matches its hash")
            if not dataset_exists(project, found.dataset):
                report.fault(
                    path, f"it was made on the dataset `{found.dataset}`, which is missing"
                )
            _check_sets_exist(report, path, found.dataset, found.label_sets, datasets)
    for path in settings_files(project):
        with report.checking(path):
            if path.name != read_stored(project, path, JudgeSettings).name:
                report.fault(path, "this file has changed: its name no longer matches its hash")
    for path in list_verdict_files(project):
        with report.checking(path, "verdict file"):
            read_verdicts(project, path)


def _check_rows(
    report: Report,
    folder: Path,
    header: LabelSet | Reference,
    sets: list[Provenance],
    datasets: Datasets,
) -> None:
    rows = read_rows(report.project, folder / ROWS, header.rows_sha256)
    if len(rows) != header.n_rows:
        report.fault(folder, "its `n_rows` is not the number of its rows")
    # A table's labels are written before their dataset. A killed command may so leave them without
    # it, and a second attempt may finish the dataset with other items.
    from_table = any(provenance.source == "table" for provenance in sets)
    if not dataset_exists(report.project, header.dataset):
        if from_table:
            note_unfinished(report, folder)
        else:
            report.fault(folder, f"it labels the dataset `{header.dataset}`, which is missing")
    elif header.dataset in datasets and not from_table:
        items = datasets[header.dataset].items
        strangers = [row["item"] for row in rows if items.get(row["item"], "") != row["sha256"]]
        if strangers:
            problem = f"it labels {count(len(strangers), 'item')} that its dataset does not hold"
            report.fault(folder, problem, detail=excerpt(strangers))


def _check_sets_exist(
    report: Report, path: Path, dataset: str, names: Iterable[str], datasets: Datasets
) -> None:
    """Report each label set that neither the dataset nor any of its ancestors has.

    A broken lineage is skipped, since it is already a finding.
    """
    missing = {file_name(name): name for name in names}
    seen: set[str] = set()
    member: str | None = dataset
    while member is not None:
        for folder in _set_folders(report.project, member):
            missing.pop(folder, None)
        if not missing or member in seen or member not in datasets:
            return
        seen.add(member)
        member = datasets[member].header.made_from.parent
    for name in missing.values():
        report.fault(path, f"it is made from the label set `{name}`, which is missing")


@kept_in_snapshot
def _set_folders(project: Project, dataset: str) -> list[str]:
    return [folder.name for folder in entries_of(label_sets_folder(project, dataset), "*/")]
