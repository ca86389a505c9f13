"""An unfinished run's results, appended as they arrive so that a kill loses none."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

from pydantic_core import from_json

from evaluation_harness.store.hashing import canonical_json
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry, OutputRow
from evaluation_harness.store.runs import HEADER, JOURNAL, Run, run_folder
from evaluation_harness.store.writing import write_durably, write_folder
from evaluation_harness.usercode.touches import Touch, dependencies

Slot = tuple[str, int]
"""An item and a replicate."""


@dataclass(frozen=True)
class Journal:
    file: IO[bytes]

    def add(self, row: OutputRow) -> None:
        self._write(row)

    def note_touches(self, touches: Sequence[Touch]) -> None:
        """What the system has newly done to files. It goes before the row that it led to."""
        self._write({"touches": touches})

    def _write(self, line: object) -> None:
        self.file.write(canonical_json(line) + b"\n")
        self.file.flush()


@contextmanager
def begin_run(project: Project, run: Run) -> Iterator[Journal]:
    with write_folder(project, run_folder(project, run.run)) as folder:
        write_durably(folder / HEADER, run.to_bytes())
    with (run_folder(project, run.run) / JOURNAL).open("ab") as file:
        yield Journal(file)


def read_journal(project: Project, run: Run) -> tuple[Run, list[OutputRow]]:
    """The header with the files that the journal adds, and the rows. A torn line is dropped."""
    path = project.inside(run_folder(project, run.run) / JOURNAL)
    rows: list[OutputRow] = []
    touches: list[Touch] = []
    for line in path.read_bytes().split(b"\n")[:-1] if path.exists() else []:
        with suppress(ValueError):
            fields = from_json(line)
            if "touches" in fields:
                # By now there is no telling who changed a file that may have been written.
                noted = fields["touches"]
                touches += [Touch(p, "read" if use == "unclear" else use, h) for p, use, h in noted]
            else:
                rows.append(fields)
    return with_touches(project, run, touches), rows


def with_touches(project: Project, run: Run, touches: Iterable[Touch]) -> Run:
    """The header, with the files that these touches make it depend on."""
    if run.system is None:
        return run
    files = run.system.files | dependencies(project, touches)
    return run.model_copy(update={"system": run.system.model_copy(update={"files": files})})


def laid_out(
    entries: Sequence[Entry], replicates: int, rows: Mapping[Slot, OutputRow]
) -> list[OutputRow]:
    """A row for every item and replicate, in dataset order."""
    return [
        rows.get((entry["item"], replicate))
        or {"item": entry["item"], "replicate": replicate, "status": "ABSENT"}
        for entry in entries
        for replicate in range(replicates)
    ]
