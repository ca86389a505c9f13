"""Look up what a project already holds under the dataset id that results are imported to."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.store.content import read_entries, read_inputs
from evaluation_harness.store.datasets import dataset_exists, read_dataset
from evaluation_harness.store.goals import GOALS, Goal
from evaluation_harness.store.project import Project
from evaluation_harness.store.runs import Run, list_runs


class ExistingDataset:
    """The target dataset of an import, with its items, runs and goals.

    Each part is read on first use, and is empty if the project does not have it yet.
    """

    def __init__(self, project: Project, name: str) -> None:
        self.project, self.name = project, name
        self.dataset = read_dataset(project, name) if dataset_exists(project, name) else None

    @cached_property
    def hashes(self) -> dict[str, str | None]:
        """The hash of each item's input, in the dataset's order."""
        entries = read_entries(self.project, self.dataset) if self.dataset else []
        return {entry["item"]: entry["sha256"] for entry in entries}

    @cached_property
    def inputs(self) -> dict[str, JsonValue]:
        inputs = read_inputs(self.project, self.dataset) if self.dataset else []
        return dict(zip(self.hashes, inputs, strict=True))

    @cached_property
    def runs(self) -> list[Run]:
        """The runs on this dataset, oldest first."""
        return [run for run in list_runs(self.project) if run.dataset == self.name]

    @cached_property
    def goals(self) -> dict[str, Goal]:
        """The goals on this dataset, by name. Unreadable ones are left for `validate` to report."""
        readable = {}
        for name in GOALS.names(self.project):
            with suppress(EvhError):
                readable[name] = GOALS.read(self.project, name)
        return {name: goal for name, goal in readable.items() if self.name in goal.datasets}
