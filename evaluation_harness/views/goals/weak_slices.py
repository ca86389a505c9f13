"""The slices on which the recommended arm does worst. They are leads, and decide nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from evaluation_harness.decisions.board import Bools
from evaluation_harness.decisions.metrics import LOSS, outcomes_of, settled
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.views.goals.slice_map import FieldMap
from evaluation_harness.views.goals.slicing import Slicing
from evaluation_harness.views.privacy.text import Name, Shown


@dataclass(frozen=True)
class Lead:
    """Another arm that is ahead of the recommended one on a slice."""

    arm: Name
    figure: float
    gap: float
    """Above zero, whichever way the measure runs."""
    n_lost: int | None
    """The slice's items on which it does better. None where an item has no figure of its own."""


@dataclass(frozen=True)
class WeakSlice:
    field: Name
    value: Shown[str]
    n_items: int
    n_excluded: int
    is_thin: bool
    figure: float
    behind_best: Lead | None
    behind_baseline: Lead | None

    @property
    def name(self) -> str:
        return f"{self.field}: {self.value.value or '(none)'}"

    @property
    def gap(self) -> float:
        return max((one.gap for one in (self.behind_best, self.behind_baseline) if one), default=0)


def losses_to(standings: Standings, arm: str, rival: str) -> Bools | None:
    """For each item, whether the rival does better. None if items cannot be won or lost."""
    ours, theirs = (standings.counted(one, standings.primary) for one in (arm, rival))
    if not (ours and theirs and ours.scale.scores_each_item):
        return None
    return np.equal(outcomes_of(ours, theirs), LOSS)


def weak_slices(
    standings: Standings, arm: str, slicings: Sequence[Slicing], maps: Sequence[FieldMap]
) -> list[WeakSlice]:
    """Those on which it trails another arm, by how far; then those below its own figure."""
    sign = standings.board.scales[standings.primary].sign
    overall = standings.value(arm, standings.primary)
    found = [
        one
        for one in _every_slice(standings, arm, slicings, maps)
        if one.gap or (overall is not None and sign * settled(one.figure) < sign * settled(overall))
    ]
    return sorted(found, key=lambda one: (not one.gap, one.is_thin, -one.gap, sign * one.figure))


def _every_slice(
    standings: Standings, arm: str, slicings: Sequence[Slicing], maps: Sequence[FieldMap]
) -> Iterator[WeakSlice]:
    sign = standings.board.scales[standings.primary].sign
    losses = cache(lambda rival: losses_to(standings, arm, rival))
    is_compared = standings.baseline in standings.samples(standings.primary)

    def lead(rival: str | None, ours: float, theirs: float | None, kept: Bools) -> Lead | None:
        if rival is None or theirs is None or sign * settled(theirs) <= sign * settled(ours):
            return None
        n_lost = None if (lost := losses(rival)) is None else int((lost & kept).sum())
        return Lead(rival, theirs, settled(abs(theirs - ours)), n_lost)

    for slicing, field in zip(slicings, maps, strict=False):
        codes = np.array(slicing.codes)
        for code, part in enumerate(field.slices):
            if (ours := field.figure(part, arm)) is None:
                continue
            rivals = (next(iter(part.best), None), standings.baseline if is_compared else None)
            best, baseline = (lead(a, ours, field.figure(part, a), codes == code) for a in rivals)
            sizes = part.n_items, part.n_excluded, part.is_thin
            yield WeakSlice(field.field, part.value, *sizes, ours, best, baseline)
