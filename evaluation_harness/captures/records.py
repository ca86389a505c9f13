"""Encode and read the record files in `data/captures/<C>/records/`.

Each record has one file, which is checked against the manifest's hash whenever it is read.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import from_json

from evaluation_harness.captures.contract import Record
from evaluation_harness.errors import EvhError
from evaluation_harness.store.captures import (
    Capture,
    RecordEntry,
    capture_chain,
    capture_folder,
    is_fetched,
)
from evaluation_harness.store.hashing import canonical_json, digest, digest_bytes
from evaluation_harness.store.names import file_name
from evaluation_harness.store.project import Project
from evaluation_harness.store.stored import FORMAT, RESTORE, read_bytes

RECORDS = "records"


class Captured(NamedTuple):
    """A record, and the capture that holds it."""

    capture: Capture
    record: Record


class RecordFile(NamedTuple):
    """A record encoded for writing: its manifest entry and the bytes of its file."""

    entry: RecordEntry
    data: bytes


def read_chain(
    project: Project, name: str, only: Collection[str] | None = None
) -> dict[str, Captured]:
    """Read the records of a capture and of those that it continues, by id, oldest capture first.

    With `only`, just the records with those ids are read. An id that no capture holds is left out.
    """
    holders = {
        entry.id: (capture, entry)
        for capture in reversed(capture_chain(project, name))
        for entry in capture.records
        if only is None or entry.id in only
    }
    for capture in {capture.capture: capture for capture, _ in holders.values()}.values():
        require_fetched(project, capture)
    return {
        record_id: Captured(capture, read_record(project, capture, entry))
        for record_id, (capture, entry) in holders.items()
    }


def read_records(project: Project, capture: Capture) -> Iterator[Record]:
    """Read one capture's records in manifest order, without those of captures it continues."""
    require_fetched(project, capture)
    return (read_record(project, capture, entry) for entry in capture.records)


def read_record(project: Project, capture: Capture, entry: RecordEntry) -> Record:
    path = record_path(project, capture, entry)
    fields = parse_record(read_bytes(project, path), entry)
    if fields is None:
        raise EvhError(
            "this record has changed since it was captured: its hash no longer matches",
            RESTORE,
            file=project.relative(capture_folder(project, capture.capture) / RECORDS),
            detail=f"record {entry.id}, in {project.relative(path)}",
        )
    time = fields["created_at"]
    return Record(**{**fields, "created_at": time and datetime.fromisoformat(time)})


def record_path(project: Project, capture: Capture, entry: RecordEntry) -> Path:
    return capture_folder(project, capture.capture) / entry.path


def parse_record(data: bytes, entry: RecordEntry) -> dict[str, Any] | None:
    """Parse a record's file into its fields, or return None if they do not match its hash."""
    try:
        fields = from_json(data, allow_inf_nan=False)
        is_known = isinstance(fields, dict) and fields.pop("format", None) == FORMAT
        return fields if is_known and digest(fields) == entry.sha256 else None
    except ValueError:
        return None


def record_file(record: Record) -> RecordFile:
    """Encode a normalised record as its manifest entry and the bytes of its file.

    The file has one line for each key, so that it diffs well.
    """
    parts = {
        b"body": canonical_json(record.body),
        b"created_at": canonical_json(record.created_at and time_text(record.created_at)),
        b"fields": canonical_json(record.fields),
        b"id": canonical_json(record.id),
        b"labels": canonical_json(record.labels),
        b"outcome": canonical_json(record.outcome),
        b"source": canonical_json(record.source),
    }
    # The keys are in order, so this is the record's canonical JSON without encoding it twice.
    canonical = b"{%s}" % b",".join([b'"%s":%s' % part for part in parts.items()])
    lines = sorted({**parts, b"format": b"%d" % FORMAT}.items())
    entry = RecordEntry(
        id=record.id,
        path=path_in_capture(record.id),
        sha256=digest_bytes(canonical),
        body_sha256=digest_bytes(parts[b"body"]),
        url=record.url,
        created_at=record.created_at,
    )
    return RecordFile(entry, b"{\n%s\n}\n" % b",\n".join([b'  "%s": %s' % line for line in lines]))


def path_in_capture(record_id: str) -> str:
    return f"{RECORDS}/{file_name(record_id)}.json"


def time_text(time: datetime) -> str:
    """Format a UTC time as records and queries write it: ISO 8601, ending in `Z`."""
    return time.isoformat().replace("+00:00", "Z")


def require_fetched(project: Project, capture: Capture) -> None:
    if not is_fetched(project, capture):
        raise EvhError(
            f"the records of the capture `{capture.capture}` are not fetched",
            f"Run `evh capture-fetch {capture.capture} --from URL`.",
        )


def require_scrubbed_alike(chain: Sequence[Capture]) -> None:
    """Refuse a chain in which a scrubbed capture has an unscrubbed continuation.

    `chain` lists the captures newest first.
    """
    scrubbed: Capture | None = None
    for capture in reversed(chain):
        if capture.scrubs:
            scrubbed = capture
        elif scrubbed and capture.records:
            raise EvhError(
                f"the capture `{capture.capture}` is not scrubbed, "
                f"and it continues `{scrubbed.capture}`, which is",
                f"Run `evh capture-scrub {capture.capture} --command …` first.",
            )
