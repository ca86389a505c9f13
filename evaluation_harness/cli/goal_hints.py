"""Helpers for the "Next:" hints that name the goals on a dataset."""

from __future__ import annotations

import shlex
from collections.abc import Collection

from evaluation_harness.store.goals import Goal, readable_goals
from evaluation_harness.store.project import Project


def goals_on(project: Project, datasets: Collection[str]) -> dict[str, Goal]:
    """Return the goals that use any of these datasets, keyed by their shell-quoted names."""
    return {shlex.quote(name): goal for name, goal in readable_goals(project, datasets).items()}


def next_step(commands: Collection[str], dataset: str) -> str:
    """Format a "Next:" hint from the commands, or advise writing a goal if there are none."""
    if not commands:
        return f"Next: write a goal in data/goals/ with `dataset: {dataset}`, and run it."
    return "Next: " + "\n      ".join(commands)
