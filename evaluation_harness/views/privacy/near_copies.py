"""Recognise that two items with the same id are one text, with some words masked or edited."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from evaluation_harness.views.privacy.quoting import QUOTED_WORDS, windows_of

PASSAGE_WORDS = 20
_NEAR_COPY_SHARE = 0.75


class Wording:
    """An item's words, for comparison with another item's.

    Words that the neighbouring items have too are treated as a template.
    """

    def __init__(
        self, words: Sequence[str], around: Sequence[Sequence[str]], id_words: Sequence[str]
    ) -> None:
        self._words, self._around, self._id_words = words, around, id_words

    def shares_passage(self, other: Wording) -> bool:
        """Whether both hold a long passage outside any template, which alone proves a match."""
        shared = self._own_windows & other._own_windows
        return len(shared) > PASSAGE_WORDS - QUOTED_WORDS

    def is_near_copy(self, other: Wording) -> bool:
        """Whether most words agree, both inside the template and outside it.

        Two items made from one template can agree by chance, so this counts as a match only if most
        items of the dataset agree too.
        """
        mine, theirs = set(self._words), set(other._words)
        n_shared = len(mine & theirs)
        if n_shared < max(QUOTED_WORDS, _NEAR_COPY_SHARE * min(len(mine), len(theirs))):
            return False
        mine, theirs = mine.difference(*self._around), theirs.difference(*other._around)
        if 2 * len(mine & theirs) < min(len(mine), len(theirs)):
            return False
        return n_shared >= PASSAGE_WORDS or bool((mine & theirs).difference(self._id_words))

    @cached_property
    def _own_windows(self) -> set[tuple[str, ...]]:
        around = (windows_of(words, QUOTED_WORDS) for words in self._around)
        return set(windows_of(self._words, QUOTED_WORDS)).difference(*around)
