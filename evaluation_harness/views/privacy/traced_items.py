"""Hash hidden items before they are removed, and recognise them later by those hashes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pydantic import JsonValue

from evaluation_harness.store.hashing import digest
from evaluation_harness.store.rows import Entry
from evaluation_harness.views.privacy.likeness import (
    LEAST_LETTERS_INSIDE,
    ImportedAnswers,
    ItemTexts,
    is_distinctive,
)
from evaluation_harness.views.privacy.near_copies import PASSAGE_WORDS
from evaluation_harness.views.privacy.quoting import (
    count_letters,
    first_quotation,
    leaves_of,
    words_of,
)
from evaluation_harness.views.privacy.same_answers import SAID_PARTS, Said, same_rows
from evaluation_harness.views.privacy.traces import Hashes, Traces, hash_of


class ItemsToTrace:
    """One dataset's items by row, ready to be hashed into a trace or matched against traces.

    Like `ItemTexts`, it holds unfiltered text for the guard and never reaches a view.
    """

    def __init__(
        self,
        entries: Sequence[Entry],
        inputs: Sequence[JsonValue],
        texts: ItemTexts,
        said: dict[int, Said],
        imports: Sequence[ImportedAnswers],
    ) -> None:
        self._entries, self._texts, self._said, self._imports = entries, texts, said, imports
        self._words = [words_of(" ".join(leaves_of(one))) for one in inputs]

    def hashes(self) -> Hashes:
        """Return the hashes by which these items can be recognised once they are removed."""
        rows, ids = range(len(self._entries)), [entry["item"] for entry in self._entries]
        inputs = [self._texts.telling_inputs(row) for row in rows]
        return {
            "id": set(map(hash_of, ids)),
            "id_and_input": {hash_of(ids[row], text) for row in rows for text in inputs[row]},
            "input": {hash_of(text) for own in inputs for text in own},
            "field": {hash_of(text) for row in rows for text in self._texts.telling_fields(row)},
            "import": {hash_of(mark) for run in self._imports for mark in _marks_of(run)},
            "said": {
                hash_of(part, said.has_input, text)
                for said in self._said.values()
                for part, text in _sayings(said)
            },
        }

    def rows_known_to(self, traces: Traces) -> set[int]:
        """Return the rows that are the same record as a removed hidden item."""
        rows = {row for row in range(len(self._entries)) if self._has_known_text(row, traces)}
        return rows.union(self._same_by_id(traces), self._said_alike(traces))

    def _has_known_text(self, row: int, traces: Traces) -> bool:
        inputs, fields = self._texts.telling_inputs(row), self._texts.telling_fields(row)
        inside = traces.wholes_in(self._words[row])
        return (
            any(traces.has("input", text) for text in (*inputs, *fields))
            or any(traces.has("field", text) for text in inputs)
            or any(count_letters(words) >= LEAST_LETTERS_INSIDE for words in inside)
        )

    def _same_by_id(self, traces: Traces) -> list[int]:
        """Return the rows that share a removed item's id and appear to be the same record.

        The rule is the same as for a dataset that still exists: an id alone counts if it is
        distinctive, or if most of the shared ids name the same records.
        """
        ids = {row: one["item"] for row, one in enumerate(self._entries)}
        shared = [row for row, item in ids.items() if traces.has("id", item)]
        known = (
            run for run in self._imports if any(traces.has("import", m) for m in _marks_of(run))
        )
        imported = {item for run in known for item in run.scores}
        same, n_edited = [], 0
        for row in shared:
            item, words = ids[row], self._words[row]
            echoes = traces.windows_in(words, "echo")
            if (
                is_distinctive(item)
                or item in imported
                or any(traces.has("id_and_input", item, t) for t in self._texts.telling_inputs(row))
                or first_quotation(words, echoes, PASSAGE_WORDS)
            ):
                same.append(row)
            else:
                n_edited += any(echoes)
        return shared if 2 * (len(same) + n_edited) > len(shared) else same

    def _said_alike(self, traces: Traces) -> Iterator[int]:
        """Yield the rows that share a distinctive text with a removed item.

        The removed item's text is gone, so a text here with a known hash stands in for it.
        """
        sayings = {saying for said in self._said.values() for saying in _sayings(said)}
        hidden = []
        for part, text in sayings:
            for has_input in (False, True):
                if traces.has("said", part, has_input, text):
                    hidden.append(Said(has_input))
                    getattr(hidden[-1], part).add(text)
        return same_rows(self._said, dict(enumerate(hidden)))


def _sayings(said: Said) -> Iterator[tuple[str, str]]:
    for part in SAID_PARTS:
        texts = (" ".join(words_of(text)) for text in getattr(said, part))
        yield from ((part, text) for text in texts if text)


def _marks_of(run: ImportedAnswers) -> Iterator[str]:
    """Yield the digests that identify an imported run: of its files, outputs and scores.

    Outputs or scores that are the same throughout are skipped, since unrelated runs can match on
    those.
    """
    yield from run.files
    for by_item in (run.outputs, run.scores):
        if len(set(by_item.values())) > 1:
            yield digest(by_item)
