"""Convert the messages of an Inspect AI sample to a transcript."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from evaluation_harness.logs import logs
from evaluation_harness.store.transcripts import Transcript, to_transcript

_MEDIA = ("image", "audio", "video", "document")
# The URL schemes that cite an attachment. Early logs use `tc`.
_SCHEMES = ("attachment", "tc")


def transcript_of(sample: Any) -> Transcript | None:
    """Return the sample's transcript, or None if it is too large or of an unknown shape.

    The sample's scores can be imported either way.
    """
    try:
        given = _resolved(sample.get("messages") or [], sample.get("attachments") or {})
        return to_transcript(logs.storable([one for each in given for one in _converted(each)]))
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
        return None


def lost_media(transcript: Transcript) -> bool:
    contents: Iterator[Any] = (message["content"] for message in transcript)
    parts = (part for content in contents if isinstance(content, list) for part in content)
    return any(part["type"] in _MEDIA for part in parts)


def _resolved(value: Any, attachments: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _resolved(member, attachments) for key, member in value.items()}
    if isinstance(value, list):
        return [_resolved(member, attachments) for member in value]
    scheme, _, key = value.partition("://") if isinstance(value, str) else ("", "", "")
    return attachments.get(key, value) if scheme in _SCHEMES else value


def _converted(message: Any) -> Iterator[dict[str, Any]]:
    """Yield one of Inspect's messages in evh's form.

    A message in which the provider ran tools itself becomes several, so that their order is kept.
    """
    content = message["content"]
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    if message["role"] == "tool":
        error = message.get("error") or {"message": message.get("tool_error")}
        yield _result(message.get("tool_call_id"), message.get("function"), parts, error)
        return
    # Early logs keep the reasoning beside the content.
    said = [{"type": "reasoning", "reasoning": message.get("reasoning")}]
    for part in parts:
        if part["type"] != "tool_use":
            said.append(part)
            continue
        yield _message(message["role"], said, [{**part, "function": part["name"]}])
        result = [{"type": "text", "text": part.get("result")}]
        yield _result(part.get("id"), part["name"], result, {"message": part.get("error")})
        said = []
    if said or message.get("tool_calls"):
        yield _message(message["role"], said, message.get("tool_calls") or [])


def _message(role: str, parts: list[Any], calls: list[Any]) -> dict[str, Any]:
    # Redacted reasoning is encrypted for the provider, so its summary is used instead.
    thoughts = (
        (not part.get("redacted") and part["reasoning"]) or part.get("summary")
        for part in parts
        if part["type"] == "reasoning"
    )
    keys = ("id", "function", "arguments", "parse_error")
    content = _content([part for part in parts if part["type"] != "reasoning"])
    return {
        "role": role,
        "content": (content or None) if calls else content,
        "reasoning": "\n\n".join(filter(None, thoughts)) or None,
        "tool_calls": [{key: call.get(key) for key in keys} for call in calls],
    }


def _result(call: str | None, name: str | None, parts: list[Any], error: Any) -> dict[str, Any]:
    """Build a tool's result message. An error goes into its content, where the model read it."""
    result: dict[str, Any] = {"role": "tool", "tool_call_id": call, "name": name}
    if error.get("message") or error.get("type"):
        result |= {"is_error": True, "error_type": error.get("type")}
        parts = [*parts, {"type": "text", "text": error.get("message")}]
    return {**result, "content": _content(parts)}


def _content(parts: list[Any]) -> str | list[Any]:
    """Return a message's content, as plain text if every part is text.

    Any other kind of part keeps its place in the list, but loses its data.
    """
    kept = [
        {"type": "text", "text": one["text"]}
        if one["type"] == "text"
        else {"type": one["type"], "left_out": True}
        for one in parts
        if one["type"] != "text" or one["text"]
    ]
    is_text = all(part["type"] == "text" for part in kept)
    return "\n".join(part["text"] for part in kept) if is_text else kept
