"""`Score`: what a Python measure returns to give a reason along with its value."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Score:
    """A measure's value with a reason, which is shown beside the answer as a judge's is."""

    value: bool | float | None
    """The score. None excludes the item."""
    reason: str | None = None
