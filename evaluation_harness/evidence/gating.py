"""Read a policy, check that it fits its goal, and apply it to stored runs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evaluation_harness.decisions.board import OBSERVED, Board, Bools, Scale
from evaluation_harness.decisions.gate import (
    Gate,
    baseline_for,
    decide_gate,
    is_relative,
    require_gateable,
)
from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.boards import named_runs_board
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.evidence.scales import scales_of
from evaluation_harness.store.conditions import matches
from evaluation_harness.store.content import read_entries
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.goals import GOALS, USAGE, Goal
from evaluation_harness.store.policies import POLICIES, Policy, range_faults
from evaluation_harness.store.project import Project
from evaluation_harness.text.spelling import suggest


@dataclass(frozen=True)
class Gating:
    """A policy that has been checked against its goal and is ready to gate arms."""

    evidence: Evidence
    name: str
    policy: Policy
    goal: Goal
    dataset: Dataset

    @classmethod
    def read(cls, evidence: Evidence, name: str) -> Gating:
        policy = _read_policy(evidence.project, name)
        goal = evidence.goal(policy.goal)
        gating = cls(evidence, name, policy, goal, evidence.dataset(goal.dataset))
        gating.check(None)
        if policy.baseline and "@" not in policy.baseline and not evidence.knows(policy.baseline):
            unknown = evidence.unknown(policy.baseline, goal.dataset)
            raise POLICIES.blame(evidence.project, name, unknown, "baseline")
        return gating

    def baseline(self, named: str | None = None) -> str | None:
        """Return the baseline: the one `named`, else the policy's, else the goal's.

        Return None if no rule compares.
        """
        written = named or self.policy.baseline or self.goal.baseline
        return baseline_for(self.name, self.policy, written)

    def baseline_of(self, arm: str, named: str | None = None) -> str | None:
        """Return the baseline for one arm, with a relative one such as `@main` as `ARM@main`."""
        baseline = self.baseline(named)
        own = self.evidence.arm_and_version(arm)[0]
        return f"{own}{baseline}" if is_relative(baseline) else baseline

    def slices(self) -> dict[str, Bools]:
        """Return a mask of the items in each sliced rule's slice, by the rule's id."""
        sliced = [rule for rule in self.policy.rules if rule.slice]
        entries = read_entries(self.evidence.project, self.dataset) if sliced else []
        wanted = {rule.id: {key: [value] for key, value in rule.slice.items()} for rule in sliced}
        return {
            rule: np.array([matches(entry["fields"], values) for entry in entries], dtype=bool)
            for rule, values in wanted.items()
        }

    def board(self, *arms: str) -> Board:
        return named_runs_board(self.evidence, self.policy.goal, self.goal, arms)

    def decide(self, arm: str, baseline: str | None) -> Gate:
        """Gate the arm's stored run, refusing evidence that is stale or missing."""
        board = self.board(*filter(None, [arm, baseline]))
        self.check(board)
        require_gateable(self.policy, board, arm, baseline)
        return decide_gate(self.policy, board, arm, baseline, self.slices())

    def check(self, board: Board | None) -> None:
        """Raise if a rule cannot apply to the goal or its dataset.

        Pass a board where there is one, since only its scores show whether a Python measure returns
        nothing but true and false, and so what its range is.
        """
        for index, key, error in rule_faults(self.policy, self.goal, self.dataset, board):
            raise POLICIES.blame(self.evidence.project, self.name, error, "rules", index, key)


def rule_faults(
    policy: Policy, goal: Goal, dataset: Dataset | None, board: Board | None = None
) -> Iterator[tuple[int, str, EvhError]]:
    """Yield what keeps a policy's rules from applying: a rule's index, its key and the error.

    The gate and `evh validate` both use this. Without a dataset, slices are not checked.
    """
    metrics = (rule.metric for rule in policy.rules)
    scales = board.scales if board else scales_of(goal.gated_on(metrics))
    for index, rule in enumerate(policy.rules):
        if not (scale := scales.get(rule.metric)):
            problem = f"the goal `{policy.goal}` has no measure `{rule.metric}`"
            yield index, "metric", EvhError(problem, suggest(rule.metric, [*goal.measures, *USAGE]))
        ends = scale.ends if scale and scale.pass_fail else goal.range_of(rule.metric)
        for key, fault in range_faults(rule, ends):
            yield index, key, EvhError(f"`{key}` of the rule `{rule.id}`: {fault}")
        for field in rule.slice:
            if dataset and field not in dataset.fields:
                problem = f"the dataset `{dataset.dataset}` has no field `{field}`"
                yield index, "slice", EvhError(problem, suggest(field, dataset.fields))
        counts_failures = rule.kind == "observed_count"
        if counts_failures and scale and not _may_be_pass_fail(goal, rule.metric, scale, board):
            problem = (
                f"the rule `{rule.id}` counts failures, and `{rule.metric}` is not pass or fail"
            )
            remedy = "Use a threshold, or mark an imported measure `pass_fail: true`."
            yield index, "kind", EvhError(problem, remedy)


def policies_of(evidence: Evidence, goal: str) -> list[Gating]:
    """Return the goal's policies. A faulty one raises, since it might have blocked the answer."""
    project = evidence.project
    own = [name for name in POLICIES.names(project) if _read_policy(project, name).goal == goal]
    return [Gating.read(evidence, name) for name in own]


def _read_policy(project: Project, name: str) -> Policy:
    policy = POLICIES.read(project, name)
    try:
        GOALS.path(project, policy.goal)
    except EvhError as error:
        raise POLICIES.blame(project, name, error, "goal") from None
    return policy


def _may_be_pass_fail(goal: Goal, name: str, scale: Scale, board: Board | None) -> bool:
    """Return whether a measure is pass or fail, or has yet to give the scores that would show."""
    measure = goal.measures.get(name)
    if scale.pass_fail or not measure or measure.is_pass_fail is not None:
        return scale.pass_fail
    return not (board and any(_has_scores(board, arm, name) for arm in board.arms))


def _has_scores(board: Board, arm: str, measure: str) -> bool:
    column = board.column(arm, measure)
    return column is not None and bool((column.gaps == OBSERVED).any())
