"""Works out which project files code depends on, from the record of its file accesses.

Each recorded access is called a touch.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import takewhile
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from evaluation_harness.store.fingerprints import (
    DEFAULT,
    EXCEPT,
    EXISTS,
    GLOB,
    LINK,
    UNSTEADY,
    WAL,
    FileHashes,
    digest_names,
)
from evaluation_harness.store.project import Project
from evaluation_harness.store.project_files import is_state

# `ran` is code, `unclear` a file that may have been read or written, such as a database, `tested`
# a path that was looked for, `followed` a link, and `matched` a glob pattern or a folder's list.
Use = Literal["ran", "read", "unclear", "wrote", "tested", "followed", "matched"]

# A folder in which the code wrote more files than this is its workspace, and not a dependency.
_MOST_OWN_FILES = 20


class Touch(NamedTuple):
    """One access by user code to a project path, and what was found there."""

    path: str
    """The path or the glob pattern from the project's root, or a database's `wal:` key."""
    use: Use
    found: str | None
    """What was there beforehand: a hash, a kind, or a pattern's matches. None if nothing was."""


def joined(paths: Iterable[str]) -> str:
    """Join a pattern's matches into the single string that a touch holds."""
    return EXCEPT.join(paths)


def dependencies(
    project: Project, touches: Iterable[Touch], declared_state: Collection[str] = ()
) -> dict[str, str | None]:
    """Return the dependencies that the touches imply, under the keys of `store.fingerprints`.

    A file that the code itself changed, such as a log or a cache, is its state and not its input.
    Counting it would make every run stale as soon as it ended. Code that ran before it was written
    to always counts. `declared_state` is left out of listings only: for files, it is applied when
    they are compared.
    """
    today, touches = FileHashes(project), list(touches)
    wal_files = [touch for touch in touches if touch.path.startswith(WAL)]
    touches = [touch for touch in touches if not touch.path.startswith(WAL)]
    state = _state(today, touches) | _databases_committed_to(today, wal_files)
    # Writing a file may also have made the folders that it is in.
    made = state.union(*map(_folders_of, state))
    files = [
        t for t in touches if t.use not in ("tested", "followed", "matched") and t.path not in state
    ]
    implied = made.union(*({t.path, *_folders_of(t.path)} for t in files if t.found))
    found: dict[str, str | None] = {}
    for key, value in (
        *((t.path, t.found) for t in files if t.found or t.use != "unclear"),
        *(
            (EXISTS + t.path, t.found)
            for t in touches
            if t.use == "tested" and t.path not in implied
        ),
        *((LINK + t.path, t.found) for t in touches if t.use == "followed" and t.path not in state),
        *_unwritten_wal_files(today, wal_files, state),
        *_written_inputs(today, touches, state),
        *_listings(today, touches, made, declared_state),
    ):
        found[key] = value if found.get(key, value) == value else UNSTEADY
    return dict(sorted(found.items()))


def _state(today: FileHashes, touches: Iterable[Touch]) -> set[str]:
    state: set[str] = set()
    code: set[str] = set()
    for path, use, found in touches:
        if use == "ran" and path not in state:
            code.add(path)
        elif use == "wrote" or (use == "unclear" and today.of(path) != found):
            state.add(path)
    return state - code


def _databases_committed_to(today: FileHashes, wal_files: Iterable[Touch]) -> set[str]:
    """Return the databases that the code seems to have changed, where only the `-wal` shows it."""
    return {
        key.removeprefix(WAL)
        for key, use, found in wal_files
        if use == "unclear" and today.of(key) not in (found, None)
    }


def _unwritten_wal_files(
    today: FileHashes, wal_files: Iterable[Touch], state: Collection[str]
) -> Iterator[tuple[str, str | None]]:
    """Yield the `-wal` file of each database that is an input.

    One that is gone by now was merged into its database, whose own hash shows any change.
    """
    for key, _, found in wal_files:
        if key.removeprefix(WAL) not in state:
            yield key, today.of(key) and found


def _written_inputs(
    today: FileHashes, touches: Iterable[Touch], written: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Yield the files that the code wrote, but that still hold what it first read in them.

    The code either saved them again unchanged, or wrote a default after finding no file. A file
    that it overwrote without looking is only scratch space.
    """
    histories: dict[str, list[Touch]] = {}
    for touch in touches:
        if touch.path in written and touch.use in ("tested", "read", "wrote"):
            histories.setdefault(touch.path, []).append(touch)
    for path, history in histories.items():
        unwritten = list(takewhile(lambda touch: touch.use != "wrote", history))
        content = next((t.found for t in history if t.use == "read" and t.found), None)
        if content and content == today.of(path):
            if any(touch.found is None for touch in unwritten):
                yield DEFAULT + path, content
            elif any(touch.use == "read" for touch in unwritten):
                yield path, content


def _listings(
    today: FileHashes, touches: Iterable[Touch], made: Collection[str], state: Collection[str]
) -> Iterator[tuple[str, str]]:
    for pattern, use, found in touches:
        if use == "matched":
            then, now = found.split(EXCEPT) if found else [], today.listing(pattern)
            own = sorted({*then, *now}.intersection(made))
            # A list that has changed by now may have changed between two calls.
            for matches in (then, now) if len(own) <= _MOST_OWN_FILES else ():
                others = (path for path in matches if path not in own and not is_state(path, state))
                yield GLOB + joined([pattern, *own]), digest_names(others)


def _folders_of(path: str) -> list[str]:
    return [str(folder) for folder in PurePosixPath(path).parents]
