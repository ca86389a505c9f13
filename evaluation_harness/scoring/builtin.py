"""The measures that need only an output and its labels."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial

from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.compare import contains, is_same, overlap_f1, words_in
from evaluation_harness.scoring.numerals import decimal_in
from evaluation_harness.scoring.scorer import Explained, Grade, Scorer
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.measures import (
    Contains,
    ExactMatch,
    Numeric,
    PassFail,
    Regex,
    TokenF1,
)

BuiltIn = ExactMatch | Contains | Regex | Numeric | TokenF1


class BuiltInScorer(Scorer):
    absent = 0.0

    def __init__(self, measure: BuiltIn) -> None:
        self.needs_reference = measure.may_read_reference
        self.pass_fail = isinstance(measure, PassFail)
        self._grade_one = _function(measure)

    def grade(self, cases: Sequence[Case]) -> Sequence[Grade]:
        return list(map(self._grade_one, cases))


def _function(measure: BuiltIn) -> Callable[[Case], Grade]:
    match measure:
        case ExactMatch():
            return partial(_exact_match, measure.ignore_case)
        case Contains():
            return partial(_contains, measure.value, measure.ignore_case)
        case Regex():
            return partial(_regex, re.compile(measure.pattern))
        case Numeric():
            return partial(_numeric, Decimal(repr(measure.tolerance)))
        case TokenF1():
            return _token_f1


def _exact_match(ignore_case: bool, case: Case) -> Grade:
    output = case.output
    if type(output) is str and output in case.expected:
        return 1.0
    return float(any(is_same(output, label, ignore_case) for label in case.expected))


def _contains(value: str | None, ignore_case: bool, case: Case) -> Grade:
    wanted = case.expected if value is None else (value,)
    return float(any(contains(case.output, part, ignore_case) for part in wanted))


def _regex(pattern: re.Pattern[str], case: Case) -> Grade:
    return float(pattern.search(value_text(case.output)) is not None)


def _numeric(tolerance: Decimal, case: Case) -> Grade:
    labels = [label for label in map(decimal_in, case.expected) if label is not None]
    if not labels:
        return Explained("scorer_error", "the label is not a number", value_text(case.expected[0]))
    number = decimal_in(case.output)
    return float(number is not None and any(abs(number - label) <= tolerance for label in labels))


def _token_f1(case: Case) -> Grade:
    words = words_in(case.output)
    return max(overlap_f1(words, words_in(label)) for label in case.expected)
