"""Read the ranked ids in a retriever's output, and the relevance grades in an item's labels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pydantic import JsonValue

from evaluation_harness.extraction.numerals import number_in
from evaluation_harness.measures.lists import LabelError, unpacked, unpacked_label
from evaluation_harness.scoring.compare import plain

# `static/explorer/ranking.js` marks a list's entries by the same keys.
_ID_KEYS = ("id", "_id", "doc_id")
_GRADE_KEYS = ("grade", "relevance", "score")
_HIGHEST_GRADE = 1e100


def ranked_ids(output: JsonValue) -> list[str | None] | None:
    """Return the output's ids in order without repeats, or None if the output is not a list.

    An entry that has no id is None in the list.
    """
    if not isinstance(entries := unpacked(output), list):
        return None
    places = {id_of(entry) or at: None for at, entry in enumerate(entries)}
    return [one if isinstance(one, str) else None for one in places]


def grades_in(labels: Sequence[JsonValue]) -> dict[str, float]:
    """Return the grade of each id that an item's labels name, or raise LabelError."""
    grades: dict[str, float] = {}
    for label in map(unpacked_label, labels):
        for member in label if isinstance(label, list) else [label]:
            for name, grade in _graded(member):
                if name is None:
                    raise LabelError(
                        "a label is not an id, a list of ids or an object of id to grade"
                    )
                if grades.setdefault(name, grade) != grade:
                    raise LabelError("the labels give one id two grades")
    return grades


def id_key(entry: JsonValue) -> str | None:
    """Return the key under which an object has its id, or None."""
    given = entry if isinstance(entry, dict) else {}
    return next((key for key in _ID_KEYS if given.get(key) is not None), None)


def id_of(entry: JsonValue) -> str | None:
    if isinstance(entry, dict) and (key := id_key(entry)):
        entry = entry[key]
    if isinstance(entry, bool) or not isinstance(entry, str | int | float):
        return None
    return plain(entry).strip() or None


def _graded(member: JsonValue) -> Iterator[tuple[str | None, float]]:
    if not isinstance(member, dict):
        yield id_of(member), 1.0
    elif member.keys().isdisjoint(_ID_KEYS):
        # In a column of objects, a table gives each row the other rows' keys as null.
        yield from ((id_of(k), _grade(given)) for k, given in member.items() if given is not None)
    elif key := next(filter(member.__contains__, _GRADE_KEYS), None):
        yield id_of(member), _grade(member[key])
    elif any(isinstance(member[key], int | float) for key in member.keys() - _ID_KEYS):
        raise LabelError("a label has an `id` and a number, but no `grade`")
    else:
        yield id_of(member), 1.0


def _grade(given: JsonValue) -> float:
    number = given if isinstance(given, int | float) else number_in(given)
    if number is None or not abs(number) < _HIGHEST_GRADE:
        raise LabelError("a label is an object of id to grade, but a grade is not a number")
    return float(number)
