"""Recompute the figures of a site's history from the scores that it publishes, for `verify`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from evaluation_harness.decisions.metrics import Figure, Metric
from evaluation_harness.text.phrasing import count, grouped, listed
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.goals.scored import ScoredGoal
from evaluation_harness.views.history.tallies import RunTallies

RunMetrics = dict[str, tuple[Metric | None, Figure]]
"""One run's metric and figure, by measure. Usage has a figure but no metric."""


@dataclass(frozen=True)
class StatedRun:
    """The part of a run in a site's history that follows from scores."""

    arm: str
    run: str
    current: bool
    metrics: dict[str, Metric]
    figures: dict[str, Figure]


@dataclass(frozen=True)
class StatedHistory:
    """The part of a goal's history file that follows from scores."""

    runs: list[StatedRun]


@dataclass(frozen=True)
class StatedOnGoal:
    goal: str
    figures: dict[str, Figure]


@dataclass(frozen=True)
class StatedDetail:
    """The part of a run's own file that follows from scores."""

    run: str
    goals: list[StatedOnGoal]


def recomputed_history(
    stated: StatedHistory, scored: ScoredGoal, view: GoalView, tallies: Iterable[RunTallies]
) -> tuple[StatedHistory, dict[str, list[str]]]:
    """Recompute a history from the published scores.

    Also return, by run, the measures that could not be recomputed and so stay as stated.
    """
    known: dict[str, RunMetrics] = {one.run: dict(_from_tallies(scored, one)) for one in tallies}
    for arm in (arm for arm in view.arms if arm.run and arm.figures):
        known[str(arm.run)] = {n: (arm.metrics.get(n), one) for n, one in arm.figures.items()}
    runs, as_stated = [], {}
    for run in stated.runs:
        own, counted = known.get(run.run, {}), scored.boards[0].arms.get(run.arm)
        if lacking := [name for name in run.figures | run.metrics if name not in own]:
            as_stated[run.run] = lacking
        runs.append(
            replace(
                run,
                current=counted is not None and counted.run == run.run and not counted.stale,
                metrics=run.metrics | {n: metric for n, (metric, _) in own.items() if metric},
                figures=run.figures | {n: figure for n, (_, figure) in own.items()},
            )
        )
    return StatedHistory(runs), as_stated


def as_stated_words(by_goal: dict[str, dict[str, list[str]]]) -> str:
    """Describe the unchecked figures, as in `latency_ms of 12 earlier runs in triage`."""
    parts = []
    for goal, runs in by_goal.items():
        by_measure = grouped((run, name) for run, names in runs.items() for name in names)
        for own, names in grouped((name, tuple(own)) for name, own in by_measure.items()).items():
            parts.append(f"{listed(names)} of {count(len(own), 'earlier run')} in {goal}")
    return "; ".join(parts)


def _from_tallies(
    scored: ScoredGoal, run: RunTallies
) -> Iterator[tuple[str, tuple[Metric | None, Figure]]]:
    board = scored.boards[0]
    for name, tally in run.measures.items():
        if not tally.has_items(board.n_items):
            raise ValueError("a tally does not have a score for each item")
        level = scored.record.level_of(name)
        metric, figure = tally.scores(board.scales[name]).figures(level)
        yield name, (metric if level else None, figure)
