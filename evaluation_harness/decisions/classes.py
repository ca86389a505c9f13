"""The true and the predicted classes that macro F1 needs, as numbers that stand for labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evaluation_harness.stats.macro_f1 import UNANSWERED, Integers, MacroF1, MacroF1Law

_Bools = NDArray[np.bool_]
_MISSING, _EXCLUDED = -3, -4


@dataclass(frozen=True)
class Classes:
    """Each item's true class, and the class that each of one arm's answers gave."""

    true: Integers
    """Each item's class. It is negative for an item that has no single class."""
    given: Integers
    """Each answer's class, `NO_CLASS` or `UNANSWERED`, shaped (items, replicates)."""

    @classmethod
    def of(cls, true: Sequence[int], given: Sequence[int]) -> Classes:
        """Build it from two flat lists, in the form that `lists` returns."""
        answers = np.array(given, dtype=np.intp).reshape(len(true), -1)
        return cls(np.array(true, dtype=np.intp), answers)

    def lists(self) -> tuple[list[int], list[int]]:
        return self.true.tolist(), self.given.ravel().tolist()

    def take(self, rows: Integers | _Bools) -> Classes:
        return Classes(self.true[rows], self.given[rows])

    def counting(self, observed: _Bools, eligible: _Bools) -> CountedClasses:
        """Return the answers with the missing and the excluded ones marked.

        `observed` selects the cells that have a score, and `eligible` those that should have one.
        """
        given = np.select([observed, eligible], [self.given, _MISSING], _EXCLUDED)
        return CountedClasses(self.true, np.where(self.true[:, None] < 0, _EXCLUDED, given))


class CountedClasses(Classes):
    """The answers that enter one macro F1 figure. The replicates of all items are pooled."""

    def take(self, rows: Integers | _Bools) -> CountedClasses:
        return CountedClasses(self.true[rows], self.given[rows])

    def assuming(self, *, right: bool | _Bools) -> CountedClasses:
        """Fill in each item's missing answers as right, or else as harmful as they can be."""
        assumed = np.where(right, self.true, UNANSWERED)[:, None]
        return CountedClasses(self.true, np.where(self.given == _MISSING, assumed, self.given))

    def macro_f1(self, groups: Integers | None = None) -> MacroF1:
        """Compute macro F1 over the classes of the items that count.

        At least one item must count.
        """
        counts = (self.given != _EXCLUDED).any(axis=1)
        given = self.given[counts]
        has_answer = given >= UNANSWERED
        groups = None if groups is None else groups[counts]
        return MacroF1(self.true[counts], np.nonzero(has_answer)[0], given[has_answer], groups)

    def law(self, groups: Integers | None) -> MacroF1Law:
        """Return the interval method for the figure. A missing answer only widens the interval."""
        least = self.assuming(right=False).macro_f1(groups)
        is_whole = not (self.given == _MISSING).any()
        return MacroF1Law(least, least if is_whole else self.assuming(right=True).macro_f1(groups))
