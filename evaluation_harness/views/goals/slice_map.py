"""Compute every arm's primary figure on every slice, and find each slice's best arms."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from evaluation_harness.decisions.board import Bools, Codes
from evaluation_harness.decisions.metrics import finite, settled
from evaluation_harness.decisions.sample import Sample
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.store.policies import MIN_SLICE_SUPPORT
from evaluation_harness.views.goals.slicing import Slicing
from evaluation_harness.views.privacy.text import Name, Shown


@dataclass(frozen=True)
class MappedSlice:
    """One slice, with every arm's primary figure on it."""

    value: Shown[str]
    n_items: int
    """The number of the slice's items that count for the primary measure."""
    n_excluded: int
    is_thin: bool
    """Whether the slice has too few items for an interval, so that its figures may be chance."""
    best: list[Name]
    """The best of the arms that are not ruled out, with each missing score taken at its worst."""
    figures: list[float | None]
    """A figure for each of the field's `arms`. An unanswered item counts as worst."""
    n_unanswered: dict[Name, int]
    n_missing: dict[Name, int]
    """For each arm, the number of items without a score, which its figure leaves out."""

    @property
    def name(self) -> str:
        return self.value.value or "(none)"


@dataclass(frozen=True)
class FieldMap:
    """All the slices of one field."""

    field: Name
    arms: list[Name]
    """The arms, in the goal's order. A stopped arm has too few items of each slice to be listed."""
    slices: list[MappedSlice]

    def figure(self, part: MappedSlice, arm: str | None) -> float | None:
        return part.figures[self.arms.index(arm)] if arm and arm in self.arms else None


def slice_map(
    standings: Standings, slicings: Sequence[Slicing], arms: Sequence[str]
) -> Iterator[FieldMap]:
    uncut = (arm for arm in arms if standings.board.arms[arm].state != "stopped_early")
    whole = (arm for arm in uncut if not standings.paused_after(arm))
    samples = {arm: one for arm in whole if (one := standings.counted(arm, standings.primary))}
    for slicing in slicings if samples else ():
        yield _field_map(standings, slicing, samples)


def _field_map(standings: Standings, slicing: Slicing, samples: dict[str, Sample]) -> FieldMap:
    codes, values = np.array(slicing.codes), slicing.values.value

    def tally(kept: Bools) -> list[int]:
        return list(np.bincount(codes[kept], minlength=len(values)).tolist())

    figures = {arm: _estimates(one, codes, len(values)) for arm, one in samples.items()}
    missing = {arm: tally(one.eligible & ~one.observed) for arm, one in samples.items()}
    unanswered = {
        arm: tally(one.unanswered > 0) for arm, one in samples.items() if one.unanswered is not None
    }
    merits = {
        arm: _merits(samples[arm], figures[arm], codes)
        for arm in standings.order
        if arm in samples and arm not in standings.partly_run
    }
    slices = []
    for code, value in enumerate(values):
        kept = codes == code
        n_items = standings.n_counted(kept)
        top = max((own[code] for own in merits.values()), default=-math.inf)
        slices.append(
            MappedSlice(
                Shown(value),
                n_items,
                n_excluded=int(kept.sum()) - n_items,
                is_thin=n_items < MIN_SLICE_SUPPORT,
                best=[arm for arm, own in merits.items() if -math.inf < own[code] == top],
                figures=[own[code] for own in figures.values()],
                n_unanswered={arm: own[code] for arm, own in unanswered.items() if own[code]},
                n_missing={arm: own[code] for arm, own in missing.items() if own[code]},
            )
        )
    return FieldMap(slicing.field, list(samples), slices)


def _estimates(sample: Sample, codes: Codes, n_slices: int) -> list[float | None]:
    """Return the sample's estimate on each slice. Plain means are computed in one pass."""
    if sample.scale.kind != "mean" or sample.cheap is not None:
        return [finite(sample.where(codes == code).estimate) for code in range(n_slices)]
    codes = codes[sample.observed]
    points = sample.points[sample.observed][np.argsort(codes, kind="stable")].tolist()
    ends = [0, *np.bincount(codes, minlength=n_slices).cumsum().tolist()]
    return [finite(math.fsum(points[a:b]) / (b - a)) if b > a else None for a, b in pairwise(ends)]


def _merits(sample: Sample, figures: list[float | None], codes: Codes) -> list[float]:
    """Return the arm's figure on each slice with missing scores at their worst, for ranking.

    The sign is set so that higher is better.
    """
    sign = sample.scale.sign
    is_known = ~sample.eligible | (sample.observed & (sample.lows == sample.highs))
    merits = [-math.inf if one is None else settled(sign * one) for one in figures]
    for code in np.unique(codes[~is_known]).tolist():
        if figures[code] is not None:
            ends = sample.where(codes == code).possible_estimates()
            merits[code] = settled(min(sign * end for end in ends))
    return merits
