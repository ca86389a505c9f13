"""The rows of written JSON Lines files. All of them hold text that the guard must rule on."""

from __future__ import annotations

from typing import Literal, NotRequired, TypedDict

from pydantic import JsonValue

ItemStatus = Literal["OK", "ERROR", "TIMEOUT", "ABSENT"]


class ItemOrigin(TypedDict, total=False):
    capture: str
    record: str
    created_at: str
    url: str
    url_sha256: str
    """The pin: the hash of the bytes at `url`, for a dataset made from URLs."""


class Entry(TypedDict):
    """An item in `datasets/<D>.items.jsonl`: everything but its input."""

    item: str
    sha256: str | None
    """The hash of the input's canonical JSON; None if the input is unknown."""
    fields: dict[str, JsonValue]
    origin: NotRequired[ItemOrigin]


class LabelRow(TypedDict):
    item: str
    sha256: str | None
    """The item's hash when it was labelled. The label holds for as long as that does."""
    labels: list[JsonValue]
    """Any one of them is right."""
    cells: NotRequired[list[JsonValue]]
    """The table's cells, where `labels` loses a part of them. See `labels/cells.py`."""
    note: NotRequired[str]
    arm: NotRequired[str]
    """The row grades this arm's output, and not the item. A run's id, if that was gone by then."""
    output_sha256: NotRequired[str]
    """The hash of the output that was graded."""
    run: NotRequired[str]
    """The run that gave that output, if the table named one."""
    baseline_run: NotRequired[str]
    """The run whose output for the item it was compared with."""
    sheet: NotRequired[str]
    """The id of the recorded sheet that the row came back on. See `store/sheets.py`."""
    set: NotRequired[str]
    """In a reference: the label set that the row came from."""


class BadTranscript(TypedDict):
    """What an arm gave as its transcript, where that was none."""

    reason: str
    """Public, so it quotes no data."""
    given: NotRequired[JsonValue]
    """Kept because it was paid for, and never published."""


class OutputRow(TypedDict):
    item: str
    replicate: int
    status: ItemStatus
    output: NotRequired[JsonValue]
    artifacts: NotRequired[dict[str, JsonValue]]
    transcript: NotRequired[list[dict[str, JsonValue]]]
    """As `transcripts.to_transcript` gives it, and never empty. A failed call may have one too."""
    n_given: NotRequired[int]
    """How many of its first messages a chat arm was sent, if the assistant's are among them."""
    bad_transcript: NotRequired[BadTranscript]
    reasons: NotRequired[dict[str, str]]
    """Why it got each imported score, by the score's column."""
    error_kind: NotRequired[str]
    """Public, so never taken from data: an exception's class name, `HTTP 503`, `timeout`."""
    error_detail: NotRequired[str]
    cost_usd: NotRequired[float]
    latency_ms: NotRequired[float]
    tokens_in: NotRequired[int]
    tokens_cached: NotRequired[int]
    """The part of `tokens_in` that the server read from its cache."""
    tokens_out: NotRequired[int]
    cut_short: NotRequired[bool]
    """The model stopped at its token limit."""
    served_model: NotRequired[str]
    reused_from: NotRequired[str]
    """The run that paid for this output."""


class ScoreNote(TypedDict):
    """The text behind one score: a judge's or a function's reason, or why a scorer failed."""

    item: str
    replicate: int
    rationale: NotRequired[str]
    error_detail: NotRequired[str]


def is_filtered(finish_reason: str | None) -> bool:
    """Whether a chat server's content filter withheld the answer, or its end."""
    return (finish_reason or "").startswith("content_filter")


def is_at_token_limit(finish_reason: str | None) -> bool:
    """Whether a chat model was stopped because it had written all that it may."""
    return (finish_reason or "").lower() in ("length", "max_tokens", "model_length")


def is_broken_off(finish_reason: str | None) -> bool:
    """Whether a chat server failed while the model was writing."""
    return (finish_reason or "").lower() in ("error", "abort", "insufficient_system_resource")
