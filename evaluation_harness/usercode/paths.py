"""Tells which paths are the project's own files, as opposed to libraries and evh's records."""

from __future__ import annotations

import os
import sys
from functools import cache, lru_cache
from pathlib import Path

from evaluation_harness.store.project import Project
from evaluation_harness.store.project_files import is_by_product


def own_path(project: Project, path: str) -> str | None:
    """Return `path` relative to the root, as runs record it, or None if it is not the project's."""
    return _own_path(project.root, os.path.abspath(path))  # noqa: PTH100


@lru_cache(maxsize=4096)
def _own_path(root: Path, absolute: str) -> str | None:
    path = Path(absolute)
    if not path.is_relative_to(root):
        path = Path(os.path.realpath(path))
    if not path.is_relative_to(root) or any(map(path.is_relative_to, _installations(root))):
        return None
    relative = path.relative_to(root).as_posix()
    # `.env` holds secrets and differs between checkouts.
    return None if is_by_product(relative) or f"{relative}/".startswith(".env/") else relative


@cache
def _installations(root: Path) -> list[Path]:
    """Return the folders of Python and evh themselves, if they are installed inside the project."""
    folders = [Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[1]]
    return [folder for folder in map(Path.resolve, folders) if root in folder.parents]
