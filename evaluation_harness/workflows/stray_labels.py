"""Find imported labels that are probably typos, being neither a choice nor a known label."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import JsonValue

from evaluation_harness.datasets.items import labels_in
from evaluation_harness.extraction.grades import score_of
from evaluation_harness.labels.choices import PASS_FAIL, WIN_TIE_LOSS, known_labels
from evaluation_harness.labels.from_table import Imported
from evaluation_harness.labels.given import GivenLabel
from evaluation_harness.store.conditions import loosely, value_text
from evaluation_harness.store.content import read_entries
from evaluation_harness.store.measures import UNIT_RANGE
from evaluation_harness.store.project import Project


class Stray(NamedTuple):
    """An unexpected label, with its line and the labels that were expected."""

    line: int
    label: str
    expected: Sequence[str]
    expected_as: str
    """What to call `expected` in a sentence."""


def stray_labels(project: Project, imported: Imported) -> Iterator[Stray]:
    known = known_labels(project, imported.dataset, read_entries(project, imported.dataset))
    for one in imported.given:
        expected, name = _expected(one, known)
        for label in labels_in(one.label) if expected else ():
            is_free_grade = one.is_grade and not one.choices and _is_grade(label, expected)
            if value_text(label) not in expected and not is_free_grade:
                yield Stray(one.row.line, value_text(label), expected, name)


def _expected(one: GivenLabel, known: Sequence[str]) -> tuple[Sequence[str], str]:
    if one.choices:
        return one.choices, "the sheet's choices"
    if one.is_grade:
        return WIN_TIE_LOSS if one.is_comparison else PASS_FAIL, "the grades that evh reads"
    return known, "the known labels"


def _is_grade(label: JsonValue, words: Sequence[str]) -> bool:
    """Whether a label is a number, one of `words`, or another way to say pass or fail."""
    scores = (score_of(label, ends) for ends in (UNIT_RANGE, None))
    return loosely(value_text(label)) in words or any(score is not None for score in scores)
