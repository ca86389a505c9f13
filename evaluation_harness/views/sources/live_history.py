"""Read the history of a goal's complete runs from a live project.

Only one earlier run's scores are held in memory at a time.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property

from evaluation_harness.decisions.board import Board
from evaluation_harness.decisions.metrics import Figure, Metric
from evaluation_harness.decisions.single_run import OtherArms, SingleRun
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.evidence.boards import read_board
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.store.labels import find_gold
from evaluation_harness.store.runs import Run
from evaluation_harness.views.goals.earlier_runs import run_name
from evaluation_harness.views.goals.scored import ScoredGoal
from evaluation_harness.views.history import wording
from evaluation_harness.views.history.choosing import history_arms
from evaluation_harness.views.history.shapes import (
    History,
    HistoryRun,
    LeftOut,
    LeftOutReason,
    UnscoredCode,
)
from evaluation_harness.views.history.tallies import MOST_ENTRIES, RunTallies, Tally
from evaluation_harness.views.privacy.config_diff import RunConfig
from evaluation_harness.views.privacy.text import Shown


class LiveHistory:
    """Builds one goal's `History`, and the tallies of scores that are published with it."""

    def __init__(
        self, evidence: Evidence, scored: ScoredGoal, run_config: Callable[[str], RunConfig]
    ) -> None:
        self._evidence, self._scored, self._run_config = evidence, scored, run_config
        self._record, self._goal = scored.record, evidence.goal(scored.record.goal)
        self._dataset = evidence.dataset(self._goal.dataset)
        self._gold = find_gold(evidence.project, self._dataset)
        self._board = board = scored.boards[0]
        self._names = {arm.run: name for name, arm in board.arms.items() if arm.columns}
        """The name on the goal's board of each run whose scores the goal has read, by run id."""
        self._other_arms = cache(self._read_other_arms)

    def history(self, written: Sequence[str]) -> History:
        arms = self._arms(written)
        left_out = self._left_out(arms)
        elsewhere: dict[str, dict[str, int]] = {arm: {} for arm in arms}
        for one in (one for one in left_out if one.reason != "not_whole"):
            elsewhere[one.arm][one.dataset] = one.n_runs
        runs = [self._entry(run, elsewhere[run.arm]) for run in self._whole_runs(arms)]
        return History(self._record.goal, self._goal.dataset, arms, runs, left_out)

    def tallies(self, earlier_runs: int) -> Iterator[RunTallies]:
        """Yield tallies, newest first, for runs whose scores are not published with the goal."""
        n_later: Counter[str] = Counter()
        for run in reversed(self._whole_runs(self._arms(()))):
            is_recent = n_later[run.arm] <= earlier_runs
            n_later[run.arm] += 1
            scores = {} if run.run in self._names else self._scores(run)
            tallies = {name: Tally.of(one) for name, one in scores.items()}
            kept = {n: t for n, t in tallies.items() if is_recent or t.n_entries <= MOST_ENTRIES}
            if kept:
                yield RunTallies(run.run, kept)

    def _arms(self, written: Sequence[str]) -> list[str]:
        evidence = self._evidence
        here = (run.arm for run in evidence.runs if run.dataset == self._goal.dataset)
        return history_arms(written, self._board.arms, here, evidence.known_arms)

    def _why_left_out(self, run: Run) -> LeftOutReason | None:
        if run.dataset != self._goal.dataset:
            return "other_dataset"
        if run.dataset_sha256 != self._dataset.sha256:
            return "changed_dataset"
        return None if run.status == "DECIDED" else "not_whole"

    def _whole_runs(self, arms: Sequence[str]) -> list[Run]:
        own = (run for run in self._evidence.runs if run.arm in arms)
        return [run for run in own if not self._why_left_out(run)]

    def _left_out(self, arms: Sequence[str]) -> list[LeftOut]:
        own = (run for run in self._evidence.runs if run.arm in arms)
        found = Counter((r.arm, r.dataset, why) for r in own if (why := self._why_left_out(r)))
        return [LeftOut(arm, dataset, why, n) for (arm, dataset, why), n in found.items()]

    def _entry(self, run: Run, elsewhere: dict[str, int]) -> HistoryRun:
        metrics, figures = self._figures(run)
        config, own = self._run_config(run.run), self._board.arms.get(run.arm)
        parent = self._evidence.runs_by_id.get(run.parent or "")
        retries = parent if parent and parent.run != config.previous else None
        # A run that only resumes a stopped one is the first to show what was changed.
        is_retry = retries is not None and retries.status == "DECIDED"
        return HistoryRun(
            arm=run.arm,
            run=run.run,
            commit=run.commit,
            dirty=run.dirty,
            started_at=run.started_at,
            current=own is not None and own.run == run.run and not own.stale,
            stale=self._evidence.staleness(run),
            imported_from=run.imported.tool if run.imported else None,
            metrics=metrics,
            figures=figures,
            unscored={
                name: wording.unscored(code, self._record.goal, run.arm, run.run)
                for name in self._goal.measures
                if (code := self._why_unscored(name, figures.get(name)))
            },
            previous=config.previous,
            retries=retries.run if retries else None,
            changed=config.since_previous.changed if config.since_previous else Shown([]),
            change=wording.change_of(config, is_retry=is_retry),
            other_datasets=elsewhere,
        )

    def _figures(self, run: Run) -> tuple[dict[str, Metric], dict[str, Figure]]:
        """Return a run's metrics and figures, by measure.

        The goal's own are reused where it has them, so that no interval is searched for twice.
        """
        metrics: dict[str, Metric] = {}
        figures: dict[str, Figure] = {}
        if name := self._names.get(run.run):
            standing = next(arm for arm in self._scored.view.arms if arm.arm == name)
            metrics, figures = dict(standing.metrics), dict(standing.figures)
        lacking = [name for name in self._record.measures if name not in figures]
        for name, scores in self._scores(run).items() if lacking else ():
            if name in lacking:
                metrics[name], figures[name] = scores.figures(self._record.level_of(name))
        in_order = self._record.measures
        return (
            {n: metrics[n] for n in in_order if n in metrics and self._record.level_of(n)},
            {n: figures[n] for n in in_order if n in figures},
        )

    def _why_unscored(self, name: str, figure: Figure | None) -> UnscoredCode | None:
        if figure is not None and "not_graded" in figure.missing:
            return "awaits_grades"
        if figure is not None:
            return "no_values" if figure.estimate is None else None
        source = self._record.measures.get(self._board.scales[name].column)
        return "not_graded" if source and source.is_judge else "not_scored"

    def _scores(self, run: Run) -> dict[str, SingleRun]:
        """Return a run's scores by measure, for the measures that it has been scored on."""
        name = run_name(run.arm, run.run)
        board = self._read({name: run})
        if board.scales != self._goal_board.scales:
            # Whether a measure is pass or fail can depend on every arm's scores.
            board = self._read(self._goal_runs | {name: run})
        if run.run not in self._names:
            self._evidence.forget(run)
        return {
            measure: SingleRun(column, scale, board.groups, self._other_arms(measure))
            for measure, scale in board.scales.items()
            if (column := board.column(name, measure))
        }

    def _read(self, runs: dict[str, Run]) -> Board:
        return read_board(self._evidence, self._goal, self._dataset, self._gold, runs)

    @cached_property
    def _goal_runs(self) -> dict[str, Run]:
        """The runs that the goal reads, keyed as `ARM@RUN`.

        A run that is named by its id gets scored on demand, if scoring it costs nothing.
        """
        runs = {
            name: self._evidence.runs_by_id[arm.run]
            for name, arm in self._board.arms.items()
            if arm.run and arm.state == "whole" and (arm.columns or not arm.stale)
        }
        return {
            run_name(name, run.run) if name == run.arm else name: run for name, run in runs.items()
        }

    @cached_property
    def _goal_board(self) -> Board:
        """The goal's board in the dataset's order, from which the published order may differ."""
        return self._read(self._goal_runs)

    @cached_property
    def _standings(self) -> Standings:
        record = self._record
        return Standings(self._goal_board, record.primary, record.baseline, record.decide)

    def _read_other_arms(self, measure: str) -> OtherArms:
        board = self._goal_board
        columns = self._standings.columns(measure)
        return OtherArms.of(columns, board.scales[measure], board.n_items)
