"""Separate a model's reasoning, such as a `<think>` block, from its answer."""

from __future__ import annotations

import re
from typing import TypeVar

T = TypeVar("T")

_OPENING = re.compile(r"\s*(?:<(think|thinking|thought|reasoning)>|\[THINK\])", re.IGNORECASE)
_LONE_CLOSING = "</think>"
# Text that speaks of the tag, or holds it as a JSON string does, has not ended any reasoning.
_MENTION = re.compile(r"([`'\"])</think>\1|</think> (?:tag|token|marker)")
_JSON_START = re.compile(r'\s*(?:```\w*\s*)?(?:\[\s*)?[\[{]\s*"')


def split_reasoning(reply: str) -> tuple[str | None, str]:
    """Return the reasoning that a reply opens with, or None, and the answer that follows it.

    Some chat templates write the opening tag themselves, so the reply has only the closing one. A
    reply that was cut off while reasoning has no answer.
    """
    blocks, answer = [], reply
    if _LONE_CLOSING in reply and not _OPENING.match(reply) and (end := _lone_closing(reply)):
        blocks.append(reply[: end.start()])
        answer = reply[end.end() :]
    while opening := _OPENING.match(answer):
        closing = re.escape(f"</{opening[1]}>" if opening[1] else "[/THINK]")
        block, *rest = re.split(closing, answer[opening.end() :], maxsplit=1, flags=re.IGNORECASE)
        blocks.append(block)
        answer = "".join(rest)
    if not blocks:
        return None, reply
    return "\n\n".join(filter(None, map(str.strip, blocks))), answer.strip()


def reasoning_and_answer(output: T) -> tuple[str | None, T | str]:
    """Like `split_reasoning`, for an output of any type. Only text can open with reasoning."""
    return split_reasoning(output) if isinstance(output, str) else (None, output)


def _lone_closing(reply: str) -> re.Match[str] | None:
    """Find the first `</think>` that is used as a tag, unless an opening tag comes before it."""
    for found in re.finditer(f"{_MENTION.pattern}|{_LONE_CLOSING}", reply):
        before = reply[: found.start()]
        is_in_string = _JSON_START.match(before) and len(re.findall(r'(?<!\\)"', before)) % 2
        if found[0] == _LONE_CLOSING and not is_in_string:
            return None if re.search(r"(?<![`'\"])<think>", before) else found
    return None
