"""Stores judges' validations in `data/judges/`: how well each agreed with a person's labels."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from operator import not_
from pathlib import Path
from typing import Literal

from pydantic import Field

from evaluation_harness.store.hashing import digest, digest_bytes, short
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.project import Project
from evaluation_harness.store.stored import Part, Stored, entries_of, read_stored
from evaluation_harness.store.writing import write_file
from evaluation_harness.text.figures import number

MIN_AGREEMENT = 0.70

JudgeFault = Literal["evaluator_not_validated", "evaluator_recalibration_required"]


class DecidedPairs(Part):
    """The pairs that a person graded as a win or a loss, and how many the judge agreed on.

    They are counted apart because most pairs may be ties, and a judge that always says "tie" agrees
    on those.
    """

    n_pairs: int
    n_agreed: int

    @property
    def passed(self) -> bool:
        return self.n_pairs > 0 and self.n_agreed / self.n_pairs >= MIN_AGREEMENT


class ArmAgreement(Part):
    """A validation's figures on one arm's outputs. They are None if the judge scored none."""

    arm: str
    n_labels: int
    n_unjudged: int
    agreement: float | None
    interval: tuple[float, float]
    bias: float | None


class UnevenBias(Part):
    """Two arms between which the judge's bias differs by more than chance."""

    higher: str
    lower: str


class Validation(Stored):
    """One measurement of how well a judge agrees with a person's grades.

    For each model that served the judge's replies, only the latest validation counts.
    """

    format: int = 3
    rubric_sha256: str
    revision: int = 1
    key_order: str | None = None
    number: int
    """Its number among this rubric's validations on one git branch. It only breaks ties in time."""
    served_models: list[str]
    dataset: str
    label_set: str
    later_sets: list[str] = Field(default_factory=list, exclude_if=not_)
    """Further label sets, each of which supplies the grades that the sets before it lack."""
    validated_at: datetime
    n_labels: int
    agreement: float
    interval: tuple[float, float]
    kappa: float | None
    bias: float
    """The judge's mean score minus the person's."""
    n_unjudged: int = Field(default=0, exclude_if=not_)
    """How many of the `n_labels` grades the judge gave no verdict for."""
    decided: DecidedPairs | None = Field(default=None, exclude_if=not_)
    """For a `preference` measure: the agreement on the pairs that the person did not call a tie."""
    arms: list[ArmAgreement] = Field(default_factory=list, exclude_if=not_)
    """The figures for each arm, in order of name. Formats 1 and 2 have none."""
    uneven_bias: UnevenBias | None = Field(default=None, exclude_if=not_)

    @property
    def passed(self) -> bool:
        return self.interval[0] >= MIN_AGREEMENT and (not self.decided or self.decided.passed)

    @property
    def label_sets(self) -> list[str]:
        return [self.label_set, *self.later_sets]

    @property
    def bias_warning(self) -> str:
        """A warning for the reader if the judge treats two arms differently, or else ""."""
        if not (uneven := self.uneven_bias):
            return ""
        bias = {one.arm: number(one.bias, 3, signed=True) for one in self.arms}
        return (
            f"The judge's bias differs between arms: {bias[uneven.higher]} for `{uneven.higher}` "
            f"and {bias[uneven.lower]} for `{uneven.lower}`. It may rank them otherwise than the "
            "person would, however well it agrees overall."
        )

    def with_arms_renamed(self, names: Mapping[str, str]) -> Validation:
        arms = [one.model_copy(update={"arm": names.get(one.arm, one.arm)}) for one in self.arms]
        uneven = self.uneven_bias and UnevenBias(
            **{side: names.get(arm, arm) for side, arm in self.uneven_bias}
        )
        arms.sort(key=lambda one: one.arm)
        return self.model_copy(update={"arms": arms, "uneven_bias": uneven})


def rubric_sha256(judge: Judge) -> str:
    """Hash everything that the judge is asked, together with its variables.

    Which model answers is recorded separately.
    """
    judge = judge.as_hashed()
    chat = judge.chat
    asked: list[object] = [judge.rubric, judge.range, judge.output_path, judge.may_read_reference]
    if judge.extract or judge.expected_path:
        asked.append(judge.parts_read)
    return digest(
        [*asked, chat.prompt, chat.system_prompt, chat.params, *filter(None, [judge.env])]
    )


def list_validations(project: Project, judge: Judge | None = None) -> list[Validation]:
    """Return every stored validation, or those of one judge's rubric, oldest first."""
    stem = short(rubric_sha256(judge)) if judge else ""
    validations = [read_stored(project, one, Validation) for one in validation_files(project, stem)]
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
            # Date it after every stored validation, even one made by a clock that was ahead.
            "validated_at": max([datetime.now(UTC), *(one.validated_at for one in earlier)]),
            **findings,
        }
    )
    data = validation.to_bytes()
    write_file(project, validation_file(project, validation.rubric_sha256, data), data)
    return validation


def validation_files(project: Project, prefix: str = "") -> list[Path]:
    """Return the stored validations' paths, or only those whose names start with `prefix`."""
    return entries_of(project.data / "judges", f"{prefix}*.json")


def validation_file(project: Project, rubric: str, data: bytes) -> Path:
    """Return a validation's path, which holds the hashes of its rubric and of its own bytes."""
    return project.data / "judges" / f"{short(rubric)}-{short(digest_bytes(data), 8)}.json"


def judge_fault(validations: list[Validation], served: Collection[str]) -> JudgeFault | None:
    """Return why verdicts from the `served` models may not decide a result, or None if they may."""
    passed = {model: found.passed for found in validations for model in found.served_models}
    if not any(passed.values()) or any(passed.get(model) is False for model in served):
        return "evaluator_not_validated"
    return None if all(model in passed for model in served) else "evaluator_recalibration_required"
