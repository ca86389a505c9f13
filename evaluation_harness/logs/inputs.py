"""Normalise the item inputs in logs, and decide whether two inputs ask the same question."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from evaluation_harness.store.hashing import canonical_json
from evaluation_harness.tables.cells import parsed

Difference = Literal["less_complete", "reordered", "reworded", "unrelated"]


def with_choices(question: Any, choices: Mapping[str, str] | Sequence[str]) -> Any:
    return {"question": question, "choices": choices} if choices else question


def chat_messages(prompt: Any) -> Any:
    """Decode a chat prompt, which lm-eval logs as a list holding one JSON string.

    Any other prompt is returned unchanged.
    """
    messages: Any = parsed(prompt[0]) if isinstance(prompt, list) and len(prompt) == 1 else None
    is_chat = isinstance(messages, list) and all(
        isinstance(one, dict) and one.keys() >= {"role", "content"} for one in messages
    )
    return [{"role": m["role"], "content": m["content"]} for m in messages] if is_chat else prompt


def difference(known: Any, given: Any, quote: str | None) -> Difference:
    """Classify how two unequal inputs with the same id differ.

    `quote` is given if the input is a model's own prompt. It is text that every prompt for the item
    would contain, or "" if none is known.
    """
    (old_question, old_choices), (question, choices) = _parts(known), _parts(given)
    if old_question == question:
        if not old_choices or not choices:
            return "less_complete"
        if old_choices == choices:
            return "reordered"
    is_quoted = quote is not None and json.dumps(quote)[1:-1] in json.dumps(chat_messages(known))
    return "reworded" if is_quoted else "unrelated"


def _parts(given: Any) -> tuple[Any, list[bytes]]:
    """Split an input into its question and its choices, with the choices sorted."""
    if not isinstance(given, dict) or given.keys() != {"question", "choices"}:
        return chat_messages(given), []
    choices = given["choices"]
    texts = choices.values() if isinstance(choices, dict) else choices
    is_listed = isinstance(choices, dict | list)
    return given["question"], sorted(map(canonical_json, texts if is_listed else [choices]))
