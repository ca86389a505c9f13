"""The `label-import` command, which imports labels and grades from a table."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal

import click

from evaluation_harness.cli.context import writing
from evaluation_harness.cli.dataset_options import TEXT, reading_options
from evaluation_harness.cli.labels import not_blank, report_label_set
from evaluation_harness.cli.main import is_public
from evaluation_harness.datasets.options import Reading
from evaluation_harness.labels.from_table import import_labels
from evaluation_harness.store.labels import Provenance
from evaluation_harness.text.phrasing import count
from evaluation_harness.text.spelling import suggest
from evaluation_harness.workflows.stray_labels import Stray, stray_labels

_MOST_QUOTED = 10


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--dataset-id",
    metavar="D",
    help="The dataset.  [default: the one that the sheet was recorded for]",
)
@click.option("--set", "name", metavar="S", required=True, help="A name for the label set.")
@click.option(
    "--by",
    type=TEXT,
    metavar="NAME",
    required=True,
    callback=not_blank,
    help="Who or what made the labels.",
)
@click.option(
    "--source",
    type=click.Choice(["person", "model", "rule"], case_sensitive=False),
    default="person",
    show_default=True,
    help="The kind of labeller that --by names.",
)
@reading_options
def label_import(
    file: Path,
    dataset_id: str | None,
    name: str,
    by: str,
    source: Literal["person", "model", "rule"],
    reading: Reading,
) -> None:
    """Import labels from a table with the columns `item` and `label`.

    If an item has several rows, any of their labels is accepted. The columns `note` and `arm` are
    optional. A row that names an arm is a grade of that arm's output, and so is a row of a sheet
    that was made with --goal.
    """
    with writing() as project:
        provenance = Provenance(set=name, source=source, by=by)
        imported = import_labels(project, dataset_id, file, provenance, reading)
        warnings = [*imported.labelled.warnings, *_about_strays(stray_labels(project, imported))]
        labelled = replace(imported.labelled, warnings=warnings)
        progress = "\n".join(imported.progress)
        report_label_set(project, imported.dataset, labelled, progress, imported.samples)


def _about_strays(strays: Iterable[Stray]) -> list[str]:
    kinds: dict[str, dict[str, list[Stray]]] = {}
    for stray in strays:
        kinds.setdefault(stray.expected_as, {}).setdefault(stray.label, []).append(stray)
    lines = []
    for expected_as, by_label in kinds.items():
        labels = count(sum(map(len, by_label.values())), "label")
        lines.append(f"Warning: kept {labels} outside {expected_as}.")
        for first, *others in list(by_label.values())[:_MOST_QUOTED]:
            more = f" and {len(others):,} more" if others else ""
            quoted = f": {first.label[:60]!r}. {suggest(first.label[:200], first.expected)}"
            lines.append(f"  line {first.line}{more}{'' if is_public() else quoted}")
        if len(by_label) > _MOST_QUOTED:
            lines.append(f"  … and {count(len(by_label) - _MOST_QUOTED, 'other spelling')}.")
    return lines
