"""Builds one item's rows on a sheet: for the item itself, for named arms' outputs, or blind."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pydantic import JsonValue

from evaluation_harness.labels.outputs import ArmOutputs
from evaluation_harness.labels.sheet import cell_text
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.sheets import SheetRow

OTHER_OUTPUT = "other_output"


class Row(NamedTuple):
    """One row of a sheet: what is recorded of it, and the columns that the labeller sees."""

    recorded: SheetRow
    shown: dict[str, JsonValue]


def named_rows(item: str, arms: Sequence[ArmOutputs], baseline: ArmOutputs | None) -> list[Row]:
    """Return a row for each arm that has an output for the item.

    With a baseline, an arm gets a row only if the baseline has an output that differs from its own.
    """
    rows = []
    for arm in (arm for arm in arms if item in arm.by_item):
        output = arm.by_item[item][0]
        # The run is named, so that a grade stays with this output whatever is run meanwhile.
        shown: dict[str, JsonValue] = {"arm": arm.name, "output": output}
        if baseline:
            theirs = baseline.by_item.get(item, [output])[0]
            if cell_text(theirs) == cell_text(output):
                continue
            shown |= {"baseline": baseline.name, "baseline_output": theirs}
        recorded = SheetRow(
            item=item,
            output_sha256=digest(output),
            runs=(arm.run.run,),
            baseline_run=baseline.run.run if baseline else None,
        )
        rows.append(Row(recorded, shown))
    return rows


def blind_rows(named: Sequence[Row], seed: int) -> list[Row]:
    """Make an item's named rows blind: list equal outputs once, and remove the arms' names.

    The order of the rows, and the sides of a pair, depend only on the outputs and the seed.
    """
    by_hash: dict[str, list[Row]] = {}
    for row in named:
        place = digest([seed, row.recorded.item, row.recorded.output_sha256])
        by_hash.setdefault(place, []).append(row)
    rows = []
    for place, alike in sorted(by_hash.items()):
        recorded, shown = alike[0]
        sides = [shown[column] for column in ("output", "baseline_output") if column in shown]
        is_swapped = len(sides) == 2 and int(place[-1], 16) % 2 == 1
        runs = tuple(sorted({run for row in alike for run in row.recorded.runs}))
        recorded = recorded.model_copy(update={"runs": runs, "is_swapped": is_swapped})
        rows.append(Row(recorded, in_columns(sides, is_swapped)))
    return rows


def in_columns(sides: Sequence[JsonValue], is_swapped: bool) -> dict[str, JsonValue]:
    """Put an output, and the baseline's if there is one, in the columns of a blind sheet."""
    return dict(zip(("output", OTHER_OUTPUT), sides[::-1] if is_swapped else sides, strict=False))


def arms_named_in(rows: Iterable[Row], arms: Iterable[str]) -> list[str]:
    """Return the first arm's name in each row that shows one, which may give its author away."""
    names = "|".join(map(re.escape, sorted(arms, key=lambda arm: (-len(arm), arm))))
    word = re.compile(rf"(?<!\w)(?:{names})(?!\w)", re.IGNORECASE)
    searched = (word.search("\n".join(map(cell_text, row.shown.values()))) for row in rows)
    return [found[0] for found in searched if found]
