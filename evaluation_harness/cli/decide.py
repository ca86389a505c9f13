"""The `goals` and `compare` commands. They print views, and compute nothing themselves."""

from __future__ import annotations

from typing import Any

import click

from evaluation_harness.cli.context import (
    json_option,
    open_project,
    read_facts,
    read_facts_with_free_scores,
)
from evaluation_harness.cli.goal_report import print_answer, print_in_full, print_margins
from evaluation_harness.cli.main import is_public
from evaluation_harness.cli.terminal import print_json, print_table, say
from evaluation_harness.cli.weak_spots_report import print_weak_spots
from evaluation_harness.decisions.metrics import Comparison
from evaluation_harness.store.project import Project
from evaluation_harness.text.figures import number, percent
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.goals.shapes import MeasureView
from evaluation_harness.views.serial import to_json
from evaluation_harness.views.sources.facts import Facts
from evaluation_harness.views.sources.opening import open_facts


@click.command()
@click.option("--goal", metavar="G", help="Show this goal in full.")
@json_option
def goals(goal: str | None, as_json: bool) -> None:
    """Show each goal's recommendation, or show one goal in full with every arm."""
    if goal is not None:
        print_goal(open_project(), goal, as_json, with_analysis=True)
        return
    facts = read_facts()
    names = facts.overview().goals
    if as_json:
        print_json(to_json([_in_full(facts, name) for name in names]))
    elif not names:
        say("No goals yet. Write data/goals/NAME.yaml.")
    for name in () if as_json else names:
        print_answer(facts.goal(name).view)
        say()


@click.command()
@click.argument("a")
@click.argument("b")
@click.option(
    "--goal", metavar="G", required=True, help="The goal whose dataset and measures to use."
)
@json_option
def compare(a: str, b: str, goal: str, as_json: bool) -> None:
    """Compare the arms A and B item by item. Each difference is A minus B."""
    from evaluation_harness.views.compare import compare_view

    view = compare_view(read_facts_with_free_scores(), goal, a, b)
    if as_json:
        print_json(to_json(view))
        return
    rows = []
    for name, measure in view.measures.items():
        counted = view.ranked.get(name, view.metrics[name])
        own = map(measure.show, view.figures[name])
        rows.append([measure.heading, measure.better, *own, *_difference(measure, counted)])
        if name in view.ranked and measure.type != "usage":
            bounds = measure.show_interval(view.metrics[name])
            _, *counts = _difference(measure, view.metrics[name])
            rows.append(["  as a gate counts", "", "", "", bounds, *counts])
    say(f"A is {a} and B is {b}. Intervals are {percent(view.confidence_level)}; wins are A's.")
    columns = ["Measure", "Better", "A", "B", "A − B", "p", "Wins", "Losses", "Ties", "Missing"]
    print_table(columns, rows, right=columns[2:])
    if view.ranked:
        say("An unanswered item counts as worst, as in a goal. A gate allows it any value.")
    for note in view.notes:
        say(note)


def _difference(measure: MeasureView, one: Comparison) -> list[str]:
    """Return a row's cells from `A − B` onwards. The p-value is blank where no test applies."""
    p = "" if one.p_value is None else "< 0.0001" if one.p_value < 1e-4 else number(one.p_value)
    counts = (f"{n:,}" for n in (one.wins, one.losses, one.ties, one.n_missing))
    return [measure.show_metric(one), p, *counts]


def print_goal(
    project: Project,
    name: str,
    as_json: bool,
    *,
    with_analysis: bool = False,
    more_json: dict[str, Any] | None = None,
) -> None:
    """Print a goal's recommendation and table of arms, or the whole goal as JSON.

    `with_analysis` adds the answer at other margins, and where the recommended arm fails.
    """
    facts = open_facts(project, public=is_public())
    if as_json:
        print_json(to_json(_in_full(facts, name)) | (more_json or {}))
        return
    print_in_full(facts.goal(name).view)
    if with_analysis:
        print_margins(facts.goal(name).view)
        print_weak_spots(_in_full(facts, name))


def _in_full(facts: Facts, name: str) -> GoalView:
    """Return the goal with the parts that need items' text, which a plain answer never loads."""
    from evaluation_harness.views.items.mistakes import goal_in_full

    return goal_in_full(facts, name)
