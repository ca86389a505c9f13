"""Appends an unfinished run's results to its journal as they arrive, so that a kill loses none."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

from pydantic_core import from_json

from evaluation_harness.store.fingerprints import FileHashes
from evaluation_harness.store.hashing import canonical_json
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry, OutputRow
from evaluation_harness.store.runs import HEADER, JOURNAL, Run, run_folder
from evaluation_harness.store.system_config import SYSTEM_CONFIG, SystemConfig
from evaluation_harness.store.writing import staging_folder, write_durably, write_folder
from evaluation_harness.usercode.touches import Touch, Use, dependencies

Slot = tuple[str, int]
"""An item's id and a replicate's number, which together identify one call."""

# After a kill, there is no telling who changed a file that the code may have written, so it counts
# as read. `listed` is the use that the first release recorded for a folder's key.
_AFTER_A_KILL: dict[str, Use] = {"unclear": "read", "listed": "read"}


@dataclass(frozen=True)
class Journal:
    """A run's open journal file. Each line is flushed as soon as it is written."""

    file: IO[bytes]

    def add(self, row: OutputRow) -> None:
        self._write(row)

    def note_touches(self, touches: Sequence[Touch]) -> None:
        """Record the system's latest file accesses. Call it before adding the row they led to."""
        self._write({"touches": touches})

    def _write(self, line: object) -> None:
        self.file.write(canonical_json(line) + b"\n")
        self.file.flush()


@contextmanager
def begin_run(project: Project, run: Run, config: SystemConfig) -> Iterator[Journal]:
    """Create a run's folder with its header and config, and yield its open journal."""
    with write_folder(project, run_folder(project, run.run)) as folder:
        write_durably(folder / HEADER, run.to_bytes())
        write_durably(folder / SYSTEM_CONFIG, config.to_bytes())
    with open_journal(project, run) as journal:
        yield journal


@contextmanager
def open_journal(project: Project, run: Run) -> Iterator[Journal]:
    """Open the journal of a run that has already begun, to append to it."""
    with (run_folder(project, run.run) / JOURNAL).open("ab") as file:
        yield Journal(file)


def discard_run(project: Project, run: Run) -> None:
    """Remove an unsealed run's folder atomically."""
    with staging_folder(project) as folder:
        run_folder(project, run.run).rename(folder / "run")


def read_journal(project: Project, run: Run) -> tuple[Run, list[OutputRow]]:
    """Return an unsealed run's header, with the files that its journal adds, and its rows.

    A line that a kill left incomplete is dropped.
    """
    path = project.inside(run_folder(project, run.run) / JOURNAL)
    rows: list[OutputRow] = []
    touches: list[Touch] = []
    for line in path.read_bytes().split(b"\n")[:-1] if path.exists() else []:
        with suppress(ValueError):
            fields = from_json(line)
            if "touches" in fields:
                noted = fields["touches"]
                touches += [Touch(p, _AFTER_A_KILL.get(use, use), h) for p, use, h in noted]
            else:
                rows.append(fields)
    return with_touches(project, run, touches), rows


def with_touches(
    project: Project, run: Run, touches: Iterable[Touch], state: Collection[str] = ()
) -> Run:
    """Return the run's header with the file dependencies that these touches imply added."""
    if run.system is None:
        return run
    recorded, found = run.system.files, dependencies(project, touches, state)
    # If two versions of a file were seen, keep one that is not current, so that the run is stale.
    today = FileHashes(project)
    files = found | recorded
    files |= {key: one for key, one in found.items() if one != files[key] and one != today.of(key)}
    return run.model_copy(update={"system": run.system.model_copy(update={"files": files})})


def laid_out(
    entries: Sequence[Entry], replicates: int, rows: Mapping[Slot, OutputRow]
) -> list[OutputRow]:
    """Return a row for every item and replicate in dataset order, ABSENT where there is none."""
    return [
        rows.get((entry["item"], replicate))
        or {"item": entry["item"], "replicate": replicate, "status": "ABSENT"}
        for entry in entries
        for replicate in range(replicates)
    ]
