"""Figures that need no scoring of their own: usage, and measures computed from other scores."""

from __future__ import annotations

from abc import abstractmethod

from evaluation_harness.decisions.board import Scale, Unit
from evaluation_harness.store.measures import BaseMeasure

# The prefix of the columns that come from the run itself, since a measure may have the same name.
USAGE_COLUMN = "usage:"

_UNITS: dict[str, Unit] = {
    "cost_usd": "usd",
    "latency_ms": "ms",
    "tokens_in": "tokens",
    "tokens_out": "tokens",
    "turns": "turns",
    "tool_call_count": "calls",
}


def usage_scale(name: str) -> Scale:
    """Return the scale of a usage figure, such as `cost_usd` or `latency_ms`."""
    return Scale(USAGE_COLUMN + name, better="lower", low=0.0, unit=_UNITS[name])


class DerivedMeasure(BaseMeasure):
    """A measure that summarizes the scores of its `source`, or a run's usage, in another way.

    It has no score file of its own.
    """

    @abstractmethod
    def scale(self, source: Scale) -> Scale:
        """Return this measure's scale, given the scale of its source if it has one."""
