"""Decide a whole policy for one arm: each rule, each family, and the action and exit code."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from evaluation_harness.decisions.board import CODE, FIRST_EXCLUDED, OBSERVED, Board, Bools
from evaluation_harness.decisions.reasons import Reason
from evaluation_harness.decisions.rules import Decision, decide_rule
from evaluation_harness.errors import EvhError
from evaluation_harness.stats.holm import holm
from evaluation_harness.store.policies import Policy, Rule, State
from evaluation_harness.text.phrasing import evh_command

Action = Literal["ALLOW", "WARN", "BLOCK"]

PARTIAL_RUN = 5
# In order of precedence.
_EXIT_CODES: dict[State | Literal["PARTIAL"], int] = {
    "FAIL": 1,
    "PARTIAL": PARTIAL_RUN,
    "MANUAL_REVIEW": 4,
    "INSUFFICIENT_EVIDENCE": 3,
}


class SameRunError(EvhError):
    """Raised when an arm and its baseline turn out to be the same run."""


@dataclass(frozen=True)
class Gate:
    """The result of holding one arm to a policy, with the decision on each rule."""

    action: Action
    exit_code: int
    partial: bool
    decisions: tuple[Decision, ...]


def decide_gate(
    policy: Policy,
    board: Board,
    arm: str,
    baseline: str | None,
    slices: Mapping[str, Bools],
    *,
    counts_own_exclusions: bool = True,
) -> Gate:
    """Decide every rule of the policy for the arm, and combine them into one action.

    `slices` selects the items of each rule that names a slice, by the rule's id.
    """
    pair = [arm, baseline] if baseline and policy.compares else [arm]
    decisions = [
        decide_rule(rule, policy, board, pair if rule.compares else [arm], slices.get(rule.id))
        for rule in policy.rules
    ]
    if counts_own_exclusions and baseline:
        decisions = [
            _with_own_exclusions(one, rule, policy, board, pair, slices.get(rule.id))
            for rule, one in zip(policy.rules, decisions, strict=True)
        ]
    decisions = _corrected(policy, decisions)
    partial = any(board.arms[name].state == "partial" for name in pair)
    states = {decision.status for decision in decisions}
    blocking: set[str] = {*states.intersection(policy.block_on)}
    if partial and policy.block_on_partial_run:
        blocking.add("PARTIAL")
    exit_code = next((code for cause, code in _EXIT_CODES.items() if cause in blocking), 0)
    action: Action = "BLOCK" if blocking else "WARN" if states & {*policy.warn_on} else "ALLOW"
    return Gate(action, exit_code, partial, tuple(decisions))


def worst_exit_code(codes: Iterable[int]) -> int:
    """Return the exit code that takes precedence among those of several gates."""
    found = set(codes)
    return next((code for code in _EXIT_CODES.values() if code in found), 0)


def is_relative(baseline: str | None) -> bool:
    """Whether a baseline such as `@main` stands for each arm's own earlier run."""
    return baseline is not None and baseline.startswith("@")


def baseline_for(name: str, policy: Policy, baseline: str | None) -> str | None:
    """Return the baseline if the policy compares, and otherwise None. Raise if it lacks one."""
    if policy.compares and not baseline:
        raise EvhError(
            f"the policy `{name}` compares with a baseline, and none is named",
            "Pass `--baseline ARM`, or give the goal a `baseline`.",
        )
    return baseline if policy.compares else None


def require_gateable(policy: Policy, board: Board, arm: str, baseline: str | None) -> None:
    """Refuse to gate on old evidence, or to compare a run with itself."""
    if baseline and board.arms[arm].run and board.arms[arm].run == board.arms[baseline].run:
        # An arm that was edited and not yet run must not pass for one that has not changed.
        if baseline != arm:
            require_current(board, arm, policy.goal, [], False)
        previous = f"{arm.removesuffix(f'@{board.arms[arm].run}')}@previous"
        raise SameRunError(
            f"`{arm}` is its own baseline here, and a run compared with itself shows nothing",
            f"`{baseline}` names the same run. " * (baseline != arm)
            + f"To hold it to its earlier run, pass `--baseline {shlex.quote(previous)}`.",
        )
    require_current(board, arm, policy.goal, [rule.metric for rule in policy.rules], False)
    for name in filter(None, [arm, baseline]):
        if board.arms[name].is_raced_out:
            finish = evh_command("run", "--goal", policy.goal, "--arm", name)
            raise EvhError(
                f"a race stopped the run of `{name}`, and a gate needs a whole one",
                "Name a whole run." if "@" in name else f"To finish it, run {finish}.",
            )
    if baseline:
        # Naming an old run as the baseline is how a change is held to the last release.
        compared = [rule.metric for rule in policy.rules if rule.compares]
        require_current(board, baseline, policy.goal, compared, may_be_stale=True)


def require_current(
    board: Board, arm: str, goal: str, measures: list[str], may_be_stale: bool
) -> None:
    """Raise, with the remedy, unless the arm has a current run with scores for these measures."""
    board_arm = board.arms[arm]
    if board_arm.run is None:
        raise EvhError(f"`{arm}` has no run", board_arm.cure(goal))
    if board_arm.stale and not (may_be_stale and board_arm.is_old_by_choice):
        raise EvhError(f"the run of `{arm}` is stale: {board_arm.stale}", board_arm.cure(goal))
    for measure in measures:
        if board.column(arm, measure) is None:
            raise EvhError(
                f"the `{measure}` scores of `{arm}` are stale, or were never made",
                f"Run {evh_command('rescore', '--goal', goal, '--arm', arm)}.",
            )


def _with_own_exclusions(
    decision: Decision,
    rule: Rule,
    policy: Policy,
    board: Board,
    pair: list[str],
    kept: Bools | None,
) -> Decision:
    """Decide a passed comparison again, with the items that only this arm excluded as missing.

    A comparison must not pass because the arm declined the items that it would have lost.
    """
    if not rule.compares or decision.status != "PASS":
        return decision
    key, arm = board.scales[rule.metric].column, board.arms[pair[0]]
    ours, theirs = (board.arms[name].columns[key] for name in pair)
    applies = (theirs.gaps == OBSERVED).any(axis=1) & (theirs.gaps < FIRST_EXCLUDED).all(axis=1)
    declined = (ours.gaps == CODE["not_applicable"]) & applies[:, None]
    if not declined.any():
        return decision
    arm = replace(arm, columns={**arm.columns, key: ours.without(declined, "absent")})
    strict = decide_rule(
        rule, policy, replace(board, arms={**board.arms, pair[0]: arm}), pair, kept
    )
    if strict.status == "PASS":
        return decision
    return replace(
        strict, reason_codes=(*strict.reason_codes, Reason.exclusions_could_change_outcome)
    )


def _corrected(policy: Policy, decisions: list[Decision]) -> list[Decision]:
    """Apply Holm's correction to each family of rules, withholding the results that fail it.

    It uses two-sided p-values, so that a family's passes and failures all hold together.
    """
    counts = {rule.id for rule in policy.rules if rule.kind == "observed_count"}
    withheld = set()
    for family in policy.families:
        # A count is no test, so it neither needs the correction nor adds to it.
        members = [one for one in decisions if one.rule in family.rules and one.rule not in counts]
        p_values = [1.0 if one.p_value is None else one.p_value for one in members]
        stands = holm(p_values, 1 - policy.confidence_level)
        withheld |= {
            one.rule
            for one, kept in zip(members, stands, strict=True)
            if one.p_value is not None and not kept
        }
    return [
        replace(
            one, status="INSUFFICIENT_EVIDENCE", reason_codes=(Reason.family_correction_withheld,)
        )
        if one.rule in withheld
        else one
        for one in decisions
    ]
