"""Rank a goal's arms: which are ruled out, how the rest are ordered, and which contend.

This is the first step in deciding a goal. `recommendation` then chooses one arm.
"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from typing import Literal

from evaluation_harness.decisions.board import CODE, OBSERVED, Board, Bools, Column
from evaluation_harness.decisions.denominators import measured, ranked
from evaluation_harness.decisions.limits import Hindrance, LimitCheck, LimitTester
from evaluation_harness.decisions.metrics import settled
from evaluation_harness.decisions.race import Stop, reached, stops_that_hold
from evaluation_harness.decisions.sample import Sample
from evaluation_harness.stats.holm import holm
from evaluation_harness.stats.law import p_value
from evaluation_harness.store.goals import Bounds, Decide

Cause = Literal[
    "not_run",
    "stale",
    "partial",
    "stopped_early",
    "beaten",
    "stop_lapsed",
    "stale_scores",
    "no_scores",
    "not_graded",
    "limit",
    "wrote_reference",
]

# How many items' differences between arms are kept, since several steps test the same pairs.
_DIFFERENCES_KEPT = 200_000


class Standings:
    """The ranking of a board's arms under one goal. Each part is computed on first use."""

    def __init__(self, board: Board, primary: str, baseline: str | None, decide: Decide) -> None:
        self.board, self.primary, self.baseline, self.decide = board, primary, baseline, decide
        self.alpha = 1 - decide.confidence_level
        self.samples = cache(self._samples)
        self.counted = cache(self._counted)
        self.limits = cache(self._limits)
        self.gain = lru_cache(maxsize=1 + _DIFFERENCES_KEPT // max(board.n_items, 1))(self._gain)
        self._tester = LimitTester(self.alpha / 2, decide.allow_approximate_methods)

    def value(self, arm: str, measure: str) -> float | None:
        """Return the arm's figure on the measure, as the goal counts it."""
        sample = self.samples(measure).get(arm)
        return sample.estimate if sample else None

    def _counted(self, arm: str, measure: str) -> Sample | None:
        """Return the sample behind an arm's figure, whether or not the arm is ruled out.

        A run that stopped early for a gate has none. If a race stopped or paused the run, the
        sample covers the items that it reached.
        """
        if arm in self._judged:
            return self.samples(measure).get(arm)
        column = self.board.column(arm, measure)
        is_cut = self.board.arms[arm].state == "stopped_early"
        if column is None or (is_cut and (arm not in self._stopped or column.cheap is not None)):
            return None
        if (uncalled := self._uncalled(arm)) is not None and column.cheap is None:
            column, is_cut = column.without(uncalled, "not_reached"), True
        columns, scale = self.columns(measure) | {arm: column}, self.board.scales[measure]
        sample = ranked(columns, scale, self.board.groups, only=[arm])[arm]
        return replace(sample, sequential=True) if is_cut else sample

    def n_counted(self, kept: Bools) -> int:
        """Count the selected items that enter the primary measure, which is alike for every arm."""
        sample = next(iter(self.samples(self.primary).values()), None)
        return int((kept & sample.eligible if sample else kept).sum())

    def _gain(self, arm: str, other: str) -> Sample:
        """Return the arm's gain over the other on each item, on the primary measure."""
        samples = self.samples(self.primary)
        return samples[arm].gain_over(samples[other])

    def may_decide(self, measure: str) -> bool:
        """Whether a decision may rest on this measure.

        It may not for a retired measure, a judge that is not validated, or grades that were
        hand-picked or not made by people.
        """
        columns = (self.board.column(arm, measure) for arm in self._judged)
        faulty = any(column and column.fault for column in columns)
        return not faulty and not self.board.scales[measure].retired

    @cached_property
    def ruled_out(self) -> dict[str, Cause]:
        """The arms that are out of the ranking, each with the cause."""
        causes = self._causes
        return {arm: "beaten" if arm in self.stops else cause for arm, cause in causes.items()}

    @cached_property
    def stops(self) -> dict[str, Stop]:
        """The race's stops that still hold, the latest first.

        Each is tested again from the scores, and no stored result is trusted.
        """
        if not self._stopped or not self.may_decide(self.primary):
            return {}
        eligible = [arm for arm in self.board.arms if arm not in self._causes]
        # Every figure against the baseline needs all of its items.
        stopped = [arm for arm in self._stopped if arm != self.baseline]
        return stops_that_hold(
            self.board, self.primary, self.decide, stopped, eligible, self._judged
        )

    @cached_property
    def beaten(self) -> list[str]:
        """The arms whose stop holds. They are not absent, and they count among the compared."""
        return list(self.stops)

    @property
    def n_compared(self) -> int:
        """The number of arms that remain, plus those that a race has beaten."""
        return len(self.order) + len(self.beaten)

    @cached_property
    def is_raced(self) -> bool:
        """Whether the arms were raced, so that the looks have used part of the error rate."""
        return bool(self._stopped) or any(self.board.arms[arm].raced for arm in self._judged)

    def stopped_after(self, arm: str) -> int | None:
        """Return how many items the arm had been given when a race stopped it, or None."""
        column = self.board.column(arm, self.primary) if arm in self._stopped else None
        return int(reached(column).sum()) if column else None

    def paused_after(self, arm: str) -> int | None:
        """Return how many items the arm has been given if a race left it unfinished, or None."""
        uncalled = self._uncalled(arm)
        return None if uncalled is None else int((~uncalled).any(axis=1).sum())

    def _uncalled(self, arm: str) -> Bools | None:
        """Return a mask of the calls that a paused run has yet to make, or None if it made none.

        It is read from the cost column, which has a cell for every call.
        """
        is_paused = self.board.arms[arm].is_paused and "cost_usd" in self.board.scales
        if (cost := self.board.column(arm, "cost_usd") if is_paused else None) is None:
            return None
        cells: Bools = cost.gaps == CODE["absent"]
        return None if cells.all() else cells

    @cached_property
    def _causes(self) -> dict[str, Cause]:
        """The cause for which each arm is out, before any stop of a race is shown to hold."""
        causes = {arm: self._unfit(arm) or self._disqualified(arm) for arm in self.board.arms}
        return {arm: cause for arm, cause in causes.items() if cause}

    @cached_property
    def _stopped(self) -> list[str]:
        """The arms that a race stopped, and whose runs and scores are current."""
        return [arm for arm in self.board.arms if self._unfit(arm) == "stop_lapsed"]

    @cached_property
    def absent(self) -> list[str]:
        """The arms that are out only for lack of evidence. Any of them might be the best."""
        return [arm for arm, cause in self.ruled_out.items() if self._is_absent(arm, cause)]

    @cached_property
    def partly_run(self) -> list[str]:
        """The remaining arms that were never given some of the goal's items."""
        samples = self.samples(self.primary)
        return [
            arm
            for arm in self.order
            if self.board.arms[arm].is_from_log
            and (unanswered := samples[arm].unanswered) is not None
            and (unanswered == CODE["absent"]).any()
        ]

    def unchecked(self, recommended: str) -> list[tuple[str, str, Hindrance]]:
        """List (arm, measure, reason) for each uncheckable limit that could affect the answer.

        A baseline that stays in and is not recommended does not need to meet any limit. Recorded
        production answers, for example, have no latency to check.
        """
        return [
            (arm, measure, check.hindrance)
            for arm in self._judged
            if self.ruled_out.get(arm) == "limit"
            or (arm in self.order and (arm == recommended or arm != self.baseline))
            if not any(one == LimitCheck("broken") for one in self.limits(arm).values())
            for measure, check in self.limits(arm).items()
            if check.hindrance
        ]

    @cached_property
    def order(self) -> list[str]:
        """The remaining arms, best first."""
        remaining = (arm for arm in self.board.arms if arm not in self.ruled_out)
        return sorted(remaining, key=lambda arm: (self.merit(arm), *self.preference(arm)))

    @cached_property
    def ranks(self) -> dict[str, int]:
        merits = [self.merit(arm) for arm in self.order]
        return {arm: merits.index(self.merit(arm)) + 1 for arm in self.order}

    @cached_property
    def contenders(self) -> list[str]:
        """The leader, and the arms that the paired test cannot tell from it."""
        if not self.order:
            return []
        leader, *others = self.order
        laws = [self.gain(leader, other).law for other in others]
        told_apart = holm([p_value(law) if law else 1.0 for law in laws], self.alpha)
        return [leader, *(arm for arm, apart in zip(others, told_apart, strict=True) if not apart)]

    @property
    def untested(self) -> list[str]:
        """The contenders that no test can compare with the leader, however far behind they are."""
        return [arm for arm in self.contenders[1:] if not self.gain(self.order[0], arm).has_test]

    def preference(self, arm: str) -> tuple[float | str, ...]:
        """Return the arm's sort key for breaking ties, where lower is preferred.

        Arms sort by the `tie_break` measures, then the primary measure, then the baseline first,
        and then by name.
        """
        by_measure = (part for name in self.tie_break for part in self.tie_key(arm, name))
        return (*by_measure, self.merit(arm), arm != self.baseline, arm)

    def tie_key(self, arm: str, measure: str) -> tuple[float, float]:
        """Return the arm's sort key on one tie-break measure, where lower is preferred.

        Unknown values count against an arm, so they cannot win it a tie.
        """
        sample, known = self.samples(measure).get(arm), self._sort_key(arm, measure)
        if sample is None or sample.is_complete:
            return known, known
        return max(-sample.scale.sign * settled(end) for end in sample.possible_estimates()), known

    @cached_property
    def tie_break(self) -> list[str]:
        """The goal's tie-break measures, without those that may not decide."""
        return [measure for measure in self.decide.tie_break if self.may_decide(measure)]

    def merit(self, arm: str) -> float:
        """Return the arm's sort key on the primary measure, where lower is always better."""
        return self._sort_key(arm, self.primary)

    def _sort_key(self, arm: str, measure: str) -> float:
        value = self.value(arm, measure)
        return math.inf if value is None else -self.board.scales[measure].sign * settled(value)

    @cached_property
    def _judged(self) -> list[str]:
        """The arms whose scores count: those with usable runs, and a baseline's pinned old run."""
        return [
            arm
            for arm, board_arm in self.board.arms.items()
            if self._unfit(arm) is None
            or (arm == self.baseline and board_arm.is_old_by_choice and board_arm.state == "whole")
        ]

    def columns(self, measure: str) -> dict[str, Column]:
        """Return the columns of the arms whose scores count. They determine which items count."""
        return {arm: found for arm in self._judged if (found := self.board.column(arm, measure))}

    def _samples(self, measure: str) -> dict[str, Sample]:
        return ranked(self.columns(measure), self.board.scales[measure], self.board.groups)

    def _unfit(self, arm: str) -> Cause | None:
        """Return why the arm's run or scores cannot be used, or None if they can."""
        board_arm, decide = self.board.arms[arm], self.decide
        if board_arm.stale:
            return "stale"
        primary = self.board.column(arm, self.primary)
        if board_arm.is_raced_out:
            if board_arm.wrote_reference:
                return "wrote_reference"
            return "stop_lapsed" if primary else "stale_scores"
        if board_arm.state != "whole":
            return board_arm.state
        others = (self.board.column(arm, name) for name in (*decide.limits, *decide.tie_break))
        if primary is None or not all(others):
            return "stale_scores"
        if (primary.gaps == CODE["not_graded"]).any():
            return "not_graded"
        return None if (primary.gaps == OBSERVED).any() else "no_scores"

    def _disqualified(self, arm: str) -> Cause | None:
        """Return why an arm with a usable run is ruled out all the same, or None."""
        if self.board.arms[arm].wrote_reference:
            return "wrote_reference"
        if self.value(arm, self.primary) is None:
            return "no_scores"
        is_broken = any(check.state == "broken" for check in self.limits(arm).values())
        return "limit" if is_broken else None

    def _is_absent(self, arm: str, cause: Cause) -> bool:
        board_arm = self.board.arms[arm]
        if cause in ("limit", "beaten") or board_arm.wrote_reference or board_arm.is_old_by_choice:
            return False
        if board_arm.source == "earlier_run":
            # `ARM@previous`, while the arm has run only once.
            return False
        if cause == "no_scores" and (column := self.board.column(arm, self.primary)):
            # Failing on every item is evidence, and must not block the other arms.
            is_declined = not column.n_failed and (column.gaps == CODE["not_applicable"]).any()
            return bool(is_declined or (column.gaps < CODE["error"]).any())
        return True

    def _limits(self, arm: str) -> dict[str, LimitCheck]:
        return {name: self._check_limit(arm, name) for name in self.decide.limits}

    def _check_limit(self, arm: str, measure: str) -> LimitCheck:
        limit, baseline = self.decide.limits[measure], self.baseline or ""
        samples = self.samples(measure)
        if not self.may_decide(measure):
            return LimitCheck(hindrance="measure_may_not_decide")
        if self.value(arm, measure) is None:
            return LimitCheck(hindrance="missing_values")
        if isinstance(limit, Bounds):
            return self._tester.within(samples[arm], limit)
        if arm == baseline:
            return LimitCheck("confirmed")
        if baseline not in samples:
            return LimitCheck(hindrance="no_baseline")
        column, scale = self.columns(measure)[baseline], self.board.scales[measure]
        answers = measured(column, scale, self.board.groups)
        if not answers.n_observed:
            return LimitCheck(hindrance="baseline_incomplete")
        return self._tester.no_worse(samples[arm], samples[baseline], answers)

    def is_permitted(self, sample: Sample) -> bool:
        """Whether this goal lets the sample's method confirm a claim."""
        return sample.may_confirm(allow_approximate=self.decide.allow_approximate_methods)
