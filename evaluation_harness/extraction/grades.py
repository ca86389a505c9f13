"""Read a judge's or a person's grade as a number. `pass`, `PASS`, `yes` and `1` all mean 1."""

from __future__ import annotations

import re

from pydantic import JsonValue

from evaluation_harness.extraction.numerals import number_in
from evaluation_harness.store.conditions import loosely, value_text
from evaluation_harness.store.measures import UNIT_RANGE, Ends
from evaluation_harness.store.preference_measure import LOSS, TIE, WIN

_PASS = ("pass", "passed", "yes", "true", "correct")
_FAIL = ("fail", "failed", "no", "false", "incorrect")
GRADE_WORDS = dict.fromkeys(_PASS, 1.0) | dict.fromkeys(_FAIL, 0.0)
_OUTCOMES = {
    "win": WIN,
    "won": WIN,
    "tie": TIE,
    "draw": TIE,
    "loss": LOSS,
    "lose": LOSS,
    "lost": LOSS,
}

_TICK, _CROSS = r"[✅✔✓☑]\ufe0f?", r"[❌✖✗✘]\ufe0f?"
AGREEING_MARK = re.compile(
    rf"{_TICK} *(?=pass)|(?<=pass) *{_TICK}|{_CROSS} *(?=fail)|(?<=fail) *{_CROSS}", re.IGNORECASE
)


def score_of(value: JsonValue, ends: Ends | None) -> float | None:
    """Return a grade as a number, or None if it is unreadable.

    With a range (`ends`) the grade must be a number. Without one it is 1 for a pass and 0 for a
    fail.
    """
    text = value_text(value).strip().lower()
    # 80% is 0.8 on one scale and 80 on another.
    number = None if text.endswith("%") else number_in(value)
    if number is not None and (ends is not None or number in (0, 1)):
        return float(number)
    return None if ends else GRADE_WORDS.get(word_of(value))


def worth_of_word(value: JsonValue, passing: float) -> float | None:
    """Return a pass or a fail as a number. A pass is `passing`: 1, or 0 if lower is better."""
    if passing:
        return score_of(value, None)
    # Here a yes could as well answer "is it toxic?" as "is it fine?".
    return {"pass": 0.0, "fail": 1.0}.get(word_of(value))


def word_of(value: JsonValue) -> str:
    """Return a grade's text in lower case, without a tick mark or a full stop."""
    return AGREEING_MARK.sub("", value_text(value).strip().lower()).rstrip(".!")


def outcome_of(value: JsonValue) -> float | None:
    """Return a person's win, tie or loss as a number, or None if it is none of them."""
    number = score_of(value, UNIT_RANGE)
    return (
        number
        if number in (WIN, TIE, LOSS)
        else _OUTCOMES.get(loosely(value_text(value)).rstrip(".!"))
    )
