"""The product's own heats and goal rule, over scores that are known beforehand."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from evaluation_harness.decisions.board import Board, BoardArm, Column, Scale
from evaluation_harness.decisions.heats import Heats
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.stats.law import Floats
from evaluation_harness.store.goals import Decide

SCALES = {
    "score": Scale("score", low=0, high=1),
    "cost_usd": Scale("cost_usd", better="lower", low=0),
}


class ReplayedRace(Heats):
    """An arm's score on an item is put on the board only once the race has asked for it."""

    def __init__(
        self,
        scores: Mapping[str, Floats],
        order: Sequence[int],
        decide: Decide,
        prices: Mapping[str, float],
    ) -> None:
        super().__init__(order, list(scores))
        self._decide, self._turns = decide, np.argsort(order)[:, None]
        self._columns = {
            arm: {"score": _column(own), "cost_usd": _column(np.full(len(own), prices.get(arm, 0)))}
            for arm, own in scores.items()
        }
        self._arms = dict.fromkeys(scores, BoardArm())
        self.n_calls = dict.fromkeys(scores, 0)
        self.until_every_stop_holds(self.standings())

    def standings(self) -> Standings:
        board = Board(len(self.order), SCALES, dict(self._arms))
        return Standings(board, "score", None, self._decide)

    def advance(self, arms: Sequence[str], n_items: int, board: Board) -> Board:
        for arm in arms:
            self.n_calls[arm] = max(self.n_calls[arm], n_items)
            seen = self._columns[arm]["score"].without(
                self._turns >= self.n_calls[arm], "not_reached"
            )
            self._arms[arm] = BoardArm("run", "stopped_early", columns={"score": seen}, raced=True)
        return replace(board, arms=dict(self._arms))

    def finish(self, arms: Sequence[str], *, is_marked: bool) -> bool:
        for arm in arms:
            self.n_calls[arm] = len(self.order)
            self._arms[arm] = BoardArm("run", "whole", columns=self._columns[arm], raced=is_marked)
        return True


def _column(values: Floats) -> Column:
    return Column(values[:, None].astype(float), np.zeros((len(values), 1), dtype=np.uint8))
