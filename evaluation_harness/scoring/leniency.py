"""Detect a measure that fails right answers for their form, and suggest a setting to fix it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from evaluation_harness.extraction.parts import part_to_score
from evaluation_harness.scoring.grading import Grader
from evaluation_harness.scoring.measure import OutputMeasure, Settings
from evaluation_harness.scoring.scorer import Grade, cell_of
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.tables.cells import parsed

_FEWEST = 2
_LEAST_SHARE_OF_FAILURES = 0.1
_TRIED_OUTPUTS = 60
_TRIED_KEYS = 12


class Hint(NamedTuple):
    """A suggested change to a measure's settings, and how many failures it would turn to passes."""

    settings: Settings
    """The settings to add. An `output_path` here is a key of the outputs, and so counts as data."""
    n_passed: int
    """How many of the outputs that fail today would pass."""
    first_item: str


def lenient_hint(grader: Grader, rows: Sequence[OutputRow], grades: Sequence[Grade]) -> Hint | None:
    """Return the setting that would pass the most failed outputs, or None if none helps enough.

    Each setting is tried on a few failures, and only the best is tried on all of the outputs.
    """
    measure = grader.measure
    if not isinstance(measure, OutputMeasure) or measure.better == "lower":
        return None
    if not (offered := measure.lenient_settings()):
        return None
    failed = [row for row, grade in zip(rows, grades, strict=True) if cell_of(grade) == 0]
    # An output that is another item's label was a choice, and not a slip of form.
    labels = {label for own in grader.labels.values() for label in own if isinstance(label, str)}
    failed = [row for row in failed if value_text(row.get("output")) not in labels]
    if len(failed) < _FEWEST:
        return None
    tried = failed[:: -(-len(failed) // _TRIED_OUTPUTS)]
    offered = [one for one in offered if not any(getattr(measure, key) for key in one)]
    offered += _keys_to_pick(measure, tried)
    gains = [len(_passing(grader, measure, one, tried)) for one in offered]
    if not any(gains):
        return None
    best = offered[gains.index(max(gains))]
    mended = _passing(grader, measure, best, failed)
    is_many = len(mended) >= max(_FEWEST, _LEAST_SHARE_OF_FAILURES * len(failed))
    if is_many and len(_passing(grader, measure, best, rows)) > sum(map(_passes, grades)):
        return Hint(best, len(mended), mended[0]["item"])
    return None


def _passes(grade: Grade) -> bool:
    return isinstance(cell := cell_of(grade), float) and cell > 0


def _passing(
    grader: Grader, measure: OutputMeasure, settings: Settings, rows: Sequence[OutputRow]
) -> list[OutputRow]:
    lenient = measure.model_copy(update=settings)
    grades = replace(grader, measure=lenient, scorer=lenient.scorer(grader.items.project)).grade(
        rows
    )
    return [row for row, grade in zip(rows, grades, strict=True) if _passes(grade)]


def _keys_to_pick(measure: OutputMeasure, rows: Sequence[OutputRow]) -> Iterator[Settings]:
    """Yield an `output_path` to try for each key of the outputs, where those are objects."""
    if measure.output_path or measure.extract not in (None, "json"):
        return
    as_json, keys = measure.model_copy(update={"extract": "json"}), dict[str, None]()
    needs_extract = False
    for row in rows if measure.may_read_reference else ():
        with suppress(LookupError):
            if isinstance(found := part_to_score(row["output"], as_json)[1], dict):
                keys |= dict.fromkeys(found)
                needs_extract |= parsed(part_to_score(row["output"], measure)[1]) != found
    for key in list(keys)[:_TRIED_KEYS]:
        yield {"extract": "json", "output_path": key} if needs_extract else {"output_path": key}
