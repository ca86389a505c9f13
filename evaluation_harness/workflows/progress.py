"""How long work tells a person that it is going on. This one says nothing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evaluation_harness.decisions.board import Scale
    from evaluation_harness.runs.budget import Budget


@dataclass(frozen=True)
class Lane:
    """An arm at one of a race's looks."""

    arm: str
    figure: float | None
    is_whole: bool = False
    """It has a whole run already, so it is a rival that costs nothing."""


@dataclass(frozen=True)
class RaceTable:
    measure: str
    label: str
    unit: str
    scale: Scale
    n_seen: int
    n_items: int
    still_in: list[Lane]
    """Best first."""
    just_stopped: list[str]
    n_stopped: int
    """At this look or before."""
    budget: Budget
    """The command's own, so it keeps up between looks."""


class Progress:
    def update(self, task: str, done: int, total: int) -> None:
        """`done` of `total` steps of the task are finished."""

    def note(self, text: str, detail: str = "") -> None:
        """`text` never quotes data; `detail` may."""

    def race(self, table: RaceTable | None) -> None:
        """A race has had a look, or with None, has ended."""
