"""Format a transcript for the terminal, showing each tool call with its arguments and result."""

from __future__ import annotations

from itertools import count, takewhile
from typing import Any

from evaluation_harness.cli.outline import Lines, labelled, members, parsed
from evaluation_harness.cli.terminal import withheld_words
from evaluation_harness.store.transcripts import INSTRUCTING_ROLES

Message = dict[str, Any]

_COLOURS = {"user": "cyan", "assistant": "magenta"}
_LAID_OUT = ("role", "content", "tool_calls", "tool_call_id", "name", "reasoning", "withheld")


def transcript_lines(transcript: list[Message], answer: str, told: dict[str, str]) -> Lines:
    """Yield the lines of a transcript, showing each long system message only once.

    `told` maps each system message shown so far to the name of the first answer that had it.
    """
    calls = (call for message in transcript for call in message.get("tool_calls") or [])
    if tools := [f"{n} {call['function']['name']}" for n, call in enumerate(calls, 1)]:
        yield from labelled("calls:", ", ".join(tools), 1)
    yield "  transcript:"
    yield from _turns([_unless_told(message, answer, told) for message in transcript], 2)


def _unless_told(message: Message, answer: str, told: dict[str, str]) -> Message:
    text = message.get("content")
    if message["role"] not in INSTRUCTING_ROLES or not isinstance(text, str) or "\n" not in text:
        return message
    first = told.setdefault(text, answer)
    return message if first == answer else message | {"content": f"(the same as in {first})"}


def _turns(transcript: list[Message], depth: int) -> Lines:
    numbers, placed = count(1), set[int]()
    for at, message in enumerate(transcript):
        if at in placed:
            continue
        role, name = message["role"], message.get("name")
        label = f"{role} ({name})" if name else role
        if call_id := message.get("tool_call_id"):
            label += f", for {call_id}"
        style = {"bold": True, "fg": _COLOURS.get(role)}
        calls = message.get("tool_calls") or []
        if reasoning := message.get("reasoning"):
            yield from labelled(f"{label} reasons:", reasoning, depth, **style)
        if _content(message) or not calls:
            yield from labelled(f"{label}:", _content(message), depth, **style)
        yield from _other_keys(message, depth + 1)
        results = _results_after(transcript, at) if calls else []
        for call in calls:
            function = call["function"]
            calling = f"{label} calls {function['name']} (call {next(numbers)}):"
            yield from labelled(calling, parsed(function["arguments"]), depth, bold=True, fg="blue")
            own = (n for n in results if n not in placed and _answers(transcript[n], call))
            if (found := next(own, None)) is None:
                yield from labelled("↳ result:", "(none follows)", depth + 1, fg="blue")
                continue
            placed.add(found)
            result = parsed(_content(transcript[found]))
            yield from labelled("↳ result:", result, depth + 1, fg="blue")
            yield from _other_keys(transcript[found], depth + 2)


def _results_after(transcript: list[Message], at: int) -> list[int]:
    """Return the positions of the tool results that directly follow a message.

    Call ids are matched only within one turn, because models reuse them.
    """
    later = range(at + 1, len(transcript))
    return list(takewhile(lambda n: transcript[n]["role"] == "tool", later))


def _answers(result: Message, call: Message) -> bool:
    if result.get("tool_call_id") and call.get("id"):
        return bool(result["tool_call_id"] == call["id"])
    return result.get("name") in (None, call["function"]["name"])


def _content(message: Message) -> object:
    if "withheld" in message and "content" not in message:
        return withheld_words(message["withheld"])
    content = message.get("content") or ""
    if not isinstance(content, list):
        return content
    parts = [part["text"] if part["type"] == "text" else part for part in content]
    between = "" if message["role"] == "assistant" else "\n"
    return between.join(parts) if all(isinstance(part, str) for part in parts) else parts


def _other_keys(message: Message, depth: int) -> Lines:
    others = ((k, v) for k, v in message.items() if k not in _LAID_OUT and v is not None)
    return members(others, depth)
