"""How to let a person's grades of a random draw decide a goal."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from evaluation_harness.cli.goal_hints import goals_on
from evaluation_harness.labels.choices import PASS_FAIL
from evaluation_harness.labels.sets import Labelled
from evaluation_harness.measures.corrected import Corrected
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.measures import UNIT_RANGE
from evaluation_harness.store.project import Project

_PLAIN_YAML = re.compile(r"(?!(?:true|false|null)\Z)[^\W\d][\w.-]*", re.IGNORECASE)


def correction_steps(project: Project, labelled: Labelled) -> list[str]:
    """For each goal on the dataset: the measure to add or to extend, or the command to run."""
    goals = goals_on(project, [labelled.label_set.dataset])
    return [step for name, goal in goals.items() for step in _steps(name, goal, labelled)]


def _steps(name: str, goal: Goal, labelled: Labelled) -> Iterator[str]:
    label_set = labelled.label_set.provenance.set
    sets = {key: one.label_sets for key, one in goal.measures.items() if isinstance(one, Corrected)}
    if any(label_set in own for own in sets.values()):
        yield f"evh goals --goal {name}"
    elif sets:
        for key, own in sets.items():
            names = ", ".join(map(_in_yaml, [label_set, *own]))
            yield f"in the goal {name}, give the measure `{key}` `labels: [{names}]`"
    else:
        yield (
            f"to let these grades decide the goal {name}, add the measure "
            f"`people: {_new_measure(goal, labelled)}`, and name it as `decide.primary`"
        )


def _new_measure(goal: Goal, labelled: Labelled) -> str:
    label_set = labelled.label_set.provenance.set
    trial = Corrected(type="corrected", of="MEASURE", labels=label_set)
    measures = {key: goal.measures[key] for key in (goal.primary, *goal.measures)}
    cheap = (k for k, one in measures.items() if one.statistic == "mean")
    of = next((key for key in cheap if not trial.source_fault(measures[key])), trial.of)
    are_words = any(label in PASS_FAIL for row in labelled.rows for label in row["labels"])
    needs_range = are_words and trial.figure_ends(measures.get(of)) != UNIT_RANGE
    ends = ", range: [0, 1]" if needs_range else ""
    return f"{{type: corrected, of: {_in_yaml(of)}, labels: {_in_yaml(label_set)}{ends}}}"


def _in_yaml(name: str) -> str:
    return name if _PLAIN_YAML.fullmatch(name) else json.dumps(name, ensure_ascii=False)
