"""Compute each arm's figures, on a whole board or a slice, so that no surface computes its own."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from evaluation_harness.decisions.board import Board, Bools
from evaluation_harness.decisions.denominators import measured
from evaluation_harness.decisions.metrics import Figure, Metric, figure_of, metric_of
from evaluation_harness.decisions.sample import Sample
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.store.policies import MIN_SLICE_SUPPORT
from evaluation_harness.views.privacy.text import Name, Shown

ConfidenceLevels = dict[str, float | None]
"""The measures to compute, each with its confidence level, or with None for no interval."""


@dataclass(frozen=True)
class SliceArm:
    arm: Name
    metrics: dict[Name, Metric]
    figures: dict[Name, Figure]


@dataclass(frozen=True)
class SliceView:
    """Every arm's figures on the items that have one value of a field."""

    field: Name
    value: Shown[str]
    n_items: int
    """The number of the slice's items that count for the primary measure."""
    n_excluded: int
    arms: list[SliceArm]


def measured_samples(board: Board, arm: str) -> dict[str, Sample]:
    """Return an arm's scores by measure as a gate counts them, with unanswered items missing."""
    sequential = board.arms[arm].state == "stopped_early"
    return {
        name: measured(column, scale, board.groups, sequential=sequential)
        for name, scale in board.scales.items()
        if (column := board.column(arm, name))
    }


class ArmFigures:
    """Computes arms' metrics and figures on one board, and caches each arm's samples."""

    def __init__(self, standings: Standings) -> None:
        self._standings = standings
        self._measured = cache(lambda arm: measured_samples(standings.board, arm))

    def of(
        self, arm: str, levels: ConfidenceLevels, kept: Bools | None = None
    ) -> tuple[dict[str, Metric], dict[str, Figure]]:
        """Return an arm's metrics and headline figures by measure, on all items or those `kept`."""

        def part(sample: Sample) -> Sample:
            return sample if kept is None else sample.where(kept)

        own = self._measured(arm)
        metrics = {n: metric_of(part(own[n]), level) for n, level in levels.items() if n in own}
        figures = {
            name: figure_of(part(ranked), metric, levels[name])
            for name, metric in metrics.items()
            if (ranked := self._standings.counted(arm, name))
        }
        return metrics, figures

    def on_slice(
        self, field: str, value: str, kept: Bools, arms: Iterable[str], levels: ConfidenceLevels
    ) -> SliceView:
        """Return these arms' figures on one slice.

        Slices are for exploring, and a small one gets no interval.
        """
        n_items = self._standings.n_counted(kept)
        levels = levels if n_items >= MIN_SLICE_SUPPORT else dict.fromkeys(levels)
        rows = [SliceArm(arm, *self.of(arm, levels, kept)) for arm in arms]
        return SliceView(field, Shown(value), n_items, int(kept.sum()) - n_items, rows)
