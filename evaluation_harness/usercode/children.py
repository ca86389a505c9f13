"""Infers which project files a child process uses, from its command line.

The command line is all that can be seen of a child, so the result is a best guess.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from evaluation_harness.store.project import Project
from evaluation_harness.store.project_files import is_file
from evaluation_harness.usercode.events import PathUse
from evaluation_harness.usercode.mentions import mentions_of, module_files, sounds_written
from evaluation_harness.usercode.paths import own_path

_SCRIPT = re.compile(r"\.(py|sh|bash|[cm]?js|ts|rb|pl|php|r|jl|lua|awk|sed|jq|sql|jar)$", re.I)
_SHELL_WORD = re.compile(r">+|[^\s;&|<>()='\"]+")
_LEADS_TO_OUTPUT = (">", ">>", "-o", "tee")
_MOST_WORDS = 32
_FEWEST_REWRITES = 3
_ENDING_BYTES = 4096


class _Ending(NamedTuple):
    """A file's last bytes, kept to tell later whether the file was only appended to."""

    offset: int
    content: bytes

    @classmethod
    def of(cls, path: Path) -> _Ending:
        with path.open("rb") as file:
            offset = file.seek(max(path.stat().st_size - _ENDING_BYTES, 0))
            return cls(offset, file.read())

    def count_appended_lines(self, path: Path) -> int:
        if not is_file(path) or path.stat().st_size <= self.offset + len(self.content):
            return 0
        with path.open("rb") as file:
            file.seek(self.offset)
            return sum(1 for _ in file) if file.read(len(self.content)) == self.content else 0


@dataclass
class ChildProcesses:
    """Tracks the commands that one piece of user code starts, and the files that they name."""

    project: Project
    _given_again: set[str] = field(default_factory=set)
    """The files that several commands named, and that may yet turn out to be logs."""
    _likely_outputs: dict[str, int | None] = field(default_factory=dict)
    """The likely outputs that scripts name and have yet to save, each with its first version."""
    _endings: dict[str, _Ending] = field(default_factory=dict)
    _times_named: Counter[str] = field(default_factory=Counter)
    _versions: dict[str, set[int | None]] = field(default_factory=dict)
    _mentioned: dict[str, list[PathUse]] = field(default_factory=dict)

    @property
    def has_undecided_files(self) -> bool:
        """Whether any file may yet turn out to be written by the commands."""
        return bool(self._given_again or self._likely_outputs)

    def uses(self, command: Any, folder: Any = None) -> Iterator[PathUse]:
        """Yield the file uses implied by a command: a list of arguments, or a shell line."""
        # The scope of a `cd` is not worked out, so each word is looked for in every folder so far.
        starts = [Path(os.fsdecode(folder or "."))]
        parts = [command] if isinstance(command, str | bytes | os.PathLike) else command
        for before, word in pairwise(["", *_words(list(map(os.fsdecode, parts)))]):
            paths = [start / word for start in starts]
            if before in ("cd", "pushd"):
                starts += filter(os.path.isdir, paths)
            elif before == "-m":
                modules = (module_files(start, f"{word}.__main__") for start in starts)
                paths = list(filter(is_file, chain(*modules)))
            for path in paths:
                yield from self._uses_of(path, before)

    def writes(self) -> Iterator[PathUse]:
        """Yield a write for each file that has turned out to be an output or a log.

        A likely output has been saved, even if with the same content. A log has gained a line for
        each command that named it, which a single edit would not explain.
        """
        for file, version in self._likely_outputs.copy().items():
            if _version_of(path := self.project.root / file) != version:
                self._likely_outputs.pop(file, None)
                yield PathUse(path, "wrote")
        for file in self._given_again.copy():
            path = self.project.root / file
            if self._endings[file].count_appended_lines(path) >= self._times_named[file]:
                self._given_again.discard(file)
                yield PathUse(path, "wrote")

    def _uses_of(self, path: Path, before: str) -> Iterator[PathUse]:
        exists = is_file(path)
        if not (exists or path.suffix) or not (own := own_path(self.project, str(path))):
            return
        is_childs_own = self._is_written(own, _version_of(path))
        if not exists:
            return
        is_output = before in _LEADS_TO_OUTPUT or (before[:1] == "-" and sounds_written(before))
        if is_childs_own:
            self._given_again.discard(own)
            yield PathUse(path, "wrote")
        elif not is_output and (_SCRIPT.search(own) or (not before and os.access(path, os.X_OK))):
            yield PathUse(path, "ran")
            yield from self._mentioned_by(own)
        elif is_output or sounds_written(own):
            # If a file that is read changes meanwhile, the run is stale; an unclear one is state.
            yield PathUse(path, "unclear")
        else:
            yield PathUse(path, "read")
            if own not in self._endings:
                self._endings.setdefault(own, _Ending.of(path))
            if self._times_named[own] > 1:
                self._given_again.add(own)

    def _is_written(self, file: str, version: int | None) -> bool:
        """Note that a command named the file, and return whether the commands seem to write it.

        They do if it has appeared since a command named it, or if it changes with most commands.
        """
        self._times_named[file] += 1
        versions = self._versions.setdefault(file, set())
        versions.add(version)
        n_rewrites = len(versions) - 1
        return None in versions or n_rewrites >= max(_FEWEST_REWRITES, self._times_named[file] / 2)

    def _mentioned_by(self, script: str) -> list[PathUse]:
        if script.endswith(".py") and script not in self._mentioned:
            found, root = mentions_of(self.project, [script]), self.project.root
            for file in found.likely_outputs:
                self._likely_outputs.setdefault(file, _version_of(root / file))
            self._mentioned[script] = [
                *(PathUse(root / module, "ran") for module in found.modules),
                *(PathUse(root / file, "unclear") for file in found.files | found.likely_outputs),
            ]
        return self._mentioned.get(script, [])


def _version_of(path: Path) -> int | None:
    """Return a value that changes whenever the file is saved, or None if there is no such file."""
    return path.stat().st_mtime_ns if is_file(path) else None


def _words(arguments: Sequence[str]) -> Iterator[str]:
    """Yield each argument and its parts, since it may be `--flag=path` or a whole shell line."""
    for argument in arguments:
        parts = _SHELL_WORD.findall(argument)[:_MOST_WORDS]
        yield from parts if parts == [argument] else [argument, *parts]
