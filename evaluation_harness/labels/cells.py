"""Keeps a label's list as it was written, in cases where the row's `labels` would lose a part.

Most measures read a list as several right answers, so `labels` has no repeats, and an empty list
means no label. A list of expected tool calls needs both repeats and empty lists, so they are kept
in the row's `cells`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pydantic import JsonValue

from evaluation_harness.store.hashing import digest_bytes
from evaluation_harness.store.rows import LabelRow
from evaluation_harness.store.stored import rows_to_bytes


def with_cells(row: LabelRow, cells: Sequence[JsonValue]) -> LabelRow:
    """Return the row with its original `cells` added, if its `labels` alone would lose a part.

    `cells` are those that the labels came from, one for each row of the table.
    """
    if len(cells) == 1:
        is_all_there = not isinstance(cells[0], list) or 0 < len(cells[0]) == len(row["labels"])
    else:
        is_all_there = len(cells) == len(row["labels"]) and list not in map(type, cells)
    return row if is_all_there or not cells else {**row, "cells": list(cells)}


def as_one_list(row: LabelRow) -> LabelRow:
    """Return the row with its whole list as one label. Several lists stay several labels."""
    cells = row.get("cells", row["labels"])
    is_whole = len(cells) == 1 or all(isinstance(cell, list) for cell in cells)
    return {**row, "labels": cells if is_whole else [cells]}


def labelled(rows: Iterable[LabelRow]) -> list[LabelRow]:
    """Return the rows that have a label, dropping those that hold only an empty list."""
    return [row for row in rows if row["labels"]]


def are_stored_as(rows: Sequence[LabelRow], sha256: str) -> bool:
    """Return whether a label set with this hash holds these rows.

    The forms that earlier releases stored, with fewer keys, are accepted too.
    """
    forms = [(rows, ()), (rows, ("run",)), (labelled(rows), ("run", "cells"))]
    earlier = (
        [{key: value for key, value in row.items() if key not in unknown} for row in own]
        for own, unknown in forms
    )
    return any(digest_bytes(rows_to_bytes(one)) == sha256 for one in earlier)
