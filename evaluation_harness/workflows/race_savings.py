"""What a race's stops have saved: the calls that a plain `run` would still make."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from evaluation_harness.decisions.race import FIRST_LOOK
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.scoring.scorer import total_cost
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.workflows.planning import Plan, estimate_cost, judge_cost
from evaluation_harness.workflows.race_entry import race_order
from evaluation_harness.workflows.score_goal import Scoring


@dataclass(frozen=True)
class Savings:
    n_stopped: int
    n_arms: int
    n_calls: int
    """The arms' calls that were never made."""
    n_in_all: int
    """Those that the same arms need without a race, made or not."""
    n_questions: int
    """The most that judges would have been asked about those answers."""
    cost_usd: float | None
    """An estimate, of both. None if any part of it is unknown."""


def savings_of(scoring: Scoring, left: Sequence[Plan], plans: Sequence[Plan]) -> Savings:
    """`left` has what the stopped arms have still to do, and `plans` all that there was."""
    evidence, n_questions = Evidence(scoring.project), 0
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
    )


def least_calls(plans: Sequence[Plan], entered: Sequence[Plan]) -> int:
    """The calls that a race makes even if it stops every entered arm at its first look."""
    entries, names = entered[0].entries if entered else [], {plan.name for plan in entered}
    first = {entries[at]["item"] for at in race_order(entries)[:FIRST_LOOK]}
    n_certain = sum(len(plan.calls) for plan in plans if plan.name not in names)
    return n_certain + sum(call.item in first for plan in entered for call in plan.calls)


def _without_retries(evidence: Evidence, plan: Plan) -> Plan:
    """A call that failed was made, so it was not saved."""
    if not (plan.is_current and plan.latest and plan.latest.errors):
        return plan
    rows = evidence.outputs(plan.latest)
    made = {(row["item"], row["replicate"]) for row in rows if row["status"] != "ABSENT"}
    return replace(plan, calls=[c for c in plan.calls if (c.item, c.replicate) not in made])
