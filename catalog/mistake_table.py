"""Build the table with which the explorer lists the items of a recommended arm's confusion."""

from __future__ import annotations

from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.items.board_items import BoardItems
from evaluation_harness.views.items.confusions import mistaken_rows
from evaluation_harness.views.privacy.text import shown_or

from .shards import Cells, Writing, table_files

_SHARD_BYTES = 100_000


def mistake_table(goal: GoalView, board: BoardItems) -> Writing[dict[str, str] | None]:
    """Yield the files of a table with a row for each confusion and its items.

    Return the arm and the table's name for the explorer's script, or None if there are no
    confusions.
    """
    if not (goal.recommendation and goal.confusions and goal.confusions.value.rows):
        return None
    arm = goal.recommendation.arm
    found = shown_or(mistaken_rows(goal, board.items, board.arms[arm]), None)
    assert found is not None
    cells: dict[str, Cells] = {
        "expected": [expected for expected, _ in found.rows],
        "answered": [answered for _, answered in found.rows],
        "rows": [{"rows": rows} for rows in found.rows.values()],
    }
    table = yield from table_files(cells, len(found.rows), _SHARD_BYTES)
    return {"arm": arm, "table": table.name}
