"""Profile a dataset's input lengths, labels and fields, using only text that the guard showed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from pydantic import JsonValue

from evaluation_harness.store.conditions import value_text
from evaluation_harness.text.graphemes import shortened
from evaluation_harness.views.items.distribution import Compared, Values
from evaluation_harness.views.items.field_numbers import values_of
from evaluation_harness.views.privacy.columns import Items
from evaluation_harness.views.privacy.text import Guarded, Name, Shown, Withheld, shown_or
from evaluation_harness.views.shapes import FieldView

T = TypeVar("T")

MOST_VALUES = 100
LONGEST_VALUE = 80
_MOST_RARE_VALUES = 12


@dataclass(frozen=True)
class Histogram:
    """How many items have each value of a field or label, beside the parent dataset's counts."""

    counts: dict[str, int]
    """The counts of the most common values, most common first."""
    n_values: int
    n_items: int
    in_parent: dict[str, int] | None = None
    """How often the parent dataset has each of those values."""
    n_parent_items: int = 0
    n_only_in_parent: int = 0
    """The number of the parent's values that no item here has."""

    @property
    def are_mostly_unique(self) -> bool:
        return self.n_values > max(_MOST_RARE_VALUES, self.n_items / 2)


@dataclass(frozen=True)
class Lengths:
    """The quantiles of the inputs' lengths, in characters."""

    least: int
    median: int
    p95: int
    most: int


@dataclass(frozen=True)
class Profile:
    """The distributions of a dataset's input lengths, labels and fields."""

    dataset: Name
    lengths: Guarded[Lengths | None]
    labels: Guarded[Histogram]
    fields: dict[Name, Guarded[Histogram]]
    n_hidden: int
    """The number of items that `lengths` and `labels` leave out. Public fields do count them."""
    n_unlabelled: Guarded[int]
    length_distribution: Guarded[Compared]
    label_distribution: Guarded[Compared | None]
    field_distributions: dict[Name, Shown[Compared]]
    """A distribution for each public field that holds numbers or dates."""


def profile_of(
    items: Items, fields: Mapping[str, FieldView], parent: Items | None = None
) -> Profile:
    """Return a dataset's profile, with the parent's beside each part that the guard showed too."""
    inputs, labels = items.inputs, items.labels
    their_fields = (
        {n: c.value for n, c in parent.fields.items() if isinstance(c, Shown)} if parent else {}
    )
    own_labels, their_labels = label_texts(items), label_texts(parent) if parent else []
    their_lengths = _input_lengths(parent) if parent else None
    spreads = {
        name: _compared(column.value, their_fields.get(name, []), fields[name])
        for name, column in items.fields.items()
        if isinstance(column, Shown)
    }

    def of_labels(value: T) -> Guarded[T]:
        return labels if isinstance(labels, Withheld) else Shown(value)

    return Profile(
        dataset=items.dataset,
        lengths=Shown(_lengths(inputs.value)) if isinstance(inputs, Shown) else inputs,
        labels=of_labels(_histogram(own_labels, their_labels)),
        fields={
            name: Shown(_histogram(column.value, their_fields.get(name, [])))
            if isinstance(column, Shown)
            else column
            for name, column in items.fields.items()
        },
        n_hidden=items.n_items - len(items.ids.value),
        n_unlabelled=of_labels(len(items.ids.value) - len(own_labels)),
        length_distribution=Shown(_input_lengths(items).compared(their_lengths))
        if isinstance(inputs, Shown)
        else inputs,
        label_distribution=of_labels(_compared(own_labels, their_labels, None)),
        field_distributions={name: Shown(one) for name, one in spreads.items() if one},
    )


def label_text(labels: list[JsonValue] | None) -> str:
    return " or ".join(map(value_text, labels or ()))


def label_texts(items: Items) -> list[str]:
    return [label_text(labels) for labels in shown_or(items.labels, []) if labels]


def _compared(
    own: Sequence[JsonValue], theirs: Sequence[JsonValue], field: FieldView | None
) -> Compared | None:
    kind = field.type if field else "text"
    values = values_of(own, kind)
    return values.compared(values_of(theirs, kind)) if values else None


def _input_lengths(items: Items) -> Values:
    inputs = shown_or(items.inputs, [])
    lengths = [len(value_text(one)) for one in inputs if one is not None]
    unknown = {"no input": len(inputs) - len(lengths), "hidden": items.n_items - len(inputs)}
    return Values(np.array(lengths, dtype=np.float64), unknown)


def _histogram(own: Sequence[JsonValue], parents: Sequence[JsonValue]) -> Histogram:
    counts, theirs = Counter(map(value_text, own)), Counter(map(value_text, parents))
    commonest = sorted(counts, key=lambda text: (-counts[text], text))[:MOST_VALUES]
    names = dict(zip(_short_texts(commonest), commonest, strict=True))
    return Histogram(
        counts={short: counts[text] for short, text in names.items()},
        n_values=len(counts),
        n_items=len(own),
        in_parent={short: theirs[text] for short, text in names.items()} if theirs else None,
        n_parent_items=len(parents),
        n_only_in_parent=len(theirs.keys() - counts.keys()),
    )


def _short_texts(texts: Iterable[str]) -> Iterable[str]:
    """Shorten long values, and number those that then look alike so that they stay distinct."""
    seen = Counter[str]()
    for text in texts:
        seen[short := shortened(text, LONGEST_VALUE)] += 1
        yield short if seen[short] == 1 else f"{short} ({seen[short]})"


def _lengths(inputs: list[JsonValue]) -> Lengths | None:
    lengths = sorted(len(value_text(one)) for one in inputs if one is not None)
    places = (round(share * (len(lengths) - 1)) for share in (0, 0.5, 0.95, 1))
    return Lengths(*(lengths[place] for place in places)) if lengths else None
