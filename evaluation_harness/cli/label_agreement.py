"""The command that compares label sets, and writes their conflicts out to be settled."""

from __future__ import annotations

import click

from evaluation_harness.cli.agreement_report import agreement_json, print_agreement
from evaluation_harness.cli.context import json_option, open_project
from evaluation_harness.cli.label_reports import sets_named
from evaluation_harness.cli.terminal import print_json, warn
from evaluation_harness.store.datasets import read_dataset
from evaluation_harness.workflows.compare_labels import compare_labels


@click.command()
@click.option("--dataset-id", metavar="D", required=True, help="The dataset.")
@click.option(
    "--labels", metavar="S", multiple=True, required=True, help="A label set. Give two or more."
)
@click.argument("more", nargs=-1, metavar="")
@click.option("--outputs", is_flag=True, help="Compare grades of outputs, where sets hold both.")
@json_option
def label_agreement(
    dataset_id: str, labels: tuple[str, ...], more: tuple[str, ...], outputs: bool, as_json: bool
) -> None:
    """Show how far label sets agree on what they both label, and where they conflict."""
    project = open_project()
    dataset = read_dataset(project, dataset_id)
    found = compare_labels(project, dataset, sets_named(labels, more), only_outputs=outputs)
    for warning in found.warnings:
        warn(warning)
    if as_json:
        print_json(agreement_json(found))
    else:
        print_agreement(found)
