"""Keep graded text from breaking out of the tags that a judge's prompt puts around it."""

from __future__ import annotations

import html
import re
from functools import cache

# A server may read these in a message as the end of a turn, whatever tags stand around them.
_CHAT_TOKEN = r"<[|｜][^\s<>|｜]{1,40}[|｜]>|<(?:start|end)_of_turn>"
_AFTER_NAME = r"(?![\w.-])(?:[^<>\n]{0,200}>)?"


def tagged(tag: str, text: str) -> str:
    return f"<{tag}>\n{text}\n</{tag}>"


def breaks_out(text: str, tags: tuple[str, ...]) -> bool:
    """Whether the text closes one of these tags, or a turn of the chat."""
    return "<" in text and bool(_pattern(tags, "/").search(text))


def escaped(text: str, tags: tuple[str, ...]) -> str:
    """Escape these tags, and any chat control tokens, in the text with `&lt;` and `&gt;`."""
    return _pattern(tags, "/?").sub(lambda found: html.escape(found[0], quote=False), text)


@cache
def _pattern(tags: tuple[str, ...], slash: str) -> re.Pattern[str]:
    names = "|".join(map(re.escape, tags))
    return re.compile(rf"<\s*+{slash}\s*+(?:{names}){_AFTER_NAME}|{_CHAT_TOKEN}", re.IGNORECASE)
