"""The `run` command, including its trials, races and dry runs."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from typing import Any

import click

from evaluation_harness.cli.context import (
    json_option,
    open_project,
    read_facts_with_free_scores,
    writing,
)
from evaluation_harness.cli.decide import print_goal
from evaluation_harness.cli.main import is_public
from evaluation_harness.cli.process import note_abandoned_calls
from evaluation_harness.cli.progress import TerminalProgress
from evaluation_harness.cli.race_report import RaceProgress, report_savings, savings_json
from evaluation_harness.cli.score import report_scoring
from evaluation_harness.cli.terminal import print_json, print_table, say, warn
from evaluation_harness.decisions.gate import PARTIAL_RUN
from evaluation_harness.decisions.race import FIRST_LOOK, looks
from evaluation_harness.runs.budget import Budget
from evaluation_harness.scoring.scorer import total_cost
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.project import Project
from evaluation_harness.text.figures import dollars
from evaluation_harness.text.phrasing import count, some_of
from evaluation_harness.views.privacy.guard import Guard
from evaluation_harness.workflows.planning import (
    Plan,
    chat_cost,
    estimate_cost,
    judge_cost,
    new_pairs,
)
from evaluation_harness.workflows.race_entry import NO_RACE
from evaluation_harness.workflows.race_savings import calls_if_stops_hold, least_calls
from evaluation_harness.workflows.run_goal import GoalRun, RunOptions
from evaluation_harness.workflows.run_race import RacedGoalRun
from evaluation_harness.workflows.trial import Trial, Tried

INTERRUPTED = 130


@click.command()
@click.option("--goal", metavar="G", required=True, help="The goal.")
@click.option(
    "--arm",
    "arms",
    metavar="A",
    multiple=True,
    help="Run only this arm. Accepts a glob. Repeatable.",
)
@click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(min=1),
    help="Run a trial on N items. A trial decides nothing.",
)
@click.option(
    "--race", is_flag=True, help="Stop calling an arm once it is shown that it cannot win."
)
@click.option(
    "--policy", metavar="P", help="Gate the arms with the policy P, and exit with the gate's code."
)
@click.option(
    "--fresh", is_flag=True, help="Call the arms again instead of reusing stored outputs."
)
@click.option(
    "--dry-run", is_flag=True, help="Count the calls and estimate their cost, without making them."
)
@click.option(
    "--max-cost",
    metavar="USD",
    type=click.FloatRange(min=0),
    help="Stop before spending more than this many dollars.",
)
@click.option(
    "--concurrency",
    metavar="N",
    type=click.IntRange(1, 1024),
    help="How many calls to make at once, overriding each arm's own setting.",
)
@click.option(
    "--scheduler", metavar="ADDRESS", help="Make the calls on the Dask cluster at this address."
)
@json_option
def run(
    goal: str, limit: int | None, race: bool, dry_run: bool, as_json: bool, **flags: Any
) -> None:
    """Run a goal's arms, score their outputs, and print the recommendation.

    Only the calls that are missing or that failed are made. If the command is interrupted or
    killed, run it again to continue from where it stopped.
    """
    if race and limit:
        raise click.UsageError(
            "A trial decides nothing, so --limit cannot go with --race. Leave out one of the two."
        )
    options, context = RunOptions(**flags), click.get_current_context()
    tried: dict[str, Tried] = {}
    with closing(RaceProgress() if race else TerminalProgress()) as progress:

        def prepare(project: Project) -> GoalRun:
            if limit:
                return Trial(project, goal, options, progress, limit)
            return (RacedGoalRun if race else GoalRun)(project, goal, options, progress)

        if dry_run:
            _print_plans(prepare(open_project()), as_json)
            return
        with writing() as project:
            work = prepare(project)
            try:
                if isinstance(work, Trial):
                    tried = work.try_arms()
                else:
                    work.run()
            except KeyboardInterrupt:
                progress.note(
                    "Interrupted. What was finished is kept: repeat the command to go on."
                )
                context.exit(PARTIAL_RUN if options.policy else INTERRUPTED)
            finally:
                if work.has_abandoned_calls:
                    note_abandoned_calls()
    report_scoring(work.scoring.summary)
    _report_spending(work.budget)
    if isinstance(work, Trial):
        # Loaded when needed, as are the diff and the gates: each adds to every run's start-up.
        from evaluation_harness.cli.trial_report import print_trial

        print_trial(work, tried, Guard(project, public=is_public()), as_json)
    else:
        _print_outcome(work, as_json)


def _print_outcome(work: GoalRun, as_json: bool) -> None:
    """Print the goal's answer, then what changed or blocks, last so that it stays in sight."""
    policy, facts = work.options.policy, read_facts_with_free_scores()
    in_goal = [arm for arm in work.run_again if arm in facts.goal(work.name).boards[0].arms]
    savings = work.savings if isinstance(work, RacedGoalRun) else None
    race = {"race": savings_json(savings)} if savings else {}
    if not policy:
        print_goal(work.project, work.name, as_json, more_json=race)
    if in_goal:
        from evaluation_harness.cli.diff import report_changes

        report_changes(facts, work.name, in_goal, warn if as_json else say)
        if policy and not as_json:
            say()
    if savings:
        report_savings(savings, work.name)
    if policy:
        from evaluation_harness.cli.gate import print_gates

        code = print_gates(facts, policy, work.gated(), as_json, work.not_gated, more_json=race)
        # After an unfinished --fresh, the gates have read runs that were due to be replaced.
        click.get_current_context().exit(code or (PARTIAL_RUN if work.is_left_unrefreshed() else 0))


def _report_spending(budget: Budget) -> None:
    if budget.spent_usd:
        warn(f"These calls reported a cost of {dollars(budget.spent_usd)}.")
    if budget.has_stopped:
        warn("Stopped at --max-cost. What was paid for is kept: repeat the command to go on.")
    if budget.cap_usd is not None and budget.n_unpriced:
        warn(f"{count(budget.n_unpriced, 'call')} reported no cost, which --max-cost cannot count.")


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


def _print_plans(work: GoalRun, as_json: bool) -> None:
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
