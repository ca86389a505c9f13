"""The settings of the `preference` measure, whose scores also depend on the baseline's run."""

from __future__ import annotations

from typing import ClassVar, Literal, Self

from pydantic import PrivateAttr, model_validator

from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.runs import Run
from evaluation_harness.store.yamlfile import KeyFaultError

WIN, TIE, LOSS = 1.0, 0.5, 0.0


class Preference(Judge):
    """A chat model compares each output with the baseline's, in both orders.

    A win scores 1, a tie 0.5 and a loss 0.
    """

    type: Literal["preference"]  # type: ignore[assignment]

    compares: ClassVar[bool] = True
    _baseline: Run | None = PrivateAttr(default=None)

    @property
    def baseline(self) -> Run | None:
        return self._baseline

    def against(self, baseline: Run | None) -> Self:
        """Return a copy that scores against this baseline run. With None, it has no scores."""
        measure = self.model_copy()
        measure._baseline = baseline
        return measure

    @model_validator(mode="after")
    def _scores_wins(self) -> Self:
        scores = "a preference scores a win 1, a tie 0.5 and a loss 0"
        if self.range is not None:
            raise KeyFaultError(f"{scores}, so it takes no `range`", "range")
        if self.better == "lower":
            raise KeyFaultError(f"{scores}, so higher is better", "better")
        return self

    @property
    def is_pass_fail(self) -> bool:
        return False
