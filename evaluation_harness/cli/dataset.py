"""The commands that create, split and restore datasets."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

import click

from evaluation_harness.cli.context import writing
from evaluation_harness.cli.dataset_options import (
    dataset_options,
    date_format_option,
    decimal_mark_option,
    reading_options,
)
from evaluation_harness.cli.goal_hints import goals_on, next_step
from evaluation_harness.cli.label_reports import report_conflicts, warn_of_slips
from evaluation_harness.cli.main import is_public
from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.cli.word_lists import CommandWithWordLists, WordList
from evaluation_harness.datasets.create import Draft, draft_dataset, write_dataset
from evaluation_harness.datasets.directory import read_directory
from evaluation_harness.datasets.from_table import ItemColumns, TableSource
from evaluation_harness.datasets.items import Item
from evaluation_harness.datasets.options import DatasetOptions, Reading
from evaluation_harness.datasets.split import draft_split
from evaluation_harness.labels.with_table import draft_with_labels
from evaluation_harness.store.content import read_label_rows
from evaluation_harness.store.datasets import MadeFrom, Selection, read_dataset
from evaluation_harness.store.labels import find_gold
from evaluation_harness.store.names import check_name
from evaluation_harness.store.project import Project
from evaluation_harness.text.phrasing import count, listed

_PATH = click.Path(path_type=Path)
_new_dataset = click.option(
    "--dataset-id", metavar="D", required=True, help="A name for the new dataset."
)
_parent = click.option(
    "--from",
    "parent",
    metavar="D0",
    help="Make a version of the dataset D0: keep its items, and add or replace some.",
)


@click.command(cls=CommandWithWordLists)
@_new_dataset
@click.option(
    "--table",
    type=_PATH,
    metavar="FILE",
    help="A table of items, as CSV, TSV, JSON Lines, Parquet or Excel.",
)
@click.option(
    "--input",
    "inputs",
    metavar="COL",
    multiple=True,
    help="The column that holds the input for the arms. Repeatable.",
)
@click.option(
    "--id",
    "id_column",
    metavar="COL",
    help="The column of item ids.  [default: id, or else ids made from the content]",
)
@click.option(
    "--label",
    metavar="COL",
    help="The column of expected answers, which become the gold reference.",
)
@reading_options
@click.option("--source-dir", type=_PATH, metavar="DIR", help="A folder with a file for each item.")
@click.option(
    "--manifest",
    type=_PATH,
    metavar="URLS",
    help="A file that lists the items' URLs and their SHA-256 hashes.",
)
@_parent
@click.option(
    "--drop",
    cls=WordList,
    metavar="ID…",
    multiple=True,
    help="With --from, the ids of items to leave out.",
)
@dataset_options
def dataset_create(
    dataset_id: str,
    table: Path | None,
    inputs: tuple[str, ...],
    id_column: str | None,
    label: str | None,
    reading: Reading,
    source_dir: Path | None,
    manifest: Path | None,
    parent: str | None,
    drop: tuple[str, ...],
    options: DatasetOptions,
) -> None:
    """Make a dataset from a table, a folder of files, or a list of URLs pinned by their hashes.

    COL is a column, or a dotted path into one. A table's other columns become fields. With --label,
    this also makes the label set `table` and the reference gold/D, so a goal can run on the dataset
    at once. With --from and --drop, you need not give any new items.
    """
    sources = [path for path in (table, source_dir, manifest) if path]
    if drop and not parent:
        raise click.UsageError("--drop needs --from D0: the dataset that holds the items.")
    if len(sources) != 1 and (sources or not drop):
        raise click.UsageError("Give exactly one of --table, --source-dir and --manifest.")
    if table and not inputs:
        raise click.UsageError("--table needs --input COL: the column that an arm is given.")
    if not table and (inputs or id_column or label):
        raise click.UsageError("--input, --id and --label name columns, so they go with --table.")
    check_name(dataset_id, "dataset")
    made_from = MadeFrom(
        kind="table" if table else "directory" if source_dir else "urls" if manifest else "drop",
        parent=parent,
        file=_file_name(sources[0]) if sources else None,
    )
    with writing() as project:
        labels = None
        if table:
            source = TableSource(table, ItemColumns(inputs, id_column, label), reading)
            draft, labels = draft_with_labels(project, dataset_id, source, options, made_from, drop)
        else:
            items = read_directory(source_dir) if source_dir else []
            items = _read_urls(project, manifest, reading) if manifest else items
            draft = draft_dataset(project, dataset_id, items, options, made_from, drop)
        _report(project, draft, write_dataset(project, draft))
        if labels:
            report_conflicts(labels)
            warn_of_slips(labels.rows)
        _suggest_next(project, draft)


@click.command()
@click.argument("capture", metavar="C")
@_new_dataset
@_parent
@click.option(
    "--where",
    metavar="F:V",
    multiple=True,
    help="Keep only records whose field F has the value V. Repeatable.",
)
@click.option(
    "--dedup",
    type=click.Choice(["exact", "text"], case_sensitive=False),
    help="Keep one record for each distinct body. `text` ignores letter case and spacing.",
)
@click.option("--one-per", metavar="F", help="Keep one record for each value of the field F.")
@decimal_mark_option
@dataset_options
def dataset_from_capture(
    capture: str,
    dataset_id: str,
    parent: str | None,
    where: tuple[str, ...],
    dedup: Literal["exact", "text"] | None,
    one_per: str | None,
    decimal_mark: str | None,
    options: DatasetOptions,
) -> None:
    """Make a dataset from the capture C and the captures that it continues.

    Only a record's body becomes the item's input, so an arm never sees the outcome.
    """
    from evaluation_harness.datasets.from_capture import draft_from_capture

    selection = Selection(where=list(where), dedup=dedup, one_per=one_per)
    with writing() as project:
        draft, tally = draft_from_capture(
            project, dataset_id, capture, selection, options, parent, decimal_mark
        )
        _report(project, draft, write_dataset(project, draft), tally)
        _suggest_next(project, draft)


def _share(_context: click.Context, _flag: click.Parameter, text: str) -> float:
    number = text.strip().removesuffix("%").replace(",", ".")
    try:
        share = float(number) / (100 if text.strip().endswith("%") else 1)
    except ValueError:
        share = 0
    if not 0 < share < 1:
        raise click.BadParameter("write a share between 0 and 1, such as 0.3 or 30%")
    return share


@click.command()
@click.argument("dataset_id", metavar="D")
@click.option(
    "--test",
    "share",
    metavar="SHARE",
    required=True,
    callback=_share,
    help="The share of the items for the test split, such as 0.3.",
)
@click.option(
    "--by",
    type=click.Choice(["hash", "time"], case_sensitive=False),
    default="hash",
    show_default=True,
    help="`hash` keeps each key in the same split in every version of the dataset. `time` "
    "puts the newest items in the test split.",
)
@click.option(
    "--key", metavar="F", help="Keep items with the same value of the field F in the same split."
)
@click.option(
    "--seed", type=int, default=0, show_default=True, help="The random seed for --by hash."
)
@click.option(
    "--time-field", metavar="F", help="With --by time, the field that holds each item's time."
)
@date_format_option
@click.option(
    "--prefix", metavar="NAME", help="Name the splits NAME_validation and NAME_test instead."
)
def dataset_split(
    dataset_id: str,
    share: float,
    by: Literal["hash", "time"],
    key: str | None,
    seed: int,
    time_field: str | None,
    date_format: str | None,
    prefix: str | None,
) -> None:
    """Split the dataset D into D_validation and D_test.

    Both inherit its labels and its gold reference, and both are hidden if D is.
    """
    if time_field and by != "time":
        raise click.UsageError("--time-field goes with `--by time`.")
    with writing() as project:
        sides = draft_split(
            project,
            read_dataset(project, dataset_id),
            share=share,
            by=by,
            key=key,
            seed=seed,
            time_field=time_field,
            date_format=date_format,
            prefix=prefix,
        )
        for side in (sides.validation, sides.test):
            _report(project, side, write_dataset(project, side))
    for warning in sides.warnings:
        warn(warning)


@click.command()
@click.option("--dataset-id", metavar="D", required=True, help="The dataset.")
def dataset_materialize(dataset_id: str) -> None:
    """Restore inputs that are kept out of git, from other datasets, captures and pinned URLs."""
    from evaluation_harness.datasets.materialize import materialize

    with writing() as project:
        dataset = read_dataset(project, dataset_id)
        restored = materialize(project, dataset)
    if restored:
        places = listed(f"{number:,} from {place}" for place, number in restored.items())
        say(f"Restored the inputs of `{dataset_id}`, each checked against its hash: {places}.")
    elif dataset.sources_sha256 is None:
        say(f"Nothing to do: the items of `{dataset_id}` have no inputs.")
    else:
        say(f"Nothing to do: the inputs of `{dataset_id}` are here, and match their hash.")


def _read_urls(project: Project, manifest: Path, reading: Reading) -> list[Item]:
    from evaluation_harness.datasets.pinned import fetch_items, read_manifest

    pins = read_manifest(project, manifest, reading)
    items = fetch_items(project, pins)
    if unpinned := sum(pin.sha256 is None for pin in pins):
        warn(f"{count(unpinned, 'URL')} had no SHA-256: each is pinned to what it gave just now.")
    return items


def _file_name(path: Path) -> str:
    """Return the file's name in a form that UTF-8 can store, whatever the file system uses."""
    return path.absolute().name.encode(errors="replace").decode()


def _report(project: Project, draft: Draft, wrote: bool, tally: str = "") -> None:
    dataset = draft.dataset
    made = "Nothing to do: there already is" if draft.exists else "Made"
    if draft.exists and wrote:
        made = "Restored the files of"
    hidden = ", whose text is hidden" if dataset.text == "hidden" else ""
    say(f"{made} the dataset `{dataset.dataset}`: {count(dataset.n_items, 'item')}{hidden}.")
    if tally:
        say(f"  {tally}")
    if draft.parent and dataset.made_from.kind != "split":
        changes = f"{draft.n_added:,} added, {draft.n_replaced:,} with a new input"
        changes += f", {draft.n_dropped:,} dropped" if draft.n_dropped else ""
        say(f"  A version of `{draft.parent.dataset}`: {changes}.")
    if dataset.fields and dataset.made_from.kind != "split" and not is_public():
        shown = (name + " (public)" * spec.public for name, spec in dataset.fields.items())
        say(f"  Fields: {', '.join(shown)}.")
    if gold := find_gold(project, dataset):
        n_labelled = len(read_label_rows(project, gold, draft.entries))
        inherited = f", inherited from `{gold.dataset}`" if gold.dataset != dataset.dataset else ""
        say(f"  gold/{dataset.dataset} labels {n_labelled:,} of them{inherited}.")
    for warning in draft.warnings:
        warn(warning)


def _suggest_next(project: Project, draft: Draft) -> None:
    name, capture = draft.dataset.dataset, draft.dataset.made_from.capture
    if find_gold(project, draft.dataset):
        say(next_step([f"evh run --goal {goal}" for goal in goals_on(project, [name])], name))
    elif capture:
        flags = f"--dataset-id {name} --capture {capture} --map RULES --set SET"
        say(f"Next: evh label-from-capture {flags}, or evh label-sheet")
    else:
        say(f"Next: evh label-sheet --dataset-id {name} --out sheet.csv, or evh label-import")
