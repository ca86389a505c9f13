"""Validate each dataset: its header, items and inputs, and the sources that it was made from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from evaluation_harness.datasets.create import identity
from evaluation_harness.errors import EvhError
from evaluation_harness.store.captures import Capture, capture_folder
from evaluation_harness.store.content import is_materialized, read_entries, read_inputs
from evaluation_harness.store.datasets import (
    Dataset,
    dataset_exists,
    dataset_file,
    entries_file,
    sources_file,
)
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.rows import Entry
from evaluation_harness.store.stored import RESTORE, entries_of, read_stored
from evaluation_harness.store.traces import read_trace, trace_files
from evaluation_harness.text.phrasing import count, excerpt
from evaluation_harness.validation.report import Report, in_loops


@dataclass(frozen=True)
class SoundDataset:
    """A dataset whose header and items are intact, so other files can be checked against it."""

    header: Dataset
    items: dict[str, str | None]
    """Each item's hash, in dataset order."""


def check_datasets(report: Report, captures: Mapping[str, Capture]) -> dict[str, SoundDataset]:
    """Check every dataset, and return the sound ones by name."""
    project = report.project
    bodies = {
        name: {entry.id: entry.body_sha256 for entry in capture.records}
        for name, capture in captures.items()
    }
    sound: dict[str, SoundDataset] = {}
    for path in entries_of(project.data / "datasets", "*.json"):
        with report.checking(path, "dataset"):
            dataset = read_stored(project, path, Dataset)
            name = dataset.dataset
            report.require_place(path, dataset_file(project, name), f"the dataset `{name}`")
            entries = _checked_entries(report, dataset)
            sound[name] = SoundDataset(dataset, {e["item"]: e["sha256"] for e in entries})
            _check_origin(report, path, dataset, entries, bodies)
            _check_inputs(report, dataset, entries)
    _check_ancestry(report, sound)
    for path in trace_files(project):
        with report.checking(path):
            read_trace(project, path)
    for path in entries_of(project.data / "datasets", "*.items.jsonl"):
        if not path.with_name(f"{path.name.removesuffix('.items.jsonl')}.json").exists():
            note_unfinished(report, path)
    return sound


def note_unfinished(report: Report, path: Path) -> None:
    """Add a note about a file that belongs to no dataset.

    A dataset's header is written last, so a killed command may leave its other files behind.
    """
    report.notes.append(
        f"{report.project.relative(path)} belongs to no dataset. If the command that was making "
        "one was stopped, run it again; otherwise restore the dataset, or delete this."
    )


def _checked_entries(report: Report, dataset: Dataset) -> list[Entry]:
    entries = read_entries(report.project, dataset)
    if identity(entries) != dataset.sha256:
        raise EvhError("its `sha256` is not that of its items", RESTORE)
    if not dataset.n_items == len(entries) == len({entry["item"] for entry in entries}):
        raise EvhError("its `n_items` is not the number of its items", RESTORE)
    if dataset.group_by is not None and dataset.group_by not in dataset.fields:
        raise EvhError(f"it is grouped by `{dataset.group_by}`, which is not a field", RESTORE)
    return entries


def _check_inputs(report: Report, dataset: Dataset, entries: list[Entry]) -> None:
    name = dataset.dataset
    if not is_materialized(report.project, dataset):
        report.notes.append(
            f"The inputs of the dataset `{name}` are not materialized, so they were not checked. "
            f"Run `evh dataset-materialize --dataset-id {name}`."
        )
        return
    inputs = read_inputs(report.project, dataset)
    hashes = [None if body is None else digest(body) for body in inputs]
    if hashes != [entry["sha256"] for entry in entries]:
        problem = f"these are not the inputs of the dataset `{name}`"
        report.fault(sources_file(report.project, name), problem)


def _check_origin(
    report: Report,
    path: Path,
    dataset: Dataset,
    entries: list[Entry],
    bodies: Mapping[str, Mapping[str, str]],
) -> None:
    project, parent = report.project, dataset.made_from.parent
    if parent is not None and not dataset_exists(project, parent):
        report.fault(path, f"it is made from the dataset `{parent}`, which is missing")
    cited = {dataset.made_from.capture}
    strangers = []
    for entry in entries:
        origin = entry.get("origin", {})
        cited.add(capture := origin.get("capture", ""))
        if capture in bodies and bodies[capture].get(origin.get("record", "")) != entry["sha256"]:
            strangers.append(entry["item"])
    for name in sorted(filter(None, cited)):
        if not capture_folder(project, name).is_dir():
            report.fault(path, f"it is made from the capture `{name}`, which is missing")
    if strangers:
        report.fault(
            entries_file(project, dataset.dataset),
            f"the capture no longer holds the record of {count(len(strangers), 'item')}",
            "Restore the capture from version control.",
            excerpt(strangers),
        )


def _check_ancestry(report: Report, datasets: Mapping[str, SoundDataset]) -> None:
    parents = {name: dataset.header.made_from.parent for name, dataset in datasets.items()}
    for name in sorted(in_loops(parents)):
        report.fault(dataset_file(report.project, name), "its ancestors form a loop")
