"""The options that `label-sheet` and `label-page` share."""

from __future__ import annotations

import csv
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

from evaluation_harness.cli.dataset_options import TEXT
from evaluation_harness.labels.draws import DEFAULT_SEED
from evaluation_harness.store.names import id_fault

_PATH = click.Path(path_type=Path)


@dataclass(frozen=True)
class TaskFlags:
    """The options given to `label-sheet` or `label-page`, checked for conflicts between them."""

    dataset_id: str | None
    goal: str | None
    measure: str | None
    out: Path
    sample: int | None
    seed: int | None
    arms: tuple[str, ...]
    baseline: str | None
    unlabelled: bool
    with_expected: bool
    choices: tuple[str, ...] | None
    instructions: Path | None
    force: bool

    def __post_init__(self) -> None:
        if self.dataset_id is None and self.goal is None:
            raise click.UsageError("Give --dataset-id, or --goal to grade a goal's outputs.")
        if self.goal is not None and (self.arms or self.baseline):
            raise click.UsageError("--goal takes all its arms, so it takes no --arm or --baseline.")
        if self.measure is not None and self.goal is None:
            raise click.UsageError("--measure names a measure of a goal: add --goal.")
        if self.seed is not None and not (self.sample or self.goal):
            raise click.UsageError("--seed orders a random sample: add --sample N.")
        if self.with_expected and not (self.goal or self.arms):
            raise click.UsageError("--with-expected is for grading outputs: add --goal or --arm.")

    @property
    def is_recorded(self) -> bool:
        return bool(self.sample or self.goal or self.choices)


def _choices(_context: click.Context, _flag: click.Parameter, text: str | None) -> object:
    if text is None:
        return None
    try:
        cells = next(csv.reader([text.strip()], skipinitialspace=True, strict=True))
    except csv.Error:
        how = "write them as one line of CSV, such as 'no,\"yes, mostly\"'"
        raise click.BadParameter(how) from None
    choices = tuple(cell.strip() for cell in cells)
    if fault := next(filter(None, map(id_fault, choices)), None):
        raise click.BadParameter(f"a choice {fault}")
    if len(set(choices)) < len(choices):
        raise click.BadParameter("a choice is given twice")
    return choices


def choices_option(default: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    said = f"The labels to offer. Pass '' for none.  [default: {default}]"
    return click.option("--choices", type=TEXT, metavar="A,B,C", callback=_choices, help=said)


expected_option = click.option(
    "--with-expected", is_flag=True, help="Show the gold label beside each output."
)
instructions_option = click.option(
    "--instructions",
    type=_PATH,
    metavar="FILE",
    help="A Markdown file of instructions for the labeller.",
)


def task_options(out_help: str) -> Callable[[Callable[[TaskFlags], None]], Callable[..., None]]:
    """Add the shared options to a command, which receives them as one `TaskFlags`."""
    options = [
        click.option("--dataset-id", metavar="D", help="Label this dataset's items."),
        click.option(
            "--goal",
            metavar="G",
            help="Grade the outputs of this goal's arms, without showing which arm made each.",
        ),
        click.option(
            "--measure",
            metavar="M",
            help="The goal's `corrected` measure that the grades are for, if it has several.",
        ),
        click.option("--out", type=_PATH, metavar="FILE", required=True, help=out_help),
        click.option(
            "--sample",
            type=click.IntRange(min=1),
            metavar="N",
            help="Draw N items at random, and record the draw.",
        ),
        click.option(
            "--seed",
            type=int,
            metavar="S",
            help="The random seed for the draw. With the same seed, a larger sample extends a "
            f"smaller one.  [default: {DEFAULT_SEED}]",
        ),
        click.option(
            "--arm",
            "arms",
            metavar="ARM[@RUN]",
            multiple=True,
            help="Grade this arm's outputs. Accepts a glob. Repeatable.",
        ),
        click.option(
            "--baseline",
            metavar="ARM[@RUN]",
            help="Compare each --arm's outputs with this arm's, for a `preference` measure.",
        ),
        click.option(
            "--unlabelled",
            is_flag=True,
            help="Include only items that have no gold label, or with --goal, only outputs that no "
            "person has graded.",
        ),
        expected_option,
        choices_option("the known labels, or pass and fail"),
        instructions_option,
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
