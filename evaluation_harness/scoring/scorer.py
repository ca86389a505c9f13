"""What every measure's scorer is: cases in, one grade for each out."""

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
    """A score, or the reason for having none, with what lies behind it."""

    cell: Cell
    kind: str = ""
    """What went wrong, in words fit to publish: never taken from data."""
    detail: str = ""
    rationale: str = ""
    served_model: str | None = None
    cost_usd: float | None = None
    second_model: str | None = None
    """For a comparison, the model that was served for the second order."""
    order_changed: bool | None = None
    """For a comparison with a verdict in both orders, whether the two differ."""


Grade = Cell | Explained


def cell_of(grade: Grade) -> Cell:
    cell = grade.cell if isinstance(grade, Explained) else grade
    return float(cell) if isinstance(cell, bool) else cell


def is_score(grade: Grade) -> bool:
    return isinstance(cell_of(grade), float)


def scoring_models(grades: Iterable[Grade]) -> set[str]:
    """The models that gave these scores. One whose replies were all unreadable gave none."""
    scores = (grade for grade in grades if isinstance(grade, Explained) and is_score(grade))
    return {model for one in scores for model in (one.served_model, one.second_model) if model}


def total_cost(costs: Iterable[float | None]) -> float | None:
    """Unknown if any part is."""
    total = 0.0
    for cost in costs:
        if cost is None:
            return None
        total += cost
    return total


def within(number: float, ends: tuple[float, float] | None) -> float | Explained:
    """The number, unless it must not be averaged."""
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
    needs_reference = False
    """Whether an item with no label is excluded."""
    reads_inputs = False
    is_paid = False
    asks_again = False
    """Set on a paid scorer, to pass over its stored replies."""
    pass_fail = False

    @abstractmethod
    def grade(self, cases: Sequence[Case]) -> Sequence[Grade]:
        """One grade for each case. A case that cannot be scored is a grade, not an exception."""

    def warnings(self) -> list[str]:
        """What in its settings may not do as their author meant."""
        return []

    def connect(self) -> None:  # noqa: B027
        """Refuse now if a key or an address that grading will need is wrong."""

    def exclusion(self, item: Case) -> Explained | None:
        """The grade of an item that is left out whatever was answered, for lack of a field."""
        return None

    def are_pass_fail(self, grades: Iterable[Grade]) -> bool:
        return self.pass_fail

    def uses_reference(self) -> bool:
        """As `needs_reference`, for a scorer that shows it only in what it reads."""
        return self.needs_reference

    def kept_beside(
        self, labels: Iterable[Sequence[JsonValue]], cases: Callable[[], Sequence[Case | Grade]]
    ) -> dict[str, object]:
        """More keys for the score file, from each item's labels and each row's case."""
        return {}

    def class_names(self, labels: Iterable[Sequence[JsonValue]]) -> list[str]:
        """If it keeps numbers for classes beside its cells: the label that each stands for."""
        return []

    def files(self) -> dict[str, str | None]:
        """The hashes of the project files that its grades so far depend on."""
        return {}
