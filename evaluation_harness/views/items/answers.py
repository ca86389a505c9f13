"""Read one arm's answers on a board, either as columns or as the record of a single answer."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from evaluation_harness.decisions.board import CODE, FIRST_EXCLUDED, OBSERVED, Bools, Column, Gap
from evaluation_harness.decisions.denominators import measured
from evaluation_harness.decisions.metrics import outcomes_of
from evaluation_harness.decisions.race import reached
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.stats.law import Floats
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.transcripts import Transcript
from evaluation_harness.views.items.item import cell
from evaluation_harness.views.privacy.columns import Notes, Outputs
from evaluation_harness.views.privacy.text import (
    Guarded,
    Name,
    Phrase,
    Shown,
    Withheld,
    WithheldAs,
    shown_or,
)

T = TypeVar("T")


@dataclass(frozen=True)
class AnswerView:
    """One replicate of an arm's answer to an item, with its scores, reasons and usage."""

    arm: Name
    replicate: int
    output: Guarded[JsonValue]
    transcript: Guarded[Transcript | None]
    error: Phrase | None
    error_detail: Guarded[str | None]
    artifacts: Guarded[dict[str, JsonValue] | None]
    scores: dict[Name, float | Gap]
    rationales: dict[Name, Guarded[str | None]]
    scorer_errors: dict[Name, Guarded[str | None]]
    usage: dict[Name, float]
    extracted: dict[Name, Guarded[JsonValue]]
    """The part of the output that each measure scored, for measures that score only a part."""


@dataclass
class ArmAnswers:
    """One arm's answers and scores for every item of a board.

    Text is indexed by place (row × replicates + replicate), and is read on first use.
    """

    arm: Name
    run: Name
    standings: Standings
    n_named: int
    read_outputs: Callable[[], Outputs]
    read_notes: Callable[[], dict[Name, Notes]]

    def __post_init__(self) -> None:
        board = self.standings.board
        self.columns = {
            name: column
            for name, scale in board.scales.items()
            if scale.kind != "quantile" and (column := board.column(self.arm, name))
        }
        self.replicates: int = next(iter(board.arms[self.arm].columns.values())).gaps.shape[1]

    @cached_property
    def scores(self) -> dict[str, Column]:
        """The scores to show for each answer, by measure.

        They equal `columns`, except that under a pass^k each replicate gets the item's figure as
        the goal computes it.
        """
        scores = dict(self.columns)
        for name, column in self.columns.items():
            if (scale := self.standings.board.scales[name]).draw:
                sample = self.standings.counted(self.arm, name) or measured(column, scale, None)
                values = np.where(sample.observed, sample.points, np.nan)[:, None]
                n, gaps = self.replicates, sample.gaps[:, None]
                scores[name] = Column(values.repeat(n, axis=1), gaps.repeat(n, axis=1))
        return scores

    @cached_property
    def outputs(self) -> Outputs:
        return self.read_outputs()

    @cached_property
    def notes(self) -> dict[str, Notes]:
        return self.read_notes()

    @cached_property
    def texts(self) -> list[str]:
        """The named items' outputs as text. The list is empty if outputs are withheld."""
        given = shown_or(self.outputs.outputs, [])[: self.n_named * self.replicates]
        return [one if type(one) is str else readable(one) for one in given]

    def figures(self, measure: str) -> Floats:
        """Return each item's figure as the goal ranks it, or NaN where there is none.

        A ranking statistic such as ROC-AUC has no figure for a single item.
        """
        sample = self.standings.counted(self.arm, measure)
        if sample is None or sample.scale.kind == "auc":
            return np.full(self.standings.board.n_items, np.nan)
        return np.where(sample.observed, sample.points, np.nan)

    def against_baseline(self, measure: str) -> NDArray[np.int_] | None:
        """Return each item's outcome against the baseline: UNPAIRED, TIE, WIN or LOSS.

        The result is None if the goal does not compare the two arms.
        """
        samples, baseline = self.standings.samples(measure), self.standings.baseline
        if self.arm not in samples or baseline not in samples or self.arm == baseline:
            return None
        return outcomes_of(samples[self.arm], samples[baseline])

    def lacks_score(self, measure: str) -> Bools:
        """For each item, whether the arm lacks a score that the goal expects."""
        board, sample = self.standings.board, self.standings.counted(self.arm, measure)
        lacking = np.zeros(board.n_items, dtype=bool)
        if column := board.column(self.arm, measure):
            lacking |= ((column.gaps != OBSERVED) & (column.gaps < FIRST_EXCLUDED)).any(axis=1)
        if sample and sample.unanswered is not None:
            lacking |= sample.unanswered > 0
        if sample:
            lacking |= sample.gaps == CODE["too_few_replicates"]
        return lacking

    @cached_property
    def is_graded(self) -> Bools:
        """For each item, whether a corrected measure has people's grade of the arm's output."""
        graded = np.zeros(self.standings.board.n_items, dtype=bool)
        for column in (one for one in self.columns.values() if one.cheap is not None):
            graded |= column.gaps[:, 0] == OBSERVED
        return graded

    def replicates_differ(self, measure: str) -> Bools:
        """For each item, whether its replicates' scores differ. A failed call scores the worst."""
        board = self.standings.board
        if (column := board.column(self.arm, measure)) is None:
            return np.zeros(board.n_items, dtype=bool)
        scores = np.where(column.gaps == OBSERVED, column.values, np.nan)
        scores[column.gaps == CODE["error"]] = board.scales[measure].worst_cell
        return np.asarray(np.fmin.reduce(scores, axis=1) < np.fmax.reduce(scores, axis=1))

    @cached_property
    def was_reached(self) -> Bools:
        """For each item, whether the run reached it before being stopped."""
        return reached(next(iter(self.standings.board.arms[self.arm].columns.values())))

    @cached_property
    def answer_keys(self) -> NDArray[np.int64]:
        """A hash for each item, which two arms share if their outputs and primary scores agree."""
        board, step = self.standings.board, self.replicates
        column = board.column(self.arm, self.standings.primary)
        cells = column.cells() if column else [None] * (board.n_items * step)
        # Numbers are hashed as text, since Python gives -1 and -2 one hash.
        spelt = {one: str(one + 0.0 if isinstance(one, float) else one) for one in set(cells)}
        keys = list(map(hash, zip_longest(self.texts, map(spelt.get, cells))))
        if step > 1:
            distinct = (frozenset(keys[at : at + step]) for at in range(0, len(keys), step))
            keys = [next(iter(own)) if len(own) == 1 else hash(own) for own in distinct]
        return np.array(keys, dtype=np.int64)

    def answer(self, row: int, replicate: int) -> AnswerView:
        outputs, place = self.outputs, row * self.replicates + replicate
        is_named = row < self.n_named

        def at(column: Guarded[dict[int, T]], reason: WithheldAs) -> Guarded[T | None]:
            if isinstance(column, Withheld):
                return column
            return Shown(column.value.get(place)) if is_named else Withheld(reason)

        scores = {name: column.cell(row, replicate) for name, column in self.scores.items()}
        unnamed_error = "error" if "error" in scores.values() else None
        columns = outputs.usage if is_named else {}
        usage = {name: n for name, column in columns.items() if (n := column[place]) is not None}
        has_transcript = "turns" in usage or not is_named
        extracted: dict[Name, Guarded[JsonValue]] = {}
        for measure, notes in self.notes.items():
            if notes.extracted is not None:
                part = at(notes.extracted, "raw_outputs")
                extracted[measure] = Shown(part.value) if isinstance(part, Shown) else part
        return AnswerView(
            arm=self.arm,
            replicate=replicate,
            output=cell(outputs.outputs if is_named else Shown([]), place, "raw_outputs"),
            transcript=at(outputs.transcripts, "hidden_item") if has_transcript else Shown(None),
            error=outputs.failures.get(place) if is_named else unnamed_error,
            error_detail=at(outputs.errors, "error_detail"),
            artifacts=at(outputs.artifacts, "artifacts"),
            scores={name: score for name, score in scores.items() if score != "unknown"},
            rationales={m: at(n.rationales, "judge_rationales") for m, n in self.notes.items()},
            scorer_errors={m: at(n.errors, "error_detail") for m, n in self.notes.items()},
            usage=usage,
            extracted=extracted,
        )


def readable(value: JsonValue) -> str:
    """Format a value for reading.

    Text stays as it is. An object, or a list of retrieved texts, gets a line for each member.
    """
    if not isinstance(value, dict | list):
        return value_text(value)
    if isinstance(value, list) and value and all(map(_is_retrieved, value)):
        entries = cast(list[dict[str, JsonValue]], value)
        return "\n".join(f"{value_text(one['id'])}: {one['text']}" for one in entries)
    if isinstance(value, list) or not value:
        return json.dumps(value, ensure_ascii=False)
    members = (
        (k, v if isinstance(v, str) else json.dumps(v, ensure_ascii=False))
        for k, v in value.items()
    )
    return "\n".join(f"{key}: {text}" for key, text in members)


def _is_retrieved(entry: JsonValue) -> bool:
    return isinstance(entry, dict) and entry.keys() == {"id", "text"} and type(entry["text"]) is str
