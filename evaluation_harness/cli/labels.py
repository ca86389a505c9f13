"""The commands that write label sets and references."""

from __future__ import annotations

import shlex
from collections import Counter
from contextlib import suppress
from pathlib import Path

import click

from evaluation_harness.cli.context import writing
from evaluation_harness.cli.correction_hints import correction_steps
from evaluation_harness.cli.dataset_options import TEXT
from evaluation_harness.cli.goal_hints import goals_on, next_step
from evaluation_harness.cli.label_reports import report_conflicts, warn_of_slips
from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.labels import outputs
from evaluation_harness.labels.from_capture import label_by_rules
from evaluation_harness.labels.inheritance import unreached_by
from evaluation_harness.labels.references import Promotion, labels_flags, promote
from evaluation_harness.labels.sets import Labelled
from evaluation_harness.store.datasets import Dataset, dataset_exists, descendants, read_dataset
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.labels import Provenance, find_gold, list_label_sets
from evaluation_harness.store.project import Project
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.workflows.choosing_arms import runs_to_label

_PATH = click.Path(path_type=Path)
_dataset = click.option("--dataset-id", metavar="D", required=True, help="The dataset.")
_set = click.option("--set", "name", metavar="S", required=True, help="A name for the label set.")


def _not_blank(_context: click.Context, _flag: click.Parameter, text: str) -> str:
    if not text.strip():
        raise click.BadParameter("it is kept on record, so it cannot be blank")
    return text.strip()


@click.command()
@_dataset
@click.option("--capture", metavar="C", required=True, help="The capture with the outcomes.")
@click.option("--map", "rules", type=_PATH, metavar="RULES", required=True, help="A YAML file.")
@_set
def label_from_capture(dataset_id: str, capture: str, rules: Path, name: str) -> None:
    """Label items by rules over what production recorded afterwards.

    The first rule that matches an item's record labels it or skips it.
    """
    with writing() as project:
        dataset = read_dataset(project, dataset_id)
        labelled, tally = label_by_rules(project, dataset, capture, rules, name)
        report_label_set(project, dataset, labelled, tally)


@click.command()
@click.option("--arm", metavar="ARM[@RUN]", required=True, help="Whose outputs to take.")
@_dataset
@_set
def label_from_run(arm: str, dataset_id: str, name: str) -> None:
    """Take an arm's outputs as labels. A goal that is decided on them rules that arm out."""
    with writing() as project:
        dataset = read_dataset(project, dataset_id)
        run, *others = runs_to_label(Evidence(project), [arm], dataset_id)
        if others:
            raise EvhError(f"`{arm}` matches {len(others) + 1:,} arms", "Name one of them.")
        report_label_set(project, dataset, outputs.label_from_run(project, dataset, run, name))


@click.command()
@_dataset
@click.option(
    "--labels",
    metavar="S",
    multiple=True,
    required=True,
    help="A label set. Repeats; where sets differ, the first wins.",
)
@click.argument("more", nargs=-1, metavar="")
@click.option(
    "--tier",
    type=click.Choice(["gold", "silver"], case_sensitive=False),
    required=True,
    help="Goals decide on gold. Silver is shown beside it, and never recommends.",
)
@click.option("--name", metavar="N", help="A silver reference's name.  [default: the first set's]")
@click.option(
    "--by", type=TEXT, metavar="NAME", required=True, callback=_not_blank, help="Who decided."
)
@click.option("--reason", type=TEXT, required=True, callback=_not_blank, help="Why.")
def reference_promote(
    dataset_id: str,
    labels: tuple[str, ...],
    more: tuple[str, ...],
    tier: str,
    name: str | None,
    by: str,
    reason: str,
) -> None:
    """Make label sets a reference. Each promotion is a new revision, and the latest decides."""
    if more and len(labels) > 1:
        raise click.UsageError("Write `--labels A B` or `--labels A --labels B`, not a mixture.")
    if tier == "gold" and name not in (None, dataset_id):
        raise click.UsageError("Gold has its dataset's name: --name is for --tier silver.")
    sets = [one for given in (*labels, *more) for one in given.split(",")]
    silver = (name or sets[0]) if tier == "silver" else None
    with writing() as project:
        dataset = read_dataset(project, dataset_id)
        promotion = promote(project, dataset, sets, silver=silver, by=by, reason=reason)
        _report_promotion(project, dataset, promotion)


def report_label_set(
    project: Project, dataset: Dataset, labelled: Labelled, tally: str = "", is_drawn: bool = False
) -> None:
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
    if n_items:
        say(f"Next: {_promotion_command(project, dataset, provenance)}")
    if n_grades:
        are_comparisons = any("baseline_run" in row for row in labelled.rows)
        commands = [
            f"evh judge-validate --goal {key} --measure {shlex.quote(measure)} "
            f"--labels {provenance.set}"
            for key, goal in goals_on(project, [name]).items()
            for measure, definition in goal.measures.items()
            if isinstance(definition, Judge) and (definition.compares or not are_comparisons)
        ]
        no_judge = "Next: give a goal on it a `judge` measure, and run `evh judge-validate`."
        if is_drawn and provenance.source == "person" and not are_comparisons:
            commands[:0] = correction_steps(project, name, provenance.set)
        say(next_step(commands, name) if commands else no_judge)


def _warn_of_shadow(project: Project, parent: str, name: str) -> None:
    if dataset_exists(project, parent) and (
        older := list_label_sets(project, read_dataset(project, parent)).get(name)
    ):
        warn(f"Here it takes the place of the set `{name}` inherited from `{older.dataset}`.")


def _promotion_command(project: Project, dataset: Dataset, provenance: Provenance) -> str:
    """A set with a caveat is offered as silver. Any other joins the sets that gold has now."""
    gold = None
    with suppress(EvhError):  # After a merge, this set may be what settles gold.
        gold = None if provenance.caveat else find_gold(project, dataset)
    names = dict.fromkeys([provenance.set, *(one.set for one in (gold.sets if gold else []))])
    return (
        f"evh reference-promote --dataset-id {dataset.dataset} {labels_flags(names)} "
        f"--tier {'silver' if provenance.caveat else 'gold'} --by NAME --reason TEXT"
    )


def _report_promotion(project: Project, dataset: Dataset, promotion: Promotion) -> None:
    reference, merged = promotion.reference, promotion.merged
    made = "Made" if promotion.is_new else "Nothing to do: this already is"
    say(
        f"{made} revision {reference.revision} of {reference.id}. "
        f"It labels {reference.n_rows:,} of {count(dataset.n_items, 'item')}."
    )
    won = Counter(row["set"] for row in merged.rows)
    for one in reference.sets:
        say(f"  {won[one.set]:,} from `{one.set}` ({one.source}). {one.caveat}".rstrip())
    report_conflicts(merged.conflicts)
    if promotion.lost:
        _warn_of_loss(promotion)
    warn_of_slips(merged.rows)
    # The revision is written by now, so another dataset's damage must not fail the command.
    family = [dataset.dataset]
    try:
        family += [one.dataset for one in descendants(project, dataset)]
        for unreached in unreached_by(project, dataset, reference):
            warn(f"Warning: {unreached}")
    except EvhError as error:
        warn(f"Its versions and splits could not be checked: {error}")
    silver = f" --reference-id {reference.id}" if reference.silver else ""
    commands = [f"evh rescore --goal {goal}{silver}" for goal in goals_on(project, family)]
    say(next_step(commands, dataset.dataset))


def _warn_of_loss(promotion: Promotion) -> None:
    named = {one.set for one in promotion.reference.sets}
    to_add = [name for name in promotion.lost if name not in named]
    warn(
        f"Warning: this revision drops {count(promotion.lost.total(), 'item')} that the one it "
        f"replaces labelled, from {listed(f'`{name}`' for name in promotion.lost)}."
        + (f" To keep them, promote again and add: {labels_flags(to_add)}" if to_add else "")
    )
