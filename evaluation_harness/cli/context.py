"""What every command starts from: the project, and the lock if it writes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from dotenv import load_dotenv

from evaluation_harness.cli.terminal import warn
from evaluation_harness.store.project import Project
from evaluation_harness.store.writing import write_lock

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")


def named_folder() -> Path | None:
    """The folder given as `evh --project DIR`."""
    folder = click.get_current_context().find_root().params.get("project")
    return Path(folder) if folder else None


def open_project() -> Project:
    folder = named_folder()
    project = Project.at(folder) if folder else Project.find(Path.cwd())
    load_dotenv(project.root / ".env", encoding="utf-8-sig")
    return project


@contextmanager
def writing() -> Iterator[Project]:
    """The project, with this process as its only writer."""
    project = open_project()
    with write_lock(project, lambda: warn("Waiting for another evh command to finish writing…")):
        yield project
