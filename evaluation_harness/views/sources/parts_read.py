"""Recompute the part of each output and label that a measure read, for display.

The parts are extracted again from the text that the guard let through. None is stored, so a part
can reveal no more than the whole that it is shown beside.
"""

from __future__ import annotations

from contextlib import suppress

from pydantic import JsonValue

from evaluation_harness.extraction.parts import expected_parts, part_to_score
from evaluation_harness.store.measures import Scored
from evaluation_harness.views.privacy.columns import Items, Outputs
from evaluation_harness.views.privacy.text import Guarded, Shown, Withheld
from evaluation_harness.views.privacy.wall import NOTICE


def extracted_from(outputs: Outputs, measure: Scored) -> Guarded[dict[int, JsonValue]]:
    """Return the part of each output that the measure scores, where there is one."""
    if isinstance(outputs.outputs, Withheld):
        return outputs.outputs
    parts: dict[int, JsonValue] = {}
    for place, output in enumerate(outputs.outputs.value):
        if place not in outputs.failures:
            with suppress(LookupError):
                parts[place] = output if output == NOTICE else part_to_score(output, measure)[1]
    return Shown(parts)


def expected_of(items: Items, measure: Scored) -> Guarded[list[list[JsonValue]]]:
    """Return the parts of each item's labels that the measure compares outputs with."""
    if isinstance(items.labels, Withheld):
        return items.labels
    labels, path = [own or [] for own in items.labels.value], measure.expected_path
    return Shown([list(expected_parts(own, path)) for own in labels] if path else labels)
