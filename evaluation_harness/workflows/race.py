"""A race: the arms take the items in one random order, and those that cannot win are stopped."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from evaluation_harness.decisions.board import OBSERVED, Board, BoardArm, Scale
from evaluation_harness.decisions.race import Look, Stop, level_of_each_look, looks
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.evidence.scales import scales_of
from evaluation_harness.store.arms import ARMS
from evaluation_harness.store.runs import Run, RunStatus
from evaluation_harness.text.phrasing import some_of
from evaluation_harness.workflows.progress import Lane, RaceTable
from evaluation_harness.workflows.race_entry import NO_RACE, obstacle_in_scores, standings_of
from evaluation_harness.workflows.raced_run import RacedRun
from evaluation_harness.workflows.score_goal import Scoring
from evaluation_harness.workflows.scores_so_far import ScoresSoFar


@dataclass(eq=False)
class Entrant:
    work: RacedRun
    scores: ScoresSoFar
    stopped_before: int
    """After how many items an earlier race stopped its current run, or 0."""
    floor: int = 0
    """It is not stopped with fewer items than this, since so many are paid for."""
    stop: Stop | None = None
    sealed: Run | None = None

    @property
    def name(self) -> str:
        return self.work.plan.name

    @property
    def is_whole(self) -> bool:
        return self.sealed is not None and self.sealed.status == "DECIDED"

    @property
    def is_as_stored(self) -> bool:
        """Whether its stored run, which an earlier race stopped, has all that is known of it."""
        is_further = self.work.n_called or self.scores.n_reached > self.stopped_before
        return bool(self.stopped_before) and not is_further


class Race:
    """The caller holds the write lock, and has run and scored the arms that are not entered."""

    def __init__(self, scoring: Scoring, entrants: Sequence[Entrant], n_items: int) -> None:
        self._scoring, self._goal, self._progress = scoring, scoring.goal, scoring.progress
        self.entrants, self._n_items, self._looks = entrants, n_items, looks(n_items)
        self.has_looked = any((run := e.work.plan.latest) and run.raced for e in entrants)
        self._obstacle: str | None = None

    def run(self) -> None:
        """However it ends, what was paid for is sealed."""
        try:
            self._until_every_stop_holds()
        except BaseException as error:
            with suppress(OSError):
                self._seal("CANCELLED" if isinstance(error, KeyboardInterrupt) else "RUN_ERROR")
            raise
        finally:
            self._progress.race(None)
        self._seal("CANCELLED")

    def _until_every_stop_holds(self) -> None:
        """A leader is held to the limits only once it is whole, so its rivals may have to go on."""
        standings = self._standings()
        for one in self.entrants:
            n_answered = one.work.n_answered
            paid_for = [size for size in (*self._looks, self._n_items) if size <= n_answered]
            one.floor = max([one.stopped_before, *paid_for])
            # Its failed calls are tried again, as in any run.
            one.stop = standings.stops.get(one.name) if n_answered >= one.stopped_before else None
        while live := [one for one in self.entrants if not (one.stop or one.sealed)]:
            if not self._heat(live, standings):
                return
            standings, has_finisher = self._standings(), any(one.sealed for one in live)
            resumed = [e for e in self.entrants if e.stop and e.name not in standings.stops]
            for one in self.entrants:
                if one in resumed and one.stop:
                    # With no new rival, the same look would only end the same way.
                    one.floor = one.stop.n_items + (not has_finisher)
                one.stop = standings.stops.get(one.name) if one.stop else None
            if resumed:
                self._progress.note(
                    f"Going on with {some_of(self._names(resumed))}: no arm that is still in is "
                    "shown to be far enough ahead."
                )

    def _heat(self, live: list[Entrant], standings: Standings) -> bool:
        """Take these arms on until each is stopped or whole. False if --max-cost came first."""
        for size in self._looks:
            if not any(one.floor <= size for one in live):
                continue
            for one in live:
                if not self._advance(one, size):
                    return False
                one.scores.reach(size, one.work.rows)
            if live[0].work.budget.has_stopped:
                return False
            self._look(live, standings, size)
            live = [one for one in live if not one.stop]
        stopped_nobody = not standings.beaten and not any(one.stop for one in self.entrants)
        for one in live:
            if not self._advance(one, self._n_items):
                return False
            self._keep(one, one.work.finish(is_marked=self.has_looked and stopped_nobody))
        self._scoring.score([one.name for one in live])
        return True

    def _advance(self, one: Entrant, size: int) -> bool:
        try:
            return one.work.reach(size)
        except EvhError as error:
            project = self._scoring.project
            raise error if error.file else ARMS.blame(project, one.name, error, "system") from None

    def _look(self, live: Sequence[Entrant], standings: Standings, size: int) -> None:
        goal, board = self._goal, self._with_news(standings.board)
        columns = {
            arm: column
            for arm in (*standings.columns(goal.primary), *standings.beaten, *self._names(live))
            if (column := board.column(arm, goal.primary))
        }
        rows = np.isin(np.arange(self._n_items), live[0].work.order[:size])
        # An arm that lacks a run today may have one by the time that the goal is decided.
        n_arms = standings.n_compared + len(standings.absent)
        level = level_of_each_look(goal.decide, self._n_items, n_arms)
        look = Look(columns, board.scales[goal.primary], rows, goal.decide, level)
        obstacle = obstacle_in_scores(goal, board, columns)
        if obstacle and obstacle != self._obstacle:
            self._progress.note(NO_RACE.format(obstacle))
        self._obstacle, stops = obstacle, {}
        rivals = [*standings.order, *self._names([one for one in live if one.floor > size])]
        if not obstacle:
            tested = self._names([one for one in live if one.floor <= size])
            beaten = [arm for arm in standings.beaten if arm not in self._names(live)]
            stops = look.stops(tested, rivals, beaten, is_live=True)
            self.has_looked |= len(tested) + len(rivals) > 1
        for one in live:
            one.stop = stops.get(one.name)
        if not obstacle:
            self._progress.race(self._table(look, standings, board, size, list(stops)))

    def _table(
        self, look: Look, standings: Standings, board: Board, size: int, just_stopped: list[str]
    ) -> RaceTable:
        stops = standings.stops | {one.name: one.stop for one in self.entrants}
        still_in = [arm for arm in look.best_first(look.samples) if not stops.get(arm)]
        still_in = [a for a in still_in if a in standings.order or a in stops]
        measure = self._goal.measures.get(self._goal.primary)
        return RaceTable(
            self._goal.primary,
            measure.label if measure else "",
            measure.unit if measure else "",
            board.scales[self._goal.primary],
            size,
            self._n_items,
            [Lane(arm, look.samples[arm].estimate, arm in standings.order) for arm in still_in],
            just_stopped,
            n_stopped=sum(stop is not None for stop in stops.values()),
        )

    def _standings(self) -> Standings:
        """The goal as it would be decided if the race ended here."""
        stored = standings_of(Evidence(self._scoring.project), self._goal)
        unsealed = (one.name for one in self.entrants if not (one.sealed or one.stopped_before))
        # After `--fresh`, an entrant's earlier run must not stand as its own rival.
        arms = {**stored.board.arms, **dict.fromkeys(unsealed, BoardArm())}
        board = self._with_news(replace(stored.board, arms=arms))
        return Standings(board, stored.primary, stored.baseline, stored.decide)

    def _with_news(self, board: Board) -> Board:
        """The board, with the scores that are not yet stored."""
        news = [
            one
            for one in self.entrants
            if one.scores.n_reached and not (one.sealed or one.is_as_stored)
        ]
        scales, arms = self._scales(board, news), dict(board.arms)
        primary = {self._goal.primary: scales[self._goal.primary]}
        for one in news:
            columns = one.scores.columns(primary, one.work.rows)
            arms[one.name] = BoardArm(state="stopped_early", raced=True, columns=columns)
        return replace(board, scales=scales, arms=arms)

    def _scales(self, board: Board, news: Sequence[Entrant]) -> Mapping[str, Scale]:
        """A Python measure with no `range` has one only while every score is true or false."""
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
        for one in self.entrants:
            if one.sealed or (one.stop and one.is_as_stored):
                continue
            if one.stop:
                self._keep(one, one.work.stop_after(one.stop.n_items))
            elif run := one.work.give_up(status):
                self._keep(one, run)

    def _keep(self, one: Entrant, run: Run) -> None:
        one.sealed = run
        if run.run == one.work.header.run:
            self._scoring.take_grades(run, one.scores.grades)

    @staticmethod
    def _names(entrants: Sequence[Entrant]) -> list[str]:
        return [one.name for one in entrants]
