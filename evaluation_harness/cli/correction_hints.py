"""Suggest the next steps that let a person's grades of a random draw decide a goal."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Mapping, Sequence

from evaluation_harness.cli.goal_hints import goals_on
from evaluation_harness.cli.promotion_hints import NewSet
from evaluation_harness.labels.choices import PASS_FAIL
from evaluation_harness.labels.sets import Labelled
from evaluation_harness.measures.corrected import Corrected
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.measures import UNIT_RANGE
from evaluation_harness.store.project import Project
from evaluation_harness.store.sheets import SheetRecord

_PLAIN_YAML = re.compile(r"(?!(?:true|false|null)\Z)[^\W\d][\w.-]*", re.IGNORECASE)

_Measures = Mapping[tuple[str, str], tuple[str, ...]]
"""The label sets of `corrected` measures, by goal and measure."""


def correction_steps(
    project: Project, labelled: Labelled, records: Sequence[SheetRecord], new_set: NewSet
) -> list[str]:
    """Return the next steps for each goal on the dataset, after grades have been imported.

    A step is a `corrected` measure to add or to extend, or a command to run.
    """
    label_set = labelled.label_set.provenance.set
    goals = goals_on(project, [labelled.label_set.dataset])
    every = {
        (name, key): sets
        for name, goal in goals.items()
        for key, sets in goal.corrected_sets.items()
    }
    if settled := new_set.settled("outputs"):
        own = {one: sets for one, sets in every.items() if set(sets) & {label_set, *settled}}
        return _steps(label_set, own, new_set)
    if not records:
        return []
    recorded = (record.graded_for for record in records if record.graded_for)
    meant = {(shlex.quote(one.goal), one.measure) for one in recorded} & every.keys()
    questions = {frozenset(every[one]) for one in meant}
    if len(questions) > 1:
        return ["these grades are for different measures: import each sheet as a set of its own"]
    if questions:
        own = {one: sets for one, sets in every.items() if frozenset(sets) in questions}
        return _steps(label_set, own, new_set) + [
            f"in the goal {name}, take `{label_set}` out of the `labels` of `{key}`: "
            "these grades were not made for it"
            for (name, key), sets in every.items()
            if label_set in sets and not any(label_set in one for one in questions)
        ]
    return _steps(label_set, every, new_set) + [
        f"to let these grades decide the goal {name}, add the measure "
        f"`people: {_new_measure(goal, labelled)}`, and name it as `decide.primary`"
        for name, goal in goals.items()
        if not goal.corrected_sets
    ]


def _steps(label_set: str, measures: _Measures, new_set: NewSet) -> list[str]:
    """Return the steps that make a measure use the label set, or that show a goal that does.

    Measures with the same sets ask the same question, and a set can answer only one question.
    """
    if using := dict.fromkeys(name for (name, _), sets in measures.items() if label_set in sets):
        return [f"evh goals --goal {name}" for name in using]
    edits = [
        f"in the goal {name}, give the measure `{key}` "
        f"`labels: [{', '.join(map(_in_yaml, new_set.placed_among(sets, 'outputs')))}]`"
        for (name, key), sets in measures.items()
    ]
    if len(set(map(frozenset, measures.values()))) <= 1:
        return edits
    return [
        f"add `{label_set}` to the `labels` of one measure only, the one whose question these "
        "grades answer: " + " or ".join(f"`{key}` in the goal {name}" for name, key in measures)
    ]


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
