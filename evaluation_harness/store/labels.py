"""The headers of label sets and references, and the functions that find and read them.

Their rows are read through `content`. A version or a split of a dataset inherits labels by look-up,
not by copying. Until it has its own set or reference of a given name, it uses its nearest
ancestor's, for the items that are unchanged.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import Field

from evaluation_harness.errors import EvhError
from evaluation_harness.store.datasets import Dataset, walk_lineage
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.names import file_name
from evaluation_harness.store.project import Project
from evaluation_harness.store.snapshots import kept_in_snapshot
from evaluation_harness.store.stored import Part, Stored, entries_of, read_stored
from evaluation_harness.text.spelling import suggest

SET_HEADER = "set.json"
REFERENCE_HEADER = "reference.json"
ROWS = "labels.jsonl"

LabelSource = Literal["person", "model", "rule", "table"]
PromotionRule = Literal["first", "majority", "unanimous"]


class FromOutcomes(Part):
    """Which capture and mapping a label set was derived from, and how many records matched."""

    capture: str
    mapping: str
    mapping_sha256: str
    matched: int
    skipped: int
    unmatched: int


class Provenance(Part):
    """Who or what made a label set."""

    set: str
    source: LabelSource
    by: str
    caveat: str = ""
    arm: str | None = None
    """The arm whose outputs these labels are, if any. A goal scored on them rules that arm out."""
    run: str | None = None


class LabelSet(Stored):
    """The header of a label set: one source's labels for a dataset."""

    dataset: str
    provenance: Provenance
    from_outcomes: FromOutcomes | None = None
    n_rows: int
    rows_sha256: str


class Reference(Stored):
    """The header of one revision of a reference: the labels that outputs are scored against."""

    format: int = 2
    dataset: str
    tier: Literal["gold", "silver"]
    name: str
    """For gold, the dataset's name. For silver, the name that was chosen when promoting it."""
    revision: int
    by: str
    reason: str
    promoted_at: datetime | None = None
    """When it was promoted. None for a gold reference that came with the dataset's table."""
    sets: list[Provenance]
    """The label sets that it was made from, in order of precedence."""
    rule: PromotionRule = Field(default="first", exclude_if=lambda rule: rule == "first")
    """The rule that chose a label for the items on which the sets differ."""
    n_rows: int
    n_conflicts: int = 0
    rows_sha256: str
    follows: str | None = None
    """The `history` of the revisions before this one. None in format 1."""

    @classmethod
    def newest_format(cls) -> int:
        """Return 3, the format of a revision whose `rule` is not `first`. No other has format 3."""
        return 3

    @property
    def silver(self) -> str | None:
        return self.name if self.tier == "silver" else None

    @property
    def id(self) -> str:
        return f"{self.tier}/{self.name}"


def label_sets_folder(project: Project, dataset: str) -> Path:
    return project.data / "labels" / file_name(dataset)


def label_set_folder(project: Project, dataset: str, name: str) -> Path:
    return label_sets_folder(project, dataset) / file_name(name)


def revisions_folder(project: Project, dataset: str, silver: str | None) -> Path:
    """Return the folder for the revisions of a dataset's gold, or of one silver reference."""
    tier = Path("gold") if silver is None else Path("silver", file_name(silver))
    return project.data / "references" / tier / file_name(dataset)


def reference_folder(project: Project, reference: Reference) -> Path:
    return revisions_folder(project, reference.dataset, reference.silver) / str(reference.revision)


def list_label_sets(project: Project, dataset: Dataset) -> dict[str, LabelSet]:
    """Return the dataset's own and inherited label sets, by name."""
    sets: dict[str, LabelSet] = {}
    for member in walk_lineage(project, dataset):
        for label_set in own_label_sets(project, member.dataset):
            sets.setdefault(label_set.provenance.set, label_set)
    return sets


@kept_in_snapshot
def own_label_sets(project: Project, dataset: str) -> list[LabelSet]:
    """Return the label sets that were made on this very dataset."""
    folders = entries_of(label_sets_folder(project, dataset), "*/")
    return [read_stored(project, folder / SET_HEADER, LabelSet) for folder in folders]


def read_label_set(project: Project, dataset: Dataset, name: str) -> LabelSet:
    sets = list_label_sets(project, dataset)
    if name not in sets:
        raise EvhError(
            f"the dataset `{dataset.dataset}` has no label set `{name}`",
            suggest(name, sets) or "Make one with `evh label-import`.",
        )
    return sets[name]


@kept_in_snapshot
def read_revisions(project: Project, folder: Path) -> list[Reference]:
    """Return every revision in a `revisions_folder`, oldest first."""
    headers = (path / REFERENCE_HEADER for path in entries_of(folder, "*/"))
    revisions = [read_stored(project, header, Reference) for header in headers]
    return sorted(revisions, key=lambda reference: reference.revision)


def history(revisions: Sequence[Reference]) -> str:
    """Hash a sequence of revisions, so that the next revision can record what it follows."""
    return digest([one.rows_sha256 for one in revisions])


def is_interleaved(revisions: Sequence[Reference]) -> bool:
    """Return whether the latest revision was made on top of other revisions than these.

    That happens when two git branches are merged.
    """
    is_whole = bool(revisions) and revisions[-1].revision == len(revisions)
    return is_whole and revisions[-1].follows not in (None, history(revisions[:-1]))


def interleaved_error(project: Project, latest: Reference) -> EvhError:
    return EvhError(
        f"the revisions of {latest.id} come from two branches: revision {latest.revision} was "
        "made without one that is now before it",
        f"Promote the label sets that you mean: `evh reference-promote --dataset-id "
        f"{latest.dataset}` makes a revision that settles it.",
        file=project.relative(reference_folder(project, latest)),
    )


def find_gold(project: Project, dataset: Dataset) -> Reference | None:
    """Return the latest gold revision of the dataset, or of its nearest ancestor that has one."""
    return next(_latest(project, dataset, project.data / "references" / "gold"), None)


def list_silver(project: Project, dataset: Dataset) -> list[Reference]:
    """Return the latest revision of each silver reference that the dataset has or inherits."""
    folders = entries_of(project.data / "references" / "silver", "*/")
    nearest = (next(_latest(project, dataset, folder), None) for folder in folders)
    return [reference for reference in nearest if reference]


def read_reference(project: Project, dataset: Dataset, reference_id: str) -> Reference:
    """Return the latest revision of `gold/<dataset>` or `silver/<name>`."""
    known = {reference.id: reference for reference in list_silver(project, dataset)}
    if gold := find_gold(project, dataset):
        known[f"gold/{dataset.dataset}"] = gold
    if reference_id not in known:
        raise EvhError(
            f"the dataset `{dataset.dataset}` has no reference `{reference_id}`",
            suggest(reference_id, known) or "Make one with `evh reference-promote`.",
        )
    return known[reference_id]


def _latest(project: Project, dataset: Dataset, tier: Path) -> Iterator[Reference]:
    """Yield the latest revision under `tier` of each member of the lineage, nearest first."""
    for member in walk_lineage(project, dataset):
        if own := _own_latest(project, (tier, member.dataset)):
            yield own


@kept_in_snapshot
def _own_latest(project: Project, tier_and_dataset: tuple[Path, str]) -> Reference | None:
    tier, dataset = tier_and_dataset
    revisions = read_revisions(project, tier / file_name(dataset))
    if is_interleaved(revisions):
        raise interleaved_error(project, revisions[-1])
    return revisions[-1] if revisions else None
