"""Finding the JSON in a reply that wraps it in a code fence or in prose."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pydantic import JsonValue

from evaluation_harness.tables.cells import parsed

_FENCED = re.compile(r"```(?:json\w*)?\s*+(.*?)(?:```|\Z)", re.DOTALL | re.IGNORECASE)
# Looser than JSON, so that a broken object is passed over whole and no part of it is taken.
_OPENING = re.compile(r"""\{\s*(?:["'}]|\w+\s*:|//)|\[\s*(?:[-\d"'\[\]{]|true|false|null)""")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]', re.DOTALL)


def json_in(text: str) -> JsonValue:
    """The text itself, else its last code fence of JSON, its last object, or its longest list.

    Raises LookupError if there is none. A list comes last, since `[1]` is mostly a citation.
    """
    if (value := parsed(text)) is not text:
        return value
    if (value := parsed(likeliest := _likeliest(text))) is likeliest:
        raise LookupError("no JSON")
    return value


def _likeliest(text: str) -> str:
    """It may be broken. What came before it is then a draft or an example, and no answer."""
    for fence in reversed(list(_FENCED.finditer(text))):
        if _OPENING.match(body := fence[1]):
            # A string in it may hold the backticks that seemed to end the fence.
            return next(_bracketed(text[fence.start(1) :]))
        if parsed(body) is not body:
            return body
    spans = list(_bracketed(text))
    objects = [span for span in spans if span.lstrip("[ \t\r\n").startswith("{")]
    return objects[-1] if objects else max(reversed(spans), key=len, default="")


def _bracketed(text: str) -> Iterator[str]:
    """Each outermost stretch that opens as JSON does. One that never closes runs to the end."""
    done = 0
    while opening := _OPENING.search(text, done):
        depth, done = 0, len(text)
        for token in _STRING_OR_BRACKET.finditer(text, opening.start()):
            depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
            if not depth:
                done = token.end()
                break
        yield text[opening.start() : done]
