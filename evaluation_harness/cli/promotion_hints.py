"""What to do next with label sets that were just made or compared."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from evaluation_harness.errors import EvhError
from evaluation_harness.labels.agreement import Compared, Overlap, read_overlaps
from evaluation_harness.labels.references import labels_flags
from evaluation_harness.store.content import read_entries
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.labels import (
    PromotionRule,
    Provenance,
    Reference,
    find_gold,
    list_label_sets,
)
from evaluation_harness.store.project import Project


def promotion_after_agreement(project: Project, dataset: Dataset, agreed: list[str]) -> str:
    """The command that makes gold of sets with no open conflict, or nothing if none may be gold.

    Gold's other sets stay in it, and with them its rule. A set with a caveat is not brought in.
    """
    gold = None
    with suppress(EvhError):  # After a merge, this promotion may be what settles gold.
        gold = find_gold(project, dataset)
    in_gold = [one.set for one in gold.sets] if gold else []
    unfit = {n for n, one in list_label_sets(project, dataset).items() if one.provenance.caveat}
    names = [name for name in agreed if name in in_gold or name not in unfit]
    others = [name for name in in_gold if name not in names]
    rule = gold.rule if gold and others else "first"
    return _command(dataset.dataset, [*names, *others], rule, "gold") if names else ""


def _command(dataset: str, sets: Iterable[str], rule: PromotionRule, tier: str) -> str:
    flags = f"--dataset-id {dataset} {labels_flags(sets, rule)} --tier {tier}"
    return f"evh reference-promote {flags} --by NAME --reason TEXT"


class NewSet:
    """A label set beside gold's sets and other people's."""

    def __init__(self, project: Project, dataset: Dataset, provenance: Provenance) -> None:
        self._dataset, self._provenance, self._name = dataset.dataset, provenance, provenance.set
        self._gold: Reference | None = None
        self._overlaps: dict[Compared, Overlap] = {}
        with suppress(EvhError):  # After a merge, this set may be what settles gold.
            self._gold = None if provenance.caveat else find_gold(project, dataset)
        self._in_gold = [one.set for one in self._gold.sets] if self._gold else []
        with suppress(EvhError):  # The set is written by now, whatever is wrong with another.
            every = list_label_sets(project, dataset)
            self._people = [
                name for name, one in every.items() if one.provenance.source == "person"
            ]
            sets = [every[name] for name in every if name in (*self._people, *self._in_gold)]
            if self._name in self._people and len(sets) > 1:
                entries = read_entries(project, dataset)
                self._overlaps = read_overlaps(project, dataset, sets, entries)

    def agreement_commands(self) -> list[str]:
        """To run before anything is promoted, where another person has labelled the same."""
        return [
            f"evh label-agreement --dataset-id {self._dataset} "
            + labels_flags([*others, self._name])
            + " --outputs" * (compared == "outputs" and bool(self._overlaps["items"].shared))
            for compared in self._overlaps
            if not self.settled(compared)
            if (others := [name for name in self._beside(compared) if name in self._people])
        ]

    def settled(self, compared: Compared) -> list[str]:
        """The sets whose conflicts are all that this one labels."""
        overlap = self._overlaps.get(compared)
        return self._beside(compared) if overlap and self._name in overlap.settling_sets else []

    def promotion_command(self) -> str:
        """A set with a caveat is offered as silver. Any other joins the sets that gold has now."""
        settled = self.settled("items")
        others = settled if self._gold else self._beside("items")
        names = dict.fromkeys([self._name, *self._in_gold, *others])
        rule = self._gold.rule if self._gold else "first"
        if settled:
            conflicts = self._overlaps["items"].among(names).conflicts.values()
            rule = "first" if all(self._name in votes for votes in conflicts) else rule
        return _command(self._dataset, names, rule, "silver" if self._provenance.caveat else "gold")

    def _beside(self, compared: Compared) -> list[str]:
        """The other sets that label some of the same."""
        if not (overlap := self._overlaps.get(compared)):
            return []
        met = {name for own in overlap.shared.values() if self._name in own for name in own}
        return [name for name in overlap.sets if name in met and name != self._name]
