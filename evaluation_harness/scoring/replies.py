"""Parse a judge's reply into a score and a reason.

A reply gets a score only if it holds exactly one verdict of the judge's own.
"""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from pydantic import JsonValue

from evaluation_harness.extraction.grades import score_of, word_of
from evaluation_harness.reasoning import split_reasoning
from evaluation_harness.scoring.statements import (
    OWN_OBJECT,
    Ends,
    Statement,
    in_prose,
    is_copied,
    is_disowned,
)
from evaluation_harness.store.conditions import value_text

_QUESTION_KEYS = ("pass", "passed", "correct")
_WORD_KEYS = ("verdict", *_QUESTION_KEYS, "grade", "result", "label")
_NUMBER_KEYS = ("score", "rating", "grade", "verdict")
_REASON_KEYS = ("rationale", "reason", "reasoning", "explanation")
_MOST_OBJECTS = 50

_OBJECT_START = re.compile(r'\{\s*"')
# In LaTeX, `\frac` and `\times` are not the escapes that JSON takes them for.
_ESCAPE_OR_BACKSLASH = re.compile(r'(\\(?:["\\/n]|u[0-9a-fA-F]{4}))|\\')
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*"?)|,(?=\s*[}\]])')
_QUOTE_MARK = re.compile(r"^ *> ?", re.MULTILINE)

Fields = dict[str, Any]


class Reading(NamedTuple):
    """A parsed reply. The score is None if the reply gave no single verdict."""

    score: float | None
    rationale: str


class _Piece(NamedTuple):
    """A JSON object in a reply, with the prose before it."""

    before: str
    """The prose that leads up to a JSON object."""
    written: str
    fields: Fields | None
    """The object's keys and values, or None if it is malformed."""


def read_reply(reply: str, ends: Ends, graded: str = "", unasked: Collection[str] = ()) -> Reading:
    """Return the judge's verdict, if there is exactly one, and its reason.

    `graded` is the text that the judge was shown. A verdict copied from it is not the judge's.
    `unasked` are words, such as "yes", that answer no question the judge was asked, and so are not
    a verdict by themselves.
    """
    answer = split_reasoning(reply)[1].strip()
    pieces = list(pieces_of(_out_of_block_quote(answer, graded)))
    if any(piece.fields is None for piece in pieces):
        # Cut short or malformed: what is quoted inside it must not be taken for a verdict.
        return Reading(None, answer)
    shown = unspaced(graded) if "{" in graded else ""
    statements, reasons, prose = [], [], ""
    for before, written, fields in pieces:
        prose += before
        if fields:
            is_own = unspaced(written) not in shown and not is_disowned(before)
            scores = _in_object(fields, ends)
            statements += [one if is_own else one._replace(kind="doubt") for one in scores]
            reasons += reasons_of(fields) if is_own else []
            prose += f"\n{OWN_OBJECT}\n" if is_own and scores else "\n{}\n"
    statements += in_prose(prose, ends, graded)
    return Reading(_verdict(statements, unasked), next(iter(reasons), answer))


def reasons_of(fields: Fields) -> list[str]:
    return [value_text(fields[key]) for key in _REASON_KEYS if key in fields]


def _out_of_block_quote(answer: str, graded: str) -> str:
    """Unquote a reply that is entirely a block quote, unless it repeats the graded text."""
    is_set_off = all(map(_QUOTE_MARK.match, answer.split("\n"))) and not is_copied(answer, graded)
    return _QUOTE_MARK.sub("", answer) if is_set_off else answer


def _verdict(statements: list[Statement], unasked: Collection[str]) -> float | None:
    if all(one.word in unasked for one in statements if one.kind in ("firm", "weak")):
        return None
    stated = {one.score for one in statements if one.kind in ("firm", "weak")}
    is_firm = any(one.kind == "firm" for one in statements)
    against = {one.score for one in statements if one.kind == "objection" or not is_firm}
    return stated.pop() if len(stated) == 1 and against <= stated else None


def pieces_of(text: str) -> Iterator[_Piece]:
    """Yield each JSON object in the text, and then an empty one that carries the closing prose."""
    place = 0
    for _ in range(_MOST_OBJECTS):
        if not (found := _OBJECT_START.search(text, place)):
            break
        start = found.start()
        if not (decoded := _object_at(text, start)):
            mended = _ESCAPE_OR_BACKSLASH.sub(lambda one: one[1] or r"\\", text[start:])
            mended = _STRING_OR_LAST_COMMA.sub(r"\1", mended)
            if decoded := _object_at(text[:start] + mended, start):
                text = text[:start] + mended
        if not decoded:
            yield _Piece(text[place:start], "", None)
            return
        fields, end = decoded
        yield _Piece(text[place:start], text[start:end], fields)
        place = end
    yield _Piece(text[place:], "", {})


def unspaced(text: str) -> str:
    """Strip the case, spaces, quotes, commas and backslashes that may differ in a copy of JSON."""
    return re.sub(r"""[\s\\"',]""", "", text.lower())


def _object_at(text: str, start: int) -> tuple[Fields, int] | None:
    try:
        fields, end = _DECODER.raw_decode(text, start)
        json.dumps(fields, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        return None
    return fields, end


def _fields(pairs: list[tuple[str, JsonValue]]) -> Fields:
    fields: Fields = {}
    for key, value in pairs:
        if fields.setdefault(key.lower(), value) != value:
            raise ValueError("a key has two values")
    return fields


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_fields, parse_constant=str)


def _in_object(fields: Fields, ends: Ends) -> list[Statement]:
    keys = [key for key in (_NUMBER_KEYS if ends else _WORD_KEYS) if key in fields]
    scores = {key: score_of(fields[key], ends) for key in keys or fields.keys() & {"score"}}
    # An unreadable key is ignored beside a verdict, unless it is the key that was asked for.
    asked = "score" if ends else "verdict"
    readable = [key for key, score in scores.items() if score is not None or key == asked]
    return [
        Statement(scores[key], "firm", word=key if key in _QUESTION_KEYS else word_of(fields[key]))
        for key in readable or scores
    ]
