"""How far hiding reaches: from a dataset to its heirs, its captures, and equal items anywhere."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property

from evaluation_harness.store.captures import Capture
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.rows import Entry


class Hiding:
    def __init__(
        self, datasets: Mapping[str, Dataset], entries: Callable[[str], Sequence[Entry]]
    ) -> None:
        self._datasets, self._entries = datasets, entries
        self.datasets = [name for name in datasets if self.hides_dataset(name)]

    def hides_dataset(self, name: str) -> bool:
        """A dataset that is not known counts as hidden."""
        family = self._family(name)
        return not family or any(member.text == "hidden" for member in family)

    def hidden_items(self, name: str) -> list[bool]:
        n_items = self._datasets[name].n_items
        if self.hides_dataset(name) or not self.datasets:
            return [self.hides_dataset(name)] * n_items
        return [not self._marks.isdisjoint(marks) for marks in self._marks_of(name)]

    def hidden_captures(self, captures: Sequence[Capture]) -> set[str]:
        """Those that a hidden item came from, and the rest of their chains: they share a query."""
        hidden = {self._datasets[name].made_from.capture or "" for name in self.datasets}
        for name in self.datasets:
            hidden.update(e.get("origin", {}).get("capture", "") for e in self._entries(name))
        links = [{one.capture, one.continues} for one in captures if one.continues]
        while joined := [link for link in links if len(link - hidden) == 1]:
            hidden.update(*joined)
        return hidden

    @cached_property
    def _marks(self) -> set[Hashable]:
        return {mark for name in self.datasets for marks in self._marks_of(name) for mark in marks}

    def _marks_of(self, name: str) -> Iterator[list[Hashable]]:
        """For each item, everything by which it is the same item in another dataset."""
        root = self._family(name)[-1].dataset
        for entry in self._entries(name):
            origin = entry.get("origin", {})
            marks: list[Hashable] = [entry["sha256"] or ("no input", root, entry["item"])]
            marks += [
                (key, origin.get(key), origin.get("record"))
                for key in {"capture", "url"} & {*origin}
            ]
            yield marks

    def _family(self, name: str | None) -> list[Dataset]:
        family: dict[str, Dataset] = {}
        while name is not None and name in self._datasets and name not in family:
            family[name] = self._datasets[name]
            name = family[name].made_from.parent
        return list(family.values())
