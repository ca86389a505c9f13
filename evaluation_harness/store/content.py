"""Reads stored text that may be private: items, outputs, labels, notes and a run's settings.

Among the views, only the privacy guard may import this module. The stages that write import it too,
and it is not the only reader of text: captured records and judges' replies, for example, are read
by their own modules.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.store import labels, runs
from evaluation_harness.store.datasets import Dataset, entries_file, sources_file
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry, LabelRow, OutputRow, ScoreNote
from evaluation_harness.store.scores import Scores, notes_file
from evaluation_harness.store.snapshots import kept_in_snapshot
from evaluation_harness.store.stored import read_rows, read_stored
from evaluation_harness.store.system_config import SYSTEM_CONFIG, SystemConfig

# Each version of a dataset may bring a small label set, which all the later ones read too.
_MOST_ROWS_KEPT = 500


def read_entries(project: Project, dataset: Dataset) -> list[Entry]:
    """Return each item's id, hash and fields, without its input, in dataset order."""
    return read_rows(project, entries_file(project, dataset.dataset), dataset.entries_sha256)


def is_materialized(project: Project, dataset: Dataset) -> bool:
    """Return whether the items' inputs are here. False if they are kept out of git and absent."""
    return dataset.sources_sha256 is None or sources_file(project, dataset.dataset).exists()


def read_inputs(project: Project, dataset: Dataset) -> list[JsonValue]:
    """Return each item's input in dataset order, with None for an item that has no input."""
    if dataset.sources_sha256 is None:
        return [None] * dataset.n_items
    if not is_materialized(project, dataset):
        raise EvhError(
            f"the inputs of the dataset `{dataset.dataset}` are not here",
            f"Run `evh dataset-materialize --dataset-id {dataset.dataset}`.",
        )
    rows = read_rows(project, sources_file(project, dataset.dataset), dataset.sources_sha256)
    return [row["input"] for row in rows]


def read_label_rows(
    project: Project,
    header: labels.LabelSet | labels.Reference,
    entries: Sequence[Entry],
    *,
    with_empty_lists: bool = False,
) -> list[LabelRow]:
    """Return the rows of a label set or a reference that still apply to these items.

    A row applies if its item has the same id and the same input as when it was labelled.
    """
    return next(read_rows_of_each(project, [header], entries, with_empty_lists=with_empty_lists))


def read_rows_of_each(
    project: Project,
    headers: Sequence[labels.LabelSet | labels.Reference],
    entries: Sequence[Entry],
    *,
    with_empty_lists: bool = False,
) -> Iterator[list[LabelRow]]:
    """Yield `read_label_rows` for each of several headers. A version may inherit hundreds."""
    items = {(entry["item"], entry["sha256"]) for entry in entries}
    for header in headers:
        rows = (r for r in read_all_label_rows(project, header) if r["labels"] or with_empty_lists)
        yield [row for row in rows if (row["item"], row["sha256"]) in items]


def read_all_label_rows(
    project: Project, header: labels.LabelSet | labels.Reference
) -> list[LabelRow]:
    """Return every row of a label set or a reference, whether or not it still applies."""
    if isinstance(header, labels.Reference):
        folder = labels.reference_folder(project, header)
        return read_rows(project, folder / labels.ROWS, header.rows_sha256)
    place = (header.dataset, header.provenance.set, header.rows_sha256)
    is_small = header.n_rows <= _MOST_ROWS_KEPT
    return (_read_small_set if is_small else _read_set)(project, place)


def _read_set(project: Project, place: tuple[str, str, str]) -> list[LabelRow]:
    dataset, name, sha256 = place
    return read_rows(project, labels.label_set_folder(project, dataset, name) / labels.ROWS, sha256)


_read_small_set = kept_in_snapshot(_read_set)


def read_outputs(project: Project, run: runs.Run) -> list[OutputRow]:
    """Return a sealed run's rows, in the same order as its numbers. An unsealed run has none."""
    if run.outputs_sha256 is None:
        return []
    project = run.kept_in(project)
    return read_rows(project, runs.run_folder(project, run.run) / runs.OUTPUTS, run.outputs_sha256)


def read_system_config(project: Project, run: runs.Run) -> SystemConfig | None:
    """Return the settings and prompts that a run kept.

    The result is None for imported results, and for a run by an earlier evh that did not keep them.
    """
    project = run.kept_in(project)
    path = runs.run_folder(project, run.run) / SYSTEM_CONFIG
    return read_stored(project, path, SystemConfig) if path.exists() else None


def read_score_notes(project: Project, run: runs.Run, scores: Scores) -> list[ScoreNote]:
    if scores.notes_sha256 is None:
        return []
    return read_rows(run.kept_in(project), notes_file(project, run, scores), scores.notes_sha256)
