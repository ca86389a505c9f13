"""The `history` command, which shows each arm's figures over time.

It prints a view, and computes nothing itself.
"""

from __future__ import annotations

import click

from evaluation_harness.cli.context import json_option, read_facts_with_free_scores
from evaluation_harness.cli.terminal import print_json, print_table, say, warn
from evaluation_harness.text.phrasing import count, evh_command, some_of
from evaluation_harness.views.goals.shapes import GoalRecord
from evaluation_harness.views.history import wording
from evaluation_harness.views.history.shapes import History, HistoryRun
from evaluation_harness.views.serial import to_json
from evaluation_harness.views.sources.facts import require_history

_COST = "cost_usd"


@click.command()
@click.option(
    "--goal", metavar="G", required=True, help="The goal whose dataset and measures to use."
)
@click.option(
    "--arm",
    "arms",
    metavar="A",
    multiple=True,
    help="Show only this arm, even if it has left the goal. Accepts a glob. Repeatable.",
)
@json_option
def history(goal: str, arms: tuple[str, ...], as_json: bool) -> None:
    """Show every complete run of a goal's arms, oldest first, with its figures and what changed.

    Earlier runs are scored by the current measures wherever that costs nothing. No judge is called,
    and nothing is written.
    """
    facts = read_facts_with_free_scores()
    found, record = require_history(facts, goal, arms), facts.goal(goal).record
    if as_json:
        print_json(to_json(found.runs))
    elif found.runs:
        _print_runs(found, record)
    for note in _notes(found, record):
        (warn if as_json else say)(note)


def _print_runs(found: History, record: GoalRecord) -> None:
    primary = record.measures[record.primary]
    # Latency and tokens are left to `--json`, so that a row fits a terminal.
    is_priced = any(_has(run, _COST) for run in found.runs)
    others = [
        one
        for name, one in record.measures.items()
        if one is not primary and (one.type != "usage" or (name == _COST and is_priced))
    ]
    rows = (
        [
            run.arm,
            run.run,
            " ".join(filter(None, [(run.commit or "")[:8], "dirty" if run.dirty else ""])),
            primary.show_metric(run.figures[record.primary]) if _has(run, record.primary) else "–",
            *(
                one.show_figure(run.figures[one.measure]) if _has(run, one.measure) else "–"
                for one in others
            ),
            _changed(run, record.primary),
        ]
        for run in found.runs
    )
    titles = [one.heading for one in (primary, *others)]
    columns = ["Arm", "Run", "Commit", *titles, "Changed"]
    print_table(columns, rows, right=titles, unbroken=["Run", primary.heading])
    say(f"{count(len(found.runs), 'whole run')} on {found.dataset}, oldest first.")
    if any(one.unanswered for run in found.runs for one in run.figures.values()):
        say("An item that a run left unanswered counts as worst, in every column.")


def _has(run: HistoryRun, measure: str) -> bool:
    return measure in run.figures and run.figures[measure].estimate is not None


def _changed(run: HistoryRun, primary: str) -> str:
    """Return a run's "Changed" cell, such as `[current, 2 failed] prompts/a.txt`."""
    gaps = run.figures[primary].gaps_in_words if primary in run.figures else ""
    marks = ["current" * run.current, "imported" * bool(run.imported_from), gaps]
    said = ", ".join(filter(None, marks))
    return f"[{said}] " * bool(said) + run.change.value


def _notes(found: History, record: GoalRecord) -> list[str]:
    notes = wording.unscored_notes(found.goal, found.runs, record.measures)
    if idle := [arm for arm, runs in found.by_arm().items() if not runs]:
        notes.append(f"No whole run on {found.dataset}: {some_of(idle)}.")
    if not found.runs:
        notes.append(f"To make one, run {evh_command('run', '--goal', found.goal)}.")
    return notes + wording.stale_notes(found) + wording.left_out_notes(found)
