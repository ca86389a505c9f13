"""Build the table behind a macro F1: one arm's precision, recall and F1 for each class."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evaluation_harness.decisions.board import CODE
from evaluation_harness.decisions.sample import Sample
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.text.graphemes import shortened
from evaluation_harness.text.phrasing import count
from evaluation_harness.views.goals.shapes import MeasureView
from evaluation_harness.views.privacy.text import Guarded, Shown, Withheld

MOST_CLASSES = 100
_LONGEST_LABEL = 80


@dataclass(frozen=True)
class ClassRow:
    label: str
    precision: float | None
    """The class's precision, or None if no answer gave this class."""
    recall: float
    f1: float
    support: int
    """The number of items of this class."""

    def texts(self, measure: MeasureView) -> list[str]:
        """Return the F1, precision, recall and support, formatted for a table."""
        precision = "not given" if self.precision is None else measure.show(self.precision)
        return [measure.show(self.f1), precision, measure.show(self.recall), f"{self.support:,}"]


@dataclass(frozen=True)
class ClassTable:
    rows: list[ClassRow]
    """At most `MOST_CLASSES` classes, lowest F1 first."""
    n_classes: int
    n_unanswered: int
    """The number of items whose missing answer counts against another class's precision."""
    n_several_labels: int
    """The number of items that are left out for having several accepted labels."""

    def notes(self, n_shown: int) -> list[str]:
        """Return the notes that must be shown with the table's first `n_shown` rows."""
        notes = {
            f"The {n_shown:,} with the lowest F1, of {count(self.n_classes, 'class', 'classes')}. "
            "The figure averages them all.": n_shown < self.n_classes,
            f"For {count(self.n_unanswered, 'unanswered item')}, the arm is taken to have named "
            "the wrong class that costs it most.": self.n_unanswered,
            f"Left out: {count(self.n_several_labels, 'item')} with several accepted labels.": (
                self.n_several_labels
            ),
        }
        return [note for note, applies in notes.items() if applies]


def class_tables(
    standings: Standings, arm: str, names: Mapping[str, Guarded[list[str]]]
) -> dict[str, Guarded[ClassTable]]:
    """Return an arm's class table for each measure, counted as its headline figure is.

    `names` gives each measure's class names.
    """
    tables: dict[str, Guarded[ClassTable]] = {}
    for measure, own in names.items():
        sample = standings.counted(arm, measure)
        if sample and sample.estimate is not None:
            tables[measure] = own if isinstance(own, Withheld) else Shown(_table(sample, own.value))
    return tables


def _table(sample: Sample, names: list[str]) -> ClassTable:
    assert sample.classes is not None
    found = sample.classes.macro_f1()
    counts, f1 = found.counts, found.counts.f1
    rows = [
        ClassRow(
            label=shortened(names[found.classes[at]], _LONGEST_LABEL),
            precision=float(counts.right[at] / counts.given[at]) if counts.given[at] else None,
            recall=float(counts.right[at] / max(counts.true[at], 1)),
            f1=float(f1[at]),
            support=int(found.n_items[at]),
        )
        for at in np.argsort(f1, kind="stable")[:MOST_CLASSES]
    ]
    n_unanswered = 0 if sample.unanswered is None else int(np.count_nonzero(sample.unanswered))
    n_several = int(np.count_nonzero(sample.gaps == CODE["not_applicable"]))
    return ClassTable(rows, len(found.classes), n_unanswered, n_several)
