"""Match a person's grades with the outputs that they were given to, to validate a judge."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from evaluation_harness.errors import EvhError
from evaluation_harness.extraction.grades import outcome_of, score_of
from evaluation_harness.scoring.agreement import Pair
from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.items import Items
from evaluation_harness.scoring.material import text_of
from evaluation_harness.scoring.scorer import Explained, Grade, cell_of
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.content import read_label_rows, read_outputs
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.labels import read_label_set
from evaluation_harness.store.measures import UNIT_RANGE
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import LabelRow, OutputRow
from evaluation_harness.store.runs import Run, list_runs

EXCLUDED = ("no_reference", "not_applicable")


class GradedOutput(NamedTuple):
    """A person's grade, with the stored output that it was given to."""

    row: OutputRow
    score: float
    baseline_run: str | None
    """The run whose output the person saw beside it, if the sheet said so."""
    arm: str
    on_sheet: tuple[str, str] | None
    """The recorded sheet and the output's hash. Arms that share both were graded as one."""
    is_context_known: bool = True
    """False if the judge would read artifacts or a transcript that the person may not have seen."""


class GradedOutputs(NamedTuple):
    found: list[GradedOutput]
    n_gone: int
    """How many grades from recorded sheets lost their outputs when a run was removed."""


def read_graded_outputs(items: Items, label_sets: Sequence[str], judge: Judge) -> GradedOutputs:
    """Read a person's grades, each with the exact output it was given to, whatever ran since.

    If several sets grade the same output of an arm, the first set wins.
    """
    names = judge.answer_material
    firsts: dict[tuple[str | None, ...], LabelRow] = {}
    for name in label_sets:
        for one in _persons_grades(items, name):
            key = (one["item"], one["arm"], one["output_sha256"], one.get("baseline_run"))
            firsts.setdefault(key, one)
    labels = list(firsts.values())
    graded = []
    held = _with_outputs(items.project, labels, in_every_run=bool(names))
    for label, by_run in held:
        row = by_run.get(label.get("run", ""))
        # Runs may give one output from different contexts. A grade that names no run could be
        # of any of them, and one whose run is gone may be of none.
        contexts = {_context(one, names) for one in by_run.values()}
        is_known = bool(row) or not names or ("run" not in label and len(contexts) == 1)
        row = row or next(iter(by_run.values()))
        on_sheet = (label["sheet"], label["output_sha256"]) if "sheet" in label else None
        score, baseline_run = _score(label, judge), label.get("baseline_run")
        graded.append(GradedOutput(row, score, baseline_run, label["arm"], on_sheet, is_known))
    gone = set(map(_subject, labels)) - {_subject(label) for label, _ in held}
    return GradedOutputs(graded, len(gone))


def _subject(label: LabelRow) -> tuple[str | None, ...]:
    """Return a key for what was graded, which is the same for all arms that gave the output."""
    return label["item"], label["output_sha256"], label.get("baseline_run")


def _context(row: OutputRow, names: Sequence[str]) -> tuple[str, ...]:
    case = Case(artifacts=row.get("artifacts", {}), transcript=row.get("transcript"))
    return tuple(text_of(case, name) for name in names)


def compared_with(
    project: Project, graded: Sequence[GradedOutput], baseline: Run | None
) -> list[OutputRow | None]:
    """Return the baseline's output that each graded output was compared with.

    That is the item's first output in the baseline run that the sheet names, or else in the goal's.
    """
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
    """Pair each of the person's grades with the judge's, leaving out excluded items."""
    pairs, seen = [], set()
    for one, grade in zip(graded, by_judge, strict=True):
        if (cell := cell_of(grade)) in EXCLUDED:
            continue
        order_changed = isinstance(grade, Explained) and bool(grade.order_changed)
        pair = Pair(
            one.row["item"], one.score, cell if isinstance(cell, float) else None, order_changed
        )
        is_repeat = one.on_sheet is not None and (pair, one.on_sheet) in seen
        seen.add((pair, one.on_sheet))
        pairs.append(pair._replace(arm=one.arm, is_repeat=is_repeat))
    return pairs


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
    project: Project, labels: Sequence[LabelRow], *, in_every_run: bool
) -> list[tuple[LabelRow, dict[str, OutputRow]]]:
    """Return each grade with the rows that hold its output, by run, the latest first.

    A recorded sheet's grades can outlive a run, so those that have no such row are left out.
    """
    keys = [(label["arm"], label["item"], label["output_sha256"]) for label in labels]
    found: dict[tuple[str, str, str], dict[str, OutputRow]] = {key: {} for key in keys}
    graded = {(arm, item) for arm, item, _ in keys}
    arms = {arm for arm, _ in graded}
    for run in reversed(list_runs(project)):
        is_wanted = run.arm in arms and (in_every_run or not all(found.values()))
        for row in read_outputs(project, run) if is_wanted else []:
            if (run.arm, row["item"]) in graded and "output" in row:
                key = (run.arm, row["item"], digest(row["output"]))
                found.get(key, {}).setdefault(run.run, row)
    every = [(label, found[key]) for label, key in zip(labels, keys, strict=True)]
    if not any(found.values()) or not all(rows or "sheet" in label for label, rows in every):
        raise EvhError("a graded output is in no stored run", "Restore the run that was graded.")
    return [(label, rows) for label, rows in every if rows]


def _score(label: LabelRow, judge: Judge) -> float:
    if "baseline_run" in label and not judge.compares:
        raise EvhError(
            "these grades compare two outputs, and this judge grades one",
            "Name a `preference` measure, or write the sheet without --baseline.",
        )
    low, high = judge.range or UNIT_RANGE
    scores = {
        outcome_of(one) if judge.compares else score_of(one, judge.range) for one in label["labels"]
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
