"""The `label-page` command, which writes a web page on which people label."""

from __future__ import annotations

import click

from evaluation_harness.cli.label_options import TaskFlags, task_options
from evaluation_harness.cli.label_tasks import hand_out
from evaluation_harness.labels.page import write_page


@click.command()
@task_options("The .html file to write.")
def label_page(flags: TaskFlags) -> None:
    """Write a single HTML file in which people can label, with no terminal and no network.

    They open it in a browser, and then download a table that you pass to `label-import`.
    """
    to_do = "have it opened in a browser, labelled and downloaded"
    hand_out(flags, write_page, noun="page", to_do=to_do, returned="DOWNLOAD.csv")
