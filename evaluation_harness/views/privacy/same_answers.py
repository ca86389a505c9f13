"""Recognise two items as the same by their imported conversations and outputs, not their ids."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.transcripts import INSTRUCTING_ROLES, Message, text_of
from evaluation_harness.views.privacy.quoting import leaves_of, words_of
from evaluation_harness.views.privacy.stock_phrases import StockPhrases

# Trials imported as separate items repeat a conversation. A long one is not a stock phrase.
_LONGEST_STOCK_CONVERSATION = 40

SAID_PARTS = ("conversations", "asked", "outputs")


@dataclass
class Said:
    """The input, conversations and outputs of one item, over every imported run and replicate."""

    has_input: bool
    asked: set[str] = field(default_factory=set)
    """The item's input or, if it has none, the whole of the user's side of each conversation."""
    user_turns: set[str] = field(default_factory=set)
    conversations: set[str] = field(default_factory=set)
    outputs: set[str] = field(default_factory=set)

    def add(self, row: OutputRow) -> None:
        messages = [
            one for one in row.get("transcript", ()) if one["role"] not in INSTRUCTING_ROLES
        ]
        turns = [text_of(one) for one in messages if one["role"] == "user"]
        self.user_turns.update(turns)
        self.asked.update([] if self.has_input else [" ".join(turns)])
        self.conversations.add(" ".join(text for one in messages for text in _content(one)))
        self.outputs.add(" ".join(leaves_of(row.get("output"))))


def same_rows(shown: dict[int, Said], hidden: dict[int, Said]) -> Iterator[int]:
    """Yield the shown rows that share a distinctive text with a hidden row."""
    for part in SAID_PARTS:
        texts_of, is_whole = attrgetter(part), part == "conversations"
        theirs = _rows_by_text(hidden, texts_of)
        mine = _rows_by_text(shown, texts_of) if theirs else {}
        if not (shared := mine.keys() & theirs.keys()):
            continue
        # A farewell that ends one conversation is in the middle of others.
        stock = StockPhrases(
            *(
                [texts_of(one) | one.conversations for one in own.values()]
                for own in (shown, hidden)
            )
        )
        for text in shared:
            # Two inputs that differ can get one answer.
            has_input = all(hidden[row].has_input for row in theirs[text])
            untold = [row for row in mine[text] if not (has_input and shown[row].has_input)]
            if stock.has_own_phrases(text) if is_whole else stock.is_own(text):
                yield from mine[text] if is_whole else untold
            elif is_whole and len(text.split()) > _LONGEST_STOCK_CONVERSATION:
                yield from untold


def _rows_by_text(items: dict[int, Said], part: Callable[[Said], set[str]]) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, said in items.items():
        for text in {" ".join(words_of(one)) for one in part(said)} - {""}:
            rows[text].append(row)
    return rows


def _content(message: Message) -> Sequence[str]:
    """Return a message's text and tool calls.

    Ids and extra keys are left out, because two exports can differ in them.
    """
    calls: Any = message.get("tool_calls", [])
    return [text_of(message), *leaves_of([call.get("function") for call in calls])]
