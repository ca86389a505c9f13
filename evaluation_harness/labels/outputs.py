"""Reads an arm's outputs by item, either for people to grade or to store as a label set."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.labels.sets import Labelled, write_label_set
from evaluation_harness.reasoning import reasoning_and_answer
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.content import read_entries, read_outputs
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.hashing import canonical_json
from evaluation_harness.store.labels import Provenance
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import LabelRow
from evaluation_harness.store.run_names import pick_run
from evaluation_harness.store.runs import Run, list_runs
from evaluation_harness.text.phrasing import count


@dataclass(frozen=True)
class ArmOutputs:
    run: Run
    by_item: dict[str, list[JsonValue]]
    """Each item's outputs, in replicate order. An item with none is absent."""

    @property
    def name(self) -> str:
        return f"{self.run.arm}@{self.run.run}"


def outputs_of(project: Project, run: Run) -> ArmOutputs:
    by_item: dict[str, list[JsonValue]] = {}
    for row in read_outputs(project, run):
        if row["status"] == "OK" and "output" in row:
            by_item.setdefault(row["item"], []).append(row["output"])
    return ArmOutputs(run, by_item)


def read_arm_outputs(project: Project, dataset: Dataset, arm: str) -> ArmOutputs:
    """Return the outputs of `ARM@RUN`, or of the latest run of `ARM`."""
    run = pick_run(list_runs(project), arm, dataset.dataset)
    outputs = outputs_of(project, run)
    if not outputs.by_item:
        raise EvhError(
            f"the run `{run.run}` of the arm `{run.arm}` holds no outputs",
            "Finish it with `evh run`, or name another from `evh runs` as ARM@RUN.",
        )
    return outputs


def caveat_for(arm: str) -> str:
    return (
        f"These labels are the outputs of the arm {arm}: "
        "a score against them measures agreement with it, not correctness."
    )


def label_from_run(project: Project, dataset: Dataset, arm: str, name: str) -> Labelled:
    """Write a label set from an arm's outputs.

    Each item's label is its most common output. A tie goes to the earliest replicate.
    """
    outputs = read_arm_outputs(project, dataset, arm)
    run = outputs.run
    rows: list[LabelRow] = []
    n_unsteady = 0
    for entry in read_entries(project, dataset):
        answers = (reasoning_and_answer(one)[1] for one in outputs.by_item.get(entry["item"], []))
        given = [answer for answer in answers if value_text(answer).strip()]
        if given:
            votes = Counter(map(canonical_json, given))
            commonest = max(given, key=lambda output: votes[canonical_json(output)])
            rows.append({"item": entry["item"], "sha256": entry["sha256"], "labels": [commonest]})
            n_unsteady += len(votes) > 1
    if not rows:
        raise EvhError(f"every output of the run `{run.run}` is empty", "Name another arm.")
    provenance = Provenance(
        set=name, source="model", by=run.arm, caveat=caveat_for(run.arm), arm=run.arm, run=run.run
    )
    unsteady = f"Replicates differ on {count(n_unsteady, 'item')}: each took its commonest output."
    warnings = [unsteady] if n_unsteady else []
    return write_label_set(project, dataset.dataset, provenance, rows, warnings=warnings)
