"""The `inspect` command, which shows a goal's items with each arm's outputs and scores."""

from __future__ import annotations

from typing import Any

import click

from evaluation_harness.cli.context import json_option, read_facts_with_free_scores
from evaluation_harness.cli.item_report import brief_item, whole_item
from evaluation_harness.cli.terminal import brief, print_json, print_table, say
from evaluation_harness.text.phrasing import count, evh_command
from evaluation_harness.views.goals.arm_figures import SliceArm
from evaluation_harness.views.goals.shapes import GoalRecord
from evaluation_harness.views.items.inspect import InspectView, ItemQuery, inspect_view, is_hidden
from evaluation_harness.views.privacy.text import Shown
from evaluation_harness.views.serial import to_json
from evaluation_harness.views.sources.facts import arms_named

ITEMS_SHOWN = 20


@click.command()
@click.option("--goal", metavar="G", required=True, help="The goal.")
@click.option(
    "--dataset-id",
    "dataset",
    metavar="D",
    help="Show one of the goal's `also_on` datasets instead of its deciding dataset.",
)
@click.option(
    "--reference-id",
    "reference",
    metavar="silver/N",
    help="Show the scores against this silver reference instead of gold.",
)
@click.option(
    "--item", metavar="ID", help="Show one item in full, with every answer, reason and transcript."
)
@click.option(
    "--where", metavar="F:V", multiple=True, help="Only items whose field F has the value V."
)
@click.option("--by", metavar="F", help="Show each arm's figures for each value of the field F.")
@click.option(
    "--disagree",
    is_flag=True,
    help="Only items on which arms differ in their outputs or their scores on the primary measure.",
)
@click.option(
    "--inconsistent",
    is_flag=True,
    help="Only items on which one arm's replicates score differently on the primary "
    "measure, such as those that pass only some of the time.",
)
@click.option("--failed", is_flag=True, help="Only items with a failed call or a missing score.")
@click.option(
    "--arm",
    "arms",
    metavar="ARM[@RUN]",
    multiple=True,
    help="Only this arm or run. Accepts a glob. Repeatable.",
)
@click.option(
    "--limit",
    type=click.IntRange(0),
    help=f"Show at most this many items.  [default: {ITEMS_SHOWN}; with --json, all]",
)
@click.option("--offset", type=click.IntRange(0), default=0, help="Skip this many items first.")
@json_option
def inspect(goal: str, as_json: bool, **flags: Any) -> None:
    """Show a goal's items, with each arm's output and scores beside the expected answer."""
    if flags["limit"] is None and (flags["by"] or not as_json):
        flags["limit"] = 0 if flags["by"] else ITEMS_SHOWN
    facts = read_facts_with_free_scores()
    query = ItemQuery(**flags)
    view = inspect_view(facts, goal, query)
    if as_json:
        print_json(to_json(view))
        return
    record = facts.goal(goal, arms_named(facts, goal, query.arms)).record
    report = brief_item if query.item is None else whole_item
    for item in view.items:
        click.echo("\n".join(report(item, record.measures)) + "\n")
    if view.groups:
        _print_groups(view, record)
    for arm, why in view.left_out.items():
        say(f"{arm} is not shown. {why}")
    if is_hidden(facts, view.dataset):
        say(f"The dataset {view.dataset} is hidden: its figures are published, and never its text.")
    elif any(not isinstance(item.item, Shown) for item in view.items):
        say("An unnamed item is hidden, or has scores that would give its withheld text away.")
    if query.item is None or not view.items:
        _print_count(view, query)


def _print_count(view: InspectView, query: ItemQuery) -> None:
    end = view.offset + len(view.items)
    is_part = 0 < len(view.items) < view.n_matching
    shown = f"; showing {view.offset + 1:,} to {end:,}" if is_part else ""
    more = f" `--offset {end}` shows the next." if is_part and end < view.n_matching else ""
    matching = f"{view.n_matching:,} of {count(view.n_items, 'item')} of {view.dataset}"
    say(f"{matching} match{shown}.{more}")
    if ids := [item.item.value for item in view.items if isinstance(item.item, Shown)]:
        board = [("--dataset-id", query.dataset), ("--reference-id", query.reference)]
        flags = [*board, *(("--arm", arm) for arm in query.arms), ("--item", ids[0])]
        words = [word for flag, value in flags if value is not None for word in (flag, value)]
        say(f"To read an item whole: {evh_command('inspect', '--goal', view.goal, *words)}")


def _part_reached(arm: SliceArm, record: GoalRecord) -> str:
    own = arm.metrics.get(record.primary)
    if own is None or "not_reached" not in own.exclusions:
        return ""
    return f" (stopped; on {count(own.n_eligible, 'item')})"


def _print_groups(view: InspectView, record: GoalRecord) -> None:
    names = [name for name, measure in record.measures.items() if measure.type != "usage"]
    rows = [
        [
            brief(group.value),
            f"{group.n_items:,}",
            arm.arm + _part_reached(arm, record),
            *(
                record.measures[n].show_metric(arm.figures[n]) if n in arm.figures else ""
                for n in names
            ),
        ]
        for group in view.groups
        for arm in group.arms
    ]
    print_table([view.groups[0].field, "Items", "Arm", *names], rows, right=["Items"])
