"""The command that writes a spreadsheet for people to label."""

from __future__ import annotations

import click

from evaluation_harness.cli.label_tasks import TaskFlags, hand_out, task_options
from evaluation_harness.labels.sheet import write_sheet


@click.command()
@task_options("A .csv, .tsv or .xlsx.")
def label_sheet(flags: TaskFlags) -> None:
    """Write a sheet for people to label. Filled in, it is a table for `label-import`."""
    hand_out(flags, write_sheet)
