"""What is said about labels, by the dataset commands and the label commands alike."""

from __future__ import annotations

from collections.abc import Sequence

from evaluation_harness.cli.main import is_public
from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.store.conditions import near_spellings, value_text
from evaluation_harness.store.rows import LabelRow
from evaluation_harness.tables.cells import is_sheet_error
from evaluation_harness.text.phrasing import count, listed

_MOST_QUOTED = 10


def report_conflicts(conflicts: Sequence[Sequence[LabelRow]]) -> None:
    if not conflicts:
        return
    say(f"{count(len(conflicts), 'conflict')} between label sets. In each, the first set won.")
    if is_public():
        return
    for offers in conflicts[:_MOST_QUOTED]:
        said = (f"{r['set']} says {' or '.join(map(value_text, r['labels']))[:60]}" for r in offers)
        say(f"  {offers[0]['item']}: {'; '.join(said)}")
    if len(conflicts) > _MOST_QUOTED:
        say(f"  … and {len(conflicts) - _MOST_QUOTED:,} more.")


def warn_of_slips(rows: Sequence[LabelRow]) -> None:
    if number := sum(not row["labels"] for row in rows):
        warn(
            f"The label of {count(number, 'item')} is an empty list. To `tool_calls` that means "
            "no call, and to other measures no label."
        )
    labels = [label for row in rows for label in row["labels"] if isinstance(label, str)]
    if variants := near_spellings(labels):
        quoted = "" if is_public() else f", such as {listed(map(repr, variants[0]))}"
        warn(
            f"Some labels differ only by letter case or spacing{quoted}. They are kept as they are."
        )
    if number := sum(map(is_sheet_error, labels)):
        warn(f"Kept {count(number, 'label')} that a spreadsheet wrote as an error, such as #N/A.")
