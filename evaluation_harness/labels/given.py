"""Interprets a row of a label table, using the record of the sheet that it came from."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from evaluation_harness.datasets.items import labels_in
from evaluation_harness.errors import EvhError
from evaluation_harness.labels.choices import WIN_TIE_LOSS, as_choice
from evaluation_harness.labels.returned_sheets import PlaceOnSheet
from evaluation_harness.labels.table_rows import TableRow
from evaluation_harness.store.conditions import value_text


@dataclass(frozen=True, slots=True, eq=False)
class GivenLabel:
    """A label that someone gave: a table's row, resolved to an item and a place on a sheet."""

    row: TableRow
    place: PlaceOnSheet | None
    """The row's place on a recorded sheet, if it came from one."""
    item: str
    label: JsonValue
    """The label. If it matches one of the sheet's choices, it is spelt as that choice."""

    @property
    def is_grade(self) -> bool:
        """Whether it grades an output, as opposed to labelling the item."""
        return bool(self.place.row.output_sha256 if self.place else self.row.arm)

    @property
    def is_comparison(self) -> bool:
        return bool(self.place.row.baseline_run if self.place else self.row.baseline)

    @property
    def choices(self) -> Sequence[str]:
        return self.place.sheet.record.choices if self.place else ()


def as_given(
    row: TableRow, place: PlaceOnSheet | None, known: Collection[str], file: str
) -> GivenLabel:
    """Resolve a table's row to its item and label, undoing a blind pair's swapped sides."""
    if place is None:
        return GivenLabel(row, None, row.item_among(known), row.label)
    record = place.sheet.record
    choice = as_choice(row.label, record.choices)
    if record.is_blind and place.row.baseline_run:
        if choice is None:
            problem, said = "this label is not win, tie or loss", value_text(row.label)[:200]
            raise EvhError(problem, "Correct it.", file=file, line=row.line, detail=said)
        if place.row.is_swapped:
            choice = WIN_TIE_LOSS[::-1][WIN_TIE_LOSS.index(choice)]
    return GivenLabel(row, place, place.row.item, row.label if choice is None else choice)


def refuse_second_grades(given: Sequence[GivenLabel], file: str) -> None:
    """Raise if two rows give different grades to the same output on a recorded sheet."""
    firsts: dict[tuple[str | None, ...], GivenLabel] = {}
    for one in given:
        if one.place and one.is_grade:
            row = one.place.row
            first = firsts.setdefault((row.item, row.output_sha256, row.baseline_run), one)
            if labels_in(first.label) != labels_in(one.label):
                raise EvhError(
                    f"this row grades the same output as line {first.row.line}, and differently",
                    "Keep one grade. If two people graded, import a set for each.",
                    file=file,
                    line=one.row.line,
                )
