"""The `numeric` measure, which compares numbers within a tolerance."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

from pydantic import Field, JsonValue

from evaluation_harness.extraction.numerals import decimal_as_extracted, decimal_in, mixes_commas
from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.measure import PassFail, Settings
from evaluation_harness.scoring.scorer import Explained, Grade
from evaluation_harness.store.conditions import value_text

_MIXED_COMMAS = (
    "some labels have a decimal comma, but one such as 2,500 is read as 2500. "
    "If it means 2.5, write it with a point."
)


class Numeric(PassFail):
    """Passes if the output is a number within `tolerance` of an accepted label."""

    type: Literal["numeric"]
    tolerance: float = Field(default=0, ge=0)

    def check_labels(self, labels: Sequence[JsonValue]) -> str | None:
        return _MIXED_COMMAS if mixes_commas(labels) else None

    def lenient_settings(self) -> list[Settings]:
        return [{"extract": "json" if self.output_path else "number"}]

    def score(self, case: Case) -> Grade:
        read = decimal_as_extracted if self.extract == "number" else decimal_in
        labels = [label for label in map(read, self.accepted(case)) if label is not None]
        if not labels:
            kind = "the label is not a number"
            return Explained("scorer_error", kind, value_text(case.expected[0]))
        number, tolerance = decimal_in(case.output), Decimal(repr(self.tolerance))
        return float(number is not None and any(abs(number - one) <= tolerance for one in labels))
