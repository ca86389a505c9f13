"""The course of a race: who goes on, who is stopped and who is resumed. It calls nothing."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from evaluation_harness.decisions.board import Board, Column
from evaluation_harness.decisions.race import Look, Stop, level_of_each_look, looks
from evaluation_harness.decisions.standings import Standings


class Heats(ABC):
    """A subclass gets the scores: `run --race` by calling the arms, the audit by drawing them."""

    def __init__(self, order: Sequence[int], arms: Sequence[str]) -> None:
        self.order, self.looks = order, looks(len(order))
        self.floors = dict.fromkeys(arms, 0)
        """An arm is not stopped with fewer items than this, since so many are paid for."""
        self.stops: dict[str, Stop] = {}
        self.has_looked = False
        """Whether some arm could have been stopped."""
        self._whole: set[str] = set()

    @abstractmethod
    def standings(self) -> Standings:
        """The goal as it would be decided if the race ended here."""

    @abstractmethod
    def advance(self, arms: Sequence[str], n_items: int, board: Board) -> Board | None:
        """The board once these arms have scores for the first items. None ends the race."""

    @abstractmethod
    def finish(self, arms: Sequence[str], *, is_marked: bool) -> bool:
        """Make these arms whole, and mark them `raced` if asked. False ends the race."""

    def may_stop(self, board: Board, columns: Mapping[str, Column]) -> bool:
        """False where the scores so far show that no valid test applies."""
        return True

    def try_again(self, arm: str, stop: Stop) -> bool:
        """Have the next `advance` repeat the failed calls behind this stop. False if none is due.

        No call may be due twice, so that the race ends.
        """
        return False

    def on_look(self, look: Look, standings: Standings, stopped: list[str]) -> None:  # noqa: B027
        """A look has been taken, and has stopped these arms."""

    def on_resume(self, arms: list[str]) -> None:  # noqa: B027
        """These arms go on after all."""

    def until_every_stop_holds(self, standings: Standings) -> None:
        """A leader is held to the limits only once it is whole, so its rivals may have to go on."""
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
        """These take their last look again. It comes last, to give an outage the time to pass."""
        stops, self.stops = self.stops, {}
        for arm, stop in stops.items():
            if self.try_again(arm, stop):
                self.floors[arm] = stop.n_items
            else:
                self.stops[arm] = stop
        return self._unfinished()

    def _heat(self, live: list[str], standings: Standings) -> bool:
        """Take these arms on until each is stopped or whole."""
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
