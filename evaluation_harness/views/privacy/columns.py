"""What the guard hands out: items, outputs and notes in columns. A copy stores exactly these."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from pydantic import JsonValue

from evaluation_harness.store.transcripts import Transcript
from evaluation_harness.views.privacy.text import SILVER_LABEL, Guarded, Name, Phrase, Shown


@dataclass(frozen=True)
class Items:
    """A dataset in columns. The named items come first, and only `fields` goes on past them."""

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
        """The items as the public sees them on a silver reference. Gold must not stand in."""
        return replace(self, labels=SILVER_LABEL, notes=SILVER_LABEL)


def _no_transcripts() -> Guarded[dict[int, Transcript]]:
    return Shown({})


@dataclass(frozen=True)
class Outputs:
    """A run's answers for the named items, by place: item 0's replicates, then item 1's."""

    run: Name
    replicates: int
    failures: dict[int, Phrase]
    outputs: Guarded[list[JsonValue]]
    artifacts: Guarded[dict[int, dict[str, JsonValue]]]
    errors: Guarded[dict[int, str]]
    transcripts: Guarded[dict[int, Transcript]] = field(default_factory=_no_transcripts)
    """A message that may not be shown is `{"role": …, "withheld": category}`, in its place."""
    usage: dict[Name, list[int | float | None]] = field(default_factory=dict)
    """Those of cost, latency, tokens, `turns` and `tool_call_count` that have some value."""


@dataclass(frozen=True)
class Notes:
    """What lies behind one measure's scores for a run, by the same places."""

    rationales: Guarded[dict[int, str]]
    errors: Guarded[dict[int, str]]
    extracted: Guarded[dict[int, JsonValue]] | None = None
    """Where the measure reads only a part of each output: that part, if it was found."""
    expected: Guarded[list[list[JsonValue]]] | None = None
    """Where it holds a part of an output or a label to the other: each named item's labels."""


@dataclass(frozen=True)
class Changes:
    """How a dataset's items differ from its parent's."""

    added: int
    removed: int
    changed: int
