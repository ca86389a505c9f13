"""A person's grades, each beside the output that it was given to and a judge's grade of that."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evaluation_harness.errors import EvhError
from evaluation_harness.scoring.agreement import Pair
from evaluation_harness.scoring.items import Items
from evaluation_harness.scoring.scorer import Grade, cell_of
from evaluation_harness.scoring.statements import score_of
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.content import read_label_rows, read_outputs
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.labels import read_label_set
from evaluation_harness.store.measures import UNIT_RANGE
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import LabelRow, OutputRow
from evaluation_harness.store.runs import list_runs


class GradedOutput(NamedTuple):
    row: OutputRow
    score: float


def read_graded_outputs(items: Items, label_set: str, judge: Judge) -> list[GradedOutput]:
    graded = list(_with_outputs(items.project, _persons_grades(items, label_set)))
    return [GradedOutput(row, _score(label, judge)) for label, row in graded]


def paired(graded: Sequence[GradedOutput], by_judge: Sequence[Grade]) -> list[Pair]:
    return [
        Pair(row["item"], score, cell if isinstance(cell, float) else None)
        for (row, score), cell in zip(graded, map(cell_of, by_judge), strict=True)
        if cell != "no_reference"
    ]


def _persons_grades(items: Items, name: str) -> list[LabelRow]:
    project, dataset = items.project, items.dataset
    header = read_label_set(project, dataset, name)
    entries = list(items.entries.values())
    rows = [row for row in read_label_rows(project, header, entries) if "arm" in row]
    if not rows:
        raise EvhError(
            f"the label set `{name}` grades no output: none of its rows names an `arm`",
            f"Write a sheet with `evh label-sheet --dataset-id {dataset.dataset} --arm ARM`.",
        )
    if header.provenance.source != "person":
        raise EvhError(
            f"the labels of `{name}` come from a {header.provenance.source}",
            "Only a person's labels can validate a judge.",
        )
    return rows


def _with_outputs(
    project: Project, labels: Sequence[LabelRow]
) -> Iterator[tuple[LabelRow, OutputRow]]:
    """Each grade with the very output that it was given to, whatever was run since."""
    wanted = {(label["arm"], label["item"], label["output_sha256"]): label for label in labels}
    graded = {(arm, item) for arm, item, _ in wanted}
    arms = {arm for arm, _ in graded}
    for run in reversed(list_runs(project)):
        for row in read_outputs(project, run) if wanted and run.arm in arms else []:
            if (run.arm, row["item"]) in graded and "output" in row:
                label = wanted.pop((run.arm, row["item"], digest(row["output"])), None)
                yield from [(label, row)] if label else []
    if wanted:
        raise EvhError("a graded output is in no stored run", "Restore the run that was graded.")


def _score(label: LabelRow, judge: Judge) -> float:
    low, high = judge.range or UNIT_RANGE
    scores = {score_of(value, judge.range) for value in label["labels"]}
    score = scores.pop()
    if scores or score is None or not low <= score <= high:
        expected = f"a number from {low:g} to {high:g}" if judge.range else "pass or fail"
        raise EvhError(
            f"a person's grade is not {expected}, or an output has two",
            "Correct the table, and import it under a new --set.",
            detail=f"item {label['item']}: {value_text(label['labels'])[:200]}",
        )
    return score
