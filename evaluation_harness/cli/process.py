"""Keeping what user code leaves running from spoiling a command's output or delaying its exit.

A thread cannot be stopped, so a call that was given up goes on until the process ends. Nothing here
acts unless evh is the whole program: a process that calls the API or a command is not ours to end.
"""

from __future__ import annotations

import atexit
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn, TextIO

_EXIT_HANDLERS_S = 1
_LINGERING_THREADS_S = 5


@dataclass
class _Process:
    is_ours: bool = False
    runs_user_code: bool = False
    has_abandoned_calls: bool = False
    inherited: set[int] = field(default_factory=set)
    """The children that it began with, such as the `tee` of a shell's `> >(tee log)`."""


_PROCESS = _Process()


class _MainThreadsOutput:
    """Standard output for the main thread, and standard error for every other."""

    def __init__(self, stdout: TextIO) -> None:
        self._stdout = stdout

    def __getattr__(self, name: str) -> Any:
        is_main = threading.current_thread() is threading.main_thread()
        return getattr(self._stdout if is_main else sys.stderr, name)


@contextmanager
def whole_program() -> Iterator[None]:
    """Around a command that is all that its process does."""
    _PROCESS.is_ours = True
    try:
        yield
    except SystemExit as exit_:
        code = exit_.code if isinstance(exit_.code, int) else int(exit_.code is not None)
        if _PROCESS.has_abandoned_calls:
            _end(code)
        if _PROCESS.runs_user_code:
            timer = threading.Timer(_LINGERING_THREADS_S, _end_lingering, [code])
            timer.daemon = True
            with suppress(OSError):
                sys.stdout.flush()
            timer.start()
        raise


def expect_user_code() -> None:
    """From now on only the main thread reaches standard output, and no child process does."""
    if not _PROCESS.is_ours or _PROCESS.runs_user_code:
        return
    _PROCESS.runs_user_code, _PROCESS.inherited = True, _descendants()
    sys.stdout.flush()
    stdout = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="backslashreplace")
    os.dup2(2, 1)
    sys.stdout = _MainThreadsOutput(stdout)


def note_abandoned_calls() -> None:
    _PROCESS.has_abandoned_calls = True


def _end_lingering(code: int) -> NoReturn:
    print("Your code left threads running. evh does not wait for them.", file=sys.stderr)
    _end(code)


def _end(code: int) -> NoReturn:
    """Exit without waiting for threads. A child would keep the caller's pipes open, so it goes."""
    handlers = threading.Thread(target=atexit._run_exitfuncs, daemon=True)
    handlers.start()
    handlers.join(_EXIT_HANDLERS_S)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    # Else a thread whose child is killed could start another, or report it.
    sys.setswitchinterval(_LINGERING_THREADS_S)
    for child in _descendants() - _PROCESS.inherited:
        with suppress(OSError):
            os.kill(child, signal.SIGKILL)
    os._exit(code)


def _descendants() -> set[int]:
    """This process's children and theirs, where the system has `/proc`."""
    children: dict[int, list[int]] = {}
    for status in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            parent = int((status / "stat").read_bytes().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(status.name))
    found = [os.getpid()]
    for process in found:
        found += children.get(process, [])
    return set(found[1:])
