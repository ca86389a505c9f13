"""Count what a race saves: the calls that a plain `run` would make for the stopped arms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from evaluation_harness.decisions.race import FIRST_LOOK, Stop
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.scoring.scorer import total_cost
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.workflows.planning import Plan, estimate_cost, judge_cost
from evaluation_harness.workflows.race_entry import race_order
from evaluation_harness.workflows.score_goal import Scoring


@dataclass(frozen=True)
class Savings:
    """The calls and cost that a race's stops avoided."""

    n_stopped: int
    n_arms: int
    n_calls: int
    """How many calls to the arms were never made."""
    n_in_all: int
    """How many calls the same arms need without a race, whether they were made or not."""
    n_questions: int
    """The most questions that judges would have been asked about the answers never made."""
    cost_usd: float | None
    """The estimated cost of those calls and questions, or None if any part of it is unknown.

    It is an upper bound if there are questions.
    """
    is_new: bool
    """Whether this command made any of the stops."""
    nearly_whole: dict[str, int]
    """The calls needed to finish each stopped arm that has most of its other outputs stored."""


def savings_of(
    scoring: Scoring, left: Sequence[Plan], plans: Sequence[Plan], *, is_new: bool
) -> Savings:
    """Work out a race's savings.

    `left` holds the plans for what the stopped arms still have to do, and `plans` all the plans
    made before the race.
    """
    evidence, n_questions = Evidence(scoring.project), 0
    nearly_whole = {plan.name: len(plan.calls) for plan in left if _is_nearly_whole(evidence, plan)}
    left = [_without_retries(evidence, plan) for plan in left]
    calls = [call for plan in left for call in plan.calls]
    costs = [estimate_cost(evidence, plan)[0] for plan in left]
    for name, judge in scoring.goal.measures.items():
        if isinstance(judge, Judge) and calls:
            questions, spent = calls * (1 + judge.compares), scoring.summary.judges[name]
            n_questions += len(questions)
            if spent.n_paid and spent.cost_usd is not None:
                costs.append(spent.cost_usd / spent.n_paid * len(questions))
            else:
                costs.append(judge_cost(judge, questions))
    return Savings(
        n_stopped=len({plan.name for plan in left}),
        n_arms=len({plan.name for plan in plans}),
        n_calls=len(calls),
        n_in_all=sum(plan.n_answers for plan in plans if not plan.arm.system.recorded),
        n_questions=n_questions,
        cost_usd=total_cost(costs),
        is_new=is_new,
        nearly_whole=nearly_whole,
    )


def least_calls(plans: Sequence[Plan], entered: Sequence[Plan]) -> int:
    """Count the calls that a race makes even if it stops every entered arm at its first look."""
    names = {plan.name for plan in entered}
    first = _first_items(entered[0], FIRST_LOOK) if entered else set()
    n_certain = sum(len(plan.calls) for plan in plans if plan.name not in names)
    return n_certain + sum(call.item in first for plan in entered for call in plan.calls)


def calls_if_stops_hold(plans: Sequence[Plan], stops: Mapping[str, Stop], dataset: str) -> int:
    """Count the most calls that a race makes if these arms stay stopped, including retries."""
    n_calls = sum(len(plan.calls) for plan in plans if plan.name not in stops)
    for plan in plans:
        if plan.name in stops and plan.items.dataset.dataset == dataset:
            first = _first_items(plan, stops[plan.name].n_items)
            n_calls += sum(call.item in first for call in plan.calls)
    return n_calls


def _first_items(plan: Plan, n_items: int) -> set[str]:
    return set(plan.turns(race_order(plan.entries)[:n_items]))


def _is_nearly_whole(evidence: Evidence, plan: Plan) -> bool:
    """Whether most of what a stopped run lacks is stored, as after a dataset's new version."""
    if not (plan.latest and plan.latest.is_raced_out):
        return False
    n_reached = len(evidence.numbers(plan.latest).order or ()) * plan.arm.replicates
    return 2 * len(plan.calls) < plan.n_answers - n_reached


def _without_retries(evidence: Evidence, plan: Plan) -> Plan:
    """Remove from the plan the calls that failed earlier, since they were made and not saved."""
    if not (plan.is_current and plan.latest and plan.latest.errors):
        return plan
    rows = evidence.outputs(plan.latest)
    made = {(row["item"], row["replicate"]) for row in rows if row["status"] != "ABSENT"}
    return replace(plan, calls=[c for c in plan.calls if (c.item, c.replicate) not in made])
