"""Read a dataset's items one at a time, and select items by their fields."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.store.conditions import has_value, parse_where
from evaluation_harness.text.spelling import suggest
from evaluation_harness.views.privacy.columns import Items
from evaluation_harness.views.privacy.text import Guarded, Name, Shown, Withheld, WithheldAs

T = TypeVar("T")


@dataclass(frozen=True)
class ItemView:
    item: Guarded[str]
    input: Guarded[JsonValue]
    fields: dict[Name, Guarded[JsonValue]]
    label: Guarded[JsonValue]
    """The gold label, or a list of labels if any of several is right."""
    note: Guarded[str | None]
    url: Guarded[str | None]


def item_view(items: Items, row: int) -> ItemView:
    labels = cell(items.labels, row, "raw_inputs")
    return ItemView(
        item=cell(items.ids, row, "hidden_item"),
        input=cell(items.inputs, row, "raw_inputs"),
        fields={name: cell(column, row, "raw_inputs") for name, column in items.fields.items()},
        label=Shown(_one_or_all(labels.value)) if isinstance(labels, Shown) else labels,
        note=cell(items.notes, row, "label_notes"),
        url=cell(items.urls, row, "raw_inputs"),
    )


def cell(column: Guarded[list[T]], row: int, reason: WithheldAs) -> Guarded[T]:
    """Return one row of a guarded column.

    A column ends with the last named item, so a row past its end is withheld for `reason`.
    """
    if isinstance(column, Withheld):
        return column
    return Shown(column.value[row]) if row < len(column.value) else Withheld(reason)


def field_values(fields: Mapping[str, Guarded[list[JsonValue]]], name: str) -> list[JsonValue]:
    """Return a field's values, to filter or group by.

    A withheld field is refused, because counts would reveal its values.
    """
    found = next(
        (
            field
            for field in (name, *fields)
            if field in fields and field.casefold() == name.casefold()
        ),
        None,
    )
    if found is None:
        raise EvhError(f"the dataset has no field `{name}`", suggest(name, fields))
    column = fields[found]
    if isinstance(column, Withheld):
        raise EvhError(
            f"the field `{found}` is private here ({column.category}), so it cannot be filtered "
            "or grouped on",
            "Use a public field, or ask where the project's private data may be shown.",
        )
    return column.value


def rows_where(items: Items, where: Sequence[str]) -> list[int]:
    """Return the rows of the items whose fields meet all of the `where` conditions."""
    rows = list(range(items.n_items))
    for name, wanted in parse_where(where).items():
        values = field_values(items.fields, name)
        rows = [row for row in rows if any(has_value(values[row], one) for one in wanted)]
    return rows


def _one_or_all(labels: list[JsonValue] | None) -> JsonValue:
    return labels[0] if labels and len(labels) == 1 else labels
