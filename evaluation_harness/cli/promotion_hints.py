"""Suggest how to compare and promote label sets that were just made or compared."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import takewhile

from evaluation_harness.errors import EvhError
from evaluation_harness.labels.agreement import Compared, Overlap, Vote, read_overlaps
from evaluation_harness.labels.questions import Questions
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
from evaluation_harness.text.phrasing import count


def promotion_after_agreement(
    project: Project, dataset: Dataset, agreed: list[str], is_settled: bool
) -> str:
    """Return the command that promotes sets with no open conflict to gold, or "" if none can be.

    Gold keeps its other sets. It keeps its rule along with them, unless a set of settled conflicts
    must win. A set with a caveat is not added.
    """
    gold, names, others = _with_gold(project, dataset, agreed)
    rule = gold.rule if gold and others and not is_settled else "first"
    return _command(dataset.dataset, [*names, *others], rule, "gold") if names else ""


def settling_steps(project: Project, dataset: Dataset, compared: list[str]) -> Iterator[str]:
    """Yield advice on promoting the set that will settle these sets' conflicts.

    Only the rule `first` lets that set win.
    """
    gold, names, others = _with_gold(project, dataset, compared)
    command = _command(dataset.dataset, ["SET", *names, *others], "first", "gold")
    yield f"and promote that set first: {command}"
    if gold and gold.rule != "first" and others:
        yield (
            f"That ends gold's rule `{gold.rule}`, so a conflict with its other sets would go to "
            f"the set named first. To settle those too, add here: {labels_flags(others)}"
        )


def _with_gold(
    project: Project, dataset: Dataset, named: list[str]
) -> tuple[Reference | None, list[str], list[str]]:
    """Return the gold reference, the named sets that may be in it, and its other sets."""
    gold = None
    with suppress(EvhError):  # After a merge, this promotion may be what settles gold.
        gold = find_gold(project, dataset)
    in_gold = [one.set for one in gold.sets] if gold else []
    unfit = {n for n, one in list_label_sets(project, dataset).items() if one.provenance.caveat}
    names = [name for name in named if name in in_gold or name not in unfit]
    return gold, names, [name for name in in_gold if name not in names]


def _command(dataset: str, sets: Iterable[str], rule: PromotionRule, tier: str) -> str:
    flags = f"--dataset-id {dataset} {labels_flags(sets, rule)} --tier {tier}"
    return f"evh reference-promote {flags} --by NAME --reason TEXT"


class NewSet:
    """Compares a new label set with gold's sets and other people's, to suggest the next step."""

    def __init__(self, project: Project, dataset: Dataset, provenance: Provenance) -> None:
        self._dataset, self._provenance, self._name = dataset.dataset, provenance, provenance.set
        self._gold: Reference | None = None
        self._overlaps: dict[Compared, Overlap] = {}
        self._of_all: Overlap | None = None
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
                self._overlaps["items"] = read_overlaps(project, dataset, sets, entries)["items"]
                for graded in Questions(project, dataset, entries).peoples_grades:
                    if self._name in graded.names:
                        self._overlaps["outputs"] = graded
            if self._gold and self._gold.rule != "first":
                entries = read_entries(project, dataset)
                self._of_all = read_overlaps(project, dataset, [*every.values()], entries)["items"]

    def agreement_commands(self) -> list[str]:
        """Return the `label-agreement` commands to run first, if other people's labels overlap."""
        return [
            f"evh label-agreement --dataset-id {self._dataset} "
            + labels_flags([*others, self._name])
            + " --outputs" * (compared == "outputs" and bool(self._overlaps["items"].shared))
            for compared in self._overlaps
            if not self.settled(compared)
            if (others := [name for name in self._beside(compared) if name in self._people])
        ]

    def settled(self, compared: Compared) -> list[str]:
        """Return the sets whose conflicts the new set settles, if it labels nothing but those."""
        overlap = self._overlaps.get(compared)
        return self._beside(compared) if overlap and self._name in overlap.settling_sets else []

    def placed_among(self, sets: Sequence[str], compared: Compared) -> list[str]:
        """Insert the new set ahead of `sets`, but behind any leading sets of settled conflicts."""
        overlap = self._overlaps.get(compared)
        settling = overlap.settling_sets if overlap and not self.settled(compared) else []
        return list(dict.fromkeys([*takewhile(settling.__contains__, sets), self._name, *sets]))

    def promotion_command(self) -> str:
        """Return the command that promotes the new set.

        A set with a caveat is offered as silver. Any other set joins the sets that gold already
        has.
        """
        rule = self._gold.rule if self._gold and not self._ends_gold_rule else "first"
        tier = "silver" if self._provenance.caveat else "gold"
        return _command(self._dataset, self._to_promote, rule, tier)

    def promotion_warnings(self) -> list[str]:
        """Warn if `promotion_command` would end gold's rule while some conflicts are still open."""
        n_open = sum(self._name not in votes for votes in self._conflicts)
        if not (n_open and self._gold and self._ends_gold_rule):
            return []
        return [
            f"Warning: this set leaves {count(n_open, 'conflict')} open. The promotion below lets "
            f"it win by ending gold's rule `{self._gold.rule}`, so an open conflict goes to the "
            "set named first. Settle the rest before you promote."
        ]

    @property
    def _to_promote(self) -> list[str]:
        others = self.settled("items") if self._gold else self._beside("items")
        return self.placed_among([*self._in_gold, *others], "items")

    @cached_property
    def _conflicts(self) -> list[Mapping[str, Vote]]:
        """The conflicts among the sets to promote, if gold has a rule that counts votes."""
        return [*self._of_all.among(self._to_promote).conflicts.values()] if self._of_all else []

    @property
    def _ends_gold_rule(self) -> bool:
        """Whether gold must switch to the rule `first` so that the settled conflicts win.

        `majority` is kept for the conflicts that are still open only if the settled labels win
        under it too.
        """
        if not (self._gold and self._of_all and self._of_all.labels_only_conflicts(self._name)):
            return False
        own = [votes for votes in self._conflicts if self._name in votes]
        wins_vote = self._gold.rule == "majority" and all(
            2 * sum(vote.answer == votes[self._name].answer for vote in votes.values()) > len(votes)
            for votes in own
        )
        return len(own) == len(self._conflicts) or not wins_vote

    def _beside(self, compared: Compared) -> list[str]:
        """Return the other sets that label some of the same items or outputs."""
        if not (overlap := self._overlaps.get(compared)):
            return []
        met = {name for own in overlap.shared.values() if self._name in own for name in own}
        return [name for name in overlap.sets if name in met and name != self._name]
