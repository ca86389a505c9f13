"""Group the captures that read the same source, within which a record's id means one record."""

from __future__ import annotations

import filecmp
import os
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import combinations
from pathlib import Path, PurePath

from evaluation_harness.store.captures import Capture
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.traces import CaptureSource, HiddenSource
from evaluation_harness.views.privacy.quoting import leaves_of

_FILE_IMPORTERS = ("jsonl", "tsv", "csv")
_TRACE_IMPORTERS = ("otel", "langfuse")
_FILES = "files"
# These keys of a query choose what is taken from a source, and not which source it is.
_CHOOSING_KEYS = (
    "since",
    "until",
    "id",
    "body",
    "created_at",
    "fields",
    "outcome",
    "url",
    "labels",
)


@dataclass(frozen=True)
class _Source:
    """What a capture read, in a form that can be compared with what another read."""

    importer: str
    settings_sha256: str
    paths: list[str]
    files: Sequence[Path] = ()
    """The paths that name a single file that still exists."""

    @classmethod
    def at(cls, root: Path, read: CaptureSource) -> _Source:
        named = [root / path for path in read.paths]
        paths = [os.path.realpath(path).removesuffix(".gz") for path in named]
        files = list(filter(os.path.isfile, named)) if read.importer == _FILES else []
        return cls(read.importer, read.settings_sha256, paths, files)

    def overlaps(self, other: _Source) -> bool:
        if (self.importer, self.settings_sha256) != (other.importer, other.settings_sha256):
            return False
        return (
            self.paths == other.paths
            or any(_matches(a, b) or _matches(b, a) for a in self.paths for b in other.paths)
            or any(filecmp.cmp(a, b, shallow=False) for a in self.files for b in other.files)
        )


class SourceGroups:
    """Gives each source a name, which all of the captures that read it share.

    A source that stays hidden after a removal is represented by the captures that it had at the
    time.
    """

    def __init__(
        self, root: Path, captures: Sequence[Capture], traced: Sequence[HiddenSource]
    ) -> None:
        self._read = {one.capture: _read_by(one) for one in captures}
        links = [(one.capture, one.continues) for one in captures if one.continues in self._read]
        # No capture's name holds a space.
        heads = [f"{number} 0" for number in range(len(traced))]
        for number, source in enumerate(traced):
            members = {f"{number} {at}": one for at, one in enumerate(source.captures)}
            self._read |= members
            links += [(heads[number], name) for name in members]
        found = {name: _Source.at(root, one) for name, one in self._read.items()}
        links += [(a, b) for a, b in combinations(found, 2) if found[a].overlaps(found[b])]
        groups = {name: name for name in (*found, *heads)}
        for first, second in links:
            if (kept := groups[first]) != (merged := groups[second]):
                groups = {name: kept if one == merged else one for name, one in groups.items()}
        self._groups = groups
        self.of_capture = {one.capture: groups[one.capture] for one in captures}
        self.of_traced = [groups[head] for head in heads]

    def read_by(self, group: str) -> list[CaptureSource]:
        """Return the distinct descriptions of what a group's captures read."""
        own = (one for name, one in self._read.items() if self._groups[name] == group)
        return list({one.model_dump_json(): one for one in own}.values())


def _read_by(capture: Capture) -> CaptureSource:
    query, importer = capture.query, PurePath(capture.importer.partition(":")[0]).stem
    paths = leaves_of(query.get("path"))
    settings = {key: value for key, value in query.items() if key not in (*_CHOOSING_KEYS, "path")}
    if capture.importer == "github":
        settings, paths = {"repo": str(query.get("repo")).casefold()}, []
    elif capture.importer in _FILE_IMPORTERS or (capture.importer in _TRACE_IMPORTERS and paths):
        importer, settings = _FILES, {}
    return CaptureSource(importer=importer, settings_sha256=digest(settings), paths=paths)


def _matches(path: str, pattern: str) -> bool:
    if "**" in pattern:
        return fnmatchcase(path, pattern.replace(f"**{os.sep}", "*"))
    return path == pattern or PurePath(path).match(pattern)
