"""The recommendation at each margin, as every surface shows it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from evaluation_harness.views.privacy.text import Name, Phrase

_SHOWN = 8


@dataclass(frozen=True)
class MarginStep:
    margin: float
    """The least margin that gives this answer. It holds up to the next step's."""
    arm: Name
    evidence: Literal["established", "provisional"]
    current: bool
    """Whether the goal's own margin gives it."""
    blocked: bool
    """Whether a release policy blocks the arm."""
    needs_more_calls: bool
    """So wide a margin may lift a race's stops. The arm is the choice among those that finished."""
    cost_usd: float | None
    """The arm's mean cost of a call, if every call's is known."""
    margins: Phrase
    """The range of margins, in words."""
    figures: list[Phrase]
    """The arm's primary figure, its cost, and whatever else breaks ties."""

    @property
    def status(self) -> str:
        said = "needs more calls" if self.needs_more_calls else self.evidence
        return said + ", blocked" * self.blocked


@dataclass(frozen=True)
class Margins:
    steps: list[MarginStep]
    n_beyond: int
    """The arms that the tie-break prefers to the last step's, and that need a wider margin."""
    notes: list[Phrase]

    @property
    def near_current(self) -> list[MarginStep]:
        """The steps that a page or a terminal has room for."""
        current = next((n for n, step in enumerate(self.steps) if step.current), 0)
        start = max(min(current - _SHOWN // 2, len(self.steps) - _SHOWN), 0)
        return self.steps[start : start + _SHOWN]
