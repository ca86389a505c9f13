"""Reading a judge's reply. One that gives no verdict, or two that differ, is unreadable."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic import JsonValue

from evaluation_harness.scoring.compare import number_in
from evaluation_harness.store.conditions import value_text

_PASS = ("pass", "passed", "yes", "true", "correct")
_FAIL = ("fail", "failed", "no", "false", "incorrect")
_WORDS = dict.fromkeys(_PASS, 1.0) | dict.fromkeys(_FAIL, 0.0)
_WORD_KEYS = ("verdict", "pass", "passed", "correct", "grade", "result", "label")
_NUMBER_KEYS = ("score", "rating", "grade", "verdict")
_REASON_KEYS = ("rationale", "reason", "reasoning", "explanation")
_MOST_OBJECTS = 50

_THINKING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*"')
_EMPHASIS = str.maketrans("", "", "*_`#\"'[]")
_TOKEN = r"([a-z]+|-?[0-9]+(?:\.[0-9]+)?)(?: ?(?:/|out of) ?([0-9]+))?"
# A verdict ends its clause. So `No errors found`, `pass or fail`, `3-4` and `4,5` give none.
_END = r"(?=\s*$|[.,;:!]\s|[.!]$|\s+[-–—(]|\s+because\b)"
_NAMED = re.compile(rf"\b(?:verdict|grade|score|rating) ?[:=] *{_TOKEN}{_END}", re.IGNORECASE)
_OPENING = re.compile(rf"(?![0-9]+\. ){_TOKEN}{_END}", re.IGNORECASE)
_ALONE = re.compile(rf"{_TOKEN}[.!]?", re.IGNORECASE)
_SHOUTED = re.compile(r"\b(PASS|FAIL)\b()")


def score_of(value: JsonValue, ends: tuple[float, float] | None) -> float | None:
    """What a judge's or a person's grade is worth: a number on a range, else 1 or 0."""
    text = value_text(value).strip().lower()
    # 80% is 0.8 on one scale and 80 on another.
    number = None if text.endswith("%") else number_in(value)
    if number is not None and (ends is not None or number in (0, 1)):
        return float(number)
    return None if ends else _WORDS.get(text)


def read_reply(reply: str, ends: tuple[float, float] | None) -> tuple[float | None, str]:
    """The verdict, if there is exactly one, and the judge's reason."""
    answer = _THINKING.sub("", reply).strip()
    objects, prose = _split(answer)
    stated = [one for fields in objects for one in _in_object(fields, ends)]
    verdicts = {*stated, *_in_prose(prose, ends)}
    reasons = (value_text(one[key]) for one in objects for key in _REASON_KEYS if key in one)
    return verdicts.pop() if len(verdicts) == 1 else None, next(reasons, answer)


def _split(text: str) -> tuple[list[dict[str, Any]], str]:
    """The JSON objects in a text, and the prose around them."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_fields, parse_constant=str)
    objects, prose, place = [], "", 0
    for _ in range(_MOST_OBJECTS):
        if not (found := _OBJECT_START.search(text, place)):
            break
        try:
            fields, end = decoder.raw_decode(text, found.start())
            json.dumps(fields, ensure_ascii=False, allow_nan=False).encode()
        except (ValueError, RecursionError):
            # Cut short or malformed: what is quoted inside it must not be taken for a verdict.
            return [], ""
        objects.append(fields)
        prose, place = f"{prose}{text[place : found.start()]}\n", end
    return objects, prose + text[place:]


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if fields.setdefault(key.lower(), value) != value:
            raise ValueError("a key has two values")
    return fields


def _in_object(fields: dict[str, Any], ends: tuple[float, float] | None) -> list[float | None]:
    keys = _NUMBER_KEYS if ends else _WORD_KEYS
    scores = [score_of(fields[key], ends) for key in keys if key in fields]
    if not scores and "score" in fields:
        scores = [score_of(fields["score"], ends)]
    return [score for score in scores if score is not None] or [None for _ in scores]


def _in_prose(prose: str, ends: tuple[float, float] | None) -> Iterator[float | None]:
    lines = [line for raw in prose.translate(_EMPHASIS).split("\n") if (line := raw.strip())]
    found = [match for line in lines for match in _NAMED.finditer(line)]
    if lines and not found:
        found = list(filter(None, [_OPENING.match(lines[0]), *map(_ALONE.fullmatch, lines)]))
        if ends is None and any(match[1].lower() in _WORDS for match in found):
            # `Correct, but too long: FAIL` opens with a word that is not its verdict.
            found += _SHOUTED.finditer(prose)
    for match in found:
        token, scale = match.groups()
        if (score := score_of(token, ends)) is not None:
            yield None if scale and float(scale) != (ends[1] if ends else 1) else score
