"""Validate each capture: its manifest, the chain that it continues, and every record's hash."""

from __future__ import annotations

from pathlib import Path

from evaluation_harness.captures.records import RECORDS, parse_record, path_in_capture
from evaluation_harness.captures.window import Window
from evaluation_harness.errors import EvhError
from evaluation_harness.store.captures import (
    MANIFEST,
    Capture,
    RecordEntry,
    capture_folder,
    is_fetched,
)
from evaluation_harness.store.hashing import digest, sample_position
from evaluation_harness.store.stored import RESTORE, entries_of, read_bytes, read_stored
from evaluation_harness.text.phrasing import count, excerpt
from evaluation_harness.validation.report import Report, in_loops

_RESTORE_RECORDS = "Restore the records from version control, or with `evh capture-fetch`."


def check_captures(report: Report) -> dict[str, Capture]:
    """Check every capture, and return those whose manifests can be read."""
    project = report.project
    captures: dict[str, Capture] = {}
    for folder in entries_of(project.data / "captures", "*/"):
        with report.checking(folder / MANIFEST, "capture"):
            capture = read_stored(project, folder / MANIFEST, Capture)
            name = capture.capture
            report.require_place(folder, capture_folder(project, name), f"the capture `{name}`")
            captures[name] = capture
            _check_manifest(report, capture, folder / MANIFEST)
            _check_records(report, capture, folder)
    _check_chains(report, captures)
    return captures


def _check_manifest(report: Report, capture: Capture, path: Path) -> None:
    ids = {entry.id for entry in capture.records}
    late = set(capture.late)
    if len(ids) < len(capture.records):
        report.fault(path, "a record is listed twice")
    if late - ids:
        report.fault(path, "`late` names a record that the capture does not hold")
    # A scrubber may blur times, so only an unscrubbed capture is checked against its window.
    window = Window() if capture.scrubs else Window(capture.since, capture.until)
    outside = [e.id for e in capture.records if e.id not in late and not window.holds(e.created_at)]
    _name_records(report, path, outside, "outside the capture's window")
    if sample := capture.sample:
        position = sample_position(sample.seed)
        undrawn = [entry.id for entry in capture.records if position(entry.id) >= sample.rate]
        _name_records(report, path, undrawn, "that the sample's rate and seed do not draw")
        if sample.kept != len(capture.records) or sample.read < sample.kept:
            report.fault(path, "the sample's counts do not fit the records")


def _check_records(report: Report, capture: Capture, folder: Path) -> None:
    records = report.project.inside(folder / RECORDS)
    if not is_fetched(report.project, capture):
        report.not_fetched.append(capture.capture)
        return
    report.checked["record"] += len(capture.records)
    here = {f"{RECORDS}/{path.name}" for path in entries_of(records, "*.json")}
    missing = [entry.path for entry in capture.records if entry.path not in here]
    changed = [
        f"{entry.id} ({entry.path})"
        for entry in capture.records
        if entry.path in here and not _is_intact(report, folder, entry)
    ]
    unlisted = sorted(here - {entry.path for entry in capture.records})
    _name_records(report, records, missing, "missing", _RESTORE_RECORDS)
    _name_records(report, records, changed, "whose hash no longer matches", _RESTORE_RECORDS)
    _name_records(report, records, unlisted, f"that {MANIFEST} does not list", "Move them away.")


def _is_intact(report: Report, folder: Path, entry: RecordEntry) -> bool:
    """Whether the record matches its hash, and everything that the manifest repeats from it."""
    try:
        fields = parse_record(read_bytes(report.project, folder / entry.path), entry)
    except (EvhError, OSError):
        # The error would name the file, and so the record: the caller keeps that in its detail.
        return False
    return (
        fields is not None
        and (fields["id"], path_in_capture(entry.id)) == (entry.id, entry.path)
        and (digest(fields["body"]), fields["source"].get("url")) == (entry.body_sha256, entry.url)
    )


def _check_chains(report: Report, captures: dict[str, Capture]) -> None:
    continued = {name: capture.continues for name, capture in captures.items()}
    looping = in_loops(continued)
    for name, earlier in continued.items():
        manifest = capture_folder(report.project, name) / MANIFEST
        if name in looping:
            report.fault(manifest, "the captures that it continues form a loop")
        elif earlier is not None and not capture_folder(report.project, earlier).is_dir():
            report.fault(manifest, f"it continues the capture `{earlier}`, which is missing")


def _name_records(
    report: Report, path: Path, names: list[str], fault: str, remedy: str = RESTORE
) -> None:
    if names:
        report.fault(path, f"{count(len(names), 'record')} {fault}", remedy, detail=excerpt(names))
