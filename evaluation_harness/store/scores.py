"""`data/runs/<run>/scores/`: write-once score files, keyed by everything that made them.

There is no "latest" score. Either a file exists for today's key, or the measure is stale.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from evaluation_harness.errors import EvhError
from evaluation_harness.store.fingerprints import FileHashes
from evaluation_harness.store.hashing import digest, digest_bytes, short
from evaluation_harness.store.labels import Reference
from evaluation_harness.store.measures import Judge, Scored
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import ScoreNote
from evaluation_harness.store.runs import Cell, Run, run_folder
from evaluation_harness.store.stored import RESTORE, Columns, entries_of, read_stored, rows_to_bytes
from evaluation_harness.store.writing import write_file

# These change how scores are read or paid for, and not what they are.
_PRESENTATION = ("description", "better", "on_execution_error", "retired", "concurrency")
_TRANSPORT = {"api_key_env", "price_per_mtok", "timeout_s"}


class Scores(Columns):
    key: str
    files: dict[str, str | None] = Field(default_factory=dict)
    """The project files that the measure imported or read."""
    attempt: int = 1
    """Scoring again after a scorer's failures writes a further file; the last attempt counts."""
    cells: list[Cell]
    """Laid out as the run's numbers are."""
    cells_sha256: str
    pass_fail: bool = False
    positive: list[bool] | None = None
    """For ROC-AUC: whether each item's label is the positive one."""
    served_models: list[str] = Field(default_factory=list)
    cost_usd: float | None = None
    """What a judge's verdicts cost."""
    notes_sha256: str | None = None


def definition_sha256(measure: Scored) -> str:
    # Leaving defaults out lets a later release add an option without making every score stale.
    exclude: dict[str, set[str] | bool] = dict.fromkeys(_PRESENTATION, True)
    if isinstance(measure, Judge):
        exclude["chat"] = _TRANSPORT
    return digest(measure.model_dump(mode="json", exclude_defaults=True, exclude=exclude))


def score_key(run: Run, measure: Scored, reference: Reference | None) -> str:
    labels = reference.rows_sha256 if reference and measure.may_read_reference else None
    return digest([run.dataset_sha256, run.outputs_sha256, definition_sha256(measure), labels])


def scores_file(project: Project, run: Run, scores: Scores) -> Path:
    name = f"{short(scores.key)}-{short(digest(scores.files), 8)}-{scores.attempt}.json"
    return run_folder(project, run.run) / "scores" / name


def notes_file(project: Project, run: Run, scores: Scores) -> Path:
    return scores_file(project, run, scores).with_suffix(".notes.jsonl")


def list_scores(project: Project, run: Run, key: str = "") -> list[Scores]:
    """The run's score files, or only those for one key."""
    paths = entries_of(run_folder(project, run.run) / "scores", f"{short(key)}*.json")
    return [read_stored(project, path, Scores) for path in paths]


def find_scores(
    hashes: FileHashes, run: Run, measure: Scored, reference: Reference | None
) -> Scores | None:
    """The scores for today's measure, code and reference, or None if they are stale."""
    candidates = list_scores(hashes.project, run, score_key(run, measure, reference))
    current = [scores for scores in candidates if not hashes.changed(scores.files)]
    found = max(current, key=lambda scores: scores.attempt, default=None)
    if found and digest(found.cells) != found.cells_sha256:
        file = hashes.project.relative(scores_file(hashes.project, run, found))
        raise EvhError("this file has changed since it was written", RESTORE, file=file)
    return found


def write_scores(
    project: Project,
    run: Run,
    key: str,
    cells: list[Cell],
    notes: Sequence[ScoreNote] = (),
    **details: object,
) -> Scores:
    text = rows_to_bytes(notes)
    scores = Scores.model_validate(
        {
            "key": key,
            "cells": cells,
            "cells_sha256": "",
            "notes_sha256": digest_bytes(text) if notes else None,
            **details,
        }
    )
    scores = scores.model_copy(update={"cells_sha256": digest(scores.cells)})
    if notes:
        write_file(project, notes_file(project, run, scores), text)
    write_file(project, scores_file(project, run, scores), scores.to_bytes())
    return scores
