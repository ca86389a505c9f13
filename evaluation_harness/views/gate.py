"""A gate's decisions, in words."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from evaluation_harness.decisions.board import Board
from evaluation_harness.decisions.gate import Gate, decide_gate
from evaluation_harness.decisions.reasons import MEANINGS
from evaluation_harness.decisions.rules import Decision
from evaluation_harness.phrasing import count, listed
from evaluation_harness.store.policies import Policy, Rule
from evaluation_harness.views.goal_shapes import (
    DecisionView,
    GateView,
    MeasureView,
    PolicyRules,
    ScoredGoal,
)
from evaluation_harness.views.text import Guarded, Shown, Withheld
from evaluation_harness.views.wording import more_items_sentence
from evaluation_harness.workflows.gating import baseline_for, require_gateable

Slice = Guarded[dict[str, str | bool]]


def gate_view(
    name: str,
    policy: Policy,
    gate: Gate,
    board: Board,
    arms: tuple[str, str | None],
    measures: Mapping[str, MeasureView],
    slices: Mapping[str, Slice],
) -> GateView:
    """`arms` is the candidate and its baseline. `slices` has the guard's word on each rule."""
    decisions = [
        _decision(rule, decision, measures[rule.metric], slices[rule.id])
        for rule, decision in zip(policy.rules, gate.decisions, strict=True)
    ]
    return GateView(
        action=gate.action,
        exit_code=gate.exit_code,
        policy=name,
        goal=policy.goal,
        arm=arms[0],
        run=board.arms[arms[0]].run,
        baseline=arms[1],
        partial=gate.partial,
        confidence_level=policy.confidence_level,
        decisions=decisions,
    )


def gate_from_scores(
    scored: ScoredGoal, name: str, rules: PolicyRules, arm: str, baseline: str | None
) -> GateView:
    """The same gate from published scores alone."""
    board, policy = scored.boards[0], rules.policy
    baseline = baseline_for(name, policy, baseline or scored.record.baseline)
    require_gateable(policy, board, arm, baseline)
    masks = {rule: np.isin(np.arange(board.n_items), rows) for rule, rows in rules.slices.items()}
    gate = decide_gate(policy, board, arm, baseline, masks)
    slices = {rule.id: Shown(rule.slice) for rule in policy.rules}
    return gate_view(name, policy, gate, board, (arm, baseline), scored.record.measures, slices)


def _decision(rule: Rule, decision: Decision, measure: MeasureView, where: Slice) -> DecisionView:
    metric = decision.metric
    observed = "a gain of " * rule.compares + measure.show_metric(metric)
    if decision.failures is not None:
        observed = count(decision.failures, "failure")
    observed += f" on {metric.n_observed:,} of {count(metric.n_eligible, 'item')}"
    # The figures of a slice are counts of a field's value, so they go where the field goes.
    withheld = where if isinstance(where, Withheld) else None
    more_items = decision.more_items if withheld is None else None
    sentences = [MEANINGS[code] for code in decision.reason_codes]
    return DecisionView(
        rule=rule.id,
        status=decision.status,
        reason_codes=list(decision.reason_codes),
        metric=Shown(metric) if withheld is None else withheld,
        measure=rule.metric,
        slice=where,
        requirement=f"{rule.metric} {_requirement(rule)}",
        observed=Shown(observed) if withheld is None else withheld,
        explanation=" ".join([*sentences, more_items_sentence(more_items)]).strip(),
        more_items=more_items,
    )


def _requirement(rule: Rule) -> str:
    match rule.kind:
        case "threshold":
            ends = {"at least": rule.min, "at most": rule.max}
            return listed(f"{words} {end:g}" for words, end in ends.items() if end is not None)
        case "observed_count":
            return f"fails on at most {count(rule.max_failures or 0, 'item')}"
        case "superiority":
            return "better than the baseline"
        case "non_inferiority":
            return f"no more than {rule.margin:g} worse than the baseline"
        case "equivalence":
            return f"within {rule.margin:g} of the baseline"
