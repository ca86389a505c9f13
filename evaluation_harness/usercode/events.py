"""Translates Python's audit events, and calls such as `os.stat`, into uses of files."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterator
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from evaluation_harness.usercode.touches import Use

# The standard modules that lie between the code that asks for a file and the audit event.
_GO_BETWEENS = {"contextlib", "genericpath", "glob", "ntpath", "os", "pathlib", "posixpath"}
_WATCHERS = {__name__, f"{__package__}.watch"}
_IMPORTERS = (
    "_frozen_importlib",
    "importlib._bootstrap",
    "importlib.metadata",
    "importlib_metadata",
    "pkg_resources",
    "runpy",
    f"{__package__}.modules",
)
_TESTS = {"exists", "isfile", "isdir", "is_file", "is_dir", "realpath", "resolve", "samefile"}
_LINK_TESTS = {"lexists", "islink", "is_symlink"}
# These look at each folder on their way. What they find is recorded through other events.
_PASSERS_BY = {"realpath", "ismount", "walk", "_walk"}


class PathUse(NamedTuple):
    """One observed use of a path, before it is known whether the path is in the project."""

    path: object
    use: Use
    pattern: str = ""
    """For `matched`: the glob pattern, which starts at `path` unless it is absolute."""


class _Caller(NamedTuple):
    """The module whose code caused an event."""

    module: str
    through: set[str]
    """The standard library's modules and functions for paths that the call came through."""
    names: tuple[str, ...] = ()
    """The global names and the attributes that the calling function uses."""

    @property
    def is_importing(self) -> bool:
        return self.module.startswith(_IMPORTERS)

    @property
    def is_incidental(self) -> bool:
        """Whether the event is part of an import's or a glob's search, which is recorded apart."""
        return self.is_importing or not self.through.isdisjoint(["glob", "rglob"])


def compiled_source(path: str) -> str | None:
    """Return the source file if Python is opening `path` as its cached `.pyc`, or else None."""
    return source_from_cache(path) if path.endswith(".pyc") and _caller().is_importing else None


def _caller() -> _Caller:
    frame, through = inspect.currentframe(), set()
    while frame:
        module = str(frame.f_globals.get("__name__"))
        if module.partition(".")[0] in _GO_BETWEENS:
            through |= {module, frame.f_code.co_name}
        elif module not in _WATCHERS:
            return _Caller(module, through, frame.f_code.co_names)
        frame = frame.f_back
    return _Caller("", through)


def _opened(path: object, _mode: object, flags: int) -> Iterator[PathUse]:
    if flags & os.O_APPEND and flags & os.O_RDWR and "seek" in _caller().names:
        # Mode `a+` starts at the file's end, so only code that seeks can read. Without that, the
        # file is a log, which may look unchanged until its buffer is flushed after the run.
        yield PathUse(path, "read")
    if flags & (os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_EXCL):
        yield PathUse(path, "wrote")
    elif flags & os.O_RDWR:
        yield PathUse(path, "unclear")
    else:
        yield PathUse(
            path, "ran" if str(path).endswith(".py") and _caller().is_importing else "read"
        )


def _renamed(source: object, target: object, *_: object) -> Iterator[PathUse]:
    yield PathUse(source, "wrote")
    yield PathUse(target, "wrote")


def _made_or_removed(path: object, *others: object) -> Iterator[PathUse]:
    # With a folder's descriptor, the path does not start at the working directory.
    if others[-1] == -1:
        yield PathUse(path, "wrote")


def _listed(path: object) -> Iterator[PathUse]:
    if not _caller().is_incidental:
        yield PathUse("." if path is None else path, "matched", "*")


def _globbed(pattern: Any, recursive: bool, folder: Any, descriptor: object) -> Iterator[PathUse]:
    if descriptor is None:
        text = os.fsdecode(pattern)
        yield PathUse(folder or ".", "matched", text if recursive else text.replace("**", "*"))


def _path_globbed(folder: Path, pattern: object) -> Iterator[PathUse]:
    yield PathUse(folder, "matched", str(pattern))


def _path_globbed_below(folder: Path, pattern: object) -> Iterator[PathUse]:
    yield PathUse(folder, "matched", f"**/{pattern}")


def _examined(path: object) -> Iterator[PathUse]:
    caller = _caller()
    if not caller.is_incidental:
        yield PathUse(path, "tested")
        if caller.through.isdisjoint(_TESTS):
            # Its size or its age was wanted.
            yield PathUse(path, "read")


def _examined_without_following(path: object) -> Iterator[PathUse]:
    caller = _caller()
    is_passing = caller.module == "shutil" or not caller.through.isdisjoint(_PASSERS_BY)
    if not (caller.is_incidental or is_passing):
        yield PathUse(path, "tested")
        yield PathUse(path, "followed")
        if caller.through.isdisjoint(_LINK_TESTS):
            yield PathUse(path, "read")


def _linked(_target: object, link: object, descriptor: object) -> Iterator[PathUse]:
    return _made_or_removed(link, descriptor)


def _connected(database: object) -> Iterator[PathUse]:
    if isinstance(database, str) and database.startswith("file:"):
        database = unquote(database.removeprefix("file:").partition("?")[0])
    yield PathUse(database, "unclear")


def _loaded(library: object) -> Iterator[PathUse]:
    if os.sep in str(library):
        yield PathUse(library, "ran")


USES_BY_EVENT: dict[str, Callable[..., Iterator[PathUse]]] = {
    "open": _opened,
    "os.rename": _renamed,
    "os.remove": _made_or_removed,
    "os.mkdir": _made_or_removed,
    "os.rmdir": _made_or_removed,
    "os.symlink": _linked,
    "os.listdir": _listed,
    "os.scandir": _listed,
    "glob.glob/2": _globbed,
    "pathlib.Path.glob": _path_globbed,
    "pathlib.Path.rglob": _path_globbed_below,
    "sqlite3.connect": _connected,
    "ctypes.dlopen": _loaded,
    # This names a file only for a module of native code.
    "import": lambda _name, file, *_: _loaded(file),
    # Python has no events for these four, so the watch raises them itself.
    "os.stat": _examined,
    "os.lstat": _examined_without_following,
    "os.access": lambda path: iter([PathUse(path, "tested")]),
    "os.readlink": lambda path: iter([PathUse(path, "followed")]),
}
"""For each event that touches files, a function from the event's arguments to its uses."""
