"""Check whether a judge's validation from an earlier revision still holds."""

from __future__ import annotations

from collections.abc import Sequence

from evaluation_harness.errors import EvhError
from evaluation_harness.scoring.arm_agreement import validation_figures
from evaluation_harness.scoring.grading import Grader
from evaluation_harness.scoring.items import Items
from evaluation_harness.scoring.person import GradedOutput, paired, read_graded_outputs
from evaluation_harness.scoring.recheck import hold_reasoning, judge_as_stored
from evaluation_harness.scoring.scorer import NOT_ASKED, Explained, Grade
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.judges import Validation
from evaluation_harness.store.labels import find_gold
from evaluation_harness.store.measures import UNIT_RANGE
from evaluation_harness.store.verdicts import Verdicts


def validation_today(
    validation: Validation, measure: Judge, items: Items | None, verdicts: Verdicts
) -> Validation | None:
    """Recompute a validation of another revision by today's rules.

    Return None if it no longer holds because the judge was asked the wrong question. `items` is
    None if the validation's dataset is gone.
    """
    judge = judge_as_stored(measure, verdicts)
    has_inputs = not items or items.dataset.sources_sha256 is not None
    is_first = validation.revision == 1
    if not judge or (is_first and not judge.question.is_as_first_released(has_inputs=has_inputs)):
        return None
    if not items or not validation.passed:
        return validation
    try:
        graded, n_gone = read_graded_outputs(items, validation.label_sets, measure)
        if is_first and hold_reasoning([one.row for one in graded], measure):
            return None
        gold = find_gold(items.project, items.dataset) if measure.may_read_reference else None
        grader = Grader(judge, measure, items, gold)
        return _measured_again(validation, measure, graded, grader, has_lost=n_gone > 0)
    except EvhError:
        # Removing the graded run, or keeping the inputs out of git, does not undo a person's work.
        return validation


def _measured_again(
    validation: Validation,
    measure: Judge,
    graded: Sequence[GradedOutput],
    grader: Grader,
    *,
    has_lost: bool,
) -> Validation | None:
    """Recompute the validation's figures from the stored replies of the models that it names.

    It stands unchanged if there are no such replies, or if outputs that it counted have been
    removed since.
    """
    grades: list[Grade] = []
    has_replies = False
    for grade in grader.grade([one.row for one in graded]):
        model = grade.served_model if isinstance(grade, Explained) else None
        has_replies |= model in validation.served_models
        grades.append(grade if model in (None, *validation.served_models) else NOT_ASKED)
    if not has_replies:
        return validation
    pairs = paired(graded, grades)
    if has_lost and sum(not pair.is_repeat for pair in pairs) < validation.n_labels:
        return validation
    if all(pair.judge is None for pair in pairs):
        return None
    figures = validation_figures(pairs, measure.range or UNIT_RANGE)
    if not validation.arms:
        figures |= {"arms": [], "uneven_bias": None}
    return validation.model_copy(update=figures)
