"""Checking a judge against the grades that a person gave the same outputs."""

from __future__ import annotations

from dataclasses import replace

from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.scoring.agreement import measure_agreement
from evaluation_harness.scoring.pairs import NO_BASELINE, SAME_ANSWER, PairGrader
from evaluation_harness.scoring.person import (
    GradedOutput,
    compared_with,
    paired,
    read_graded_outputs,
)
from evaluation_harness.scoring.scorer import Explained, Grade, scoring_models
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.judge_settings import record_settings
from evaluation_harness.store.judges import Validation, write_validation
from evaluation_harness.store.labels import find_gold, list_label_sets
from evaluation_harness.store.measures import UNIT_RANGE
from evaluation_harness.text.phrasing import count
from evaluation_harness.text.spelling import suggest
from evaluation_harness.workflows.score_goal import Scoring


def validate_judge(scoring: Scoring, measure: str, label_set: str) -> Validation:
    project, evidence = scoring.project, Evidence(scoring.project)
    judges = {name: one for name, one in scoring.measures.items() if isinstance(one, Judge)}
    if measure not in judges:
        problem = f"the goal `{scoring.name}` has no judge `{measure}`"
        raise EvhError(problem, suggest(measure, judges) or "Add a measure of `type: judge`.")
    judge = judges[measure]
    datasets = [evidence.dataset(name) for name in scoring.goal.datasets]
    dataset = next((d for d in datasets if label_set in list_label_sets(project, d)), datasets[0])
    graded = read_graded_outputs(scoring.items(dataset), label_set, judge)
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
    agreement = measure_agreement(pairs, judge.range or UNIT_RANGE)
    # Trying another model as the judge leaves the scores of the one in use standing.
    record_settings(project, judge, only_if_first=True)
    return write_validation(
        project,
        judge,
        served_models=sorted(scoring_models(grades)),
        dataset=dataset.dataset,
        label_set=label_set,
        n_labels=len(pairs),
        **agreement._asdict(),
    )


def _compared(
    scoring: Scoring, grader: PairGrader, graded: list[GradedOutput]
) -> tuple[list[GradedOutput], list[Grade]]:
    """The pairs that are put to the judge. Identical outputs tie whatever it is worth."""
    others = compared_with(scoring.project, graded, grader.measure.baseline)
    grades = replace(grader, chosen=others).grade([one.row for one in graded])
    asked = [at for at, grade in enumerate(grades) if grade not in (SAME_ANSWER, NO_BASELINE)]
    if not asked:
        problem = "no graded output has a different one of the baseline's to be compared with"
        raise EvhError(problem, "Write a sheet with `evh label-sheet --arm ARM --baseline ARM`.")
    if n_left_out := len(graded) - len(asked):
        outputs = count(n_left_out, "graded output")
        scoring.progress.note(f"Left out {outputs}: the baseline has the same, or none.")
    return [graded[at] for at in asked], [grades[at] for at in asked]
