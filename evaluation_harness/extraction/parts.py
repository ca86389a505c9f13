"""Select the part of an output, and of its labels, that a measure scores."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress

from pydantic import JsonValue

from evaluation_harness.dotted import at_path
from evaluation_harness.extraction.json_in_text import json_in
from evaluation_harness.reasoning import reasoning_and_answer
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.measures import ByPattern, Extract, Scored
from evaluation_harness.tables.cells import parsed

_SOUGHT = {"json": "JSON", "number": "number", "choice": "single choice"}


class NothingFoundError(LookupError):
    """Raised when an output lacks the part to score. Its message quotes no data."""


def part_to_score(output: JsonValue, measure: Scored) -> tuple[str | None, JsonValue]:
    """Return an output's reasoning, and its answer after `extract` and `output_path`."""
    reasoning, answer = reasoning_and_answer(output)
    if measure.extract:
        try:
            answer = _extracted(answer, measure.extract)
        except LookupError:
            sought = _SOUGHT[measure.extract] if isinstance(measure.extract, str) else "match"
            raise NothingFoundError(f"`extract` found no {sought} in the output") from None
    if not measure.output_path:
        return reasoning, answer
    try:
        inner, part = reasoning_and_answer(at_path(parsed(answer), measure.output_path))
    except LookupError:
        raise NothingFoundError(_why_nothing_at(measure.output_path, answer)) from None
    return reasoning if inner is None else inner, part


def expected_parts(labels: Iterable[JsonValue], path: str) -> tuple[JsonValue, ...]:
    """Return the value at `expected_path` in each of an item's labels that has one."""
    parts = []
    for label in labels:
        with suppress(LookupError):
            parts.append(at_path(parsed(label), path))
    return tuple(parts)


def members_of(parts: Iterable[JsonValue]) -> list[JsonValue]:
    """Flatten `expected_parts` into right answers. Each member of a non-empty list is one."""
    return [one for part in parts for one in (part if part and isinstance(part, list) else [part])]


def _why_nothing_at(path: str, answer: JsonValue) -> str:
    said = "the output has nothing at `output_path`"
    with suppress(LookupError):
        at_path(_extracted(answer, "json"), path)
        return f"{said}, which setting `extract` to `json` would mend"
    return said


def _extracted(answer: JsonValue, extract: Extract) -> JsonValue:
    if answer is None:
        raise LookupError
    text = value_text(answer)
    if isinstance(extract, ByPattern):
        return _matched(text, extract.regex)
    if extract == "json":
        return json_in(answer) if isinstance(answer, str) else answer
    # Imported late, since compiling their patterns would slow the start of every command.
    from evaluation_harness.extraction.choices import choice_in
    from evaluation_harness.extraction.final_number import final_number

    return choice_in(text) if extract == "choice" else final_number(text)


def _matched(text: str, pattern: str) -> str:
    """Return the first match's first group that took part, or the match if it has no groups."""
    found = re.search(pattern, text)
    for group in (found.groups() or [found[0]]) if found else ():
        if group is not None:
            return group
    raise LookupError
