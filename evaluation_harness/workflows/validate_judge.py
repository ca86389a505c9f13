"""Checking a judge against the grades that a person gave the same outputs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from evaluation_harness.errors import EvhError
from evaluation_harness.scoring.agreement import Pair, measure_agreement
from evaluation_harness.scoring.scorer import Explained, cell_of
from evaluation_harness.scoring.statements import score_of
from evaluation_harness.spelling import suggest
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.content import read_label_rows, read_outputs
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.judges import (
    Validation,
    list_validations,
    rubric_sha256,
    write_validation,
)
from evaluation_harness.store.labels import find_gold, list_label_sets, read_label_set
from evaluation_harness.store.measures import UNIT_RANGE, Judge
from evaluation_harness.store.rows import LabelRow, OutputRow
from evaluation_harness.store.stored import now
from evaluation_harness.workflows.evidence import Evidence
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
    labels = _persons_grades(scoring, dataset, label_set)
    graded = list(_with_outputs(evidence, labels))
    person = [_score(label, judge) for label, _ in graded]
    grader = scoring.grader(measure, dataset, find_gold(project, dataset))
    grades = grader.grade([row for _, row in graded])
    pairs = [
        Pair(row["item"], score, cell if isinstance(cell, float) else None)
        for (_, row), score, cell in zip(graded, person, map(cell_of, grades), strict=True)
        if cell != "no_reference"
    ]
    explained = [grade for grade in grades if isinstance(grade, Explained)]
    if all(pair.judge is None for pair in pairs):
        why = explained[0] if explained else Explained("no_output", "none of them has a label")
        problem = f"the judge scored none of the graded outputs: {why.kind}"
        raise EvhError(
            problem, "Put that right, and try again.", detail=why.detail or why.rationale
        )
    agreement = measure_agreement(pairs, judge.range or UNIT_RANGE)
    validation = Validation(
        rubric_sha256=rubric_sha256(judge),
        number=len(list_validations(project, judge)) + 1,
        served_models=sorted({grade.served_model for grade in explained if grade.served_model}),
        dataset=dataset.dataset,
        label_set=label_set,
        validated_at=now(),
        n_labels=len(pairs),
        agreement=agreement.estimate,
        interval=agreement.interval,
        kappa=agreement.kappa,
        bias=agreement.bias,
    )
    write_validation(project, validation)
    return validation


def _persons_grades(scoring: Scoring, dataset: Dataset, name: str) -> list[LabelRow]:
    header = read_label_set(scoring.project, dataset, name)
    entries = list(scoring.items(dataset).entries.values())
    rows = [row for row in read_label_rows(scoring.project, header, entries) if "arm" in row]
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
    evidence: Evidence, labels: Sequence[LabelRow]
) -> Iterator[tuple[LabelRow, OutputRow]]:
    """Each grade with the very output that it was given to, whatever was run since."""
    wanted = {(label["arm"], label["item"], label["output_sha256"]): label for label in labels}
    graded = {(arm, item) for arm, item, _ in wanted}
    arms = {arm for arm, _ in graded}
    for run in reversed(evidence.runs):
        for row in read_outputs(evidence.project, run) if wanted and run.arm in arms else []:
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
