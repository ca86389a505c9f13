"""Prepare a unified diff for display: mark its changed words, and trim it to a size."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby, takewhile
from operator import eq
from typing import Literal, NamedTuple

from evaluation_harness.text.graphemes import grapheme_start

from .bulk import fitted, weight

_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
# A word with the space before it, or else one character: a sign, or one of a script with no spaces.
_WORD = re.compile(rf" ?[^\s!-/:-@\[-`{{-~{_UNSPACED}]+| ?\S|\s")
_HUNK = re.compile(r"@@ -\S+ \+(\d+)")
# Matching takes quadratic time. Past this many words, all between the common ends is marked.
_MOST_WORDS = 1500
_LEAST_IN_COMMON = 0.3
_CONTEXT_CHARACTERS = 60
_LINE_BYTES = 90
_MARK_BYTES = len("<mark></mark>")

Kind = Literal["place", "same", "removed", "added"]
_KINDS: dict[str, Kind] = {"@": "place", " ": "same", "-": "removed", "+": "added"}
_SIGNS = {"place": "", "same": " ", "removed": "-", "added": "+"}


class Part(NamedTuple):
    text: str
    is_changed: bool = False


@dataclass(frozen=True)
class Line:
    """One line of a diff, in changed and unchanged parts. A `place` line is a hunk header."""

    kind: Kind
    parts: list[Part]

    @property
    def unified(self) -> str:
        return _SIGNS[self.kind] + "".join(part.text for part in self.parts)

    @property
    def number(self) -> int:
        """For a hunk header, the line of the later text at which the hunk starts."""
        found = _HUNK.match(self.unified)
        return max(int(found[1]), 1) if found else 1

    @property
    def size(self) -> int:
        """The number of bytes that the line takes in a page."""
        return _LINE_BYTES + sum(weight(t) + _MARK_BYTES * changed for t, changed in self.parts)


def fitted_diff(unified: Sequence[str], room: int) -> tuple[list[Line], bool]:
    """Return the lines that fit in `room` bytes of a page, and whether they are the whole diff.

    Long unchanged stretches are dropped first, then the ends of long lines, and last the later
    lines.
    """
    most = max(room // _LINE_BYTES, 0)
    lines = list(_marked(unified, most))
    if len(lines) == len(unified) and sum(line.size for line in lines) <= room:
        return lines, True
    lines, kept = list(map(_around_changes, lines)), []
    # One line never takes all the room: what was removed must not crowd out what was added.
    longest = max(room // 3 - _LINE_BYTES, 2 * _CONTEXT_CHARACTERS)
    for line in (_start_of(line, longest) for line in lines):
        if (room := room - line.size) < 0:
            break
        kept.append(line)
    return kept, False


def _marked(unified: Sequence[str], most: int) -> Iterator[Line]:
    """Yield up to `most` lines with changes marked. A long change keeps the start of each side."""
    for is_change, group in groupby(unified, key=lambda line: line[0] in "-+"):
        lines = list(group)
        if is_change:
            old, new = ([one[1:] for one in lines if one[0] == sign] for sign in "-+")
            n_old = min(len(old), max(most // 2, most - len(new)))
            found = _changed(old[:n_old], new[: most - n_old])
        else:
            found = [Line(_KINDS[one[0]], [Part(one.removeprefix(" "))]) for one in lines[:most]]
        yield from found
        if (most := most - len(found)) <= 0:
            return


def _changed(old: Sequence[str], new: Sequence[str]) -> list[Line]:
    """Return the removed and added lines of one change, with the changed words marked.

    The lines are matched as one text, so that a rewrapped paragraph shows only its real changes.
    """
    words = [_WORD.findall("\n".join(lines)) for lines in (old, new)]
    same: tuple[set[int], set[int]] = (set(), set())
    for at_old, at_new, length in _matches(*words) if old and new else ():
        same[0].update(range(at_old, at_old + length))
        same[1].update(range(at_new, at_new + length))
    # Where little is left of the old text, marks would say no more than the lines' signs do.
    is_marked = bool(same[0]) and len(same[0]) >= _LEAST_IN_COMMON * min(map(len, words))
    lines = []
    for sign, texts, own, kept in zip("-+", (old, new), words, same, strict=True):
        rows: list[list[Part]] = [[]] if texts else []
        for at, word in enumerate(own):
            if word == "\n":
                rows.append([])
            else:
                rows[-1].append(Part(word, is_marked and at not in kept))
        lines += [Line(_KINDS[sign], list(_joined(row))) for row in rows]
    return lines


def _matches(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    """Return where each stretch of equal words starts in both texts, and its length."""
    old, new = ([word.strip(" ") for word in words] for words in (old, new))
    head = _n_equal(old, new)
    tail = _n_equal(old[head:][::-1], new[head:][::-1])
    before, after = (words[head : len(words) - tail] for words in (old, new))
    found = [(0, 0, head), (len(old) - tail, len(new) - tail, tail)]
    if max(len(before), len(after)) <= _MOST_WORDS:
        blocks = SequenceMatcher(None, before, after).get_matching_blocks()
        found += [(head + a, head + b, length) for a, b, length in blocks]
    return found


def _n_equal(old: Sequence[str], new: Sequence[str]) -> int:
    """Count the words that both sequences start with."""
    return sum(takewhile(bool, map(eq, old, new)))


def _joined(words: Sequence[Part]) -> Iterator[Part]:
    """Merge neighbouring words of one kind. The space before a changed word is not marked."""
    before = ""
    for is_changed, group in groupby(words, key=lambda word: word.is_changed):
        text = "".join(word.text for word in group)
        if not is_changed:
            before = text
            continue
        space = " " * (text.startswith(" ") and not text.isspace())
        yield from filter(lambda part: part.text, [Part(before + space)])
        yield Part(text.removeprefix(space), is_changed=True)
        before = ""
    if before:
        yield Part(before)


def _around_changes(line: Line) -> Line:
    """Drop the middles of a line's long unchanged stretches.

    An added or removed line with no marks has changed throughout, and is kept whole.
    """
    if line.kind != "same" and not any(part.is_changed for part in line.parts):
        return line
    parts = []
    for part in line.parts:
        text = part.text
        if not part.is_changed and len(text) > 3 * _CONTEXT_CHARACTERS:
            ends = (
                grapheme_start(text, at)
                for at in (_CONTEXT_CHARACTERS, len(text) - _CONTEXT_CHARACTERS)
            )
            part = Part(f"{text[: next(ends)]} […] {text[next(ends) :]}")
        parts.append(part)
    return replace(line, parts=parts)


def _start_of(line: Line, room: int) -> Line:
    parts: list[Part] = []
    for part in line.parts:
        if (size := weight(part.text) + _MARK_BYTES * part.is_changed) > room:
            start = Part(fitted(part.text, room), part.is_changed)
            return replace(line, parts=[*parts, *[start] * bool(start.text), Part(" […]")])
        parts.append(part)
        room -= size
    return line
