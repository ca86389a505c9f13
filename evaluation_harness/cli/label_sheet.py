"""The `label-sheet` command, which writes a spreadsheet for people to label."""

from __future__ import annotations

import click

from evaluation_harness.cli.label_options import TaskFlags, task_options
from evaluation_harness.cli.label_tasks import hand_out
from evaluation_harness.labels.sheet import write_sheet


@click.command()
@task_options("The .csv, .tsv or .xlsx file to write.")
def label_sheet(flags: TaskFlags) -> None:
    """Write a spreadsheet for people to label. Once it is filled in, pass it to `label-import`."""
    hand_out(flags, write_sheet)
