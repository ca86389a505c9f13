"""Converts conversations to transcripts in OpenAI's chat form, and reads and counts them.

A conversation is converted and checked once, before it is stored. A stored message has a `role`
from `ROLES` and a `content`: text, null, or a list of parts that each have a `type`. It may have
`tool_calls`, each `{id, type, function: {name, arguments}}` with the arguments as text, a
`tool_call_id`, a `name`, `reasoning`, and any other key that it came with.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from pydantic import JsonValue

from evaluation_harness.store.message_forms import messages_of
from evaluation_harness.store.message_parts import MessageError
from evaluation_harness.store.plain_json import TooLargeError, mended
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.text.phrasing import count

Message: TypeAlias = dict[str, JsonValue]
Transcript: TypeAlias = list[Message]

INSTRUCTING_ROLES = ("system", "developer")
"""The roles whose messages are a system's configuration."""
ROLES = (*INSTRUCTING_ROLES, "user", "assistant", "tool")
IN_HISTORY = "in_history"
"""The key that a trace's importer sets on assistant messages from before the user's input."""
_LISTS = ("messages", "conversations", "contents")
_SYSTEMS = ("system", "systemInstruction", "system_instruction")


class TranscriptError(ValueError):
    """A value cannot be read as a transcript. The text is a clause that quotes no data."""


def to_transcript(value: object) -> Transcript:
    """Convert the messages in `value` to the stored form. An empty list gives an empty result."""
    transcript: Transcript = []
    for place, given in _entries(_plain(value)):
        try:
            transcript += messages_of(given)
        except MessageError as error:
            raise TranscriptError(f"{place} {error}") from None
    return transcript


def is_transcript(value: object) -> bool:
    """Return whether `value` has the shape that readers of a stored transcript rely on."""
    return isinstance(value, list) and bool(value) and all(map(_is_message, value))


def without_history(transcript: Transcript) -> Transcript:
    return [message for message in transcript if message.get(IN_HISTORY) is not True]


def count_turns(transcript: Transcript) -> int:
    """Count the times that the assistant spoke or called tools."""
    return sum(message["role"] == "assistant" for message in transcript)


def count_tool_calls(transcript: Transcript) -> int:
    return sum(len(calls) for one in transcript if isinstance(calls := one.get("tool_calls"), list))


COUNTED_USAGE = {"turns": count_turns, "tool_call_count": count_tool_calls}
"""The usage figures that are counted from a transcript, and not kept in a run's numbers."""


def count_own(usage: str, row: Mapping[str, Any]) -> int | None:
    """Count one of `COUNTED_USAGE` for a row, leaving out the conversation the arm was given."""
    if not (transcript := row.get("transcript")):
        return None
    return COUNTED_USAGE[usage](without_history(transcript[row.get("n_given", 0) :]))


def text_of(message: Message, between_parts: str = "") -> str:
    """Return a message's text, without its images, its reasoning and its tool calls.

    Providers end a part wherever a citation ends, so by default nothing is put between parts, as in
    their SDKs.
    """
    content: Any = message.get("content")
    if isinstance(content, list):
        return between_parts.join(part["text"] for part in content if part["type"] == "text")
    return content or ""


def last_assistant_text(transcript: Transcript) -> str | None:
    """Return the last thing that the assistant said, or None if it said nothing.

    This is the output of an answer that has only a transcript.
    """
    for message in reversed(transcript):
        if message["role"] == "assistant":
            for text in (text_of(message), message.get("refusal")):
                if isinstance(text, str) and text.strip():
                    return text
    return None


class BadTranscripts(NamedTuple):
    """A group of answers whose transcripts could not be read, all for the same cause."""

    said: str
    """A clause that gives their number and the cause, and is safe to publish."""
    first: int
    """The index of the first of them among the rows."""


def bad_transcripts(rows: Iterable[OutputRow]) -> Iterator[BadTranscripts]:
    """Group the successful rows whose transcript could not be read, by cause."""
    by_cause: dict[str, dict[int, str]] = {}
    for at, row in enumerate(rows):
        if row["status"] == "OK" and (bad := row.get("bad_transcript")):
            cause = re.sub(r"^message \d+", "a message", bad["reason"]).partition(", at char")[0]
            by_cause.setdefault(cause, {})[at] = bad["reason"]
    for cause, reasons in by_cause.items():
        first = min(reasons)
        why = reasons[first] if len(set(reasons.values())) == 1 else cause
        answers = count(len(reasons), "answer")
        yield BadTranscripts(f"{answers} came with a transcript that cannot be read ({why})", first)


def _is_message(message: object) -> bool:
    match message:
        case {"role": role, "content": str() | list() | None as content, **rest} if role in ROLES:
            parts = content if isinstance(content, list) else []
            calls = rest.get("tool_calls", [])
            return isinstance(calls, list) and all(map(_is_piece, [*parts, *calls]))
    return False


def _is_piece(piece: object) -> bool:
    return isinstance(piece, dict) and isinstance(piece.get("type"), str)


def _plain(value: object) -> JsonValue:
    try:
        return mended(json.loads(value.strip() or "[]") if isinstance(value, str) else value)
    except json.JSONDecodeError as error:
        raise TranscriptError(f"it is text but not JSON, at character {error.pos + 1}") from None
    except TooLargeError as error:
        raise TranscriptError(f"it is too large: {error}") from None
    except (ValueError, RecursionError):
        raise TranscriptError("it is too deeply nested, or has too long a number") from None


def _entries(value: JsonValue) -> Iterator[tuple[str, JsonValue]]:
    """Yield each message as it was given, with the name that an error calls it by."""
    if isinstance(value, dict) and (key := next(filter(value.__contains__, _LISTS), None)):
        for name in filter(value.get, _SYSTEMS):
            given = value[name]
            if not (isinstance(given, dict) and "parts" in given):
                given = {"content": given}
            yield f"its `{name}`", {**given, "role": "system"}
        value = value[key]
    if not isinstance(value, list):
        raise TranscriptError("it is neither a list of messages nor an object with `messages`")
    yield from ((f"message {number}", one) for number, one in enumerate(value, 1))
