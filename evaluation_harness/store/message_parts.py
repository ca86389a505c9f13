"""Classifies each part of a provider's message as content, reasoning, a tool call or a result.

Each function removes the keys that it understands from its dict, so that all other keys are kept.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, Literal, TypeAlias

Object: TypeAlias = dict[Any, Any]
Piece: TypeAlias = tuple[Literal["said", "thought", "call", "result"], Any]
"""A kind and its value.

`said` has a stored part, `thought` a text, `call` a stored tool call, and `result` a tool's message
that is yet to be converted.
"""

_TEXT_TYPES = ("text", "input_text", "output_text", "summary_text", "reasoning_text")
_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters")
_HOSTED_RESULT_KEYS = ("output", "outputs", "result", "results", "error")
_CIPHERS = ("thoughtSignature", "thought_signature", "encrypted_content")


class MessageError(ValueError):
    """A message is malformed. The error's text follows the message's name, and quotes no data."""


def pieces_of(given: Any, role: str) -> Iterator[Piece]:
    """Yield the pieces in one part of a message's content. Only the assistant's can be calls."""
    part = _typed(given)
    if result := _result(part):
        yield "result", {**result, "role": "tool"}
    elif part["type"] in ("thinking", "reasoning") and isinstance(part.get(part["type"]), str):
        yield "thought", part[part["type"]]
    elif role == "assistant" and part["type"].endswith(("tool_use", "_call")):
        yield from _call_pieces(part)
    else:
        yield "said", part


def is_known_part(given: Any) -> bool:
    """Return whether the value is a content part in some provider's format, not a tool's data."""
    if not isinstance(given, dict):
        return isinstance(given, str)
    if isinstance(given.get("type"), str) or given.keys() == {"text"}:
        return True
    return given.get("text") is None and bool(_from_keyed(without_blanks(given)))


def is_lone_part(given: Any) -> bool:
    """Return whether an object that makes up a message's whole content is a content part.

    Any other object there is a structured answer.
    """
    if not isinstance(given, dict):
        return False
    kind = given.get("type")
    is_text = kind in _TEXT_TYPES and "text" in given
    is_keyed = kind is None and given.get("text") is None and is_known_part(given)
    return is_text or is_keyed or kind in ("tool_use", "tool_result") or "left_out" in given


def tool_call(given: Any) -> Object:
    """Convert a tool call in any provider's format to OpenAI's, with its arguments as text."""
    if not isinstance(given, dict):
        raise MessageError("has a tool call that is not an object")
    rest = {key: value for key, value in given.items() if value is not None and key != "type"}
    function = rest.pop("function", None) or rest.pop("custom", None)
    if isinstance(function, str):
        rest["name"] = function
    own = dict(function) if isinstance(function, dict) else rest
    name = own.pop("name", None)
    if not (name and isinstance(name, str)):
        raise MessageError("has a tool call without a `name`")
    arguments = own.pop(next((key for key in _ARGUMENT_KEYS if key in own), ""), None)
    if "call_id" in rest:
        rest["id"] = rest.pop("call_id")
    called = {"name": name, "arguments": "{}" if arguments is None else as_text(arguments)}
    others = {} if own is rest else {key: value for key, value in own.items() if value is not None}
    return {**rest, "type": "function", "function": {**others, **called}}


def invalid_tool_call(given: Any) -> Object:
    """Convert a call that the model made and LangChain could not parse. It may even lack a name."""
    if isinstance(given, dict):
        given = {**given, "name": given.get("name") or "(no name)", "invalid": True}
    return tool_call(given)


def without_blanks(given: Object) -> Object:
    """Drop the keys that are empty or that hold encrypted data.

    An SDK's objects have every key that they could have, and only the provider can read what it
    encrypted.
    """
    kept = ((key, value) for key, value in given.items() if key not in _CIPHERS)
    return {key: value for key, value in kept if value not in (None, [], {})}


def listed(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _typed(given: Any) -> Object:
    """Return the part as a dict with a `type`, which is `text` only if it was written as text."""
    part = {"type": "text", "text": given} if isinstance(given, str) else given
    if isinstance(part, dict) and not isinstance(part.get("type"), str):
        part = _from_keyed(without_blanks(part))
    if not (part and isinstance(part, dict)):
        return {"type": "unknown", "value": given}
    part = _from_open_telemetry(part)
    if part["type"] not in _TEXT_TYPES:
        return {key: value for key, value in part.items() if key not in _CIPHERS}
    if "text" not in part:
        raise MessageError("has a text part without `text`")
    text = part["text"]
    if isinstance(text, dict) and isinstance(text.get("value"), str):  # OpenAI's Assistants API
        part, text = {**part, **{key: text[key] for key in text.keys() - {"value"}}}, text["value"]
    if isinstance(text, dict | list):
        return {"type": "unknown", "value": given}
    return {**without_blanks(part), "type": "text", "text": "" if text is None else as_text(text)}


def _from_open_telemetry(part: Object) -> Object:
    """Convert a part in OpenTelemetry's generative AI conventions. Any other is left as it is."""
    match part:
        case {"type": "text", "content": str(text), **rest} if "text" not in rest:
            return {**rest, "type": "text", "text": text}
        case {"type": "reasoning", "content": str(text)}:
            return {"type": "thinking", "thinking": text}
        case {"type": "tool_call_response", **rest}:
            response = rest.pop("response" if "response" in rest else "result", None)
            called, content = rest.pop("id", None), None if response is None else as_text(response)
            return {**rest, "type": "tool_result", "tool_use_id": called, "content": content}
    return part


def _from_keyed(part: Object) -> Object | None:
    """Convert a Bedrock or Gemini part, whose kind is given by its key. Return None for others.

    Gemini's Python SDK has two spellings of each key.
    """
    match part:
        case {"toolUse": {"toolUseId": called, **use}}:
            return {**use, "type": "tool_use", "id": called}
        case {"toolResult": {"toolUseId": called, **result}}:
            content = list(map(_json_as_text, listed(result.get("content"))))
            return {**result, "type": "tool_result", "tool_use_id": called, "content": content}
        case {"reasoningContent": {"reasoningText": {"text": str(text)}}}:
            return {"type": "thinking", "thinking": text}
        case {"citationsContent": {"content": list(content), **cited}}:
            text = "".join(one["text"] for one in map(_typed, content) if one["type"] == "text")
            return {**cited, "type": "text", "text": text}
        case {"functionCall": {**call}} | {"function_call": {**call}}:
            return {**call, "type": "tool_use"}
        case {"functionResponse": {**result}} | {"function_response": {**result}}:
            called, response = result.pop("id", None), as_text(result.pop("response", {}))
            return {**result, "type": "tool_result", "tool_use_id": called, "content": response}
        case {"executableCode": {**code}} | {"executable_code": {**code}}:
            return {"type": "tool_use", "name": "code_execution", "input": without_blanks(code)}
        case {"codeExecutionResult": {**result}} | {"code_execution_result": {**result}}:
            return {"type": "tool_result", "name": "code_execution", "content": result}
        case {"text": str(text), "thought": True}:
            return {"type": "thinking", "thinking": text}
        case {"text": _}:
            return {**part, "type": "text"}
    return None


def _json_as_text(block: Any) -> Any:
    """Convert one block of a Bedrock tool result, turning a `json` block into text."""
    is_json = isinstance(block, dict) and "json" in block
    return as_text(block["json"]) if is_json else _typed(block)


def _result(part: Object) -> Object | None:
    rest = dict(part)
    kind = rest.pop("type")
    if kind.endswith("tool_result") and "output" not in rest:
        called = rest.pop("tool_use_id", None) or rest.pop("tool_call_id", None)
        match rest.get("content"):
            case {"type": str(inner)} if kind != "tool_result" and inner.endswith("_error"):
                rest["is_error"] = True
        return {**rest, "tool_call_id": called}
    if kind.endswith(("tool_result", "_call_output", "tool_search_output")):
        keys = ("call_id", "tool_call_id", "tool_use_id", "id")
        called = rest.pop(next((key for key in keys if rest.get(key)), ""), None)
        output = rest.pop("output" if "output" in rest else "tools", None)
        return {**rest, "tool_call_id": called, "content": output}
    return None


def _call_pieces(part: Object) -> Iterator[Piece]:
    """Yield a tool call, followed by its result if the part holds one.

    A tool that OpenAI hosts is named by the part's type, and its result is a key of its call.
    """
    if part["type"] == "invalid_tool_call":
        yield "call", invalid_tool_call(part)
        return
    rest = {key: value for key, value in part.items() if value is not None}
    kind = rest.pop("type")
    found = {key: rest.pop(key) for key in _HOSTED_RESULT_KEYS if key in rest}
    if not kind.endswith(("tool_use", "tool_call", "function_call")) and "name" not in rest:
        if not rest.keys() & _ARGUMENT_KEYS:
            own = [key for key in rest if key not in ("id", "call_id", "status")]
            rest["arguments"] = {key: rest.pop(key) for key in own}
        rest["name"] = kind.removesuffix("_call") or kind
    call = tool_call(rest)
    yield "call", call
    if found:
        content = next(iter(found.values())) if len(found) == 1 else found
        result = {"role": "tool", "tool_call_id": call.get("id"), "content": content}
        yield "result", result | ({"is_error": True} if found.get("error") else {})
