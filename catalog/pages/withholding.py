"""Work out what is withheld from a page of items, so that the page can say so."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from evaluation_harness.views.privacy.columns import Items
from evaluation_harness.views.privacy.text import Shown, Withheld, WithheldAs


@dataclass(frozen=True)
class Withholding:
    """The categories of text and the fields that are withheld from a page."""

    categories: list[WithheldAs]
    text_fields: list[str]
    """The fields withheld only because some items are hidden, while the others' inputs are shown.
    """


def withholding_of(items: Items, answers: Iterable[object] = ()) -> Withholding:
    as_input = [name for name, own in items.fields.items() if own == Withheld("raw_inputs")]
    text_fields = as_input if isinstance(items.inputs, Shown) else []
    fields = (own for name, own in items.fields.items() if name not in text_fields)
    parts = [items.inputs, items.labels, *fields, *answers]
    categories = sorted({part.category for part in parts if isinstance(part, Withheld)})
    return Withholding(categories, text_fields)
