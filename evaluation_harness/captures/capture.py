"""Make a capture: read an importer's records, and store those in the sample and time window.

Records are streamed into a staging folder, which becomes the capture only if the whole read
succeeds.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from evaluation_harness.captures.checking import checked_file, checked_id, parts_of
from evaluation_harness.captures.citing import require_uncited
from evaluation_harness.captures.records import RECORDS, time_text
from evaluation_harness.captures.source import Source, open_source
from evaluation_harness.captures.window import Window
from evaluation_harness.errors import EvhError
from evaluation_harness.store.captures import (
    MANIFEST,
    Capture,
    RecordEntry,
    Sample,
    capture_chain,
    capture_folder,
)
from evaluation_harness.store.hashing import digest, sample_test
from evaluation_harness.store.names import check_name
from evaluation_harness.store.project import Project
from evaluation_harness.store.stored import now
from evaluation_harness.store.writing import write_durably, write_folder
from evaluation_harness.text.phrasing import count, excerpt

_MOST_NAMED = 1000
_BLANK = digest("")


@dataclass(frozen=True)
class Request:
    """The settings of the capture to make, as given to `evh capture`."""

    name: str
    importer: str | None
    query: dict[str, Any] | None
    """The importer's query. If this or `importer` is None, the continued capture's is used."""
    continues: str | None = None
    late: bool = False
    """Whether to keep records from before the window that no earlier capture holds."""
    rate: float | None = None
    seed: int | None = None
    force: bool = False
    scheduler: str | None = None


@dataclass
class Tally:
    """The records that a capture kept, with counts and warnings for its report."""

    entries: dict[str, RecordEntry] = field(default_factory=dict)
    late: list[str] = field(default_factory=list)
    """The ids of the kept records that are older than the window."""
    outside: list[str] = field(default_factory=list)
    n_read: int = 0
    n_held: int = 0
    """How many records were skipped because an earlier capture in the chain holds them."""
    warnings: list[str] = field(default_factory=list)


def make_capture(project: Project, request: Request) -> tuple[Capture, Tally]:
    """Run the importer, write the capture's folder, and return its manifest and tally."""
    chain = _chain(project, request)
    query = request.query
    if query is None:
        query = Window().placed_in(chain[0].query)
    rule = _sample_rule(request, chain)
    asked = Window.of(query)
    window = Window(asked.since or _continuing_from(chain), asked.until)
    options = {"sample": rule, "scheduler": request.scheduler}
    with (
        write_folder(project, capture_folder(project, request.name)) as folder,
        open_source(project, request.importer or chain[0].importer, options) as source,
    ):
        reads_files = source.built_in is not None and source.built_in.reads_files(query)
        if request.scheduler and not (source.built_in and source.built_in.can_spread):
            raise EvhError("--scheduler spreads only jsonl and tsv captures", "Leave it out.")
        # Late records are older than the window, so finding them takes a wider query.
        looks_back = bool(chain) and (request.late or reads_files)
        reach = Window(chain[-1].since, window.until) if looks_back else window
        intake = _Intake(request, chain, rule, window, asked.is_bounded, folder)
        tally = intake.read(source, reach.placed_in(query), leaves_late=looks_back)
        capture = Capture(
            capture=request.name,
            importer=source.name,
            importer_sha256=source.sha256,
            query=_without_local_paths(project, query),
            since=window.since,
            until=window.until,
            captured_at=now(),
            continues=request.continues,
            sample=Sample(**rule, read=tally.n_read, kept=len(tally.entries)) if rule else None,
            late=tally.late,
            records=list(tally.entries.values()),
        )
        write_durably(folder / MANIFEST, capture.to_bytes())
    return capture, tally


@dataclass(frozen=True)
class _Intake:
    """Checks an importer's records, and writes those that the capture keeps into `folder`."""

    request: Request
    chain: Sequence[Capture]
    rule: dict[str, Any] | None
    window: Window
    needs_times: bool
    folder: Path

    def read(self, source: Source, query: dict[str, Any], *, leaves_late: bool) -> Tally:
        tally, n_left = Tally(), 0
        held = {entry.id for capture in self.chain for entry in capture.records}
        is_sampled = sample_test(**self.rule) if self.rule else None
        (self.folder / RECORDS).mkdir()
        for raw in source.read(query):
            tally.n_read += 1
            try:
                parts = parts_of(raw)
                record_id = checked_id(parts.get("id"))
                if is_sampled and not is_sampled(record_id):
                    continue
                if record_id in held:
                    tally.n_held += 1
                    continue
                entry, data = checked_file(parts, query.get("date_format"))
                self._check(entry, tally)
            except EvhError as error:
                raise source.placed(error) from None
            is_late = self.window.starts_after(entry.created_at)
            if self.window.holds(entry.created_at) or (is_late and self.request.late):
                tally.entries[entry.id] = entry
                tally.late += [entry.id] * is_late
                (self.folder / entry.path).write_bytes(data)
            elif is_late and leaves_late:
                n_left += 1
            elif entry.created_at:
                tally.outside.append(f"{entry.id} at {time_text(entry.created_at)}")
        self._refuse_outside(tally.outside)
        if source.built_in:
            tally.n_read += source.built_in.n_unsampled
            tally.warnings += source.built_in.warnings
        if n_blank := sum(entry.body_sha256 == _BLANK for entry in tally.entries.values()):
            tally.warnings.append(f"Kept {count(n_blank, 'record')} whose body is blank.")
        if n_left:
            tally.warnings.append(
                f"Left out {count(n_left, 'record')} from before {self.window} that no earlier "
                "capture holds. To keep such records, capture again with --late."
            )
        return tally

    def _check(self, entry: RecordEntry, tally: Tally) -> None:
        if entry.id in tally.entries:
            remedy = "Give each record an id of its own."
            raise EvhError("duplicate id: an earlier record has it too", remedy, detail=entry.id)
        if self.needs_times and entry.created_at is None:
            raise EvhError(
                "a record has no `created_at`, so it cannot be placed in the query's window",
                "Give it a time, or leave out `since` and `until`.",
                detail=entry.id,
            )

    def _refuse_outside(self, outside: list[str]) -> None:
        if outside:
            raise EvhError(
                f"the importer gave {count(len(outside), 'record')} outside the window "
                f"{self.window}, so nothing was written",
                "Make it keep to `since` and `until`. Or pass --late, to keep older records that "
                "no earlier capture holds.",
                detail=excerpt(outside, _MOST_NAMED),
            )


def _chain(project: Project, request: Request) -> list[Capture]:
    """Return the captures that the request continues, newest first, after checking its name."""
    name = check_name(request.name, "capture")
    chain = capture_chain(project, request.continues) if request.continues else []
    if any(capture.capture == name for capture in chain):
        raise EvhError(f"the capture `{name}` cannot continue itself", "Give it a new name.")
    if capture_folder(project, name).exists():
        remedy = f"Give this one another name; `--since-capture {name}` adds what is new."
        if not request.force:
            raise EvhError(f"the capture `{name}` already exists", f"{remedy} Or pass --force.")
        require_uncited(project, name, remedy, keeps_ids=False)
    return chain


def _sample_rule(request: Request, chain: Sequence[Capture]) -> dict[str, Any] | None:
    """Return the sample's rate and seed, or None to keep every record.

    A continuation must use the same sample as the capture that it continues.
    """
    if not chain:
        return None if request.rate is None else {"rate": request.rate, "seed": request.seed or 0}
    kept = chain[0].sample
    rate, seed = (kept.rate, kept.seed) if kept else (1.0, request.seed)
    if request.rate not in (None, rate) or request.seed not in (None, seed):
        raise EvhError(
            f"a continuation keeps the sample of `{chain[0].capture}`, and this asks for another",
            "Leave out --sample-rate and --seed, or start a new capture.",
        )
    return {"rate": rate, "seed": seed} if kept else None


def _continuing_from(chain: Sequence[Capture]) -> datetime | None:
    """Return the time at which a continuation starts, which is where earlier captures stopped.

    This is the later of their newest record's time and any `until` that had already passed when its
    capture was made.
    """
    ends = [c.until for c in chain if c.until and c.until <= c.captured_at]
    ends += [entry.created_at for c in chain for entry in c.records if entry.created_at]
    return max(ends, default=chain[0].since if chain else None)


def _without_local_paths(project: Project, query: dict[str, Any]) -> dict[str, Any]:
    """Return the query with this machine's absolute paths made relative to the project."""

    def local(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(local, value))
        is_absolute = isinstance(value, str) and Path(value).is_absolute()
        return project.relative(Path(value)) if is_absolute else value

    inside = f"{project.root}/"
    return {
        key: local(value) if key == "path" or str(value).startswith(inside) else value
        for key, value in query.items()
    }
