"""What a page of items says that it may not show."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from evaluation_harness.views.privacy.columns import Items
from evaluation_harness.views.privacy.text import Shown, Withheld, WithheldAs


@dataclass(frozen=True)
class Withholding:
    categories: list[WithheldAs]
    text_fields: list[str]
    """Those kept back only because some items are hidden, while the others' inputs are shown."""


def withholding_of(items: Items, answers: Iterable[object] = ()) -> Withholding:
    as_input = [name for name, own in items.fields.items() if own == Withheld("raw_inputs")]
    text_fields = as_input if isinstance(items.inputs, Shown) else []
    fields = (own for name, own in items.fields.items() if name not in text_fields)
    parts = [items.inputs, items.labels, *fields, *answers]
    categories = sorted({part.category for part in parts if isinstance(part, Withheld)})
    return Withholding(categories, text_fields)
