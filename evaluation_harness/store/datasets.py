"""The header of a dataset, `data/datasets/<D>.json`, and the functions that find and read it.

A dataset's items are read through `content`.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import Field

from evaluation_harness.errors import EvhError
from evaluation_harness.store.fieldsets import FieldSpec
from evaluation_harness.store.names import file_name
from evaluation_harness.store.project import Project
from evaluation_harness.store.snapshots import kept_in_snapshot
from evaluation_harness.store.stored import MISPLACED, Part, Stored, entries_of, read_stored
from evaluation_harness.text.spelling import suggest

Origin = Literal["table", "directory", "urls", "capture", "split", "import", "drop"]


class Selection(Part):
    """How records were chosen from a capture."""

    where: list[str] = Field(default_factory=list)
    dedup: Literal["exact", "text"] | None = None
    one_per: str | None = None


class Split(Part):
    """How a dataset was split from its parent, and which side of the split it is."""

    side: Literal["validation", "test"]
    test: float
    by: Literal["hash", "time"]
    key: str | None = None
    seed: int | None = None
    time_field: str | None = None
    """The field that holds each item's time. None if the time of the item's record was used."""


class MadeFrom(Part):
    """Where a dataset's items came from."""

    kind: Origin
    parent: str | None = None
    """The dataset that this one is a version or a split of."""
    capture: str | None = None
    file: str | None = None
    """The name of the file or folder that was read, without its path."""
    selection: Selection | None = None
    split: Split | None = None


class Dataset(Stored):
    """A dataset's header: its identity, its settings and its origin, without its items."""

    dataset: str
    sha256: str
    """The dataset's identity: a hash of each item's id, hash and fields, in order, and no more."""
    n_items: int
    entries_sha256: str
    sources_sha256: str | None
    """The hash of the file of inputs. None if the items have none, as in some imported results."""
    description: str = ""
    tags: dict[str, str] = Field(default_factory=dict)
    text: Literal["shown", "hidden"]
    fieldset: str | None = None
    fields: dict[str, FieldSpec] = Field(default_factory=dict)
    group_by: str | None = None
    made_from: MadeFrom

    @classmethod
    def newest_format(cls) -> int:
        """Return 2, the format of a version that only drops items. Other datasets have format 1.

        An earlier evh does not know that kind of version.
        """
        return 2


def dataset_file(project: Project, name: str) -> Path:
    return project.data / "datasets" / f"{file_name(name)}.json"


def entries_file(project: Project, name: str) -> Path:
    """Return the path of the file that holds the items' ids, hashes and fields."""
    return project.data / "datasets" / f"{file_name(name)}.items.jsonl"


def sources_file(project: Project, name: str) -> Path:
    """Return the path of the file that holds the items' inputs."""
    return project.data / "sources" / file_name(name) / "items.jsonl"


def dataset_exists(project: Project, name: str) -> bool:
    return dataset_file(project, name).exists()


def list_datasets(project: Project) -> list[Dataset]:
    return sorted(_read_all(project, project.data / "datasets"), key=lambda one: one.dataset)


def read_dataset(project: Project, name: str) -> Dataset:
    if (dataset := _find(project, name)) is None:
        known = (dataset.dataset for dataset in list_datasets(project))
        raise EvhError(
            f"there is no dataset `{name}`",
            suggest(name, known) or "Make one with `evh dataset-create`.",
        )
    return dataset


def lineage(project: Project, dataset: Dataset) -> list[Dataset]:
    """Return the dataset, then its parent, and so on for as long as the ancestors exist."""
    return list(walk_lineage(project, dataset))


def walk_lineage(project: Project, dataset: Dataset) -> Iterator[Dataset]:
    """Yield the members of the `lineage`, and read each only when it is asked for."""
    seen: set[str] = set()
    member: Dataset | None = dataset
    while member:
        if member.dataset in seen:
            problem = f"the dataset `{member.dataset}` is its own ancestor"
            raise EvhError(problem, "Run `evh validate`.")
        seen.add(member.dataset)
        yield member
        parent = member.made_from.parent
        member = _find(project, parent) if parent else None


def descendants(project: Project, dataset: Dataset) -> list[Dataset]:
    """Return every version and split made from the dataset, directly or through another one."""
    every = list_datasets(project)
    children: dict[str | None, list[str]] = {}
    for other in every:
        children.setdefault(other.made_from.parent, []).append(other.dataset)
    found = children.pop(dataset.dataset, [])
    for name in found:
        found += children.pop(name, [])
    names = set(found) - {dataset.dataset}
    return [other for other in every if other.dataset in names]


@kept_in_snapshot
def _read_all(project: Project, folder: Path) -> list[Dataset]:
    return [_read(project, path) for path in entries_of(folder, "*.json")]


@kept_in_snapshot
def _find(project: Project, name: str) -> Dataset | None:
    path = dataset_file(project, name)
    return _read(project, path) if path.exists() else None


@kept_in_snapshot
def _read(project: Project, path: Path) -> Dataset:
    dataset = read_stored(project, path, Dataset)
    if path != dataset_file(project, dataset.dataset):
        raise EvhError(
            f"this file holds the dataset `{dataset.dataset}`, so it was renamed or copied",
            MISPLACED,
            file=project.relative(path),
        )
    return dataset
