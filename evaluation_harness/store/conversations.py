"""Handles a conversation that is part of an item's input.

`to_request` converts it into the messages that a chat arm sends. `count_given` finds how much of a
transcript only repeats it.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import JsonValue

from evaluation_harness.store.transcripts import (
    INSTRUCTING_ROLES,
    Message,
    Transcript,
    TranscriptError,
    text_of,
    to_transcript,
)

PREFILL_KEYS = ("prefix", "partial")
"""Keys that tell some servers to continue a final assistant message, and not to start another."""

# A dataset's messages also hold ratings, times and users' addresses, which no server should get.
_SENT = ("role", "name", "tool_call_id", "refusal", "audio", "cache_control", *PREFILL_KEYS)
_SENT_PARTS = ("text", "image_url", "input_audio", "audio_url", "video_url", "file", "refusal")


def to_request(value: JsonValue) -> Transcript:
    """Convert the messages in `value` to the form that a chat server takes.

    Raises TranscriptError if they cannot be sent.
    """
    sent: list[Any] = []
    unanswered: list[Any] = []
    n_calls = 0
    for given in to_transcript([] if value is None else value):
        message: Any = {key: _without_nulls(given[key]) for key in _SENT if key in given}
        message["content"] = _content(given)
        given_calls: Any = given.get("tool_calls", [])
        calls = [_call(call, n_calls + at) for at, call in enumerate(given_calls, 1)]
        n_calls += len(calls)
        if message["role"] == "tool":
            message["tool_call_id"] = _answered(message, unanswered)
        elif calls and message["content"] is None and sent and "tool_calls" in sent[-1]:
            # The Responses API lists the calls of one turn one by one.
            sent[-1]["tool_calls"] += calls
            unanswered += calls
            continue
        elif calls:
            message["tool_calls"], unanswered = calls, list(calls)
        elif message["content"] is None and not message.keys() & {"refusal", "audio"}:
            continue  # It held only reasoning, which is not sent.
        sent.append(message)
    return sent


def count_given(transcript: Transcript, item_input: JsonValue) -> int:
    """Count the messages at the start of a transcript that came from the item's input.

    The rest are the arm's own. This works for any arm that repeats the input's conversation,
    whatever system message it adds.
    """
    lengths = [_count_repeated(transcript, given) for given in _conversations_in(item_input)]
    # An input that holds the final answer too is a log of the arm's work, and not its task.
    is_answered = bool(transcript) and transcript[-1]["role"] == "assistant"
    return max((n for n in lengths if n < len(transcript) or not is_answered), default=0)


def _content(message: Message) -> JsonValue:
    content: Any = message["content"]
    if content is None and message["role"] not in ("assistant", "tool"):
        raise TranscriptError(f"a {message['role']} message has no `content`")
    if not isinstance(content, list):
        return "" if content is None and message["role"] == "tool" else content
    parts = [part for part in content if part["type"] != "redacted_thinking"]
    if any(part["type"] not in _SENT_PARTS for part in parts):
        raise TranscriptError(
            "a message has a part that OpenAI's chat form lacks, where an image is an `image_url`"
        )
    return [
        _without_nulls({key: part.get(key) for key in ("type", part["type"], "cache_control")})
        for part in parts
    ] or None


def _call(given: Any, number: int) -> dict[str, Any]:
    """Convert a tool call to the form that is sent, and give it an id if it has none.

    Gemini's calls have no id, and Mistral accepts only an id of nine letters and digits.
    """
    function = {key: given["function"][key] for key in ("name", "arguments")}
    call = {"id": given.get("id") or f"call{number:05}", "type": "function", "function": function}
    return call | {key: given[key] for key in ("extra_content",) if key in given}


def _answered(result: Any, unanswered: list[Any]) -> JsonValue:
    """Return the id of the call that a tool result answers, and remove it from `unanswered`.

    That is the result's own `tool_call_id`, or else the id of the first call that fits.
    """
    own, name = result.get("tool_call_id"), result.get("name")
    for call in unanswered:
        if call["id"] == own if own else name in (None, call["function"]["name"]):
            unanswered.remove(call)
            own = call["id"]
            break
    if not own:
        raise TranscriptError("a tool's result has no `tool_call_id`, and follows no call")
    answered: JsonValue = own
    return answered


def _without_nulls(value: Any) -> Any:
    """Drop keys whose value is null. Parquet gives every object each key that any of them has."""
    if not isinstance(value, dict):
        return value
    return {key: _without_nulls(member) for key, member in value.items() if member is not None}


def _conversations_in(value: JsonValue) -> Iterator[Transcript]:
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            yield from _conversations_in(json.loads(value))
    elif isinstance(value, dict):
        for member in value.values():
            yield from _conversations_in(member)
    elif isinstance(value, list):
        try:
            yield to_transcript(value)
        except TranscriptError:
            for member in value:
                yield from _conversations_in(member)


def _count_repeated(transcript: Transcript, given: Transcript) -> int:
    """Count the transcript's leading messages that repeat all of `given`, or 0 if they do not."""
    wanted = [event for message in given for event in _events(message)]
    said: list[object] = []
    for number, message in enumerate(transcript if wanted else (), 1):
        said += _events(message)
        if len(said) >= len(wanted):
            return number if said == wanted else 0
    return 0


def _events(message: Message) -> list[object]:
    """Return a message's text and tool calls, without the ids and keys that change in transit."""
    role, text = message["role"], text_of(message)
    calls: Any = message.get("tool_calls", [])
    is_silent = role in INSTRUCTING_ROLES or (role == "assistant" and not text)
    called = [(call["function"]["name"], call["function"]["arguments"]) for call in calls]
    return [*([] if is_silent else [(role, text)]), *(("call", *one) for one in called)]
