"""Collect people's grades of a goal's arms, as a check on its primary measure."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from evaluation_harness.decisions.board import Board
from evaluation_harness.decisions.dissent import PeoplesGrades
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.evidence.graded_columns import grade_scale
from evaluation_harness.evidence.grades import GradeScale, Output, output_of
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.measures import Better
from evaluation_harness.store.rows import LabelRow, OutputRow


def read_peoples_grades(
    evidence: Evidence, goal: Goal, dataset: Dataset, board: Board
) -> Iterator[PeoplesGrades]:
    """Yield each set of people's grades that covers at least two of the board's arms.

    It does not matter which goal or measure the grades were made for.
    """
    runs = {n: evidence.runs_by_id[a.run] for n, a in board.arms.items() if a.run and a.columns}
    sets = evidence.peoples_sets(dataset.dataset)
    for names, scale, better in _readings(evidence, goal, dataset, board, sets) if sets else ():
        rows = (row for name in reversed(names) for row in sets[name])
        given = {output_of(row): scale.grade_of(row) for row in rows}
        if not (grades := {key: one for key, one in given.items() if isinstance(one, float)}):
            continue
        worst = (min if better == "higher" else max)([*grades.values(), *(scale.ends or (0.0,))])
        graded, by_arm = dict.fromkeys(item for item, _ in grades), {}
        for arm, run in runs.items():
            firsts = {row["item"]: row for row in evidence.outputs(run) if not row["replicate"]}
            by_arm[arm] = [_grade(firsts.get(item), grades, worst) for item in graded]
        if found := PeoplesGrades.of(names, better, by_arm):
            yield found


def _grade(row: OutputRow | None, grades: Mapping[Output, float], worst: float) -> float | None:
    """Return the grade of one output, or None if it has none.

    A failed call counts as worst. Otherwise an arm that answers only the easy items would lead.
    """
    if row and row["status"] != "OK":
        return worst
    return grades.get((row["item"], digest(row["output"]))) if row and "output" in row else None


def _readings(
    evidence: Evidence,
    goal: Goal,
    dataset: Dataset,
    board: Board,
    sets: Mapping[str, list[LabelRow]],
) -> Iterator[tuple[list[str], GradeScale, Better]]:
    """Yield each group of label sets to read together, with its grades' scale and direction.

    A corrected measure's sets are read as that measure reads them, and any other set by itself.
    Grades that answer another question than the primary measure's are left out, and so are sets
    that only settle conflicts.
    """
    questions, labels = evidence.questions(dataset.dataset), goal.measures[goal.primary].label_sets
    left = {name for name in sets if not labels or questions.may_answer(name, labels)}
    for one in (goal, *questions.goals.values()):
        for key, own in one.corrected_sets.items():
            if not left.isdisjoint(own):
                left.difference_update(own)
                yield [n for n in own if n in sets], grade_scale(one, key), one.better_of(key)
    left.difference_update(*(one.settling_sets for one in questions.peoples_grades))
    for name in sorted(left):
        if meant := questions.made_for(name):
            one, key = questions.goals[meant[0].goal], meant[0].measure
            yield [name], grade_scale(one, key), one.better_of(key)
        elif reading := _reading_of(evidence, goal, board, name, sets[name]):
            yield [name], *reading


def _reading_of(
    evidence: Evidence, goal: Goal, board: Board, label_set: str, rows: list[LabelRow]
) -> tuple[GradeScale, Better] | None:
    """Return the scale and direction of a set's grades, or None if they are unclear.

    If the set validates a judge, they are the judge's. Otherwise higher is taken as better. Where
    lower is better for the goal, a 1 or a yes might just as well mark a fault, so only a plain pass
    or fail can be read.
    """
    for name, one in goal.measures.items():
        validations = evidence.validations(one) if isinstance(one, Judge) else []
        if any(found.label_set == label_set for found in validations):
            return GradeScale(goal.range_of(name)), board.scales[name].better
    words = {str(label).strip().lower() for row in rows for label in row["labels"]}
    is_readable = board.scales[goal.primary].better == "higher" or words <= {"pass", "fail"}
    return (GradeScale(None), "higher") if is_readable else None
