"""Finds the versions and splits that miss a promotion because they have their own reference."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from evaluation_harness.labels.answers import answers_in, are_calls
from evaluation_harness.labels.references import labels_flags
from evaluation_harness.store.content import read_entries, read_label_rows
from evaluation_harness.store.datasets import Dataset, descendants
from evaluation_harness.store.labels import (
    Reference,
    list_label_sets,
    read_revisions,
    revisions_folder,
)
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry, LabelRow
from evaluation_harness.text.phrasing import count, listed


@dataclass(frozen=True)
class Unreached:
    """A descendant whose own reference differs from its ancestor's of the same name."""

    own: Reference
    ancestral: Reference
    n_differing: int
    heirs: list[str]
    """The descendant's own versions and splits that use `own`."""
    sets: list[str]
    """The label sets to promote on the descendant, so that it takes the ancestor's labels."""
    shadowed: list[str]
    """The ancestor's label sets that the descendant hides with its own sets of the same names."""

    def __str__(self) -> str:
        own = self.own
        heirs = listed(f"`{name}`" for name in self.heirs)
        also = f", which {heirs} inherit{'s' * (len(self.heirs) == 1)}" if heirs else ""
        tier = "gold" if own.tier == "gold" else f"silver --name {own.name}"
        remedy = (
            f"It has its own label set named {listed(f'`{name}`' for name in self.shadowed)}, so "
            f"import the corrections on `{own.dataset}` under a new name, and promote that first."
            if self.shadowed
            else f"To correct it too: evh reference-promote --dataset-id {own.dataset} "
            f"{labels_flags(self.sets, self.ancestral.rule)} --tier {tier} --by NAME --reason TEXT"
        )
        return (
            f"`{own.dataset}` keeps its own {own.tier} labels{also}. They differ on "
            f"{count(self.n_differing, 'item')} from revision {self.ancestral.revision} of "
            f"{self.ancestral.id} on `{self.ancestral.dataset}`. {remedy}"
        )


def unreached_by(
    project: Project, dataset: Dataset, reference: Reference, *, promoted_by: datetime | None = None
) -> Iterator[Unreached]:
    """Yield each descendant of the dataset whose own reference differs from `reference`.

    `reference` must be the dataset's own, and its latest revision. With `promoted_by`, a
    descendant whose reference was promoted after that time is passed over.
    """
    family = descendants(project, dataset)
    owned = {one.dataset: own for one in family if (own := _own(project, one, reference))}
    compared = {
        name: own
        for name, own in owned.items()
        if not (promoted_by and own.promoted_at and own.promoted_at > promoted_by)
    }
    if not compared:
        return
    entries = read_entries(project, dataset)
    parents = {one.dataset: one.made_from.parent for one in family}
    for member in family:
        own = compared.get(member.dataset)
        if own is None:
            continue
        held = {(entry["item"], entry["sha256"]) for entry in read_entries(project, member)}
        shared = [entry for entry in entries if (entry["item"], entry["sha256"]) in held]
        usable, shadowed = _sets_within_reach(project, dataset, member, reference, shared)
        inherited = {
            name
            for name, found in list_label_sets(project, member).items()
            if found.dataset not in parents
        }
        theirs = {row["item"]: row for row in read_label_rows(project, reference, shared)}
        ours = {row["item"]: row for row in read_label_rows(project, own, shared)}
        weighed = inherited & {one.set for one in own.sets}
        as_calls = are_calls(project, member, [*theirs.values(), *ours.values()])
        n_differing = sum(
            _is_missed(theirs.get(item), ours.get(item), inherited, weighed, as_calls)
            for item in theirs.keys() | ours.keys()
        )
        if n_differing:
            heirs = [n for n in parents if _owner(n, parents, owned) == member.dataset != n]
            # An inherited set that the ancestor has given up is given up here too.
            kept = [one.set for one in own.sets if one.set in usable or one.set not in inherited]
            order = _order(usable, kept) or [one.set for one in own.sets]
            yield Unreached(own, reference, n_differing, heirs, order, shadowed)


def _own(project: Project, dataset: Dataset, like: Reference) -> Reference | None:
    folder = revisions_folder(project, dataset.dataset, like.silver)
    return next(reversed(read_revisions(project, folder)), None)


def _is_missed(
    theirs: LabelRow | None,
    ours: LabelRow | None,
    inherited: set[str],
    weighed: set[str],
    as_calls: bool,
) -> bool:
    """Return whether the descendant's label for an item misses the ancestor's.

    A label from the descendant's own set is deliberate, and does not count, if that set was put
    ahead of the ancestor's.
    """
    if theirs is None or ours is None:
        return ours is None or ours["set"] in inherited
    is_meant = ours["set"] not in inherited and theirs["set"] in weighed
    return not is_meant and len({answers_in(row, as_calls=as_calls) for row in (theirs, ours)}) > 1


def _sets_within_reach(
    project: Project,
    dataset: Dataset,
    member: Dataset,
    reference: Reference,
    shared: Sequence[Entry],
) -> tuple[list[str], list[str]]:
    """Return the reference's sets that label the member's items, and those of them it shadows."""
    above, below = list_label_sets(project, dataset), list_label_sets(project, member)
    names = [one.set for one in reference.sets if one.set in above]
    usable = [name for name in names if read_label_rows(project, above[name], shared)]
    return usable, [name for name in usable if below[name] != above[name]]


def _order(theirs: Sequence[str], ours: Sequence[str]) -> list[str]:
    """Merge the ancestor's and the descendant's label sets into one order of precedence.

    Sets that the ancestor put ahead of those that both use go ahead of the descendant's too.
    """
    ahead = takewhile(lambda name: name not in ours, theirs)
    return list(dict.fromkeys([*ahead, *(name for name in ours if name not in theirs), *theirs]))


def _owner(name: str | None, parents: dict[str, str | None], owned: dict[str, Reference]) -> str:
    while name in parents and name not in owned:
        name = parents[name]
    return name or ""
