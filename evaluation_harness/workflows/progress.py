"""The interface through which long operations report their progress."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evaluation_harness.decisions.board import Scale
    from evaluation_harness.runs.budget import Budget


@dataclass(frozen=True)
class RaceTableRow:
    """One arm's row in the race table, at one of the race's looks."""

    arm: str
    figure: float | None
    is_whole: bool = False
    """Whether the arm already has a complete run, and so competes at no cost."""


@dataclass(frozen=True)
class RaceTable:
    """The state of a race after one look, for display."""

    measure: str
    label: str
    unit: str
    scale: Scale
    n_seen: int
    n_items: int
    still_in: list[RaceTableRow]
    """The arms that have not been stopped, best first."""
    just_stopped: list[str]
    n_stopped: int
    """How many arms were stopped at this look or an earlier one."""
    budget: Budget
    """The command's live budget, so that the cost shown stays current between looks."""


class Progress:
    """Receives progress reports. This base class ignores them, and the CLI's displays them."""

    def update(self, task: str, done: int, total: int) -> None:
        """Report that `done` of the task's `total` steps are finished."""

    def note(self, text: str, detail: str = "") -> None:
        """Report a message. `text` never quotes the project's data, whereas `detail` may."""

    def race(self, table: RaceTable | None) -> None:
        """Report a race's state after a look, or pass None to report that it has ended."""
