"""Detect changes to a project's files, from their sizes and times alone."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeAlias

from evaluation_harness.runs.checkout import git
from evaluation_harness.store.project import Project
from evaluation_harness.store.project_files import is_published

Stamps: TypeAlias = dict[str, tuple[int, ...]]
"""Numbers that change when a file does, for each file by its path from the project's root."""

# These are not watched: they never affect a page unless some other file changes too.
_FOLDERS_PASSED_OVER = (".evh", ".git", ".hg", ".tox", ".*cache", "__pycache__", "node_modules")
_RECORDS = "data/captures/*/records"
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
# A running command appends to these, and seals them under another name when it ends.
_GROWING = ("data/runs/*/journal.jsonl", "data/judges/verdicts/*-open-*")


def stamps(project: Project, references: list[Path]) -> Stamps:
    """Return the current stamps of the project's files and of git's `references`."""
    found: Stamps = {}
    for name in (*_project_files(project), *_files_at(references)):
        # What a symbolic link leads to is what a build reads.
        with suppress(OSError):
            status = (project.root / name).stat()
            is_growing = any(fnmatchcase(name, pattern) for pattern in _GROWING)
            found[name] = (
                () if is_growing else (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            )
    return found


def differing(before: Stamps, after: Stamps) -> set[str]:
    """Return the files that were added, edited or removed."""
    return {name for name, _ in before.items() ^ after.items()}


def git_references(project: Project) -> list[Path]:
    """Return where git keeps its branches and tags, on which a baseline like `@main` depends."""
    places = ("HEAD", "packed-refs", "refs", "reftable")
    printed = git(project, "rev-parse", *(word for one in places for word in ("--git-path", one)))
    return [project.root / line for line in "".join(printed or []).splitlines()]


def _project_files(project: Project) -> Iterator[str]:
    for folder, folders, files in os.walk(project.root):
        place = project.relative(Path(folder))
        prefix = "" if place == "." else f"{place}/"
        is_environment = not _ENVIRONMENT_MARKS.isdisjoint([*folders, *files])
        if prefix and (is_environment or ("api" in folders and _is_site(project, place))):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not _is_passed_over(prefix, name)]
        yield from (prefix + name for name in files)


def _is_site(project: Project, place: str) -> bool:
    try:
        return is_published(project, place)
    except OSError:
        # It is being replaced, or cannot be read.
        return True


def _is_passed_over(prefix: str, name: str) -> bool:
    is_tools = any(fnmatchcase(name, pattern) for pattern in _FOLDERS_PASSED_OVER)
    return is_tools or fnmatchcase(prefix + name, _RECORDS)


def _files_at(places: list[Path]) -> Iterator[str]:
    for place in places:
        yield str(place)
        for folder, _, files in os.walk(place):
            yield from (str(Path(folder, name)) for name in files)
