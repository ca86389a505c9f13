"""The `import-run` command, which imports results from a table or from another tool's logs."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import click

from evaluation_harness.cli.context import writing
from evaluation_harness.cli.dataset_options import dataset_options, reading_options
from evaluation_harness.cli.terminal import print_table, say, warn
from evaluation_harness.datasets.options import DatasetOptions, Reading
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.logs.collected import CollectedResults
from evaluation_harness.logs.existing import ExistingDataset
from evaluation_harness.logs.formats import Format, read_results
from evaluation_harness.logs.table import read_item_table
from evaluation_harness.store.measures import Scored
from evaluation_harness.store.names import check_name, file_name, id_fault
from evaluation_harness.text.figures import number
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.workflows.import_advice import withheld_text
from evaluation_harness.workflows.import_goal import goal_with_every_score, starting_goal
from evaluation_harness.workflows.import_run import Import, Mean, import_results

_PATH = click.Path(path_type=Path)
_MOST_LISTED = 20


@click.command()
@click.argument("files", metavar="FILE...", type=_PATH, nargs=-1, required=True)
@click.option(
    "--dataset-id",
    metavar="D",
    required=True,
    help="The dataset that the results are for. It is created if it does not exist.",
)
@click.option(
    "--format",
    "kind",
    type=click.Choice(get_args(Format), case_sensitive=False),
    help="The format of the files.  [default: detected for each file]",
)
@click.option(
    "--score",
    "scores",
    metavar="COL",
    multiple=True,
    help="A score column to import. Repeatable.  [default: `score` for a table, and every "
    "score for a log]",
)
@click.option(
    "--column",
    "columns",
    metavar="ROLE=COLUMN",
    multiple=True,
    help="Read a role, such as `item`, from this column or dotted path. Repeatable.",
)
@click.option(
    "--as", "name", metavar="ARM", help="The arm's name, if the files hold only one system."
)
@click.option(
    "--items",
    type=_PATH,
    metavar="FILE",
    help="A table of the items' fields, with their ids in the column `item`.",
)
@reading_options
@dataset_options
def import_run(
    files: tuple[Path, ...],
    dataset_id: str,
    kind: Format | None,
    scores: tuple[str, ...],
    columns: tuple[str, ...],
    name: str | None,
    items: Path | None,
    reading: Reading,
    options: DatasetOptions,
) -> None:
    """Import results from a table, Inspect AI logs, promptfoo results or lm-eval samples.

    A table has a row for each `system` and `item`, with the score columns and optionally `input`,
    `output`, `transcript`, `replicate`, `cost_usd` and `latency_ms`. An empty score counts as
    missing, and n/a excludes the item from that score.

    These column names are called roles. To read a role from a column with another name, pass an
    option such as `--column item=task_id`. --column can also assign the roles `label`, `reason`,
    `COL_reason` and `field.NAME`.
    """
    check_name(dataset_id, "dataset")
    if name is not None and (fault := id_fault(name)):
        raise click.UsageError(f"The name after --as {fault}.")
    with writing() as project:
        existing = ExistingDataset(project, dataset_id)
        found = read_results(files, kind, scores, columns, name and name.strip(), reading, existing)
        item_table = read_item_table(items, reading) if items else []
        done = import_results(existing, found, item_table, options)
        evidence = Evidence(project)
        ready = goal_with_every_score(existing, found)
        starter = None if ready else starting_goal(evidence, done.dataset, found)
        is_hidden = options.hide_text or done.dataset.text == "hidden"
        withheld = None if is_hidden else withheld_text(project, found)
    _report(done, found)
    for warning in dict.fromkeys([*_gaps(done, evidence), *found.warnings]):
        warn(warning)
    new_goal = file_name(dataset_id).partition("~")[0]
    goal = ready or next(iter(existing.goals), None)
    measures = existing.goals[goal].measures.values() if goal else ()
    _say_next(goal, new_goal, needs_scores=any(isinstance(one, Scored) for one in measures))
    if withheld:
        say(f"\n{withheld}")
    if starter and new_goal in existing.goals:
        say(f"\nThe goal `{new_goal}` lacks a measure for some score. This one has them all:\n")
    elif starter:
        say(f"\nA goal to start from, for data/goals/{new_goal}.yaml:\n")
    if starter:
        say(starter)


def _say_next(goal: str | None, new_goal: str, *, needs_scores: bool) -> None:
    say(
        f"\nThe goal `{goal}` reads this dataset. Next:" if goal else "\nSave the goal below. Then:"
    )
    if goal and needs_scores:
        say(f"  evh rescore --goal {shlex.quote(goal)}")
    say(f"  evh inspect --goal {shlex.quote(goal or new_goal)}\n  evh catalog")


def _mean(mean: Mean, n_items: int) -> str:
    is_partial = 0 < mean.n_scored < n_items
    return number(mean.value, 3) + f" on {mean.n_scored:,} of {n_items:,}" * is_partial


def _report(done: Import, found: CollectedResults) -> None:
    dataset, n_new = done.dataset, sum(arm.is_new for arm in done.arms)
    which = "the new dataset" if done.is_new_dataset else "the dataset"
    there = f"; {len(done.arms) - n_new:,} already there" if n_new < len(done.arms) else ""
    say(
        f"Imported {count(n_new, 'run')}{there}, on {which} `{dataset.dataset}` "
        f"({count(dataset.n_items, 'item')})."
    )
    rows = [
        [
            arm.run.arm,
            *(_mean(arm.means[c], dataset.n_items) for c in found.columns),
            arm.run.completeness,
        ]
        for arm in done.arms[:_MOST_LISTED]
    ]
    print_table(["Arm", *found.columns, "Run"], rows, right=found.columns)
    if len(done.arms) > _MOST_LISTED:
        say(f"… and {len(done.arms) - _MOST_LISTED:,} more.")


def _gaps(done: Import, evidence: Evidence) -> Iterator[str]:
    """Yield warnings about the imported runs that are partial or lack some items."""
    for run in (arm.run for arm in done.arms if arm.run.completeness == "PARTIAL"):
        is_counted = evidence.run_for_goal(run.arm, run.dataset) == run
        effect = "rules it out" if is_counted else "goes on using its last whole run"
        yield f"{run.arm}: its log did not finish, so a goal {effect}."
    lacking = [f"{arm.n_absent:,} for {arm.run.arm}" for arm in done.arms if arm.n_absent]
    if len(lacking) > _MOST_LISTED:
        lacking[_MOST_LISTED:] = [f"some for {count(len(lacking) - _MOST_LISTED, 'more arm')}"]
    if lacking:
        yield (
            f"Items with no result count as missing: {listed(lacking)}. A run holds only what one "
            "command gave it, so name all of an arm's files together."
        )
