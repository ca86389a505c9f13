"""What a dataset is like, counted only from what the guard showed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import JsonValue

from evaluation_harness.store.conditions import value_text
from evaluation_harness.text.graphemes import shortened
from evaluation_harness.views.privacy.columns import Items
from evaluation_harness.views.privacy.text import Guarded, Name, Shown

MOST_VALUES = 100
LONGEST_VALUE = 80


@dataclass(frozen=True)
class Histogram:
    counts: dict[str, int]
    """The commonest values, commonest first."""
    n_values: int
    n_items: int


@dataclass(frozen=True)
class Lengths:
    """Of the inputs, in characters."""

    least: int
    median: int
    p95: int
    most: int


@dataclass(frozen=True)
class Profile:
    dataset: Name
    lengths: Guarded[Lengths | None]
    labels: Guarded[Histogram]
    fields: dict[Name, Guarded[Histogram]]


def profile_of(items: Items) -> Profile:
    inputs, labels = items.inputs, items.labels
    return Profile(
        dataset=items.dataset,
        lengths=Shown(_lengths(inputs.value)) if isinstance(inputs, Shown) else inputs,
        labels=Shown(_histogram(map(label_text, filter(None, labels.value))))
        if isinstance(labels, Shown)
        else labels,
        fields={
            name: Shown(_histogram(map(value_text, column.value)))
            if isinstance(column, Shown)
            else column
            for name, column in items.fields.items()
        },
    )


def label_text(labels: list[JsonValue] | None) -> str:
    return " or ".join(map(value_text, labels or ()))


def _histogram(texts: Iterable[str]) -> Histogram:
    counts = Counter(shortened(text, LONGEST_VALUE) for text in texts)
    commonest = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:MOST_VALUES]
    return Histogram(dict(commonest), len(counts), counts.total())


def _lengths(inputs: list[JsonValue]) -> Lengths | None:
    lengths = sorted(len(value_text(one)) for one in inputs if one is not None)
    places = (round(share * (len(lengths) - 1)) for share in (0, 0.5, 0.95, 1))
    return Lengths(*(lengths[place] for place in places)) if lengths else None
