"""Converts one message from a provider's or a framework's format to OpenAI's chat form.

Each function removes the keys that it understands from its dict, so that all other keys are kept.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from evaluation_harness.store.message_parts import (
    MessageError,
    Object,
    Piece,
    as_text,
    invalid_tool_call,
    is_known_part,
    is_lone_part,
    listed,
    pieces_of,
    tool_call,
    without_blanks,
)
from evaluation_harness.store.plain_json import mended

_ROLES = {
    name: role
    for role, names in {
        "system": ["system"],
        "developer": ["developer"],
        "user": ["user", "human"],
        "assistant": ["assistant", "ai", "gpt", "chatgpt", "model", "bot", "function_call"],
        "tool": ["tool", "function", "observation", "function_response", "ipython"],
    }.items()
    for name in names
}
_RESPONSE_ITEMS = ("_call", "_output", "_request", "_tools", "_reference", "compaction", "program")
"""The endings of the `type` of the items that the Responses API lists beside its messages."""


def messages_of(given: Any) -> list[Object]:
    """Convert one message. The result is several messages if it holds tools' results."""
    whole = _unwrapped(given)
    rest = without_blanks(whole)
    role = _take_role(rest)
    content, calls = _take_content(rest, whole, role), _take_calls(rest)
    if calls and role != "assistant":
        raise MessageError("calls a tool, which only the assistant can")
    keys = ("reasoning", "reasoning_content")
    pieces: list[Piece] = [("thought", rest.pop(key)) for key in keys if key in rest]
    parts = content if isinstance(content, list) else []
    pieces += _each_call_once([piece for part in parts for piece in pieces_of(part, role)], calls)
    messages = list(_in_turns(role, pieces))
    own = next((one for one in reversed(messages) if one["role"] == role), None)
    if own is None and (rest or not messages):
        messages.append(own := {"role": role, "content": None})
    if own is not None:
        own |= {key: value for key, value in rest.items() if key not in own}
        said = [part for kind, part in pieces if kind == "said"]
        if len(said) == len(parts):
            own["content"] = said or content
    return messages


def _each_call_once(pieces: list[Piece], calls: list[Object]) -> Iterator[Piece]:
    """Merge `calls` into the pieces, so that each tool call appears once.

    LangChain lists each call twice: as the provider's block, and under `tool_calls`.
    """
    waiting = list(calls)
    for kind, piece in pieces:
        called = piece.get("id") if kind == "call" else None
        twin = next((at for at, one in enumerate(waiting) if one.get("id") == called), None)
        yield kind, piece if called is None or twin is None else waiting.pop(twin)
    yield from (("call", call) for call in waiting)


def _in_turns(role: str, pieces: list[Piece]) -> Iterator[Object]:
    """Group a message's pieces into messages, with one for each tool result.

    Where the provider ran a tool itself, the result ends one assistant turn and another turn
    follows.
    """
    turn: list[Piece] = []
    for kind, piece in pieces:
        if kind != "result":
            turn.append((kind, piece))
            continue
        if turn and role == "assistant":
            yield _turn(role, turn)
            turn = []
        yield from messages_of(piece)
    if turn:
        yield _turn(role, turn)


def _turn(role: str, pieces: list[Piece]) -> Object:
    said, thoughts, calls = (
        [piece for kind, piece in pieces if kind == wanted]
        for wanted in ("said", "thought", "call")
    )
    message: Object = {"role": role, "content": _joined(said, role)}
    if calls:
        message["tool_calls"] = calls
    if reasoning := "\n\n".join(dict.fromkeys(map(as_text, filter(None, thoughts)))):
        message["reasoning"] = reasoning
    return message


def _unwrapped(given: Any) -> Object:
    if isinstance(given, list) and len(given) == 2 and isinstance(given[0], str):
        return {"role": given[0], "content": given[1]}
    if not isinstance(given, dict):
        raise MessageError("is not an object with a `role`")
    if given.keys() == {"type", "data"} and isinstance(given["data"], dict):
        return {"type": given["type"], **given["data"]}
    if given.get("type") == "constructor" and isinstance(given.get("kwargs"), dict):
        # In JavaScript only the class, at the end of `id`, tells the role.
        return {"type": listed(given.get("id") or "")[-1], **without_blanks(given["kwargs"])}
    if given.get("from") == "function_call":
        with suppress(ValueError, TypeError, RecursionError):
            rest = {key: value for key, value in given.items() if key != "value"}
            return {**rest, "tool_calls": listed(mended(json.loads(given.get("value", ""))))}
    return given if "role" in given else _from_response_item(given)


def _from_response_item(item: Object) -> Object:
    """Convert an item that OpenAI's Responses API lists beside its messages into a message."""
    rest = dict(item)
    match rest.pop("type", None):
        case "reasoning":
            parts = [*listed(rest.pop("summary", [])), *listed(rest.pop("content", []))]
            said = [part for one in parts for _, part in pieces_of(one, "user")]
            thought = "\n".join(one["text"] if _is_text(one) else as_text(one) for one in said)
            return {**rest, "role": "assistant", "content": None, "reasoning": thought}
        case "mcp_approval_response":
            return {"role": "user", "content": [item]}
        case str(kind) if kind.endswith(_RESPONSE_ITEMS):
            return {"role": "assistant", "content": [item]}
    return item


def _take_role(rest: Object) -> str:
    key = next((key for key in ("role", "from", "type") if key in rest), None)
    if key is None:
        raise MessageError("has no `role`")
    name = str(rest.pop(key)).strip().lower().removesuffix("chunk").removesuffix("message")
    if name not in _ROLES:
        raise MessageError("has a role that is none of system, developer, user, assistant and tool")
    return _ROLES[name]


def _take_content(rest: Object, whole: Object, role: str) -> str | list[Any] | None:
    """Remove and return the message's content, as text or as the parts that were given."""
    key = next((key for key in ("content", "value", "text", "parts") if key in rest), "content")
    content = rest.pop(key, None)
    if content is None:
        # An empty tool result, such as a search that found nothing, is still a result.
        is_empty = whole.get("content") in ([], {}) and "tool_call_id" in rest
        return as_text(whole["content"]) if is_empty else None
    if not isinstance(content, list):
        return [content] if is_lone_part(content) else as_text(content)
    # A tool may return any list. Anyone else's objects are parts, whether known or not.
    has_parts = role != "tool" and any(isinstance(one, dict) for one in content)
    return content if has_parts or all(map(is_known_part, content)) else as_text(content)


def _take_calls(rest: Object) -> list[Object]:
    keys = ("tool_calls", "function_call")
    calls = [tool_call(call) for key in keys for call in listed(rest.pop(key, []))]
    calls += map(invalid_tool_call, listed(rest.pop("invalid_tool_calls", [])))
    if not calls and isinstance(inner := rest.get("additional_kwargs"), dict):
        # Some of LangChain's messages have the calls only here, as the provider wrote them.
        with suppress(MessageError):
            return [tool_call(call) for key in keys for call in listed(inner.get(key) or [])]
    return calls


def _is_text(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") == "text"


def _joined(parts: list[Object], role: str) -> str | list[Object] | None:
    """Return the parts as plain text if that loses nothing, or else unchanged.

    Several parts are joined only for the assistant, since only a model's parts are pieces of one
    text.
    """
    is_plain = all(part.keys() == {"type", "text"} and _is_text(part) for part in parts)
    if is_plain and (role == "assistant" or len(parts) < 2):
        return "".join(part["text"] for part in parts) or None
    return parts
