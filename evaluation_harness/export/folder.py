"""Replacing a published folder in one step, so that it is always the old one or the new one."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from evaluation_harness.errors import EvhError
from evaluation_harness.store.project import Project
from evaluation_harness.store.writing import make_scratch, swap_in


@contextmanager
def replacing(project: Project, out: Path, is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """An empty folder to fill, which takes the place of `out` if the block succeeds."""
    if out.is_symlink():
        raise EvhError(
            "the output folder is a symbolic link", "Name the folder itself, with --out."
        )
    out = out.resolve()
    if project.root.is_relative_to(out) or out.is_relative_to(project.data):
        remedy = "Name a folder of its own, with --out."
        raise EvhError("the output folder would take the place of the project's own files", remedy)
    make_scratch(project)
    # Beside its place, since only a rename within one file system is a single step.
    is_inside = out.is_relative_to(project.root)
    staged = project.scratch / "publishing" if is_inside else out.with_name(f".{out.name}.evh")
    with FileLock(project.inside(project.scratch / "publishing.lock")):
        others = [path for path in _entries(out) if not _is_kept(path)]
        if out.is_file() or (others and not is_ours(out)):
            raise EvhError(
                "the output folder is not empty, and this command did not write it",
                "Name a new or empty folder, with --out.",
            )
        shutil.rmtree(staged, ignore_errors=True)
        staged.mkdir(parents=True)
        try:
            yield staged
            _keep(filter(_is_kept, _entries(out)), staged)
            swap_in(staged, out)
        finally:
            shutil.rmtree(staged, ignore_errors=True)


def write_into(folder: Path, name: str, data: bytes) -> None:
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(data)


def _entries(folder: Path) -> list[Path]:
    return list(folder.iterdir()) if folder.is_dir() else []


def _is_kept(path: Path) -> bool:
    return path.name.startswith(".git") or path.name in ("CNAME", ".DS_Store")


def _keep(paths: Iterable[Path], staged: Path) -> None:
    """Linked and not moved, so that a kill before the swap cannot take a repository with it."""
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.copytree(path, staged / path.name, symlinks=True, copy_function=_link)
        elif not (staged / path.name).exists():
            shutil.copy2(path, staged / path.name, follow_symlinks=False)


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
