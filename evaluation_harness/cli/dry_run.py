"""Prints what `run --dry-run` reports: the calls that a run would make, and their cost."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from evaluation_harness.cli.terminal import print_json, print_table, say
from evaluation_harness.decisions.race import FIRST_LOOK, looks
from evaluation_harness.scoring.scorer import total_cost
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.text.figures import dollars
from evaluation_harness.text.phrasing import count, some_of
from evaluation_harness.workflows.planning import (
    Plan,
    chat_cost,
    estimate_cost,
    judge_cost,
    new_pairs,
)
from evaluation_harness.workflows.race_entry import NO_RACE
from evaluation_harness.workflows.race_savings import calls_if_stops_hold, least_calls
from evaluation_harness.workflows.run_goal import GoalRun
from evaluation_harness.workflows.run_race import RacedGoalRun
from evaluation_harness.workflows.trial import Trial


def _judge_plan(work: GoalRun, name: str, judge: Judge, plans: Sequence[Plan]) -> dict[str, Any]:
    """Estimate a judge's calls and their cost, for --dry-run.

    A judge grades each new output, and each stored one that has no current verdict.
    """
    calls = [call for plan in plans for call in plan.calls]
    if judge.compares:
        calls = 2 * new_pairs(work.evidence, work.goal, work.arms, plans)
    stored = [] if isinstance(work, Trial) else work.scoring.questions_to_ask(name, work.arms)
    costs = [
        judge_cost(judge, calls) if calls else 0.0,
        chat_cost(judge.chat, list(map(len, stored))) if stored else 0.0,
    ]
    return {
        "measure": name,
        "calls": len(calls) + len(stored),
        "estimated_cost_usd": total_cost(costs),
    }


def print_plans(work: GoalRun, as_json: bool) -> None:
    rows: list[dict[str, Any]] = []
    plans = work.plans()
    for plan in plans:
        cost, basis = estimate_cost(work.evidence, plan)
        dataset = plan.items.dataset
        rows.append(
            {
                "arm": plan.name,
                "dataset": dataset.dataset,
                "calls": len(plan.calls),
                "reused": plan.n_answers - len(plan.calls),
                "estimated_cost_usd": cost,
                "basis": basis,
            }
        )
    calls = [call for plan in plans for call in plan.calls]
    judges = [
        _judge_plan(work, name, judge, plans)
        for name, judge in work.goal.measures.items()
        if isinstance(judge, Judge)
    ]
    costs: list[Any] = [row["estimated_cost_usd"] for row in (*rows, *judges)]
    total = total_cost(costs)
    race = _race_plan(work, plans) if isinstance(work, RacedGoalRun) else None
    if as_json:
        found = {"calls": len(calls), "estimated_cost_usd": total, "arms": rows, "judges": judges}
        print_json(found | ({"race": race} if race else {}))
        return
    print_table(
        ["Arm", "Dataset", "Calls", "Reused", "Cost", "Estimated"],
        [
            [*list(row.values())[:4], dollars(row["estimated_cost_usd"]), row["basis"]]
            for row in rows
        ],
        right=["Calls", "Reused", "Cost"],
    )
    for judge, cost in zip(judges, costs[len(rows) :], strict=True):
        task = f"{count(judge['calls'], 'output')} to grade"
        if judge["measure"] in work.goal.preferences:
            task = (
                f"about {count(judge['calls'], 'question')} to answer, two for each pair of outputs"
            )
        say(f"The judge `{judge['measure']}` has {task}. Cost: {dollars(cost)}.")
    say(f"{count(len(calls), 'call')} to make; estimated cost: {dollars(total)}. Nothing was run.")
    if race and race["obstacle"]:
        say(NO_RACE.format(race["obstacle"]))
    elif race and race["arms"]:
        say(
            f"That is the most. The race may stop {count(len(race['arms']), 'arm')}, each after "
            f"{FIRST_LOOK} items at the soonest, so it makes at least "
            f"{count(race['least_calls'], 'call')}."
        )
    if race and (held := race["stay_stopped"]):
        say(
            f"Unless a stop lapses, {some_of(held)} {'stay' if held[1:] else 'stays'} stopped, so "
            f"the race is likely to make no more than {count(race['likely_calls'], 'call')}."
        )


def _race_plan(work: RacedGoalRun, plans: Sequence[Plan]) -> dict[str, Any]:
    entered, n_items = work.entered(plans), work.evidence.dataset(work.goal.dataset).n_items
    held = work.held_stops()
    return {
        "obstacle": work.obstacle,
        "looks": [] if work.obstacle else looks(n_items),
        "arms": [plan.name for plan in entered],
        "least_calls": least_calls(plans, entered),
        "stay_stopped": sorted(held),
        "likely_calls": calls_if_stops_hold(plans, held, work.goal.dataset),
    }
