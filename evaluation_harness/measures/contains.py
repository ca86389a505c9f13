"""The `contains` measure."""

from __future__ import annotations

from typing import ClassVar, Literal

from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.compare import contains
from evaluation_harness.scoring.measure import PassFail


class Contains(PassFail):
    """The output contains `value` or, without one, an accepted label."""

    type: Literal["contains"]
    value: str | None = None
    ignore_case: bool = False

    settings_quote_items: ClassVar[bool] = True

    @property
    def may_read_reference(self) -> bool:
        return self.value is None

    def score(self, case: Case) -> float:
        wanted = case.expected if self.value is None else (self.value,)
        return float(any(contains(case.output, part, self.ignore_case) for part in wanted))
