"""Choosing what a labeller is asked: which items or outputs, and in what order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from evaluation_harness.errors import EvhError
from evaluation_harness.labels.outputs import ArmOutputs, read_arm_outputs
from evaluation_harness.labels.sheet import cell_text
from evaluation_harness.labels.task import Question, Task
from evaluation_harness.store.content import read_entries, read_inputs, read_label_rows
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.labels import find_gold
from evaluation_harness.store.project import Project


def plan_task(
    project: Project,
    dataset: Dataset,
    arms: Sequence[str],
    unlabelled: bool,
    baseline: str | None = None,
) -> tuple[Task, int]:
    """The task, and how many outputs were left out since the baseline has the same one or none."""
    entries = read_entries(project, dataset)
    ids = [entry["item"] for entry in entries]
    inputs = dict(zip(ids, read_inputs(project, dataset), strict=True))
    if unlabelled and (gold := find_gold(project, dataset)):
        for row in read_label_rows(project, gold, entries):
            del inputs[row["item"]]
    questions = [Question(item, given) for item, given in inputs.items()]
    if arms:
        outputs = [read_arm_outputs(project, dataset, arm) for arm in dict.fromkeys(arms)]
        # The run is named, so that a grade stays with this output whatever is run meanwhile.
        questions = [
            replace(one, shown={"arm": f"{of.run.arm}@{of.run.run}", "output": made[0]})
            for one in questions
            for of in outputs
            if (made := of.by_item.get(one.item))
        ]
    if not questions:
        raise EvhError("gold already labels every item", "Leave out --unlabelled.")
    n_questions = len(questions)
    if baseline:
        questions = _beside(questions, read_arm_outputs(project, dataset, baseline))
    return Task(dataset.dataset, questions), n_questions - len(questions)


def _beside(questions: list[Question], baseline: ArmOutputs) -> list[Question]:
    """The questions for which the baseline has another output, with that output."""
    name = f"{baseline.run.arm}@{baseline.run.run}"
    paired = [
        replace(one, shown={**one.shown, "baseline": name, "baseline_output": theirs[0]})
        for one in questions
        if (theirs := baseline.by_item.get(one.item))
        and cell_text(theirs[0]) != cell_text(one.shown["output"])
    ]
    if not paired:
        raise EvhError("no output differs from the baseline's", "Name another arm with --arm.")
    return paired
