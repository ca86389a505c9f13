"""What `label-sheet` and `label-page` share: their flags, and all but the writing of the file."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

from evaluation_harness.cli.context import open_project
from evaluation_harness.cli.goal_hints import goals_on
from evaluation_harness.cli.main import is_public
from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.labels.sheet_plan import plan_task
from evaluation_harness.labels.task import Task
from evaluation_harness.store.datasets import read_dataset
from evaluation_harness.text.phrasing import count
from evaluation_harness.workflows.choosing_arms import runs_to_label

Writer = Callable[[Task, Path, bool], Sequence[str]]
"""Writes the task to the path, replacing a file only if forced, and returns any warnings."""


@dataclass(frozen=True)
class TaskFlags:
    """What was typed."""

    dataset_id: str
    out: Path
    arms: tuple[str, ...]
    baseline: str | None
    unlabelled: bool
    force: bool


def task_options(out_help: str) -> Callable[[Callable[[TaskFlags], None]], Callable[..., None]]:
    """Gives a command the shared flags, as its one argument."""
    options = [
        click.option("--dataset-id", metavar="D", required=True, help="The dataset."),
        click.option(
            "--out", type=click.Path(path_type=Path), metavar="FILE", required=True, help=out_help
        ),
        click.option(
            "--arm",
            "arms",
            metavar="ARM[@RUN]",
            multiple=True,
            help="Grade this arm's outputs. Repeats; takes a glob.",
        ),
        click.option(
            "--baseline",
            metavar="ARM[@RUN]",
            help="Compare each --arm with this one, for a `preference`.",
        ),
        click.option(
            "--unlabelled", is_flag=True, help="Only the items that gold has no label for."
        ),
        click.option("--force", is_flag=True, help="Replace FILE if it exists."),
    ]

    def decorate(command: Callable[[TaskFlags], None]) -> Callable[..., None]:
        @wraps(command)
        def with_flags(**given: Any) -> None:
            command(TaskFlags(**given))

        decorated: Callable[..., None] = with_flags
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def hand_out(
    flags: TaskFlags,
    write: Writer,
    *,
    noun: str = "sheet",
    to_do: str = "fill in `label`",
    returned: str | None = None,
) -> None:
    """Make the task that the flags ask for, record it, have it written, and say what comes next.

    `to_do` is the labeller's part, and `returned` the file that comes back, if not the one written.
    """
    if is_public():
        raise EvhError(
            f"a {noun} holds the items' private text, so none is written under EVH_PUBLIC",
            "Run this where EVH_PUBLIC is not set.",
        )
    dataset_id, arms, baseline = flags.dataset_id, flags.arms, flags.baseline
    project = open_project()
    dataset = read_dataset(project, dataset_id)
    evidence = Evidence(project)
    others = runs_to_label(evidence, [baseline] if baseline else [], dataset_id)
    if others and (others[1:] or not arms):
        raise click.UsageError("--baseline names one arm, and --arm those to compare with it.")
    runs = [run for run in runs_to_label(evidence, arms, dataset_id) if run not in others] or others
    task, n_unpaired = plan_task(project, dataset, runs, flags.unlabelled, *others)
    warnings = write(task, flags.out, flags.force)
    say(f"Wrote {flags.out}: {count(len(task.questions), 'row')} to label.")
    if n_unpaired:
        say(f"Left out {count(n_unpaired, 'output')}: the baseline has the same, or none.")
    if baseline:
        say("Write win where `output` is better than `baseline_output`, and else tie or loss.")
    for name, goal in goals_on(project, [dataset_id]).items() if arms and not baseline else ():
        if goal.preferences:
            flag = f"--baseline {shlex.quote(str(goal.baseline))}"
            say(f"For the preference of the goal `{name}`, show both outputs: add {flag}.")
    for warning in warnings:
        warn(warning)
    if dataset.text == "hidden":
        warn(f"The dataset's text is hidden, and the {noun} holds it: share the file with care.")
    say(
        f"Next: {to_do}, then evh label-import {shlex.quote(returned or str(flags.out))} "
        f"--dataset-id {dataset_id} --set SET --by NAME"
    )
