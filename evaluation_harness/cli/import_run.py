"""`evh import-run`."""

from __future__ import annotations

import json
import math
import re
from pathlib import Path
from typing import get_args

import click

from evaluation_harness.cli.context import writing
from evaluation_harness.cli.dataset_options import dataset_options, reading_options
from evaluation_harness.cli.terminal import print_table, say, warn
from evaluation_harness.datasets.options import DatasetOptions, Reading
from evaluation_harness.figures import number
from evaluation_harness.phrasing import count
from evaluation_harness.results.collected import Collected
from evaluation_harness.results.formats import Format, read_results
from evaluation_harness.results.table import read_item_table
from evaluation_harness.store.names import check_name, file_name, id_fault
from evaluation_harness.workflows.import_run import Import, import_results

_PATH = click.Path(path_type=Path)
_MOST_LISTED = 20


@click.command()
@click.argument("files", metavar="FILE...", type=_PATH, nargs=-1, required=True)
@click.option("--dataset-id", metavar="D", required=True, help="It is made if it is absent.")
@click.option(
    "--format",
    "kind",
    type=click.Choice(get_args(Format), case_sensitive=False),
    help="[default: told from each file]",
)
@click.option(
    "--score",
    "scores",
    metavar="COL",
    multiple=True,
    help="A score column. Repeats.  [default: score; of a log, all]",
)
@click.option("--as", "name", metavar="ARM", help="A name for the one system in the files.")
@click.option("--items", type=_PATH, metavar="FILE", help="A table of fields, by `item`.")
@reading_options
@dataset_options
def import_run(
    files: tuple[Path, ...],
    dataset_id: str,
    kind: Format | None,
    scores: tuple[str, ...],
    name: str | None,
    items: Path | None,
    reading: Reading,
    options: DatasetOptions,
) -> None:
    """Import results: a table, Inspect AI logs, promptfoo results or lm-eval samples.

    A table has a row for each `system` and `item`, with the score columns and optionally `input`,
    `output`, `replicate`, `cost_usd` and `latency_ms`. An empty score is missing; n/a is excluded.
    """
    check_name(dataset_id, "dataset")
    if name is not None and (fault := id_fault(name)):
        raise click.UsageError(f"The name after --as {fault}.")
    with writing() as project:
        found = read_results(files, kind, scores, name, reading)
        listed = read_item_table(items, reading) if items else []
        done = import_results(project, dataset_id, found, listed, options)
    _report(done, found)
    say(f"\nA goal to start from, for data/goals/{file_name(dataset_id).partition('~')[0]}.yaml:\n")
    say(_goal(dataset_id, found))


def _report(done: Import, found: Collected) -> None:
    dataset, n_new = done.dataset, sum(arm.is_new for arm in done.arms)
    which = "the new dataset" if done.is_new_dataset else "the dataset"
    there = f"; {len(done.arms) - n_new:,} already there" if n_new < len(done.arms) else ""
    say(
        f"Imported {count(n_new, 'run')}{there}, on {which} `{dataset.dataset}` "
        f"({count(dataset.n_items, 'item')})."
    )
    rows = [
        [arm.run.arm, *(number(arm.means[c], 3) for c in found.columns), arm.run.completeness]
        for arm in done.arms[:_MOST_LISTED]
    ]
    print_table(["Arm", *found.columns, "Run"], rows, right=found.columns)
    if len(done.arms) > _MOST_LISTED:
        say(f"… and {len(done.arms) - _MOST_LISTED:,} more.")
    for arm in done.arms:
        if arm.run.completeness == "PARTIAL":
            warn(f"{arm.run.arm}: its log did not finish, so a goal rules it out.")
        for column, stated in arm.stated.items():
            if (mean := arm.means.get(column)) is not None and not math.isclose(
                mean, stated, abs_tol=1e-6
            ):
                warn(
                    f"{arm.run.arm}: the log states {stated:.4g} for `{column}`, and its samples "
                    f"average {mean:.4g}. It lacks some samples, or reduces them in another way."
                )
    for warning in found.warnings:
        warn(warning)


def _goal(dataset: str, found: Collected) -> str:
    lines = ["title: Which system is best?", f"dataset: {_scalar(dataset)}", "measures:"]
    for column in found.columns:
        cells = {a.scores.get(column) for arm in found.arms.values() for a in arm.answers.values()}
        seen = {cell for cell in cells if isinstance(cell, float)} or {0.0}
        low, high = min(0, math.floor(min(seen))), max(1, math.ceil(max(seen)))
        scale = "pass_fail: true}" if seen <= {0, 1} else f"range: [{low}, {high}]}}"
        check = "" if (low, high) == (0, 1) else "  # the scores seen: write the scale's true ends"
        lines.append(f"  {_scalar(column)}: {{type: imported, {scale}{check}")
    return "\n".join([*lines, "decide:", f"  primary: {_scalar(next(iter(found.columns)))}"])


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z][\w.-]*", text) and text.lower() not in (
        "true",
        "false",
        "null",
    )
    return text if is_plain else json.dumps(text, ensure_ascii=False)
