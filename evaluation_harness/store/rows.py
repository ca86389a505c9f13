"""The row types of the stored JSON Lines files: items, labels, outputs and score notes.

All of them hold text, so the privacy guard must decide what may be shown.
"""

from __future__ import annotations

from typing import Literal, NotRequired, TypedDict

from pydantic import JsonValue

ItemStatus = Literal["OK", "ERROR", "TIMEOUT", "ABSENT"]


class ItemOrigin(TypedDict, total=False):
    """Where an item came from: a capture's record, or a URL."""

    capture: str
    record: str
    created_at: str
    url: str
    url_sha256: str
    """For a dataset made from URLs: the hash that pins the bytes at `url`."""


class Entry(TypedDict):
    """An item in `datasets/<D>.items.jsonl`: everything but its input."""

    item: str
    sha256: str | None
    """The hash of the input's canonical JSON; None if the input is unknown."""
    fields: dict[str, JsonValue]
    origin: NotRequired[ItemOrigin]


class LabelRow(TypedDict):
    """One row of a label set or a reference: an item's labels, or a grade of one output."""

    item: str
    sha256: str | None
    """The item's hash when it was labelled. The label applies while that hash is unchanged."""
    labels: list[JsonValue]
    """The acceptable answers. Any one of them is right."""
    cells: NotRequired[list[JsonValue]]
    """The table's original cells, kept if `labels` loses a part of them. See `labels/cells.py`."""
    note: NotRequired[str]
    arm: NotRequired[str]
    """The arm whose output this row grades, if it grades an output and not the item.

    If the run that gave the output was already gone when the row was stored, this is the run's id.
    """
    output_sha256: NotRequired[str]
    """The hash of the output that was graded."""
    run: NotRequired[str]
    """The run that gave that output, if the table named one."""
    baseline_run: NotRequired[str]
    """For a comparison: the run whose output for this item the graded one was compared with."""
    sheet: NotRequired[str]
    """The id of the recorded sheet that the row came back on. See `store/sheets.py`."""
    set: NotRequired[str]
    """In a reference: the label set that the row came from."""


class BadTranscript(TypedDict):
    """A value that an arm gave as its transcript, and that could not be read as one."""

    reason: str
    """Why it could not be read. This is public, so it quotes no data."""
    given: NotRequired[JsonValue]
    """The value itself. It is kept because it was paid for, and is never published."""


class OutputRow(TypedDict):
    """The result of one call of an arm: one replicate of one item."""

    item: str
    replicate: int
    status: ItemStatus
    output: NotRequired[JsonValue]
    artifacts: NotRequired[dict[str, JsonValue]]
    transcript: NotRequired[list[dict[str, JsonValue]]]
    """The conversation, as `transcripts.to_transcript` returns it.

    It is never empty. A failed call may have one too.
    """
    n_given: NotRequired[int]
    """How many of the transcript's first messages were sent to a chat arm.

    It is set only if assistant messages are among them.
    """
    bad_transcript: NotRequired[BadTranscript]
    reasons: NotRequired[dict[str, str]]
    """The reason for each imported score, by the score's column."""
    error_kind: NotRequired[str]
    """The kind of failure: an exception's class name, `HTTP 503` or `timeout`, for example.

    This is public, so it is never taken from data.
    """
    error_detail: NotRequired[str]
    cost_usd: NotRequired[float]
    latency_ms: NotRequired[float]
    tokens_in: NotRequired[int]
    tokens_cached: NotRequired[int]
    """The part of `tokens_in` that the server read from its cache."""
    tokens_out: NotRequired[int]
    cut_short: NotRequired[bool]
    """Whether the model stopped at its token limit."""
    served_model: NotRequired[str]
    reused_from: NotRequired[str]
    """For a reused output: the run that first made it, and paid for it."""


class ScoreNote(TypedDict):
    """The text behind one score: a judge's or a function's reason, or why a scorer failed."""

    item: str
    replicate: int
    rationale: NotRequired[str]
    error_detail: NotRequired[str]


def is_filtered(finish_reason: str | None) -> bool:
    """Return whether a chat server's content filter withheld the answer, or the end of it."""
    return (finish_reason or "").startswith("content_filter")


def is_at_token_limit(finish_reason: str | None) -> bool:
    """Return whether a chat model was stopped because it reached its token limit."""
    return (finish_reason or "").lower() in ("length", "max_tokens", "model_length")


def is_broken_off(finish_reason: str | None) -> bool:
    """Return whether a chat server failed while the model was writing."""
    return (finish_reason or "").lower() in ("error", "abort", "insufficient_system_resource")
