"""Which paths are the project's own, as opposed to libraries and evh's records."""

from __future__ import annotations

import os
import sys
from functools import cache, lru_cache
from pathlib import Path

from evaluation_harness.store.project import Project

_FOREIGN_PARTS = {"__pycache__", "site-packages", "dist-packages", ".git", ".evh"}
# `.env` holds secrets and differs between checkouts; a run cannot depend on its own records.
_FOREIGN_PLACES = (".env/", "data/runs/")


def own_path(project: Project, path: str) -> str | None:
    """`path` as run records name it, or None if it is not one of the project's own."""
    return _own_path(project.root, os.path.abspath(path))  # noqa: PTH100


@lru_cache(maxsize=4096)
def _own_path(root: Path, absolute: str) -> str | None:
    path = Path(absolute)
    if not _FOREIGN_PARTS.isdisjoint(path.parts[len(root.parts) :]):
        return None
    if not path.is_relative_to(root):
        path = Path(os.path.realpath(path))
    if not path.is_relative_to(root) or any(map(path.is_relative_to, _installations(root))):
        return None
    relative = path.relative_to(root).as_posix()
    return None if f"{relative}/".startswith(_FOREIGN_PLACES) else relative


@cache
def _installations(root: Path) -> list[Path]:
    """Python and evh themselves, where they are installed below the project."""
    folders = [Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[1]]
    return [folder for folder in map(Path.resolve, folders) if root in folder.parents]
