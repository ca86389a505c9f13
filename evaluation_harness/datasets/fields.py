"""Finds items' fields by name, whatever their spelling, and converts them to their types."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from evaluation_harness.datasets.field_values import typed_value
from evaluation_harness.datasets.items import Item
from evaluation_harness.errors import EvhError
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.fieldsets import FieldSpec
from evaluation_harness.tables.header import column_key
from evaluation_harness.tables.marks import DecimalMarks
from evaluation_harness.text.spelling import suggest

_NUMBERS = ("number", "integer")


def field_names(items: Iterable[Item]) -> list[str]:
    return list(dict.fromkeys(name for item in items for name in item.fields))


def same_field(name: str, known: Collection[str]) -> str | None:
    """Return the field in `known` that `name` refers to, or None if there is no single match.

    Letter case and spacing are ignored, since they often change in a header between exports.
    """
    if name in known:
        return name
    alike = [other for other in known if column_key(other) == column_key(name)]
    # A field that was captured by its dotted path answers to its last part too.
    alike = alike or [other for other in known if other.endswith(f".{name}")]
    return alike[0] if len(alike) == 1 else None


def find_field(name: str, known: Collection[str], holder: str = "item") -> str:
    """Return the field like `same_field`, but raise if there is none."""
    if (found := same_field(name, known)) is None:
        raise EvhError(
            f"no {holder} has a field `{name}`",
            suggest(name, known) or f"These {holder}s have no fields at all.",
        )
    return found


def respelt(items: Sequence[Item], spellings: Collection[str]) -> Sequence[Item]:
    """Return the items with their fields renamed to the matching names in `spellings`."""
    present = field_names(items)
    renamed = {
        found: wanted
        for wanted in reversed(list(spellings))
        if (found := same_field(wanted, present)) is not None
        and (found == wanted or wanted not in present)
    }
    renamed = {old: new for old, new in renamed.items() if old != new}
    if not renamed:
        return items
    return [
        replace(item, fields={renamed.get(name, name): v for name, v in item.fields.items()})
        for item in items
    ]


def typed(
    items: Sequence[Item], specs: Mapping[str, FieldSpec], date_format: str | None
) -> Sequence[Item]:
    """Return the items with each declared field checked and converted to its type."""
    declared = {name: spec for name, spec in specs.items() if spec.type != "text"}
    if not declared:
        return items
    unfiled = DecimalMarks()
    if numbers := [name for name, spec in declared.items() if spec.type in _NUMBERS]:
        _learn_marks(items, numbers, unfiled)
    return [_typed(item, declared, item.marks or unfiled, date_format) for item in items]


def _learn_marks(items: Sequence[Item], numbers: Sequence[str], unfiled: DecimalMarks) -> None:
    """Let each file's `DecimalMarks` see all the file's numbers, before any is converted."""
    by_file: dict[DecimalMarks, list[Item]] = {}
    for item in items:
        by_file.setdefault(item.marks or unfiled, []).append(item)
    for marks, own in by_file.items():
        if sum(marks.see(item.fields.get(name)) for item in own for name in numbers):
            marks.see_other_columns(item.fields for item in own)


def _typed(
    item: Item, specs: Mapping[str, FieldSpec], marks: DecimalMarks, date_format: str | None
) -> Item:
    fields = dict(item.fields)
    for name, spec in specs.items():
        if name in fields:
            try:
                cell = marks.settled(fields[name]) if spec.type in _NUMBERS else fields[name]
                fields[name] = typed_value(cell, spec, date_format)
            except ValueError as error:
                problem = f"the field `{name}` does not hold a valid {spec.type}"
                raise item.error(problem, str(error), value_text(fields[name])) from None
    return replace(item, fields=fields)
