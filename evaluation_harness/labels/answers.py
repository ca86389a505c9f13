"""Decides whether two label rows give the same answer."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from evaluation_harness.labels.cells import as_one_list
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.datasets import Dataset, descendants, lineage
from evaluation_harness.store.goals import readable_goals
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import LabelRow

AcceptedAnswers = frozenset[str]
_ARGUMENTS = {"arguments", "args", "kwargs", "parameters", "params"}


def answers_in(row: LabelRow, *, as_calls: bool = False) -> AcceptedAnswers:
    """Return a row's answer in a form that is equal for rows that accept the same answers.

    With `as_calls`, the row is a list of expected tool calls. Then order and repeats count too, and
    an empty list is an answer.
    """
    return frozenset(map(value_text, (as_one_list(row) if as_calls else row)["labels"]))


def answer_text(rows: Sequence[LabelRow], *, as_calls: bool = False) -> str:
    """Return the answer in one label set's rows, as the labeller wrote it."""
    labels = (one for row in rows for one in (as_one_list(row) if as_calls else row)["labels"])
    return " or ".join(dict.fromkeys(map(value_text, labels)))


def are_calls(project: Project, dataset: Dataset, rows: Sequence[LabelRow]) -> bool:
    """Return whether these rows' lists are expected tool calls, not several right answers.

    A list of bare names could be either, so it counts as calls only if a goal has a `tool_calls`
    measure.
    """
    if not any(len(row["labels"]) > 1 or "cells" in row for row in rows):
        return False
    return any(_is_call(label) for row in rows for label in row["labels"]) or (
        "tool_calls" in _measure_types_in_family(project, dataset)
    )


def _is_call(label: object) -> bool:
    return isinstance(label, dict) and bool(
        label.keys() & {"function", "tool_calls"} or ("name" in label and label.keys() & _ARGUMENTS)
    )


def _measure_types_in_family(project: Project, dataset: Dataset) -> set[str]:
    """Return the measure types of the goals on any version or split of the dataset.

    A goal that cannot be read is skipped.
    """
    root = lineage(project, dataset)[-1]
    family = {one.dataset for one in [root, *descendants(project, root)]}
    goals = readable_goals(project, family).values()
    return {measure.type for goal in goals for measure in goal.measures.values()}


def differ_as_calls(rows: Iterable[LabelRow]) -> bool:
    return len({answers_in(row, as_calls=True) for row in rows}) > 1
