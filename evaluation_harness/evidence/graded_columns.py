"""Build a corrected measure's column from people's grades of a run and its cheap scores."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from evaluation_harness.decisions.board import (
    FIRST_UNANSWERED,
    OBSERVED,
    Column,
    Gap,
    Scale,
)
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.evidence.grades import GradeScale, Grading
from evaluation_harness.measures.corrected import Corrected
from evaluation_harness.stats.law import Floats
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.measures import UNIT_RANGE
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.runs import Run


def gradings_of(evidence: Evidence, goal: Goal, dataset: Dataset) -> dict[str, Grading]:
    """Return people's grades for each of the goal's corrected measures."""
    return {
        name: evidence.grading(dataset.dataset, one.label_sets, grade_scale(goal, name))
        for name, one in goal.measures.items()
        if isinstance(one, Corrected)
    }


def grade_scale(goal: Goal, corrected: str) -> GradeScale:
    """Return how a corrected measure reads grades. A pass is the best grade in either direction."""
    return GradeScale(
        goal.range_of(corrected), passing=float(goal.better_of(corrected) == "higher")
    )


def pass_fail_gradings(goal: Goal, gradings: Mapping[str, Grading]) -> set[str]:
    """Return the corrected measures whose every grade is a pass or a fail."""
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
    """Build a column for each corrected measure whose cheap measure is in the run's `columns`."""
    found = {}
    for name, grading in gradings.items():
        of = str(goal.measures[name].source)
        if of in columns and (rows := evidence.outputs(run)):
            cells = [_cell(grading, row) for row in rows]
            cheap = _on_scale_of_grades(columns[of], scales[of], scales[name])
            if evidence.dataset(run.dataset).group_by:
                # The correction is biased on groups, and a score that never varies gets no weight.
                cheap[:] = scales[name].worst
            column = Column.of(cells, run.replicates)
            found[name] = replace(column, fault=grading.fault, cheap=cheap)
    return found


def _cell(grading: Grading, row: OutputRow) -> float | Gap:
    """Return the grade of one output, or the reason why it has none.

    Only the first replicate counts, since the others have a grade only if they repeat an output.
    """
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
    """Map each item's cheap score onto the range of the grades.

    An item with no cheap score gets a fixed guess. Any guess is valid, since the grades correct it.
    """
    if own.low is None or own.high is None:
        return np.full(len(cheap.values), grades.worst)
    gaps, shares = cheap.gaps[:, 0], abs(cheap.values[:, 0] - own.worst) / (own.high - own.low)
    shares = np.select([gaps == OBSERVED, gaps < FIRST_UNANSWERED], [shares, 0.5], 0.0)
    low, high = grades.ends
    return np.clip(grades.worst + grades.sign * (high - low) * shares, low, high)
