"""The `regex` measure, which searches the output for a pattern."""

from __future__ import annotations

import re
from typing import Literal

from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.measure import PassFail
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.measures import Pattern


class Regex(PassFail):
    """Passes if the pattern is found anywhere in the output."""

    type: Literal["regex"]
    pattern: Pattern

    @property
    def may_read_reference(self) -> bool:
        return False

    def score(self, case: Case) -> float:
        return float(re.search(self.pattern, value_text(case.output)) is not None)
