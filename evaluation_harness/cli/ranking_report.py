"""Format a retriever's ranked list for the terminal, with the relevant entries marked."""

from __future__ import annotations

from collections.abc import Mapping

from pydantic import JsonValue

from evaluation_harness.cli.outline import Lines, labelled, one_line
from evaluation_harness.extraction.parts import expected_parts
from evaluation_harness.measures.lists import LabelError, unpacked
from evaluation_harness.measures.ranked_ids import grades_in, id_key, id_of
from evaluation_harness.views.goals.shapes import MeasureView
from evaluation_harness.views.privacy.text import Guarded, Shown, Withheld

Grades = Mapping[str, float]


def grades_shown(label: Guarded[JsonValue], measure: MeasureView) -> Grades:
    """Return the relevance grade of each id in a label.

    The result is empty if the label, or the part of it that the measure reads, is not known.
    """
    if isinstance(label, Withheld) or label.value is None:
        return {}
    whole = unpacked(label.value)
    if isinstance(measure.config, Withheld) and id_key(whole):
        return {}
    path = measure.config.value.get("expected_path") if isinstance(measure.config, Shown) else None
    try:
        return grades_in(expected_parts([whole], str(path)) if path else [whole])
    except LabelError:
        return {}


def entries_in(output: Guarded[JsonValue]) -> list[JsonValue]:
    entries = unpacked(output.value) if isinstance(output, Shown) else None
    return entries if isinstance(entries, list) else []


def ranked_lines(entries: list[JsonValue], grades: Grades, depth: int) -> Lines:
    is_graded = any(grade > 0 and grade != 1 for grade in grades.values())
    seen: set[str | int] = set()
    for at, entry in enumerate(entries):
        name = id_of(entry)
        is_repeat, grade = name in seen, grades.get(name or "", 0)
        seen.add(name or at)
        mark = "✓" if grade > 0 and not is_repeat else " "
        said = " (repeat)" if is_repeat else f" (grade {grade:g})" * (is_graded and grade > 0)
        label = f"{'–' if is_repeat else len(seen):>2} {mark} {name or '(no id)'}{said}"
        if name and not (isinstance(entry, dict) and len(entry) > 1):
            yield "  " * depth + one_line(label)
        else:
            yield from labelled(f"{label}:", _beside_id(entry) if name else entry, depth)


def _beside_id(entry: JsonValue) -> JsonValue:
    assert isinstance(entry, dict)
    rest = {key: value for key, value in entry.items() if key != id_key(entry)}
    return rest["text"] if rest.keys() == {"text"} else rest
