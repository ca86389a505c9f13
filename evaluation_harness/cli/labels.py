"""The `label-from-capture` and `label-from-run` commands, and the report on any new label set."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from pathlib import Path

import click

from evaluation_harness.cli.context import writing
from evaluation_harness.cli.correction_hints import correction_steps
from evaluation_harness.cli.goal_hints import goals_on, next_step
from evaluation_harness.cli.label_reports import warn_of_slips
from evaluation_harness.cli.promotion_hints import NewSet
from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.labels import outputs
from evaluation_harness.labels.from_capture import label_by_rules
from evaluation_harness.labels.references import labels_flags
from evaluation_harness.labels.sets import Labelled
from evaluation_harness.store.datasets import Dataset, dataset_exists, read_dataset
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.labels import list_label_sets
from evaluation_harness.store.project import Project
from evaluation_harness.store.sheets import SheetRecord
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.workflows.choosing_arms import runs_to_label

_PATH = click.Path(path_type=Path)
_dataset = click.option("--dataset-id", metavar="D", required=True, help="The dataset.")
_set = click.option("--set", "name", metavar="S", required=True, help="A name for the label set.")


def not_blank(_context: click.Context, _flag: click.Parameter, text: str) -> str:
    if not text.strip():
        raise click.BadParameter("it is kept on record, so it cannot be blank")
    return text.strip()


@click.command()
@_dataset
@click.option("--capture", metavar="C", required=True, help="The capture with the outcomes.")
@click.option(
    "--map",
    "rules",
    type=_PATH,
    metavar="RULES",
    required=True,
    help="A YAML file of rules that turn outcomes into labels.",
)
@_set
def label_from_capture(dataset_id: str, capture: str, rules: Path, name: str) -> None:
    """Label items by applying rules to the outcomes that production recorded for them.

    The first rule that matches an item's record either labels the item or skips it.
    """
    with writing() as project:
        dataset = read_dataset(project, dataset_id)
        labelled, tally = label_by_rules(project, dataset, capture, rules, name)
        report_label_set(project, dataset, labelled, tally)


@click.command()
@click.option(
    "--arm",
    metavar="ARM[@RUN]",
    required=True,
    help="The arm or run whose outputs become the labels.",
)
@_dataset
@_set
def label_from_run(arm: str, dataset_id: str, name: str) -> None:
    """Make a label set from an arm's outputs.

    A goal that is decided on these labels rules that arm out, since it would be scored against its
    own answers.
    """
    with writing() as project:
        dataset = read_dataset(project, dataset_id)
        run, *others = runs_to_label(Evidence(project), [arm], dataset_id)
        if others:
            raise EvhError(f"`{arm}` matches {len(others) + 1:,} arms", "Name one of them.")
        report_label_set(project, dataset, outputs.label_from_run(project, dataset, run, name))


def report_label_set(
    project: Project,
    dataset: Dataset,
    labelled: Labelled,
    tally: str = "",
    samples: Sequence[SheetRecord] = (),
) -> None:
    """Print what a new label set holds, any warnings about it, and the next steps.

    `samples` are the records of its sheets whose grades a `corrected` measure can use.
    """
    provenance, name = labelled.label_set.provenance, dataset.dataset
    n_grades = sum("arm" in row for row in labelled.rows)
    n_items = len(labelled.rows) - n_grades
    holds = [f"labels {n_items:,} of {count(dataset.n_items, 'item')}"] if n_items else []
    holds += [f"grades {count(n_grades, 'output')}"] if n_grades else []
    made = "Made" if labelled.is_new else "Nothing to do: there already is"
    say(f"{made} the label set `{provenance.set}` on `{name}`. It {listed(holds)}.")
    for line in filter(None, [tally, provenance.caveat]):
        say(line)
    for warning in labelled.warnings:
        warn(warning)
    warn_of_slips(labelled.rows)
    if parent := dataset.made_from.parent:
        _warn_of_shadow(project, parent, provenance.set)
    new_set = NewSet(project, dataset, provenance)
    for warning in new_set.promotion_warnings():
        warn(warning)
    steps = new_set.agreement_commands() + [new_set.promotion_command()] * bool(n_items)
    if n_grades:
        are_comparisons = any("baseline_run" in row for row in labelled.rows)
        commands = [
            f"evh judge-validate --goal {key} --measure {shlex.quote(measure)} "
            + labels_flags([provenance.set, *new_set.settled("outputs")])
            for key, goal in goals_on(project, [name]).items()
            for measure, definition in goal.measures.items()
            if isinstance(definition, Judge) and (definition.compares or not are_comparisons)
        ]
        no_judge = "give a goal on it a `judge` measure, and run `evh judge-validate`."
        if provenance.source == "person" and not are_comparisons:
            commands[:0] = correction_steps(project, labelled, samples, new_set)
        steps += commands or [no_judge]
    if steps:
        say(next_step(steps, name))


def _warn_of_shadow(project: Project, parent: str, name: str) -> None:
    if dataset_exists(project, parent) and (
        older := list_label_sets(project, read_dataset(project, parent)).get(name)
    ):
        warn(f"Here it takes the place of the set `{name}` inherited from `{older.dataset}`.")
