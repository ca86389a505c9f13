"""The `Scorer` interface, which turns cases into grades, and the types of a grade."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from pydantic import JsonValue

from evaluation_harness.scoring.case import Case
from evaluation_harness.store.runs import Cell

_ROUNDING = 1e-12


class Explained(NamedTuple):
    """A score, or the reason for having none, with details such as a rationale or an error."""

    cell: Cell
    kind: str = ""
    """What went wrong, in words that are safe to publish because they never come from data."""
    detail: str = ""
    rationale: str = ""
    served_model: str | None = None
    cost_usd: float | None = None
    second_model: str | None = None
    """For a comparison, the model that was served for the second order."""
    order_changed: bool | None = None
    """For a comparison with a verdict in both orders, whether the two differ."""


NOT_ASKED = Explained("scorer_error", "the judge has not been asked")
"""The grade of an output for which a judge has no stored verdict."""

Grade = Cell | Explained


def cell_of(grade: Grade) -> Cell:
    """Return a grade's bare cell: a float, or the reason for having no score."""
    cell = grade.cell if isinstance(grade, Explained) else grade
    return float(cell) if isinstance(cell, bool) else cell


def is_score(grade: Grade) -> bool:
    return isinstance(cell_of(grade), float)


def scoring_models(grades: Iterable[Grade]) -> set[str]:
    """Return the models that gave these scores. A model with only unreadable replies gave none."""
    scores = (grade for grade in grades if isinstance(grade, Explained) and is_score(grade))
    return {model for one in scores for model in (one.served_model, one.second_model) if model}


def total_cost(costs: Iterable[float | None]) -> float | None:
    """Sum the costs, or return None if any of them is unknown."""
    total = 0.0
    for cost in costs:
        if cost is None:
            return None
        total += cost
    return total


def within(number: float, ends: tuple[float, float] | None) -> float | Explained:
    """Return the number if it is finite and in range, and otherwise the reason to reject it."""
    if not math.isfinite(number):
        return Explained("not_a_number", "the score is NaN or infinite")
    if ends is None:
        return number
    low, high = ends
    # A cosine of 1.0000000000000002 is on the end of its range, and not beyond it.
    slack = _ROUNDING * (high - low)
    if low - slack <= number <= high + slack:
        return min(max(number, low), high)
    return Explained("out_of_range", f"the score is outside [{low:g}, {high:g}]", repr(number))


class Scorer(ABC):
    """The base class of what a measure builds to grade cases."""

    needs_reference = False
    """Whether an item with no label is excluded."""
    reads_inputs = False
    is_paid = False
    asks_again = False
    """Whether a paid scorer ignores its stored replies and asks again."""
    pass_fail = False

    @abstractmethod
    def grade(self, cases: Sequence[Case]) -> Sequence[Grade]:
        """Return one grade for each case.

        A case that cannot be scored gets a grade that says so, and raises no exception.
        """

    def warnings(self) -> list[str]:
        """Return warnings about settings that may not do what their author meant."""
        return []

    def connect(self) -> None:  # noqa: B027
        """Raise before any grading if a key or an address that it will need is wrong."""

    def exclusion(self, item: Case) -> Explained | None:
        """Return the grade of an item that every arm excludes for lack of a field, or None."""
        return None

    def are_pass_fail(self, grades: Iterable[Grade]) -> bool:
        return self.pass_fail

    def uses_reference(self) -> bool:
        """Whether it `needs_reference`, or has been seen to read the labels while grading."""
        return self.needs_reference

    def kept_beside(
        self, labels: Iterable[Sequence[JsonValue]], cases: Callable[[], Sequence[Case | Grade]]
    ) -> dict[str, object]:
        """Return extra keys for the score file, from each item's labels and each row's case."""
        return {}

    def class_names(self, labels: Iterable[Sequence[JsonValue]]) -> list[str]:
        """Return the label of each class number, if the scorer stores classes with its cells."""
        return []

    def files(self) -> dict[str, str | None]:
        """Return the hashes of the project files that the grades so far depend on."""
        return {}
