"""The `dataset-hide` command, which permanently keeps a dataset's text from being published."""

from __future__ import annotations

import click

from evaluation_harness.cli.context import writing
from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.datasets.hide import hide_dataset
from evaluation_harness.export.exposure import site_exposure
from evaluation_harness.store.datasets import read_dataset
from evaluation_harness.store.site_folder import SITE
from evaluation_harness.text.phrasing import listed


@click.command()
@click.argument("dataset_id", metavar="D")
def dataset_hide(dataset_id: str) -> None:
    """Never publish the text of the dataset D, its versions or its splits. This is permanent."""
    with writing() as project:
        hidden = hide_dataset(project, read_dataset(project, dataset_id))
    if hidden:
        say(f"Hid the text of {listed(f'`{name}`' for name in hidden)}.")
    else:
        say(f"Nothing to do: the text of `{dataset_id}` is already hidden.")
    if exposure := site_exposure(project, project.root / SITE):
        warn(exposure)
    if hidden:
        say("Next: evh catalog. Any site or copy that was made earlier still holds the text.")
