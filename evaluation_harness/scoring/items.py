"""Lazy access to a dataset's items and their labels, for scoring."""

from __future__ import annotations

from functools import cached_property

from pydantic import JsonValue

from evaluation_harness.reasoning import reasoning_and_answer
from evaluation_harness.store.content import read_entries, read_inputs, read_label_rows
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.labels import Reference
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry

Labels = dict[str, tuple[JsonValue, ...]]


class Items:
    """A dataset's entries, inputs and labels by item id, each read on first use."""

    def __init__(self, project: Project, dataset: Dataset) -> None:
        self.project = project
        self.dataset = dataset
        self._labels: dict[tuple[str, bool], Labels] = {}

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return {entry["item"]: entry for entry in read_entries(self.project, self.dataset)}

    @cached_property
    def inputs(self) -> dict[str, JsonValue]:
        return dict(zip(self.entries, read_inputs(self.project, self.dataset), strict=True))

    def labels(self, reference: Reference | None, *, as_written: bool = False) -> Labels:
        """Return each item's labels in the reference, without any reasoning that they open with.

        `as_written` keeps a list's repeats, and empty lists, for a measure that `reads_lists`.
        """
        if reference is None:
            return {}
        if (key := (reference.rows_sha256, as_written)) not in self._labels:
            entries = list(self.entries.values())
            rows = read_label_rows(self.project, reference, entries, with_empty_lists=as_written)
            given = (
                row.get("cells", row["labels"]) if as_written else row["labels"] for row in rows
            )
            # A label may be a model's output, and its reasoning is no part of the right answer.
            self._labels[key] = {
                row["item"]: tuple([reasoning_and_answer(label)[1] for label in own])
                for row, own in zip(rows, given, strict=True)
            }
        return self._labels[key]
