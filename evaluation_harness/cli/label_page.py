"""The command that writes a web page for people to label on."""

from __future__ import annotations

import click

from evaluation_harness.cli.label_tasks import TaskFlags, hand_out, task_options
from evaluation_harness.labels.page import write_page


@click.command()
@task_options("An .html file.")
def label_page(flags: TaskFlags) -> None:
    """Write one HTML file on which people label, with no terminal and no network.

    They open it in a browser, and download a table for `label-import`.
    """
    to_do = "have it opened in a browser, labelled and downloaded"
    hand_out(flags, write_page, noun="page", to_do=to_do, returned="DOWNLOAD.csv")
