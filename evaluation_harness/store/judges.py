"""`data/judges/`: how far each judge agreed with a person's labels."""

from __future__ import annotations

from collections.abc import Collection
from datetime import UTC, datetime
from operator import not_
from typing import Literal

from pydantic import Field

from evaluation_harness.store.hashing import digest, digest_bytes, short
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.project import Project
from evaluation_harness.store.stored import Part, Stored, entries_of, read_stored
from evaluation_harness.store.writing import write_file

MIN_AGREEMENT = 0.70

JudgeFault = Literal["evaluator_not_validated", "evaluator_recalibration_required"]


class DecidedPairs(Part):
    """The pairs that a person graded as a win or a loss, and how many the judge agreed on.

    Most pairs may be ties, on which a judge that always says "tie" agrees too.
    """

    n_pairs: int
    n_agreed: int

    @property
    def passed(self) -> bool:
        return self.n_pairs > 0 and self.n_agreed / self.n_pairs >= MIN_AGREEMENT


class Validation(Stored):
    """For each served model, the latest validation counts."""

    format: int = 2
    rubric_sha256: str
    revision: int = 1
    key_order: str | None = None
    number: int
    """Counts the validations of this rubric on one git branch, and so only breaks ties in time."""
    served_models: list[str]
    dataset: str
    label_set: str
    validated_at: datetime
    n_labels: int
    agreement: float
    interval: tuple[float, float]
    kappa: float | None
    bias: float
    """The judge's mean score less the person's."""
    n_unjudged: int = Field(default=0, exclude_if=not_)
    """Of `n_labels`, the grades for which the judge gave no verdict."""
    decided: DecidedPairs | None = Field(default=None, exclude_if=not_)
    """For a preference."""

    @property
    def passed(self) -> bool:
        return self.interval[0] >= MIN_AGREEMENT and (not self.decided or self.decided.passed)


def rubric_sha256(judge: Judge) -> str:
    """Everything that the judge is asked, and its variables. Which model answers is kept apart."""
    judge = judge.as_hashed()
    chat = judge.chat
    asked: list[object] = [judge.rubric, judge.range, judge.output_path, judge.may_read_reference]
    if judge.extract or judge.expected_path:
        asked.append(judge.parts_read)
    return digest(
        [*asked, chat.prompt, chat.system_prompt, chat.params, *filter(None, [judge.env])]
    )


def list_validations(project: Project, judge: Judge | None = None) -> list[Validation]:
    """Every stored validation, or those of one judge's rubric, oldest first."""
    stem = short(rubric_sha256(judge)) if judge else ""
    paths = entries_of(project.data / "judges", f"{stem}*.json")
    validations = [read_stored(project, path, Validation) for path in paths]
    return sorted(
        validations, key=lambda found: (found.validated_at, found.number, -found.interval[0])
    )


def write_validation(project: Project, judge: Judge, **findings: object) -> Validation:
    earlier = list_validations(project, judge)
    validation = Validation.model_validate(
        {
            "rubric_sha256": rubric_sha256(judge),
            "revision": judge.revision,
            "key_order": judge.key_order,
            "number": len(earlier) + 1,
            # It follows every validation that is here, even one made by a clock that was ahead.
            "validated_at": max([datetime.now(UTC), *(one.validated_at for one in earlier)]),
            **findings,
        }
    )
    data = validation.to_bytes()
    name = f"{short(validation.rubric_sha256)}-{short(digest_bytes(data), 8)}.json"
    write_file(project, project.data / "judges" / name, data)
    return validation


def judge_fault(validations: list[Validation], served: Collection[str]) -> JudgeFault | None:
    """Why verdicts from these models may not decide, or None if they may."""
    passed = {model: found.passed for found in validations for model in found.served_models}
    if not any(passed.values()) or any(passed.get(model) is False for model in served):
        return "evaluator_not_validated"
    return None if all(model in passed for model in served) else "evaluator_recalibration_required"
