"""Keeping a label's list as it was written, where its accepted labels alone would lose a part.

Most measures take a list for several right answers, so `labels` has no repeats, and an empty list
is no label. A list of expected tool calls needs both, and finds them in the row's `cells`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pydantic import JsonValue

from evaluation_harness.store.hashing import digest_bytes
from evaluation_harness.store.rows import LabelRow
from evaluation_harness.store.stored import rows_to_bytes


def with_cells(row: LabelRow, cells: Sequence[JsonValue]) -> LabelRow:
    """`cells` are those that the row's labels came from, one for each row of the table."""
    if len(cells) == 1:
        is_all_there = not isinstance(cells[0], list) or 0 < len(cells[0]) == len(row["labels"])
    else:
        is_all_there = len(cells) == len(row["labels"]) and list not in map(type, cells)
    return row if is_all_there or not cells else {**row, "cells": list(cells)}


def as_one_list(row: LabelRow) -> LabelRow:
    """The row with its list as one label. Several whole lists stay several labels."""
    cells = row.get("cells", row["labels"])
    is_whole = len(cells) == 1 or all(isinstance(cell, list) for cell in cells)
    return {**row, "labels": cells if is_whole else [cells]}


def labelled(rows: Iterable[LabelRow]) -> list[LabelRow]:
    """Without the rows that hold only an empty list."""
    return [row for row in rows if row["labels"]]


def are_stored_as(rows: Sequence[LabelRow], sha256: str) -> bool:
    """Whether a label set of this hash holds these rows. Earlier releases kept fewer keys."""
    forms = [(rows, ()), (rows, ("run",)), (labelled(rows), ("run", "cells"))]
    earlier = (
        [{key: value for key, value in row.items() if key not in unknown} for row in own]
        for own, unknown in forms
    )
    return any(digest_bytes(rows_to_bytes(one)) == sha256 for one in earlier)
