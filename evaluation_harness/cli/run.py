"""The `run` command, including its trials, races and dry runs."""

from __future__ import annotations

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
from evaluation_harness.cli.score import report_scoring
from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.decisions.gate import PARTIAL_RUN
from evaluation_harness.runs.budget import Budget
from evaluation_harness.store.project import Project
from evaluation_harness.text.figures import dollars
from evaluation_harness.text.phrasing import count
from evaluation_harness.views.privacy.guard import Guard
from evaluation_harness.workflows.run_goal import GoalRun, RunOptions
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
    run_class, progress = _racing() if race else (GoalRun, TerminalProgress())
    with closing(progress):

        def prepare(project: Project) -> GoalRun:
            if limit:
                return Trial(project, goal, options, progress, limit)
            return run_class(project, goal, options, progress)

        if dry_run:
            from evaluation_harness.cli.dry_run import print_plans

            print_plans(prepare(open_project()), as_json)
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


def _racing() -> tuple[type[GoalRun], TerminalProgress]:
    """Return what runs a race and what shows it. They are imported only for `--race`."""
    from evaluation_harness.cli.race_report import RaceProgress
    from evaluation_harness.workflows.run_race import RacedGoalRun

    return RacedGoalRun, RaceProgress()


def _print_outcome(work: GoalRun, as_json: bool) -> None:
    """Print the goal's answer, then what changed or blocks, last so that it stays in sight."""
    policy, facts = work.options.policy, read_facts_with_free_scores()
    in_goal = [arm for arm in work.run_again if arm in facts.goal(work.name).boards[0].arms]
    race = {}
    if savings := work.savings:
        from evaluation_harness.cli.race_report import report_savings, savings_json

        race = {"race": savings_json(savings)}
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
