"""The types in which a goal's view holds the recommended arm's most common wrong answers."""

from __future__ import annotations

from dataclasses import dataclass

from evaluation_harness.views.privacy.text import Name


@dataclass(frozen=True)
class Mistake:
    """One kind of wrong answer: the label that was expected, and the answer that was given."""

    expected: str
    answered: str
    """The wrong answer, which is empty if the arm gave no output."""
    n_items: int
    """The number of items on which the arm gave this answer, in at least one replicate."""
    best: Name | None
    """The remaining arm that does better on the most of these items, if any arm does on any."""
    n_lost_to_best: int
    n_lost_to_baseline: int | None
    """How many of these items the baseline does better on, or None with no baseline to compare."""

    @property
    def answer(self) -> str:
        return self.answered or "(no output)"


@dataclass(frozen=True)
class Mistakes:
    rows: list[Mistake]
    """The mistakes, most common first."""
    has_classes: bool
    """Whether there are labels, and the answers are a choice among them."""
    n_hidden: int = 0
    """The number of items that may not be shown, and so are not counted."""
    measure: Name | None = None
    """The measure whose extracted parts were compared, or None for whole outputs and labels."""
    member: str | None = None
    """If the outputs are objects, the key whose value is taken as the answer."""
