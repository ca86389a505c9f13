"""Decide one rule of a policy.

The checks come in three tiers: whether the rule needs manual review, whether evidence is lacking,
and then what the interval or the count of failures shows.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from evaluation_harness.decisions.board import (
    CODE,
    FIRST_EXCLUDED,
    GRADES_FAULTS,
    OBSERVED,
    Board,
    Bools,
    Column,
)
from evaluation_harness.decisions.denominators import measured, with_failures_as_worst
from evaluation_harness.decisions.metrics import (
    Metric,
    comparison_of,
    estimate_of_difference,
    metric_of,
)
from evaluation_harness.decisions.reasons import Reason
from evaluation_harness.decisions.sample import Sample
from evaluation_harness.stats.cluster import ClusteredMean
from evaluation_harness.stats.corrected import CorrectedMean
from evaluation_harness.stats.gaffke import BoundedMean
from evaluation_harness.stats.law import Law, interval
from evaluation_harness.store.policies import Policy, Rule, State


@dataclass(frozen=True)
class Decision:
    """The outcome of one rule, with its reasons and the figures behind it."""

    rule: str
    status: State
    reason_codes: tuple[Reason, ...]
    metric: Metric
    """The figure that the rule read. For a comparison it is the gain: above zero is better."""
    p_value: float | None = None
    """The two-sided p-value, if the interval decided the rule. A family's correction reads it."""
    failures: int | None = None
    more_items: int | Literal["none"] | None = None
    """About how many more items would decide the rule, or "none" if no number would."""
    heading_for: Literal["PASS", "FAIL"] | None = None
    """How `more_items` would decide the rule, or how it is decided without the missing items."""
    estimate: float | None = None
    """The metric's estimate with each failed call counted as worst, as a goal shows it."""
    n_failed: int = 0
    """How many items count as worst in `estimate`, for either arm."""
    sides: tuple[float | None, ...] = ()
    """For a comparison, the arm's own figure and the baseline's."""
    is_indirect: bool = False
    """Whether the rule compares two runs on a preference whose judge never saw them together."""


class _Edge(NamedTuple):
    """One threshold of a rule: a claim that the true value is above or below `value`.

    `side` is 1 for above and -1 for below.
    """

    side: int
    value: float
    strict: bool
    passed: Reason
    failed: Reason
    overlaps: Reason

    def state(self, low: float, high: float) -> State:
        near, far = sorted((self.side * low, self.side * high))
        value = self.side * self.value
        if near > value or (near == value and not self.strict):
            return "PASS"
        return "FAIL" if far < value or (far == value and self.strict) else "INSUFFICIENT_EVIDENCE"

    def p(self, law: Law, *, holds: bool) -> float:
        return law.p_above(self.value) if holds == (self.side > 0) else law.p_below(self.value)


def decide_rule(
    rule: Rule, policy: Policy, board: Board, arms: list[str], kept: Bools | None
) -> Decision:
    """Decide one rule from the scores on the board.

    `arms` is the candidate, followed by the baseline if the rule compares. `kept` selects the items
    of the rule's slice, if it has one.
    """
    scale = board.scales[rule.metric]
    columns = [board.arms[arm].columns[scale.column] for arm in arms]
    samples = [
        measured(column, scale, board.groups, sequential=_is_sequential(board, arm, policy))
        for arm, column in zip(arms, columns, strict=True)
    ]
    counted = [with_failures_as_worst(column, scale) for column in columns]
    if kept is not None:
        samples, counted = ([one.where(kept) for one in own] for own in (samples, counted))
        columns = [column.take(np.flatnonzero(kept)) for column in columns]
    is_indirect = rule.compares and board.is_indirect(rule.metric, *arms)
    decision = _decide(rule, policy, samples, columns, is_indirect=is_indirect)
    counts = np.all([one.eligible for one in counted], axis=0)
    if rule.compares:
        sides = tuple(one.where(counts | one.not_drawn).estimate for one in counted)
        decision = replace(decision, sides=sides)
    failed = [one.unanswered > 0 for one in counted if one.unanswered is not None]
    if not failed:
        return replace(decision, estimate=decision.metric.estimate)
    estimate = counted[0].estimate
    if rule.compares:
        # With no range, the interval is about whole pairs alone, and so must the estimate be.
        gain = counted[0].gain_over(counted[1])
        if gain.has_no_range:
            return replace(decision, estimate=decision.metric.estimate, sides=())
        estimate = estimate_of_difference(gain, *counted, as_gain=True)
    return replace(
        decision,
        estimate=estimate,
        n_failed=int(np.count_nonzero(np.any(failed, axis=0) & counts)),
    )


def _decide(
    rule: Rule, policy: Policy, samples: list[Sample], columns: list[Column], *, is_indirect: bool
) -> Decision:
    sample = samples[0].gain_over(samples[1]) if rule.compares else samples[0]
    metric = (
        comparison_of(samples[0], samples[1], policy.confidence_level, as_gain=True)
        if rule.compares
        else metric_of(sample, policy.confidence_level)
    )
    beside = (Reason.cost_ceiling_exceeded,) if sample.ceiling_exceeded else ()
    if reasons := _review_reasons(
        rule, policy, sample, retired=samples[0].scale.retired, is_indirect=is_indirect
    ):
        return Decision(
            rule.id, "MANUAL_REVIEW", (*reasons, *beside), metric, is_indirect=is_indirect
        )
    if reasons := _evidence_reasons(rule, policy, sample, metric, columns):
        return Decision(rule.id, "INSUFFICIENT_EVIDENCE", (*reasons, *beside), metric)
    if rule.max_failures is not None:
        return _count_failures(rule, columns[0], sample, metric)
    return _read_interval(rule, policy, sample, metric, beside)


def _is_sequential(board: Board, arm: str, policy: Policy) -> bool:
    # A watched run that reached its end keeps the sequence's interval: reading an ordinary one
    # as well would give the same rule two chances to err.
    board_arm = board.arms[arm]
    return board_arm.state == "stopped_early" or (board_arm.could_stop and policy.early_stopping)


def _review_reasons(
    rule: Rule, policy: Policy, sample: Sample, *, retired: bool, is_indirect: bool
) -> list[Reason]:
    reads_interval, is_mean = rule.max_failures is None, sample.scale.kind == "mean"
    grouped = reads_interval and sample.groups is not None
    unusual = sample.replicated or sample.paired or sample.sequential
    found = {
        Reason.policy_requires_review: rule.requires_manual_review,
        Reason.unsupported_method: (
            is_indirect or (reads_interval and (sample.is_only_shown or (unusual and not is_mean)))
        ),
        Reason.unsupported_dependence_structure: grouped and not is_mean,
        Reason.approximate_method_not_permitted: (
            grouped and is_mean and not sample.has_no_range and not policy.allow_approximate_methods
        ),
        Reason.evaluator_retired: retired,
    }
    return [reason for reason, applies in found.items() if applies]


def _evidence_reasons(
    rule: Rule, policy: Policy, sample: Sample, metric: Metric, columns: list[Column]
) -> list[Reason]:
    allowed, reads_interval = rule.max_missing_fraction, rule.max_failures is None
    faults = {column.fault for column in columns}
    if not policy.require_validated_evaluators:
        faults &= set(GRADES_FAULTS)
    support = policy.min_slice_support if rule.slice else 0
    awaits_grades = any((column.gaps == CODE["not_graded"]).any() for column in columns)
    unreadable = metric.interval is None or (metric.n_observed > 0 and metric.estimate is None)
    found = {
        Reason.no_observations: not metric.n_observed,
        Reason.missingness_exceeds_policy: (
            allowed is not None and metric.n_missing / max(metric.n_eligible, 1) > allowed
        ),
        Reason.missingness_unbounded: sample.scale.kind == "auc" and allowed is None,
        Reason.evaluator_not_validated: "evaluator_not_validated" in faults,
        Reason.evaluator_recalibration_required: "evaluator_recalibration_required" in faults,
        Reason.labels_not_random: "labels_not_random" in faults,
        Reason.labels_not_by_people: "labels_not_by_people" in faults,
        Reason.outputs_not_graded: awaits_grades,
        Reason.interval_unavailable: reads_interval and unreadable and not awaits_grades,
        Reason.insufficient_clusters: (
            reads_interval
            and metric.n_clusters is not None
            and metric.n_clusters < policy.min_clusters
        ),
        Reason.insufficient_support: (
            metric.n_eligible < (support if rule.min_support is None else rule.min_support)
        ),
    }
    return [reason for reason, applies in found.items() if applies]


def _count_failures(rule: Rule, column: Column, sample: Sample, metric: Metric) -> Decision:
    """Decide a rule that counts failures.

    An item fails if any replicate does. An item with a missing replicate may still fail.
    """
    failed = sample.observed & (sample.points != 1 - sample.scale.worst)
    unknown = ((column.gaps > OBSERVED) & (column.gaps < FIRST_EXCLUDED)).any(axis=1)
    unreached = metric.exclusions.get("not_reached", 0) + metric.exclusions.get("not_drawn", 0)
    failures, limit = int(failed.sum()), rule.max_failures or 0
    outcome: tuple[State, Reason] = ("PASS", Reason.observed_failures_within_limit)
    if failures > limit:
        outcome = ("FAIL", Reason.observed_failures_exceed_limit)
    elif int((failed | unknown).sum()) + unreached > limit:
        outcome = ("INSUFFICIENT_EVIDENCE", Reason.missing_could_change_outcome)
    return Decision(rule.id, outcome[0], (outcome[1],), metric, failures=failures)


def _read_interval(
    rule: Rule, policy: Policy, sample: Sample, metric: Metric, beside: tuple[Reason, ...]
) -> Decision:
    law, alpha = sample.law, (1 - policy.confidence_level) / 2
    if law is None:
        raise AssertionError("an earlier tier answers for a sample that has no method")
    low, high = interval(law, policy.confidence_level)
    edges = _edges(rule)
    if isinstance(law, ClusteredMean) and any(law.uncertain_at(e.value, alpha) for e in edges):
        uncertain = Reason.interval_monte_carlo_uncertain
        return Decision(rule.id, "INSUFFICIENT_EVIDENCE", (uncertain, *beside), metric)
    if failed := [edge for edge in edges if edge.state(low, high) == "FAIL"]:
        p = min(1.0, 2 * failed[0].p(law, holds=False))
        return Decision(rule.id, "FAIL", (failed[0].failed, *beside), metric, p)
    undecided = [edge for edge in edges if edge.state(low, high) != "PASS"]
    if not undecided:
        p = min(1.0, 2 * max(edge.p(law, holds=True) for edge in edges))
        passed = dict.fromkeys(edge.passed for edge in edges)
        return Decision(rule.id, "PASS", (*passed, *beside), metric, p)
    reasons = dict.fromkeys(
        edge.overlaps
        if math.isfinite(low if edge.side > 0 else high)
        else Reason.interval_unbounded
        for edge in undecided
    )
    decision = Decision(rule.id, "INSUFFICIENT_EVIDENCE", (*reasons, *beside), metric)
    if state := _state_without_missing(sample, edges, policy.confidence_level):
        # The missing items are what keeps the rule undecided, so more items would not help.
        return replace(decision, heading_for=state)
    if not isinstance(law, BoundedMean | CorrectedMean):
        return decision
    more_items, state = _more_items(sample, edges, alpha)
    return replace(decision, more_items=more_items, heading_for=state)


def _state_without_missing(
    sample: Sample, edges: list[_Edge], confidence: float
) -> Literal["PASS", "FAIL"] | None:
    if sample.is_complete:
        return None
    known = replace(sample, lows=sample.points, highs=sample.points)
    known = known.where(sample.observed | sample.not_drawn)
    if known.law is None:
        return None
    states = {edge.state(*interval(known.law, confidence)) for edge in edges}
    return "FAIL" if "FAIL" in states else "PASS" if states == {"PASS"} else None


def _more_items(
    sample: Sample, edges: list[_Edge], alpha: float
) -> tuple[int | Literal["none"], Literal["PASS", "FAIL"] | None]:
    """Estimate how many more items would decide the rule, and which way.

    To pass, every threshold must hold. To fail, one broken threshold is enough.
    """
    to_pass = [sample.more_items(edge.side, edge.value, alpha) for edge in edges]
    to_fail = [sample.more_items(-edge.side, edge.value, alpha) for edge in edges]
    ways: list[tuple[int, Literal["PASS", "FAIL"]]] = [(n, "FAIL") for n in to_fail if n]
    if None not in to_pass and any(to_pass):
        ways.append((max(filter(None, to_pass)), "PASS"))
    return min(ways) if ways else ("none", None)


def _edges(rule: Rule) -> list[_Edge]:
    margin = rule.margin or 0.0
    if rule.kind == "superiority":
        codes = (
            Reason.difference_above_zero,
            Reason.difference_below_zero,
            Reason.interval_overlaps_zero,
        )
        return [_Edge(1, 0.0, True, *codes)]
    if rule.kind == "non_inferiority":
        codes = (
            Reason.lower_bound_above_margin,
            Reason.upper_bound_below_margin,
            Reason.interval_overlaps_margin,
        )
        return [_Edge(1, -margin, False, *codes)]
    if rule.kind == "equivalence":
        codes = (
            Reason.interval_within_margins,
            Reason.interval_outside_margins,
            Reason.interval_overlaps_margins,
        )
        return [_Edge(1, -margin, True, *codes), _Edge(-1, margin, True, *codes)]
    edges = []
    overlaps = Reason.interval_overlaps_threshold
    if rule.min is not None:
        codes = (Reason.lower_bound_meets_minimum, Reason.upper_bound_below_minimum, overlaps)
        edges.append(_Edge(1, rule.min, False, *codes))
    if rule.max is not None:
        codes = (Reason.upper_bound_meets_maximum, Reason.lower_bound_above_maximum, overlaps)
        edges.append(_Edge(-1, rule.max, False, *codes))
    return edges
