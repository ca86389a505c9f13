"""Identify the site's explorers: one for each board of a goal, and for each dataset on no board."""

from __future__ import annotations

from dataclasses import dataclass

from evaluation_harness.views.goals.scored import ScoredGoal

from . import paths


@dataclass(frozen=True)
class ExplorerPlace:
    """Says which dataset and board an explorer shows, and where its pages are."""

    dataset: str
    goal: str | None = None
    board: int = 0
    silver: str | None = None
    """The name of the board's reference, if it is a silver one."""
    names_items: bool = True
    """Whether the rows have item ids. If the guard withholds them, only scores tell rows apart."""

    @classmethod
    def of_goal(cls, scored: ScoredGoal) -> list[ExplorerPlace]:
        return [
            cls(one.dataset, scored.record.goal, board, one.silver, one.n_named > 0)
            for board, one in enumerate(scored.record.settings)
        ]

    @property
    def title(self) -> str:
        """The title that distinguishes this board from the goal's others."""
        return f"{self.dataset} against {self.silver}" if self.silver else self.dataset

    def path(self, page: int = 1) -> str:
        if self.goal is None:
            return paths.dataset_explorer(self.dataset)
        if self.board == 0:
            return paths.explorer(self.goal, page)
        return paths.side_explorer(self.goal, self.dataset, self.silver, page)
