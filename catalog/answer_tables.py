"""Build the tables of a board's answers and scores that the explorer loads.

The explorer's list of items reads small tables for each arm, so it loads only the chosen arms. The
item view reads two tables that hold all arms side by side, so it loads only the shards with that
item.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import isfinite

import numpy as np

from evaluation_harness.decisions.board import BoardArm
from evaluation_harness.decisions.metrics import LOSS, WIN
from evaluation_harness.store.conditions import value_text
from evaluation_harness.text.phrasing import count
from evaluation_harness.views.items.answers import ArmAnswers
from evaluation_harness.views.items.board_items import BoardItems
from evaluation_harness.views.privacy.columns import Notes
from evaluation_harness.views.privacy.text import shown_or

from .bulk import PAGE_ROWS_LIVE
from .cutting import preview
from .item_tables import WholeValues, kinds_of_rows, padded, withheld_in
from .shards import Cells, Table, Writing, table_files

FIRST_ARMS = 3
PREVIEWED_REPLICATES = 8
FLAGS = {
    "improvements": 1,
    "regressions": 2,
    "errors": 4,
    "failures": 8,
    "mixed": 16,
    "graded": 32,
    "unreached": 64,
}
"""The bit for each explorer filter that depends on one arm's scores on an item."""

# Opening an item loads a shard of each of these, and one of the dataset's items.
_ANSWER_SHARD_BYTES = 180_000
_SCORE_SHARD_BYTES = 45_000
_ARM_SHARD_BYTES = 100_000
_FIRST_PREVIEW_BYTES = 45_000
_FIRST_FIGURE_BYTES = 12_000
_PREVIEW_BYTES = 240
_SHORTEST_PREVIEW_BYTES = 90


@dataclass(frozen=True)
class Previews:
    """The start of each of an arm's answers, by place, for each item's first `replicates`."""

    replicates: int
    text: list[str | None]
    note: list[str | None]
    """Each answer's error, or else the length of its transcript."""
    reasons: dict[str, list[str | None]]

    def cells(self) -> dict[str, Cells]:
        return {"text": self.text, "note": self.note, "reasons": self.reasons}


@dataclass(frozen=True)
class ArmTables:
    """One arm's tables: its previews, its figures on the first measure, and those on the rest."""

    previews: Table
    figures: Table
    other_figures: Table


def previews_of(arm: ArmAnswers) -> Previews:
    outputs, replicates = arm.outputs, min(arm.replicates, PREVIEWED_REPLICATES)
    most = max(_PREVIEW_BYTES // replicates, _SHORTEST_PREVIEW_BYTES)

    def column(texts: list[str] | dict[int, str]) -> list[str | None]:
        if isinstance(texts, dict):
            places = range(arm.n_named * arm.replicates) if texts else ()
            texts = [texts.get(place, "") for place in places]
        if replicates < arm.replicates:
            texts = [text for at, text in enumerate(texts) if at % arm.replicates < replicates]
        # A character is at most four bytes.
        if 4 * max(map(len, texts), default=0) > most:
            texts = [preview(text, most) for text in texts]
        return padded(texts, arm.standings.board.n_items * replicates)

    details, usage = shown_or(outputs.errors, {}), outputs.usage
    counts = zip(usage.get("turns", ()), usage.get("tool_call_count", ()), strict=False)
    notes = {
        at: f"{count(int(turns), 'turn')}, {count(int(calls or 0), 'tool call')}"
        for at, (turns, calls) in enumerate(counts)
        # A transcript of one turn and no tool call only repeats the answer.
        if turns is not None and (turns > 1 or calls)
    }
    for at, kind in outputs.failures.items():
        detail = details.get(at, kind)
        notes[at] = detail if detail.startswith(kind) else f"{kind}: {detail}"
    reasons = {measure: column(_remarks(own)) for measure, own in arm.notes.items()}
    return Previews(replicates, column(arm.texts), column(notes), reasons)


def _remarks(notes: Notes) -> dict[int, str]:
    """Return the line under each answer: its error, else its reason, else the part scored."""
    parts = {} if notes.extracted is None else shown_or(notes.extracted, {})
    scored = {place: f"Extracted: {value_text(part)}" for place, part in parts.items()}
    return scored | shown_or(notes.rationales, {}) | shown_or(notes.errors, {})


def arm_tables(
    board: BoardItems, arm: ArmAnswers, previews: Previews, measures: Sequence[str]
) -> Writing[ArmTables]:
    """Yield the files of one arm's tables. The explorer opens with the first of `measures`."""

    def table(cells: dict[str, Cells], first_bytes: int) -> Writing[Table]:
        return table_files(
            cells,
            board.board.n_items,
            _ARM_SHARD_BYTES,
            first_rows=PAGE_ROWS_LIVE,
            first_bytes=first_bytes // min(len(board.arms), FIRST_ARMS),
        )

    alike = board.first_alike(arm.arm).tolist()
    return ArmTables(
        (yield from table(previews.cells(), _FIRST_PREVIEW_BYTES)),
        (
            yield from table(
                {**figure_cells(arm, measures[:1]), "alike": alike}, _FIRST_FIGURE_BYTES
            )
        ),
        (yield from table(figure_cells(arm, measures[1:]), _FIRST_FIGURE_BYTES)),
    )


def figure_cells(arm: ArmAnswers, measures: Sequence[str]) -> dict[str, Cells]:
    scores = {name: arm.columns[name].cells() for name in measures if name in arm.columns}
    return {"scores": scores, **_standing(arm, measures)}


def _standing(arm: ArmAnswers, measures: Sequence[str]) -> dict[str, Cells]:
    """Return each item's figure, as the goal derives it from the scores, and its filter flags."""
    columns = {name: arm.columns[name] for name in measures if name in arm.columns}
    figures = {name: arm.figures(name) for name in columns}
    for name, own in figures.items():
        # A goal substitutes a high cost for a failed call, which is not this item's real cost.
        if arm.standings.board.scales[name].unit:
            own[columns[name].gaps.all(axis=1)] = np.nan
    return {
        # An item's figure is usually its only score, and is then not written twice.
        "figures": {
            name: [one if isfinite(one) else None for one in own.tolist()]
            for name, own in figures.items()
            if not np.array_equal(own[:, None], columns[name].values, equal_nan=True)
        },
        "flags": {name: _flags(arm, name) for name in columns},
    }


def item_measures(board: BoardItems, earlier: Iterable[BoardArm] = ()) -> list[str]:
    """Return the measures that give each item a figure of its own, with the primary first.

    A usage measure, such as cost, counts only if some value of it is known.
    """
    arms = [*(board.board.arms[name] for name in board.arms), *earlier]
    found = [
        name
        for name, scale in board.board.scales.items()
        if scale.scores_each_item
        and any(
            (column := arm.columns.get(scale.column)) and not (scale.unit and column.gaps.all())
            for arm in arms
        )
    ]
    return sorted(found, key=lambda name: name != board.standings.primary)


def answers_table(board: BoardItems, longest: int) -> Writing[Table]:
    """Yield the files of the table of whole answers, keyed by run.

    Goals that show the same runs share this table.
    """
    arms = sorted(board.arms.values(), key=lambda arm: arm.run)
    by_run = {arm.run: answer_cells(arm, board.n_named, longest) for arm in arms}
    return (yield from table_files(by_run, board.n_named, _ANSWER_SHARD_BYTES))


def answer_cells(arm: ArmAnswers, n_rows: int, longest: int) -> Cells:
    outputs, n_cells = arm.outputs, n_rows * arm.replicates
    values = WholeValues(n_cells, longest)
    return {
        "output": values.column("output", shown_or(outputs.outputs, [])),
        "transcript": values.column("transcript", shown_or(outputs.transcripts, {})),
        "error": values.column("error", outputs.failures),
        "error_detail": values.column("error_detail", shown_or(outputs.errors, {})),
        "artifacts": values.column("artifacts", shown_or(outputs.artifacts, {})),
        "usage": {name: padded(own, n_cells) for name, own in outputs.usage.items()},
        "cut": values.cut(),
    }


def scores_table(board: BoardItems, longest: int) -> Writing[Table]:
    """Yield the files of the table of each answer's scores and reasons, keyed by arm.

    The table also says what is withheld from a row.
    """
    n_rows = board.board.n_items
    measures = [name for name in item_measures(board) if not board.board.scales[name].unit]
    by_arm = {name: score_cells(arm, measures, longest) for name, arm in board.arms.items()}
    about = withheld_of(list(board.arms.values()), n_rows)
    return (yield from table_files(by_arm, n_rows, _SCORE_SHARD_BYTES, about=about))


def score_cells(arm: ArmAnswers, measures: Sequence[str], longest: int) -> Cells:
    values = WholeValues(arm.standings.board.n_items * arm.replicates, longest)
    return {
        "scores": {name: column.cells() for name, column in arm.scores.items()},
        "rationales": {
            name: values.column(f"rationales.{name}", shown_or(own.rationales, {}))
            for name, own in arm.notes.items()
        },
        "scorer_errors": {
            name: values.column(f"scorer_errors.{name}", shown_or(own.errors, {}))
            for name, own in arm.notes.items()
        },
        "extracted": {
            name: values.column(f"extracted.{name}", shown_or(own.extracted, {}))
            for name, own in arm.notes.items()
            if own.extracted is not None
        },
        "cut": values.cut(),
        "standing": _standing(arm, measures),
    }


def withheld_of(arms: Sequence[ArmAnswers], n_rows: int) -> object:
    """Return what is withheld from each arm's answers, for named rows and for unnamed rows."""
    return {
        kind: {arm.arm: withheld_in(arm.answer(row, 0)) for arm in arms}
        for kind, row in kinds_of_rows(n_rows)
    }


def _flags(arm: ArmAnswers, measure: str) -> list[int]:
    outcomes, column = arm.against_baseline(measure), arm.columns[measure]
    scale = arm.standings.board.scales[measure]
    holds = {
        "improvements": outcomes is not None and outcomes == WIN,
        "regressions": outcomes is not None and outcomes == LOSS,
        "errors": arm.lacks_score(measure),
        "failures": bool(scale.pass_fail or scale.draw)
        and (column.values == scale.worst_cell).any(axis=1),
        "mixed": arm.replicates_differ(measure),
        "graded": arm.is_graded,
        "unreached": ~arm.was_reached,
    }
    flags = np.zeros(len(column.values), dtype=int)
    for name, own in holds.items():
        flags += FLAGS[name] * np.asarray(own)
    return list(flags.tolist())
