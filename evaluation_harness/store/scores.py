"""Reads and writes the score files in `data/runs/<run>/scores/`.

Each is written once, and keyed by everything that made it. There is no "latest" score: either a
file exists for the current key, or the measure is stale. A file's name holds the hash of its
content, so two git branches never write different files with one name.
"""

from __future__ import annotations

from collections.abc import Sequence
from operator import not_
from pathlib import Path
from statistics import fmean

from pydantic import Field

from evaluation_harness.errors import EvhError
from evaluation_harness.store.arms import PROMPT_FILE_KEYS
from evaluation_harness.store.fingerprints import FileHashes
from evaluation_harness.store.hashing import digest, digest_bytes, short
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.labels import Reference
from evaluation_harness.store.measures import Scored
from evaluation_harness.store.preference_measure import Preference
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import ScoreNote
from evaluation_harness.store.runs import Cell, Run, run_folder
from evaluation_harness.store.stored import (
    RESTORE,
    StoredLists,
    entries_of,
    read_stored,
    rows_to_bytes,
)
from evaluation_harness.store.writing import write_file

# These settings change how scores are shown or paid for, but not their values.
_PRESENTATION = (
    *("description", "label", "unit"),
    *("better", "on_execution_error", "retired", "concurrency"),
)
_TRANSPORT = {"api_key_env", "price_per_mtok", "timeout_s"}


class Scores(StoredLists):
    """One measure's scores for one run."""

    format: int = 2
    key: str
    revision: int = 1
    """The revision of the measure that made them."""
    key_order: str | None = None
    files: dict[str, str | None] = Field(default_factory=dict)
    """The project files that the measure imported or read."""
    replaces: list[str] = Field(default_factory=list)
    """The names of the score files that this one supersedes. Rescoring always adds a file."""
    attempt: int = 1
    """The file's number among those for its key, which the first release used instead of
    `replaces`.
    """
    owes_fresh_replies: bool = False
    """Whether `--fresh` made it and some requests failed. Older replies must not fill those gaps.
    """
    cells: list[Cell]
    """Each score, or the reason that there is none, in the same order as the run's numbers."""
    cells_sha256: str
    pass_fail: bool = False
    positive: list[bool] | None = None
    """For ROC-AUC: whether each item's label is the positive one."""
    classes: tuple[list[int], list[int]] | None = Field(default=None, exclude_if=not_)
    """For macro F1: a number for each item's class, and for the class that each answer gave."""
    order_changed: list[bool | None] | None = Field(default=None, exclude_if=not_)
    """For a preference: whether each cell's two verdicts differ, where it has two."""
    lacking: list[int] = Field(default_factory=list, exclude_if=not_)
    """For a preference: the cells of the outputs in which `extract` finds nothing."""
    absent_scores_one: bool = Field(default=False, exclude_if=not_)
    """Whether an output with nothing at `output_path` got 1, the worst score if lower is better."""
    served_models: list[str] = Field(default_factory=list)
    cost_usd: float | None = None
    """What a judge's verdicts cost."""
    notes_sha256: str | None = None

    @property
    def name(self) -> str:
        if self.format == 1:
            return f"{short(self.key)}-{short(digest(self.files), 8)}-{self.attempt}"
        header = self.model_dump(exclude={"format", "cells"}, exclude_defaults=True)
        return f"{short(self.key)}-{short(digest(header))}"


def definition_sha256(measure: Scored) -> str:
    """Hash the settings of a measure that can change its scores."""
    # Leaving defaults out lets a later release add an option without making every score stale.
    exclude: dict[str, set[str] | bool] = dict.fromkeys(_PRESENTATION, True)
    if isinstance(measure, Judge):
        measure = measure.as_hashed()
        exclude |= {"chat": _TRANSPORT | PROMPT_FILE_KEYS, "rubric_file": True}
    definition = measure.model_dump(mode="json", exclude_defaults=True, exclude=exclude)
    if isinstance(measure, Judge) and measure.env:
        definition["env"] = measure.env
    if measure.extract:
        # An output in which nothing is found is stored with the worst value.
        definition["better"] = measure.better
    return digest(definition)


def score_key(run: Run, measure: Scored, reference: Reference | None) -> str:
    """Hash what a run's scores depend on: the dataset, outputs, measure, labels and baseline."""
    labels = reference.rows_sha256 if reference and measure.may_read_reference else None
    made_of = [run.dataset_sha256, run.outputs_sha256, definition_sha256(measure), labels]
    if isinstance(measure, Preference):
        made_of.append(measure.baseline.outputs_sha256 if measure.baseline else None)
    return digest(made_of)


def scores_file(project: Project, run: Run, scores: Scores) -> Path:
    return run_folder(run.kept_in(project), run.run) / "scores" / f"{scores.name}.json"


def notes_file(project: Project, run: Run, scores: Scores) -> Path:
    return scores_file(project, run, scores).with_suffix(".notes.jsonl")


def list_scores(project: Project, run: Run, key: str = "") -> list[Scores]:
    """Return the run's score files, or only those for one key."""
    project = run.kept_in(project)
    paths = entries_of(run_folder(project, run.run) / "scores", f"{short(key)}*.json")
    return [read_stored(project, path, Scores) for path in paths]


def fitting_scores(hashes: FileHashes, run: Run, measure: Scored, key: str) -> list[Scores]:
    """Return the score files for this key that were made with the measure's current code."""
    return [
        scores
        for scores in list_scores(hashes.project, run, key)
        if measure.has_key_order(scores.key_order) and not hashes.changed(scores.files)
    ]


def standing_scores(hashes: FileHashes, run: Run, measure: Scored, key: str) -> list[Scores]:
    """Return the `fitting_scores` that no later file replaced, with the worst scores first.

    There are several only after a git merge. `scoring.current` tells whether one is still valid.
    """
    fitting = fitting_scores(hashes, run, measure, key)
    replaced = {name for scores in fitting for name in scores.replaces}
    last_attempt = max((scores.attempt for scores in fitting), default=1)
    standing = [
        scores
        for scores in fitting
        if scores.name not in replaced and (scores.format > 1 or scores.attempt == last_attempt)
    ]
    for scores in standing:
        if digest(scores.cells) != scores.cells_sha256:
            file = hashes.project.relative(scores_file(hashes.project, run, scores))
            raise EvhError("this file has changed since it was written", RESTORE, file=file)
    if len(standing) > 1:
        sign = 1 if measure.better == "higher" else -1
        standing.sort(key=lambda scores: _worst_first(scores, sign))
    return standing


def _worst_first(scores: Scores, sign: int) -> tuple[bool, float]:
    """Return a sort key that puts the worst mean first, and a file with no score at all last."""
    values = [sign * cell for cell in scores.cells if isinstance(cell, float)]
    return not values, fmean(values or [0])


def write_scores(
    project: Project,
    run: Run,
    key: str,
    cells: list[Cell],
    notes: Sequence[ScoreNote] = (),
    **details: object,
) -> Scores:
    project, text = run.kept_in(project), rows_to_bytes(notes)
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
