"""The `python` measure: a project's own `f(case, **params)`."""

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
from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.scorer import Explained, Grade, Scorer, within
from evaluation_harness.store.measures import UNIT_RANGE, Python
from evaluation_harness.store.project import Project


class _WatchedCase(Case):
    """Notes whether its labels were read, which tells whether the measure needs a reference."""

    labels_were_read = False

    @property
    def expected(self) -> tuple[Any, ...]:
        self.labels_were_read = True
        return self._expected

    @expected.setter
    def expected(self, labels: tuple[Any, ...]) -> None:
        self._expected = labels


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
        only_bools = not any(isinstance(grade, float) for grade in grades)
        return only_bools and self._measure.range in (None, UNIT_RANGE)

    def uses_reference(self) -> bool:
        return self.needs_reference or self._has_read_labels

    def _grade_one(self, case: Case) -> Grade:
        # Copies, since every measure and every arm is handed the same values.
        parts = (case.input, case.output, case.expected, case.fields, case.artifacts)
        given = _WatchedCase(*map(_copied, parts))
        try:
            value = self._value_of(given)
        except (Exception, SystemExit) as error:
            kind = f"the function raised {type(error).__name__}"
            value = Explained("scorer_error", kind, usercode.describe(self._project, error))
        if given.labels_were_read and self._measure.needs_reference is None:
            self._has_read_labels = True
            if not case.expected:
                return "no_reference"
        return value if isinstance(value, Explained) else self._checked(value)

    def _value_of(self, case: Case) -> object:
        value = self._function(case, **self._params)
        if inspect.isawaitable(value):
            value = self._wait_for(value)
        # NumPy's and PyTorch's scalars; the bool of either is not Python's.
        return value.item() if getattr(value, "shape", None) == () else value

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


def _copied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copied(member) for key, member in value.items()}
    return type(value)(map(_copied, value)) if isinstance(value, list | tuple) else value


def _check_signature(function: Callable[..., Any], measure: Python) -> None:
    """Refused now, before any arm is paid for, and not once for every item."""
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
