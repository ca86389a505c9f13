"""Build Markdown for a pull request, escaping users' text so that it cannot become markup."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

_INERT = re.compile(r"[^\W_]+([ ,._-]+[^\W_]+)*")
_PLAIN_WORD = re.compile(r"[(\[]?[-+$]*([^\W_]+([,._'/-]+[^\W_]+)*)?[%)\]]*[.,:;]*")


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    lines = [f"| {' | '.join(row)} |" for row in (columns, *rows)]
    return [lines[0], "|---" * len(columns) + "|", *lines[1:]]


def fenced(lines: Sequence[str], language: str = "") -> list[str]:
    """Return the lines as a code block, with a fence that none of them can close."""
    fence = "`" * max(3, _most_backticks("\n".join(lines)) + 1)
    return [fence + language, *lines, fence]


def plain(text: str) -> str:
    """Return text unchanged if it cannot become markup, and otherwise as a code span."""
    return text if _INERT.fullmatch(text) and "www." not in text else code(text)


def sentence(text: str) -> str:
    """Escape a message of evh's that includes names. Words that could be markup become code."""
    parts = text.split("`") if text.count("`") % 2 == 0 else [text]
    return "".join(
        code(part, in_table=False) if n % 2 else re.sub(r"\S+", _inert_word, part)
        for n, part in enumerate(parts)
    )


def _inert_word(found: re.Match[str]) -> str:
    word = found[0]
    return (
        word if _PLAIN_WORD.fullmatch(word) and "www." not in word else code(word, in_table=False)
    )


def code(text: str, *, in_table: bool = True) -> str:
    """Return text as a code span, in which nothing becomes markup, a link or a mention."""
    fence = "`" * (1 + _most_backticks(text))
    inside = " ".join(text.split())
    if in_table:
        inside = inside.replace("\\", "\\\\").replace("|", "\\|")
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{inside}{padding}{fence}"


def _most_backticks(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)
