"""Keep threads and processes left by user code from spoiling output or delaying the exit.

A thread cannot be stopped, so an abandoned call goes on until the process ends. Nothing here takes
effect unless evh is the whole program, because evh must not end a process that only calls its API
or one of its commands.
"""

from __future__ import annotations

import atexit
import gc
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
    """The child processes that predate user code, such as the `tee` of a shell's `> >(tee log)`."""


_PROCESS = _Process()


class _MainThreadsOutput:
    """A stream that is standard output on the main thread, and standard error on any other."""

    def __init__(self, stdout: TextIO) -> None:
        self._stdout = stdout

    def __getattr__(self, name: str) -> Any:
        is_main = threading.current_thread() is threading.main_thread()
        return getattr(self._stdout if is_main else sys.stderr, name)


@contextmanager
def whole_program() -> Iterator[None]:
    """Wrap a command that is all that its process does, so that stray threads cannot hang it."""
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
    """Reserve standard output for the main thread. Other threads and children write to stderr."""
    if not _PROCESS.is_ours or _PROCESS.runs_user_code:
        return
    _PROCESS.runs_user_code, _PROCESS.inherited = True, _descendants()
    sys.stdout.flush()
    stdout = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="backslashreplace")
    os.dup2(2, 1)
    sys.stdout = _MainThreadsOutput(stdout)


def keep_imports_from_collector() -> None:
    """Spare the garbage collector all that is loaded so far, which lasts until the process ends."""
    if _PROCESS.is_ours and not _PROCESS.runs_user_code:
        gc.freeze()


def note_abandoned_calls() -> None:
    """Record that calls may still be running, so that the process exits without waiting."""
    _PROCESS.has_abandoned_calls = True


def _end_lingering(code: int) -> NoReturn:
    print("Your code left threads running. evh does not wait for them.", file=sys.stderr)
    _end(code)


def _end(code: int) -> NoReturn:
    """Exit without waiting for threads.

    Child processes are killed, because they would keep the caller's pipes open.
    """
    handlers = threading.Thread(target=atexit._run_exitfuncs, daemon=True)
    handlers.start()
    handlers.join(_EXIT_HANDLERS_S)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    # Keep other threads from running, or one whose child is killed could restart or report it.
    sys.setswitchinterval(_LINGERING_THREADS_S)
    for child in _descendants() - _PROCESS.inherited:
        with suppress(OSError):
            os.kill(child, signal.SIGKILL)
    os._exit(code)


def _descendants() -> set[int]:
    """Return the ids of this process's descendants, on a system that has `/proc`."""
    children: dict[int, list[int]] = {}
    for status in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            parent = int((status / "stat").read_bytes().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(status.name))
    found = [os.getpid()]
    for process in found:
        found += children.get(process, [])
    return set(found[1:])
