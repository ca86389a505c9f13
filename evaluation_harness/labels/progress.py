"""Reports how far a labeller got in a sheet that was drawn at random."""

from __future__ import annotations

from collections.abc import Collection

from evaluation_harness.store.sheets import SheetRecord
from evaluation_harness.text.phrasing import count


def how_far(
    record: SheetRecord, graded: Collection[tuple[str, str | None]]
) -> tuple[list[str], list[str]]:
    """Return sentences on the labeller's progress, and warnings about gaps.

    `graded` is as for `SheetRecord.reached`.
    """
    if record.draw is None:
        return [], []
    reached, n_drawn = set(record.reached(graded)), len(record.draw.items)
    part = "all" if len(reached) == n_drawn else f"the first {len(reached):,} of"
    said = f"The labeller reached {part} {count(n_drawn, 'drawn item')}."
    if n_after := sum(item not in reached for item, _ in graded):
        unit = "group" if record.draw.group_by else "item"
        said += f" The next {unit} has {count(n_after, 'label')}, and counts once it has them all."
    gaps = [
        place
        for place, row in enumerate(record.rows, 1)
        if row.item in reached and (row.item, row.output_sha256) not in graded
    ]
    if not gaps:
        return [said], []
    return [said], [
        f"There is no label in {count(len(gaps), 'row')} before that point, the first being row "
        f"{gaps[0]:,} as the sheet was handed out. Such gaps count as missing: fill them in, and "
        "import the sheet again under a new --set."
    ]
