"""Check a board's arms against a release policy, and build the view of each result."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from evaluation_harness.decisions.board import Board, Bools
from evaluation_harness.decisions.gate import (
    SameRunError,
    baseline_for,
    decide_gate,
    is_relative,
    require_gateable,
)
from evaluation_harness.decisions.metrics import finite
from evaluation_harness.decisions.rules import Decision
from evaluation_harness.errors import EvhError
from evaluation_harness.store.policies import Policy, Rule
from evaluation_harness.views.goals import gate_wording
from evaluation_harness.views.goals.grade_wording import doubtful_labels
from evaluation_harness.views.goals.scored import ScoredGoal
from evaluation_harness.views.goals.shapes import (
    UNCHANGED,
    DecisionView,
    GateView,
    MeasureView,
    PolicyRecord,
    PolicyRules,
)
from evaluation_harness.views.privacy.text import Guarded, Shown, Withheld

Slice = Guarded[dict[str, str | bool]]


@dataclass(frozen=True)
class Gatekeeper:
    """A policy, with all that is needed to check a board's arms against it."""

    name: str
    policy: Policy
    board: Board
    measures: Mapping[str, MeasureView]
    rows: Mapping[str, Bools]
    """For each rule with a slice, which items are in it."""
    slices: Mapping[str, Slice]
    """Each rule's slice, as the guard shows or withholds it."""
    counts_own_exclusions: bool = True
    """Passed on to `decide_gate`. It is False only to verify a site of the first release."""

    @classmethod
    def published(cls, scored: ScoredGoal, name: str, rules: PolicyRules) -> Gatekeeper:
        """Return a gatekeeper that works from published scores alone."""
        board, every_row = scored.boards[0], np.arange(scored.boards[0].n_items)
        rows = {rule: np.isin(every_row, own) for rule, own in rules.slices.items()}
        slices = {rule.id: Shown(rule.slice) for rule in rules.policy.rules}
        return cls(name, rules.policy, board, scored.record.measures, rows, slices)

    def gate(self, arm: str, baseline: str | None) -> GateView:
        """Check an arm against the policy, or raise `EvhError` if its evidence may not be gated."""
        baseline = baseline_for(self.name, self.policy, baseline)
        require_gateable(self.policy, self.board, arm, baseline)
        return self.decide(arm, baseline)

    def gate_every_arm(
        self, baseline: str | None, gate_one: Callable[[str], GateView] | None = None
    ) -> tuple[list[GateView], dict[str, str]]:
        """Return the gate of each arm that can be gated, and the reason for each that cannot.

        An arm that cannot be compared with the baseline still gets a gate if the rules that need no
        baseline object to it, since no comparison could lift that. `gate_one` gates an arm against
        a baseline that is not on the board.
        """
        gates, not_gated = [], {}
        for arm in self.board.arms:
            try:
                gates.append(gate_one(arm) if gate_one else self.gate(arm, baseline))
            except EvhError as error:
                if gate := self._objection_without_baseline(arm):
                    gates.append(gate)
                elif self.board.arms[arm].is_raced_out and not self.board.arms[arm].stale:
                    not_gated[arm] = "A race stopped the run, and a gate needs a whole one."
                elif arm == baseline and not self.board.arms[arm].stale:
                    not_gated[arm] = "It is the baseline, which the other arms are compared with."
                elif isinstance(error, SameRunError) and is_relative(baseline):
                    not_gated[arm] = f"{UNCHANGED} `{str(baseline)[1:]}`."
                else:
                    problem = error.problem[:1].upper() + error.problem[1:]
                    not_gated[arm] = f"{problem}. {error.remedy}"
        return gates, not_gated

    def gate_without_baseline(self, arm: str) -> GateView:
        """Gate an arm by only the rules that need no baseline, and list the others as skipped."""
        own_rules = tuple(rule for rule in self.policy.rules if not rule.compares)
        lesser = replace(self, policy=self.policy.model_copy(update={"rules": own_rules}))
        skipped = [rule.id for rule in self.policy.rules if rule.compares]
        return replace(lesser.gate(arm, None), rules_skipped=skipped)

    def decide(self, arm: str, baseline: str | None) -> GateView:
        """Apply every rule to an arm, without first checking that its evidence may be gated."""
        policy = self.policy
        gate = decide_gate(
            policy,
            self.board,
            arm,
            baseline,
            self.rows,
            counts_own_exclusions=self.counts_own_exclusions,
        )
        pair = (self.board.arms[name] for name in filter(None, [arm, baseline]))
        finish = next((one.cure(policy.goal) for one in pair if one.state == "partial"), None)
        decisions = [
            self._decision(rule, decision, finish)
            for rule, decision in zip(policy.rules, gate.decisions, strict=True)
        ]
        return GateView(
            action=gate.action,
            exit_code=gate.exit_code,
            policy=self.name,
            goal=policy.goal,
            arm=arm,
            run=self.board.arms[arm].run,
            baseline=baseline,
            partial=gate.partial,
            confidence_level=policy.confidence_level,
            decisions=decisions,
            baseline_run=self.board.arms[baseline].run if baseline else None,
        )

    def _decision(self, rule: Rule, decision: Decision, finish: str | None) -> DecisionView:
        measure, where = self.measures[rule.metric], self.slices[rule.id]
        # A slice's figures count a field's value, so they are withheld if the field is.
        withheld = where if isinstance(where, Withheld) else None
        sentences = gate_wording.reasons(rule, decision)
        if withheld is None and decision.status == "INSUFFICIENT_EVIDENCE":
            sentences += gate_wording.what_would_settle(
                self.policy.goal, rule, decision, measure, finish
            )
        sentences += doubtful_labels(measure)
        observed = gate_wording.observed(rule, decision, measure)
        return DecisionView(
            rule=rule.id,
            status=decision.status,
            reason_codes=[reason.name for reason in decision.reason_codes],
            metric=Shown(decision.metric) if withheld is None else withheld,
            measure=rule.metric,
            slice=where,
            requirement=f"{measure.name} {gate_wording.requirement(rule, measure)}",
            observed=Shown(observed) if withheld is None else withheld,
            explanation=" ".join(sentences),
            more_items=decision.more_items if withheld is None else None,
            figure=Shown(finite(decision.estimate)) if withheld is None else withheld,
        )

    def _objection_without_baseline(self, arm: str) -> GateView | None:
        try:
            gate = self.gate_without_baseline(arm)
        except EvhError:
            return None
        return gate if gate.decisions and gate.action != "ALLOW" else None


def is_on_board(policy: Policy, board: Board) -> bool:
    """Whether the board has all that the policy needs.

    It does not if the policy compares with a run, such as `@main`, that the goal does not rank.
    """
    return not policy.compares or policy.baseline in (None, *board.arms)


def with_gates_recomputed(scored: ScoredGoal) -> ScoredGoal:
    """Return the goal with its gates decided again, where published scores are all they need."""

    def recomputed(one: PolicyRecord) -> PolicyRecord:
        if isinstance(one.rules, Withheld) or not is_on_board(
            one.rules.value.policy, scored.boards[0]
        ):
            return one
        keeper = Gatekeeper.published(scored, one.policy, one.rules.value)
        gates, not_gated = keeper.gate_every_arm(keeper.policy.baseline or scored.record.baseline)
        return replace(one, gates=gates, not_gated=not_gated)

    return replace(scored, gate_every_arm=lambda: list(map(recomputed, scored.policies)))
