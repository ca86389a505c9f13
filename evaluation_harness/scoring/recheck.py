"""Whether a stored result is what today's measure makes of the stored outputs and replies.

That is in doubt when the measure has been corrected since, or a judge has been asked again. What
comes out the same stays current, so an upgrade asks for nothing that it does not need.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from evaluation_harness.errors import EvhError
from evaluation_harness.reasoning import reasoning_and_answer
from evaluation_harness.scoring.agreement import measure_agreement
from evaluation_harness.scoring.builtin import BuiltIn, BuiltInScorer
from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.grading import Grader, part_to_score
from evaluation_harness.scoring.items import Items
from evaluation_harness.scoring.person import paired, read_graded_outputs
from evaluation_harness.scoring.ranking import RankingScorer
from evaluation_harness.scoring.scorer import Explained, Grade, cell_of
from evaluation_harness.scoring.stored_judge import NOT_ASKED, StoredJudge
from evaluation_harness.store.content import (
    is_materialized,
    read_label_rows,
    read_outputs,
    read_score_notes,
)
from evaluation_harness.store.judges import Validation
from evaluation_harness.store.labels import Reference, find_gold
from evaluation_harness.store.measures import UNIT_RANGE, Judge, Python, RocAuc, Scored
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.runs import Cell, Run
from evaluation_harness.store.scores import Scores
from evaluation_harness.store.verdicts import Verdicts


def scores_hold(
    scores: Scores,
    run: Run,
    measure: Scored,
    items: Items,
    reference: Reference | None,
    verdicts: Verdicts | None,
) -> bool:
    reference = reference if measure.may_read_reference else None
    rows = read_outputs(items.project, run)
    if isinstance(measure, BuiltIn | RocAuc):
        scorer = RankingScorer(measure) if isinstance(measure, RocAuc) else BuiltInScorer(measure)
        grades = Grader(scorer, measure.output_path, items, items.labels(reference)).grade(rows)
        return list(map(cell_of, grades)) == scores.cells
    judge = None
    if isinstance(measure, Judge) and verdicts:
        if not (judge := _stored_judge(measure, verdicts)):
            return False
        if is_materialized(items.project, items.dataset):
            grader = Grader(judge, measure.output_path, items, items.labels(reference))
            return _verdicts_hold(scores, grader.cases(rows), judge)
    # These cannot be made again here, so they hold only if no correction touches them.
    if scores.revision != 1:
        return scores.revision == measure.revision
    if _outputs_hold_reasoning(rows, measure) or _labels_hold_reasoning(items, reference):
        return False
    if judge:
        return _rationales_hold(scores, run, rows, items, judge)
    return not isinstance(measure, Python) or _records_its_code(scores, measure)


def validation_today(
    validation: Validation, measure: Judge, items: Items | None, verdicts: Verdicts
) -> Validation | None:
    """The validation with its replies read as they are today; None if its question was wrong."""
    judge = _stored_judge(measure, verdicts)
    has_inputs = not items or items.dataset.sources_sha256 is not None
    is_first = validation.revision == 1
    if not judge or (is_first and not judge.question.is_as_first_released(has_inputs=has_inputs)):
        return None
    if not items or not validation.passed:
        return validation
    # Removing the graded run, or keeping the inputs out of git, does not undo a person's work.
    with suppress(EvhError):
        graded = read_graded_outputs(items, validation.label_set, measure)
        rows = [one.row for one in graded]
        if is_first and _outputs_hold_reasoning(rows, measure):
            return None
        gold = find_gold(items.project, items.dataset) if measure.may_read_reference else None
        grades = Grader(judge, measure.output_path, items, items.labels(gold)).grade(rows)
        served = [one.served_model if isinstance(one, Explained) else None for one in grades]
        if not set(served).isdisjoint(validation.served_models):
            own = (None, *validation.served_models)
            grades = [g if m in own else NOT_ASKED for g, m in zip(grades, served, strict=True)]
            pairs = paired(graded, grades)
            if all(pair.judge is None for pair in pairs):
                return None
            figures = measure_agreement(pairs, measure.range or UNIT_RANGE)
            return validation.model_copy(update=figures._asdict())
    return validation


def _stored_judge(measure: Judge, verdicts: Verdicts) -> StoredJudge | None:
    """None if its rubric is refused today."""
    try:
        return StoredJudge(measure, verdicts)
    except EvhError:
        return None


def _verdicts_hold(scores: Scores, cases: Sequence[Case | Grade], judge: StoredJudge) -> bool:
    """Of today's revision, only the scores of questions that were asked twice are in doubt."""
    is_corrected = scores.revision != judge.judge.revision
    for cell, case in zip(scores.cells, cases, strict=True):
        is_score = isinstance(cell, float)
        if not isinstance(case, Case):
            if is_corrected and cell != cell_of(case):
                return False
        elif is_score or (is_corrected and cell != "scorer_error"):
            request = judge.request(case)
            if is_corrected or request.sha256 in judge.verdicts.asked_twice:
                grade = judge.stored_grade(request)
                is_own = not is_score or grade.served_model in scores.served_models
                if grade.cell != cell or not is_own:
                    return False
    return True


def _rationales_hold(
    scores: Scores, run: Run, rows: Sequence[OutputRow], items: Items, judge: StoredJudge
) -> bool:
    """Without the inputs no question can be rebuilt, so replies are found by their rationale."""
    if not judge.question.is_as_first_released(has_inputs=True):
        return False
    by_rationale: dict[str, set[Cell]] = {}
    for replies in judge.verdicts.by_request.values():
        for grade in (judge.read(reply, Case()) for reply in replies):
            by_rationale.setdefault(grade.rationale, set()).add(grade.cell)
    notes = read_score_notes(items.project, run, scores)
    rationales = {(note["item"], note["replicate"]): note.get("rationale", "") for note in notes}
    for row, cell in zip(rows, scores.cells, strict=True):
        today = by_rationale.get(rationales.get((row["item"], row["replicate"]), ""), set())
        if isinstance(cell, float) and (cell not in today or "unreadable_reply" in today):
            return False
    return True


def _outputs_hold_reasoning(rows: Iterable[OutputRow], measure: Scored) -> bool:
    """Whether any output holds reasoning, which the first release scored with the answer."""
    for row in rows:
        with suppress(LookupError):
            if part_to_score(row["output"], measure.output_path)[0] is not None:
                return True
    return False


def _labels_hold_reasoning(items: Items, reference: Reference | None) -> bool:
    entries = list(items.entries.values())
    rows = read_label_rows(items.project, reference, entries) if reference else []
    return any(reasoning_and_answer(one)[0] is not None for row in rows for one in row["labels"])


def _records_its_code(scores: Scores, measure: Python) -> bool:
    """The first release recorded no module that had been imported before it began."""
    place = measure.function.rpartition(":")[0].strip().replace("\\", "/").removesuffix(".py")
    module = place.rpartition("/")[2] if "/" in place else place.rpartition(".")[2]
    files = [PurePosixPath(file) for file in scores.files]
    return any(file.match(f"{module}.py") or file.match(f"{module}/__init__.py") for file in files)
