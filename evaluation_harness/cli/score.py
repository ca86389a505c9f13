"""The `rescore` and `judge-validate` commands, which score stored outputs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing

import click

from evaluation_harness.cli.context import json_option, writing
from evaluation_harness.cli.decide import print_goal
from evaluation_harness.cli.main import is_public
from evaluation_harness.cli.progress import TerminalProgress
from evaluation_harness.cli.terminal import warn
from evaluation_harness.decisions.order_effect import OrderEffect
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.runs.budget import Budget
from evaluation_harness.scoring.leniency import Hint
from evaluation_harness.scoring.summary import Summary
from evaluation_harness.store.conditions import value_text
from evaluation_harness.text.figures import dollars
from evaluation_harness.text.phrasing import count, item_example, listed, some_of
from evaluation_harness.workflows.choosing_arms import known_arms
from evaluation_harness.workflows.score_goal import Scoring

_goal = click.option("--goal", metavar="G", required=True, help="The goal.")


@click.command()
@_goal
@click.option("--reference-id", metavar="silver/N", help="Score against this reference only.")
@click.option(
    "--arm",
    "arms",
    metavar="ARM[@RUN]",
    multiple=True,
    help="Score only this arm or run. Accepts a glob. Repeatable.",
)
@click.option(
    "--fresh",
    is_flag=True,
    help="Ask judges again instead of reusing their verdicts, as when their model has changed.",
)
@click.option("--all-runs", is_flag=True, help="Score every earlier run too, where that is free.")
@json_option
def rescore(
    goal: str,
    reference_id: str | None,
    arms: tuple[str, ...],
    fresh: bool,
    all_runs: bool,
    as_json: bool,
) -> None:
    """Score stored outputs with the current measures and references, without calling any arm."""
    with writing() as project, closing(TerminalProgress()) as progress:
        evidence = Evidence(project)
        scoring = Scoring(project, goal, evidence.goal(goal), Budget(), progress)
        for dataset in scoring.goal.datasets:
            scoring.check(evidence.dataset(dataset), needs_keys=False)
        for scorer in scoring.scorers.values():
            scorer.asks_again = fresh
        named = known_arms(evidence, scoring.goal, arms) or evidence.arms_of(scoring.goal)
        scoring.score(named, reference_id=reference_id, afresh=True)
        if reference_id is None:
            scoring.score_earlier_runs(named, every=all_runs)
    summary = scoring.summary
    warn(f"Wrote {count(summary.n_written, 'score file')}; {summary.n_unchanged:,} unchanged.")
    report_scoring(summary)
    print_goal(project, goal, as_json)


@click.command()
@_goal
@click.option("--measure", metavar="M", required=True, help="The goal's judge measure to validate.")
@click.option(
    "--labels",
    metavar="S",
    multiple=True,
    required=True,
    help="A label set of a person's grades of outputs. Repeatable. If several sets grade "
    "an output, the first wins.",
)
@json_option
def judge_validate(goal: str, measure: str, labels: tuple[str, ...], as_json: bool) -> None:
    """Compare a judge's verdicts with a person's grades of the same outputs.

    A judge's scores decide nothing until it agrees well enough.
    """
    from evaluation_harness.cli.validation_report import print_validation
    from evaluation_harness.workflows.validate_judge import validate_judge

    with writing() as project, closing(TerminalProgress()) as progress:
        scoring = Scoring(project, goal, Evidence(project).goal(goal), Budget(), progress)
        found = validate_judge(scoring, measure, labels)
    report_scoring(scoring.summary)
    print_validation(measure, found, as_json)


def report_scoring(summary: Summary) -> None:
    """Print to stderr what the judges cost, which scores failed, and any hints on measures."""
    progress = TerminalProgress()
    for name, spent in summary.judges.items():
        if spent.n_paid or spent.n_reused:
            paid = f"{count(spent.n_paid, 'verdict')} asked for, {spent.n_reused:,} reused"
            progress.note(f"judge {name}: {paid}. Cost: {dollars(spent.cost_usd)}.")
        if spent.order_changed:
            progress.note(f"judge {name}: {OrderEffect.of(spent.order_changed.values()).in_words}.")
    for fault in summary.faults.values():
        first, outputs = fault.first, count(len(fault.outputs), "output")
        example = item_example(fault.first_item, first.detail or first.rationale)
        arms = listed(sorted(fault.arms))
        progress.note(f"{fault.measure}, on {outputs} of {arms}: {first.kind}", example)
    for text in _hints(summary):
        progress.note(text)


def _hints(summary: Summary) -> Iterator[str]:
    """Yield a hint for each measure and setting that would pass more outputs, over all arms."""
    alike: dict[tuple[str, str], list[tuple[str, Hint]]] = {}
    for (measure, arm, _), hint in summary.hints.items():
        alike.setdefault((measure, _spelt(hint)), []).append((arm, hint))
    for (measure, settings), hints in alike.items():
        outputs = count(sum(hint.n_passed for _, hint in hints), "output")
        arms = some_of(list(dict.fromkeys(arm for arm, _ in hints)))
        example = "" if is_public() else f", such as item {hints[0][1].first_item}"
        yield (
            f"{measure} fails {outputs} of {arms} that would pass with {settings}{example}. "
            "If those are right, add that to the measure: scoring again calls no arm."
        )


def _spelt(hint: Hint) -> str:
    """Format a hint's settings as a goal file writes them.

    A key of the outputs is data, so public output shows a placeholder instead.
    """
    settings = hint.settings.items()
    values = {
        k: "KEY" if k == "output_path" and is_public() else value_text(v) for k, v in settings
    }
    return " and ".join(f"`{key}: {value}`" for key, value in values.items())
