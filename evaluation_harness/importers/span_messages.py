"""Finding the messages in what a span recorded: a request, a response, a list of them, or text."""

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
    """The keys of a `Span` that hold its messages."""

    prompt: Transcript
    reply: Transcript
    is_garbled: bool


def read_exchange(request: Any, response: Any, instructions: Any = None) -> Exchange:
    """One model call. What is not in the form of messages is the user's text, or the model's."""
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
    """The messages that a step of an application took or gave. Any other value has none."""
    value = _answer_in(decoded(value))
    return (_has_message_form(value) and _read(value, "user")) or []


def last_answer(messages: Transcript) -> str | None:
    """The assistant's last text since the user last spoke."""
    asked = max((at for at, one in enumerate(messages) if one["role"] == "user"), default=0)
    return last_assistant_text(messages[asked:])


def response_id_in(response: Any) -> str | None:
    """The id in a provider's whole response. A model's own JSON may have an `id` too."""
    match decoded(response):
        case {"id": str(found), **rest} if rest.keys() & {"choices", "stop_reason"} or (
            rest.get("object") == "response"
        ):
            return found
    return None


def decoded(value: Any) -> Any:
    """The object or list that text spells in JSON. Anything else is returned as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def unescaped(value: Any) -> str:
    """A value as text. JSON gets letters for its escapes, so that a scrubber can find a name."""
    return as_text(decoded(value) if isinstance(value, str) and "\\u" in value else value)


def is_cut_json(value: Any) -> bool:
    """Whether it is the start of some messages, as a limit on an attribute's length leaves it."""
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
    """None if the messages cannot be read."""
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
    """Langfuse's LangChain callback lists the tools on offer among the messages."""
    match message:
        case {"role": "tool", "content": {"type": "function", "function": {"name": _}}}:
            return True
    return False


def _tidied(message: dict[str, Any]) -> dict[str, Any]:
    """The message as it reads in every dialect. Some frameworks give an id as a list."""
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
