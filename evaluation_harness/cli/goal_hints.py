"""Hints that name the goals which use a dataset."""

from __future__ import annotations

import shlex
from collections.abc import Collection

from evaluation_harness.store.goals import Goal, readable_goals
from evaluation_harness.store.project import Project


def goals_on(project: Project, datasets: Collection[str]) -> dict[str, Goal]:
    """By name, quoted for a shell."""
    return {shlex.quote(name): goal for name, goal in readable_goals(project, datasets).items()}


def next_step(commands: Collection[str], dataset: str) -> str:
    """The commands to run, one for each goal; or, with no goal, how to get one."""
    if not commands:
        return f"Next: write a goal in data/goals/ with `dataset: {dataset}`, and run it."
    return "Next: " + "\n      ".join(commands)
