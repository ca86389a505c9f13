"""What code did to project files, and from that, which of them its results depend on."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple

from evaluation_harness.store.fingerprints import FileHashes
from evaluation_harness.store.project import Project

# `unclear` is a file that may have been read or written: a database, or a program's argument.
Use = Literal["read", "unclear", "wrote", "listed"]
_Uses = Iterator[tuple[object, Use]]


class Touch(NamedTuple):
    path: str
    """From the project's root. A folder ends in a slash."""
    use: Use
    sha256: str | None
    """What was there beforehand; None if nothing was."""


def dependencies(project: Project, touches: Iterable[Touch]) -> dict[str, str | None]:
    """Each file that was read, with its hash at that time.

    A file that the code itself changed (a log, a cache) is its state and not its input. Counting
    it would make every run stale as soon as it ended.
    """
    today = FileHashes(project)
    files: dict[str, str | None] = {}
    written: set[str] = set()
    for path, use, sha256 in touches:
        if use == "wrote" or (use == "unclear" and today.of(path) != sha256):
            written.update([path, f"{PurePosixPath(path).parent}/"])
        elif sha256 is not None or use != "unclear":
            files.setdefault(path, sha256)
    return {path: files[path] for path in sorted(files.keys() - written)}


def _opened(path: object, _mode: object, flags: int) -> _Uses:
    if flags & (os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_EXCL):
        yield path, "wrote"
    else:
        yield path, "unclear" if flags & os.O_RDWR else "read"


def _renamed(source: object, target: object, *_: object) -> _Uses:
    yield source, "wrote"
    yield target, "wrote"


def _removed(path: object, folder_descriptor: int) -> _Uses:
    # With a descriptor, the path does not start at the working directory.
    if folder_descriptor == -1:
        yield path, "wrote"


def _listed(path: object) -> _Uses:
    yield path, "listed"


def _connected(database: object) -> _Uses:
    if isinstance(database, str) and database.startswith("file:"):
        database = database.removeprefix("file:").partition("?")[0]
    yield database, "unclear"


def _started(_program: object, arguments: Any, folder: Any, _environment: object) -> _Uses:
    for argument in [arguments] if isinstance(arguments, str | bytes) else arguments:
        text = os.fsdecode(argument)
        # Splitting finds the script in a shell's command line.
        for word in dict.fromkeys([text, *text.split()[:8]]):
            path = os.path.join(os.fsdecode(folder or ""), word)  # noqa: PTH118
            if os.path.isfile(path):  # noqa: PTH113
                yield path, "unclear"


USES_BY_EVENT: dict[str, Callable[..., _Uses]] = {
    "open": _opened,
    "os.rename": _renamed,
    "os.remove": _removed,
    "os.listdir": _listed,
    "os.scandir": _listed,
    "sqlite3.connect": _connected,
    "subprocess.Popen": _started,
}
"""For each of Python's audit events that touches files: its arguments in, the uses out."""
