"""Build the explorer's static rows for readers without scripts, from the scripts' own previews."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from math import isnan, nan
from typing import NamedTuple

from evaluation_harness.decisions.board import Gap
from evaluation_harness.views.goals.shapes import MeasureView
from evaluation_harness.views.items.answers import ArmAnswers
from evaluation_harness.views.items.wording import GAP_WORDS, passes, short_number, tally_words

from .. import paths
from ..answer_tables import Previews
from ..item_tables import ItemTables


class Score(NamedTuple):
    """A score as it is displayed: its kind, such as `pass` or `gap`, and its text."""

    kind: str
    words: str


class AnswerCell(NamedTuple):
    """An arm's answers to one item, in brief."""

    arm: str
    tally: Score | None
    """The summary of the scores over all replicates, if there are several."""
    replicates: list[tuple[Score, str | None, str | None]]
    """The first few replicates, each with its score, its text and a note."""
    n_more: int


class ExplorerRow(NamedTuple):
    name: str
    input: str | None
    label: str | None
    state: str
    """The URL fragment that opens the item."""
    answers: list[AnswerCell]

    def texts(self) -> list[str]:
        said = (f"{a or ''}{b or ''}" for one in self.answers for _, a, b in one.replicates)
        return [self.name + self.state, self.input or "", self.label or "", *said]


def explorer_rows(
    n_items: int,
    tables: ItemTables,
    arms: Sequence[tuple[ArmAnswers, Previews]],
    measure: MeasureView | None,
    source: MeasureView | None = None,
) -> list[ExplorerRow]:
    """Return a row for each item. If `measure` is a pass^k, `source` is its underlying measure."""
    cells = [_cells(arm, previews, measure, source) for arm, previews in arms]
    ids, inputs, labels = (
        tables.preview_columns.get(key, [None] * n_items) for key in ("item", "input", "label")
    )
    return [
        ExplorerRow(
            ids[at] or f"Row {at + 1}",
            inputs[at],
            labels[at],
            paths.item_state(ids[at], at + 1),
            answers,
        )
        for at, *answers in zip(range(n_items), *cells, strict=True)
    ]


def _cells(
    arm: ArmAnswers, previews: Previews, measure: MeasureView | None, source: MeasureView | None
) -> Iterator[AnswerCell]:
    n_items, step, shown = arm.standings.board.n_items, arm.replicates, previews.replicates
    column = arm.columns.get(measure.measure) if measure else None
    cells = column.cells() if column else [None] * (n_items * step)
    texts, notes = (own or [None] * (n_items * shown) for own in (previews.text, previews.note))
    figures = arm.figures(measure.measure).tolist() if measure else [nan] * n_items
    score = cache(lambda cell: _score(source or measure, [cell]))
    for row in range(n_items):
        own, said = cells[row * step : (row + 1) * step], slice(row * shown, (row + 1) * shown)
        replicates = list(zip(map(score, own), texts[said], notes[said], strict=False))
        tally = _score(source or measure, own, figures[row]) if step > 1 else None
        if measure and source and tally:
            figure = "missing" if isnan(figures[row]) else short_number(figures[row])
            tally = Score(tally.kind, f"{tally.words}; {measure.measure} {figure}")
        yield AnswerCell(arm.arm, tally, replicates, step - shown)


def _score(
    measure: MeasureView | None, cells: Sequence[float | Gap | None], figure: float = nan
) -> Score:
    """Format one replicate's score, or all of an item's scores together."""
    scores = [cell for cell in cells if cell is not None]
    if measure is None or not scores:
        return Score("gap", "not scored" if measure else "")
    numbers = [score for score in scores if not isinstance(score, str)]
    kind, sign = "value" if numbers else "gap", ""
    if numbers and measure.pass_fail:
        n = sum(passes(measure, one) for one in numbers)
        kind, sign = ("pass", "✓ ") if n == len(cells) else ("mixed", "◐ ") if n else ("fail", "✗ ")
    if len(scores) > 1:
        return Score(kind, sign + tally_words(measure, scores, figure))
    if isinstance(only := scores[0], str):
        return Score(kind, GAP_WORDS[only])
    return Score(kind, sign + kind if sign else short_number(only))
