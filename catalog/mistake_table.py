"""The table by which the explorer opens the items of one of the recommended arm's confusions."""

from __future__ import annotations

from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.items.board_items import BoardItems
from evaluation_harness.views.items.confusions import mistaken_rows
from evaluation_harness.views.privacy.text import shown_or

from .shards import Cells, Writing, table_files

_SHARD_BYTES = 100_000


def mistake_table(goal: GoalView, board: BoardItems) -> Writing[dict[str, str] | None]:
    """A row for each confusion, with its items. Returns what the explorer's script is told."""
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
