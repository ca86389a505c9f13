"""The loop of a race, which decides which arms continue, which stop and which resume.

It calls no system itself. The test that stops an arm is in `race`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from evaluation_harness.decisions.board import Board, Column
from evaluation_harness.decisions.race import Look, Stop, level_of_each_look, looks
from evaluation_harness.decisions.standings import Standings


class Heats(ABC):
    """The base class that steers a race from one look to the next.

    A subclass supplies the scores: `run --race` calls the arms, and the audit draws the scores.
    """

    def __init__(self, order: Sequence[int], arms: Sequence[str]) -> None:
        self.order, self.looks = order, looks(len(order))
        self.floors = dict.fromkeys(arms, 0)
        """The fewest items at which each arm may be stopped, since that many are paid for."""
        self.stops: dict[str, Stop] = {}
        self.has_looked = False
        """Whether any look so far could have stopped an arm."""
        self._whole: set[str] = set()

    @abstractmethod
    def standings(self) -> Standings:
        """Return the goal's standings as they would be if the race ended here."""

    @abstractmethod
    def advance(self, arms: Sequence[str], n_items: int, board: Board) -> Board | None:
        """Score these arms on the first `n_items` and return the board, or None to end the race."""

    @abstractmethod
    def finish(self, arms: Sequence[str], *, is_marked: bool) -> bool:
        """Complete these arms' runs, marked `raced` if `is_marked`.

        Return False to end the race.
        """

    def may_stop(self, board: Board, columns: Mapping[str, Column]) -> bool:
        """Whether an arm may be stopped here. It may not if the scores allow no valid test."""
        return True

    def try_again(self, arm: str, stop: Stop) -> bool:
        """Have the next `advance` repeat the failed calls behind this stop.

        Return False if no call is due for a retry. No call may be due twice, so that the race ends.
        """
        return False

    def on_look(self, look: Look, standings: Standings, stopped: list[str]) -> None:  # noqa: B027
        """Called after each look, with the arms that it stopped."""

    def on_resume(self, arms: list[str]) -> None:  # noqa: B027
        """Called with the stopped arms that have to continue after all."""

    def until_every_stop_holds(self, standings: Standings) -> None:
        """Run the race until every arm is either whole or stopped by a test that still holds.

        A leader is held to the goal's limits only once its run is whole. If it breaks one, the
        rivals that it stopped may have to resume.
        """
        while live := self._unfinished() or self._tried_again():
            if not self._heat(live, standings):
                return
            standings, has_new_rival = self.standings(), not self._whole.isdisjoint(live)
            if resumed := [arm for arm in self.stops if arm not in standings.stops]:
                self.on_resume(resumed)
            for arm in resumed:
                # With no new rival, the same look would only end the same way.
                self.floors[arm] = self.stops[arm].n_items + (not has_new_rival)
            self.stops = {arm: standings.stops[arm] for arm in self.stops if arm not in resumed}

    def _unfinished(self) -> list[str]:
        return [arm for arm in self.floors if arm not in {*self.stops, *self._whole}]

    def _tried_again(self) -> list[str]:
        """Reopen the stopped arms that have failed calls to retry, and return them.

        They take their last look again. This step comes last, to give an outage the time to pass.
        """
        stops, self.stops = self.stops, {}
        for arm, stop in stops.items():
            if self.try_again(arm, stop):
                self.floors[arm] = stop.n_items
            else:
                self.stops[arm] = stop
        return self._unfinished()

    def _heat(self, live: list[str], standings: Standings) -> bool:
        """Advance these arms until each is stopped or whole. Return False if the race was ended."""
        beaten = [arm for arm in standings.beaten if arm not in live]
        for size in self.looks:
            if any(self.floors[arm] <= size for arm in live):
                if (board := self.advance(live, size, standings.board)) is None:
                    return False
                self._look(live, beaten, standings, board, size)
                live = [arm for arm in live if arm not in self.stops]
        self._whole |= {*live}
        return self.finish(live, is_marked=self.has_looked and not (self.stops or beaten))

    def _look(
        self, live: list[str], beaten: list[str], standings: Standings, board: Board, size: int
    ) -> None:
        primary, decide = standings.primary, standings.decide
        arms = (*standings.columns(primary), *beaten, *live)
        columns = {arm: column for arm in arms if (column := board.column(arm, primary))}
        if not self.may_stop(board, columns):
            return
        # An arm that lacks a run today may have one by the time that the goal is decided.
        n_arms = standings.n_compared + len(standings.absent)
        level = level_of_each_look(decide, board.n_items, n_arms)
        rows = np.isin(np.arange(board.n_items), self.order[:size])
        look = Look(columns, board.scales[primary], rows, decide, level)
        tested = [arm for arm in live if self.floors[arm] <= size]
        rivals = [*standings.order, *(arm for arm in live if arm not in tested)]
        found = look.stops(tested, rivals, beaten, is_live=True)
        self.stops |= found
        self.has_looked |= len(tested) + len(rivals) > 1
        self.on_look(look, standings, list(found))
