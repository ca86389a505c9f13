"""The body of `label-sheet` and `label-page`, which differ only in how they write the file."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import click

from evaluation_harness.cli.context import open_project, writing
from evaluation_harness.cli.goal_hints import goals_on
from evaluation_harness.cli.label_options import TaskFlags
from evaluation_harness.cli.label_reports import choices_in_words, record_reminder
from evaluation_harness.cli.main import is_public
from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.labels.choices import WIN_TIE_LOSS
from evaluation_harness.labels.draws import DEFAULT_SEED
from evaluation_harness.labels.instructions import read_instructions
from evaluation_harness.labels.outputs import read_arm_outputs
from evaluation_harness.labels.sheet_plan import Request, plan_task
from evaluation_harness.labels.sheet_rows import OTHER_OUTPUT
from evaluation_harness.labels.task import Task
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.sheets import GoalMeasure, recording
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.workflows.choosing_arms import runs_to_label
from evaluation_harness.workflows.graded_measure import graded_measure
from evaluation_harness.workflows.grading import grade_choices, read_goal_outputs

Writer = Callable[[Task, Path, bool], Sequence[str]]
"""A function that writes a task to a path and returns any warnings.

It replaces an existing file only if its third argument, `force`, is true.
"""


def hand_out(
    flags: TaskFlags,
    write: Writer,
    *,
    noun: str = "sheet",
    to_do: str = "fill in `label`",
    returned: str | None = None,
) -> None:
    """Build the labelling task from the options, record it, write it, and print the next step.

    `to_do` says what the labeller does. `returned` names the file that comes back, if that is not
    the one written.
    """
    if is_public():
        raise EvhError(
            f"a {noun} holds the items' private text, so none is written under EVH_PUBLIC",
            "Run this where EVH_PUBLIC is not set.",
        )
    instructions = read_instructions(flags.instructions) if flags.instructions else ""
    with writing() if flags.is_recorded else nullcontext(open_project()) as project:
        evidence = Evidence(project)
        whose = _of_dataset(evidence, flags) if flags.goal is None else _of_goal(evidence, flags)
        dataset = whose.dataset
        goals = goals_on(project, [dataset.dataset]) if flags.arms else {}
        readers = [evidence.goal(flags.goal)] if flags.goal else list(goals.values())
        choices, how = _choices(flags, whose, readers)
        request = replace(
            whose,
            is_recorded=flags.is_recorded,
            sample=flags.sample,
            seed=DEFAULT_SEED if flags.seed is None else flags.seed,
            unlabelled=flags.unlabelled,
            with_expected=flags.with_expected,
            choices=choices,
            instructions="\n\n".join(filter(None, [instructions, how])),
        )
        plan = plan_task(project, request)
        with recording(project, plan.record) if plan.record else nullcontext():
            warnings = [*plan.warnings, *write(plan.task, flags.out, flags.force)]
    say(f"Wrote {flags.out}: {count(len(plan.task.questions), 'row')} to label.")
    for note in filter(None, [*plan.notes, how]):
        say(note)
    if plan.task.choices:
        whence = " They are gold's labels; --choices names others." if choices is None else ""
        say(f"Choices: {choices_in_words(plan.task.choices)}.{whence}")
    if plan.task.is_random_order:
        say("The labeller may stop at any row, but should leave no gap before it.")
    for name, goal in goals.items() if not flags.baseline else ():
        if goal.preferences:
            flag = f"--baseline {shlex.quote(str(goal.baseline))}"
            say(f"For the preference of the goal `{name}`, show both outputs: add {flag}.")
    if plan.record:
        say(record_reminder(project, plan.record))
    for warning in warnings:
        warn(warning)
    if flags.measure and request.graded_for and not instructions:
        warn(f"The {noun} does not say what `{flags.measure}` asks: --instructions FILE would.")
    if dataset.text == "hidden":
        warn(f"The dataset's text is hidden, and the {noun} holds it: share the file with care.")
    say(
        f"Next: {to_do}, then evh label-import {shlex.quote(returned or str(flags.out))} "
        f"--dataset-id {dataset.dataset} --set SET --by NAME"
    )


def _of_dataset(evidence: Evidence, flags: TaskFlags) -> Request:
    """Build a request to label the dataset's items, or to grade the named arms' outputs."""
    dataset = evidence.dataset(str(flags.dataset_id))
    others = runs_to_label(evidence, [flags.baseline] if flags.baseline else [], dataset.dataset)
    if others and (others[1:] or not flags.arms):
        raise click.UsageError("--baseline names one arm, and --arm those to compare with it.")
    named = dict.fromkeys(runs_to_label(evidence, flags.arms, dataset.dataset))
    runs = [run for run in named if run not in others] or others
    arms = [read_arm_outputs(evidence.project, dataset, run) for run in runs]
    baseline = read_arm_outputs(evidence.project, dataset, others[0]) if others else None
    return Request(dataset, arms, baseline)


def _of_goal(evidence: Evidence, flags: TaskFlags) -> Request:
    name = str(flags.goal)
    goal = evidence.goal(name)
    dataset = flags.dataset_id or goal.dataset
    if dataset not in goal.datasets:
        own = listed(f"`{one}`" for one in goal.datasets)
        raise EvhError(f"the goal `{name}` is on {own}, not `{dataset}`", "Leave out --dataset-id.")
    measure = graded_measure(name, goal, flags.measure)
    compares = measure is None and goal.primary in goal.preferences
    outputs = read_goal_outputs(evidence, name, goal, dataset, compares=compares)
    for warning in outputs.warnings:
        warn(warning)
    request = Request(evidence.dataset(dataset), outputs.arms, outputs.baseline, is_blind=True)
    if measure is None:
        return request
    request = replace(request, labels=goal.measures[measure].label_sets)
    every = evidence.questions(dataset).measures.values()
    if any(set(sets) != set(request.labels) for sets in every):
        return replace(request, graded_for=GoalMeasure(goal=name, measure=measure))
    return request


def _choices(
    flags: TaskFlags, request: Request, goals: Sequence[Goal]
) -> tuple[Sequence[str] | None, str]:
    """Return the choices to offer, and a note for the labeller if they need explaining."""
    if request.baseline:
        if request.is_blind and flags.choices not in (None, WIN_TIE_LOSS):
            raise click.UsageError("Blind pairs are graded win, tie or loss: leave out --choices.")
        other = OTHER_OUTPUT if request.is_blind else "baseline_output"
        how = f"Write win where `output` is better than `{other}`, and else tie or loss."
        return (flags.choices, "") if flags.choices else (WIN_TIE_LOSS, how)
    if flags.choices is not None or not request.arms:
        return flags.choices, ""
    return grade_choices(goals, flags.measure)
