"""Telling a model's reasoning from its answer, where a reply holds both."""

from __future__ import annotations

_OPENING, _CLOSING = "<think>", "</think>"


def split_reasoning(reply: str) -> tuple[str | None, str]:
    """The reasoning that a reply opens with, if any, and the answer that follows it.

    Some chat templates write the opening tag themselves, so the reply has only the closing one.
    A reply that was cut off while reasoning has no answer.
    """
    text = reply.lstrip()
    reasoning, closing, answer = text.removeprefix(_OPENING).partition(_CLOSING)
    if text.startswith(_OPENING) or (closing and _OPENING not in reasoning):
        return reasoning.strip(), answer.strip()
    return None, reply
