"""Build one transcript from a trace's model calls and tool spans.

An agent sends the earlier turns again with each model call, so only the new messages of each call
are added.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from evaluation_harness.importers.span_messages import decoded, unescaped
from evaluation_harness.importers.spans import Span, calls_of, in_time
from evaluation_harness.store.message_parts import as_text
from evaluation_harness.store.transcripts import IN_HISTORY, INSTRUCTING_ROLES, text_of

_Message: TypeAlias = dict[str, Any]
_Mark: TypeAlias = tuple[str, Any]
"""The identity of a text, tool call or tool result, whichever way its message was recorded."""


@dataclass(eq=False)
class _Turn:
    """One message of the transcript being built, with the time that orders it."""

    message: _Message
    time: int
    unrun: list[_Message] = field(default_factory=list)
    """The message's tool calls that may have run in this trace and have no matching span yet."""
    is_history: bool = False


def conversation_of(
    threads: Sequence[Sequence[Span]],
    tools: Sequence[Span],
    question: Any,
    later_turn: Span | None = None,
) -> list[_Message]:
    """Merge the threads' model calls and the tool spans into one list of chat messages.

    The assistant's messages from before the question are marked as history. If the trace holds
    earlier turns too, `later_turn` is the call that received the question.
    """
    turns: list[_Turn] = []
    marks: list[_Mark] = []
    openings = {thread[0].id for thread in threads}
    for call in sorted((call for thread in threads for call in thread), key=in_time):
        is_first = not turns
        earlier = set(map(id, _before(question, call.prompt))) if call.id in openings else ()
        for message in call.prompt if is_first else list(_new_in(call.prompt, marks)):
            is_history = id(message) in earlier
            unrun = [] if is_first or is_history else calls_of(message)
            turns.append(_Turn(message, call.start, unrun, is_history))
            marks += _marks(message)
        if call is later_turn:
            for turn in turns:
                turn.is_history = True
        for message in call.reply:
            turns.append(_Turn(message, call.last_moment, calls_of(message)))
            marks += _marks(message)
    spanned = {tool.tool for tool in tools}
    for tool in sorted(tools, key=lambda tool: tool.is_inner):
        caller = _add_tool(turns, _as_asked_for(turns, tool, spanned))
        caller.is_history = later_turn is not None and tool.start < later_turn.start
    return [
        turn.message | {IN_HISTORY: True}
        if turn.is_history and turn.message["role"] == "assistant"
        else turn.message
        for turn in turns
    ]


def _before(question: Any, prompt: Sequence[_Message]) -> Sequence[_Message]:
    """Return the messages of a prompt that come before the question.

    If a template hides the question's text, the user's last message is taken as the question.
    """
    users = [at for at, message in enumerate(prompt) if message["role"] == "user"]
    asking = [at for at in users if text_of(prompt[at], "\n") == question]
    return prompt[: max(asking or users, default=0)]


def _marks(message: _Message) -> Iterator[_Mark]:
    role = message["role"]
    if role == "tool":
        yield role, message.get("tool_call_id") or as_text(message["content"])
    elif text := text_of(message).strip():
        yield role, text
    elif role != "assistant":
        yield role, message["content"]
    for call in calls_of(message):
        yield "call", (call["function"]["name"], decoded(call["function"]["arguments"]))


def _new_in(prompt: Sequence[_Message], known: list[_Mark]) -> Iterator[_Message]:
    """Yield the messages of a prompt that do not repeat, in order, those that are already known."""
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
    """Return the index in `known` just after `marks`, or None unless all occur from `at` on."""
    try:
        for mark in marks:
            at = known.index(mark, at) + 1
    except ValueError:
        return None
    return at


def _as_asked_for(turns: Sequence[_Turn], tool: Span, spanned: Collection[str | None]) -> Span:
    """Rename a tool span to the name that the model called, if its function has a different name.

    The span is matched to a tool call when no span has that call's name, and the span ran between
    the call and its result and returned that result.
    """
    waiting = [call for turn in turns if turn.time <= tool.start for call in turn.unrun]
    names = {call.get("id"): call["function"]["name"] for call in waiting}
    if tool.is_inner or tool.output is None or tool.tool in names.values():
        return tool
    for turn in turns:
        name = names.get(answered := turn.message.get("tool_call_id"))
        is_in_time = answered and turn.time >= tool.last_moment
        is_its_result = is_in_time and decoded(turn.message["content"]) == decoded(tool.output)
        if is_its_result and name and name not in spanned:
            return replace(tool, tool=name, tool_call_id=answered)
    return tool


def _add_tool(turns: list[_Turn], tool: Span) -> _Turn:
    """Add a tool span's call and result if the messages lack them, and return the calling turn."""
    at, call = _claim_call(turns, tool) or _add_call(turns, tool)
    result = tool.error if tool.output is None else tool.output
    if result is not None and (place := _place_for_result(turns, at, call, tool)) is not None:
        message = {"role": "tool", "tool_call_id": call.get("id"), "content": unescaped(result)}
        message |= {"span_name": tool.name} | ({"is_error": True} if tool.error else {})
        turns.insert(place, _Turn(message, tool.last_moment))
    return turns[at]


def _place_for_result(turns: Sequence[_Turn], at: int, call: _Message, tool: Span) -> int | None:
    """Return the index at which to insert a tool call's result, or None if it already has one.

    Another agent's turns may stand between a call and its result.
    """
    for turn in turns[at + 1 :] if "id" in call else ():
        if turn.message.get("tool_call_id") == call["id"]:
            return None
        if any(one.get("id") == call["id"] for one in calls_of(turn.message)):
            break
    end = at + 1
    if tool.is_inner and "span_name" in turns[at].message:
        return end
    # A model may make its calls in several messages, which the results then follow.
    while end < len(turns) and turns[end].time == turns[at].time and calls_of(turns[end].message):
        end += 1
    while end < len(turns) and turns[end].message["role"] == "tool":
        answered = turns[end].message.get("tool_call_id")
        if None in (answered, call.get("id")) or answered == call["id"]:
            return None
        end += 1
    return end


def _claim_call(turns: Sequence[_Turn], tool: Span) -> tuple[int, _Message] | None:
    """Find the tool call that a span carried out, and mark it as run.

    The match is by id, or else by name and arguments, or else by name alone.
    """
    made = [(at, call) for at, turn in enumerate(turns) for call in calls_of(turn.message)]
    unrun = [(at, call) for at, call in made if any(call is one for one in turns[at].unrun)]
    if tool.is_inner:
        # A sub-agent may use the same call ids and tool names as its caller.
        made = unrun = [
            (at, call)
            for at, call in unrun
            if turns[at].time <= tool.start and call["function"]["name"] == tool.tool
        ]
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
    """Insert a message for a tool call that no message records.

    It is placed by its time, but never before the question.
    """
    roles = [turn.message["role"] for turn in turns]
    first = next((at for at, turn in enumerate(turns) if turn.time > turns[0].time), len(turns))
    first = min(first, len(roles) - (roles[-1:] == ["assistant"]))
    at = next((at for at in range(first, len(turns)) if turns[at].time > tool.start), len(turns))
    arguments = "{}" if tool.input is None else unescaped(tool.input)
    function = {"name": tool.tool or "(no name)", "arguments": arguments}
    taken = {call.get("id") for turn in turns for call in calls_of(turn.message)}
    call_id = tool.id if tool.tool_call_id in {None, *taken} else tool.tool_call_id
    call = {"id": call_id, "type": "function", "function": function}
    message = {"role": "assistant", "content": None, "tool_calls": [call], "span_name": tool.name}
    turns.insert(at, _Turn(message, tool.start))
    return at, call
