"""Work out which datasets, items and captures are hidden.

Hiding a dataset also hides the datasets made from it, its captures, and its records in any other
dataset. All of this is derived when a project is read, so it holds whichever release wrote the
files. Hidden items that have since been removed are recognised by the traces that they left.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress, count, product

from pydantic import JsonValue

from evaluation_harness.store.captures import list_captures
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry
from evaluation_harness.store.traces import list_traces
from evaluation_harness.views.privacy.capture_sources import SourceGroups
from evaluation_harness.views.privacy.likeness import (
    LEAST_LETTERS_INSIDE,
    ImportedAnswers,
    ItemTexts,
    is_distinctive,
    narrower_hashes,
)
from evaluation_harness.views.privacy.quoting import WholeQuotes, count_letters, leaves_of, words_of
from evaluation_harness.views.privacy.same_answers import Said, same_rows
from evaluation_harness.views.privacy.traced_items import ItemsToTrace
from evaluation_harness.views.privacy.traces import Traces, hash_of, unpacked

Mark = tuple[str | None, ...]
"""An identifier that proves two datasets' items to be the same. Its first element is its kind."""

# Unrelated datasets often share all their ids, and comparing the words of every pair is slow.
_PAIRS_SAMPLED = 200


@dataclass(frozen=True)
class DatasetReader:
    """The functions through which `Hiding` reads a dataset's text, given the dataset's name."""

    entries: Callable[[str], Sequence[Entry]]
    inputs: Callable[[str], Sequence[JsonValue]]
    """Returns each item's input, or None where the input is unknown or not in this checkout."""
    imports: Callable[[str], Sequence[ImportedAnswers]]
    said: Callable[[str, tuple[str, ...]], dict[int, Said]]
    """Returns, by row, what imported runs on the other datasets named say about the row's item."""


class Hiding:
    """Answers which of a project's datasets, items and captures are hidden."""

    def __init__(
        self, project: Project, datasets: Mapping[str, Dataset], read: DatasetReader
    ) -> None:
        self._project, self._datasets, self._read = project, datasets, read
        self.names = list(datasets)
        self._family, self.hides_dataset = cache(self._read_family), cache(self._hides_dataset)
        self.holds_hidden = cache(self._holds_hidden)
        self.datasets = [name for name in datasets if self.hides_dataset(name)]
        self.traces = Traces(list_traces(project))
        self.hides_anything = bool(self.datasets or self.traces)
        # A split of a hidden dataset holds no item that its parent does not.
        self.origins = [
            name
            for name in self.datasets
            if not (self._is_split(name) and datasets[name].made_from.parent in self.datasets)
        ]
        self.hidden_items = cache(self._hidden_items)
        self._recognised = cache(self._recognise)
        self.said = cache(
            lambda name: read.said(name, tuple(one.dataset for one in self._family(name)))
        )
        self.texts = cache(lambda name: ItemTexts(read.entries(name), read.inputs(name)))

    def lineage_of(self, name: str) -> list[str]:
        """Return the names of the dataset and its ancestors, nearest first."""
        return [member.dataset for member in self._family(name)]

    def _hides_dataset(self, name: str) -> bool:
        """Whether the dataset or an ancestor is hidden. An unknown dataset counts as hidden."""
        family = self._family(name)
        return not family or any(member.text == "hidden" for member in family)

    def _holds_hidden(self, name: str) -> bool:
        """Whether the dataset is hidden, or any of its items is."""
        return self.hides_dataset(name) or any(self.hidden_items(name))

    def hidden_captures(self) -> set[str]:
        """Return the captures that a hidden item came from, and all others of the same sources."""
        if not self.hides_anything:
            return set()
        hidden = {self._datasets[name].made_from.capture or "" for name in self.datasets}
        for name in self._datasets if self._sources else ():
            origins = [entry.get("origin", {}) for entry in self._read.entries(name)]
            if any("capture" in origin for origin in origins):
                flags = zip(origins, self.hidden_items(name), strict=True)
                hidden.update(origin.get("capture", "") for origin, is_hidden in flags if is_hidden)
        sources = {*map(self._sources.get, hidden), *self.sources.of_traced}
        return {capture for capture, source in self._sources.items() if source in sources}

    @cached_property
    def followed_marks(self) -> set[Mark]:
        """The marks of every hidden item, whichever dataset it is in."""
        return self._marks | self._marks_in(self._rows_reached)

    @cached_property
    def sources(self) -> SourceGroups:
        return SourceGroups(self._project.root, list_captures(self._project), self.traces.sources)

    def items_to_trace(self, name: str) -> ItemsToTrace:
        """Return a dataset's items in the form needed to make traces or match against them."""
        read = self._read
        return ItemsToTrace(
            read.entries(name),
            read.inputs(name),
            self.texts(name),
            self.said(name),
            [run for member in self._family(name) for run in read.imports(member.dataset)],
        )

    def _hidden_items(self, name: str) -> list[bool]:
        n_items = self._datasets[name].n_items
        if self.hides_dataset(name) or not self.hides_anything:
            return [self.hides_dataset(name)] * n_items
        rows = self._rows_reached[name]
        return [at in rows for at in range(n_items)]

    @cached_property
    def _rows_reached(self) -> dict[str, set[int]]:
        """The hidden rows of each shown dataset.

        These are the rows recognised as hidden items, and all rows linked to those by marks.
        """
        rows = {n: set(self._recognised(n)) for n in self._datasets if not self.hides_dataset(n)}
        followed = set(self._marks)
        while fresh := self._marks_in(rows) - followed:
            followed |= fresh
            for name, reached in rows.items():
                reached.update(self._marked(name, fresh))
        return rows

    def _recognise(self, name: str) -> set[int]:
        """Return the rows that are the same record as an item of a hidden dataset."""
        n_items = self._datasets[name].n_items
        rows = {*self._marked(name, self._marks), *self._hidden_in_parent(name)}
        # A split has only its parent's items, whose content has been looked at there.
        if len(rows) < n_items and not self._is_split(name):
            rows.update(self._quoting(name, rows))
            rows.update(*(self._alike(name, hidden, rows) for hidden in self.origins))
        for hidden in self.origins:
            rows.update(self._same_by_id(name, hidden, rows))
        for hidden in self.datasets:
            rows.update(self._said_alike(name, hidden, rows))
        if self.traces and len(rows) < n_items:
            rows.update(self._traced(name))
        return rows

    def _traced(self, name: str) -> Iterator[int]:
        """Yield the rows that are the same record as a hidden item that was removed."""
        records: dict[str | None, set[bytes]] = {}
        for group, source in zip(self.sources.of_traced, self.traces.sources, strict=True):
            records.setdefault(group, set()).update(unpacked(source.records))

        def is_known(mark: Mark) -> bool:
            if mark[0] == "source":
                return hash_of(mark[2]) in records.get(mark[1], ())
            return self.traces.has("mark", *mark)

        yield from compress(count(), (any(map(is_known, own)) for own in self.marks_of(name)))
        yield from self.items_to_trace(name).rows_known_to(self.traces)

    def _said_alike(self, name: str, hidden: str, known: set[int]) -> Iterable[int]:
        """Return the rows that have a hidden item's conversation or output, in any replicate."""
        if len(known) == self._datasets[name].n_items:
            return ()
        both = (*self._family(name), *self._family(hidden))
        if not any(self._read.imports(one.dataset) for one in both):
            return ()
        unknown = {row: said for row, said in self.said(name).items() if row not in known}
        return same_rows(unknown, self.said(hidden))

    def _marked(self, name: str, marks: set[Mark]) -> Iterator[int]:
        return compress(count(), (not marks.isdisjoint(own) for own in self.marks_of(name)))

    @cached_property
    def _marks(self) -> set[Mark]:
        return {mark for name in self.origins for marks in self.marks_of(name) for mark in marks}

    def _marks_in(self, rows: Mapping[str, set[int]]) -> set[Mark]:
        return {mark for name in rows for own in self.marks_of(name, rows[name]) for mark in own}

    def marks_of(self, name: str, rows: set[int] | None = None) -> Iterator[list[Mark]]:
        """Yield each item's marks: its id in its family, input hash, source record and URL."""
        root, entries = self._family(name)[-1], self._read.entries(name)
        for entry in entries if rows is None else map(entries.__getitem__, rows):
            origin, item = entry.get("origin", {}), entry["item"]
            marks: list[Mark] = [("family", root.dataset, root.sha256, item)]
            if entry["sha256"]:
                marks.append(("input", entry["sha256"]))
            if capture := origin.get("capture"):
                marks.append(("source", self._sources.get(capture, capture), origin["record"]))
            if url := origin.get("url"):
                marks.append(("url", url, origin.get("record")))
            yield marks

    def _hidden_in_parent(self, name: str) -> list[int]:
        """Return the rows of a version or a split whose items are hidden in its parent."""
        family = self._family(name)
        if len(family) == 1 or family[-1].made_from.parent in self._datasets:
            return []
        rows = self._recognised(family[1].dataset)
        return [row for row, there in self._shared_ids(name, family[1].dataset) if there in rows]

    def _quoting(self, name: str, known: set[int]) -> list[int]:
        """Return the rows whose input contains a hidden input, as a prompt contains a question."""
        return [
            row
            for row, parts in enumerate(map(leaves_of, self._read.inputs(name)))
            if row not in known and self._long_inputs.found_in(words_of(" ".join(parts)))
        ]

    @cached_property
    def _long_inputs(self) -> WholeQuotes:
        texts = (text for name in self.origins for text in self.texts(name).own_texts())
        every = map(words_of, texts)
        return WholeQuotes(one for one in every if count_letters(one) >= LEAST_LETTERS_INSIDE)

    def _alike(self, name: str, hidden: str, known: set[int]) -> set[int]:
        """Return the rows that are a hidden item read with other columns, whatever their ids."""
        return {
            *self.texts(name).rows_like(self.texts(hidden), known),
            *(row for row, _ in self._widening(name, hidden)),
            *(row for _, row in self._widening(hidden, name)),
        }

    def _widening(self, wide: str, narrow: str) -> Iterator[tuple[int, int]]:
        """Yield the pairs of rows, wide and narrow, whose inputs differ by a column.

        This covers the narrow rows for which only the input's hash is available.
        """
        pairs = zip(self._read.entries(narrow), self._read.inputs(narrow), strict=True)
        absent: dict[str, list[int]] = {}
        for row, (entry, value) in enumerate(pairs):
            if value is None and entry["sha256"]:
                absent.setdefault(entry["sha256"], []).append(row)
        for row, value in enumerate(self._read.inputs(wide) if absent else ()):
            for sha256 in narrower_hashes(value):
                yield from product([row], absent.get(sha256, ()))

    def _same_by_id(self, name: str, hidden: str, known: set[int]) -> list[int]:
        """Return the rows that share a hidden item's id and appear to be the same record.

        A shared id is not enough, since both datasets may simply number their items 1, 2, 3.
        """
        pairs = self._shared_ids(name, hidden)
        if all(row in known for row, _ in pairs):
            return []
        mine, theirs = self._read.entries(name), self._read.entries(hidden)
        texts, hidden_texts = self.texts(name), self.texts(hidden)
        has_no_input = any(not (mine[a]["sha256"] and theirs[b]["sha256"]) for a, b in pairs)
        same_answers = self._with_same_answers(name, hidden) if has_no_input else set()
        same = {
            row
            for row, there in pairs
            if mine[row]["item"] in same_answers
            or is_distinctive(mine[row]["item"])
            or (mine[row]["sha256"] or "") == theirs[there]["sha256"]
            or texts.repeats(row, hidden_texts, there)
        }
        rest = [(row, there) for row, there in pairs if row not in same]
        step = len(rest) // _PAIRS_SAMPLED + 1
        sample = [(texts.wording(row), hidden_texts.wording(there)) for row, there in rest[::step]]
        n_edited = sum(a.shares_passage(b) or a.is_near_copy(b) for a, b in sample)
        # If most shared ids name the same records, then the rest are records that were edited.
        if 2 * (len(same) + len(rest) * n_edited / max(len(sample), 1)) > len(pairs):
            return [row for row, _ in pairs]
        if any(a.shares_passage(b) for a, b in sample):
            same.update(
                a for a, b in rest if texts.wording(a).shares_passage(hidden_texts.wording(b))
            )
        return list(same)

    def _with_same_answers(self, name: str, hidden: str) -> set[str]:
        mine, theirs = (
            [run for member in self._family(one) for run in self._read.imports(member.dataset)]
            for one in (name, hidden)
        )
        return {item for run, other in product(mine, theirs) for item in run.items_alike(other)}

    def _shared_ids(self, name: str, other: str) -> list[tuple[int, int]]:
        theirs = {entry["item"]: row for row, entry in enumerate(self._read.entries(other))}
        mine = enumerate(entry["item"] for entry in self._read.entries(name))
        return [(row, theirs[item]) for row, item in mine if item in theirs]

    @property
    def _sources(self) -> dict[str, str]:
        return self.sources.of_capture

    def _is_split(self, name: str) -> bool:
        made = self._datasets[name].made_from
        return made.kind == "split" and made.parent in self._datasets

    def _read_family(self, name: str | None) -> list[Dataset]:
        """Return the dataset and its ancestors, nearest first."""
        family: dict[str, Dataset] = {}
        while name is not None and name in self._datasets and name not in family:
            family[name] = self._datasets[name]
            name = family[name].made_from.parent
        return list(family.values())
