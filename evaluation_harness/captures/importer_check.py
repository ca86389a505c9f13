"""Test that an importer keeps to the importer contract, without writing anything."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from evaluation_harness.captures.checking import checked_file, parts_of
from evaluation_harness.captures.source import open_source
from evaluation_harness.captures.window import Window
from evaluation_harness.errors import EvhError
from evaluation_harness.store.captures import RecordEntry
from evaluation_harness.store.project import Project
from evaluation_harness.text.phrasing import count, excerpt

_MOST_MALFORMED = 20


@dataclass
class Reading:
    """The result of reading an importer once: its valid records, faults and warnings."""

    entries: dict[str, RecordEntry] = field(default_factory=dict)
    findings: list[EvhError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def check_importer(project: Project, name: str, query: dict[str, Any]) -> Reading:
    """Read the importer up to three times, and report each way in which it breaks the contract.

    Records must be well formed, have unique ids, be the same on a second read, and lie inside the
    query's time window.
    """
    window = Window.of(query)
    first = _read(project, name, window.placed_in(query))
    entries, findings = list(first.entries.values()), first.findings
    if not entries:
        remedy = "Widen the query: with no records, nothing can be checked."
        findings += [] if findings else [EvhError("the importer gave no record", remedy)]
        return first
    findings += _naming(
        [e.id for e in entries if window.is_bounded and e.created_at is None],
        "with no `created_at`, which a window needs",
        "Give each record its time.",
    )
    findings += _outside(window, entries)
    again = _read(project, name, window.placed_in(query)).entries
    findings += _naming(
        [e.id for e in entries if e.id not in again or again[e.id].sha256 != e.sha256],
        "whose id or hash is not stable: a second read gave something else",
        "Keep the time of reading, and anything random, out of records.",
    )
    times = sorted(entry.created_at for entry in entries if entry.created_at)
    if window.since is None and len(times) == len(entries):
        later = Window(times[len(times) // 2], window.until)
        if later.until is None or times[len(times) // 2] < later.until:
            probe = _read(project, name, later.placed_in(query))
            findings += _outside(Window(later.since), list(probe.entries.values()))
    return first


def _read(project: Project, name: str, query: dict[str, Any]) -> Reading:
    reading, repeated = Reading(), []
    with open_source(project, name, {"sample": None}) as source:
        try:
            for raw in source.read(query):
                try:
                    entry = checked_file(parts_of(raw), query.get("date_format")).entry
                except EvhError as error:
                    if len(reading.findings) < _MOST_MALFORMED:
                        reading.findings.append(source.placed(error))
                    continue
                if reading.entries.setdefault(entry.id, entry) is not entry:
                    repeated.append(entry.id)
        except EvhError as error:
            # A fault in the query, or in reaching the source, is bad usage and not a finding.
            if source.built_in and error.line is None:
                raise
            reading.findings.append(error)
        reading.warnings = source.built_in.warnings if source.built_in else []
    reading.findings += _naming(repeated, "with a duplicate id", "Make each id unique.")
    return reading


def _outside(window: Window, entries: list[RecordEntry]) -> list[EvhError]:
    return _naming(
        [entry.id for entry in entries if not window.holds(entry.created_at)],
        f"outside the window {window}",
        "Yield only the records from the query's `since` up to, and not at, its `until`.",
    )


def _naming(ids: list[str], fault: str, remedy: str) -> list[EvhError]:
    problem = f"the importer gave {count(len(ids), 'record')} {fault}"
    return [EvhError(problem, remedy, detail=excerpt(ids))] if ids else []
