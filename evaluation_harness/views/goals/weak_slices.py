"""Find the slices on which the recommended arm does worst. They are hints, and decide nothing."""

from __future__ import annotations

import math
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
    """The size of the lead, which is positive whether higher or lower is better."""
    n_lost: int | None
    """How many of the slice's items the other arm wins, or None if single items have no figure."""


@dataclass(frozen=True)
class WeakSlice:
    """A slice on which the recommended arm trails, lacks scores, or is below its overall figure."""

    field: Name
    value: Shown[str]
    n_items: int
    n_excluded: int
    is_thin: bool
    figure: float | None
    behind_best: Lead | None
    behind_baseline: Lead | None
    n_missing: int
    """The number of items without a score, which the figure leaves out."""
    lacks_scores: bool
    """Whether the arm has no score here, or only its missing scores keep it from being the best."""
    best: Name | None
    """The first of the slice's best arms."""

    @property
    def name(self) -> str:
        return f"{self.field}: {self.value.value or '(none)'}"

    @property
    def missing_in_words(self) -> str:
        if self.n_missing:
            return f"{self.n_missing:,} not scored"
        return "some replicates not scored" * self.lacks_scores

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
    """Return an arm's weak slices, worst first.

    Those where it lacks scores come first, then those where it trails another arm, by how far, and
    then those below its overall figure.
    """
    sign = standings.board.scales[standings.primary].sign
    overall = standings.value(arm, standings.primary)

    def merit(figure: float | None) -> float:
        return -math.inf if figure is None else sign * settled(figure)

    def place(one: WeakSlice) -> tuple[float, ...]:
        if one.lacks_scores:
            return 0, one.figure is not None, -one.n_missing
        return 1, not one.gap, one.is_thin, -one.gap, merit(one.figure)

    every = _every_slice(standings, arm, slicings, maps)
    found = (w for w in every if w.lacks_scores or w.gap or merit(w.figure) < merit(overall))
    return sorted(found, key=place)


def _every_slice(
    standings: Standings, arm: str, slicings: Sequence[Slicing], maps: Sequence[FieldMap]
) -> Iterator[WeakSlice]:
    sign = standings.board.scales[standings.primary].sign
    losses = cache(lambda rival: losses_to(standings, arm, rival))
    is_compared = standings.baseline in standings.samples(standings.primary)

    def lead(
        rival: str | None, ours: float | None, theirs: float | None, kept: Bools
    ) -> Lead | None:
        if rival is None or ours is None or theirs is None:
            return None
        if sign * settled(theirs) <= sign * settled(ours):
            return None
        n_lost = None if (lost := losses(rival)) is None else int((lost & kept).sum())
        return Lead(rival, theirs, settled(abs(theirs - ours)), n_lost)

    for slicing, field in zip(slicings, maps, strict=False):
        codes = np.array(slicing.codes)
        for code, part in enumerate(field.slices):
            ours, n_missing = field.figure(part, arm), part.n_missing.get(arm, 0)
            if ours is None and not (n_missing and (part.best or n_missing == part.n_items)):
                # The measure has no figure on such a slice, as ROC-AUC has none on one class.
                continue
            rivals = (next(iter(part.best), None), standings.baseline if is_compared else None)
            best, baseline = (lead(a, ours, field.figure(part, a), codes == code) for a in rivals)
            is_passed_over = bool(part.best) and arm not in (*part.best, *standings.partly_run)
            lacks_scores = ours is None or (is_passed_over and best is None)
            sizes = part.n_items, part.n_excluded, part.is_thin
            gaps = n_missing, lacks_scores, rivals[0]
            yield WeakSlice(field.field, part.value, *sizes, ours, best, baseline, *gaps)
