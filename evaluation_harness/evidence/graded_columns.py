"""Setting people's grades beside a run's outputs: for a corrected measure, and as a check."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np

from evaluation_harness.decisions.board import (
    FIRST_UNANSWERED,
    OBSERVED,
    Board,
    Column,
    Gap,
    Scale,
)
from evaluation_harness.decisions.dissent import PeoplesGrades
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.evidence.grades import Grading, grade_of, output_of, peoples_sets
from evaluation_harness.measures.corrected import Corrected
from evaluation_harness.stats.law import Floats
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.measures import UNIT_RANGE, Better, Ends
from evaluation_harness.store.rows import LabelRow, OutputRow
from evaluation_harness.store.runs import Run


def gradings_of(evidence: Evidence, goal: Goal, dataset: Dataset) -> dict[str, Grading]:
    """For each of the goal's corrected measures."""
    return {
        name: evidence.grading(
            dataset.dataset, one.label_sets, one.figure_ends(goal.source_of(name))
        )
        for name, one in goal.measures.items()
        if isinstance(one, Corrected)
    }


def pass_fail_gradings(goal: Goal, gradings: Mapping[str, Grading]) -> set[str]:
    """The corrected measures whose every grade is a pass or a fail."""
    return {
        name
        for name, grading in gradings.items()
        if goal.range_of(name) == UNIT_RANGE
        and all(one in UNIT_RANGE for one in grading.grades.values() if isinstance(one, float))
    }


def corrected_columns(
    evidence: Evidence,
    goal: Goal,
    gradings: Mapping[str, Grading],
    scales: Mapping[str, Scale],
    run: Run,
    columns: Mapping[str, Column],
) -> dict[str, Column]:
    """One for each corrected measure whose cheap measure is among the run's `columns`."""
    found = {}
    for name, grading in gradings.items():
        of = str(goal.measures[name].source)
        if of in columns and (rows := evidence.outputs(run)):
            cells = [_cell(grading, row) for row in rows]
            cheap = _on_scale_of_grades(columns[of], scales[of], scales[name])
            column = Column.of(cells, run.replicates)
            found[name] = replace(column, fault=grading.fault, cheap=cheap)
    return found


def _cell(grading: Grading, row: OutputRow) -> float | Gap:
    """Only the first replicate counts: the others have a grade only where they repeat an output."""
    if row["replicate"] or (grading.drawn and row["item"] not in grading.drawn):
        return "not_drawn"
    if row["status"] in ("ERROR", "TIMEOUT"):
        return "error"
    if row["status"] != "OK" or "output" not in row:
        return "absent"
    if not grading.drawn:
        return "not_graded"
    # Grades with no draw decide nothing, so an arm that lacks some of them need not be ruled out.
    gap: Gap = "skipped" if grading.seed is None else "not_graded"
    return grading.grades.get((row["item"], digest(row["output"])), gap)


def _on_scale_of_grades(cheap: Column, own: Scale, grades: Scale) -> Floats:
    """Any fixed guess will do for an item with no cheap score, since the grades correct it."""
    if own.low is None or own.high is None:
        return np.full(len(cheap.values), grades.worst)
    gaps, shares = (
        cheap.gaps[:, 0],
        (cheap.values[:, 0] - own.worst) * own.sign / (own.high - own.low),
    )
    shares = np.select([gaps == OBSERVED, gaps < FIRST_UNANSWERED], [shares, 0.5], 0.0)
    low, high = grades.ends
    return np.clip(grades.worst + grades.sign * (high - low) * shares, low, high)


def read_peoples_grades(
    evidence: Evidence, goal: Goal, dataset: Dataset, board: Board
) -> Iterator[PeoplesGrades]:
    """Each person's set that grades at least two of the board's arms, whoever asked for it."""
    runs = {n: evidence.runs_by_id[a.run] for n, a in board.arms.items() if a.run and a.columns}
    for name, rows in peoples_sets(evidence.items(dataset)).items():
        if not (reading := _reading_of(evidence, goal, board, name, rows)):
            continue
        grades = {output_of(row): grade_of(row, reading[0]) for row in rows}
        graded = list(dict.fromkeys(item for item, _ in grades))
        by_arm: dict[str, list[float | None]] = {}
        for arm, run in runs.items():
            hashes = _first_outputs(evidence, run, set(graded))
            own = (grades.get((item, hashes.get(item))) for item in graded)
            by_arm[arm] = [one if isinstance(one, float) else None for one in own]
        if found := PeoplesGrades.of(name, reading[1], by_arm):
            yield found


def _reading_of(
    evidence: Evidence, goal: Goal, board: Board, label_set: str, rows: list[LabelRow]
) -> tuple[Ends | None, Better] | None:
    """The range and direction of a set's grades: those of the measure that it serves, if any.

    Otherwise more is taken as better. Where the goal looks for less, a 1 or a yes might as well
    mark the fault, and only a plain pass or fail can be read.
    """
    for name, one in goal.measures.items():
        if (isinstance(one, Corrected) and label_set in one.label_sets) or (
            isinstance(one, Judge)
            and not one.compares
            and any(found.label_set == label_set for found in evidence.validations(one))
        ):
            return goal.range_of(name), board.scales[name].better
    words = {str(label).strip().lower() for row in rows for label in row["labels"]}
    is_readable = board.scales[goal.primary].better == "higher" or words <= {"pass", "fail"}
    return (None, "higher") if is_readable else None


def _first_outputs(evidence: Evidence, run: Run, items: Collection[str]) -> dict[str, str]:
    rows = (row for row in reversed(evidence.outputs(run)) if row["item"] in items)
    return {r["item"]: digest(r["output"]) for r in rows if r["status"] == "OK" and "output" in r}
