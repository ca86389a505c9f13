"""Create a project for `evh init`, either empty or from the files in the `starter` package."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, TypeAlias

from evaluation_harness import starter
from evaluation_harness.datasets.create import draft_dataset, write_dataset
from evaluation_harness.datasets.from_table import ItemColumns, read_table_items
from evaluation_harness.datasets.options import DatasetOptions, Reading
from evaluation_harness.errors import EvhError
from evaluation_harness.labels.with_table import write_table_labels
from evaluation_harness.store.datasets import MadeFrom
from evaluation_harness.store.project import SETTINGS_FILE, Project
from evaluation_harness.store.writing import write_durably, write_file, write_lock
from evaluation_harness.workflows.start_github import USUAL_TRUNK, Repository

Starter: TypeAlias = Literal["functions", "chat", "empty"]

GATED_ARMS: dict[Starter, dict[str, str]] = {"functions": {"release": "keywords"}}
"""For each starter, the arm that each policy gates in the pull-request workflow.

The starter's other two functions are there to be beaten, so gating them would block every pull
request.
"""

_PACKAGE = Path(starter.__file__).parent
_TABLE = _PACKAGE / "files" / "starter.csv"
_POLICY = "data/policies/release.yaml"
_EMPTY = b"""title: Evaluations
# Which kinds of text the catalog may publish, such as [raw_inputs, raw_outputs].
egress: []
"""
_GIT = {
    # Data and code are hashed, so git must not change their line ends.
    ".gitattributes": ["data/** -text", "*.py text eol=lf"],
    ".gitignore": [".env", ".evh/", "/site/", "__pycache__/"],
}


def start_project(
    project: Project, kind: Starter, repository: Repository, workflows: Mapping[Path, bytes]
) -> None:
    """Write a new project's files, its starter dataset and any GitHub workflows.

    The settings file is written last, so an interrupted command can be run again.
    """
    if (project.root / SETTINGS_FILE).exists():
        raise EvhError("this folder is already a project", "Name another.", file=SETTINGS_FILE)
    files = _starter_files(kind, repository.trunk)
    for name, data in files.items():
        if _would_replace(project.root / name, data):
            remedy = "Start in another folder, or pass --empty."
            raise EvhError("the starter would replace this file", remedy, file=name)
    _check_workflows(repository, workflows)
    project.root.mkdir(parents=True, exist_ok=True)
    with write_lock(project):
        for name, lines in _GIT.items():
            _add_lines(project, project.inside(project.root / name), lines)
        if kind != "empty":
            _make_dataset(project)
        _write_workflows(workflows)
        for name in sorted(files, key=lambda name: name == SETTINGS_FILE):
            write_file(project, project.root / name, files[name])


def add_workflows(repository: Repository, workflows: Mapping[Path, bytes]) -> None:
    """Add GitHub workflows to an existing project, without changing any of its files."""
    _check_workflows(repository, workflows)
    _write_workflows(workflows)


def _check_workflows(repository: Repository, workflows: Mapping[Path, bytes]) -> None:
    top = Project(repository.root)
    for path, data in workflows.items():
        if _would_replace(top.inside(path), data):
            remedy = "It is kept as it is. To get a new one, move it away and run this again."
            raise EvhError("a workflow would replace this file", remedy, file=top.relative(path))


def _write_workflows(workflows: Mapping[Path, bytes]) -> None:
    """Write each workflow file atomically.

    A file is staged in its own folder, which may be outside the project and on another file system.
    """
    for path, data in workflows.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".evh-", dir=path.parent) as staging:
            write_durably(Path(staging, "file"), data)
            Path(staging, "file").replace(path)


def _would_replace(path: Path, data: bytes) -> bool:
    return os.path.lexists(path) and not (path.is_file() and path.read_bytes() == data)


def _starter_files(kind: Starter, trunk: str) -> dict[str, bytes]:
    if kind == "empty":
        return {SETTINGS_FILE: _EMPTY}
    folder = _PACKAGE / ("chat" if kind == "chat" else "files")
    paths = (path for path in folder.rglob("*.*") if path.suffix != ".pyc")
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    usual, own = (json.dumps(f"@{branch}").encode() for branch in (USUAL_TRUNK, trunk))
    files[_POLICY] = files[_POLICY].replace(usual, own)
    return files | {_TABLE.name: _TABLE.read_bytes()}


def _add_lines(project: Project, path: Path, lines: list[str]) -> None:
    present = path.read_bytes().splitlines() if path.exists() else []
    if absent := [line.encode() for line in lines if line.encode() not in present]:
        write_file(project, path, b"\n".join([*present, *absent, b""]))


def _make_dataset(project: Project) -> None:
    columns, reading = ItemColumns(("text",), label="queue"), Reading(delimiter=None, encoding=None)
    items = read_table_items(_TABLE, columns, reading)
    options = DatasetOptions(
        public_fields=("channel",),
        tags={"source": "synthetic"},
        description="Synthetic support messages, model-labelled.",
    )
    made_from = MadeFrom(kind="table", file=_TABLE.name)
    draft = draft_dataset(project, "starter", items, options, made_from)
    write_table_labels(project, draft, items, "queue")
    write_dataset(project, draft)
