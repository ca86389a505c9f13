"""Each arm's figures, on a whole board and on parts of it. No surface computes its own."""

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
"""The measures to work out. One whose level is None gets no interval."""


@dataclass(frozen=True)
class SliceArm:
    arm: Name
    metrics: dict[Name, Metric]
    figures: dict[Name, Figure]


@dataclass(frozen=True)
class SliceView:
    field: Name
    value: Shown[str]
    n_items: int
    """Those that count for the primary measure."""
    n_excluded: int
    arms: list[SliceArm]


def measured_samples(board: Board, arm: str) -> dict[str, Sample]:
    """The arm's scores by measure, with a gate's denominators."""
    sequential = board.arms[arm].state == "stopped_early"
    return {
        name: measured(column, scale, board.groups, sequential=sequential)
        for name, scale in board.scales.items()
        if (column := board.column(arm, name))
    }


class ArmFigures:
    def __init__(self, standings: Standings) -> None:
        self._standings = standings
        self._measured = cache(lambda arm: measured_samples(standings.board, arm))

    def of(
        self, arm: str, levels: ConfidenceLevels, kept: Bools | None = None
    ) -> tuple[dict[str, Metric], dict[str, Figure]]:
        """The arm's metrics, and its headline figures."""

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
        """Slices are for exploring, and a small one gets no interval."""
        n_items = self._standings.n_counted(kept)
        levels = levels if n_items >= MIN_SLICE_SUPPORT else dict.fromkeys(levels)
        rows = [SliceArm(arm, *self.of(arm, levels, kept)) for arm in arms]
        return SliceView(field, Shown(value), n_items, int(kept.sum()) - n_items, rows)
