"""Compare two arms item by item, on each of a goal's measures."""

from __future__ import annotations

from dataclasses import dataclass

from evaluation_harness.decisions.board import Board
from evaluation_harness.decisions.denominators import ranked
from evaluation_harness.decisions.gate import require_current
from evaluation_harness.decisions.metrics import Comparison, comparison_of, finite, settled
from evaluation_harness.decisions.race import reached
from evaluation_harness.text.phrasing import count
from evaluation_harness.views.goals.arm_figures import measured_samples
from evaluation_harness.views.goals.gate_wording import indirect_comparison
from evaluation_harness.views.goals.grade_wording import comparison_notes
from evaluation_harness.views.goals.shapes import GoalRecord, MeasureView
from evaluation_harness.views.privacy.text import Name, Phrase
from evaluation_harness.views.sources.facts import Facts


@dataclass(frozen=True)
class CompareView:
    """The paired comparison of arm `a` with arm `b`, by measure."""

    goal: Name
    a: Name
    b: Name
    runs: list[Name | None]
    confidence_level: float
    metrics: dict[Name, Comparison]
    """A minus B. An item that either arm left unanswered is missing, and widens the interval."""
    ranked: dict[Name, Comparison]
    """A minus B as a goal counts it, with an unanswered item at the worst value.

    A measure is listed only where this differs from `metrics`.
    """
    estimates: dict[Name, tuple[float | None, float | None]]
    """A's and B's own figures, each on the items that the arm has a score for."""
    figures: dict[Name, tuple[float | None, float | None]]
    """A's and B's own figures, as a goal counts them."""
    measures: dict[Name, MeasureView]
    notes: list[Phrase]


def compare_view(facts: Facts, goal: str, a: str, b: str) -> CompareView:
    """Compare the runs that `a` and `b` name, on a goal's deciding dataset."""
    scored = facts.goal(goal)
    # The goal's other arms decide which items count, so that a figure is the same here as there.
    others = scored.standings().samples(scored.record.primary)
    record, board = scored.record, facts.board(goal, list(dict.fromkeys([a, b, *others])))
    for arm in (a, b):
        require_current(board, arm, goal, [record.primary], may_be_stale=True)
    return compare_on(board, record, a, b)


def compare_on(board: Board, record: GoalRecord, a: str, b: str) -> CompareView:
    """Compare two of a board's arms, on each measure that both have scores for."""
    goal, level = record.goal, record.decide.confidence_level
    samples = {arm: measured_samples(board, arm) for arm in (a, b)}
    metrics, as_ranked, estimates, figures = {}, {}, {}, {}
    for name, scale in board.scales.items():
        columns = {arm: column for arm in board.arms if (column := board.column(arm, name))}
        if {a, b} - columns.keys():
            continue
        first, second = samples[a][name], samples[b][name]
        is_usage = record.measures[name].type == "usage"
        if is_usage and None in (first.estimate, second.estimate):
            continue
        metrics[name] = comparison_of(first, second, level)
        estimates[name] = (first.estimate, second.estimate)
        counted = ranked(columns, scale, board.groups, only=(a, b))
        figures[name] = (finite(counted[a].estimate), finite(counted[b].estimate))
        if any(sample.unanswered is not None for sample in (counted[a], counted[b])):
            other = comparison_of(counted[a], counted[b], level)
            if other != metrics[name]:
                as_ranked[name] = other
    runs = [board.arms[arm].run for arm in (a, b)]
    measures = {name: record.measures[name] for name in metrics}
    notes = [indirect_comparison(name) for name in metrics if board.is_indirect(name, a, b)]
    notes += (
        note for name in metrics for note in comparison_notes(goal, measures[name], metrics[name])
    )
    notes += (
        f"The difference in {name} has a correction of its own, so it is not quite one figure "
        "less the other."
        for name in metrics
        if measures[name].grading and not _adds_up(metrics[name].estimate, *estimates[name])
    )
    notes += (
        f"The run of {arm} stopped early, so the difference is on the "
        f"{count(int(reached(column).sum()), 'item')} that it reached, and so is its own figure."
        for arm in dict.fromkeys([a, b])
        if board.arms[arm].state == "stopped_early"
        and (column := board.column(arm, record.primary))
    )
    return CompareView(
        goal, a, b, runs, level, metrics, as_ranked, estimates, figures, measures, notes
    )


def _adds_up(gap: float | None, first: float | None, second: float | None) -> bool:
    return gap is None or first is None or second is None or settled(second + gap) == settled(first)
