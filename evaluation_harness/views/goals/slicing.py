"""Decide which of a dataset's fields make slices, and why each of the others does not."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

from evaluation_harness.store.conditions import value_text
from evaluation_harness.text.phrasing import count
from evaluation_harness.views.privacy.text import Guarded, Name, Shown, Withheld

MOST_VALUES = 200
_LONGEST_VALUE = 80
_FEW_VALUES = 24
_FEW_FIELDS = 8
# An interval takes a search, and a whole metric takes some 700 bytes of JSON.
_MOST_DETAILED_FIGURES = 3000

WhyUnsliced = Literal["private", "withheld", "one_value", "many_values", "long_values", "traceable"]
Remedy = Literal["public_field", "egress", "field_set"]
"""The way to publish a field: mark it public, allow inputs, or else give it another type."""


@dataclass(frozen=True)
class Slicing:
    """The division of a board's rows by the values of one field."""

    field: Name
    values: Shown[list[str]]
    codes: list[int]
    """For each row of the board, the index of its value in `values`."""


@dataclass(frozen=True)
class Unsliced:
    """A field that makes no slices, with the reason."""

    field: Name
    why: WhyUnsliced
    n_values: int | None = None
    remedy: Remedy | None = None

    @property
    def in_words(self) -> str:
        return {
            "private": "is private",
            "withheld": "holds text that is withheld",
            "one_value": "is the same for every item",
            "many_values": f"has {count(self.n_values or 0, 'value')}, too many to compare",
            "long_values": f"holds text of over {_LONGEST_VALUE} characters",
            "traceable": "could trace withheld scores to their items",
        }[self.why]


def slicings_of(
    fields: Mapping[str, Guarded[list[JsonValue]]],
    remedy_for: Callable[[str], Remedy],
    *,
    is_traceable: bool,
) -> tuple[list[Slicing], list[Unsliced]]:
    """Sort the fields into those that make slices and those that do not.

    `is_traceable` says that the rows' scores reveal withheld text. A field with many values, or
    many fields together, would then identify each row's item.
    """
    sliced: list[Slicing] = []
    unsliced = []
    for field, column in fields.items():
        if isinstance(column, Withheld):
            kept: WhyUnsliced = "private" if column.category == "private_field" else "withheld"
            unsliced.append(Unsliced(field, kept, remedy=remedy_for(field)))
            continue
        texts = list(map(value_text, column.value))
        values = sorted(set(texts))
        why = _fault(values, len(texts))
        if is_traceable and (len(values) > _FEW_VALUES or len(sliced) >= _FEW_FIELDS):
            why = why or "traceable"
        if why:
            unsliced.append(Unsliced(field, why, len(values)))
        else:
            codes = {value: code for code, value in enumerate(values)}
            sliced.append(Slicing(field, Shown(values), [codes[text] for text in texts]))
    return sliced, unsliced


def detailed(slicings: Sequence[Slicing], n_arms: int) -> list[Slicing]:
    """Choose the slicings that get every measure and an interval.

    These are the first few small ones, and as many others as the budget of figures allows.
    """
    small = [one for one in slicings if len(one.values.value) <= _FEW_VALUES][:_FEW_FIELDS]
    kept = {one.field for one in small}
    room = _MOST_DETAILED_FIGURES - n_arms * sum(len(one.values.value) for one in small)
    for one in slicings:
        if one.field not in kept and (size := n_arms * len(one.values.value)) <= room:
            kept.add(one.field)
            room -= size
    return [one for one in slicings if one.field in kept]


def _fault(values: list[str], n_items: int) -> WhyUnsliced | None:
    if len(values) < 2:
        return "one_value"
    if len(values) > max(min(_FEW_VALUES, n_items - 1), min(MOST_VALUES, n_items // 2)):
        return "many_values"
    return "long_values" if max(map(len, values)) > _LONGEST_VALUE else None
