"""The `quantile` measure."""

from __future__ import annotations

from dataclasses import replace
from typing import ClassVar, Literal

from pydantic import Field

from evaluation_harness.decisions.board import Scale
from evaluation_harness.decisions.derived import DerivedMeasure
from evaluation_harness.store.measures import BaseMeasure, Better, Ends, Statistic


class Quantile(DerivedMeasure):
    """A quantile of latency, cost, tokens or another measure."""

    type: Literal["quantile"]
    of: str
    q: float = Field(gt=0, lt=1)
    better: Better = "lower"

    statistic: ClassVar[Statistic] = "quantile"

    @property
    def source(self) -> str:
        return self.of

    def figure_ends(self, source: BaseMeasure | None) -> Ends | None:
        return source.ends if source else None

    def scale(self, source: Scale) -> Scale:
        return replace(source, kind="quantile", q=self.q, pass_fail=False)
