"""Describes what a labeller is asked to do, before it is written as a sheet or as a page."""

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
    """The questions, choices and instructions for a labeller. All questions share their columns."""

    dataset: str
    questions: Sequence[Question]
    choices: Sequence[str] = ()
    """The labels to choose from. Without any, the labeller types each label."""
    instructions: str = ""
    """What the labeller is told to do, in Markdown."""
    is_random_order: bool = False
    """Whether the order is random, so the labeller may stop anywhere but should leave no gap."""
