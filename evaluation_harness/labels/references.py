"""Promotes label sets to a reference, as one numbered revision at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from evaluation_harness.errors import EvhError
from evaluation_harness.labels.answers import answers_in, are_calls
from evaluation_harness.labels.cells import labelled
from evaluation_harness.labels.merging import Merged, merge
from evaluation_harness.store.content import read_entries, read_label_rows
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.hashing import digest_bytes
from evaluation_harness.store.labels import (
    REFERENCE_HEADER,
    ROWS,
    LabelSet,
    PromotionRule,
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
class Promotion:
    """A revision that is ready to write, and how it differs from the one that it replaces."""

    reference: Reference
    merged: Merged
    is_new: bool
    replaced: Reference | None = None
    n_changed: int = 0
    n_added: int = 0
    n_dropped: int = 0
    lost: Counter[str] = field(default_factory=Counter)
    """How many dropped items none of the promoted sets labels, by the set of their former label."""


def plan_promotion(
    project: Project,
    dataset: Dataset,
    set_names: Sequence[str],
    rule: PromotionRule,
    *,
    silver: str | None,
    by: str,
    reason: str,
) -> Promotion:
    """Plan the next revision of the dataset's gold, or of the silver reference named `silver`.

    A blank `by` or `reason`, as in a dry run, does not count as a difference from the current
    revision.
    """
    if silver is not None:
        check_name(silver, "reference")
    entries = read_entries(project, dataset)
    sets = [read_label_set(project, dataset, name) for name in dict.fromkeys(set_names)]
    offered = [row for one in sets for row in _item_rows(project, one, entries)]
    current = _current(project, dataset, silver)
    earlier = read_label_rows(project, current, entries, with_empty_lists=True) if current else []
    as_calls = are_calls(project, dataset, [*offered, *earlier])
    merged = merge(entries, offered, rule, as_calls=as_calls)
    if current:
        by, reason = by or current.by, reason or current.reason
    provenances = [one.provenance for one in sets]
    reference = next_revision(
        project, dataset.dataset, silver, provenances, merged, by=by, reason=reason, at=now()
    )
    if current and _undated(current) == _undated(reference):
        return Promotion(current, merged, False)
    before, after = (
        {row["item"]: row for row in (rows if as_calls else labelled(rows))}
        for rows in (earlier, merged.rows)
    )
    answer, unsettled = partial(answers_in, as_calls=as_calls), set(merged.unsettled)
    dropped = [row for item, row in before.items() if item not in after]
    return Promotion(
        reference,
        merged,
        is_new=True,
        replaced=current,
        n_changed=sum(
            answer(before[item]) != answer(after[item]) for item in before.keys() & after
        ),
        n_added=len(after.keys() - before),
        n_dropped=len(dropped),
        lost=Counter(row["set"] for row in dropped if row["item"] not in unsettled),
    )


def labels_flags(names: Iterable[str], rule: PromotionRule = "first") -> str:
    return " ".join(f"--labels {name}" for name in names) + f" --rule {rule}" * (rule != "first")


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
    """Build the header of a reference's next revision from merged labels, without writing it."""
    revisions = read_revisions(project, revisions_folder(project, dataset, silver))
    return Reference(
        format=2 if merged.rule == "first" else 3,
        dataset=dataset,
        tier="gold" if silver is None else "silver",
        name=silver or dataset,
        revision=revisions[-1].revision + 1 if revisions else 1,
        by=by,
        reason=reason,
        promoted_at=at,
        sets=sets,
        rule=merged.rule,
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
    """Return the reference's current revision, or None if there is none.

    It is None too if a git merge left it unsettled, so that any promotion makes a revision.
    """
    if is_interleaved(read_revisions(project, revisions_folder(project, dataset.dataset, silver))):
        return None
    if silver is None:
        return find_gold(project, dataset)
    return next((one for one in list_silver(project, dataset) if one.name == silver), None)


def _undated(reference: Reference) -> Reference:
    """Blank out what does not make a revision differ: its format, number, date and history.

    The count of conflicts is blanked too, since adding a `tool_calls` measure may raise it.
    """
    blank = {"format": 0, "revision": 0, "promoted_at": None, "follows": None, "n_conflicts": 0}
    return reference.model_copy(update=blank)
