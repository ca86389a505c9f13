"""Records in `data/sheets/` what a labeller was given, so that their labels can be traced to it.

A record is kept for a sheet or page that is blind, drawn at random or limited to choices. It says
which arms gave each output, which a blind sheet must not reveal, and it shows that a draw was
random.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import takewhile
from operator import not_
from pathlib import Path

from pydantic import Field

from evaluation_harness.errors import EvhError
from evaluation_harness.store.datasets import Dataset, lineage
from evaluation_harness.store.hashing import digest_bytes, short
from evaluation_harness.store.names import file_name
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import LabelRow
from evaluation_harness.store.stored import RESTORE, Part, StoredLists, entries_of, read_stored
from evaluation_harness.store.writing import write_file


class RandomDraw(Part):
    """A random sample of items: the start of a seeded shuffle of the whole dataset.

    A larger draw with the same seed extends a smaller one.
    """

    seed: int
    size: int
    """The number of items that `--sample` asked for."""
    group_by: str | None
    units: list[list[str]]
    """The drawn groups in order, each as its items' ids. Without groups, each item is its own."""

    @property
    def items(self) -> list[str]:
        return [item for unit in self.units for item in unit]


class SheetRow(Part):
    """What one row of a sheet showed."""

    item: str
    output_sha256: str | None = None
    """The hash of the output to grade. None if the item itself is to be labelled."""
    runs: tuple[str, ...] = ()
    """The runs that gave that output."""
    baseline_run: str | None = None
    """For a comparison: the run whose output is shown beside this one."""
    is_swapped: bool = False
    """Whether the baseline's output is shown first, so that a labelled win is this output's loss.
    """


class GoalMeasure(Part):
    goal: str
    measure: str


class SheetRecord(StoredLists):
    """The record of one sheet or labelling page: its rows, and how they were chosen."""

    dataset: str
    dataset_sha256: str
    draw: RandomDraw | None = None
    choices: tuple[str, ...] = ()
    is_blind: bool = False
    graded_for: GoalMeasure | None = Field(default=None, exclude_if=not_)
    """The `corrected` measure that the grades are for.

    It is set if other such measures on the dataset use other label sets.
    """
    rows: list[SheetRow]
    """The rows in the sheet's order, which follows the draw. The rows of one unit are adjacent."""

    @cached_property
    def id(self) -> str:
        return short(digest_bytes(self.to_bytes()))

    def reached(self, graded: Collection[tuple[str, str | None]]) -> list[str]:
        """Return the ids of the drawn items that the labeller got to, in drawn order.

        `graded` holds the `(item, output_sha256)` of each row that came back with a label. People
        may stop anywhere, so the unit in which they stopped and those after it do not count. A
        blank row before that point counts as a missing label.
        """
        done = set(graded)
        places = [at for at, row in enumerate(self.rows) if (row.item, row.output_sha256) in done]
        if not places or self.draw is None:
            return []
        following = next((row.item for row in self.rows[places[-1] + 1 :]), None)
        units = takewhile(lambda unit: following not in unit, self.draw.units)
        return [item for unit in units for item in unit]


def sheets_folder(project: Project, dataset: str) -> Path:
    return project.data / "sheets" / file_name(dataset)


def sheet_record_file(project: Project, record: SheetRecord) -> Path:
    return sheets_folder(project, record.dataset) / f"{record.id}.json"


def sheet_record_files(project: Project) -> list[Path]:
    """Return the paths of every dataset's sheet records. Each is named by its record's id."""
    return entries_of(project.data / "sheets", "*/*.json")


def write_sheet_record(project: Project, record: SheetRecord) -> None:
    write_file(project, sheet_record_file(project, record), record.to_bytes())


@contextmanager
def recording(project: Project, record: SheetRecord) -> Iterator[None]:
    """Write the record before the block writes its sheet, and remove it if the block fails."""
    path = sheet_record_file(project, record)
    is_new = not path.exists()
    write_sheet_record(project, record)
    try:
        yield
    except Exception:
        if is_new:
            path.unlink()
        raise


def read_sheet_record(project: Project, path: Path) -> SheetRecord:
    record = read_stored(project, path, SheetRecord)
    if path != sheet_record_file(project, record):
        problem = "this file has changed or moved: its name no longer matches what it holds"
        raise EvhError(problem, RESTORE, file=project.relative(path))
    return record


def find_sheet_record(project: Project, dataset: Dataset, sheet: str) -> SheetRecord | None:
    """Return the record with this id from the dataset or one of its ancestors, or None."""
    for member in lineage(project, dataset):
        path = sheets_folder(project, member.dataset) / f"{file_name(sheet)}.json"
        if path.exists():
            return read_sheet_record(project, path)
    return None


def cited_records(
    project: Project, dataset: Dataset, rows: Iterable[LabelRow]
) -> dict[str, SheetRecord]:
    """Return the records of the sheets that these labels came from, by id, if they are here."""
    sheets = dict.fromkeys(row["sheet"] for row in rows if "sheet" in row)
    return {one: found for one in sheets if (found := find_sheet_record(project, dataset, one))}
