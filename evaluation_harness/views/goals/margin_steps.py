"""The types that hold a goal's recommendation at each margin, as every surface shows it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from evaluation_harness.views.privacy.text import Name, Phrase

_SHOWN = 8


@dataclass(frozen=True)
class MarginStep:
    """A range of margins over which a goal would give one answer."""

    margin: float
    """The smallest margin that gives this answer, which holds up to the next step's margin."""
    arm: Name
    evidence: Literal["established", "provisional"]
    current: bool
    """Whether the goal's own margin falls in this step."""
    blocked: bool
    """Whether a release policy blocks the arm."""
    needs_more_calls: bool
    """Whether a margin this wide may bring back arms that a race stopped.

    If so, `arm` is the choice among the arms that finished.
    """
    cost_usd: float | None
    """The arm's mean cost per call, if every call's cost is known."""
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
    """How a goal's answer changes as its margin widens."""

    steps: list[MarginStep]
    n_beyond: int
    """The number of arms that would win the tie-break over the last step's, at a wider margin."""
    notes: list[Phrase]

    @property
    def near_current(self) -> list[MarginStep]:
        """The steps around the current one, as many as a page or a terminal has room for."""
        current = next((n for n, step in enumerate(self.steps) if step.current), 0)
        start = max(min(current - _SHOWN // 2, len(self.steps) - _SHOWN), 0)
        return self.steps[start : start + _SHOWN]
