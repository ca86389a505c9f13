"""How to let a person's grades of a random draw decide a goal."""

from __future__ import annotations

import json
import re

from evaluation_harness.cli.goal_hints import goals_on
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.project import Project


def correction_steps(project: Project, dataset: str, label_set: str) -> list[str]:
    """For each goal on the dataset: the measure to add or to extend, or the command to run."""
    goals = goals_on(project, [dataset])
    return [step for name, goal in goals.items() for step in _steps(name, goal, label_set)]


def _steps(name: str, goal: Goal, label_set: str) -> list[str]:
    sets = {
        key: getattr(measure, "label_sets", ())
        for key, measure in goal.measures.items()
        if measure.type == "corrected"
    }
    if any(label_set in own for own in sets.values()):
        return [f"evh goals --goal {name}"]
    if sets:
        return [
            f"in the goal {name}, give the measure `{key}` "
            f"`labels: [{', '.join(map(_in_yaml, [label_set, *own]))}]`"
            for key, own in sets.items()
        ]
    cheap = (
        key
        for key in (goal.primary, *goal.measures)
        if (one := goal.measures[key]).statistic == "mean"
        and not one.source
        and one.type not in ("cost", "preference")
    )
    of = _in_yaml(next(cheap, "MEASURE"))
    return [
        f"to let these grades decide the goal {name}, add the measure "
        f"`people: {{type: corrected, of: {of}, labels: {_in_yaml(label_set)}}}`, "
        "and name it as `decide.primary`"
    ]


def _in_yaml(name: str) -> str:
    is_plain = re.fullmatch(r"[^\W\d][\w.-]*", name) and name.lower() not in (
        "true",
        "false",
        "null",
    )
    return name if is_plain else json.dumps(name, ensure_ascii=False)
