"""Finds what people have graded so far, so that the next sheet can continue from there."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from evaluation_harness.labels.questions import Questions
from evaluation_harness.store.content import read_label_rows
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.labels import list_label_sets
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry
from evaluation_harness.store.sheets import SheetRow, cited_records


@dataclass(frozen=True)
class Graded:
    """The outputs that people have already graded."""

    outputs: set[tuple[str, str | None, str | None]]
    """For each: the item, the output's hash, and the run that it was compared with, if any."""
    seeds: set[int]
    """The seeds of the random draws that the grades came from."""

    def holds(self, row: SheetRow) -> bool:
        return (row.item, row.output_sha256, row.baseline_run) in self.outputs


def read_graded(
    project: Project, dataset: Dataset, entries: Sequence[Entry], labels: Collection[str]
) -> Graded:
    """Read the grades in the label sets that people made.

    Given a measure's `labels`, read only the sets that this measure has or could use.
    """
    questions = Questions(project, dataset, entries)
    rows = [
        row
        for name, label_set in list_label_sets(project, dataset).items()
        if label_set.provenance.source == "person"
        if not labels or questions.may_answer(name, labels)
        for row in read_label_rows(project, label_set, entries)
        if "output_sha256" in row
    ]
    records = cited_records(project, dataset, rows).values()
    return Graded(
        {(row["item"], row["output_sha256"], row.get("baseline_run")) for row in rows},
        {record.draw.seed for record in records if record.draw},
    )
