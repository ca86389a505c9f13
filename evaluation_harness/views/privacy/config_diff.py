"""The types in which the guard returns a run's settings and prompts, and changes to them.

A copy stores exactly these.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from pydantic import JsonValue

from evaluation_harness.store.config_changes import Change
from evaluation_harness.views.privacy.text import Guarded, Name, Phrase, Shown

TextPart = Literal["prompts", "diff_lines"]


@dataclass(frozen=True)
class ConfigDiff:
    """The differences between the settings and prompts of two runs."""

    changed: Shown[list[str]]
    """The names of the changes. If those are withheld, only the kinds of thing that changed."""
    changes: Guarded[list[Change]]
    note: Phrase
    """A note on what is not known or why nothing is listed. It is empty if none is needed."""


@dataclass(frozen=True)
class RunConfig:
    """A run's settings and prompts, and how they differ from the arm's previous complete run."""

    run: Name
    system_config: Guarded[dict[str, JsonValue] | None]
    """The run's `settings`, `variables` and `prompts`, or None if they are unknown."""
    previous: Name | None
    since_previous: ConfigDiff | None
    left_out: list[TextPart] = field(default_factory=list)
    """The text that a site or a copy omits because it belongs to an older run."""
