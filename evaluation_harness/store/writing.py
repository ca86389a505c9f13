"""Atomic writes of files and folders, and the lock that allows one writer at a time."""

from __future__ import annotations

import ctypes
import os
import shutil
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from evaluation_harness.errors import EvhError
from evaluation_harness.store.project import Project
from evaluation_harness.store.unfinished import FOLDER, take_steps, unfinished_folder

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


@contextmanager
def write_lock(project: Project, on_wait: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Hold the project's write lock, as every function that writes under `data/` assumes."""
    require_original(project)
    make_scratch(project)
    lock = _lock(project)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        on_wait()
        lock.acquire()
    try:
        # Whatever is staged now was left by a writer that was killed.
        shutil.rmtree(_staging(project), ignore_errors=True)
        take_steps(project)
        yield
    finally:
        lock.release()


def require_original(project: Project) -> None:
    """Raise if the project is a read-only copy that `evh copy-data` made."""
    if project.is_copy:
        raise EvhError(
            "this is a copy that `evh copy-data` made, which can only be read",
            "Run the command in the project itself, and copy again.",
        )


def finish_stopped_change(project: Project) -> None:
    """Finish any interrupted change to several files, before a command reads the project."""
    while unfinished_folder(project).exists():
        if not is_writable(project):
            raise EvhError(
                "a command was stopped while it changed the project, which is read-only here",
                "Run any evh command where the project can be written. That finishes the change.",
                file=FOLDER,
            )
        make_scratch(project)
        # Whoever holds the lock finishes the change first, and may then keep the lock for long.
        with suppress(Timeout), _lock(project).acquire(timeout=0.05):
            take_steps(project)


def make_scratch(project: Project) -> None:
    project.inside(project.scratch).mkdir(exist_ok=True)
    project.inside(project.scratch / ".gitignore").write_bytes(b"*\n")


def is_writable(project: Project) -> bool:
    """Return whether the project can be written. In a read-only checkout not even `.evh/` can."""
    folder = project.scratch if project.scratch.exists() else project.root
    return os.access(folder, os.W_OK)


def is_being_written(project: Project) -> bool:
    """Return whether any process, including this one, holds the write lock."""
    lock = _lock(project)
    if not Path(lock.lock_file).exists():
        return False
    try:
        with lock.acquire(blocking=False):
            return False
    except Timeout:
        return True
    except OSError:
        # The lock cannot be taken in a checkout that is read-only, and so no writer has it.
        return False


def write_file(project: Project, path: Path, data: bytes) -> None:
    """Create or replace one file in the project, atomically."""
    with staging_folder(project) as folder:
        write_durably(folder / "file", data)
        project.inside(path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "file").replace(path)


def write_durably(path: Path, data: bytes) -> None:
    """Write a staged file and sync it, so that a crash after its rename cannot lose its bytes."""
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def staging_folder(project: Project) -> Iterator[Path]:
    """Yield an empty folder on the project's file system, and remove it afterwards."""
    folder = _staging(project) / uuid.uuid4().hex
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def write_folder(project: Project, target: Path) -> Iterator[Path]:
    """Yield a folder to fill, which replaces `target` only if the block succeeds."""
    project.inside(target)
    with staging_folder(project) as folder:
        yield folder
        swap_in(folder, target)


def swap_in(staged: Path, target: Path) -> None:
    """Move `staged` to `target`. The old `target` ends up at `staged`, for the caller to delete."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if not target.exists():
        staged.rename(target)
    elif not _exchange(staged, target):
        # Two renames: a kill between them leaves the old folder beside its place, not lost.
        aside = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.old")
        target.rename(aside)
        try:
            staged.rename(target)
        except OSError:
            aside.rename(target)
            raise
        aside.rename(staged)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two paths atomically. Return False if the system cannot."""
    if sys.platform != "linux":
        return False
    renameat2 = getattr(ctypes.CDLL(None), "renameat2", None)
    arguments = (_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE)
    return renameat2 is not None and renameat2(*arguments) == 0


def _lock(project: Project) -> FileLock:
    return FileLock(project.inside(project.scratch / "lock"))


def _staging(project: Project) -> Path:
    return project.inside(project.scratch / "staging")
