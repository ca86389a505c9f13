"""The figures that need no scoring of their own: usage, and measures made from other scores."""

from __future__ import annotations

from abc import abstractmethod

from evaluation_harness.decisions.board import Scale, Unit
from evaluation_harness.store.measures import BaseMeasure

# Marks the columns that come from the run itself, since a measure may take the same name.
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
    return Scale(USAGE_COLUMN + name, better="lower", low=0.0, unit=_UNITS[name])


class DerivedMeasure(BaseMeasure):
    """Another way to read the scores of its `source`, or a run's usage. It has no score file."""

    @abstractmethod
    def scale(self, source: Scale) -> Scale:
        """How its figure is read, given how its source's is, if it has one."""
