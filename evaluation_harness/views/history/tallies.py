"""Reduce an earlier run's scores to tallies for publication: counts of scores, with no item ids."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from evaluation_harness.decisions.board import OBSERVED, Bools, Codes, Column, Gap, Scale
from evaluation_harness.decisions.classes import Classes
from evaluation_harness.decisions.single_run import OtherArms, SingleRun
from evaluation_harness.stats.law import Floats
from evaluation_harness.views.privacy.text import Name

MOST_ENTRIES = 200
"""The size above which a tally is published only for an arm's latest runs."""


@dataclass(frozen=True)
class GroupKind:
    """A set of item groups that all have the same scores."""

    n_groups: PositiveInt
    rows: list[tuple[NonNegativeInt, PositiveInt]]
    """Each row of the tally that one such group has, with how many times it has it."""


@dataclass(frozen=True)
class Tally:
    """The distinct rows of one measure's scores, sorted by value, with a count for each.

    Nothing of the items' order remains.
    """

    cells: list[float | Gap]
    """The scores, row after row, with a cell for each replicate."""
    counts: list[PositiveInt]
    others: list[Gap | Literal["scored"]]
    """For each row, what the goal's arms have on its items, which decides whether they count."""
    positive: list[bool] | None
    groups: list[GroupKind] | None
    range: tuple[float | None, float | None]
    worst_of_others: float | None
    classes: tuple[list[int], list[int]] | None = None
    retried: list[int] | None = None
    cheap: list[float] | None = None

    @classmethod
    def of(cls, scores: SingleRun) -> Self:
        column, others = scores.column, scores.others
        # Adding zero makes one number of 0.0 and -0.0.
        values = np.where(column.gaps == OBSERVED, column.values + 0.0, 0.0)
        retried = column.retried if scores.scale.draw else None
        order = np.lexsort((*([] if retried is None else [retried]), values, column.gaps), axis=1)
        values, gaps = (np.take_along_axis(one, order, axis=1) for one in (values, column.gaps))
        beside: list[Bools | Codes | Floats] = [
            one for one in (column.positive, column.cheap) if one is not None
        ]
        if retried is not None:
            beside.append(retried := np.take_along_axis(retried, order, axis=1))
        if classes := column.classes:
            order = np.lexsort((classes.given, column.values, column.gaps), axis=1)
            classes = replace(classes, given=np.take_along_axis(classes.given, order, axis=1))
            beside += [classes.true, classes.given]
        keys = np.column_stack([gaps, values, others.gaps, *beside])
        _, first, rows, counts = np.unique(
            keys, axis=0, return_index=True, return_inverse=True, return_counts=True
        )
        theirs = Column(np.zeros((len(first), 1)), others.gaps[first, None]).cells()
        return cls(
            cells=Column(values[first], gaps[first]).cells(),
            counts=counts.tolist(),
            others=["scored" if isinstance(one, float) else one for one in theirs],
            positive=None if column.positive is None else column.positive[first].tolist(),
            groups=None if scores.groups is None else _group_kinds(scores.groups, rows.ravel()),
            range=(scores.scale.low, scores.scale.high),
            worst_of_others=others.worst,
            classes=classes.take(first).lists() if classes else None,
            retried=None if retried is None else np.flatnonzero(retried[first]).tolist(),
            cheap=None if column.cheap is None else column.cheap[first].tolist(),
        )

    @property
    def n_entries(self) -> int:
        return len(self.cells) + sum(len(kind.rows) for kind in self.groups or ())

    def has_items(self, n_items: int) -> bool:
        """Whether it has scores for exactly this many items, in its rows and in its groups."""
        in_groups = (kind.n_groups * n for kind in self.groups or () for _, n in kind.rows)
        return sum(self.counts) == n_items and (self.groups is None or sum(in_groups) == n_items)

    def scores(self, scale: Scale) -> SingleRun:
        """Expand the tally to a row for each item again, in an arbitrary order."""
        rows, groups = np.repeat(np.arange(len(self.counts)), self.counts), None
        if self.groups is not None:
            members = [
                [row for row, n in kind.rows for _ in range(n)]
                for kind in self.groups
                for _ in range(kind.n_groups)
            ]
            rows = np.concatenate(members)
            groups = np.repeat(np.arange(len(members)), list(map(len, members)))
        column = Column.of(self.cells, len(self.cells) // max(len(self.counts), 1))
        column = column.with_retried(self.retried).with_cheap(self.cheap)
        if self.positive is not None:
            column = replace(column, positive=np.array(self.positive, dtype=bool))
        if self.classes:
            column = replace(column, classes=Classes.of(*self.classes))
        theirs = Column.of([0.0 if one == "scored" else one for one in self.others]).gaps[rows, 0]
        scale = replace(scale, low=self.range[0], high=self.range[1])
        return SingleRun(column.take(rows), scale, groups, OtherArms(theirs, self.worst_of_others))


@dataclass(frozen=True)
class RunTallies:
    """One run's tallies, by measure."""

    run: Name
    measures: dict[Name, Tally]


def _group_kinds(groups: Codes, rows: Codes) -> list[GroupKind]:
    members: dict[int, Counter[int]] = {}
    for group, row in zip(groups.tolist(), rows.tolist(), strict=True):
        members.setdefault(group, Counter())[row] += 1
    kinds = Counter(tuple(sorted(one.items())) for one in members.values())
    return [GroupKind(n, list(kind)) for kind, n in sorted(kinds.items())]
