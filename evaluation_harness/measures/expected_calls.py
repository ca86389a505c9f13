"""Read tool calls from labels (the expected ones) and from transcripts (the ones made)."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pydantic import JsonValue

from evaluation_harness.measures.lists import LabelError, unpacked, unpacked_label
from evaluation_harness.reasoning import reasoning_and_answer
from evaluation_harness.store.transcripts import Transcript, TranscriptError, text_of, to_transcript
from evaluation_harness.tables.cells import parsed

_NAME_KEYS = ("name", "tool_name", "tool", "function")
_ARGUMENT_KEYS = ("arguments", "args", "kwargs", "input", "tool_input", "parameters", "params")
_IDLE_KEYS = ("id", "call_id", "type", "index")
_NO_NAME = re.compile(r"[,;|()\n>→]")

_CALL_PART = re.compile(r"(dynamic-)?tool(-.+)?|.*(call|invocation|tool_?use)", re.IGNORECASE)
_CALL_KEY = re.compile(r"(tool|function)_?(call|invocation)s?", re.IGNORECASE)
_CALL_IN_TEXT = re.compile(
    r"""<tool_call>\s*(\{|<function=|[\w.-]+\s*<arg_key>)|<function=[\w.-]+>|\[TOOL_CALLS\]
    |<\|python_tag\|>|<invoke\ name=|<.tool.calls?.begin.>""",
    re.VERBOSE,
)
"""The forms in which models write a call. They stay in the text if the server has no parser."""


class Call(NamedTuple):
    """One tool call, expected or made."""

    name: str
    arguments: JsonValue = None
    """The arguments. None in a label means that any arguments are accepted."""


def calls_made(messages: Sequence[dict[str, Any]]) -> list[Call]:
    """Return the tool calls in a transcript, whatever the tools answered.

    Arguments that are not JSON stay as text.
    """
    functions = (call["function"] for one in messages for call in one.get("tool_calls", ()))
    return [Call(one["name"], parsed(one["arguments"].strip() or "{}")) for one in functions]


def has_unread_calls(messages: Sequence[dict[str, Any]]) -> bool:
    """Whether tools were called in a form that did not become `tool_calls`."""
    for message in messages:
        parts = message["content"] if isinstance(message["content"], list) else ()
        if any(_CALL_PART.fullmatch(part["type"]) for part in parts):
            return True
        inner = (one for one in (message, *message.values()) if isinstance(one, dict))
        has_key = any(_CALL_KEY.fullmatch(key) and one[key] for one in inner for key in one)
        if has_key and not message.get("tool_calls"):
            return True
    return any(one["role"] == "tool" for one in messages) and not calls_made(messages)


def has_calls_as_text(messages: Transcript) -> bool:
    """Whether the assistant wrote a call as text, outside its reasoning, and did not make it."""
    replies = (one for one in messages if one["role"] == "assistant" and not one.get("tool_calls"))
    texts = (reasoning_and_answer(text_of(one))[1] for one in replies)
    return any(_CALL_IN_TEXT.search(str(text)) for text in texts)


def accepted_lists(labels: Sequence[JsonValue]) -> list[list[Call]]:
    """Return the lists of calls that an item's labels accept, or raise LabelError.

    Matching any one of the lists is right.
    """
    given = list(map(unpacked_label, labels))
    if len(given) == 1 and isinstance(given[0], list) and given[0]:
        given = given[0]
    lists = [one for one in given if isinstance(one, list)]
    if lists and len(lists) < len(given):
        raise LabelError("the labels mix single calls with lists of calls")
    return [[call for one in own for call in _calls_in(one)] for own in lists or [given]]


def _calls_in(given: JsonValue) -> Iterator[Call]:
    if not isinstance(given, dict):
        yield Call(_name(given))
    elif "role" in given:
        try:
            yield from calls_made(to_transcript([given]))
        except TranscriptError:
            raise LabelError("a label holds a message that cannot be read") from None
    else:
        yield _call(inner if isinstance(inner := given.get("function"), dict) else given)


def _call(given: dict[str, JsonValue]) -> Call:
    given = {key: value for key, value in given.items() if value is not None}
    name = _name(next((given[key] for key in _NAME_KEYS if key in given), None))
    key = next(filter(given.__contains__, _ARGUMENT_KEYS), None)
    if key is None and given.keys() - {*_NAME_KEYS, *_IDLE_KEYS}:
        raise LabelError("a call in a label has keys beside its name, but no `arguments`")
    if key is None:
        return Call(name)
    arguments = unpacked(given[key])
    return Call(name, {} if arguments == "" else arguments)


def _name(given: JsonValue) -> str:
    if not isinstance(given, str) or not given.strip():
        raise LabelError("a call in a label has no tool's name")
    if _NO_NAME.search(given):
        raise LabelError("a tool's name in a label holds a comma, a bracket or another separator")
    return given.strip()
