"""The `token_f1` measure, which gives partial credit for shared words."""

from __future__ import annotations

from typing import Literal

from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.compare import overlap_f1, words_in
from evaluation_harness.scoring.measure import CaseMeasure


class TokenF1(CaseMeasure):
    """Scores the overlap of words, as F1, between the output and the nearest accepted label."""

    type: Literal["token_f1"]

    def score(self, case: Case) -> float:
        words = words_in(case.output)
        return max(overlap_f1(words, words_in(label)) for label in self.accepted(case))
