"""An unfinished run's results, appended as they arrive so that a kill loses none."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

from pydantic_core import from_json

from evaluation_harness.store.hashing import canonical_json
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry, OutputRow
from evaluation_harness.store.runs import HEADER, JOURNAL, Run, run_folder
from evaluation_harness.store.writing import write_durably, write_folder

Files = Mapping[str, str | None]
Slot = tuple[str, int]
"""An item and a replicate."""


@dataclass(frozen=True)
class Journal:
    file: IO[bytes]

    def add(self, row: OutputRow) -> None:
        self._write(row)

    def note_files(self, files: Files) -> None:
        """Every file that the system has used so far. It goes before the rows that used them."""
        self._write({"files": files})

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
    files: Files = {}
    for line in path.read_bytes().split(b"\n")[:-1] if path.exists() else []:
        with suppress(ValueError):
            fields = from_json(line)
            if "files" in fields:
                files = fields["files"]
            else:
                rows.append(fields)
    return (with_files(run, files) if files else run), rows


def with_files(run: Run, files: Files) -> Run:
    system = run.system and run.system.model_copy(update={"files": dict(files)})
    return run.model_copy(update={"system": system})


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
