"""Open the project for a command: to read, to write under the lock, or as guarded `Facts`."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evaluation_harness.cli.main import become_public, is_public
from evaluation_harness.cli.process import expect_user_code
from evaluation_harness.cli.terminal import warn
from evaluation_harness.environment import load_environment
from evaluation_harness.store.changes import Change
from evaluation_harness.store.project import Project
from evaluation_harness.store.readers import as_reader
from evaluation_harness.store.writing import finish_stopped_change, write_lock

# The views are imported late, so that a command which only writes does not wait for them.
if TYPE_CHECKING:
    from evaluation_harness.views.sources.facts import Facts

# These commands run for hours and read afresh for each request, so they take no reader's lock.
_SERVERS = ("catalog-serve", "mcp")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")


def named_folder() -> Path | None:
    """Return the folder given as `evh --project DIR`, if any."""
    folder = click.get_current_context().find_root().params.get("project")
    return Path(folder) if folder else None


def open_project() -> Project:
    """Open the project for reading. Nothing in it is renamed or removed until the command ends."""
    project, context = find_project(), click.get_current_context()
    if context.info_name not in _SERVERS:
        context.with_resource(as_reader(project))
    finish_stopped_change(project)
    return project


def find_project() -> Project:
    """Find the project and load its `.env`, without taking any lock."""
    folder = named_folder()
    project = Project.at(folder) if folder else Project.find(Path.cwd())
    load_environment(project.root)
    return project


@contextmanager
def writing() -> Iterator[Project]:
    """Open the project with the write lock held, so that this process is its only writer."""
    project = find_project()
    expect_user_code()
    with write_lock(project, lambda: warn("Waiting for another evh command to finish writing…")):
        yield project


def make_change(change: Change, *command: str) -> None:
    """Apply a change to several files, once other commands have finished reading.

    Call it inside `writing`. `command` is what the user typed after `evh`.
    """
    waiting = "Waiting for another evh command to finish reading…"
    change.make(shlex.join(["evh", *command]), lambda: warn(waiting))


def read_facts(*, public: bool = False) -> Facts:
    """Open the project's facts: in full for its owner, or only what may be published.

    The facts are public if `public` is passed or EVH_PUBLIC is set.
    """
    from evaluation_harness.views.sources.opening import open_facts

    if public:
        become_public()
    return open_facts(open_project(), public=is_public())


def read_facts_with_free_scores(*, public: bool = False) -> Facts:
    """Open the facts as `read_facts` does, with earlier runs scored on demand.

    A run named as `ARM@…` is scored by the current measures wherever that costs nothing.
    """
    from evaluation_harness.views.sources.opening import open_facts
    from evaluation_harness.workflows.free_scores import FreeScores

    if public:
        become_public()
    project = open_project()
    expect_user_code()
    return open_facts(project, public=is_public(), score_freely=FreeScores(project))
