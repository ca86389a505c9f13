"""Find hidden text quoted inside other text, whatever its case, punctuation or script."""

from __future__ import annotations

import html
import json
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, chain, compress, count, groupby
from urllib.parse import unquote

from pydantic import JsonValue

QUOTED_WORDS = 8
"""The number of consecutive shared words that counts as a quotation."""
TELLING_LETTERS = 18
"""The fewest letters that make a text distinctive. "thank you very much" could be anyone's."""
_TELLING_WITH_DIGITS = 12
_LETTERS_A_WORD = 4
# A text is looked up by its first words: by as many as it has, since a longer head is rarer.
_HEAD_SIZES = (6, 3, 1)

# Scripts that are written without spaces, and how many letters one of their characters is worth.
_UNSPACED = {
    "\u3005\u3400-\u9fff\U00020000-\U0003ffff": 2.5,  # Chinese characters
    "\u3041-\u3096\u30a1-\u30fa\u30fc": 1.5,  # Japanese kana
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff": 1.0,  # Thai, Lao, Tibetan, Burmese and Khmer
}
_SCRIPTS = [(re.compile(f"[{script}]"), letters) for script, letters in _UNSPACED.items()]
_ASCII_WORDS = bytes(
    code if code < 128 and chr(code).isalnum() else ord(" ") for code in bytes(range(256)).lower()
)
# The escapes of JSON, of HTML and of web addresses, each with what undoes it.
_ESCAPES: dict[re.Pattern[str], Callable[[re.Match[str]], str]] = {
    re.compile(r'(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4}))+'): lambda at: json.loads(f'"{at[0]}"'),
    re.compile(r"&#?\w{1,32};"): lambda at: html.unescape(at[0]),
    re.compile(r"%[0-9a-fA-F]{2}(?:%[0-9a-fA-F]{2})*"): lambda at: unquote(at[0]),
}
_MOST_ESCAPINGS = 4
_DIGIT = re.compile(r"\d")


def words_of(text: str) -> list[str]:
    """Split a text into case-folded words. In a script without spaces, a character is a word."""
    if text.isascii():
        return text.encode().translate(_ASCII_WORDS).decode().split()
    return _word_pattern().findall(unicodedata.normalize("NFKC", text).casefold().replace("_", " "))


def readings_of(text: str) -> Iterator[str]:
    """Yield the text, then each form of it with JSON, HTML or URL escapes undone.

    Escapes turn up in a tool's arguments or a web page, for example. Escaped text may itself hold
    escaped text, and may be cut off.
    """
    yield text
    for _ in range(_MOST_ESCAPINGS if "\\" in text or "&" in text or "%" in text else 0):
        before = text
        for escape, undo in _ESCAPES.items():
            if (plainer := escape.sub(undo, text)) != text:
                yield (text := plainer)
        if text == before:
            return


def count_letters(words: Sequence[str]) -> float:
    """Count the letters in these words, where a Chinese or Japanese character counts as more."""
    text = "".join(words)
    if text.isascii():
        return len(text)
    return len(text) + sum(len(script.findall(text)) * (worth - 1) for script, worth in _SCRIPTS)


def is_telling(words: Sequence[str]) -> bool:
    """Whether these words are too distinctive to turn up in another text by chance."""
    letters = count_letters(words)
    return letters >= TELLING_LETTERS or (
        letters >= _TELLING_WITH_DIGITS and any(map(_DIGIT.search, words))
    )


def leaves_of(value: JsonValue) -> list[str]:
    """Return the strings and numbers in a JSON value, all as text."""
    if not isinstance(value, (dict, list)):
        return [] if value is None else [str(value)]
    leaves = []
    for member in value.values() if isinstance(value, dict) else value:
        if isinstance(member, str):
            leaves.append(member)
        else:
            leaves += leaves_of(member)
    return leaves


class WholeQuotes:
    """An index of many texts, which finds any of them quoted in full inside another text."""

    def __init__(self, texts: Iterable[Sequence[str]]) -> None:
        self._sorted: list[str] = []
        self._heads: dict[int, set[tuple[str, ...]]] = {}
        # No kept line is a prefix of another, so only the nearest in order can start a given text.
        for line in sorted({_line(words) for words in texts if words}):
            if not (self._sorted and line.startswith(self._sorted[-1])):
                self._sorted.append(line)
                words = line.split()
                size = next(size for size in _HEAD_SIZES if size <= len(words))
                self._heads.setdefault(size, set()).add(tuple(words[:size]))
        self._longest = max(map(len, self._sorted), default=0)

    def found_in(self, words: Sequence[str]) -> str:
        """Return the first indexed text found in these words, or an empty string."""
        starts = [
            at
            for size, heads in self._heads.items()
            if not heads.isdisjoint(windows_of(words, size))
            for at in compress(count(), map(heads.__contains__, windows_of(words, size)))
        ]
        if not starts:
            return ""
        line, letters_before = _line(words), [0, *accumulate(map(len, words))]
        for at in starts:
            offset = letters_before[at] + at
            rest = line[offset : offset + self._longest]
            if rest.startswith(nearest := self._sorted[bisect_right(self._sorted, rest) - 1]):
                return nearest.rstrip()
        return ""


class PartQuotes:
    """An index of many texts, which finds `QUOTED_WORDS` consecutive words of any of them."""

    def __init__(self, texts: Iterable[Sequence[str]]) -> None:
        # Imported late, so that a listing does not wait. A set would take ten times the room.
        import numpy as np

        each = (set(map(hash, windows_of(words, QUOTED_WORDS))) for words in texts)
        self._hashes = np.sort(np.fromiter(chain.from_iterable(each), dtype=np.int64))

    def holders_of(self, words: Sequence[str]) -> list[int]:
        """For each window of `QUOTED_WORDS` words, count the indexed texts that contain it."""
        hashes = list(map(hash, windows_of(words, QUOTED_WORDS)))
        counts = self._hashes.searchsorted(hashes, "right") - self._hashes.searchsorted(hashes)
        return list(counts.tolist())


def first_quotation(
    words: Sequence[str], are_shared: Sequence[bool], least_words: int = QUOTED_WORDS
) -> Sequence[str]:
    """Return the first stretch of shared words that is long enough to be a quotation, if any.

    `are_shared` has a flag for each window of `QUOTED_WORDS` words.
    """
    for is_shared, group in groupby(range(len(are_shared)), are_shared.__getitem__):
        starts = list(group)
        stretch = words[starts[0] : starts[-1] + QUOTED_WORDS]
        if is_shared and sum(map(_share_of_a_word, stretch)) >= least_words:
            return stretch
    return []


def _share_of_a_word(word: str) -> float:
    return next((worth / _LETTERS_A_WORD for script, worth in _SCRIPTS if script.match(word)), 1)


def _line(words: Sequence[str]) -> str:
    return " ".join(words) + " "


def windows_of(words: Sequence[str], size: int) -> Iterator[tuple[str, ...]]:
    """Yield every sequence of `size` consecutive words."""
    return zip(*[words[at:] for at in range(size)], strict=False)


@cache
def _word_pattern() -> re.Pattern[str]:
    # To `\w`, a vowel sign of Hindi or Arabic would end the word that it is in.
    marks = "".join(c for c in map(chr, range(0x300, 0xE00)) if unicodedata.category(c)[0] == "M")
    unspaced = "".join(_UNSPACED)
    return re.compile(rf"[{unspaced}]|(?:[^\W{unspaced}]+|[{marks}]+)+")
