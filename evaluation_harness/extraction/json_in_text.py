"""Find the JSON in a reply that wraps it in a code fence or in prose (`extract: json`)."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pydantic import JsonValue

from evaluation_harness.tables.cells import parsed

_FENCED = re.compile(r"```(json\w*)?\s*+(.*?)(?:```|\Z)", re.DOTALL | re.IGNORECASE)
# Looser than JSON, so that a broken object is passed over whole and no part of it is taken.
_OPENING = re.compile(
    r"""\{\s*(?:["'}]|\w+\s*:|//|\Z)
    | \[(?![^][{}()",]+,[^][{}()",]+\))     # not the interval [0, 1)
      \s*(?:[-\d"'\[\]{]|true|false|null)""",
    re.VERBOSE,
)
_EMPTY = re.compile(r"\{\s*\}")
_CITATION = re.compile(r"\[\d{1,2}\]")
_ANNOUNCING = re.compile(
    r"(?:[\n:]|\b(?:(?:answer|result|output|json) (?:is|\w+ be)(?: \w+)?|returns?|so))[ `*,]*\Z",
    re.IGNORECASE,
)
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]', re.DOTALL)


def json_in(text: str) -> JsonValue:
    """Return the JSON value in a text, or raise LookupError if there is none.

    It tries the whole text, then the last code fence of JSON, the last object, and the longest
    list. A list comes last, since `[1]` is usually a citation. A number or a string in a fence that
    is not marked `json` counts only if there is nothing else.
    """
    if (value := parsed(text)) is not text:
        return value
    if (value := parsed(likeliest := _likeliest(text))) is likeliest:
        raise LookupError("no JSON")
    return value


def _likeliest(text: str) -> str:
    """Return the stretch of text that is most likely meant as the JSON answer.

    It is returned even if it is malformed, since any JSON before it is a draft or an example.
    """
    scalar = ""
    for fence in reversed(list(_FENCED.finditer(text))):
        if _OPENING.match(body := fence[2]):
            # A string in it may hold the backticks that seemed to end the fence.
            return next(_bracketed(text[fence.start(2) :]))[1]
        if parsed(body) is not body:
            if fence[1]:
                return body
            scalar = scalar or body
    objects: list[str] = []
    lists: list[str] = []
    for start, span in _bracketed(text):
        if not span.lstrip("[ \t\r\n").startswith("{"):
            lists += [] if scalar and _CITATION.fullmatch(span) else [span]
        elif not (objects and _is_a_remark(span, text[max(start - 40, 0) : start])):
            objects.append(span)
    return objects[-1] if objects else max(reversed(lists), key=len, default=scalar)


def _is_a_remark(span: str, before: str) -> bool:
    """Whether the span is an empty object that a sentence mentions, as in `I left it as {}`."""
    return bool(_EMPTY.fullmatch(span)) and not _ANNOUNCING.search(before)


def _bracketed(text: str) -> Iterator[tuple[int, str]]:
    """Yield the start and text of each outermost span that opens as JSON does.

    A span that is never closed runs to the end of the text.
    """
    done = 0
    while opening := _OPENING.search(text, done):
        depth, done = 0, len(text)
        for token in _STRING_OR_BRACKET.finditer(text, opening.start()):
            depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
            if not depth:
                done = token.end()
                break
        yield opening.start(), text[opening.start() : done]
