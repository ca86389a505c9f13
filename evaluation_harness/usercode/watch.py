"""Sets up the environment that user code runs in, and records which project files it uses."""

from __future__ import annotations

import glob
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, chdir, contextmanager, redirect_stdout, suppress
from contextvars import ContextVar
from functools import cache, wraps
from typing import Any, Self, TypeVar

from evaluation_harness.store.fingerprints import EXISTS, LINK, WAL, FileHashes, is_wal_database
from evaluation_harness.store.project import Project
from evaluation_harness.store.project_files import is_published
from evaluation_harness.usercode.children import ChildProcesses
from evaluation_harness.usercode.events import USES_BY_EVENT, PathUse, compiled_source
from evaluation_harness.usercode.modules import Namespace
from evaluation_harness.usercode.paths import own_path
from evaluation_harness.usercode.touches import Touch, Use, dependencies, joined

T = TypeVar("T")

# Where the command and its folder are among each event's arguments.
_COMMANDS_BY_EVENT = {
    "subprocess.Popen": slice(1, 3),
    "os.system": slice(0, 1),
    "os.posix_spawn": slice(1, 2),
}
_EVENTS = {*USES_BY_EVENT, *_COMMANDS_BY_EVENT}

_entered: list[Watch] = []
_thread_watch: ContextVar[Watch | None] = ContextVar("watch")
_tested_in_call: ContextVar[dict[str, object]] = ContextVar("tested")


class _Hook(threading.local):
    """A per-thread flag for being inside the audit hook, whose own file use is not the user's.

    It is not a ContextVar, because the hook also runs for finalizers, which the garbage collector
    may call in the middle of setting one. Setting another just then crashes Python 3.11.
    """

    is_busy = False


_hook = _Hook()


class Watch:
    """Runs one piece of user code with its own copy of the modules, and records its file use.

    Inside `with watch:` the working directory is the project's root, and whatever is printed goes
    to stderr. One thread may enter a watch any number of times. Other threads use `call`.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        self.namespace = Namespace(project, lambda path: self._see([PathUse(path, "tested")]))
        self.touches: list[Touch] = []
        self._children = ChildProcesses(project)
        self._seen: dict[tuple[str, Use], object] = {}
        self._exits: list[ExitStack] = []

    def files(self) -> dict[str, str | None]:
        """Return the code's dependencies so far, each with what was found there at the time."""
        with unwatched():
            return dependencies(self.project, self.touches)

    def call(self, function: Callable[..., T], /, *arguments: Any, **keywords: Any) -> T:
        """Call user code on any thread, and record the files that it uses in this watch alone."""
        token, tests = _thread_watch.set(self), _tested_in_call.set({})
        try:
            return function(*arguments, **keywords)
        finally:
            if self._children.has_undecided_files:
                self._see(self._children.writes())
            _tested_in_call.reset(tests)
            _thread_watch.reset(token)

    def __enter__(self) -> Self:
        _install_hook()
        with ExitStack() as stack:
            stack.enter_context(chdir(self.project.root))
            stack.enter_context(_printing_to_stderr())
            stack.enter_context(self.namespace.in_place())
            for name in () if _entered else ("stat", "lstat", "access", "readlink"):
                stack.enter_context(_audited(name))
            stack.callback(_thread_watch.reset, _thread_watch.set(self))
            _entered.append(self)
            stack.callback(_entered.pop)
            self._exits.append(stack.pop_all())
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.pop().close()

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _COMMANDS_BY_EVENT:
            self._see(self._children.uses(*arguments[_COMMANDS_BY_EVENT[event]]))
            return
        self._see(USES_BY_EVENT[event](*arguments))
        if event == "open" and self._is_compiled_from_project(str(arguments[0])):
            # Python then reads the source, which is seen, and which holds the latest edit.
            raise FileNotFoundError(arguments[0])

    def _is_compiled_from_project(self, path: str) -> bool:
        with suppress(ValueError):
            return bool((source := compiled_source(path)) and own_path(self.project, source))
        return False

    def _see(self, uses: Iterable[PathUse]) -> None:
        was_busy, _hook.is_busy = _hook.is_busy, True
        try:
            for place, use, pattern in uses:
                if isinstance(place, str | bytes | os.PathLike) and (
                    path := self._own(os.fsdecode(place), pattern)
                ):
                    self._note(path, use)
        except (OSError, ValueError, TypeError):
            pass  # Raising here would look like a failure of the user's own call.
        finally:
            _hook.is_busy = was_busy

    def _own(self, place: str, pattern: str) -> str | None:
        path = own_path(self.project, place)
        if not pattern:
            return path
        start = self.project.root / glob.escape(path) if path else place
        return own_path(self.project, os.path.join(start, pattern))  # noqa: PTH118

    def _note(self, path: str, use: Use) -> None:
        # Looking again at a file that is used again shows an edit that is undone before the end.
        is_input = use in ("ran", "read", "tested") and (path, "wrote") not in self._seen
        stamp = _stamp(f"{self.project.root}/{path}") if is_input else None
        if use == "tested" and is_input:
            stamp = stamp is not None
            if _tested_in_call.get({}).setdefault(path, stamp) != stamp:
                # The call was waiting for the path to come or go, so it is a signal or a lock.
                use, stamp = "wrote", None
        if self._seen.get((path, use), ...) == stamp:
            return
        hashes = FileHashes(self.project)
        if use == "matched":
            self.touches.append(Touch(path, use, joined(hashes.listing(path))))
        elif use == "followed":
            self.touches.append(Touch(path, use, hashes.of(LINK + path)))
        elif use != "tested":
            found = None if use == "wrote" else hashes.of(path)
            self.touches.append(Touch(path, use, found))
            if found and use != "ran" and is_wal_database(self.project.root / path):
                self.touches.append(Touch(WAL + path, use, hashes.of(WAL + path)))
        elif path != "." and not is_published(self.project, path):
            self.touches.append(Touch(path, use, hashes.of(EXISTS + path)))
        self._seen[path, use] = stamp


def watching(project: Project) -> Watch:
    """Return a new watch, to use in a `with` block."""
    return Watch(project)


def current_watch() -> Watch | None:
    """Return this thread's watch. A thread that user code started uses the last one entered."""
    return _thread_watch.get(next(reversed(_entered), None))


@contextmanager
def unwatched() -> Iterator[None]:
    """Stop recording on this thread during the block, for evh's own reading and writing."""
    token = _thread_watch.set(None)
    try:
        yield
    finally:
        _thread_watch.reset(token)


def _stamp(path: str) -> object:
    """Return a value that changes whenever the file is saved, or None if the file is missing."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size


@cache
def _install_hook() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _EVENTS and not _hook.is_busy and (watch := current_watch()):
        watch._hear(event, arguments)


@contextmanager
def _audited(name: str) -> Iterator[None]:
    """Report calls of an `os` function to the watch, where Python raises no audit event for it."""
    plain = getattr(os, name)

    @wraps(plain, assigned=("__name__", "__qualname__", "__doc__"))
    def audited(path: object, *arguments: object, **keywords: object) -> object:
        if keywords.get("dir_fd") is None:
            _audit(f"os.{name}", (path,))
        return plain(path, *arguments, **keywords)

    audited.__module__ = "os"
    # `shutil` asks these sets what the function can do.
    abilities = (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks)
    having = [functions for functions in abilities if plain in functions]
    for functions in having:
        functions.add(audited)
    setattr(os, name, audited)
    try:
        yield
    finally:
        setattr(os, name, plain)
        for functions in having:
            functions.discard(audited)


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """Redirect stdout to stderr, including the descriptor that children and C libraries use."""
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
