"""The surroundings that user code runs in, and the audit hook that sees which files it uses."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager, redirect_stdout, suppress
from contextvars import ContextVar
from functools import cache
from typing import Any, Self, TypeVar

from evaluation_harness.store.fingerprints import FileHashes
from evaluation_harness.store.project import Project
from evaluation_harness.usercode.modules import Namespace
from evaluation_harness.usercode.paths import own_path
from evaluation_harness.usercode.touches import USES_BY_EVENT, Touch, Use, dependencies

T = TypeVar("T")

_entered: list[Watch] = []
_thread_watch: ContextVar[Watch | None] = ContextVar("watch")


class Watch:
    """One piece of user code: its own copy of the project's modules, and the files it has used.

    Inside `with watch:` the working directory is the project's root and whatever is printed goes
    to stderr. A watch may be entered again and again, from one thread; other threads use `call`.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        self.namespace = Namespace(project)
        self.touches: list[Touch] = []
        self._seen: set[tuple[str, Use]] = set()
        self._exits: list[ExitStack] = []

    def files(self) -> dict[str, str | None]:
        """The project files that the code imported or read, and the hash that each had then."""
        with unwatched():
            return dependencies(self.project, self.touches)

    def call(self, function: Callable[..., T], /, *arguments: Any, **keywords: Any) -> T:
        """Call user code on any thread, counting what it reads for this watch alone."""
        token = _thread_watch.set(self)
        try:
            return function(*arguments, **keywords)
        finally:
            _thread_watch.reset(token)

    def __enter__(self) -> Self:
        _install_hook()
        with ExitStack() as stack:
            stack.enter_context(chdir(self.project.root))
            stack.enter_context(_printing_to_stderr())
            stack.callback(_thread_watch.reset, _thread_watch.set(self))
            self.namespace.put_in_place()
            _entered.append(self)
            self._exits.append(stack.pop_all())
        return self

    def __exit__(self, *_: object) -> None:
        _entered.pop()
        if _entered:
            _entered[-1].namespace.put_in_place()
        self._exits.pop().close()

    def _note(self, place: str, use: Use) -> None:
        path = own_path(self.project, place)
        if path is None:
            return
        if use == "listed":
            # Imports list these folders, and adding an unrelated arm must not make this one stale.
            if path == "." or any(own_path(self.project, str(f)) == path for f in sys.path):
                return
            path += "/"
        if (path, use) not in self._seen:
            with unwatched():
                sha256 = None if use == "wrote" else FileHashes(self.project).of(path)
            self.touches.append(Touch(path, use, sha256))
            self._seen.add((path, use))


def watching(project: Project) -> Watch:
    """A new watch, for a `with` block."""
    return Watch(project)


def current_watch() -> Watch | None:
    """This thread's watch. A thread that user code started belongs to the watch last entered."""
    return _thread_watch.get(next(reversed(_entered), None))


@contextmanager
def unwatched() -> Iterator[None]:
    """For evh's own reading and writing, on a thread that is being watched."""
    token = _thread_watch.set(None)
    try:
        yield
    finally:
        _thread_watch.reset(token)


@cache
def _install_hook() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in USES_BY_EVENT and (watch := current_watch()):
        # An error raised here would surface as the user's own call failing.
        with suppress(OSError, ValueError, TypeError):
            for place, use in USES_BY_EVENT[event](*arguments):
                if isinstance(place, str | bytes | os.PathLike):
                    watch._note(os.fsdecode(place), use)


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """Moves the descriptor as well, which child processes and C libraries write to."""
    stdout = sys.stdout
    stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
