"""Text as `normalize: true` compares it: without case, punctuation, articles or extra spaces."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from evaluation_harness.extraction.numerals import NUMERAL

_ARTICLE = re.compile(r"(?<!\S)(?:a|an|the) ")
# The marks of C# and of 3-5 tell one answer from another. So do symbols, such as + and <.
_SHARP = r"(?<=[a-z])\#"
_KEPT_BY_SPACING = re.compile(f"{NUMERAL.pattern}|{_SHARP}", re.VERBOSE)
_KEPT_BY_JOINING = re.compile(rf"{NUMERAL.pattern}|{_SHARP}|(?<=\d)[^\w\s]+(?=\d)", re.VERBOSE)


class _Punctuation(dict[int, str]):
    """A table for `str.translate` that puts `instead` for each mark."""

    def __init__(self, instead: str) -> None:
        self._instead = instead

    def __missing__(self, code: int) -> str:
        character = chr(code)
        is_mark = unicodedata.category(character)[0] == "P" or character in "$`~|"
        self[code] = self._instead if is_mark else character
        return self[code]


_WAYS = ((_KEPT_BY_SPACING, _Punctuation(" ")), (_KEPT_BY_JOINING, _Punctuation("")))


@lru_cache(maxsize=4096)
def without_punctuation(text: str) -> tuple[str, ...]:
    """The text with a space for each mark, and with nothing: `e-mail` is `e mail` and `email`.

    A number keeps its sign, point and separators. A text of nothing but marks keeps them.
    """
    text = unicodedata.normalize("NFC", text.casefold()).replace("−", "-")
    readings = []
    for kept, table in _WAYS:
        pieces, done = [], 0
        for found in kept.finditer(text):
            pieces += [text[done : found.start()].translate(table), found[0]]
            done = found.end()
        words = "".join([*pieces, text[done:].translate(table)]).split()
        readings.append(" ".join(words or text.split()))
    return tuple(dict.fromkeys(readings))


def normalized(text: str) -> set[str]:
    """Two texts are alike if they share one of these. The `A` of `vitamin A` is no article."""
    return {_ARTICLE.sub("", reading) for reading in without_punctuation(text)}
