"""For macro F1: each item's class and each answer's, as numbers that stand for the labels."""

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
    true: Integers
    """Negative for an item that has no one class."""
    given: Integers
    """A row an item, a column a replicate: a class, `NO_CLASS` or `UNANSWERED`."""

    @classmethod
    def of(cls, true: Sequence[int], given: Sequence[int]) -> Classes:
        """From what `lists` gives."""
        answers = np.array(given, dtype=np.intp).reshape(len(true), -1)
        return cls(np.array(true, dtype=np.intp), answers)

    def lists(self) -> tuple[list[int], list[int]]:
        return self.true.tolist(), self.given.ravel().tolist()

    def take(self, rows: Integers | _Bools) -> Classes:
        return Classes(self.true[rows], self.given[rows])

    def counting(self, observed: _Bools, eligible: _Bools) -> CountedClasses:
        """With the cells that have a score, and those that should have one."""
        given = np.select([observed, eligible], [self.given, _MISSING], _EXCLUDED)
        return CountedClasses(self.true, np.where(self.true[:, None] < 0, _EXCLUDED, given))


class CountedClasses(Classes):
    """The answers that enter one figure. An item's replicates are pooled with all the others."""

    def take(self, rows: Integers | _Bools) -> CountedClasses:
        return CountedClasses(self.true[rows], self.given[rows])

    def assuming(self, *, right: bool | _Bools) -> CountedClasses:
        """With each item's missing answers right, or else as harmful as they can be."""
        assumed = np.where(right, self.true, UNANSWERED)[:, None]
        return CountedClasses(self.true, np.where(self.given == _MISSING, assumed, self.given))

    def macro_f1(self, groups: Integers | None = None) -> MacroF1:
        """Over the classes of the items that count. There must be such an item."""
        counts = (self.given != _EXCLUDED).any(axis=1)
        given = self.given[counts]
        has_answer = given >= UNANSWERED
        groups = None if groups is None else groups[counts]
        return MacroF1(self.true[counts], np.nonzero(has_answer)[0], given[has_answer], groups)

    def law(self, groups: Integers | None) -> MacroF1Law:
        """A missing answer only widens the interval."""
        least = self.assuming(right=False).macro_f1(groups)
        is_whole = not (self.given == _MISSING).any()
        return MacroF1Law(least, least if is_whole else self.assuming(right=True).macro_f1(groups))
