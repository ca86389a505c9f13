"""The `dataset-edit` command, which changes a dataset's description, tags and public fields."""

from __future__ import annotations

import click

from evaluation_harness.cli.context import make_change, writing
from evaluation_harness.cli.dataset_options import TEXT, public_field_option, tag_option
from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.datasets.edit import Edits, draft_edits
from evaluation_harness.datasets.hide import PREVIEW
from evaluation_harness.export.exposure import site_exposure
from evaluation_harness.store.changes import Change
from evaluation_harness.store.datasets import dataset_file, read_dataset
from evaluation_harness.store.site_folder import SITE
from evaluation_harness.text.phrasing import listed


@click.command()
@click.argument("dataset_id", metavar="D")
@click.option(
    "--description",
    type=TEXT,
    help="A description of the dataset, in Markdown. Pass '' to remove it.",
)
@tag_option
@click.option(
    "--untag", "untags", metavar="KEY", multiple=True, help="A tag to remove. Repeatable."
)
@public_field_option
@click.option(
    "--private-field",
    "private_fields",
    metavar="F",
    multiple=True,
    help="A field to stop publishing, in D and in its versions and splits. Repeatable.",
)
def dataset_edit(
    dataset_id: str,
    description: str | None,
    tags: dict[str, str],
    untags: tuple[str, ...],
    public_fields: tuple[str, ...],
    private_fields: tuple[str, ...],
) -> None:
    """Change the description, tags or public fields of the dataset D. No run becomes stale."""
    if description is None and not (tags or untags or public_fields or private_fields):
        raise click.UsageError(
            "Say what to change: --description, --tag, --untag, --public-field or --private-field."
        )
    edits = Edits(description, tags, untags, public_fields, private_fields)
    with writing() as project:
        edited, warnings = draft_edits(project, read_dataset(project, dataset_id), edits)
        change = Change(project)
        for one in edited:
            change.write(dataset_file(project, one.after.dataset), one.after.to_bytes())
        if edited and private_fields:
            change.remove(project.scratch / PREVIEW)
        make_change(change, "dataset-edit", dataset_id)
    for one in edited:
        say(f"`{one.after.dataset}` now has {listed(one.differences())}.")
    if not edited:
        say(f"Nothing to do: `{dataset_id}` is already so.")
    for warning in filter(None, [*warnings, site_exposure(project, project.root / SITE)]):
        warn(warning)
    if edited:
        earlier = " Any site or copy that was made earlier still holds the field's values."
        say(f"Next: evh catalog.{earlier if private_fields else ''}")
