"""The `imported` measure, which reads scores that another tool made."""

from __future__ import annotations

from typing import ClassVar, Literal, Self

from pydantic import model_validator

from evaluation_harness.store.measures import UNIT_RANGE, BaseMeasure, Ends, Range
from evaluation_harness.store.yamlfile import KeyFaultError


class Imported(BaseMeasure):
    """Reads a score column that `evh import-run` brought in."""

    type: Literal["imported"]
    column: str | None = None
    """The name of the score column. By default it is the measure's own name."""
    range: Range | None = None
    pass_fail: bool = False

    has_usual_direction: ClassVar[bool] = False

    @model_validator(mode="after")
    def _pass_fail_is_unit(self) -> Self:
        if self.pass_fail and self.range not in (None, UNIT_RANGE):
            raise KeyFaultError("a `pass_fail` measure has the range [0, 1]", "range")
        return self

    @property
    def ends(self) -> Ends | None:
        return UNIT_RANGE if self.pass_fail else self.range

    @property
    def is_pass_fail(self) -> bool:
        return self.pass_fail
