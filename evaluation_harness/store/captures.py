"""The manifest of a capture, `data/captures/<C>/capture.json`, and the functions that read it.

The manifest says what was read from production, and holds each record's hashes.
"""

from __future__ import annotations

from datetime import datetime
from pathlib import Path

from pydantic import Field, JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.store.names import file_name
from evaluation_harness.store.project import Project
from evaluation_harness.store.snapshots import kept_in_snapshot
from evaluation_harness.store.stored import Part, Stored, entries_of, read_stored
from evaluation_harness.text.spelling import suggest

MANIFEST = "capture.json"


class RecordEntry(Part):
    """The manifest's entry for one captured record: where its file is, and its hashes."""

    id: str
    path: str
    """The record's file, relative to the capture's folder."""
    sha256: str
    body_sha256: str
    url: str | None = None
    created_at: datetime | None = None


class Sample(Part):
    """How a capture was sampled, and how many records were read and kept."""

    rate: float
    seed: int
    read: int
    kept: int


class Scrub(Part):
    """One run of a scrubbing command over a capture's records."""

    command: str
    files: dict[str, str]
    """The hash of each project file that the command names."""
    scrubbed_at: datetime
    n_changed: int


class Capture(Stored):
    """A capture's manifest: the importer and query that made it, and a list of its records."""

    capture: str
    importer: str
    importer_sha256: str
    query: dict[str, JsonValue]
    since: datetime | None = None
    until: datetime | None = None
    captured_at: datetime
    continues: str | None = None
    sample: Sample | None = None
    late: list[str] = Field(default_factory=list)
    """The ids of records older than the window that the earlier captures never saw."""
    scrubs: list[Scrub] = Field(default_factory=list)
    records: list[RecordEntry]


def capture_folder(project: Project, name: str) -> Path:
    return project.data / "captures" / file_name(name)


def list_captures(project: Project) -> list[Capture]:
    folders = entries_of(project.data / "captures", "*/")
    captures = [read_stored(project, folder / MANIFEST, Capture) for folder in folders]
    return sorted(captures, key=lambda capture: (capture.captured_at, capture.capture))


@kept_in_snapshot
def read_capture(project: Project, name: str) -> Capture:
    folder = capture_folder(project, name)
    if not folder.is_dir():
        known = (capture.capture for capture in list_captures(project))
        raise EvhError(
            f"there is no capture `{name}`", suggest(name, known) or "Make one with `evh capture`."
        )
    return read_stored(project, folder / MANIFEST, Capture)


def capture_chain(project: Project, name: str) -> list[Capture]:
    """Return the named capture, then the one that it continues, and so on back to the first."""
    chain, seen = [read_capture(project, name)], set()
    while (earlier := chain[-1].continues) is not None:
        seen.add(chain[-1].capture)
        if earlier in seen:
            raise EvhError(f"the capture `{earlier}` continues itself", "Run `evh validate`.")
        chain.append(read_capture(project, earlier))
    return chain


def is_fetched(project: Project, capture: Capture) -> bool:
    """Return whether the capture's record files are on this machine.

    This is False when the records are kept out of git and none of them is here.
    """
    records = capture_folder(project, capture.capture) / "records"
    return not capture.records or next(records.glob("*.json"), None) is not None
