"""Macro F1: each class's F1, averaged over the classes that the items have.

The interval is approximate. A jackknife gives the figure's variance and bias, and Korn and
Graubard's method turns that variance into a number of trials for a Clopper–Pearson interval.
"""

import heapq
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, betaincinv

from evaluation_harness.stats.law import Floats, MirroredLaw, NoBound, Side

Integers = NDArray[np.intp]

NO_CLASS = -1
"""The code of an answer that names no class.

It is a miss for its item's class, and not a false positive for any class.
"""
UNANSWERED = -2
"""The code of an unanswered call.

It is a miss for its item's class, and a false positive for the other class where that costs most.
"""


@dataclass(frozen=True)
class ClassCounts:
    """For each class, how many answers should have named it, did name it, and did so rightly."""

    true: Integers
    given: Integers
    right: Integers

    @property
    def f1(self) -> Floats:
        return _f1(self.right, self.true + self.given)


class MacroF1:
    """Macro F1 over a set of answers, with the bias and variance that its interval needs.

    `classes` has each item's class. For each answer, `rows` has its item's row and `given` the
    class that it named. An item with no answer only brings its class into the average.
    """

    def __init__(
        self, classes: Integers, rows: Integers, given: Integers, groups: Integers | None = None
    ) -> None:
        self.classes, self._of_item = np.unique(classes, return_inverse=True)
        places = np.searchsorted(self.classes, given).clip(max=len(self.classes) - 1)
        self._given = np.where(self.classes[places] == given, places, NO_CLASS)
        self._true, self._rows = self._of_item[rows], rows
        self._is_unanswered = given == UNANSWERED
        self._groups = groups

    @cached_property
    def counts(self) -> ClassCounts:
        """The counts by class, with unanswered calls as the most harmful false positives."""
        bare, unanswered = self._bare, self._count(self._true[self._is_unanswered])
        return ClassCounts(bare.true, bare.given + _most_harmful(bare, unanswered), bare.right)

    @cached_property
    def n_items(self) -> Integers:
        return self._count(self._of_item)

    @cached_property
    def estimate(self) -> float:
        return _mean(self.counts.f1)

    @cached_property
    def small_class_bias(self) -> float:
        """The estimate's bias from small classes, which the jackknife misses at 2 or 3 items.

        To second order, a class of n items has an F1 that is F(1 − F) / 2n too low on average.
        """
        return -self.estimate * (1 - self.estimate) * _mean(0.5 / self.n_items)

    def spread(self) -> tuple[float, float]:
        """Return the estimate's bias, and how many pass/fail trials would have its variance."""
        # Rare classes that happen to be all right show no variance, so their sizes set a ceiling.
        most = len(self.classes) ** 2 / math.fsum((1 / self.n_items).tolist())
        units = np.arange(len(self._of_item))
        if self._groups is not None:
            units = np.unique(self._groups, return_inverse=True)[1]
        n_units = int(units.max()) + 1
        if n_units == 1:
            return 0.0, 1.0
        shifts = self._shifts_without_each(units, n_units)
        shift = _mean(shifts)
        variance = (n_units - 1) * _mean((shifts - shift) ** 2)
        binomial = self.estimate * (1 - self.estimate)
        trials = binomial / variance if variance > 1e-24 and binomial else n_units
        return (n_units - 1) * shift, max(1.0, min(most, trials))

    @cached_property
    def _bare(self) -> ClassCounts:
        true, given = self._true, self._given
        return ClassCounts(*map(self._count, (true, given[given >= 0], true[true == given])))

    def _count(self, classes: Integers) -> Integers:
        return np.bincount(classes, minlength=len(self.classes))

    def _shifts_without_each(self, units: Integers, n_units: int) -> Floats:
        """Return how far the estimate moves when each unit (an item or a group) is left out.

        Only the classes that the unit touches change.
        """
        bare, size, own = self._bare, len(self.classes), units[self._rows]
        true, given = own * size + self._true, (own * size + self._given)[self._given >= 0]
        items = units * size + self._of_item
        touched = np.unique(np.concatenate([items, given]))
        unit, of_class = np.divmod(touched, size)

        def left(total: Integers, taken: Integers) -> Integers:
            places = np.searchsorted(touched, taken)
            return total[of_class] - np.bincount(places, minlength=len(touched))

        right = left(bare.right, true[self._true == self._given])
        f1 = _f1(right, left(bare.true, true) + left(bare.given, given))
        change = np.bincount(unit, f1 - bare.f1[of_class], n_units)
        n_classes = size - np.bincount(unit, left(self.n_items, items) == 0, n_units)
        mean = _mean(bare.f1)
        shifts: Floats = (mean * (size - n_classes) + change) / n_classes
        if not self._is_unanswered.any():
            return shifts
        # The harm that the unanswered do to other classes is taken to follow their share.
        n_unanswered = np.bincount(own[self._is_unanswered], minlength=n_units)
        n_answers = np.bincount(own, minlength=n_units)
        share = (n_unanswered.sum() - n_unanswered) / np.maximum(len(own) - n_answers, 1)
        shifts += (self.estimate - mean) * (share / self._is_unanswered.mean() - 1)
        return shifts


def _f1(right: Integers, true_and_given: Integers) -> Floats:
    return 2 * right / np.maximum(true_and_given, 1)


def _mean(values: Floats) -> float:
    # An exact sum, so that the order of the items cannot change the last digit.
    return math.fsum(values.tolist()) / len(values)


def _most_harmful(counts: ClassCounts, unanswered: Integers) -> Integers:
    """Assign the unanswered calls as the false positives, by class, that lower macro F1 most.

    No call is assigned to its own item's class. Each further false positive costs a class less than
    the last, so the greedy choice finds the worst case.
    """
    added, total = np.zeros_like(unanswered), int(unanswered.sum())
    if not total:
        return added
    right, sizes = counts.right.tolist(), (counts.true + counts.given).tolist()
    room, taken = (total - unanswered).tolist(), [0] * len(added)

    def next_harm(code: int) -> tuple[float, int]:
        size = sizes[code] + taken[code]
        return -right[code] / (size * (size + 1)), code

    heap = sorted(next_harm(code) for code in range(len(added)) if right[code] and room[code])
    while heap and total:
        code = heapq.heappop(heap)[1]
        taken[code], total = taken[code] + 1, total - 1
        if taken[code] < room[code]:
            heapq.heappush(heap, next_harm(code))
    return np.array(taken, dtype=np.intp)


class MacroF1Law(MirroredLaw):
    """The approximate interval for macro F1.

    `least` and `most` are the figure with each missing answer at its worst and at its best.
    """

    method = "jackknife"
    approximate = True

    def __init__(self, least: MacroF1, most: MacroF1) -> None:
        super().__init__([least.estimate], [most.estimate], 0.0, 1.0)
        low = least.spread()
        bias, trials = low if most is least else most.spread()
        self._spreads = (low, (min(bias, most.small_class_bias), trials))

    def _side(self, values: Floats, floor: float, *, mirrored: bool) -> Side:
        bias, trials = self._spreads[mirrored]
        # The bias moves only the bound that it moves outwards, so the estimate stays inside.
        share = float(values[0]) - floor - max(0.0, -bias if mirrored else bias)
        return _Binomial(share * trials, trials, floor) if share > 0 else NoBound()


@dataclass(frozen=True)
class _Binomial:
    wins: float
    trials: float
    floor: float

    def bound(self, alpha: float) -> float:
        return self.floor + float(betaincinv(self.wins, self.trials - self.wins + 1, alpha))

    def p(self, value: float) -> float:
        return float(betainc(self.wins, self.trials - self.wins + 1, value - self.floor))
