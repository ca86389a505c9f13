"""Keep HTML pages within their size budget, by cutting long text and splitting rows into pages."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence

from markupsafe import escape

from evaluation_harness.text.graphemes import grapheme_start

PAGE_ROWS = 100
PAGE_ROWS_LIVE = 50
FIRST_PAGE_ROWS = 25
PAGE_CHARACTERS = 400
MOST_PAGES = 300
MOST_ROWS = MOST_PAGES * PAGE_ROWS

_PAGE_BYTES = 90_000
_MARKUP_BYTES = 130


def cut(text: str, most: int) -> str:
    """Return the text cut to `most` characters, with a marker of its length if it was longer."""
    if len(text) <= most:
        return text
    return f"{text[: grapheme_start(text, most)]}… [cut: {len(text):,} characters in all]"


def weight(text: str) -> int:
    """Return the number of bytes that the text takes in a page, once it is escaped."""
    return len(escape(text).encode())


def fitted(text: str, most_bytes: int) -> str:
    """Return the longest start of the text that takes at most `most_bytes` in a page."""
    if len(text) <= most_bytes and weight(text) <= most_bytes:
        return text
    ends = range(min(len(text), max(most_bytes, 0)) + 1)
    end = bisect_right(ends, most_bytes, key=lambda end: weight(text[:end])) - 1
    return text[: grapheme_start(text, max(end, 0))]


def is_cut(text: str) -> bool:
    """Whether the text ends with the marker that `cut` adds."""
    return text.endswith(" characters in all]")


def pages(rows: Iterable[Sequence[str]]) -> list[range]:
    """Split rows into at most `MOST_PAGES` pages, given their cells' texts.

    The first page holds fewer rows than the others.
    """
    found: list[range] = []
    start = end = size = 0
    for cells in rows:
        row = weight("".join(cells)) + _MARKUP_BYTES * len(cells)
        most, room = (PAGE_ROWS, _PAGE_BYTES) if found else (FIRST_PAGE_ROWS, _PAGE_BYTES // 4)
        if end > start and (end - start == most or size + row > room):
            found.append(range(start, end))
            start, size = end, 0
            if len(found) == MOST_PAGES:
                return found
        end, size = end + 1, size + row
    return [*found, range(start, end)]
