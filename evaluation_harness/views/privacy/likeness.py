"""Recognise from their content that items of two datasets are one record, read in two ways."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pydantic import JsonValue

from evaluation_harness.store.hashing import digest
from evaluation_harness.store.rows import Entry
from evaluation_harness.views.privacy.near_copies import Wording
from evaluation_harness.views.privacy.quoting import (
    QUOTED_WORDS,
    count_letters,
    is_telling,
    leaves_of,
    words_of,
)

# One question often holds a shorter one by chance, so only a long input is followed into another.
LEAST_LETTERS_INSIDE = 40

# Limits that fit ordinary ids: `7`, `q12`, `ticket-1001`, `test_007.txt`, `greeting`.
_LONGEST_ID_WORD = 8
_MOST_ID_WORDS = 2
_MOST_ID_DIGITS = 6
_LEAST_LETTERS = 4
_LEAST_DIGITS = 8
_MOST_REPEATS = 3
_TEMPLATE_SHARE = 0.1
_LEAST_AGREEING = 8


def is_distinctive(item_id: str) -> bool:
    """Whether an id names one record anywhere, as a UUID does and `3` or `ticket-3` does not."""
    words = re.findall(r"[^\W\d_]+", item_id)
    return (
        len(words) > _MOST_ID_WORDS
        or max(map(len, words), default=0) > _LONGEST_ID_WORD
        or sum(map(str.isdigit, item_id)) > _MOST_ID_DIGITS
    )


class ItemTexts:
    """An index of a dataset's inputs and fields as plain texts, and the rows that hold each."""

    def __init__(self, entries: Sequence[Entry], inputs: Sequence[JsonValue]) -> None:
        self.inputs = [frozenset(map(_plain, leaves_of(one))) - {""} for one in inputs]
        self._entries = entries
        self._own = frozenset[str]().union(*self.inputs) | {
            _plain(url) for entry in entries if (url := entry.get("origin", {}).get("url"))
        }
        self._rows: dict[str, list[int]] = defaultdict(list)
        for row in range(len(entries)):
            for text in self._texts_of(row):
                self._rows[text].append(row)

    def every_text(self) -> Iterable[str]:
        return self._rows.keys()

    def own_texts(self, rows: Iterable[int] | None = None) -> Iterator[str]:
        """Yield the parts of the rows' inputs that are neither a category nor a template."""
        for parts in self.inputs if rows is None else map(self.inputs.__getitem__, rows):
            yield from (text for text in parts if len(parts) == 1 or not self._is_common(text))

    def telling_inputs(self, row: int) -> set[str]:
        """Return the texts of a row's input that can identify it.

        These are each distinctive part, and the whole input unless any table could contain it.
        """
        whole = " ".join(sorted(self.inputs[row]))
        return {*self._telling(self.inputs[row]), *filter(is_substantial, [whole])}

    def telling_fields(self, row: int) -> set[str]:
        """Return the row's field values and URL that are distinctive enough to identify it."""
        return self._telling(self._texts_of(row) - self.inputs[row])

    def rows_like(self, other: ItemTexts, known: set[int]) -> set[int]:
        """Return the rows that hold an input of `other`, lie inside a row of it, or share a part.

        Rows in `known` may be left out of the result.
        """
        found: set[int] = set()
        for text in self._rows.keys() & other._rows.keys():
            rows = self._rows[text]
            if known.issuperset(rows) or not (text in self._own or text in other._own):
                continue
            if is_telling(words_of(text)) and not (self._is_common(text) or other._is_common(text)):
                found.update(rows)
                continue
            found.update(row for _, row in other._inputs_inside(self, text))
            found.update(row for row, _ in self._inputs_inside(other, text))
        return found

    def repeats(self, row: int, other: ItemTexts, other_row: int) -> bool:
        """Whether either of two items with the same id contains the other's input."""
        return self._is_inside(row, other, other_row) or other._is_inside(other_row, self, row)

    def wording(self, row: int) -> Wording:
        """Return a row's words with those of its neighbours, for finding near copies."""
        around = {(row + step) % len(self.inputs) for step in (-2, -1, 1, 2)} - {row}
        words, *others = (words_of(" ".join(sorted(self.own_texts([at])))) for at in (row, *around))
        return Wording(words, others, words_of(self._entries[row]["item"]))

    def _telling(self, texts: Iterable[str]) -> set[str]:
        return {text for text in texts if is_telling(words_of(text)) and not self._is_common(text)}

    def _is_inside(self, row: int, other: ItemTexts, other_row: int) -> bool:
        parts, around = self.inputs[row], other._texts_of(other_row)
        if parts <= around:
            return any(len(part) >= _LEAST_LETTERS or not part.isdigit() for part in parts)
        return any(
            part in text and is_telling(words_of(part))
            for part in self.own_texts([row])
            for text in other.inputs[other_row]
        )

    def _inputs_inside(self, other: ItemTexts, text: str) -> Iterator[tuple[int, int]]:
        """Yield pairs of a row here and a row of `other` that contains its input.

        Only inputs whose rarest part is `text` are considered.
        """
        holders = other._rows[text]
        if len(holders) > _MOST_REPEATS and not is_telling(words_of(text)):
            return
        for row in self._by_rarest_part.get(text, ()):
            if is_substantial(" ".join(self.inputs[row])):
                yield from ((row, at) for at in holders if self.inputs[row] <= other._texts_of(at))

    @cached_property
    def _by_rarest_part(self) -> Mapping[str, list[int]]:
        found = defaultdict(list)
        for row, parts in enumerate(self.inputs):
            if parts:
                found[min(parts, key=lambda p: (len(self._rows[p]), -len(p), p))].append(row)
        return found

    def _is_common(self, text: str) -> bool:
        """Whether a text is a category (short, and repeated) or a template (long, in many rows)."""
        rows = self._rows[text]
        if all(self.inputs[row] == self.inputs[rows[0]] != frozenset() for row in rows):
            return False
        is_long = len(text.split()) >= QUOTED_WORDS
        return len(rows) > max(1, _TEMPLATE_SHARE * len(self.inputs) * is_long)

    def _texts_of(self, row: int) -> frozenset[str]:
        entry = self._entries[row]
        beside = [*entry["fields"].values(), entry.get("origin", {}).get("url")]
        return self.inputs[row].union(map(_plain, leaves_of(beside)))


def is_substantial(text: str) -> bool:
    """Whether a text is more than a letter or a small number, which any two tables share."""
    words = words_of(text)
    is_number = all(map(str.isdigit, words))
    return count_letters(words) >= (_LEAST_DIGITS if is_number else _LEAST_LETTERS)


def narrower_hashes(value: JsonValue) -> Iterator[str]:
    """Yield the hashes that an input would have with only one of its columns, or all but one."""
    columns = value if isinstance(value, dict) else {}
    for name, cell in columns.items():
        for narrower in (cell, {key: other for key, other in columns.items() if key != name}):
            if is_substantial(" ".join(leaves_of(narrower))):
                yield digest(narrower)


@dataclass(frozen=True)
class ImportedAnswers:
    """A summary of an imported run, which is the only way to recognise items with no input."""

    files: frozenset[str]
    """The hashes of the files that were imported."""
    outputs: dict[str, str]
    """Each item's output as text, by item id."""
    scores: Mapping[str, object]
    """The arm's name followed by the item's scores, by item id."""
    has_transcripts: bool

    def items_alike(self, other: ImportedAnswers) -> set[str]:
        """Return the ids under which both runs appear to hold the same item.

        That is every shared id if the two runs agree throughout, and otherwise the ids that have
        the same rare output in both.
        """
        if self.files & other.files:
            return self.scores.keys() & other.scores.keys()
        has_outputs = self.outputs and other.outputs
        mine, theirs = (self.outputs, other.outputs) if has_outputs else (self.scores, other.scores)
        shared = mine.keys() & theirs.keys()
        equal = {item for item in shared if mine[item] == theirs[item]}
        # Any two runs that are right throughout have the same scores, and conversations that
        # all end in one stock reply are known by what came before it.
        is_stock = self.has_transcripts and other.has_transcripts and len(equal) > 1
        is_evidence = (has_outputs and not is_stock) or len({mine[item] for item in equal}) > 1
        if is_evidence and len(equal) == len(shared) >= min(
            _LEAST_AGREEING, len(mine), len(theirs)
        ):
            return equal
        return {item for item in equal if self.outputs.get(item) in self._telling_outputs}

    @cached_property
    def _telling_outputs(self) -> set[str]:
        counts = Counter(self.outputs.values())
        return {text for text, n in counts.items() if n == 1 and is_telling(words_of(text))}


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
