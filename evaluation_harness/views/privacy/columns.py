"""The types in which the guard returns items, outputs and notes, column by column.

A copy stores exactly these.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from pydantic import JsonValue

from evaluation_harness.store.transcripts import Transcript
from evaluation_harness.views.privacy.text import SILVER_LABEL, Guarded, Name, Phrase, Shown


@dataclass(frozen=True)
class Items:
    """A dataset's items, in columns.

    The columns cover only the named items, whose ids this audience may see. `fields` alone
    continues past them with the unnamed items.
    """

    dataset: Name
    n_items: int
    materialized: bool
    ids: Shown[list[str]]
    inputs: Guarded[list[JsonValue]]
    labels: Guarded[list[list[JsonValue] | None]]
    notes: Guarded[list[str | None]]
    urls: Guarded[list[str | None]]
    fields: dict[Name, Guarded[list[JsonValue]]]

    def without_silver_labels(self) -> Items:
        """Return the items as the public sees them on a silver reference.

        Labels and notes are withheld, because the gold ones must not stand in for them.
        """
        return replace(self, labels=SILVER_LABEL, notes=SILVER_LABEL)


def _no_transcripts() -> Guarded[dict[int, Transcript]]:
    return Shown({})


@dataclass(frozen=True)
class Outputs:
    """A run's answers for the named items.

    They are indexed by place: item 0's replicates come first, then item 1's, and so on.
    """

    run: Name
    replicates: int
    failures: dict[int, Phrase]
    outputs: Guarded[list[JsonValue]]
    artifacts: Guarded[dict[int, dict[str, JsonValue]]]
    errors: Guarded[dict[int, str]]
    transcripts: Guarded[dict[int, Transcript]] = field(default_factory=_no_transcripts)
    """The transcripts. A withheld message is replaced by `{"role": …, "withheld": category}`."""
    usage: dict[Name, list[int | float | None]] = field(default_factory=dict)
    """A column for each of cost, latency, tokens, `turns` and `tool_call_count` that has values."""


@dataclass(frozen=True)
class Notes:
    """The explanations of one measure's scores for a run, indexed by place as in `Outputs`."""

    rationales: Guarded[dict[int, str]]
    errors: Guarded[dict[int, str]]
    extracted: Guarded[dict[int, JsonValue]] | None = None
    """The part of each output that was scored, where found, if the measure reads only a part."""
    expected: Guarded[list[list[JsonValue]]] | None = None
    """Each named item's labels as compared, if the measure compares parts of outputs or labels."""


@dataclass(frozen=True)
class Changes:
    """How a dataset's items differ from its parent's."""

    added: int
    removed: int
    changed: int
