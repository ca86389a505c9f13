"""Plan `evh remove`: delete something and all that depends on it, keeping hidden text hidden."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import get_args

from evaluation_harness.errors import EvhError
from evaluation_harness.housekeeping.authored_edits import rewrite
from evaluation_harness.housekeeping.consequences import consequences, goals_at_stake
from evaluation_harness.housekeeping.dependents import Dependents, revision_of
from evaluation_harness.housekeeping.holdings import Holdings
from evaluation_harness.housekeeping.still_hidden import keep_hidden
from evaluation_harness.housekeeping.targets import Kind, Removable, find_things
from evaluation_harness.runs.refresh import follow_arms
from evaluation_harness.store.arms import ARMS
from evaluation_harness.store.captures import capture_folder
from evaluation_harness.store.changes import Change
from evaluation_harness.store.datasets import dataset_file, entries_file, sources_file
from evaluation_harness.store.goals import GOALS, Goal
from evaluation_harness.store.labels import (
    REFERENCE_HEADER,
    ROWS,
    Reference,
    history,
    interleaved_error,
    is_interleaved,
    label_set_folder,
    label_sets_folder,
    reference_folder,
    revisions_folder,
)
from evaluation_harness.store.policies import POLICIES
from evaluation_harness.store.project import Project
from evaluation_harness.store.project_files import is_published
from evaluation_harness.store.runs import run_folder
from evaluation_harness.store.sheets import sheets_folder
from evaluation_harness.store.stored import entries_of, read_bytes


@dataclass(frozen=True)
class Removal:
    """A planned removal: the change to apply, and the lines that describe it."""

    change: Change
    removed: list[str]
    edited: list[str]
    notes: list[str]
    """The consequences: which runs and labels count afterwards, and what stays hidden."""
    goals_at_stake: list[str]


def plan_removal(
    project: Project, kind: str, name: str, dataset: str | None, *, with_dependents: bool
) -> Removal:
    """Work out a removal without applying it.

    Raise if anything depends on the thing, unless `with_dependents` is set.
    """
    held, change = Holdings(project), Change(project)
    dependents = Dependents(held, find_things(held, kind, name, dataset))
    named, going = next(iter(dependents.going)), _in_order(dependents)
    mentions = _Mentions(held, dependents)
    citers = [_citation(held, thing, cited, named) for thing, cited in going.items() if cited]
    for goal, measure, label_set in dependents.lost_grades():
        error = EvhError(
            f"the measure `{measure}` is corrected by {label_set}, which this would remove",
            "Take the set out of `labels` there first. evh does not change what a goal measures.",
        )
        raise GOALS.blame(project, goal, error, "measures", measure, "labels")
    if not with_dependents and (citers := [*citers, *mentions.citations()]):
        subject = named if kind != "arm" else Removable("arm", name)
        raise EvhError(
            f"{subject} is still needed by:\n" + "\n".join(f"  {one}" for one in citers),
            "Remove or change those first, or pass --with-dependents. "
            "With --dry-run too, it only says what it would do.",
        )
    removed = [_described(held, thing) for thing in going]
    for path in (path for thing in going for path in _paths_of(held, thing)):
        change.remove(path)
    edited = [*mentions.rewrite_all(change), *_renumber_references(held, change, dependents)]
    notes = [*consequences(held, dependents), *keep_hidden(held, dependents, change)]
    arms, datasets = dependents.names("arm"), dependents.names("dataset")
    follow_arms(change, lambda arm, on: None if arm in arms or on in datasets else arm)
    held.require_unwatched(change, but=arms)
    # Previews and private builds hold the text of what goes.
    for folder in entries_of(project.scratch, "*/"):
        if is_published(project, project.relative(folder)):
            change.remove(folder)
    return Removal(change, removed, edited, notes, goals_at_stake(held, dependents))


def _in_order(dependents: Dependents) -> dict[Removable, Removable | None]:
    """Sort the things by kind, in the order that data flows, and then by name (time, for runs)."""
    kinds = get_args(Kind)
    return dict(sorted(dependents.going.items(), key=lambda p: (kinds.index(p[0].kind), p[0])))


def _citation(held: Holdings, thing: Removable, cited: Removable, named: Removable) -> str:
    return _described(held, thing) + ("" if cited == named else f", through {cited}")


def _described(held: Holdings, thing: Removable) -> str:
    if thing.kind == "run":
        run = held.runs_by_id[thing.name]
        return f"{thing}, of `{run.arm}` on `{run.dataset}`"
    paths = list(_paths_of(held, thing)) if thing.kind in ("arm", "goal", "policy") else []
    return f"{thing} ({held.project.relative(paths[0])})" if paths else str(thing)


def _paths_of(held: Holdings, thing: Removable) -> Iterator[Path]:
    """Yield the paths to delete for a thing. `_renumber_references` deals with references."""
    project, name = held.project, thing.name
    match thing.kind:
        case "run":
            yield run_folder(project, name)
        case "capture":
            yield capture_folder(project, name)
        case "label set":
            yield label_set_folder(project, thing.dataset, name)
        case "judge validation":
            yield project.data / "judges" / f"{name}.json"
        case "dataset":
            yield from (dataset_file(project, name), entries_file(project, name))
            yield from (sources_file(project, name).parent, label_sets_folder(project, name))
            yield sheets_folder(project, name)
        case "arm" if name in held.roster.authored:
            yield ARMS.path(project, name)
        case "goal":
            yield GOALS.path(project, name)
        case "policy":
            yield POLICIES.path(project, name)


def _renumber_references(held: Holdings, change: Change, dependents: Dependents) -> Iterator[str]:
    """Remove references' revisions, and renumber those that stay so that there is no gap."""
    project = held.project

    def folder_of(reference: Reference) -> Path:
        return revisions_folder(project, reference.dataset, reference.silver)

    ordered = sorted(held.references, key=lambda one: (folder_of(one), one.revision))
    for folder, group in groupby(ordered, folder_of):
        revisions = list(group)
        staying = [one for one in revisions if revision_of(one) not in dependents.going]
        if not staying:
            change.remove(folder)
        elif len(staying) < len(revisions):
            if is_interleaved(revisions):
                raise interleaved_error(project, revisions[-1])
            for last in revisions[len(staying) :]:
                change.remove(reference_folder(project, last))
            for at, kept in enumerate(staying):
                if kept.revision != at + 1:
                    _move_revision(change, kept, staying[:at])
                    yield f"{revision_of(kept)} becomes revision {at + 1}"


def _move_revision(change: Change, kept: Reference, earlier: list[Reference]) -> None:
    project = change.project
    update = {"format": 2, "revision": len(earlier) + 1, "follows": history(earlier)}
    moved = kept.model_copy(update=update)
    rows = read_bytes(project, reference_folder(project, kept) / ROWS, kept.rows_sha256)
    change.write(reference_folder(project, moved) / ROWS, rows)
    change.write(reference_folder(project, moved) / REFERENCE_HEADER, moved.to_bytes())


class _Mentions:
    """Finds and removes the names of removed things in the goals and policies that stay."""

    def __init__(self, held: Holdings, dependents: Dependents) -> None:
        self._held, self._dependents = held, dependents
        self._goals = {name: self._lost_by(goal) for name, goal in dependents.goals().items()}
        self._policies = {
            name: baseline
            for name, baseline in held.policy_baselines.items()
            if (goal := held.policies[name].goal) in self._goals
            and dependents.loses(baseline, held.goals[goal])
        }

    def citations(self) -> Iterator[str]:
        for name, lost in self._goals.items():
            for key, names in lost.items():
                yield from (f"the goal `{name}`, which has `{one}` under `{key}`" for one in names)
        for name, baseline in self._policies.items():
            yield f"the policy `{name}`, which has `{baseline}` under `baseline`"

    def rewrite_all(self, change: Change) -> Iterator[str]:
        """Take the names out of the goals' files, and yield a line for each file that is edited.

        Raise if a rule or a limit would lose its baseline. No rule is weakened, or held against
        another arm, on the user's behalf.
        """
        project = change.project
        remedy = "Name another baseline there first. evh does not change what a rule asks."
        for name, baseline in self._policies.items():
            error = EvhError(f"the rules of this policy compare with `{baseline}`", remedy)
            raise POLICIES.blame(project, name, error, "baseline")
        for name, lost in self._goals.items():
            goal = self._held.goals[name]
            if lost["baseline"] and "baseline" in goal.decide.limits.values():
                error = EvhError(f"the limits of this goal compare with `{goal.baseline}`", remedy)
                raise GOALS.blame(project, name, error, "baseline")
            nothing = {key: dict.fromkeys(names, ()) for key, names in lost.items()}
            yield from rewrite(change, GOALS.path(project, name), nothing)

    def _lost_by(self, goal: Goal) -> dict[str, list[str]]:
        loses, datasets = self._dependents.loses, self._dependents.names("dataset")
        return {
            "arms": [one for one in goal.arms or () if loses(one, goal)],
            "baseline": [one for one in [goal.baseline] if one and loses(one, goal)],
            "also_on": [one for one in goal.also_on if one in datasets],
        }
