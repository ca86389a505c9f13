"""The wrong answers that the recommended arm gives most often, as a goal's view holds them."""

from __future__ import annotations

from dataclasses import dataclass

from evaluation_harness.views.privacy.text import Name


@dataclass(frozen=True)
class Mistake:
    expected: str
    answered: str
    """Empty where the arm gave no output."""
    n_items: int
    """Those on which it gave this answer, in at least one replicate."""
    best: Name | None
    """The remaining arm that does better on most of these items, if one does on any."""
    n_lost_to_best: int
    n_lost_to_baseline: int | None
    """None without a baseline to compare with."""

    @property
    def answer(self) -> str:
        return self.answered or "(no output)"


@dataclass(frozen=True)
class Mistakes:
    rows: list[Mistake]
    """The commonest first."""
    has_classes: bool
    """False where there are no labels, or the answers are no choice among them."""
    n_hidden: int = 0
    """The items that may not be shown, and so are not counted."""
    measure: Name | None = None
    """The one whose parts of the outputs and labels these are. None for the wholes."""
    member: str | None = None
    """Where outputs are objects: the key whose values are taken as the answers."""
