"""What a labeller is asked to do, before it is written as a sheet or as a page."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue


@dataclass(frozen=True)
class Question:
    """One thing to label: an item, or an output for it."""

    item: str
    input: JsonValue
    shown: Mapping[str, JsonValue] = field(default_factory=dict)
    """What else the labeller reads, by column, such as `output`."""
    carried: Mapping[str, str] = field(default_factory=dict)
    """What `label-import` needs back unchanged, by column. A page does not display it."""
    absent: Collection[str] = ()
    """The columns of `shown` that have nothing for this question. A page leaves them out."""


@dataclass(frozen=True)
class Task:
    """All its questions have the same columns."""

    dataset: str
    questions: Sequence[Question]
    choices: Sequence[str] = ()
    """Without any, the labeller types each label."""
    instructions: str = ""
    """Markdown."""
    is_random_order: bool = False
    """The labeller may stop at any point, but should leave no gap before it."""
