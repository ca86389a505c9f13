"""Normalize text for `normalize: true`, dropping case, punctuation, articles and extra spaces."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from evaluation_harness.extraction.numerals import NUMERAL

# Articles are removed before punctuation is, so that the A of `A, C` or `a-b` is not taken for one.
_ARTICLE = re.compile(r"(?<![\w'’./-])(?:a|an|the)[*_]*\s+(?=\W{0,9}(?:\d|\w[\w.'’-]))")
# The marks of C#, A-, -x, != and 3-5 tell one answer from another. So do symbols, such as + and <.
_TELLING = r"(?<=[a-z])\# | (?:(?<=\b[a-z])|(?<=\bab))-(?!\w) | (?<!\S)-(?=[a-z]\b) | !(?==)"
_KEPT_BY_SPACING = re.compile(f"{NUMERAL.pattern}|{_TELLING}", re.VERBOSE)
_KEPT_BY_JOINING = re.compile(rf"{NUMERAL.pattern}|{_TELLING}|(?<=\d)[^\w\s]+(?=\d)", re.VERBOSE)


class _Punctuation(dict[int, str]):
    """A table for `str.translate` that replaces each punctuation mark with `instead`."""

    def __init__(self, instead: str) -> None:
        self._instead = instead

    def __missing__(self, code: int) -> str:
        character = chr(code)
        is_mark = unicodedata.category(character)[0] == "P" or character in "$`~|"
        self[code] = self._instead if is_mark else character
        return self[code]


_WAYS = ((_KEPT_BY_SPACING, _Punctuation(" ")), (_KEPT_BY_JOINING, _Punctuation("")))


def _without_punctuation(text: str) -> list[str]:
    """Return the text twice: with a space for each punctuation mark, and with marks deleted.

    So `e-mail` gives `e mail` and `email`. A number keeps its sign, point and separators. A text of
    nothing but marks keeps them.
    """
    readings = []
    for kept, table in _WAYS:
        pieces, done = [], 0
        for found in kept.finditer(text):
            pieces += [text[done : found.start()].translate(table), found[0]]
            done = found.end()
        words = "".join([*pieces, text[done:].translate(table)]).split()
        readings.append(" ".join(words or text.split()))
    return readings


@lru_cache(maxsize=4096)
def normalized(text: str) -> frozenset[str]:
    """Return the normalized forms of a text. Two texts match if they share one."""
    text = unicodedata.normalize("NFC", text.casefold()).replace("−", "-")
    ways = {text, _ARTICLE.sub("", text)}
    return frozenset(reading for way in ways for reading in _without_punctuation(way))
