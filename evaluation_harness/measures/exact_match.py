"""The `exact_match` measure."""

from __future__ import annotations

from typing import Literal

from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.compare import is_same
from evaluation_harness.scoring.measure import PassFail


class ExactMatch(PassFail):
    """The output is one of the accepted labels."""

    type: Literal["exact_match"]
    ignore_case: bool = False

    def score(self, case: Case) -> float:
        output = case.output
        if type(output) is str and output in case.expected:
            return 1.0
        return float(any(is_same(output, label, self.ignore_case) for label in case.expected))
