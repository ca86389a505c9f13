"""Replace a published folder atomically, so that it is always either the old one or the new one."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from evaluation_harness.errors import EvhError
from evaluation_harness.store.project import Project
from evaluation_harness.store.writing import is_writable, make_scratch, swap_in

_STAGED_INSIDE = ".evh-staged"


@contextmanager
def replacing(project: Project, out: Path, is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """Yield an empty folder to fill, which replaces `out` if the block succeeds.

    An `out` that already has content is refused, unless `is_ours` says that this command wrote it.
    """
    if out.is_symlink():
        raise EvhError(
            "the output folder is a symbolic link", "Name the folder itself, with --out."
        )
    out = out.resolve()
    if project.root.is_relative_to(out) or out.is_relative_to(project.data):
        remedy = "Name a folder of its own, with --out."
        raise EvhError("the output folder would take the place of the project's own files", remedy)
    if out.is_file():
        raise _not_ours()
    staged = _staging_place(project, out)
    with _lock_beside(staged):
        if not all(map(_is_kept, _entries(out))) and not is_ours(out):
            raise _not_ours()
        shutil.rmtree(staged, ignore_errors=True)
        staged.mkdir()
        try:
            yield staged
            if staged.parent == out:
                _move_in(staged, out)
            else:
                _keep(filter(_is_kept, _entries(out)), staged)
                swap_in(staged, out)
        finally:
            shutil.rmtree(staged, ignore_errors=True)


def write_into(folder: Path, name: str, data: bytes) -> None:
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(data)


def _not_ours() -> EvhError:
    return EvhError(
        "the output folder is not empty, and this command did not write it",
        "Name a new or empty folder, with --out.",
    )


def _staging_place(project: Project, out: Path) -> Path:
    """Choose where to build: near `out`, since a rename is atomic only within one file system."""
    nearest = next(folder for folder in (out, *out.parents) if folder.exists())
    if not os.access(nearest, os.W_OK):
        raise EvhError("the output folder cannot be written", "Name another, with --out.")
    out.parent.mkdir(parents=True, exist_ok=True)
    if os.path.ismount(out) or not os.access(out.parent, os.W_OK):
        return out / _STAGED_INSIDE
    if out.is_relative_to(project.root) and is_writable(project):
        make_scratch(project)
        return project.scratch / "publishing"
    return out.with_name(f".{out.name}.evh")


@contextmanager
def _lock_beside(staged: Path) -> Iterator[None]:
    """Hold a lock so that two builds take turns, and delete the lock file afterwards."""
    path = staged.with_name(f"{staged.name}.lock")
    with FileLock(path):
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()


def _move_in(staged: Path, out: Path) -> None:
    """Replace the contents of a folder that cannot itself be replaced, such as a mounted volume."""
    earlier = staged / _STAGED_INSIDE
    new = _entries(staged)
    earlier.mkdir()
    for path in _entries(out):
        if not _is_kept(path):
            path.rename(earlier / path.name)
    for path in new:
        path.replace(out / path.name)


def _entries(folder: Path) -> list[Path]:
    found = folder.iterdir() if folder.is_dir() else ()
    return [path for path in found if not path.name.startswith(_STAGED_INSIDE)]


def _is_kept(path: Path) -> bool:
    return path.name.startswith(".git") or path.name in ("CNAME", ".DS_Store")


def _keep(paths: Iterable[Path], staged: Path) -> None:
    """Carry files such as `.git` over into the new folder.

    They are linked or copied and not moved, so that a kill before the swap cannot lose a
    repository.
    """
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
