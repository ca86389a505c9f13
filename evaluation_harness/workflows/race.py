"""Carry out a race: call and score the arms as `decisions.heats` directs, and seal their runs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from evaluation_harness.decisions.board import OBSERVED, Board, BoardArm, Column, Scale
from evaluation_harness.decisions.denominators import measured
from evaluation_harness.decisions.heats import Heats
from evaluation_harness.decisions.metrics import settled
from evaluation_harness.decisions.race import Look, Stop
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.evidence.scales import scales_of
from evaluation_harness.runs.journal import Slot
from evaluation_harness.store.arms import ARMS
from evaluation_harness.store.goals import Bounds
from evaluation_harness.store.runs import Run, RunStatus
from evaluation_harness.text.phrasing import count, some_of
from evaluation_harness.workflows.progress import RaceTable, RaceTableRow
from evaluation_harness.workflows.race_entry import NO_RACE, obstacle_in_scores, standings_of
from evaluation_harness.workflows.raced_run import RacedRun
from evaluation_harness.workflows.score_goal import Scoring
from evaluation_harness.workflows.scores_so_far import ScoresSoFar


@dataclass
class RacingArm:
    """One arm in a race, with its run in progress and its scores so far."""

    work: RacedRun
    scores: ScoresSoFar
    stopped_before: int
    """The number of items after which an earlier race stopped the arm's current run, or 0."""
    sealed: Run | None = None
    tried_again: set[Slot] = field(default_factory=set)
    """The failed calls that this race has already repeated."""

    def owed(self, stop: Stop) -> set[Slot]:
        """Return the failed calls that must be retried before the stop can stand.

        A stop should not rest on failures, because those from an outage are not a random sample.
        """
        failed = self.work.failed(stop.n_items) if stop.rests_on_failures else set()
        return failed - self.tried_again

    @property
    def name(self) -> str:
        return self.work.plan.name

    @property
    def is_whole(self) -> bool:
        return self.sealed is not None and self.sealed.status == "DECIDED"

    @property
    def is_as_stored(self) -> bool:
        """Whether an earlier race stopped the arm, and this one has added nothing to that run."""
        is_further = self.work.n_called or self.scores.n_reached > self.stopped_before
        return bool(self.stopped_before) and not is_further


class Race(Heats):
    """Supplies `Heats`, which decides who is stopped, with real calls, scores and stored runs.

    The caller must hold the write lock, and must have run and scored the arms that are not entered.
    """

    def __init__(
        self,
        scoring: Scoring,
        racing_arms: Sequence[RacingArm],
        order: list[int],
        enter_again: Callable[[RacingArm], RacingArm],
    ) -> None:
        """Set up a race between the arms, over the items in `order`.

        `enter_again` sets an arm's run aside, and returns an arm whose run continues it.
        """
        super().__init__(order, [one.name for one in racing_arms])
        self._enter_again = enter_again
        self._scoring, self._goal, self._progress = scoring, scoring.goal, scoring.progress
        self.racing_arms = {one.name: one for one in racing_arms}
        self.has_looked = any((run := one.work.plan.latest) and run.raced for one in racing_arms)
        self._obstacle: str | None = None
        self._warned: set[tuple[str, str]] = set()

    def run(self) -> None:
        """Run the race. However it ends, every result that was paid for is sealed into a run."""
        try:
            self.until_every_stop_holds(self._start())
        except BaseException as error:
            with suppress(OSError):
                self._seal("CANCELLED" if isinstance(error, KeyboardInterrupt) else "RUN_ERROR")
            raise
        finally:
            self._progress.race(None)
        self._seal("CANCELLED")

    def standings(self) -> Standings:
        stored = standings_of(Evidence(self._scoring.project), self._goal)
        racing_arms = self.racing_arms.values()
        unsealed = (one.name for one in racing_arms if not (one.sealed or one.stopped_before))
        # After `--fresh`, an arm's earlier run must not stand as its own rival.
        arms = {**stored.board.arms, **dict.fromkeys(unsealed, BoardArm())}
        board = self._with_news(replace(stored.board, arms=arms))
        return Standings(board, stored.primary, stored.baseline, stored.decide)

    def advance(self, arms: Sequence[str], n_items: int, board: Board) -> Board | None:
        for one in map(self.racing_arms.__getitem__, arms):
            if not self._call(one, n_items):
                return None
            one.scores.reach(n_items, one.work.rows)
            if one.work.budget.has_stopped:
                return None
        return self._with_news(board, only=arms)

    def finish(self, arms: Sequence[str], *, is_marked: bool) -> bool:
        for one in map(self.racing_arms.__getitem__, arms):
            if not self._call(one, len(self.order)):
                return False
            self._keep(one, one.work.finish(is_marked=is_marked))
        self._scoring.score(arms)
        return not any(one.work.budget.has_stopped for one in self.racing_arms.values())

    def may_stop(self, board: Board, columns: Mapping[str, Column]) -> bool:
        obstacle = obstacle_in_scores(self._goal, board, columns)
        if obstacle and obstacle != self._obstacle:
            self._progress.note(NO_RACE.format(obstacle))
        self._obstacle = obstacle
        return obstacle is None

    def try_again(self, arm: str, stop: Stop) -> bool:
        """Arrange to retry the failed calls on which an arm's stop rests, if there are any.

        The retry is a separate run, so the failures stay on record as they do after any retry.
        """
        one = self.racing_arms[arm]
        if not (owed := one.owed(stop)):
            return False
        self._progress.note(
            f"Trying {count(len(owed), 'failed call')} of {arm} again, on which its stop rests."
        )
        self.racing_arms[arm] = again = self._enter_again(one)
        again.work.rows = {slot: one.work.rows[slot] for slot in one.tried_again} | again.work.rows
        again.tried_again = one.tried_again | owed
        return True

    def on_look(self, look: Look, standings: Standings, stopped: list[str]) -> None:
        measure = self._goal.measures.get(self._goal.primary)
        unsealed = {arm for arm, one in self.racing_arms.items() if not one.sealed}
        still_in = {*standings.order, *(unsealed - self.stops.keys())} & look.samples.keys()
        lanes = [
            RaceTableRow(arm, look.samples[arm].estimate, is_whole=arm in standings.order)
            for arm in look.best_first(still_in)
        ]
        table = RaceTable(
            self._goal.primary,
            measure.label if measure else "",
            measure.unit if measure else "",
            look.scale,
            look.n_items,
            len(self.order),
            lanes,
            stopped,
            n_stopped=len({*self.stops, *standings.beaten} - still_in),
            budget=next(iter(self.racing_arms.values())).work.budget,
        )
        self._progress.race(table)
        for rival in sorted({self.stops[arm].rival for arm in stopped} & unsealed):
            self._warn_of_limits(self.racing_arms[rival], standings.board)

    def on_resume(self, arms: list[str]) -> None:
        why = "no arm that is still in is shown to be far enough ahead"
        self._progress.note(f"Going on with {some_of(arms)}: {why}.")

    def _warn_of_limits(self, one: RacingArm, board: Board) -> None:
        """Warn if a leading arm breaks one of the goal's limits on the items so far.

        Limits are enforced only once its run is complete, and by then the run has been paid for.
        """
        limits = {n: lim for n, lim in self._goal.decide.limits.items() if isinstance(lim, Bounds)}
        scales = {name: board.scales[name] for name in (self._goal.primary, *limits)}
        columns = one.scores.columns(scales, one.work.rows) if limits else {}
        for name, limit in limits.items():
            column = columns.get(scales[name].column)
            value = measured(column, scales[name], None).estimate if column else None
            if value is None or (one.name, name) in self._warned:
                continue
            value, least, most = settled(value), limit.min, limit.max
            if (least is not None and value < least) or (most is not None and value > most):
                self._warned.add((one.name, name))
                self._progress.note(
                    f"{one.name} is stopping other arms, but so far it breaks the limit on "
                    f"`{name}`. If its whole run does too, it is ruled out and they go on."
                )

    def _start(self) -> Standings:
        """Restore the stops and progress left by earlier commands, and return the standings."""
        standings = self.standings()
        for arm, one in self.racing_arms.items():
            n_answered = one.work.n_answered
            paid_for = [size for size in (*self.looks, len(self.order)) if size <= n_answered]
            self.floors[arm] = max([one.stopped_before, *paid_for])
            # Otherwise it has failed calls, which are tried again as in any run.
            if arm in standings.stops and n_answered >= one.stopped_before:
                self.stops[arm] = standings.stops[arm]
        return standings

    def _call(self, one: RacingArm, n_items: int) -> bool:
        try:
            return one.work.reach(n_items)
        except EvhError as error:
            project = self._scoring.project
            raise error if error.file else ARMS.blame(project, one.name, error, "system") from None

    def _with_news(self, board: Board, only: Collection[str] | None = None) -> Board:
        """Return the board with the racing arms' scores that are not yet stored added to it."""
        news = [
            one
            for one in self.racing_arms.values()
            if one.scores.n_reached and not (one.sealed or one.is_as_stored)
        ]
        scales, arms = self._scales(board, news), dict(board.arms)
        primary = {self._goal.primary: scales[self._goal.primary]}
        for one in news:
            if only is None or one.name in only:
                columns = one.scores.columns(primary, one.work.rows)
                arms[one.name] = BoardArm(state="stopped_early", raced=True, columns=columns)
        return replace(board, scales=scales, arms=arms)

    def _scales(self, board: Board, news: Sequence[RacingArm]) -> Mapping[str, Scale]:
        """Return the board's scales, with the primary measure's updated for the new scores.

        A Python measure that declares no `range` has a range only while every score is true or
        false.
        """
        primary, scored = self._goal.primary, [one.scores for one in news if one.scores.has_scores]
        if not scored:
            return board.scales
        stored = (board.column(arm, primary) for arm in board.arms)
        has_stored = any(one and (one.gaps == OBSERVED).any() for one in stored)
        key = board.scales[primary].column
        is_bools = all(key in one.only_bools for one in scored)
        if is_bools and has_stored:
            return board.scales
        return {**board.scales, primary: scales_of(self._goal, [key] * is_bools)[primary]}

    def _seal(self, status: RunStatus) -> None:
        # Drop the stops that await a retry. If stored, they could establish another arm wrongly.
        self.stops = {
            a: stop for a, stop in self.stops.items() if not self.racing_arms[a].owed(stop)
        }
        for arm, one in self.racing_arms.items():
            stop = self.stops.get(arm)
            if one.sealed or (stop and one.is_as_stored):
                continue
            if run := one.work.stop_after(stop.n_items) if stop else one.work.give_up(status):
                self._keep(one, run)

    def _keep(self, one: RacingArm, run: Run) -> None:
        one.sealed = run
        if run.run == one.work.header.run:
            self._scoring.take_grades(run, one.scores.grades)
