"""Two arms, item by item."""

from __future__ import annotations

from dataclasses import dataclass

from evaluation_harness.decisions.denominators import ranked
from evaluation_harness.decisions.metrics import Comparison, comparison_of
from evaluation_harness.views.facts import Facts
from evaluation_harness.views.goal import measured_samples
from evaluation_harness.views.goal_shapes import MeasureView
from evaluation_harness.views.text import Name
from evaluation_harness.workflows.gating import require_current


@dataclass(frozen=True)
class CompareView:
    goal: Name
    a: Name
    b: Name
    runs: list[Name | None]
    confidence_level: float
    metrics: dict[Name, Comparison]
    """A less B. An item that either left unanswered is missing, and widens the interval."""
    ranked: dict[Name, Comparison]
    """Where it differs, as a goal counts: an unanswered item takes the worst value."""
    estimates: dict[Name, tuple[float | None, float | None]]
    measures: dict[Name, MeasureView]


def compare_view(facts: Facts, goal: str, a: str, b: str) -> CompareView:
    record, board = facts.goal(goal).record, facts.board(goal, [a, b])
    for arm in (a, b):
        require_current(board, arm, goal, [record.primary], may_be_stale=True)
    level, samples = record.decide.confidence_level, measured_samples(board)
    metrics, as_ranked, estimates = {}, {}, {}
    for name, scale in board.scales.items():
        columns = {arm: column for arm in (a, b) if (column := board.column(arm, name))}
        if {a, b} - columns.keys():
            continue
        first, second = samples[a][name], samples[b][name]
        is_usage = record.measures[name].type == "usage"
        if is_usage and None in (first.estimate, second.estimate):
            continue
        metrics[name] = comparison_of(first, second, level)
        estimates[name] = (first.estimate, second.estimate)
        if not is_usage and metrics[name].n_observed < metrics[name].n_total:
            filled = ranked(columns, scale, board.groups)
            if (other := comparison_of(filled[a], filled[b], level)) != metrics[name]:
                as_ranked[name] = other
    runs = [board.arms[arm].run for arm in (a, b)]
    measures = {name: record.measures[name] for name in metrics}
    return CompareView(goal, a, b, runs, level, metrics, as_ranked, estimates, measures)
