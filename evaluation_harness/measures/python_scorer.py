"""The scorer of the `python` measure, which calls a project's own `f(case, **params)`."""

from __future__ import annotations

import inspect
import math
from collections.abc import Awaitable, Callable, Iterable, Sequence
from copy import deepcopy
from decimal import Decimal
from numbers import Real
from typing import Any

from evaluation_harness import usercode
from evaluation_harness.errors import EvhError
from evaluation_harness.measures.python import Python
from evaluation_harness.scoring.case import Case, CaseWithBadTranscript
from evaluation_harness.scoring.score import Score
from evaluation_harness.scoring.scorer import Explained, Grade, Scorer, within
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.measures import UNIT_RANGE
from evaluation_harness.store.plain_json import TooLargeError, mended
from evaluation_harness.store.project import Project


class _WatchedCase(Case):
    """A case that records whether the function read its labels and its transcript.

    Reading the labels shows that the measure needs a reference.
    """

    labels_were_read = False
    transcript_was_read = False
    _transcript: list[dict[str, Any]] | None

    @property
    def expected(self) -> tuple[Any, ...]:
        self.labels_were_read = True
        return self._expected

    @expected.setter
    def expected(self, labels: tuple[Any, ...]) -> None:
        self._expected = labels

    @property
    def transcript(self) -> list[dict[str, Any]] | None:
        # Copied only now, since it is long and most measures never look at it.
        if not self.transcript_was_read:
            self._transcript, self.transcript_was_read = _copied(self._transcript), True
        return self._transcript

    @transcript.setter
    def transcript(self, messages: list[dict[str, Any]] | None) -> None:
        self._transcript = messages


class PythonScorer(Scorer):
    reads_inputs = True

    def __init__(self, project: Project, measure: Python) -> None:
        self._project = project
        self._measure = measure
        self._params = deepcopy(measure.params)
        self._watch = usercode.watching(project)
        self._loop: Any = None
        self._has_read_labels = False
        self.needs_reference = bool(measure.needs_reference)
        with self._watch:
            self._function = usercode.load_function(project, measure.function)
        _check_signature(self._function, measure)

    def grade(self, cases: Sequence[Case]) -> Sequence[Grade]:
        with self._watch:
            return list(map(self._grade_one, cases))

    def files(self) -> dict[str, str | None]:
        return self._watch.files()

    def are_pass_fail(self, grades: Iterable[Grade]) -> bool:
        values = (grade.cell if isinstance(grade, Explained) else grade for grade in grades)
        only_bools = not any(isinstance(value, float) for value in values)
        return only_bools and self._measure.range in (None, UNIT_RANGE)

    def uses_reference(self) -> bool:
        return self.needs_reference or self._has_read_labels

    def _grade_one(self, case: Case) -> Grade:
        # Copies, since every measure and every arm is handed the same values.
        parts = (case.input, case.output, case.expected, case.fields, case.artifacts)
        given = _WatchedCase(*map(_copied, parts))
        given.transcript = case.transcript
        try:
            value = self._value_of(given)
        except (Exception, SystemExit) as error:
            kind = f"the function raised {type(error).__name__}"
            value = Explained("scorer_error", kind, usercode.describe(self._project, error))
        if given.labels_were_read and self._measure.needs_reference is None:
            self._has_read_labels = True
            if not case.expected:
                return "no_reference"
        if given.transcript_was_read and isinstance(case, CaseWithBadTranscript):
            return Explained("scorer_error", "the arm gave a transcript that cannot be read")
        if isinstance(value, Score):
            return _with_reason(self._checked(value.value), value.reason)
        return value if isinstance(value, Explained) else self._checked(value)

    def _value_of(self, case: Case) -> object:
        value = self._function(case, **self._params)
        if inspect.isawaitable(value):
            value = self._wait_for(value)
        if isinstance(value, Score):
            return Score(_unboxed(value.value), value.reason)
        return _unboxed(value)

    def _wait_for(self, pending: Awaitable[object]) -> object:
        import asyncio

        # One loop throughout: an async client is bound to the loop that first used it.
        self._loop = self._loop or asyncio.new_event_loop()
        return self._loop.run_until_complete(pending)

    def _checked(self, value: object) -> Grade:
        if value is None:
            return "not_applicable"
        if not isinstance(value, Real | Decimal):
            kind = f"the function returned a {type(value).__name__}, not a bool, number or None"
            return Explained("not_a_number", kind)
        try:
            number = float(value)
        except (OverflowError, ValueError):
            number = math.nan
        grade = within(number, self._measure.range)
        return value if isinstance(value, bool) and grade == value else grade


def _unboxed(value: Any) -> Any:
    """Convert a NumPy or PyTorch scalar to Python's, since neither's bool is a Python bool."""
    return value.item() if getattr(value, "shape", None) == () else value


def _with_reason(grade: Grade, reason: object) -> Grade:
    """Attach a reason to a grade, as JSON if it is not text. A bad reason never alters a score."""
    explained = grade if isinstance(grade, Explained) else Explained(grade)
    try:
        rationale = value_text(mended(reason))
    except TooLargeError as error:
        rationale = f"The reason is too large to keep: {error}."
    return explained._replace(rationale=rationale) if rationale else grade


def _copied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copied(member) for key, member in value.items()}
    return type(value)(map(_copied, value)) if isinstance(value, list | tuple) else value


def _check_signature(function: Callable[..., Any], measure: Python) -> None:
    """Raise if the function cannot take its arguments.

    This fails once, before any arm is paid for, and not on every item.
    """
    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except (TypeError, ValueError):
        return
    try:
        signature.bind(Case(), **measure.params)
    except TypeError as error:
        raise EvhError(
            f"`{measure.function}` cannot be called as f(case, **params): {error}",
            "Give it one parameter for the case, and one for each key under `params`.",
        ) from None
