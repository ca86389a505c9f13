"""Check one arm's figure against one of a goal's limits."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evaluation_harness.decisions.metrics import settled
from evaluation_harness.decisions.sample import Sample
from evaluation_harness.store.goals import Bounds

LimitState = Literal["confirmed", "unconfirmed", "unchecked", "broken"]
Hindrance = Literal[
    "measure_may_not_decide",
    "missing_values",
    "no_baseline",
    "baseline_incomplete",
    "no_paired_method",
]


@dataclass(frozen=True)
class LimitCheck:
    """The result of checking a limit, and whether missing values could overturn that result."""

    finding: Literal["confirmed", "unconfirmed", "broken"] = "unconfirmed"
    hindrance: Hindrance | None = None
    """Why the limit cannot be checked, or None if it can."""

    @property
    def state(self) -> LimitState:
        return "unchecked" if self.hindrance and self.finding != "broken" else self.finding


@dataclass(frozen=True)
class LimitTester:
    """Checks samples against limits, at one level of confidence."""

    alpha: float
    """The chance of error that is allowed on one side."""
    allow_approximate: bool

    def within(self, sample: Sample, bounds: Bounds) -> LimitCheck:
        """Check a numeric limit.

        The estimate alone can break it, but only an interval confirms it.
        """
        low = -math.inf if bounds.min is None else bounds.min
        high = math.inf if bounds.max is None else bounds.max
        least, most = map(settled, sample.possible_estimates())
        is_certain = most < low or least > high or (low <= least and most <= high)
        hindrance: Hindrance | None = None if is_certain else "missing_values"
        assert sample.estimate is not None
        if not low <= settled(sample.estimate) <= high:
            return LimitCheck("broken", hindrance)
        law = sample.law
        is_shown = law is not None and max(law.p_above(low), law.p_below(high)) <= self.alpha
        return self._unbroken(sample, hindrance, is_shown=is_shown)

    def no_worse(self, sample: Sample, baseline: Sample, baseline_answers: Sample) -> LimitCheck:
        """Check a `baseline` limit, which an arm breaks by being significantly worse.

        `baseline` counts the baseline's failed calls as worst, and `baseline_answers` treats them
        as missing. Without the second, a baseline that crashed would let any arm through.
        """
        gain = sample.gain_over(baseline)
        if self._is_worse(gain):
            return LimitCheck("broken")
        at_worst, rival = sample.at_worst(), baseline_answers.at_best()
        hindrance: Hindrance | None = None
        if gain.law is None:
            ours, theirs = sample.possible_estimates(), baseline_answers.possible_estimates()
            is_level = ours[0] >= theirs[1] if sample.scale.sign > 0 else ours[1] <= theirs[0]
            hindrance = None if is_level else "no_paired_method"
        elif not baseline_answers.is_complete and self._may_be_worse(at_worst, rival):
            hindrance = "baseline_incomplete"
        elif not sample.is_complete and self._may_be_worse(at_worst, rival):
            hindrance = "missing_values"
        is_shown = gain.law is not None and gain.law.p_above(0.0) <= self.alpha
        return self._unbroken(gain, hindrance, is_shown=is_shown)

    def _unbroken(
        self, sample: Sample, hindrance: Hindrance | None, *, is_shown: bool
    ) -> LimitCheck:
        is_confirmed = is_shown and sample.may_confirm(allow_approximate=self.allow_approximate)
        return LimitCheck("confirmed" if is_confirmed else "unconfirmed", hindrance)

    def _may_be_worse(self, sample: Sample, rival: Sample) -> bool:
        gain = sample.gain_over(rival)
        return not np.isfinite(gain.points[gain.eligible]).all() or self._is_worse(gain)

    def _is_worse(self, gain: Sample) -> bool:
        if gain.law is None:
            return False
        if gain.has_test:
            return gain.law.p_below(0.0) <= self.alpha
        # Equal differences with no range, as between two fixed prices, leave only the sign test.
        n_independent = gain.n_clusters or gain.n_observed
        return (gain.estimate or 0.0) < 0 and 0.5**n_independent <= self.alpha
