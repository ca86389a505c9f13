"""The site's tables as CSV, with figures in full."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from evaluation_harness.decisions.metrics import Metric
from evaluation_harness.tables.writing import write_csv
from evaluation_harness.views.goal import GoalView
from evaluation_harness.views.serial import to_json

_PARTS = ("", "_low", "_high", "_n_observed", "_n_eligible")


def listing_csv(views: Sequence[object], columns: str) -> bytes:
    return write_csv(columns.split(), ([one[c] for c in columns.split()] for one in to_json(views)))


def arms_csv(view: GoalView) -> bytes:
    rows = (
        [arm.arm, arm.rank, arm.ruled_out, *_figures(view, arm.metrics | arm.usage)]
        for arm in view.arms
    )
    return write_csv(["arm", "rank", "ruled_out", *_columns(view)], rows)


def slices_csv(view: GoalView) -> bytes:
    rows = (
        [one.field, one.value.value, arm.arm, *_figures(view, arm.metrics)]
        for one in view.slices
        for arm in one.arms
    )
    return write_csv(["field", "value", "arm", *_columns(view)], rows)


def _columns(view: GoalView) -> list[str]:
    return [name + part for name in view.measures for part in _PARTS]


def _figures(view: GoalView, metrics: dict[str, Metric]) -> list[Any]:
    cells: list[Any] = []
    for metric in map(metrics.get, view.measures):
        ends = metric.interval if metric and metric.interval else (None, None)
        cells += (
            [metric.estimate, *ends, metric.n_observed, metric.n_eligible] if metric else [None] * 5
        )
    return cells
