"""Works out the choices for settling conflicts: as far as is known, the labellers' own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from evaluation_harness.labels.agreement import Overlap, grade_of
from evaluation_harness.labels.choices import PASS_FAIL, classes_in, known_labels
from evaluation_harness.labels.retyped import number_or_truth
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.names import id_fault
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry
from evaluation_harness.store.sheets import cited_records

_MOST_GRADES = 12


def recorded_choices(project: Project, dataset: Dataset, overlap: Overlap) -> tuple[str, ...]:
    """Return the choices of the recorded sheets on which the disputed labels were given."""
    votes = (vote for own in overlap.conflicts.values() for vote in own.values())
    records = cited_records(project, dataset, (row for vote in votes for row in vote.rows)).values()
    return tuple(dict.fromkeys(choice for record in records for choice in record.choices))


def item_choices(
    project: Project,
    dataset: Dataset,
    entries: Sequence[Entry],
    overlap: Overlap,
    recorded: Sequence[str],
) -> tuple[str, ...]:
    """Return the choices for settling conflicts over items' labels.

    They are the `recorded` choices, or else the classes in use and gold's. The disputed labels are
    added, so that any side can win.
    """
    if overlap.as_calls:
        return ()
    # An answer that several sets give to one item is one use of it.
    answers = ({v.answer: v.rows[0] for v in own.values()} for own in overlap.votes.values())
    choices = recorded or [
        *classes_in([row for own in answers for row in own.values()]),
        *known_labels(project, dataset, entries),
    ]
    votes = (vote for own in overlap.conflicts.values() for vote in own.values())
    labels = (one for vote in votes for one in vote.rows[0]["labels"])
    disputed = (value_text(one) for one in labels if not isinstance(one, dict | list))
    others = sorted(one for one in disputed if not id_fault(one))
    return tuple(dict.fromkeys([*choices, *others])) if choices else ()


def grade_spelling(overlap: Overlap, choices: Sequence[str]) -> dict[str, str]:
    """Map each grade in use to the one way in which the sheet spells it."""
    grades = {g for own in overlap.votes.values() for vote in own.values() for g in vote.answer}
    numbers = {grade: n for grade in grades if (n := number_or_truth(grade)) is not None}
    words = {grade: grade for grade in sorted(grades - numbers.keys())}
    if not choices and numbers.keys() <= {"1", "0"} and (numbers or not words):
        return {grade_of(word, overlap.passing): word for word in PASS_FAIL} | words
    in_order = {grade: grade for grade in sorted(numbers, key=numbers.__getitem__)} | words
    return in_order | {grade_of(choice, overlap.passing): choice for choice in choices}


def output_choices(spelling: Mapping[str, str], recorded: Sequence[str]) -> tuple[str, ...]:
    """Return the recorded choices, plus the other grades in use unless there are too many."""
    others = [grade for grade in spelling.values() if grade not in recorded]
    return (*recorded, *(others if len(others) <= _MOST_GRADES else ()))
