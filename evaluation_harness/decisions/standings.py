"""The first steps of a goal: who is ruled out, how the rest rank, and who contends."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

from evaluation_harness.decisions.board import OBSERVED, Board
from evaluation_harness.decisions.denominators import ranked
from evaluation_harness.decisions.metrics import settled
from evaluation_harness.decisions.sample import Sample
from evaluation_harness.stats.holm import holm
from evaluation_harness.stats.law import p_value
from evaluation_harness.store.goals import Bounds, Decide

Cause = Literal[
    "not_run",
    "stale",
    "partial",
    "stopped_early",
    "stale_scores",
    "no_scores",
    "limit",
    "wrote_reference",
]
LimitState = Literal["confirmed", "unconfirmed", "broken"]


@dataclass(frozen=True)
class Question:
    """What a goal asks of its board."""

    primary: str
    baseline: str | None
    decide: Decide


class Standings:
    def __init__(self, question: Question, board: Board) -> None:
        self.question, self.board = question, board
        self.alpha = 1 - question.decide.confidence_level
        self.samples = cache(self._samples)
        self.limits = cache(self._limits)

    def value(self, arm: str, measure: str) -> float | None:
        """The figure that the goal judges the arm by."""
        sample = self.samples(measure).get(arm)
        return sample.estimate if sample else None

    def gain(self, arm: str, other: str) -> Sample:
        samples = self.samples(self.question.primary)
        return samples[arm].gain_over(samples[other])

    def may_decide(self, measure: str) -> bool:
        """False for a retired measure, and for a judge that is not validated."""
        columns = (self.board.column(arm, measure) for arm in self._judged)
        faulty = any(column and column.fault for column in columns)
        return not faulty and not self.board.scales[measure].retired

    @cached_property
    def ruled_out(self) -> dict[str, Cause]:
        causes = {arm: self._unfit(arm) or self._disqualified(arm) for arm in self.board.arms}
        return {arm: cause for arm, cause in causes.items() if cause}

    @cached_property
    def order(self) -> list[str]:
        """The remaining arms, best first."""
        remaining = (arm for arm in self.board.arms if arm not in self.ruled_out)
        return sorted(remaining, key=lambda arm: (self._merit(arm), *self.preference(arm)))

    @cached_property
    def ranks(self) -> dict[str, int]:
        merits = [self._merit(arm) for arm in self.order]
        return {arm: merits.index(self._merit(arm)) + 1 for arm in self.order}

    @cached_property
    def contenders(self) -> list[str]:
        """The leader, and the arms that the paired test cannot tell from it."""
        if not self.order:
            return []
        leader, *others = self.order
        laws = [self.gain(leader, other).law for other in others]
        told_apart = holm([p_value(law) if law else 1.0 for law in laws], self.alpha)
        return [leader, *(arm for arm, apart in zip(others, told_apart, strict=True) if not apart)]

    def preference(self, arm: str) -> tuple[float | str, ...]:
        """Less is preferred: by `tie_break`, then merit, then the baseline, then the name."""
        by_measure = (self._shortfall(arm, measure) for measure in self.tie_break)
        return (*by_measure, self._merit(arm), arm != self.question.baseline, arm)

    @cached_property
    def tie_break(self) -> list[str]:
        return [measure for measure in self.question.decide.tie_break if self.may_decide(measure)]

    def _merit(self, arm: str) -> float:
        return self._shortfall(arm, self.question.primary)

    def _shortfall(self, arm: str, measure: str) -> float:
        value = self.value(arm, measure)
        return math.inf if value is None else -self.board.scales[measure].sign * settled(value)

    @cached_property
    def _judged(self) -> list[str]:
        """The arms whose scores count: those still in, and a baseline pinned to an old run."""
        baseline = self.question.baseline
        return [
            arm
            for arm, entrant in self.board.arms.items()
            if self._unfit(arm) is None
            or (arm == baseline and entrant.stale and entrant.state == "whole")
        ]

    def _samples(self, measure: str) -> dict[str, Sample]:
        columns = {arm: self.board.column(arm, measure) for arm in self._judged}
        present = {arm: column for arm, column in columns.items() if column}
        return ranked(present, self.board.scales[measure], self.board.groups)

    def _unfit(self, arm: str) -> Cause | None:
        entrant, decide = self.board.arms[arm], self.question.decide
        if entrant.stale:
            return "stale"
        if entrant.state != "whole":
            return entrant.state
        primary = self.board.column(arm, self.question.primary)
        others = (self.board.column(arm, name) for name in (*decide.limits, *decide.tie_break))
        if primary is None or not all(others):
            return "stale_scores"
        return None if (primary.gaps == OBSERVED).any() else "no_scores"

    def _disqualified(self, arm: str) -> Cause | None:
        if self.board.arms[arm].wrote_reference:
            return "wrote_reference"
        if self.value(arm, self.question.primary) is None:
            return "no_scores"
        return "limit" if "broken" in self.limits(arm).values() else None

    def _limits(self, arm: str) -> dict[str, LimitState]:
        states: dict[str, LimitState] = {}
        for measure, limit in self.question.decide.limits.items():
            sample = self.samples(measure).get(arm)
            if sample is None or sample.estimate is None or not self.may_decide(measure):
                states[measure] = "unconfirmed"
            elif isinstance(limit, Bounds):
                states[measure] = self._within(sample, settled(sample.estimate), limit)
            else:
                states[measure] = self._no_worse(arm, sample, measure)
        return states

    def _within(self, sample: Sample, value: float, limit: Bounds) -> LimitState:
        low = -math.inf if limit.min is None else limit.min
        high = math.inf if limit.max is None else limit.max
        if not low <= value <= high:
            return "broken"
        law = sample.law
        shown = law is not None and max(law.p_above(low), law.p_below(high)) <= self.alpha / 2
        return "confirmed" if shown and self.is_permitted(sample) else "unconfirmed"

    def _no_worse(self, arm: str, sample: Sample, measure: str) -> LimitState:
        if arm == self.question.baseline:
            return "confirmed"
        baseline = self.samples(measure).get(self.question.baseline or "")
        gain = sample.gain_over(baseline) if baseline else None
        if gain is None or gain.law is None:
            return "unconfirmed"
        if gain.law.p_below(0.0) <= self.alpha / 2:
            return "broken"
        shown = gain.law.p_above(0.0) <= self.alpha / 2 and self.is_permitted(gain)
        return "confirmed" if shown else "unconfirmed"

    def is_permitted(self, sample: Sample) -> bool:
        """Whether the sample's method may confirm a claim."""
        if sample.law is None or (sample.has_no_range and sample.scale.kind == "mean"):
            return False
        return not sample.law.approximate or self.question.decide.allow_approximate_methods
