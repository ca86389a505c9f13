"""Describe where a dataset came from, in words with links, for both pages and scripts' tables."""

from __future__ import annotations

from typing import Literal, NamedTuple

from evaluation_harness.views.listing import origin_of
from evaluation_harness.views.shapes import DatasetView


class Part(NamedTuple):
    """A piece of the description. `names` says what kind of thing the text links to, if any."""

    text: str
    names: Literal["dataset", "capture"] | None = None


def origin_parts(dataset: DatasetView) -> list[Part]:
    made = dataset.made_from
    parent = Part(made.parent or "", "dataset")
    if made.split:
        return [Part(f"the {made.split.side} side of "), parent]
    if made.capture:
        capture = [Part("capture "), Part(made.capture, "capture")]
        return [parent, Part(" and "), *capture] if made.parent else capture
    return [Part("a version of "), parent] if made.parent else [Part(origin_of(dataset))]
