"""The one way from stored text to a view. What it hands out is already filtered."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import TypeVar

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.store import content
from evaluation_harness.store.captures import list_captures
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.datasets import Dataset, list_datasets, read_dataset
from evaluation_harness.store.labels import LabelSet, Reference, find_gold
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry
from evaluation_harness.store.runs import Run
from evaluation_harness.store.scores import Scores
from evaluation_harness.store.settings import Category, read_settings
from evaluation_harness.views.hiding import Hiding
from evaluation_harness.views.shapes import Changes, Items, Notes, Outputs
from evaluation_harness.views.text import Guarded, Prose, Shown, Withheld

T = TypeVar("T")

QUOTED_WORDS = 8
_WORD = re.compile(r"[^\W_]+")


class Guard:
    """For the owner it lets everything through; for the public, only what is allowed."""

    def __init__(self, project: Project, *, public: bool) -> None:
        self.project, self.public = project, public
        self.settings = read_settings(project)
        # Read now and whole: a dataset that cannot be read might have been hiding something.
        self.datasets = {dataset.dataset: dataset for dataset in list_datasets(project)}
        self._entries = cache(self._read_entries)
        self.hiding = Hiding(self.datasets, self._entries)
        self.hidden_items = cache(self.hiding.hidden_items)
        self.named = cache(self._named)
        for name in self.datasets if public else ():
            self._entries(name)

    def may_show(self, category: Category, *datasets: str) -> bool:
        """Whether text of this category, that has to do with these datasets, may be shown."""
        is_listed = category in self.settings.egress
        return not self.public or (is_listed and not any(map(self.hiding.hides_dataset, datasets)))

    def text(self, category: Category, read: Callable[[], T], *datasets: str) -> Guarded[T]:
        """What is withheld is not even read."""
        return Shown(read()) if self.may_show(category, *datasets) else Withheld(category)

    def about_capture(self, capture: str, value: T) -> Guarded[T]:
        if self.public and capture in self.hidden_captures:
            return Withheld("system_config")
        return self.text("system_config", lambda: value)

    def about_fields(self, dataset: str, fields: Iterable[str], value: T) -> Guarded[T]:
        """`value` tells of these fields: it is their values, or a count of the items with one."""
        return next(
            (why for field in fields if (why := self._against_field(dataset, field)) is not None),
            Shown(value),
        )

    def prose(self, text: str, file: str) -> Prose:
        """The second wall: authors paste examples into what they write."""
        words = _words(text) if self.public and self.hiding.datasets else []
        runs = {
            " ".join(words[at : at + QUOTED_WORDS]) for at in range(len(words) - QUOTED_WORDS + 1)
        }
        for name, hidden in self._hidden_words.items() if runs else ():
            if any(f" {run} " in hidden for run in runs):
                raise EvhError(
                    f"this quotes {QUOTED_WORDS} words or more of an item of `{name}`, "
                    "whose text is hidden",
                    "Reword it. Nothing was published.",
                    file=file,
                )
        return text

    def dataset(self, name: str) -> Dataset:
        return self.datasets.get(name) or read_dataset(self.project, name)

    @cached_property
    def hidden_captures(self) -> set[str]:
        return self.hiding.hidden_captures(list_captures(self.project))

    def unnamed_keys(self, name: str, *, every: bool = False) -> dict[int, list[str]]:
        """For each item that is not named, by position: the public fields that it is sorted by."""
        named, entries = set(() if every else self.named(name)), self._entries(name)
        public = [f for f in self.dataset(name).fields if self._against_field(name, f) is None]
        return {
            at: [repr(entry["fields"].get(field)) for field in public]
            for at, entry in enumerate(entries)
            if at not in named
        }

    def fields(self, name: str, rows: Sequence[int]) -> dict[str, Guarded[list[JsonValue]]]:
        entries = self._entries(name)
        return {
            field: self.about_fields(
                name, [field], [entries[at]["fields"].get(field) for at in rows]
            )
            for field in self.dataset(name).fields
        }

    def items(self, name: str) -> Items:
        dataset, named = self.dataset(name), self.named(name)
        entries, keys = self._entries(name), self.unnamed_keys(name)
        gold = find_gold(self.project, dataset)
        rows = content.read_label_rows(self.project, gold, entries) if gold else []
        by_item = {row["item"]: row for row in rows}
        labelled = [by_item.get(entries[at]["item"]) for at in named]
        labels = self.text("raw_inputs", lambda: [r and r["labels"] for r in labelled], name)
        if gold and any(made.arm for made in gold.sets) and not self.may_show("raw_outputs", name):
            labels = Withheld("raw_outputs")
        is_here = content.is_materialized(self.project, dataset)
        return Items(
            dataset=name,
            n_items=dataset.n_items,
            materialized=is_here,
            ids=Shown([entries[at]["item"] for at in named]),
            inputs=self.text("raw_inputs", lambda: self._inputs(dataset, named), name),
            labels=labels,
            notes=self.text("label_notes", lambda: [r and r.get("note") for r in labelled], name),
            urls=self.text(
                "raw_inputs",
                lambda: [entries[at].get("origin", {}).get("url") for at in named],
                name,
            ),
            fields=self.fields(name, [*named, *sorted(keys, key=keys.__getitem__)]),
        )

    def outputs(self, run: Run) -> Outputs:
        name, named = run.dataset, self._named_in(run)
        rows = content.read_outputs(self.project, run) if named else []
        if rows and len(named) < run.n_items:
            rows = [rows[at * run.replicates + r] for at in named for r in range(run.replicates)]
        failed = {at: row for at, row in enumerate(rows) if row["status"] != "OK"}
        return Outputs(
            run=run.run,
            replicates=run.replicates,
            failures={at: row.get("error_kind", "not run") for at, row in failed.items()},
            outputs=self.text("raw_outputs", lambda: [row.get("output") for row in rows], name),
            artifacts=self.text(
                "artifacts",
                lambda: {at: row["artifacts"] for at, row in enumerate(rows) if "artifacts" in row},
                name,
            ),
            errors=self.text(
                "error_detail",
                lambda: {
                    at: row["error_detail"] for at, row in failed.items() if "error_detail" in row
                },
                name,
            ),
        )

    def notes(self, run: Run, scores: Scores) -> Notes:
        entries = self._entries(run.dataset)
        rows = {entries[at]["item"]: row for row, at in enumerate(self._named_in(run))}
        notes = {
            rows[note["item"]] * run.replicates + note["replicate"]: note
            for note in content.read_score_notes(self.project, run, scores)
            if note["item"] in rows
        }
        rationales = {at: note["rationale"] for at, note in notes.items() if "rationale" in note}
        errors = {at: note["error_detail"] for at, note in notes.items() if "error_detail" in note}
        return Notes(
            rationales=self.text("judge_rationales", lambda: rationales, run.dataset),
            errors=self.text("error_detail", lambda: errors, run.dataset),
        )

    def n_labelled(self, name: str, header: LabelSet | Reference) -> int:
        rows = content.read_label_rows(self.project, header, self._entries(name))
        return len({row["item"] for row in rows})

    def changes(self, name: str, parent: str) -> Changes:
        now, then = ({e["item"]: e["sha256"] for e in self._entries(one)} for one in (name, parent))
        changed = sum(then.get(item, sha256) != sha256 for item, sha256 in now.items())
        return Changes(len(now.keys() - then), len(then.keys() - now), changed)

    def _named(self, name: str) -> list[int]:
        """The positions of the items that may be told apart."""
        return [
            at for at, hidden in enumerate(self.hidden_items(name)) if not (hidden and self.public)
        ]

    def _named_in(self, run: Run) -> list[int]:
        """A run on a dataset that is gone, or is no longer that one, counts as hidden."""
        dataset = self.datasets.get(run.dataset)
        return self.named(run.dataset) if dataset and dataset.sha256 == run.dataset_sha256 else []

    def _against_field(self, name: str, field: str) -> Withheld | None:
        if not self.public:
            return None
        spec = self.dataset(name).fields.get(field)
        if spec is None or not spec.public:
            return Withheld("private_field")
        if spec.type not in ("text", "url"):
            return None
        is_allowed = self.may_show("raw_inputs", name) and not any(self.hidden_items(name))
        return None if is_allowed else Withheld("raw_inputs")

    def _inputs(self, dataset: Dataset, rows: Sequence[int]) -> list[JsonValue]:
        if not content.is_materialized(self.project, dataset):
            return [None] * len(rows)
        inputs = content.read_inputs(self.project, dataset)
        return [inputs[at] for at in rows]

    def _read_entries(self, name: str) -> list[Entry]:
        return content.read_entries(self.project, self.dataset(name))

    @cached_property
    def _hidden_words(self) -> Mapping[str, str]:
        found = {}
        for name in self.hiding.datasets:
            dataset, entries = self.datasets[name], self._entries(name)
            gold = find_gold(self.project, dataset)
            labels = content.read_label_rows(self.project, gold, entries) if gold else []
            values: list[JsonValue] = [
                self._inputs(dataset, range(dataset.n_items)),
                [entry["fields"] for entry in entries],
                [[*row["labels"], row.get("note")] for row in labels],
            ]
            found[name] = "\n".join(f" {' '.join(_words(text))} " for text in _strings(values))
        return found


def _strings(value: JsonValue) -> Iterator[str]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)
    else:
        yield value_text(value)


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
