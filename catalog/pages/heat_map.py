"""Build heat maps of arms by slice, shaded by figure and with each slice's best arm marked."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from evaluation_harness.export.breakdown_figures import slice_key
from evaluation_harness.views.goals.goal import ArmStanding, GoalView
from evaluation_harness.views.goals.slice_map import FieldMap, MappedSlice

from .. import paths
from .parts import Part, places_of

N_SHADES = 6
_MOST_COLUMNS = 12
_DIGITS = re.compile(r"([0-9]+)")


class Row(NamedTuple):
    table: int
    arm: int
    """The arm's position among the field's arms."""


class Cell(NamedTuple):
    classes: str
    items: str
    key: str
    text: str
    is_best: bool
    note: str


@dataclass(frozen=True)
class HeatMap:
    """The heat map of one field's slices, in one or more tables."""

    goal: GoalView
    number: int
    field: FieldMap

    @cached_property
    def columns(self) -> list[list[int]]:
        """The slices in each table, sorted with 2 before 10. A wide field is split evenly."""
        slices = self.field.slices
        order = sorted(range(len(slices)), key=lambda at: _natural(slices[at].value.value))
        width = math.ceil(len(order) / math.ceil(len(order) / _MOST_COLUMNS))
        return [order[at : at + width] for at in range(0, len(order), width)]

    @cached_property
    def standings(self) -> list[ArmStanding]:
        by_name = {arm.arm: arm for arm in self.goal.arms}
        return [by_name[arm] for arm in self.field.arms]

    @cached_property
    def ends(self) -> tuple[float, float] | None:
        """The worst and the best figure among the ranked arms, between which the shades run."""
        ranked = [at for at, arm in enumerate(self.standings) if arm.rank]
        figures = (part.figures[at] for part in self.field.slices for at in ranked)
        known = [one for one in figures if one is not None]
        if not known or min(known) == max(known):
            return None
        is_higher = self.goal.measures[self.goal.primary].better == "higher"
        return (min(known), max(known)) if is_higher else (max(known), min(known))

    def tables(self, rows: Sequence[Row]) -> Iterator[tuple[list[MappedSlice], list[Row]]]:
        for table, own in groupby(rows, lambda row: row.table):
            yield [self.field.slices[at] for at in self.columns[table]], list(own)

    def cells(self, row: Row) -> Iterator[Cell]:
        goal, arm = self.goal, self.standings[row.arm]
        measure = goal.measures[goal.primary]
        for at in self.columns[row.table]:
            part = self.field.slices[at]
            figure, is_best = part.figures[row.arm], arm.arm in part.best
            gaps = {"unanswered": part.n_unanswered, "not scored": part.n_missing}
            yield Cell(
                f"{self._shade(figure) if arm.rank else 'out'}{' best' * is_best}",
                paths.explore(goal.goal, arm.arm, field=self.field.field, value=part.value.value),
                slice_key(self.number, at, row.arm),
                "" if figure is None else measure.show(figure),
                is_best,
                ", ".join(f"{n[arm.arm]:,} {word}" for word, n in gaps.items() if arm.arm in n),
            )

    def _shade(self, figure: float | None) -> str:
        if figure is None or self.ends is None:
            return "h0"
        worst, best = self.ends
        return f"h{min(int(N_SHADES * (figure - worst) / (best - worst)), N_SHADES - 1)}"

    def part(self, foremost: Sequence[str]) -> Part[Row]:
        """Return the heat map as a part of the goal's page.

        If rows must be cut, the recommended arm, the baseline and each slice's best arm stay.
        """
        arms, places = self.field.arms, list[int]()
        for table, columns in enumerate(self.columns):
            best = (arm for at in columns for arm in self.field.slices[at].best[:1])
            places += [table * len(arms) + at for at in places_of(arms, [*foremost[:2], *best])]
        rows = [Row(table, arm) for table in range(len(self.columns)) for arm in range(len(arms))]
        name, width = self.field.field, len(self.columns[0]) + 1
        return Part("slices", f"Slices by {name}", rows, places, name, self, width)


def heat_maps(goal: GoalView, foremost: Sequence[str]) -> Iterable[Part[Row]]:
    return (HeatMap(goal, n, field).part(foremost) for n, field in enumerate(goal.slice_map))


def _natural(text: str) -> list[tuple[int, str]]:
    """Return a sort key that compares runs of digits as numbers."""
    parts = enumerate(_DIGITS.split(text))
    return [(len(one.lstrip("0")), one.lstrip("0")) if at % 2 else (0, one) for at, one in parts]
