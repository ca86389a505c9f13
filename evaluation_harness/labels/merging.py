"""Merges several label sets into one label for each item, by a promotion's rule."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evaluation_harness.labels.answers import answers_in, differ_as_calls
from evaluation_harness.labels.cells import labelled
from evaluation_harness.store.labels import PromotionRule
from evaluation_harness.store.rows import Entry, LabelRow


@dataclass(frozen=True)
class Conflict:
    """An item on which the sets differ."""

    offers: list[LabelRow]
    """Each set's row for the item, in the order of the sets."""
    winner: LabelRow | None
    """The row that the rule chose. None if the rule leaves the item unlabelled."""


@dataclass(frozen=True)
class Merged:
    """The result of merging label sets: the chosen rows, and the conflicts among the sets."""

    rows: list[LabelRow]
    """One row for each labelled item, in dataset order."""
    conflicts: list[Conflict]
    rule: PromotionRule
    as_calls: bool
    n_alone: int
    """How many items only one set labels."""
    n_reordered: int
    """How many items the sets agree on, but would not if their lists were read as calls."""

    @property
    def unsettled(self) -> list[str]:
        return [one.offers[0]["item"] for one in self.conflicts if one.winner is None]


def merge(
    entries: Sequence[Entry],
    rows: Iterable[LabelRow],
    rule: PromotionRule = "first",
    *,
    as_calls: bool = False,
) -> Merged:
    """Choose one row for each item by `rule`.

    Every row must name its `set`, and the rows must come in the order of the sets.
    """
    offers: dict[str, list[LabelRow]] = {entry["item"]: [] for entry in entries}
    for row in rows:
        offers[row["item"]].append(row)
    merged, conflicts, n_alone, n_reordered = [], [], 0, 0
    for offered in filter(None, offers.values()):
        votes = offered if as_calls else labelled(offered)
        winner: LabelRow | None = _first(offered)
        if len(votes) < 2:
            n_alone += 1
        elif len({answers_in(row, as_calls=as_calls) for row in votes}) > 1:
            if rule != "first":
                winner = _majority(votes, as_calls) if rule == "majority" else None
            conflicts.append(Conflict(votes, winner))
        elif not as_calls:
            n_reordered += differ_as_calls(votes)
        merged += [winner] if winner else []
    return Merged(merged, conflicts, rule, as_calls, n_alone, n_reordered)


def _first(offered: list[LabelRow]) -> LabelRow:
    """Return the first set's row, taking the next set's labels if it has only an empty list.

    Most measures read an empty list as no label.
    """
    first, with_labels = offered[0], labelled(offered)
    if first["labels"] or not with_labels:
        return first
    return {**with_labels[0], "cells": first["cells"]}


def _majority(votes: list[LabelRow], as_calls: bool) -> LabelRow | None:
    """Return the first row with the answer that more than half of the sets give, or None."""
    answers = [answers_in(row, as_calls=as_calls) for row in votes]
    [(commonest, n)] = Counter(answers).most_common(1)
    return votes[answers.index(commonest)] if 2 * n > len(votes) else None
