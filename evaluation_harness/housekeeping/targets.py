"""The kinds of thing that can be removed, and finding one from the name that the user typed."""

from __future__ import annotations

from typing import Literal, NamedTuple

from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.names import RunsByName
from evaluation_harness.housekeeping.holdings import Holdings
from evaluation_harness.store.arms import ARMS
from evaluation_harness.store.captures import read_capture
from evaluation_harness.store.datasets import read_dataset
from evaluation_harness.store.labels import LabelSet, read_label_set
from evaluation_harness.text.phrasing import count, evh_command, excerpt, listed
from evaluation_harness.text.spelling import suggest

Kind = Literal[
    "capture",
    "dataset",
    "label set",
    "reference",
    "judge validation",
    "arm",
    "run",
    "goal",
    "policy",
]


class Removable(NamedTuple):
    """Identifies one removable thing in a project, such as a dataset, a run or a label set."""

    kind: Kind
    name: str
    dataset: str = ""
    """For a label set or a reference: the dataset that it was made on."""
    revision: int = 0

    @classmethod
    def of_labels(cls, label_set: LabelSet) -> Removable:
        return cls("label set", label_set.provenance.set, label_set.dataset)

    def __str__(self) -> str:
        revision = f"revision {self.revision} of " if self.revision else ""
        dataset = f" of `{self.dataset}`" if self.dataset else ""
        if self.name == f"gold/{self.dataset}":
            return f"{revision}`{self.name}`"
        return f"{revision}the {self.kind} `{self.name}`{dataset}"


def find_things(held: Holdings, kind: str, name: str, dataset: str | None) -> list[Removable]:
    """Return what the name refers to: one thing, or all the arms of a matrix."""
    match kind:
        case "run":
            return [Removable("run", _find_run(held, name))]
        case "arm":
            return [Removable("arm", arm) for arm in _find_arms(held, name)]
        case "dataset":
            return [Removable("dataset", read_dataset(held.project, name).dataset)]
        case "capture":
            return [Removable("capture", read_capture(held.project, name).capture)]
        case _:
            return [Removable.of_labels(_find_labels(held, name, dataset))]


def _find_run(held: Holdings, name: str) -> str:
    ids = [run.run for run in held.runs]
    if name in ids:
        return name
    by_name = RunsByName(held.project)
    pinned = (by_name.pinned(name, one) for one in held.datasets)
    found = [run.run for run in pinned if run and run.run in ids] or [
        one for one in ids if name and name in one
    ]
    if not found:
        raise EvhError(f"there is no run `{name}`", "`evh runs` lists them.")
    if len(found) > 1:
        problem = f"`{name}` could be any of {count(len(found), 'run')}:\n{excerpt(found)}"
        raise EvhError(problem, "Give more of the id.")
    return found[0]


def _find_arms(held: Holdings, name: str) -> list[str]:
    if not held.arm_file(name) and (matrix := ARMS.matrix_of(held.project, name)):
        raise EvhError(
            f"`{name}` is one arm of the matrix `{matrix.name}`, which still makes it",
            "Take its value out of `matrix`, and run this command again to remove its runs. "
            f"{evh_command('remove', 'arm', matrix.name)} removes them all.",
            file=held.project.relative(ARMS.path(held.project, name)),
        )
    if not (arms := held.arms_under(name)):
        raise EvhError(f"there is no arm `{name}`", suggest(name, held.roster.known))
    return arms


def _find_labels(held: Holdings, name: str, dataset: str | None) -> LabelSet:
    if "/" in name:
        before, _, name = name.partition("/")
        if dataset not in (None, before):
            raise EvhError("that names two datasets", "Give `D/S` or --dataset-id, and not both.")
        dataset = before
    if dataset is not None:
        found = read_label_set(held.project, read_dataset(held.project, dataset), name)
        if found.dataset != dataset:
            command = evh_command("remove", "labels", f"{found.dataset}/{name}")
            raise EvhError(
                f"`{dataset}` only inherits the label set `{name}`, from `{found.dataset}`",
                f"To remove it from both: {command}.",
            )
        return found
    sets = [one for one in held.label_sets if one.provenance.set == name]
    if not sets:
        known = {one.provenance.set for one in held.label_sets}
        raise EvhError(f"there is no label set `{name}`", suggest(name, known))
    if len(sets) > 1:
        choices = listed(f"`{one.dataset}/{name}`" for one in sets)
        raise EvhError(f"several datasets have a label set `{name}`", f"Name one of {choices}.")
    return sets[0]
