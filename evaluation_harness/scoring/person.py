"""A person's grades, each beside the output that it was given to and a judge's grade of that."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.scoring.agreement import Pair
from evaluation_harness.scoring.items import Items
from evaluation_harness.scoring.scorer import Grade, cell_of
from evaluation_harness.scoring.statements import score_of
from evaluation_harness.store.conditions import loosely, value_text
from evaluation_harness.store.content import read_label_rows, read_outputs
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.labels import read_label_set
from evaluation_harness.store.measures import UNIT_RANGE
from evaluation_harness.store.preference_measure import LOSS, TIE, WIN
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import LabelRow, OutputRow
from evaluation_harness.store.runs import Run, list_runs

_OUTCOMES = {
    "win": WIN,
    "won": WIN,
    "tie": TIE,
    "draw": TIE,
    "loss": LOSS,
    "lose": LOSS,
    "lost": LOSS,
}


class GradedOutput(NamedTuple):
    row: OutputRow
    score: float
    baseline_run: str | None
    """The run whose output the person saw beside it, if the sheet said so."""


def read_graded_outputs(items: Items, label_set: str, judge: Judge) -> list[GradedOutput]:
    graded = list(_with_outputs(items.project, _persons_grades(items, label_set)))
    return [
        GradedOutput(row, _score(label, judge), label.get("baseline_run")) for label, row in graded
    ]


def compared_with(
    project: Project, graded: Sequence[GradedOutput], baseline: Run | None
) -> list[OutputRow | None]:
    """The output that each was compared with: the first of its sheet's baseline, or the goal's."""
    runs = {run.run: run for run in list_runs(project)}
    firsts: dict[str | None, dict[str, OutputRow]] = {}
    for name in {one.baseline_run for one in graded}:
        if not (run := runs.get(name) if name else baseline):
            raise EvhError(
                "the run that these outputs were compared with is gone"
                if name
                else "the goal's baseline has no current run",
                "Restore it, or grade a new sheet." if name else "Run it with `evh run`.",
            )
        rows = reversed(read_outputs(project, run))
        firsts[name] = {
            row["item"]: row for row in rows if row["status"] == "OK" and "output" in row
        }
    return [firsts[one.baseline_run].get(one.row["item"]) for one in graded]


def paired(graded: Sequence[GradedOutput], by_judge: Sequence[Grade]) -> list[Pair]:
    return [
        Pair(row["item"], score, cell if isinstance(cell, float) else None)
        for (row, score, _), cell in zip(graded, map(cell_of, by_judge), strict=True)
        if cell not in ("no_reference", "not_applicable")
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
    wanted: dict[tuple[str, str, str], list[LabelRow]] = {}
    for label in labels:
        wanted.setdefault((label["arm"], label["item"], label["output_sha256"]), []).append(label)
    graded = {(arm, item) for arm, item, _ in wanted}
    arms = {arm for arm, _ in graded}
    for run in reversed(list_runs(project)):
        for row in read_outputs(project, run) if wanted and run.arm in arms else []:
            if (run.arm, row["item"]) in graded and "output" in row:
                own = wanted.pop((run.arm, row["item"], digest(row["output"])), ())
                yield from ((label, row) for label in own)
    if wanted:
        raise EvhError("a graded output is in no stored run", "Restore the run that was graded.")


def _score(label: LabelRow, judge: Judge) -> float:
    if "baseline_run" in label and not judge.compares:
        raise EvhError(
            "these grades compare two outputs, and this judge grades one",
            "Name a `preference` measure, or write the sheet without --baseline.",
        )
    low, high = judge.range or UNIT_RANGE
    scores = {
        _outcome(one) if judge.compares else score_of(one, judge.range) for one in label["labels"]
    }
    score = scores.pop()
    if scores or score is None or not low <= score <= high:
        expected = f"a number from {low:g} to {high:g}" if judge.range else "pass or fail"
        expected = "win, tie or loss (1, 0.5 or 0)" if judge.compares else expected
        raise EvhError(
            f"a person's grade is not {expected}, or an output has two",
            "Correct the table, and import it under a new --set.",
            detail=f"item {label['item']}: {value_text(label['labels'])[:200]}",
        )
    return score


def _outcome(value: JsonValue) -> float | None:
    number = score_of(value, UNIT_RANGE)
    return (
        number
        if number in (WIN, TIE, LOSS)
        else _OUTCOMES.get(loosely(value_text(value)).rstrip(".!"))
    )
