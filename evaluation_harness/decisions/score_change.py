"""Find the items that an arm broke or fixed between two runs, for `evh diff` and the site."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from evaluation_harness.decisions.board import Board
from evaluation_harness.decisions.denominators import ranked
from evaluation_harness.decisions.metrics import LOSS, TIE, UNPAIRED, WIN, outcomes_of
from evaluation_harness.stats.law import Floats


@dataclass(frozen=True)
class ScoreChange:
    """The change in one measure from an earlier run to a later one, as a goal counts it."""

    before: Floats
    after: Floats
    """With `before`, each item's figure: its replicates' mean, with an unanswered one as worst."""
    differences: Floats
    """`after` minus `before`: 0 for a tie, and NaN where one of them is unknown."""
    broken: list[int]
    fixed: list[int]
    """With `broken`, the row numbers of the items that changed, largest change first."""
    n_unpaired: int
    """How many items count for the goal but lack a score in one of the runs."""


def score_change(
    board: Board, measure: str, before: str, after: str, others: Iterable[str]
) -> ScoreChange | None:
    """Compare two runs on the board, item by item.

    Return None if a run lacks scores or grades, or for ROC-AUC or a quantile, where no item wins by
    itself. `others` are the arms that the goal judges. They help to decide which items count, and
    what the worst score is where the measure has no range.
    """
    scale, pair = board.scales[measure], (before, after)
    columns = {name: found for name in (*pair, *others) if (found := board.column(name, measure))}
    if not scale.scores_each_item or not columns.keys() >= {*pair}:
        return None
    old, new = ranked(columns, scale, None, only=pair).values()
    if old.awaits_grades or new.awaits_grades:
        return None
    outcomes = outcomes_of(new, old)
    with np.errstate(invalid="ignore"):
        differences = np.select(
            [outcomes == UNPAIRED, outcomes == TIE], [np.nan, 0.0], new.points - old.points
        )
    order = np.argsort(-np.abs(differences), kind="stable")
    broken, fixed = (order[outcomes[order] == one].tolist() for one in (LOSS, WIN))
    n_unpaired = int(np.count_nonzero((outcomes == UNPAIRED) & (old.eligible | new.eligible)))
    return ScoreChange(old.points, new.points, differences, broken, fixed, n_unpaired)
