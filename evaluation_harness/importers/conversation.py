"""One transcript from a trace's model calls and tool spans.

Each call of an agent is sent the earlier turns again, so only what is new in it is added.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from evaluation_harness.importers.span_messages import decoded, unescaped
from evaluation_harness.importers.spans import Span
from evaluation_harness.store.message_parts import as_text
from evaluation_harness.store.transcripts import INSTRUCTING_ROLES, text_of

_Message: TypeAlias = dict[str, Any]
_Mark: TypeAlias = tuple[str, Any]
"""What tells one text, tool call or result from another, however its message was recorded."""


@dataclass(eq=False)
class _Turn:
    message: _Message
    time: int
    unrun: list[_Message] = field(default_factory=list)
    """The tool calls that it made in this trace, and for which no span is found yet."""


def conversation_of(calls: Sequence[Span], tools: Sequence[Span]) -> list[_Message]:
    turns: list[_Turn] = []
    marks: list[_Mark] = []
    for call in calls:
        is_first = not turns
        for message in call.prompt if is_first else list(_new_in(call.prompt, marks)):
            turns.append(_Turn(message, call.start, [] if is_first else _calls_of(message)))
            marks += _marks(message)
        for message in call.reply:
            turns.append(_Turn(message, call.last_moment, _calls_of(message)))
            marks += _marks(message)
    for tool in tools:
        _add_tool(turns, tool)
    return [turn.message for turn in turns]


def _calls_of(message: _Message) -> list[_Message]:
    return list(message.get("tool_calls", ()))


def _marks(message: _Message) -> Iterator[_Mark]:
    role = message["role"]
    if role == "tool":
        yield role, message.get("tool_call_id") or as_text(message["content"])
    elif text := text_of(message).strip():
        yield role, text
    elif role != "assistant":
        yield role, message["content"]
    for call in _calls_of(message):
        yield "call", (call["function"]["name"], decoded(call["function"]["arguments"]))


def _new_in(prompt: Sequence[_Message], known: list[_Mark]) -> Iterator[_Message]:
    """The messages of a prompt that do not repeat, in order, what is already known."""
    roles = [message["role"] for message in prompt if message["role"] not in INSTRUCTING_ROLES]
    # Where the server keeps the history, a prompt starts with the results of the last calls.
    at = len(known) if roles[:1] == ["tool"] and "assistant" not in roles else 0
    has_parted = False
    for message in prompt:
        marks = list(_marks(message))
        if message["role"] in INSTRUCTING_ROLES:
            if marks[0] not in known:
                yield message
        elif (end := _end_of(marks, known, at)) is None or (
            has_parted and message["role"] == "user"
        ):
            has_parted = True
            yield message
        else:
            at = end


def _end_of(marks: Sequence[_Mark], known: list[_Mark], at: int) -> int | None:
    """The place just after these marks, if all of them come at `at` or later."""
    try:
        for mark in marks:
            at = known.index(mark, at) + 1
    except ValueError:
        return None
    return at


def _add_tool(turns: list[_Turn], tool: Span) -> None:
    """Add what the messages lack of a tool's span: its result, or its call too."""
    at, call = _claim_call(turns, tool) or _add_call(turns, tool)
    end = at + 1
    # A model may make its calls in several messages, which the results then follow.
    while end < len(turns) and turns[end].time == turns[at].time and _calls_of(turns[end].message):
        end += 1
    while end < len(turns) and turns[end].message["role"] == "tool":
        answered = turns[end].message.get("tool_call_id")
        if None in (answered, call.get("id")) or answered == call["id"]:
            return
        end += 1
    if (result := tool.error if tool.output is None else tool.output) is not None:
        message = {"role": "tool", "tool_call_id": call.get("id"), "content": unescaped(result)}
        message |= {"span_name": tool.name} | ({"is_error": True} if tool.error else {})
        turns.insert(end, _Turn(message, tool.last_moment))


def _claim_call(turns: Sequence[_Turn], tool: Span) -> tuple[int, _Message] | None:
    """The call that a span carried out: by its id, or else by its name, and by its arguments."""
    made = [(at, call) for at, turn in enumerate(turns) for call in _calls_of(turn.message)]
    unrun = [(at, call) for at, call in made if any(call is one for one in turns[at].unrun)]
    named = [
        (at, call)
        for at, call in unrun
        if tool.tool in (None, call["function"]["name"])
        and not (tool.tool_call_id and "id" in call)
    ]
    candidates = [
        *(
            one
            for one in unrun + made
            if tool.tool_call_id and one[1].get("id") == tool.tool_call_id
        ),
        *(one for one in named if decoded(one[1]["function"]["arguments"]) == decoded(tool.input)),
        *named,
    ]
    if not candidates:
        return None
    at, call = candidates[0]
    turns[at].unrun = [one for one in turns[at].unrun if one is not call]
    return at, call


def _add_call(turns: list[_Turn], tool: Span) -> tuple[int, _Message]:
    """A call that no message records goes where its time puts it, and never before the question."""
    roles = [turn.message["role"] for turn in turns]
    first = next((at for at, turn in enumerate(turns) if turn.time > turns[0].time), len(turns))
    first = min(first, len(roles) - (roles[-1:] == ["assistant"]))
    at = next((at for at in range(first, len(turns)) if turns[at].time > tool.start), len(turns))
    arguments = "{}" if tool.input is None else unescaped(tool.input)
    function = {"name": tool.tool or "(no name)", "arguments": arguments}
    call = {"id": tool.tool_call_id or tool.id, "type": "function", "function": function}
    message = {"role": "assistant", "content": None, "tool_calls": [call], "span_name": tool.name}
    turns.insert(at, _Turn(message, tool.start))
    return at, call
