"""`Sample`: one value for each item, and the choice of the interval method that fits them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evaluation_harness.decisions.board import CODE, FIRST_EXCLUDED, OBSERVED, Bools, Codes, Scale
from evaluation_harness.decisions.classes import CountedClasses
from evaluation_harness.stats.auc import RocAuc
from evaluation_harness.stats.cluster import ClusteredMean
from evaluation_harness.stats.corrected import CorrectedMean
from evaluation_harness.stats.gaffke import BoundedMean
from evaluation_harness.stats.law import Floats, Law
from evaluation_harness.stats.planning import more_items
from evaluation_harness.stats.quantile import Quantile, sample_quantile
from evaluation_harness.stats.sequential import BettingMean
from evaluation_harness.stats.student import UnboundedMean


@dataclass(frozen=True)
class Sample:
    """An arm's value for each item on one measure, or the differences between two arms.

    An item with missing replicates has bounds (`lows` and `highs`) as well as a point value.
    """

    scale: Scale
    points: Floats
    """The mean of each item's observed replicates."""
    lows: Floats
    highs: Floats
    """With `lows`, the least and the most that each item's value can be."""
    gaps: NDArray[np.uint8]
    groups: Codes | None = None
    positive: Bools | None = None
    classes: CountedClasses | None = None
    cheap: Floats | None = None
    """For a corrected measure: every item's cheap score, on the scale of the grades."""
    replicated: bool = False
    sequential: bool = False
    paired: bool = False
    ceiling_exceeded: bool = False
    unanswered: NDArray[np.uint8] | None = None
    """Where the worst value stands in for an answer: for each item, the gap that it filled."""

    @cached_property
    def eligible(self) -> Bools:
        """A mask of the items in the denominator: those that are not excluded."""
        return self.gaps < FIRST_EXCLUDED

    @cached_property
    def not_drawn(self) -> Bools:
        """A mask of the items for which a corrected measure has only the cheap score."""
        return np.equal(self.gaps, CODE["not_drawn"])

    @cached_property
    def observed(self) -> Bools:
        return np.equal(self.gaps, OBSERVED)

    @cached_property
    def n_eligible(self) -> int:
        return int(np.count_nonzero(self.eligible))

    @cached_property
    def n_observed(self) -> int:
        return int(np.count_nonzero(self.observed))

    @cached_property
    def n_clusters(self) -> int | None:
        return None if self.groups is None else len(np.unique(self.groups[self.eligible]))

    @property
    def awaits_grades(self) -> bool:
        """Whether people have yet to grade some of the outputs in a corrected measure's sample.

        An edited arm keeps the grades of the outputs that it repeats, but those are no fair sample.
        """
        return self.cheap is not None and bool((self.gaps == CODE["not_graded"]).any())

    @property
    def has_no_range(self) -> bool:
        return self.scale.low is None and self.scale.high is None

    @cached_property
    def is_complete(self) -> bool:
        """Whether every replicate of every item that counts has a value."""
        return self.n_observed == self.n_eligible and np.array_equal(self.lows, self.highs)

    @property
    def has_test(self) -> bool:
        """Whether a significance test is possible.

        It is not if no method applies, or if the values have no range and do not vary.
        """
        if self.law is None:
            return False
        return not self.has_no_range or math.isfinite(self.law.lower(0.25))

    @property
    def is_only_shown(self) -> bool:
        """Whether the interval is for display only: the audit bars its method from deciding."""
        return self.scale.kind == "macro_f1" or (self.has_no_range and self.scale.kind == "mean")

    def may_confirm(self, *, allow_approximate: bool) -> bool:
        """Whether the sample's method may confirm a claim."""
        if self.law is None or self.is_only_shown:
            return False
        return allow_approximate or not self.law.approximate

    @cached_property
    def estimate(self) -> float | None:
        """The figure on the observed items, or None if it cannot be computed."""
        points = self.points[self.observed]
        if not len(points) or self.awaits_grades:
            return None
        if self.scale.q is not None:
            return sample_quantile(points, self.scale.q)
        if self.positive is not None:
            return RocAuc(points, self.positive[self.observed]).estimate
        if self.scale.kind == "macro_f1":
            return self.classes.macro_f1().estimate if self.classes else None
        if self.cheap is not None and isinstance(self.law, CorrectedMean):
            return self.law.estimate(points, self.cheap[self.observed])
        # An exact sum, so that the order of the items cannot change the last digit.
        return math.fsum(points.tolist()) / len(points)

    @cached_property
    def law(self) -> Law | None:
        """The method that gives this sample's bounds and p-values, or None if none applies."""
        if not self.n_eligible:
            return None
        if self.scale.kind == "mean":
            return self._mean()
        if self.scale.kind == "macro_f1":
            return self.classes.law(self.groups) if self.classes and not self.sequential else None
        if self.groups is not None or self.replicated or self.sequential or self.paired:
            return None
        if self.positive is not None:
            return RocAuc(self.points[self.observed], self.positive[self.observed])
        lows, highs = self.lows[self.eligible], self.highs[self.eligible]
        low, high = self.scale.ends
        largest = np.finfo(np.float64).max
        lows, highs = np.minimum(lows, largest), np.maximum(highs, -largest)
        return Quantile(lows, highs, self.scale.q or 0.5, low, high)

    def _mean(self) -> Law:
        # Without a range, a missing item cannot be bounded, so it is left out.
        kept = self.observed if self.has_no_range else self.eligible
        lows = (self.points if self.has_no_range else self.lows)[kept]
        highs = (self.points if self.has_no_range else self.highs)[kept]
        if self.groups is not None:
            return ClusteredMean(lows, highs, self.groups[kept], *self.scale.ends)
        if self.has_no_range:
            return UnboundedMean(lows)
        if (cheap := self.cheap) is not None:
            return CorrectedMean(lows, highs, cheap[kept], cheap[self.not_drawn], *self.scale.ends)
        return (BettingMean if self.sequential else BoundedMean)(lows, highs, *self.scale.ends)

    def more_items(self, side: int, value: float, alpha: float) -> int | None:
        """Estimate how many more items would show a mean above (side 1) or below (-1) `value`."""
        if isinstance(self.law, CorrectedMean):
            return self.law.more_grades(side, value, alpha)
        sample = self if side > 0 else self.negated()
        lows, highs = sample.lows[self.eligible], sample.highs[self.eligible]
        return more_items(lows, highs, *sample.scale.ends, above=side * value, alpha=alpha)

    def grades_alone(self) -> Self:
        """Return a corrected measure's sample without its cheap scores."""
        return replace(self, cheap=None)

    def at_worst(self) -> Self:
        """Return the sample with every missing value as bad as it can be."""
        return self._assuming(self.lows if self.scale.sign > 0 else self.highs)

    def at_best(self) -> Self:
        return self._assuming(self.highs if self.scale.sign > 0 else self.lows)

    def possible_estimates(self) -> tuple[float, float]:
        """Return the least and the most that the estimate could be, whatever is missing."""
        ends = (self.lows, self.highs)
        if self.positive is not None:
            ends = (np.where(self.positive, *ends), np.where(self.positive, *ends[::-1]))
        least, most = (self._assuming(end).estimate for end in ends)
        return -math.inf if least is None else least, math.inf if most is None else most

    def _assuming(self, values: Floats) -> Self:
        gaps = np.where(self.eligible, np.uint8(OBSERVED), self.gaps)
        classes = self.classes and self.classes.assuming(right=values >= self.highs)
        return replace(self, points=values, lows=values, highs=values, gaps=gaps, classes=classes)

    def where(self, kept: Bools) -> Self:
        return replace(
            self,
            points=self.points[kept],
            lows=self.lows[kept],
            highs=self.highs[kept],
            gaps=self.gaps[kept],
            groups=None if self.groups is None else self.groups[kept],
            positive=None if self.positive is None else self.positive[kept],
            classes=self.classes and self.classes.take(kept),
            cheap=None if self.cheap is None else self.cheap[kept],
            unanswered=None if self.unanswered is None else self.unanswered[kept],
        )

    def negated(self) -> Self:
        low, high = (None if end is None else -end for end in (self.scale.high, self.scale.low))
        scale = replace(self.scale, low=low, high=high)
        turned = replace(self, points=0 - self.points, lows=0 - self.highs, highs=0 - self.lows)
        return replace(turned, scale=scale, cheap=None if self.cheap is None else 0 - self.cheap)

    def minus(self, other: Sample) -> Sample:
        """Return the difference on each item.

        A pair with one side missing is bounded by the other.
        """
        width = max(one.scale.ends[1] - one.scale.ends[0] for one in (self, other))
        low, high = (-width, width) if math.isfinite(width) else (None, None)
        cheap = None if self.cheap is None or other.cheap is None else self.cheap - other.cheap
        with np.errstate(invalid="ignore"):
            return Sample(
                Scale(self.scale.column, self.scale.kind, self.scale.better, low, high),
                self.points - other.points,
                self.lows - other.highs,
                self.highs - other.lows,
                np.maximum(self.gaps, other.gaps),
                self.groups,
                cheap=cheap,
                sequential=self.sequential or other.sequential,
                paired=True,
                ceiling_exceeded=self.ceiling_exceeded or other.ceiling_exceeded,
            )

    def gain_over(self, other: Sample) -> Sample:
        """Return each item's difference, signed so that above zero means this one is better."""
        return self.minus(other) if self.scale.sign > 0 else other.minus(self)
