"""Extract chat messages from what a span recorded: a request, a response, messages or text."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any, TypedDict

from evaluation_harness.store.message_parts import as_text, listed
from evaluation_harness.store.transcripts import (
    INSTRUCTING_ROLES,
    Transcript,
    TranscriptError,
    last_assistant_text,
    to_transcript,
)

NO_ARGUMENTS: dict[str, Any] = {"args": [], "kwargs": {}}
"""What a decorator records as the input of a function that takes none."""


class Exchange(TypedDict):
    """The fields of a `Span` that hold its messages."""

    prompt: Transcript
    reply: Transcript
    is_garbled: bool


def read_exchange(request: Any, response: Any, instructions: Any = None) -> Exchange:
    """Read one model call's request and response as its prompt and reply messages.

    A request that is not in the form of messages becomes the user's text, and such a response
    becomes the model's.
    """
    request, response = decoded(request), decoded(response)
    match response:
        case {"object": "response", "instructions": str(echoed)}:
            instructions = instructions or echoed
    match request:
        case {"messages": _}:
            pass
        case {"prompt": asked} | {"input": asked} | {"contents": str(asked)}:
            instructions = request.get("instructions") or request.get("system") or instructions
            request = asked
    prompt, reply = _read(request, "user"), _read(_answer_in(response), "assistant")
    if prompt and instructions and prompt[0]["role"] not in INSTRUCTING_ROLES:
        prompt = (_read([{"role": "system", "content": instructions}], "system") or []) + prompt
    return {"prompt": prompt or [], "reply": reply or [], "is_garbled": None in (prompt, reply)}


def messages_in(value: Any) -> Transcript:
    """Return the messages in an application step's input or output, or [] if it holds none."""
    value = _answer_in(decoded(value))
    return (_has_message_form(value) and _read(value, "user")) or []


def last_answer(messages: Transcript) -> str | None:
    """Return the assistant's last text since the user's last message."""
    asked = max((at for at, one in enumerate(messages) if one["role"] == "user"), default=0)
    return last_assistant_text(messages[asked:])


def response_id_in(response: Any) -> str | None:
    """Return the id in a provider's response object, or None for any other value.

    The shape is checked because JSON that a model wrote may have an `id` too.
    """
    match decoded(response):
        case {"id": str(found), **rest} if rest.keys() & {"choices", "stop_reason"} or (
            rest.get("object") == "response"
        ):
            return found
    return None


def decoded(value: Any) -> Any:
    """Parse text that holds a JSON object or list. Any other value is returned unchanged."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def unescaped(value: Any) -> str:
    """Return a value as text, with JSON's Unicode escapes written as the characters themselves.

    This lets a scrubber find a name in the text.
    """
    return as_text(decoded(value) if isinstance(value, str) and "\\u" in value else value)


def is_cut_json(value: Any) -> bool:
    """Whether a value is the start of JSON messages, cut off by a limit on attribute length."""
    is_text = isinstance(value, str) and value.lstrip().startswith(("{", "["))
    keys = ("role", "parts", "choices", "messages", "instructions")
    return is_text and any(f'"{key}":' in value for key in keys)


def _answer_in(response: Any) -> Any:
    match response:
        case {"choices": [{"message": answer} | {"text": answer}, *_]}:
            return {"role": "assistant", **answer} if isinstance(answer, dict) else answer
        case {"candidates": [{"content": answer}, *_]} | {"object": "response", "output": answer}:
            return answer
    return response


def _has_message_form(value: Any) -> bool:
    match value:
        case {"messages": list()} | {"contents": list()} | {"type": "ai", "content": _}:
            return True
        case {"role": _, **rest}:
            return bool(rest.keys() & {"content", "parts", "tool_calls", "function_call"})
        case {"type": "function_call" | "function_call_output" | "human" | "constructor"}:
            return True
        case list():
            return any(isinstance(one, dict) and _has_message_form(one) for one in value)
    return False


def _read(value: Any, role: str) -> Transcript | None:
    """Convert a value to a transcript, or return None if its messages cannot be read.

    A value that is not in the form of messages becomes one message from `role`.
    """
    if value in (None, [], {}) or (value == "" and role == "user"):
        return []
    if is_cut_json(value):
        return None
    if not _has_message_form(value):
        value = [{"role": role, "content": value}]
    elif isinstance(value, list) or not value.keys() & {"messages", "contents"}:
        value = [one for one in listed(value) if not _is_tool_definition(one)]
    try:
        return to_transcript(list(map(_tidied, to_transcript(value))))
    except TranscriptError:
        return None


def _is_tool_definition(message: Any) -> bool:
    """Whether a message is a tool's definition, as Langfuse's LangChain callback lists them."""
    match message:
        case {"role": "tool", "content": {"type": "function", "function": {"name": _}}}:
            return True
    return False


def _tidied(message: dict[str, Any]) -> dict[str, Any]:
    """Normalise a message so that it is the same from every dialect.

    Ids become text, because some frameworks give an id as a list.
    """
    match message["content"]:
        case [{"type": "text", "text": text, **rest}] if not rest:
            message["content"] = text
    if message.get("finish_reason") in ("stop", "tool_call", "tool_calls"):
        del message["finish_reason"]
    for call in message.get("tool_calls", ()):
        call["function"]["arguments"] = unescaped(call["function"]["arguments"])
        if "id" in call:
            call["id"] = as_text(call["id"])
    if "tool_call_id" in message:
        message["tool_call_id"] = as_text(message["tool_call_id"])
    if message["role"] == "tool" and isinstance(message["content"], str):
        message["content"] = unescaped(message["content"])
    return message
