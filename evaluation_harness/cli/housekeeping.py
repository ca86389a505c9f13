"""The `rename` and `remove` commands."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

import click

from evaluation_harness.cli.context import find_project, make_change, open_project, writing
from evaluation_harness.cli.dataset_options import TEXT
from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.export.exposure import site_exposure
from evaluation_harness.housekeeping.consequences import recommendations
from evaluation_harness.housekeeping.remove import Removal, plan_removal
from evaluation_harness.housekeeping.rename import plan_rename
from evaluation_harness.store.project import Project
from evaluation_harness.store.site_folder import SITE, is_site
from evaluation_harness.store.unfinished import unfinished_command
from evaluation_harness.store.writing import require_original


@click.command()
@click.argument("kind", type=click.Choice(["arm"]), metavar="arm")
@click.argument("old", type=TEXT)
@click.argument("new", type=TEXT)
def rename(kind: str, old: str, new: str) -> None:
    """Rename an arm, or a matrix with all its arms. Nothing has to be run again.

    The arm's runs, scores and labels take the new name, and the goals and policies that name it are
    rewritten. If OLD's file is already gone, its runs are moved to NEW.
    """
    command = ["rename", kind, old, new]
    if _finishes_stopped(command):
        return
    with writing() as project:
        plan = plan_rename(project, old, new)
        make_change(plan.change, *command)
    if not plan.lines:
        say(f"Nothing to do: `{old}` has been renamed to `{new}` already.")
        return
    _say_list(f"Renamed the arm `{old}` to `{new}`:", plan.lines)
    for warning in plan.warnings:
        warn(warning)
    _suggest_building(project)


@click.command()
@click.argument("kind", type=click.Choice(["run", "arm", "dataset", "capture", "labels"]))
@click.argument("name", type=TEXT)
@click.option(
    "--dataset-id", metavar="D", help="With `labels`, the dataset that the label set was made on."
)
@click.option(
    "--with-dependents", is_flag=True, help="Also remove or edit everything that refers to it."
)
@click.option("--dry-run", is_flag=True, help="Show what would be removed, and change nothing.")
def remove(
    kind: str, name: str, dataset_id: str | None, with_dependents: bool, dry_run: bool
) -> None:
    """Remove a run, an arm, a dataset, a capture or a label set, unless something refers to it.

    For a run, NAME can be any unique part of its id. For a label set, it is the set's name S, or
    D/S with its dataset. Removing something never makes hidden text public.
    """
    if dataset_id is not None and kind != "labels":
        raise click.UsageError("--dataset-id goes with `remove labels`.")
    if dry_run:
        require_original(project := open_project())
        plan = plan_removal(project, kind, name, dataset_id, with_dependents=with_dependents)
        _report(plan, "Would remove:", "Would edit:")
        say("Nothing was changed.")
        return
    command = ["remove", kind, name, *(["--dataset-id", dataset_id] if dataset_id else [])]
    if _finishes_stopped(command):
        return
    with writing() as project:
        plan = plan_removal(project, kind, name, dataset_id, with_dependents=with_dependents)
        before = recommendations(project, plan.goals_at_stake)
        make_change(plan.change, *command)
        _report(plan, "Removed:", "Edited:")
        for goal, answer in recommendations(project, plan.goals_at_stake).items():
            if answer != before[goal]:
                say(f"The answer of the goal `{goal}` was {before[goal]}, and is now {answer}.")
    if exposure := site_exposure(project, project.root / SITE):
        warn(exposure)
    _suggest_building(project)


def _finishes_stopped(command: Sequence[str]) -> bool:
    """Finish this same command if it was interrupted earlier, and return whether it was.

    The caller must then stop, so that the command does not act twice.
    """
    typed = shlex.join(["evh", *command])
    if unfinished_command(find_project()) != typed:
        return False
    with writing():
        say(f"Finished `{typed}`, which had been stopped. `evh goals` gives today's answers.")
    return True


def _report(plan: Removal, removed: str, edited: str) -> None:
    _say_list(removed, plan.removed)
    _say_list(edited, plan.edited)
    for note in plan.notes:
        say(note)


def _say_list(heading: str, lines: Sequence[str]) -> None:
    if lines:
        say("\n  ".join([heading, *lines]))


def _suggest_building(project: Project) -> None:
    if is_site(project.root / SITE):
        say(f"Next: evh catalog. Until then, {SITE}/ shows the project as it was.")
