"""Hints that name the goals which use a dataset."""

from __future__ import annotations

import shlex
from collections.abc import Collection
from contextlib import suppress

from evaluation_harness.errors import EvhError
from evaluation_harness.store.goals import GOALS, Goal
from evaluation_harness.store.project import Project


def goals_on(project: Project, datasets: Collection[str]) -> dict[str, Goal]:
    """By name, quoted for a shell. A goal that cannot be read is for `evh validate` to report."""
    found = {}
    with suppress(EvhError):
        for name in GOALS.names(project):
            with suppress(EvhError):
                if set((goal := GOALS.read(project, name)).datasets) & set(datasets):
                    found[shlex.quote(name)] = goal
    return found


def next_step(commands: Collection[str], dataset: str) -> str:
    """The commands to run, one for each goal; or, with no goal, how to get one."""
    if not commands:
        return f"Next: write a goal in data/goals/ with `dataset: {dataset}`, and run it."
    return "Next: " + "\n      ".join(commands)
