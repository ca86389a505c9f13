"""Makes the label set and the gold reference that come from a dataset table's label column."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count

from evaluation_harness.datasets.create import Draft, draft_dataset, read_parent
from evaluation_harness.datasets.from_table import (
    TableSource,
    read_verbatim_items,
    read_version_items,
)
from evaluation_harness.datasets.items import Item, read_items
from evaluation_harness.datasets.options import DatasetOptions
from evaluation_harness.errors import EvhError
from evaluation_harness.labels.answers import are_calls
from evaluation_harness.labels.cells import are_stored_as, with_cells
from evaluation_harness.labels.merging import Merged, merge
from evaluation_harness.labels.references import next_revision, write_revision
from evaluation_harness.labels.sets import write_label_set
from evaluation_harness.store.content import read_label_rows
from evaluation_harness.store.datasets import MadeFrom, dataset_exists
from evaluation_harness.store.labels import (
    Provenance,
    find_gold,
    list_label_sets,
    read_revisions,
    revisions_folder,
)
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import LabelRow

_REASON = "The labels came with the table that the dataset was made from."
_READ_OTHERWISE = (
    "`{0}` holds this table's cells as they are stored, with their own line breaks and spaces and "
    "no number formats. A version made with `--from {0}` reads them as they are displayed."
)


def draft_with_labels(
    project: Project,
    name: str,
    source: TableSource,
    options: DatasetOptions,
    made_from: MadeFrom,
    drop: Collection[str] = (),
) -> tuple[Draft, Merged | None]:
    """Draft a dataset from a table, and write the table's labels if it has any.

    The dataset itself is returned ready to write.
    """

    def attempt(items: Sequence[Item]) -> tuple[Draft, Merged | None]:
        draft = draft_dataset(project, name, items, options, made_from, drop)
        label = source.columns.label
        return draft, write_table_labels(project, draft, items, label) if label else None

    parent = read_parent(project, name, made_from.parent)
    kept = read_items(project, parent) if parent else []
    items = read_version_items(source, options.named_fields, kept)
    try:
        return attempt(items)
    except EvhError:
        # Repeating the command that made a dataset restores its inputs, whichever release ran it.
        if dataset_exists(project, name):
            with suppress(EvhError):
                draft, labels = attempt(read_verbatim_items(source, options.named_fields))
                return replace(draft, warnings=[_READ_OTHERWISE.format(name)]), labels
        raise


def write_table_labels(
    project: Project, draft: Draft, items: Sequence[Item], column: str
) -> Merged:
    """Write a table's labels as a label set and as gold, and return the merged gold.

    The table overrules the parent's gold. Call this before `write_dataset`. Whatever an earlier
    attempt left is used or kept, and never lost.
    """
    name = draft.dataset.dataset
    given = {item.id: item for item in items if item.labels or item.label_cell == []}
    rows = [
        with_cells(
            {"item": entry["item"], "sha256": entry["sha256"], "labels": list(item.labels)},
            [item.label_cell],
        )
        for entry in draft.entries
        if (item := given.get(entry["item"]))
    ]
    provenance = _provenance(project, draft, rows, f"column {column}")
    inherited = find_gold(project, draft.parent) if draft.parent else None
    older = (
        read_label_rows(project, inherited, draft.entries, with_empty_lists=True)
        if inherited
        else []
    )
    revisions = read_revisions(project, revisions_folder(project, name, None))
    # Without a dataset, only the latest revision shows that an attempt at this one got so far.
    is_done = any(provenance in one.sets for one in revisions[0 if draft.exists else -1 :])
    project.inside(revisions_folder(project, name, None))
    write_label_set(project, name, provenance, rows)
    if is_done:
        return merge(draft.entries, rows)
    named: list[LabelRow] = [{**row, "set": provenance.set} for row in rows]
    as_calls = bool(older and draft.parent and are_calls(project, draft.parent, [*named, *older]))
    merged = merge(draft.entries, [*named, *older], as_calls=as_calls)
    still_used = {row["set"] for row in merged.rows}
    sets = [provenance, *(s for s in (inherited.sets if inherited else []) if s.set in still_used)]
    gold = next_revision(
        project, name, None, sets, merged, by=provenance.by, reason=_REASON, at=None
    )
    write_revision(project, gold, merged)
    return merged


def _provenance(project: Project, draft: Draft, rows: Sequence[LabelRow], by: str) -> Provenance:
    """Return the provenance of the set that already holds these rows, or else make one.

    A set that is made here gets a name that hides no other set.
    """
    name = draft.dataset.dataset
    known = list_label_sets(project, draft.dataset)
    for found in known.values():
        is_of_table = (found.dataset, found.provenance.source) == (name, "table")
        if is_of_table and are_stored_as(rows, found.rows_sha256):
            return found.provenance
    if draft.exists:
        raise EvhError(
            f"the dataset `{name}` already exists, and was not made with these labels",
            f"For a new version, give another --dataset-id and `--from {name}`. Or add the "
            "labels to this one, with `evh label-import` and `evh reference-promote`.",
        )
    names = ("table" if number == 1 else f"table-{number}" for number in count(1))
    return Provenance(set=next(n for n in names if n not in known), source="table", by=by)
