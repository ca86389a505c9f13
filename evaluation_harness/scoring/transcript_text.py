"""Render a transcript as the text that a judge reads.

Stored replies are keyed by this text, so a golden test freezes it.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from evaluation_harness.scoring.tags import escaped
from evaluation_harness.store.conditions import value_text

_TAGS = ("message", "tool_call")


def transcript_text(transcript: Sequence[dict[str, Any]]) -> str:
    """Render every message with its tool calls, and without the model's reasoning.

    Calls are numbered in place of their ids, which are random and would make equal conversations
    into different questions.
    """
    lines: list[str] = []
    calls: dict[str, str] = {}
    n_calls = 0
    for message in transcript:
        whose = _name(message["name"]) if message.get("name") else ""
        if message["role"] == "tool":
            whose = calls.get(value_text(message.get("tool_call_id")), whose)
        lines += [f'<message role="{message["role"]}"{whose}>', *_said(message)]
        for call in message.get("tool_calls", ()):
            n_calls += 1
            which = f'{_name(call["function"]["name"])} call="{n_calls}"'
            if call.get("id") is not None:
                calls[value_text(call["id"])] = which
            arguments = escaped(call["function"]["arguments"], _TAGS)
            lines.append(f"<tool_call{which}>{arguments}</tool_call>")
        lines.append("</message>")
    return "\n".join(lines)


def _name(name: Any) -> str:
    return f" name={json.dumps(escaped(value_text(name), _TAGS), ensure_ascii=False)}"


def _said(message: dict[str, Any]) -> Iterator[str]:
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(map(_part_text, content))
    for text in filter(None, [content, message.get("refusal")]):
        yield escaped(value_text(text), _TAGS)


def _part_text(part: dict[str, Any]) -> str:
    """Render one part of a message.

    A document or a search result is given as JSON. Media are only named, since they are not sent.
    """
    if part["type"] == "text":
        return str(part["text"])
    is_media = any(word in part["type"] for word in ("image", "audio", "video", "file"))
    if is_media or "left_out" in part:
        return f"[{part['type']}, not shown]"
    return value_text(part)
