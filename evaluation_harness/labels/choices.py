"""Works out the labels that a labeller may choose from, and which choice a cell means."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.labels.retyped import number_or_truth
from evaluation_harness.store.conditions import loosely, value_text
from evaluation_harness.store.content import read_label_rows
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.labels import find_gold
from evaluation_harness.store.names import id_fault
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry, LabelRow

PASS_FAIL = ("pass", "fail")
WIN_TIE_LOSS = ("win", "tie", "loss")

_SURELY_CLASSES = 5
_MOST_NUMBERS = 12
_MOST_CLASSES = 200


def known_labels(project: Project, dataset: Dataset, entries: Sequence[Entry]) -> tuple[str, ...]:
    """Return gold's labels if they are classes, or () for free text, quantities and lists."""
    try:
        gold = find_gold(project, dataset)
        rows = read_label_rows(project, gold, entries) if gold else []
    except EvhError:  # After a merge, new labels may be what settles gold.
        return ()
    return classes_in(rows)


def classes_in(rows: Sequence[LabelRow]) -> tuple[str, ...]:
    """Return the rows' distinct labels in order, or () if they do not look like classes."""
    labels = [label for row in rows for label in row["labels"]]
    if len(labels) > 1.5 * len(rows) or any(isinstance(one, dict | list) for one in labels):
        return ()
    uses = Counter(map(value_text, labels))
    are_numbers = all(number_or_truth(one) is not None for one in uses)
    if not 1 < len(uses) <= (_MOST_NUMBERS if are_numbers else _MOST_CLASSES):
        return ()
    # Classes recur. Where many labels occur once, the next item's is likely to be a new one too.
    recur = 3 * sum(n == 1 for n in uses.values()) <= len(labels)
    if any(map(id_fault, uses)) or not (recur or len(uses) <= _SURELY_CLASSES):
        return ()
    return tuple(sorted(uses, key=lambda one: (number_or_truth(one) if are_numbers else 0, one)))


def as_choice(label: JsonValue, choices: Sequence[str]) -> str | None:
    """Return the one choice that a label matches, or None.

    Letter case, spacing, a final full stop and a spreadsheet's reformatting are ignored.
    """
    text = value_text(label)
    if text in choices:
        return text
    alike = [one for one in choices if loosely(one) in (loosely(text), loosely(text).rstrip("."))]
    if not alike and (value := number_or_truth(text)) is not None:
        alike = [one for one in choices if number_or_truth(one) == value]
    return alike[0] if len(alike) == 1 else None
