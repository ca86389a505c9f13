"""Promoting label sets to a reference, one numbered revision at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from evaluation_harness.errors import EvhError
from evaluation_harness.labels.cells import labelled
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.content import read_entries, read_label_rows
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.hashing import digest_bytes
from evaluation_harness.store.labels import (
    REFERENCE_HEADER,
    ROWS,
    LabelSet,
    Provenance,
    Reference,
    find_gold,
    history,
    is_interleaved,
    list_silver,
    read_label_set,
    read_revisions,
    reference_folder,
    revisions_folder,
)
from evaluation_harness.store.names import check_name
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry, LabelRow
from evaluation_harness.store.stored import now, rows_to_bytes
from evaluation_harness.store.writing import write_durably, write_folder


@dataclass(frozen=True)
class Merged:
    rows: list[LabelRow]
    """One for each labelled item, in dataset order."""
    conflicts: list[list[LabelRow]]
    """For each item on which the sets differ, their rows: the winner first."""


@dataclass(frozen=True)
class Promotion:
    reference: Reference
    merged: Merged
    is_new: bool
    lost: Counter[str]
    """Items that the reference it replaces labelled and it does not, by their label's set."""


def promote(
    project: Project,
    dataset: Dataset,
    set_names: Sequence[str],
    *,
    silver: str | None,
    by: str,
    reason: str,
) -> Promotion:
    """Make the next revision of the dataset's gold, or of the silver reference of that name."""
    if silver is not None:
        check_name(silver, "reference")
    entries = read_entries(project, dataset)
    sets = [read_label_set(project, dataset, name) for name in dict.fromkeys(set_names)]
    merged = merge(entries, [row for one in sets for row in _item_rows(project, one, entries)])
    provenances = [one.provenance for one in sets]
    reference = next_revision(
        project, dataset.dataset, silver, provenances, merged, by=by, reason=reason, at=now()
    )
    current = _current(project, dataset, silver)
    if current and _undated(current) == _undated(reference):
        return Promotion(current, merged, False, Counter())
    covered = {row["item"] for row in labelled(merged.rows)}
    earlier = read_label_rows(project, current, entries) if current else []
    lost = Counter(row["set"] for row in earlier if row["item"] not in covered)
    write_revision(project, reference, merged)
    return Promotion(reference, merged, True, lost)


def merge(entries: Sequence[Entry], rows: Iterable[LabelRow]) -> Merged:
    """Each item's first row wins. Every row names its `set`."""
    offers: dict[str, list[LabelRow]] = {entry["item"]: [] for entry in entries}
    for row in rows:
        offers[row["item"]].append(row)
    conflicts = [
        offered
        for offered in map(labelled, offers.values())
        if len(offered) > 1 and len(set(map(answers_in, offered))) > 1
    ]
    return Merged([_winner(offered) for offered in offers.values() if offered], conflicts)


def _winner(offered: list[LabelRow]) -> LabelRow:
    """An empty list is no label to most measures, which then take the next set's."""
    first, with_labels = offered[0], labelled(offered)
    if first["labels"] or not with_labels:
        return first
    return {**with_labels[0], "cells": first["cells"]}


def answers_in(row: LabelRow) -> frozenset[str]:
    """What two rows have in common when they accept the same answers."""
    return frozenset(map(value_text, row["labels"]))


def labels_flags(names: Iterable[str]) -> str:
    return " ".join(f"--labels {name}" for name in names)


def next_revision(
    project: Project,
    dataset: str,
    silver: str | None,
    sets: list[Provenance],
    merged: Merged,
    *,
    by: str,
    reason: str,
    at: datetime | None,
) -> Reference:
    revisions = read_revisions(project, revisions_folder(project, dataset, silver))
    return Reference(
        dataset=dataset,
        tier="gold" if silver is None else "silver",
        name=silver or dataset,
        revision=revisions[-1].revision + 1 if revisions else 1,
        by=by,
        reason=reason,
        promoted_at=at,
        sets=sets,
        n_rows=len(merged.rows),
        n_conflicts=len(merged.conflicts),
        rows_sha256=digest_bytes(rows_to_bytes(merged.rows)),
        follows=history(revisions),
    )


def write_revision(project: Project, reference: Reference, merged: Merged) -> None:
    with write_folder(project, reference_folder(project, reference)) as folder:
        write_durably(folder / ROWS, rows_to_bytes(merged.rows))
        write_durably(folder / REFERENCE_HEADER, reference.to_bytes())


def _item_rows(project: Project, label_set: LabelSet, entries: Sequence[Entry]) -> list[LabelRow]:
    name = label_set.provenance.set
    rows = read_label_rows(project, label_set, entries, with_empty_lists=True)
    of_items: list[LabelRow] = [{**row, "set": name} for row in rows if "arm" not in row]
    if rows and not of_items:
        raise EvhError(
            f"the label set `{name}` grades arms' outputs, so it cannot enter a reference",
            f"Leave it out. It is for `evh judge-validate --labels {name}`.",
        )
    if not of_items:
        raise EvhError(
            f"the label set `{name}` labels none of this dataset's items as they now are",
            f"Leave it out: it was made on `{label_set.dataset}`, for other items or inputs.",
        )
    return of_items


def _current(project: Project, dataset: Dataset, silver: str | None) -> Reference | None:
    """None too where a merge left it unsettled, so that any promotion makes a new revision."""
    if is_interleaved(read_revisions(project, revisions_folder(project, dataset.dataset, silver))):
        return None
    if silver is None:
        return find_gold(project, dataset)
    return next((one for one in list_silver(project, dataset) if one.name == silver), None)


def _undated(reference: Reference) -> Reference:
    blank = {"format": 0, "revision": 0, "promoted_at": None, "follows": None}
    return reference.model_copy(update=blank)
