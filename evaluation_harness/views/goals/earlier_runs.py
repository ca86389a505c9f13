"""The earlier runs that a goal publishes beside its current ones. They never affect its answer."""

from __future__ import annotations

from dataclasses import dataclass

from evaluation_harness.decisions.board import Board
from evaluation_harness.views.privacy.text import Name


@dataclass(frozen=True)
class EarlierRuns:
    board: Board
    """The runs, each named `ARM@RUN`, with current scores in the rows of the deciding board."""
    runs: dict[Name, list[Name]]
    """For each arm that has some, the runs before the one that the goal counts, newest first."""
    n_left_out: dict[Name, int]
    """The number of each arm's earlier runs that are not included."""
    is_lacking: bool = False
    """Whether they are missing because this is a copy from a release that left them out."""

    @classmethod
    def none(cls, deciding: Board, *, is_lacking: bool = False) -> EarlierRuns:
        return cls(Board(deciding.n_items, deciding.scales, {}), {}, {}, is_lacking)


def run_name(arm: str, run: str) -> str:
    return f"{arm}@{run}"
