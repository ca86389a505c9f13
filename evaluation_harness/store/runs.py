"""Reads a run's folder, `data/runs/<run>/`: its header and its table of numbers.

A run's outputs are read through `content`, and `run_writing` makes and seals runs.
"""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from io import FileIO
from pathlib import Path
from typing import Literal

from pydantic import Field, PrivateAttr

from evaluation_harness.errors import EvhError
from evaluation_harness.store.arms import SystemKind
from evaluation_harness.store.names import file_name
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import ItemStatus, OutputRow, is_at_token_limit
from evaluation_harness.store.stored import (
    MISPLACED,
    Part,
    Stored,
    StoredLists,
    header_bytes,
    parse_stored,
    read_bytes,
    read_stored,
)
from evaluation_harness.store.writing import is_being_written

HEADER = "run.json"
OUTPUTS = "outputs.jsonl"
NUMBERS = "numbers.json"
JOURNAL = "journal.jsonl"
TRIAL = "trial-"
"""The prefix of the id of a trial, which is a run made by `run --limit`."""

# A run is in format 4 only if it is marked `raced`.
RACED_FORMAT = 4
_HEADERS_KEPT = 50_000

RunStatus = Literal["RUNNING", "DECIDED", "DECIDED_EARLY", "CANCELLED", "RUN_ERROR"]
Completeness = Literal["COMPLETE", "PARTIAL"]

# A score is a number, or one of these words for why there is none.
Excluded = Literal["no_reference", "not_applicable"]
ScorerFailure = Literal["scorer_error", "unreadable_reply", "not_a_number", "out_of_range"]
Cell = float | Excluded | ScorerFailure | Literal["no_output"]


class SystemVersion(Part):
    """An arm's identity at the time of a run.

    It is stored as hashes, because the settings may hold paths and private prompts.
    """

    kind: SystemKind
    version: str
    sha256: str
    """The hash of everything that the arm declares and that can change an output."""
    settings_sha256: str
    """The hash of the replicates and prices, which change a run but leave its outputs reusable."""
    files: dict[str, str | None] = Field(default_factory=dict)
    """The project files that the system used, under the keys that `fingerprints` describes."""
    env: dict[str, str | None] = Field(default_factory=dict)
    """The hash of each environment variable that configures the system, or None if it was unset."""


class ImportedFrom(Part):
    """The tool and the files that imported results came from."""

    tool: str
    files: dict[str, str]
    """Each file's name, without its path, and its hash."""
    columns: list[str]
    prompt: str | None = None
    """A hash of promptfoo's id for the prompt, by which a later log finds the same arm."""


class Run(Stored):
    """A run's header: one arm's pass over one dataset, without its outputs."""

    format: int = 2
    run: str
    arm: str
    dataset: str
    dataset_sha256: str
    number: int
    """The run's number among this arm's runs on this dataset. Two git branches may use the same."""
    ordered_at: datetime | None = None
    """The time by which runs are sorted.

    It is when the run began, but always after every known run of the arm, whatever the clock said.
    """
    parent: str | None = None
    """The run that this one resumes or retries."""
    fresh: bool = False
    """Whether `--fresh` made it. If so, no earlier output is reused on this dataset again."""
    raced: bool = False
    """Whether a race stopped the run or left it unfinished.

    A complete run is marked only if its race took interim looks and stopped no arm, since nothing
    else would then show that the looks were paid for.
    """
    system: SystemVersion | None = None
    imported: ImportedFrom | None = None
    imported_as: SystemVersion | None = None
    """For results imported under an authored arm's name: what that arm was at the time."""
    commit: str | None = None
    dirty: bool | None = None
    started_at: datetime
    finished_at: datetime | None = None
    status: RunStatus = "RUNNING"
    completeness: Completeness = "PARTIAL"
    n_items: int
    replicates: int = 1
    n_reused: int = 0
    n_cut_short: int = 0
    """How many replies stopped at the model's token limit. Read it with `count_cut_short`."""
    errors: dict[str, int] = Field(default_factory=dict)
    """How many calls failed, by kind."""
    outputs_sha256: str | None = None
    """The hash of the outputs. None until the run is sealed, while its results are in the journal.
    """
    numbers_sha256: str | None = None

    @property
    def is_chat(self) -> bool:
        return self.system is not None and self.system.kind == "chat"

    @property
    def is_trial(self) -> bool:
        """Whether `run --limit` made it. A trial decides nothing, but its outputs are reused."""
        return self.run.startswith(TRIAL)

    @property
    def is_raced_out(self) -> bool:
        """Whether a race eliminated the arm, and so stopped this run early."""
        return self.raced and self.status == "DECIDED_EARLY"

    def kept_in(self, project: Project) -> Project:
        """Return the project that holds the run's files. Only a `RunOfRevision` has another."""
        return project

    @classmethod
    def newest_format(cls) -> int:
        return RACED_FORMAT

    def to_bytes(self) -> bytes:
        if self.raced:
            return header_bytes(self.model_dump(mode="json") | {"format": RACED_FORMAT})
        return header_bytes(self.model_dump(mode="json", exclude={"raced"}))


class RunOfRevision(Run):
    """A run whose files are read from a git revision, since the working folder lacks them."""

    _past: Project = PrivateAttr()

    @classmethod
    def of(cls, run: Run, past: Project, arm: str) -> RunOfRevision:
        found = cls.model_construct(**{**dict(run), "arm": arm})
        found._past = past
        return found

    def kept_in(self, project: Project) -> Project:
        return self._past


class Numbers(StoredLists):
    """A run's statuses, usage and imported scores, with no text.

    Each list has item 0's replicates, then item 1's, and so on in dataset order.
    """

    status: list[ItemStatus]
    cost_usd: list[float | None]
    latency_ms: list[float | None]
    tokens_in: list[int | None]
    tokens_out: list[int | None]
    imported: dict[str, list[Cell]] = Field(default_factory=dict)
    order: list[int] | None = None
    """For a run that could stop early: the items that it reached, in their random order."""


def imported_column(name: str, columns: Collection[str]) -> str:
    """Return the imported score column that `name` refers to, ignoring letter case if need be."""
    by_folded = {column.casefold(): column for column in columns}
    return name if name in columns else by_folded.get(name.casefold(), name)


def run_folder(project: Project, run: str) -> Path:
    return project.data / "runs" / file_name(run)


def is_leftover(folder: Path) -> bool:
    """Return whether the folder holds only untracked leftovers of another git branch's run."""
    return not any((folder / name).exists() for name in (HEADER, OUTPUTS, NUMBERS))


def list_runs(project: Project, *, trials: bool = False) -> list[Run]:
    """Return every run, oldest first, with trials if asked. A killed run reads as CANCELLED."""
    folders = (one for one in _run_folders(project) if trials or not one.name.startswith(TRIAL))
    runs = [run for folder in folders if (run := _read(project, folder))]
    if any(run.status == "RUNNING" for run in runs) and not is_being_written(project):
        killed = {"status": "CANCELLED"}
        runs = [run.model_copy(update=killed) if run.status == "RUNNING" else run for run in runs]
    return in_order(runs)


def in_order(runs: Sequence[Run]) -> list[Run]:
    """Sort runs, oldest first."""
    moments = moments_of(runs)
    return sorted(runs, key=lambda run: (moments[run.run], run.number, run.run))


def undone_by_fresh(runs: Sequence[Run]) -> set[str]:
    """Return the ids of runs that continued from outputs which a `--fresh` run had discarded.

    Such runs come from another git branch.
    """
    known = {run.run for run in runs}
    undone: set[str] = set()
    since_fresh: dict[tuple[str, str], set[str]] = {}
    for run in runs:
        if run.fresh:
            since_fresh[run.arm, run.dataset] = set()
        if (since := since_fresh.get((run.arm, run.dataset))) is not None:
            (undone if run.parent in known and run.parent not in since else since).add(run.run)
    return undone


def count_results(project: Project, run: Run, numbers: Numbers) -> int:
    """Count the run's calls that have ended, failed ones too, even if it is killed or running."""
    if run.numbers_sha256 is not None:
        return len(numbers.status) - numbers.status.count("ABSENT")
    path = project.inside(run_folder(project, run.run) / JOURNAL)
    whole_lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    return run.n_reused + sum(not line.startswith(b'{"touches"') for line in whole_lines)


def count_cut_short(project: Project, run: Run) -> int:
    """Count the replies that stopped at the token limit.

    A format 1 header does not record this, so that run's outputs are read.
    """
    if run.format > 1 or run.outputs_sha256 is None or not run.is_chat:
        return run.n_cut_short
    outputs = read_output_bytes(project, run)
    suspects = (line for line in outputs.splitlines() if b'"finish_reason"' in line)
    return sum(is_cut_short(run, json.loads(line)) for line in suspects)


def read_output_bytes(project: Project, run: Run) -> bytes:
    project = run.kept_in(project)
    return read_bytes(project, run_folder(project, run.run) / OUTPUTS, run.outputs_sha256)


def read_numbers(project: Project, run: Run) -> Numbers:
    """Return the run's numbers. Until the run is sealed, every item reads as absent."""
    if run.numbers_sha256 is None:
        absent: OutputRow = {"item": "", "replicate": 0, "status": "ABSENT"}
        return numbers_of([absent] * (run.n_items * run.replicates))
    project = run.kept_in(project)
    return read_stored(project, run_folder(project, run.run) / NUMBERS, Numbers, run.numbers_sha256)


def numbers_of(
    rows: Sequence[OutputRow],
    imported: Mapping[str, list[Cell]] | None = None,
    order: list[int] | None = None,
) -> Numbers:
    return Numbers(
        status=[row["status"] for row in rows],
        cost_usd=[row.get("cost_usd") for row in rows],
        latency_ms=[row.get("latency_ms") for row in rows],
        tokens_in=[row.get("tokens_in") for row in rows],
        tokens_out=[row.get("tokens_out") for row in rows],
        imported=dict(imported or {}),
        order=order,
    )


def is_cut_short(run: Run, row: OutputRow) -> bool:
    """Return whether a row's reply stopped at the token limit.

    A row from the first release, which a later run may reuse, has only the server's
    `finish_reason`.
    """
    reason = row.get("artifacts", {}).get("finish_reason") if run.is_chat else None
    return row.get("cut_short", False) or (reason is not None and is_at_token_limit(str(reason)))


def moments_of(runs: Sequence[Run]) -> dict[str, datetime]:
    """Return the time by which each run is sorted, so that merged branches get a single order.

    A run of the first release has no `ordered_at`. It did follow some run with the number before
    its own, so it is never placed before the earliest of those.
    """
    moments: dict[str, datetime] = {}
    earliest: dict[tuple[str, str, int], datetime] = {}
    for run in sorted(runs, key=lambda run: run.number):
        followed = earliest.get((run.arm, run.dataset, run.number - 1), run.started_at)
        moment = moments[run.run] = run.ordered_at or max(run.started_at, followed)
        key = (run.arm, run.dataset, run.number)
        earliest[key] = min(earliest.get(key, moment), moment)
    return moments


def _run_folders(project: Project) -> list[os.DirEntry[str]]:
    home = project.data / "runs"
    if not home.is_dir():
        return []
    found = [one for one in os.scandir(home) if one.is_dir() and not one.name.startswith(".")]
    if found:
        project.inside(home)
    return sorted(found, key=lambda folder: folder.name)


def _read(project: Project, folder: os.DirEntry[str]) -> Run | None:
    """Read the header in a run's folder, or return None if the folder holds only leftovers."""
    # Every command reads every header, so the usual case builds no `Path` and resolves no link.
    header = folder.path + os.sep + HEADER
    if not (folder.is_symlink() or os.path.islink(header)):  # noqa: PTH114
        with suppress(OSError, EvhError), FileIO(header) as file:
            run, name = _parsed(file.read())
            if name == folder.name:
                return run
    path = Path(folder.path)
    if is_leftover(path):
        return None
    run = read_stored(project, path / HEADER, Run)
    if path != run_folder(project, run.run):
        raise EvhError(
            f"this folder holds the run `{run.run}`, so it was renamed or copied",
            MISPLACED,
            file=project.relative(path),
        )
    return run


@lru_cache(maxsize=_HEADERS_KEPT)
def _parsed(header: bytes) -> tuple[Run, str]:
    """Return a header's run and its folder's name. A command may list the runs several times."""
    run = parse_stored(header, Run)
    return run, file_name(run.run)
