"""How far a labeller got in a drawn sheet."""

import pytest

from evaluation_harness.store.sheets import RandomDraw, SheetRecord, SheetRow

# `d` is drawn, and has no row: no arm gave an output for it.
UNITS = [["a"], ["b", "c"], ["d"], ["e"], ["f"]]
ROWS = [("a", "1"), ("a", "2"), ("b", "1"), ("c", "1"), ("e", "1")]


@pytest.mark.parametrize(
    ("graded", "reached"),
    [
        ([], ""),
        ([("a", "other")], ""),
        (ROWS[:1], ""),
        (ROWS[:2], "a"),
        (ROWS[:3], "a"),
        (ROWS[3:4], "abcd"),
        (ROWS[4:], "abcdef"),
    ],
)
def test_the_unit_in_which_a_labeller_stopped_is_not_reached(graded, reached):
    record = SheetRecord(
        dataset="d",
        dataset_sha256="sha256:0",
        draw=RandomDraw(seed=1, size=6, group_by="g", units=UNITS),
        rows=[SheetRow(item=item, output_sha256=output) for item, output in ROWS],
    )
    assert "".join(record.reached(graded)) == reached
