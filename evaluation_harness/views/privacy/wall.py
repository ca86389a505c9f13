"""Find hidden text that was pasted or echoed into text that may otherwise be shown.

This is the second line of defence. The first is that the guard withholds the hidden items
themselves.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from operator import or_
from typing import Any

from evaluation_harness.store.traces import Kind
from evaluation_harness.text.nested import strings_in
from evaluation_harness.views.privacy.likeness import is_substantial
from evaluation_harness.views.privacy.quoting import (
    QUOTED_WORDS,
    PartQuotes,
    WholeQuotes,
    first_quotation,
    is_telling,
    readings_of,
    words_of,
)
from evaluation_harness.views.privacy.stock_phrases import STOCK_ITEMS, StockPhrases
from evaluation_harness.views.privacy.traces import Hashes, Traces, hash_of_words, hashes_of_windows

NOTICE = "(withheld: this quotes a hidden item)"
# Answers to unrelated items often share a sentence with an input, and seldom two.
_ECHOED_WORDS = 16


@dataclass(frozen=True)
class AnswerTexts:
    """The texts in the answers that runs gave for a hidden dataset's items."""

    said: set[str]
    instructions: set[str]
    """The instructions given to every conversation. Repeating them reveals no item."""


@dataclass(frozen=True)
class HiddenText:
    """The text of one dataset's hidden items, grouped by how a quotation of it is detected."""

    whole: list[str]
    """The texts that give an item away when quoted in full: its input, and a distinctive id."""
    user_turns: list[set[str]]
    """The user turns of each item that has no input. The distinctive ones stand in for an input."""
    labels: list[str]
    other: list[str]
    """Fields, notes and the like."""
    answers: Callable[[], AnswerTexts]
    """Reads the runs' answers. It is called only if some text is long enough to quote them."""


@dataclass(frozen=True)
class ShownText:
    """The text of the items that are not hidden.

    A passage that they have too, such as an instruction, does not count as hidden.
    """

    inputs: Callable[[], Iterable[str]]
    """Reads the inputs, and the user turns of the items that have no input."""
    user_turns: Callable[[], list[set[str]]]
    """Reads each item's user turns, or its input if it has no turns."""
    is_published: bool


class Wall:
    """Detects quotations of hidden items, including removed ones that are known by traces."""

    def __init__(self, hidden: Sequence[HiddenText], shown: ShownText, traces: Traces) -> None:
        self._hidden, self._shown, self._traces = hidden, shown, traces
        self._holds_an_item = cache(self._find_item)

    def quotation_in(self, text: str) -> str:
        """Return the words that quote a hidden item, or an empty string if there are none.

        A quotation is a whole item, or several consecutive words of one.
        """
        words = words_of(text)
        whole = self._whole_in(words) if words else ""
        if whole or len(words) < QUOTED_WORDS:
            return whole
        indexes = (self._parts, self._answers, self._instructions)
        counts = zip(*(one.holders_of(words) for one in indexes), strict=True)
        are_hidden = [bool(part or (said and not told)) for part, said, told in counts]
        are_hidden = self._with_traced(words, are_hidden, "echo", "quotation")
        if not first_quotation(words, are_hidden):
            return ""
        if self._shown.is_published:
            are_hidden = self._without_shown(words, are_hidden)
        return " ".join(first_quotation(words, are_hidden))

    def stops_settings(self, value: object) -> bool:
        """Whether settings must be withheld because they quote a hidden item.

        The test is that of `quotation_in`. A setting that equals a hidden input counts too, even a
        short one.
        """
        return any(
            self.quotation_in(text) or self._is_short_whole(" ".join(words_of(text)))
            for written in strings_in(value)
            for text in readings_of(written)
        )

    def cleared(self, value: Any) -> Any:
        """Return `value` with a notice in place of each string with much of a hidden input."""
        if isinstance(value, str):
            return NOTICE if self._holds_an_item(value) else value
        if isinstance(value, dict):
            return {self.cleared(key): self.cleared(member) for key, member in value.items()}
        return list(map(self.cleared, value)) if isinstance(value, list) else value

    def hashes(self) -> tuple[Hashes, set[int]]:
        """Return the hashes by which `Traces` finds the same text, and the whole texts' lengths."""

        def windows(texts: Iterable[str]) -> Iterator[bytes]:
            return (one for text in texts for one in set(hashes_of_windows(words_of(text))))

        wholes = list(filter(is_telling, self._whole_words()))
        echoes = {one for one, n in Counter(windows(self._input_texts)).items() if n < STOCK_ITEMS}
        said = set(windows(self._answer_texts)).difference(windows(self._instruction_texts))
        hashes: Hashes = {
            "whole": set(map(hash_of_words, wholes)),
            "start": {hash_of_words(w[:QUOTED_WORDS]) for w in wholes if len(w) > QUOTED_WORDS},
            "short": {hash_of_words([text]) for text in self._short_wholes},
            "echo": echoes,
            "quotation": said.union(windows(self._part_texts)) - echoes,
        }
        return hashes, set(map(len, wholes))

    def _whole_in(self, words: Sequence[str]) -> str:
        return self._wholes.found_in(words) or " ".join(next(self._traces.wholes_in(words), ()))

    def _is_short_whole(self, text: str) -> bool:
        return text in self._short_wholes or self._traces.has("short", text)

    def _with_traced(self, words: Sequence[str], found: list[bool], *kinds: Kind) -> list[bool]:
        traced = self._traces.windows_in(words, *kinds) if self._traces else None
        return list(map(or_, found, traced)) if traced else found

    def _find_item(self, text: str) -> bool:
        readings = map(words_of, readings_of(text))
        return any(self._whole_in(words) or self._echoes(words) for words in readings)

    def _echoes(self, words: Sequence[str]) -> bool:
        """Whether the words hold a long passage of a hidden input that is not a template."""
        if len(words) < _ECHOED_WORDS:
            return False
        are_own = [0 < n_items < STOCK_ITEMS for n_items in self._inputs.holders_of(words)]
        are_own = self._with_traced(words, are_own, "echo")
        return (
            any(are_own)
            and bool(first_quotation(words, are_own, _ECHOED_WORDS))
            and bool(first_quotation(words, self._without_shown(words, are_own), _ECHOED_WORDS))
        )

    def _without_shown(self, words: Sequence[str], are_hidden: Sequence[bool]) -> list[bool]:
        pairs = zip(are_hidden, self._shown_inputs.holders_of(words), strict=True)
        return [is_hidden and not n_shown for is_hidden, n_shown in pairs]

    @cached_property
    def _inputs(self) -> PartQuotes:
        return PartQuotes(map(words_of, self._input_texts))

    @property
    def _input_texts(self) -> set[str]:
        wholes = {text for one in self._hidden for text in one.whole}
        return wholes.union(map(" ".join, self._own_turns))

    @cached_property
    def _own_turns(self) -> list[list[str]]:
        """The user turns of each hidden item with no input, without greetings and the like."""
        items = [turns for one in self._hidden for turns in one.user_turns if turns]
        stock = StockPhrases(self._shown.user_turns() if items else [], items)
        return [sorted(filter(stock.is_own, turns)) for turns in items]

    @cached_property
    def _wholes(self) -> WholeQuotes:
        return WholeQuotes(filter(is_telling, self._whole_words()))

    @cached_property
    def _short_wholes(self) -> set[str]:
        short = (" ".join(words) for words in self._whole_words() if not is_telling(words))
        return set(filter(is_substantial, short))

    @cached_property
    def _parts(self) -> PartQuotes:
        return PartQuotes(map(words_of, self._part_texts))

    @property
    def _part_texts(self) -> set[str]:
        texts = {text for one in self._hidden for text in (*one.whole, *one.labels, *one.other)}
        texts.update(*self._own_turns)
        return self._without_class_names(texts)

    @cached_property
    def _answers(self) -> PartQuotes:
        return PartQuotes(map(words_of, self._answer_texts))

    @property
    def _answer_texts(self) -> set[str]:
        return self._without_class_names({t for one in self._hidden for t in one.answers().said})

    @cached_property
    def _instructions(self) -> PartQuotes:
        return PartQuotes(map(words_of, self._instruction_texts))

    @property
    def _instruction_texts(self) -> set[str]:
        return {text for one in self._hidden for text in one.answers().instructions}

    def _without_class_names(self, texts: set[str]) -> set[str]:
        return texts - {label for label in self._classes if label.isidentifier()}

    @cached_property
    def _shown_inputs(self) -> PartQuotes:
        return PartQuotes(map(words_of, set(self._shown.inputs())))

    @cached_property
    def _classes(self) -> set[str]:
        """The labels that several items have."""
        counts = (Counter(one.labels) for one in self._hidden)
        return {label for own in counts for label, n_items in own.items() if n_items > 1}

    def _whole_words(self) -> Iterator[list[str]]:
        """Yield the words of each text that gives an item away when it is quoted in full.

        An input that only spells a class's name gives nothing away, and is left out.
        """
        classes = {tuple(words_of(label)) for label in self._classes}
        texts = {text for one in self._hidden for text in one.whole}
        every = map(words_of, texts.union(*self._own_turns))
        return (words for words in every if tuple(words) not in classes)
