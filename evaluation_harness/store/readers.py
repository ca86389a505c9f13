"""A lock that keeps a reading command from seeing half of a change to several files.

Readers share a lock on the project's folder itself, which works in a read-only checkout too. On a
system that has no such lock, they read without it.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from evaluation_harness.errors import EvhError
from evaluation_harness.store.project import Project

_LONGEST_WAIT_S = 60
_PAUSE_S = 0.02


@contextmanager
def as_reader(project: Project) -> Iterator[None]:
    """Hold the shared lock, so that no change to several files begins during the block."""
    with _opened(project) as folder:
        while not _try_lock(folder, alone=False):
            time.sleep(_PAUSE_S)
        yield


@contextmanager
def without_readers(project: Project, on_wait: Callable[[], object]) -> Iterator[None]:
    """Wait for readers to finish, and keep others out during the block. Raise after a minute."""
    with _opened(project) as folder:
        deadline = time.monotonic() + _LONGEST_WAIT_S
        if not _try_lock(folder, alone=True):
            on_wait()
        while not _try_lock(folder, alone=True):
            if time.monotonic() > deadline:
                raise EvhError(
                    f"another evh command is still reading the project after {_LONGEST_WAIT_S} "
                    "seconds, so nothing was changed",
                    "Let it finish, or close its pager, and run this command again.",
                )
            time.sleep(_PAUSE_S)
        yield


@contextmanager
def _opened(project: Project) -> Iterator[int | None]:
    try:
        folder = os.open(project.root, os.O_RDONLY)
    except OSError:
        folder = None
    try:
        yield folder
    finally:
        if folder is not None:
            os.close(folder)


def _try_lock(folder: int | None, *, alone: bool) -> bool:
    """Try to lock the folder. Return False only if another process holds a conflicting lock."""
    if sys.platform == "win32" or folder is None:
        return True
    import fcntl

    try:
        fcntl.flock(folder, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True
