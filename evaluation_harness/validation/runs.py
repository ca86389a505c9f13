"""Validate each run: its header, outputs, numbers and scores."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from evaluation_harness.errors import EvhError
from evaluation_harness.logs.first_release import misreading_note
from evaluation_harness.store.arms import ARMS
from evaluation_harness.store.content import read_outputs, read_score_notes, read_system_config
from evaluation_harness.store.datasets import dataset_exists
from evaluation_harness.store.former_names import renamed_to
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.project import Project
from evaluation_harness.store.runs import (
    HEADER,
    NUMBERS,
    OUTPUTS,
    Run,
    in_order,
    is_leftover,
    numbers_of,
    read_numbers,
    run_folder,
)
from evaluation_harness.store.scores import Scores, scores_file
from evaluation_harness.store.stored import RESTORE, entries_of, read_stored
from evaluation_harness.store.transcripts import bad_transcripts, is_transcript
from evaluation_harness.text.phrasing import evh_command
from evaluation_harness.validation.datasets import SoundDataset
from evaluation_harness.validation.report import Report


def check_runs(report: Report, datasets: Mapping[str, SoundDataset]) -> list[Run]:
    """Check every run, and return those whose headers can be read."""
    project = report.project
    runs = []
    for link in entries_of(project.data / "runs"):
        if not link.exists():
            remedy = "Put the run's folder itself there, or remove the link."
            report.fault(link, "this link leads nowhere, so any run behind it is left out", remedy)
    for folder in entries_of(project.data / "runs", "*/"):
        if is_leftover(folder):
            report.notes.append(
                f"{project.relative(folder)} holds no run, only files that were left behind, as "
                "by a switch of git branches. It is ignored, and may be deleted."
            )
            continue
        with report.checking(folder / HEADER, "run"):
            run = read_stored(project, folder / HEADER, Run)
            report.require_place(folder, run_folder(project, run.run), f"the run `{run.run}`")
            runs.append(run)
            for path in entries_of(folder / "scores", "*.json"):
                with report.checking(path, "score file"):
                    _check_scores(report, run, path)
            _check_header(report, run, datasets.get(run.dataset))
            read_system_config(project, run)
            if run.status != "RUNNING":
                _check_results(report, run, datasets.get(run.dataset))
    latest = {(run.arm, run.dataset): run for run in in_order(runs)}
    report.notes += filter(None, map(misreading_note, latest.values()))
    with suppress(EvhError):  # The arms' folder has its own check.
        report.notes += _notes_on_former_names(report.project, runs)
    return runs


def _notes_on_former_names(project: Project, runs: list[Run]) -> Iterator[str]:
    """Yield notes on runs that still have an arm's old name, as a merge can bring in."""
    for arm in sorted({run.arm for run in runs}.difference(ARMS.names(project))):
        for new in sorted(renamed_to(runs, arm)):
            yield (
                f"The arm `{arm}` was renamed to `{new}`, and some runs still have the old name, "
                f"so they do not count for it. Use {evh_command('rename', 'arm', arm, new)}."
            )


def _check_header(report: Report, run: Run, dataset: SoundDataset | None) -> None:
    if not dataset_exists(report.project, run.dataset):
        raise EvhError(f"it ran on the dataset `{run.dataset}`, which is missing", RESTORE)
    then = (run.dataset_sha256, run.n_items)
    if dataset and then != (dataset.header.sha256, dataset.header.n_items):
        raise EvhError(f"it ran on other items than the dataset `{run.dataset}` holds", RESTORE)
    is_sealed = run.status != "RUNNING"
    is_whole = run.status in ("DECIDED", "DECIDED_EARLY")
    hashed = {run.outputs_sha256 is not None, run.numbers_sha256 is not None}
    if hashed != {is_sealed} or is_whole != (run.completeness == "COMPLETE"):
        raise EvhError("its status does not fit its hashes and completeness", RESTORE)
    if not is_sealed:
        again = "`evh run --race`" if run.raced else "`evh run`"
        report.notes.append(
            f"The run `{run.run}` has not finished. If it was stopped, {again} resumes it."
        )
    if run.parent is not None and is_leftover(run_folder(report.project, run.parent)):
        # A run holds every output that it reused, so clearing old runs away loses nothing.
        report.notes.append(f"The run `{run.run}` follows `{run.parent}`, which was removed.")


def _check_results(report: Report, run: Run, dataset: SoundDataset | None) -> None:
    folder = run_folder(report.project, run.run)
    rows, numbers = read_outputs(report.project, run), read_numbers(report.project, run)
    if len(rows) != run.n_items * run.replicates or (
        dataset and [row["item"] for row in rows[:: run.replicates]] != list(dataset.items)
    ):
        report.fault(folder / OUTPUTS, "it lacks a row for each item and replicate, in order")
    fits = all(len(cells) == len(rows) for cells in numbers.imported.values())
    if not fits or numbers != numbers_of(rows, numbers.imported, numbers.order):
        report.fault(folder / NUMBERS, "these are not the numbers of the run's outputs")
    failed = (row for row in rows if row["status"] in ("ERROR", "TIMEOUT"))
    if Counter(row.get("error_kind", "error") for row in failed) != Counter(run.errors):
        report.fault(folder / HEADER, "its `errors` are not those of its outputs")
    for line, row in enumerate(rows, 1):
        if "transcript" in row and not is_transcript(row["transcript"]):
            report.fault(
                folder / OUTPUTS, f"the transcript on line {line} is not in the stored form"
            )
            break
    for unread in bad_transcripts(rows):
        where = f"line {unread.first + 1} of its {OUTPUTS}"
        report.notes.append(f"In the run `{run.run}`, {unread.said}, such as {where}.")


def _check_scores(report: Report, run: Run, path: Path) -> None:
    scores = read_stored(report.project, path, Scores)
    report.require_place(path, scores_file(report.project, run, scores), "scores of another name")
    if digest(scores.cells) != scores.cells_sha256:
        report.fault(path, "the scores have changed since they were written: their hash differs")
    elif len(scores.cells) != run.n_items * run.replicates:
        report.fault(path, "it lacks a score for each item and replicate of the run")
    read_score_notes(report.project, run, scores)
