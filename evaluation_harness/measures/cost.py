"""The `cost` measure, which reads each item's cost from the run's usage."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

from pydantic import Field

from evaluation_harness.decisions.board import Scale
from evaluation_harness.decisions.derived import DerivedMeasure, usage_scale
from evaluation_harness.store.measures import Better


class Cost(DerivedMeasure):
    """The mean cost of an item, in US dollars."""

    type: Literal["cost"]
    ceiling_usd: float | None = Field(default=None, gt=0)
    """The most that one item can cost. Without it, the mean has no upper bound."""
    better: Better = "lower"

    def scale(self, source: Scale) -> Scale:
        return replace(usage_scale("cost_usd"), high=self.ceiling_usd)
