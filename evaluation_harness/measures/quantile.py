"""The `quantile` measure, for figures such as the 95th percentile of latency."""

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
    """Which direction is better. By default it is that of the measure in `of`.

    For usage, or if that measure does not say, lower is better.
    """

    statistic: ClassVar[Statistic] = "quantile"

    @property
    def source(self) -> str:
        return self.of

    def figure_ends(self, source: BaseMeasure | None) -> Ends | None:
        return source.ends if source else None

    def better_given(self, source: BaseMeasure | None) -> Better:
        follows = source and source.knows_which_is_better and "better" not in self.model_fields_set
        return source.better if source and follows else self.better

    def source_warning(self, source: BaseMeasure | None) -> str | None:
        if not source or source.knows_which_is_better or "better" in self.model_fields_set:
            return None
        return f"lower is taken as better, but higher on `{self.of}`. Write `better` on either."

    def scale(self, source: Scale) -> Scale:
        return replace(source, kind="quantile", q=self.q, pass_fail=False)
