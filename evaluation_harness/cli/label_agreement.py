"""The `label-agreement` command, which compares label sets and writes out their conflicts."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import click

from evaluation_harness.cli.agreement_report import agreement_json, print_agreement
from evaluation_harness.cli.context import json_option, open_project, writing
from evaluation_harness.cli.label_options import (
    choices_option,
    expected_option,
    instructions_option,
)
from evaluation_harness.cli.label_reports import (
    choices_in_words,
    record_reminder,
    sets_named,
    warn_of_slips,
)
from evaluation_harness.cli.main import is_public
from evaluation_harness.cli.promotion_hints import promotion_after_agreement, settling_steps
from evaluation_harness.cli.terminal import print_json, say, warn
from evaluation_harness.errors import EvhError
from evaluation_harness.labels import page
from evaluation_harness.labels.agreement import Overlap
from evaluation_harness.labels.conflict_task import plan_conflicts
from evaluation_harness.labels.instructions import read_instructions
from evaluation_harness.labels.references import labels_flags
from evaluation_harness.labels.sheet import write_sheet
from evaluation_harness.labels.sheet_plan import Plan
from evaluation_harness.store.datasets import Dataset, read_dataset
from evaluation_harness.store.project import Project
from evaluation_harness.store.sheets import recording
from evaluation_harness.text.phrasing import count
from evaluation_harness.workflows.compare_labels import compare_labels

_PLAIN_SHEETS = (".csv", ".tsv")


@click.command()
@click.option("--dataset-id", metavar="D", required=True, help="The dataset.")
@click.option(
    "--labels", metavar="S", multiple=True, required=True, help="A label set. Give two or more."
)
@click.argument("more", nargs=-1, metavar="")
@click.option(
    "--outputs",
    is_flag=True,
    help="Compare the sets' grades of outputs, even if they also label items.",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write the conflicts to a .csv, .tsv, .xlsx or .html file, for someone to settle.",
)
@expected_option
@choices_option("those that the labellers had")
@instructions_option
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@json_option
def label_agreement(
    dataset_id: str,
    labels: tuple[str, ...],
    more: tuple[str, ...],
    outputs: bool,
    out: Path | None,
    with_expected: bool,
    choices: tuple[str, ...] | None,
    instructions: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Show how far label sets agree on the items that they share, and where they conflict."""
    if out:
        _check_out(out)
    elif choices is not None or instructions or with_expected:
        flags = "--with-expected, --choices and --instructions"
        raise click.UsageError(f"{flags} are for the conflicts: add --out.")
    guidance = read_instructions(instructions) if instructions else ""
    with writing() if out else nullcontext(open_project()) as project:
        dataset = read_dataset(project, dataset_id)
        found = compare_labels(project, dataset, sets_named(labels, more), only_outputs=outputs)
        overlap = found.overlap
        for warning in found.warnings:
            warn(warning)
        if overlap.compared == "items":
            votes = (vote for own in overlap.conflicts.values() for vote in own.values())
            warn_of_slips([vote.rows[0] for vote in votes if vote.rows[0]["labels"]])
        if out and overlap.open_conflicts:
            plan = plan_conflicts(project, dataset, overlap, choices, with_expected=with_expected)
            lines = _write_conflicts(project, dataset, plan, guidance, out, force)
        else:
            lines = [f"With no conflict to settle, {out} was not written."] if out else []
        lines += _next_steps(project, dataset, overlap, out) if out or not as_json else []
    if as_json:
        written = str(out) if out and overlap.open_conflicts else None
        print_json(agreement_json(found) | {"out": written})
    else:
        print_agreement(found)
    for line in lines:
        (warn if as_json else say)(line)


def _check_out(out: Path) -> None:
    if is_public():
        raise EvhError(
            "the conflicts hold private text, so they are not written under EVH_PUBLIC",
            "Leave out --out, or run this where EVH_PUBLIC is not set.",
        )
    if out.suffix.lower() not in (*_PLAIN_SHEETS, ".xlsx", *page.SUFFIXES):
        problem = "conflicts are written to a .csv, .tsv, .xlsx or .html file"
        raise EvhError(problem, "Change --out.", file=str(out))


def _is_page(out: Path) -> bool:
    return out.suffix.lower() in page.SUFFIXES


def _write_conflicts(
    project: Project, dataset: Dataset, plan: Plan, guidance: str, out: Path, force: bool
) -> list[str]:
    """Write the conflicts to a sheet or page, and return the lines to print about it.

    `guidance` is the text of --instructions.
    """
    task, write = plan.task, page.write_page if _is_page(out) else write_sheet
    lines = [f"Wrote {out}: {count(len(task.questions), 'conflict')} to settle."]
    if out.suffix.lower() in _PLAIN_SHEETS:
        choices = choices_in_words(task.choices)
        lines.append(
            f"Tell the labeller: {task.instructions}" + f" Choices: {choices}." * bool(choices)
        )
        task = replace(task, choices=(), instructions=guidance)
    elif guidance:
        task = replace(task, instructions=f"{task.instructions}\n\n{guidance}")
    with recording(project, plan.record) if plan.record else nullcontext():
        warnings = [*plan.warnings, *write(task, out, force)]
    for warning in warnings:
        warn(warning)
    if dataset.text == "hidden":
        warn("The dataset's text is hidden, and the file holds it: share it with care.")
    if plan.record:
        blind = "It is blind. " * plan.record.is_blind
        lines.append(blind + record_reminder(project, plan.record))
    return lines


def _next_steps(
    project: Project, dataset: Dataset, overlap: Overlap, out: Path | None
) -> Iterator[str]:
    of_items = overlap.compared == "items"
    sets = list(dict.fromkeys([*overlap.settling_sets, *overlap.sets]))
    if not overlap.open_conflicts:
        is_settled = bool(overlap.conflicts)
        if of_items and (step := promotion_after_agreement(project, dataset, sets, is_settled)):
            yield f"Next: {step}"
    elif not out:
        yield "Next: to have them settled, add --out conflicts.html, or a .xlsx or .csv file."
    else:
        back = "DOWNLOAD.csv" if _is_page(out) else shlex.quote(str(out))
        to_do = (
            "have it labelled in a browser and downloaded" if _is_page(out) else "fill in `label`"
        )
        yield (
            f"Next: {to_do}, then evh label-import {back} --dataset-id {dataset.dataset} "
            "--set SET --by NAME"
        )
        if of_items:
            yield from (f"      {step}" for step in settling_steps(project, dataset, sets))
        else:
            yield (
                "      and name that set first, in a `corrected` measure's `labels` and for "
                f"`evh judge-validate`: {labels_flags(['SET', *sets])}"
            )
