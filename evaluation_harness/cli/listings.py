"""The commands that list what a project holds."""

from __future__ import annotations

from collections.abc import Sequence

import click

from evaluation_harness.cli.context import json_option, read_facts, read_facts_with_free_scores
from evaluation_harness.cli.dataset_options import tag_pairs
from evaluation_harness.cli.terminal import brief, print_json, print_table, say
from evaluation_harness.store.arm_globs import names_arm
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.views.items.item import item_view, rows_where
from evaluation_harness.views.listing import (
    capture_notes,
    day,
    labels_of,
    origin_of,
    run_notes,
    tagged,
)
from evaluation_harness.views.serial import to_json
from evaluation_harness.views.shapes import CaptureView, LabelSetView, ReferenceView

ITEMS_SHOWN = 50
_LATER_DATASETS_SHOWN = 3


def _print(
    views: Sequence[object],
    as_json: bool,
    empty: str,
    columns: str,
    rows: Sequence[Sequence[object]],
) -> None:
    if as_json:
        print_json(to_json(views))
    elif views:
        titles = [title.replace("_", " ") for title in columns.split()]
        print_table(titles, rows, right=["Records", "Items", "Errors", "Total cost", "Labelled"])
    else:
        say(empty)


@click.command()
@json_option
def captures(as_json: bool) -> None:
    """List captures, with what each continues and the datasets made from it."""
    found = read_facts().captures()
    rows = [
        [
            one.capture,
            f"{one.n_records:,}",
            one.importer,
            day(one.first_record_at),
            day(one.last_record_at),
            one.continues,
            _datasets_of(one),
            ", ".join(capture_notes(one)),
        ]
        for one in found
    ]
    columns = "Capture Records Importer First Last Continues Datasets Notes"
    _print(found, as_json, "No captures yet. Make one with `evh capture`.", columns, rows)


def _datasets_of(capture: CaptureView) -> str:
    later = capture.later_datasets[:_LATER_DATASETS_SHOWN]
    n_more = capture.n_later_datasets - len(later)
    names = ", ".join(later) + f" and {n_more:,} more" * bool(n_more)
    through = [f"{names} (through {listed(capture.continued_by)})"] if later else []
    return ", ".join([*capture.datasets, *through])


@click.command()
@click.option(
    "--tag",
    "tags",
    metavar="KEY=VALUE",
    multiple=True,
    callback=tag_pairs,
    help="List only datasets that have this tag.",
)
@json_option
def datasets(tags: dict[str, str], as_json: bool) -> None:
    """List datasets, with their tags and where they came from."""
    found = tagged(read_facts().datasets(), tags)
    rows = [
        [
            one.dataset,
            f"{one.n_items:,}",
            one.hiding or "shown",
            origin_of(one),
            ", ".join(f"{key}={value}" for key, value in one.tags.items()),
        ]
        for one in found
    ]
    empty = "No dataset has those tags." if tags else "No datasets yet. Use `evh dataset-create`."
    _print(found, as_json, empty, "Dataset Items Text Origin Tags", rows)


@click.command()
@click.option("--dataset-id", metavar="D", required=True, help="The dataset.")
@click.option(
    "--where", metavar="F:V", multiple=True, help="Only items whose field F has the value V."
)
@click.option(
    "--limit",
    type=click.IntRange(0),
    help=f"Show at most this many items.  [default: {ITEMS_SHOWN}; with --json, all]",
)
@click.option("--offset", type=click.IntRange(0), default=0, help="Skip this many items first.")
@json_option
def dataset_items(
    dataset_id: str, where: tuple[str, ...], limit: int | None, offset: int, as_json: bool
) -> None:
    """List a dataset's items, with their fields and gold labels."""
    items = read_facts().items(dataset_id)
    matching = rows_where(items, where)
    limit = ITEMS_SHOWN if limit is None and not as_json else limit
    found = [item_view(items, row) for row in matching[offset:][:limit]]
    if as_json:
        print_json(to_json(found))
        return
    rows = [list(map(brief, [v.item, v.input, v.label, *v.fields.values()])) for v in found]
    print_table(["Item", "Input", "Label", *items.fields], rows)
    if len(found) < len(matching):
        say(f"Showing {len(found):,} of {count(len(matching), 'item')}: see --limit and --offset.")
    if not items.materialized:
        say(f"The inputs are not here: run `evh dataset-materialize --dataset-id {dataset_id}`.")


@click.command()
@click.option("--dataset-id", metavar="D", help="List only the labels of this dataset.")
@json_option
def labels(dataset_id: str | None, as_json: bool) -> None:
    """List label sets and references, inherited ones included."""
    found = labels_of(read_facts(), dataset_id)
    if as_json:
        print_json(to_json(found))
        return
    named: list[tuple[LabelSetView | ReferenceView, str, str]] = [
        *((one, one.set, one.source) for one in found.label_sets),
        *(
            (one, f"{one.reference}, revision {one.revision}", _sources(one))
            for one in found.references
        ),
    ]
    rows = [
        [
            one.dataset,
            name,
            f"{one.n_labelled:,} of {one.n_items:,}",
            source,
            one.by,
            f"inherited from {one.made_on}. " * (one.made_on != one.dataset) + one.caveat,
        ]
        for one, name, source in named
    ]
    empty = "No labels yet. Use `evh label-import` or `evh label-from-capture`."
    _print(rows, False, empty, "Dataset Labels Labelled Source By Notes", sorted(rows))


def _sources(reference: ReferenceView) -> str:
    rule = f" ({reference.rule})" * (reference.rule != "first")
    return ", ".join(one.set for one in reference.sets) + rule


@click.command()
@click.option("--arm", metavar="A", help="List only this arm's runs. Accepts a glob.")
@click.option("--dataset-id", metavar="D", help="List only runs on this dataset.")
@click.option("--run", "name", metavar="RUN", help="Show this run in full, with its settings.")
@json_option
def runs(arm: str | None, dataset_id: str | None, name: str | None, as_json: bool) -> None:
    """List runs, oldest first, or show one."""
    if name is not None:
        if arm or dataset_id:
            raise click.UsageError("--run names one run: leave out --arm and --dataset-id.")
        # Imported late, so that a listing does not wait for NumPy.
        from evaluation_harness.cli.run_report import print_run

        print_run(read_facts_with_free_scores(), name, as_json)
        return
    found = [
        run
        for run in read_facts().runs()
        if (arm is None or names_arm(arm, run.arm)) and dataset_id in (None, run.dataset)
    ]
    rows = [
        [
            run.run,
            run.arm,
            run.dataset,
            run.status,
            run.items_done,
            f"{run.n_errors:,}",
            run.total_cost,
            (run.commit or "")[:8],
            ", ".join(run_notes(run)),
        ]
        for run in found
    ]
    columns = "Run Arm Dataset Status Items Errors Total_cost Commit Notes"
    empty = "No run matches." if arm or dataset_id else "No runs yet. Use `evh run`."
    _print(found, as_json, empty, columns, rows)
