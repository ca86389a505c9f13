"""Build the CSV downloads of the site's tables, with figures at full precision."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from evaluation_harness.decisions.metrics import Figure
from evaluation_harness.tables.writing import write_csv
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.history.shapes import History
from evaluation_harness.views.serial import to_json

_PARTS = ("", "_low", "_high", "_n_observed", "_n_eligible")


def listing_csv(views: Sequence[object], columns: str) -> bytes:
    return write_csv(columns.split(), ([one[c] for c in columns.split()] for one in to_json(views)))


def arms_csv(view: GoalView) -> bytes:
    rows = (
        [arm.arm, arm.rank, arm.ruled_out, *_figures(view, arm.figures), *_answer(view, arm.arm)]
        for arm in view.arms
    )
    columns = ["arm", "rank", "ruled_out", *_columns(view), "recommendation", "cautions"]
    columns.append("shortfall")
    return write_csv(columns, rows)


def slices_csv(view: GoalView) -> bytes:
    rows = (
        [one.field, one.value.value, arm.arm, *_figures(view, arm.figures)]
        for one in view.slices
        for arm in one.arms
    )
    return write_csv(["field", "value", "arm", *_columns(view)], chain(rows, _mapped_rows(view)))


def _mapped_rows(view: GoalView) -> Iterator[list[Any]]:
    """Yield the rows of the fields that have only primary figures, without intervals."""
    detailed, at = {one.field for one in view.slices}, list(view.measures).index(view.primary)
    before, after = [None] * len(_PARTS) * at, [None] * len(_PARTS) * (len(view.measures) - at - 1)
    for field in (one for one in view.slice_map if one.field not in detailed):
        for part in field.slices:
            for arm, figure in zip(field.arms, part.figures, strict=True):
                cells = [*before, figure, None, None, None, part.n_items, *after]
                yield [field.field, part.value.value, arm, *cells, part.n_unanswered.get(arm, 0)]


def history_csv(view: GoalView, history: History) -> bytes:
    about = ["arm", "run", "started_at", "commit", "dirty", "current", "change"]
    rows = (
        [*(to_json(getattr(run, key)) for key in about), *_figures(view, run.figures)]
        for run in history.runs
    )
    return write_csv([*about, *_columns(view)], rows)


def _answer(view: GoalView, arm: str) -> list[str | float | None]:
    if (found := view.recommendation) is None or found.arm != arm:
        return [None, None, None]
    return [found.evidence, " ".join(one.text for one in view.cautions), found.shortfall]


def _columns(view: GoalView) -> list[str]:
    return [*(name + part for name in view.measures for part in _PARTS), "n_unanswered"]


def _figures(view: GoalView, figures: dict[str, Figure]) -> list[Any]:
    cells: list[Any] = []
    for one in map(figures.get, view.measures):
        ends = one.interval if one and one.interval else (None, None)
        cells += [one.estimate, *ends, one.n_scored, one.n_eligible] if one else [None] * 5
    return [*cells, figures[view.primary].n_unanswered if view.primary in figures else None]
