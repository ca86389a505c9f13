"""Checks whether the files that a run or a score depends on have changed. It runs no user code.

Each dependency is recorded as a key, together with what was found there:

| Key                 | Found                                                                     |
|---------------------|---------------------------------------------------------------------------|
| `PATH`              | The hash of the file's content, or None if there was no such file         |
| `default:PATH`      | The hash of a file that the code writes if missing, so it may be absent   |
| `link:PATH`         | The hash of where a symbolic link leads, or None if it is not a link      |
| `wal:PATH`          | The hash of a SQLite database's `-wal` file, or None if missing or empty  |
| `exists:PATH`       | `file`, `folder` or None                                                  |
| `glob:PATTERN//OWN` | The hash of the paths that match, except each `//OWN` that the code wrote |
| `FOLDER/`           | The hash of the names in the folder: how the first release kept a listing |
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from evaluation_harness.store.hashing import PREFIX, digest, digest_file
from evaluation_harness.store.project import Project
from evaluation_harness.store.project_files import (
    counts_in_listing,
    every_entry_file,
    is_file,
    is_state,
    matching,
)
from evaluation_harness.store.stored import entries_of

DEFAULT = "default:"
LINK = "link:"
WAL = "wal:"
EXISTS = "exists:"
GLOB = "glob:"
_PREFIXES = (DEFAULT, LINK, WAL, EXISTS, GLOB)
EXCEPT = "//"
UNSTEADY = "changed while in use"
"""Recorded for a file of which the code saw two versions. It equals no hash, so it is stale."""

# As in git, a file is text unless a NUL byte comes this early.
_SNIFFED_BYTES = 8000
_CHUNK_BYTES = 1 << 20
# A SQLite database starts with its format's name, its page size, and then 2 if it is in WAL mode.
_WAL_HEADER = re.compile(rb"SQLite format 3\x00..\x02", re.DOTALL)
_WAL_HEADER_BYTES = 19


class FileHashes:
    """Looks up the current value of each dependency key, and caches it."""

    def __init__(self, project: Project, given: Mapping[str, str | None] | None = None) -> None:
        """Start with the values in `given`, which are trusted and never looked up."""
        self.project = project
        self._known = dict(given or {})
        self._spellings: dict[str, list[str]] = {}

    def of(self, key: str) -> str | None:
        """Return the key's current value. A text file is hashed as if it had LF line ends."""
        if key not in self._known:
            self._known[key] = self._look_up(key)
        return self._known[key]

    def spellings(self, file: str) -> list[str]:
        """Return the hashes that the first release may have recorded for a file.

        They are those of the file as it is, with LF line ends, and with CRLF line ends.
        """
        if file not in self._spellings:
            path = self.project.root / file
            ends = (b"\n", b"\r\n")
            self._spellings[file] = [digest_file(path), *(_digest_text(path, end) for end in ends)]
        return self._spellings[file]

    def changed(self, recorded: Mapping[str, str | None], state: Collection[str] = ()) -> list[str]:
        """Return the recorded paths and patterns that have changed, except those under `state`."""
        counted = (key for key in recorded if not is_state(place_of(key), state))
        keys = (key for key in counted if not self._is_unchanged(key, recorded[key], state))
        return list(dict.fromkeys(map(place_of, keys)))

    def listing(self, pattern: str) -> list[str]:
        """Return the paths that match a glob pattern and count as dependencies of code using it."""
        paths = matching(self.project, pattern)
        return [path for path in paths if counts_in_listing(self.project, path, self._entry_files)]

    @cached_property
    def _entry_files(self) -> set[str]:
        return every_entry_file(self.project)

    def _is_unchanged(self, key: str, then: str | None, state: Collection[str]) -> bool:
        if self.of(key) == then:
            return True
        if key.startswith(DEFAULT):
            return self.of(key) is None
        if key.startswith(GLOB):
            return bool(state) and self._digest_matches(key, state) == then
        return _kind_of(self.project.root / key) == "file" and then in self.spellings(key)

    def _digest_matches(self, key: str, state: Collection[str] = ()) -> str:
        pattern, *own = key.removeprefix(GLOB).split(EXCEPT)
        others = (path for path in self.listing(pattern) if path not in own)
        return digest_names(path for path in others if not is_state(path, state))

    def _digest_target(self, link: Path) -> str:
        """Hash the path that a symbolic link leads to.

        A target inside the project is named relative to the root, since the root differs between
        checkouts.
        """
        target = Path(os.path.realpath(link))
        is_inside = target.is_relative_to(self.project.root)
        return digest_names([self.project.relative(target) if is_inside else str(target)])

    def _look_up(self, key: str) -> str | None:
        if key.startswith(GLOB):
            return self._digest_matches(key)
        path = self.project.root / place_of(key)
        if key.startswith(LINK):
            return self._digest_target(path) if path.is_symlink() else None
        if key.startswith(WAL):
            return _digest_wal_file(path)
        kind = _kind_of(path)
        if key.startswith(EXISTS):
            return kind
        if key.endswith("/") and kind == "folder":
            return digest_names(e.name for e in entries_of(path) if e.name != "__pycache__")
        return _digest_text(path, b"\n") if kind == "file" else None


def place_of(key: str) -> str:
    """Return the path or the pattern in a dependency key, without its prefix and exclusions."""
    prefix = next((one for one in _PREFIXES if key.startswith(one)), "")
    return key.removeprefix(prefix).partition(EXCEPT)[0]


def digest_names(names: Iterable[str]) -> str:
    return digest([ascii(name) for name in names])


def is_wal_database(path: Path) -> bool:
    """Return whether a file is a SQLite database that keeps its latest commits in a `-wal` file."""
    with path.open("rb") as file:
        return bool(_WAL_HEADER.match(file.read(_WAL_HEADER_BYTES)))


def _digest_wal_file(database: Path) -> str | None:
    # Even a connection that only reads makes an empty file, and the last one to close deletes it.
    wal_file = Path(f"{os.path.realpath(database)}-wal")
    try:
        return digest_file(wal_file) if wal_file.stat().st_size else None
    except FileNotFoundError:
        return None


def _kind_of(path: Path) -> str | None:
    return "file" if is_file(path) else "folder" if os.path.isdir(path) else None  # noqa: PTH112


def _digest_text(path: Path, line_end: bytes) -> str:
    """Hash a file as if it had these line ends. A binary file is hashed as it is."""
    with path.open("rb") as file:
        if b"\0" in file.read(_SNIFFED_BYTES):
            return digest_file(path)
    state = hashlib.sha256()
    for lines in _whole_lines(path):
        state.update(lines.replace(b"\r\n", b"\n").replace(b"\n", line_end))
    return PREFIX + state.hexdigest()


def _whole_lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while lines := file.read(_CHUNK_BYTES) + file.readline():
            yield lines
