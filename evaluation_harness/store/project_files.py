"""Finds the user's own files in a project, as opposed to those that evh and Python generate."""

from __future__ import annotations

import glob
import os
from collections.abc import Collection
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from evaluation_harness.errors import EvhError
from evaluation_harness.store.arms import ARMS, System
from evaluation_harness.store.project import COPY_MANIFEST, Project
from evaluation_harness.store.site_folder import is_site
from evaluation_harness.store.stored import entries_of

RESULT_FOLDERS = ("data/runs/", "data/judges/")
"""The folders that running a goal writes to. A change there is no edit to the project."""

_TOOLS_FOLDERS = {"__pycache__", "site-packages", "dist-packages", ".git", ".evh"}
_DEFINITIONS = ("data/arms/", "data/goals/", "data/policies/")
_MODULE_ENDINGS = (".py", ".pyc", ".so", ".pyd")


def is_by_product(path: str) -> bool:
    """Return whether a path from the root is in an installed package, a cache or evh's results."""
    return not _TOOLS_FOLDERS.isdisjoint(path.split("/")) or f"{path}/".startswith(RESULT_FOLDERS)


def is_published(project: Project, path: str) -> bool:
    """Return whether the path is, or lies in, a site or a copy that evh made."""
    folders = [project.root / folder for folder in (Path(path), *Path(path).parents[:-1])]
    return any(is_site(one) or is_file(one / COPY_MANIFEST) for one in folders)


def code_file(project: Project, reference: str) -> str | None:
    """Return the project file that `path.py:name` or `package.module:name` names, or None."""
    place = reference.rpartition(":")[0].strip().replace("\\", "/")
    stem = place.removesuffix(".py") if "/" in place else place.replace(".", "/")
    names = [place] if place.endswith(".py") else [f"{stem}/__init__.py", f"{stem}.py"]
    paths = (project.root / name for name in names)
    return next((project.relative(path) for path in paths if is_file(path)), None)


def entry_files(project: Project, system: System) -> list[str]:
    """Return the project files that hold a system's `callable` and its `setup`."""
    references = filter(None, [system.callable, system.setup])
    return sorted({file for one in references if (file := code_file(project, one))})


def every_entry_file(project: Project) -> set[str]:
    """Return the entry files of all the arms whose definitions can be read."""
    found: set[str] = set()
    for name in ARMS.names(project):
        with suppress(EvhError):
            found.update(entry_files(project, ARMS.read(project, name).system))
    return found


def matching(project: Project, pattern: str) -> list[str]:
    """Return the paths that a glob pattern matches, relative to the project's root."""
    paths = glob.glob(pattern, root_dir=project.root, recursive=True)  # noqa: PTH207
    return sorted({project.relative(project.root / path) for path in paths})


def declared_files(project: Project, pattern: str) -> list[str]:
    """Return the files that a pattern under `files` matches. A folder means every file in it.

    By-products and published folders are left out, unless the pattern itself points into one.
    """

    def is_generated(path: str) -> bool:
        return is_by_product(path) or is_published(project, path)

    found = {*matching(project, pattern), *matching(project, f"{pattern.rstrip('/') or '.'}/**")}
    files = sorted(p for p in found if "__pycache__" not in p and (project.root / p).is_file())
    return files if is_generated(pattern) else [path for path in files if not is_generated(path)]


def is_state(path: str, patterns: Collection[str]) -> bool:
    """Return whether a pattern under `state` covers the path, or a folder above it.

    A Python module never counts as state.
    """
    if not patterns or path.endswith(_MODULE_ENDINGS):
        return False
    places = [path, *map(str, PurePosixPath(path).parents)]
    spellings = {str(PurePosixPath(one)) for p in patterns for one in (p, p.replace("**/", ""))}
    return any(fnmatchcase(place, pattern) for place in places for pattern in spellings)


def unmatched_patterns(project: Project, system: System) -> dict[int, EvhError]:
    """Return an error for each pattern under `files` that matches no file, by its list index."""
    return {
        index: EvhError(
            "this pattern under `files` matches no file",
            "Correct it, or remove it. Paths start at the project's root.",
            detail=pattern,
        )
        for index, pattern in enumerate(system.files)
        if not declared_files(project, pattern)
    }


def counts_in_listing(project: Project, path: str, entries: Collection[str]) -> bool:
    """Return whether code that lists a folder is taken to depend on this path being in it.

    Definitions, arms' entry files (`entries`) and generated files do not count, so adding an arm or
    building the site makes no other arm stale. A folder counts only through its contents, as in
    git.
    """
    if is_by_product(path) or f"{path}/".startswith(_DEFINITIONS) or path in entries:
        return False
    if is_published(project, path):
        return False
    place = project.root / path
    if place.is_symlink() or not place.is_dir():
        return True
    inside = (f"{path}/{entry.name}" for entry in entries_of(place))
    return any(counts_in_listing(project, one, entries) for one in inside)


def is_file(path: Path) -> bool:
    """Return whether the path is a file. Unlike `Path.is_file`, this accepts a too long name.

    Callers may ask about any text.
    """
    return os.path.isfile(path)  # noqa: PTH113
