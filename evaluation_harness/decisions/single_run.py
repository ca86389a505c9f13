"""Compute one run's figure as its goal would, without holding every arm's scores in memory."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evaluation_harness.decisions.board import (
    CODE,
    FIRST_EXCLUDED,
    FIRST_UNANSWERED,
    OBSERVED,
    Codes,
    Column,
    Scale,
)
from evaluation_harness.decisions.denominators import measured, ranked, stand_ins, worst_seen
from evaluation_harness.decisions.metrics import Figure, Metric, figure_of, metric_of


@dataclass(frozen=True)
class OtherArms:
    """A summary of the goal's arms on one measure: all that another run's figure depends on."""

    gaps: NDArray[np.uint8]
    """For each item: OBSERVED if some arm was scored on it, else why it is excluded or absent."""
    worst: float | None
    """The worst score of any arm. An unanswered item takes it where the range has no worst end."""

    @classmethod
    def of(cls, columns: Mapping[str, Column], scale: Scale, n_items: int) -> Self:
        gaps = np.full(n_items, CODE["absent"], dtype=np.uint8)
        scored = np.zeros(n_items, dtype=bool)
        for column in columns.values():
            reasons = column.worst_gaps
            gaps = np.where(reasons >= FIRST_EXCLUDED, np.maximum(gaps, reasons), gaps)
            scored |= (column.gaps < FIRST_UNANSWERED).any(axis=1)
        has_values = any((column.gaps == OBSERVED).any() for column in columns.values())
        worst = worst_seen(columns.values(), scale) if has_values else None
        return cls(np.where(scored, np.uint8(OBSERVED), gaps), worst)


@dataclass(frozen=True)
class SingleRun:
    """A whole run's scores on one measure."""

    column: Column
    scale: Scale
    groups: Codes | None
    others: OtherArms

    def figures(self, level: float | None) -> tuple[Metric, Figure]:
        """Return the run's figure as a gate counts it, and as the goal does.

        If the confidence `level` is None, no interval is computed.
        """
        column, scale, gaps = self.column, self.scale, self.others.gaps[:, None]
        worst = stand_ins({"run": column, "others": Column.of([self.others.worst])}, scale)
        both = {"run": column, "others": Column(np.zeros(gaps.shape), gaps)}
        counted = ranked(both, scale, self.groups, worst)["run"]
        metric = metric_of(measured(column, scale, self.groups), level)
        return metric, figure_of(counted, metric, level)
