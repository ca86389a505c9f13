"""The `exact_match` measure, which compares the whole output with the labels."""

from __future__ import annotations

from typing import Literal

from evaluation_harness.extraction.numerals import decimal_as_extracted, decimal_in
from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.compare import is_same, is_same_normalized
from evaluation_harness.scoring.measure import PassFail, Settings


class ExactMatch(PassFail):
    """Passes if the output equals one of the accepted labels."""

    type: Literal["exact_match"]
    ignore_case: bool = False
    normalize: bool = False
    """Ignore case, punctuation, articles and spaces."""

    def lenient_settings(self) -> list[Settings]:
        extracts: list[Settings] = [{"extract": way} for way in ("json", "number", "choice")]
        wanted = extracts[:1] if self.output_path else extracts
        return [{"ignore_case": True}, {"normalize": True}, *wanted]

    def score(self, case: Case) -> float:
        output = case.output
        if type(output) is str and output in case.expected:
            return 1.0
        labels = self.accepted(case)
        if self.extract == "number":
            return float(decimal_in(output) in map(decimal_as_extracted, labels))
        if self.normalize:
            return float(any(is_same_normalized(output, label) for label in labels))
        return float(any(is_same(output, label, self.ignore_case) for label in labels))
