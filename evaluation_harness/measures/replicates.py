"""The `every_replicate` and `any_replicate` measures, known elsewhere as pass^k and pass@k."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

from pydantic import Field

from evaluation_harness.decisions.board import Draw, Scale
from evaluation_harness.decisions.derived import DerivedMeasure
from evaluation_harness.store.measures import UNIT_RANGE, BaseMeasure, Ends


class Replicates(DerivedMeasure):
    """The chance that every one of `k` tries at an item passes, or that any one does."""

    type: Literal["every_replicate", "any_replicate"]
    of: str
    """The name of a pass-or-fail measure of the goal."""
    k: int = Field(ge=1)
    better: Literal["higher"] = "higher"

    @property
    def source(self) -> str:
        return self.of

    @property
    def ends(self) -> Ends:
        return UNIT_RANGE

    def source_fault(self, source: BaseMeasure | None) -> str | None:
        if source and source.is_pass_fail is not False:
            return None
        remedy = "mark it `pass_fail: true`" if source and source.type == "imported" else ""
        return f"`{self.of}` is not pass or fail: {remedy or 'name a measure that is'}"

    def scale(self, source: Scale) -> Scale:
        passing = float(source.better == "higher")
        draw = Draw(self.k, needs_all=self.type == "every_replicate", passing=passing)
        return replace(source, low=0.0, high=1.0, pass_fail=False, draw=draw)
