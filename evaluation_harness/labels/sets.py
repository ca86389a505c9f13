"""Writes a label set, which never changes once it is stored."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from evaluation_harness.errors import EvhError
from evaluation_harness.labels.cells import are_stored_as
from evaluation_harness.store.hashing import digest_bytes
from evaluation_harness.store.labels import (
    ROWS,
    SET_HEADER,
    FromOutcomes,
    LabelSet,
    Provenance,
    label_set_folder,
)
from evaluation_harness.store.names import check_name
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import LabelRow
from evaluation_harness.store.stored import read_stored, rows_to_bytes
from evaluation_harness.store.writing import write_durably, write_folder


@dataclass(frozen=True)
class Labelled:
    """A label set as it was stored, and the warnings for whoever made it."""

    label_set: LabelSet
    rows: Sequence[LabelRow]
    is_new: bool
    warnings: Sequence[str] = ()


def _own_label_set(project: Project, dataset: str, name: str) -> LabelSet | None:
    """Return the dataset's own label set of this name, ignoring inherited ones, or None."""
    folder = label_set_folder(project, dataset, name)
    return read_stored(project, folder / SET_HEADER, LabelSet) if folder.is_dir() else None


def write_label_set(
    project: Project,
    dataset: str,
    provenance: Provenance,
    rows: Sequence[LabelRow],
    *,
    from_outcomes: FromOutcomes | None = None,
    warnings: Sequence[str] = (),
) -> Labelled:
    """Store a label set. Repeating an identical one is allowed, but changing one raises."""
    name = check_name(provenance.set, "label set")
    data = rows_to_bytes(rows)
    label_set = LabelSet(
        dataset=dataset,
        provenance=provenance,
        from_outcomes=from_outcomes,
        n_rows=len(rows),
        rows_sha256=digest_bytes(data),
    )
    if stored := _own_label_set(project, dataset, name):
        is_same = are_stored_as(rows, stored.rows_sha256)
        if not is_same or stored.provenance != provenance:
            other = "provenance" if is_same else "labels"
            raise EvhError(
                f"the dataset `{dataset}` already has a label set `{name}`, with other {other}",
                "A label set never changes. Give this one another --set; to let it take "
                f"precedence, promote it first: `--labels NEW --labels {name}`.",
            )
        return Labelled(stored, rows, False, warnings)
    with write_folder(project, label_set_folder(project, dataset, name)) as folder:
        write_durably(folder / ROWS, data)
        write_durably(folder / SET_HEADER, label_set.to_bytes())
    return Labelled(label_set, rows, True, warnings)
