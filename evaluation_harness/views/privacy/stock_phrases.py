"""Separate an item's own words from the greetings, templates and stock replies that many share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from evaluation_harness.views.privacy.quoting import is_telling, windows_of, words_of

STOCK_ITEMS = 4
"""The fewest items that must share a text for it to count as a stock phrase.

Fewer items that say the same thing may be one record that was repeated or imported again.
"""
# In a large dataset, almost any three words are in a few items.
_STOCK_SHARE = 0.01
_PHRASE_WORDS = 3


class StockPhrases:
    """Counts phrases over items, to find those shared by many items including a shown one.

    Each item is given as its texts.
    """

    def __init__(self, shown: Sequence[Iterable[str]], hidden: Sequence[Iterable[str]]) -> None:
        self._n_items = Counter(phrase for texts in shown for phrase in set(_phrases(texts)))
        for texts in hidden:
            self._n_items.update(self._n_items.keys() & set(_phrases(texts)))
        self._least = max(STOCK_ITEMS, _STOCK_SHARE * (len(shown) + len(hidden)))

    def is_own(self, text: str) -> bool:
        """Whether a text identifies an item.

        A text that a shown item has too must also hold an uncommon word.
        """
        words = words_of(text)
        is_ordinary = all(self._n_items[hash((word,))] >= self._least for word in words)
        return not (is_ordinary and self._n_items[_whole(words)]) and self.has_own_phrases(text)

    def has_own_phrases(self, text: str) -> bool:
        """Whether enough of a text remains, without its stock phrases, to identify an item."""
        words = words_of(text)
        if self._n_items[_whole(words)] >= STOCK_ITEMS:
            return False
        own: set[int] = set()
        for at, phrase in enumerate(windows_of(words, min(_PHRASE_WORDS, len(words)))):
            if self._n_items[hash(phrase)] < self._least:
                own.update(range(at, at + len(phrase)))
        return is_telling([words[at] for at in own])


def _phrases(texts: Iterable[str]) -> Iterator[int]:
    for words in map(words_of, texts):
        yield _whole(words)
        for size in (1, _PHRASE_WORDS):
            yield from map(hash, windows_of(words, size))


def _whole(words: Collection[str]) -> int:
    return hash(" ".join(words))
