"""Filling a prompt. An item's text is put in once, and never read as a template."""

from __future__ import annotations

import re
from typing import Any

from pydantic import JsonValue

from evaluation_harness.dotted import at_path
from evaluation_harness.store.arms import Chat
from evaluation_harness.tables.cells import as_text

_PLACEHOLDER = re.compile(r"\{\{ *input *\}\}|\{(\w[\w.-]*)\}")


def messages_for(chat: Chat, item_input: JsonValue) -> list[dict[str, str]] | None:
    """The messages to send, or None if the prompts name nothing that this input holds."""
    is_used = False

    def fill(found: re.Match[str]) -> str:
        nonlocal is_used
        try:
            value = _named(found[1] or "input", item_input)
        except LookupError:
            return found[0]
        is_used = True
        return as_text(value)

    prompts = {"system": chat.system_prompt, "user": chat.prompt}
    messages = [
        {"role": role, "content": _PLACEHOLDER.sub(fill, prompt)}
        for role, prompt in prompts.items()
        if prompt is not None
    ]
    return messages if is_used else None


def _named(name: str, item_input: JsonValue) -> Any:
    if name == "input" or (name == "text" and isinstance(item_input, str)):
        return item_input
    return at_path(item_input, name.removeprefix("input."))
