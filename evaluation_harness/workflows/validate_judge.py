"""Validate a judge against the grades that a person gave the same outputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.scoring.agreement import on_decided_pairs
from evaluation_harness.scoring.arm_agreement import validation_figures
from evaluation_harness.scoring.pairs import NO_BASELINE, UNFIT_BASELINE, PairGrader
from evaluation_harness.scoring.person import (
    EXCLUDED,
    GradedOutput,
    compared_with,
    paired,
    read_graded_outputs,
)
from evaluation_harness.scoring.scorer import Explained, Grade, cell_of, is_score, scoring_models
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.judge_settings import record_settings
from evaluation_harness.store.judges import Validation, write_validation
from evaluation_harness.store.labels import find_gold, list_label_sets
from evaluation_harness.store.measures import UNIT_RANGE
from evaluation_harness.text.phrasing import count
from evaluation_harness.text.spelling import suggest
from evaluation_harness.workflows.score_goal import Scoring


@dataclass(frozen=True)
class ValidationFindings:
    """A judge's validation, with the counts that help to explain it."""

    validation: Validation
    unjudged: dict[str, int]
    """How many of the person's grades got no verdict from the judge, by reason."""
    n_order_changed: int
    n_set_aside: int
    """How many grades have a lost output or an unknown context. `n_labels` leaves them out."""


def validate_judge(scoring: Scoring, measure: str, label_sets: Sequence[str]) -> ValidationFindings:
    """Have the judge grade the outputs that the label sets grade, and store the comparison."""
    label_set, *later_sets = dict.fromkeys(label_sets)
    project, evidence = scoring.project, Evidence(scoring.project)
    judges = {name: one for name, one in scoring.measures.items() if isinstance(one, Judge)}
    if measure not in judges:
        problem = f"the goal `{scoring.name}` has no judge `{measure}`"
        raise EvhError(problem, suggest(measure, judges) or "Add a measure of `type: judge`.")
    judge = judges[measure]
    datasets = [evidence.dataset(name) for name in scoring.goal.datasets]
    dataset = next((d for d in datasets if label_set in list_label_sets(project, d)), datasets[0])
    every, n_gone = read_graded_outputs(scoring.items(dataset), [label_set, *later_sets], judge)
    if n_gone:
        grades_gone = count(n_gone, "grade")
        scoring.progress.note(f"Set aside {grades_gone} whose output is in no stored run.")
    graded = _with_known_context(scoring, every)
    n_set_aside = n_gone + len(every) - len(graded)
    grader = scoring.grader(measure, dataset, find_gold(project, dataset))
    if isinstance(grader, PairGrader):
        graded, grades = _compared(scoring, grader, graded)
    else:
        grades = grader.grade([one.row for one in graded])
    pairs = paired(graded, grades)
    if all(pair.judge is None for pair in pairs):
        explained = (grade for grade in grades if isinstance(grade, Explained))
        why = next(explained, Explained("no_output", "none of them has a label"))
        problem = f"the judge scored none of the graded outputs: {why.kind}"
        raise EvhError(
            problem, "Put that right, and try again.", detail=why.detail or why.rationale
        )
    distinct = [pair for pair in pairs if not pair.is_repeat]
    # Validating another model as the judge must not make the scores of the one in use stale.
    record_settings(project, judge, only_if_first=True)
    validation = write_validation(
        project,
        judge,
        served_models=sorted(scoring_models(grades)),
        dataset=dataset.dataset,
        label_set=label_set,
        later_sets=later_sets,
        n_labels=len(distinct),
        decided=on_decided_pairs(distinct) if judge.compares else None,
        **validation_figures(pairs, judge.range or UNIT_RANGE),
    )
    counted = (grade for grade in grades if cell_of(grade) not in EXCLUDED)
    unjudged = Counter(
        grade.kind if isinstance(grade, Explained) else "the answer has no output"
        for grade, pair in zip(counted, pairs, strict=True)
        if not is_score(grade) and not pair.is_repeat
    )
    n_order_changed = sum(pair.order_changed for pair in distinct)
    return ValidationFindings(validation, dict(unjudged), n_order_changed, n_set_aside)


def _with_known_context(scoring: Scoring, graded: list[GradedOutput]) -> list[GradedOutput]:
    """Keep only the grades whose context is known.

    The judge must not be shown a context that the person may never have seen.
    """
    known = [one for one in graded if one.is_context_known]
    why = "the run that was graded is gone, or is not named and the arm's runs differ in context"
    remedy = "Import grades whose `arm` is ARM@RUN, as `evh label-sheet` writes it."
    if not known:
        raise EvhError(f"no grade can be held against its own context: {why}", remedy)
    if n_unknown := len(graded) - len(known):
        scoring.progress.note(f"Set aside {count(n_unknown, 'grade')}: {why}. {remedy}")
    return known


def _compared(
    scoring: Scoring, grader: PairGrader, graded: list[GradedOutput]
) -> tuple[list[GradedOutput], list[Grade]]:
    """Grade the outputs against the baseline's, and keep only the pairs that the judge saw.

    The other pairs get the same score however good the judge is.
    """
    others = compared_with(scoring.project, graded, grader.measure.baseline)
    grades = replace(grader, chosen=others).grade([one.row for one in graded])
    asked = [at for at, grade in enumerate(grades) if not _needs_no_judge(grade)]
    if not asked:
        problem = "no graded output has a different one of the baseline's to be compared with"
        raise EvhError(problem, "Write a sheet with `evh label-sheet --arm ARM --baseline ARM`.")
    if n_left_out := len(graded) - len(asked):
        outputs = count(n_left_out, "graded output")
        scoring.progress.note(f"Left out {outputs}: the baseline has the same, or one has none.")
    return [graded[at] for at in asked], [grades[at] for at in asked]


def _needs_no_judge(grade: Grade) -> bool:
    return grade in (NO_BASELINE, UNFIT_BASELINE) or (
        is_score(grade) and not scoring_models([grade])
    )
