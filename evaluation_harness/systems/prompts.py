"""A chat arm's messages for one item, for estimating their cost."""

from __future__ import annotations

from pydantic import JsonValue

from evaluation_harness.store.arms import Chat
from evaluation_harness.store.placeholders import UnfilledError
from evaluation_harness.store.prompts import Prompts


def messages_for(chat: Chat, item_input: JsonValue) -> list[dict[str, str]] | None:
    """The messages to send, or None if the input lacks a key that they name."""
    try:
        return Prompts(chat).messages(item_input)
    except UnfilledError:
        return None
