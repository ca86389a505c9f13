"""Read and cache the unfiltered text from which hiding is worked out.

Only the guard and `tracing` may use this module.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property, lru_cache, partial

from pydantic import JsonValue

from evaluation_harness.store import content
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.labels import LabelSet, Reference, find_gold
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry
from evaluation_harness.store.runs import Run, list_runs, read_numbers
from evaluation_harness.views.privacy.hiding import DatasetReader, Hiding
from evaluation_harness.views.privacy.likeness import ImportedAnswers, is_distinctive
from evaluation_harness.views.privacy.quoting import leaves_of
from evaluation_harness.views.privacy.same_answers import Said
from evaluation_harness.views.privacy.traces import Traces
from evaluation_harness.views.privacy.transcripts import shared_instructions, texts_of_answer
from evaluation_harness.views.privacy.wall import AnswerTexts, HiddenText, ShownText, Wall

ItemKey = tuple[str, str | None]
"""An item's id and the hash of its input. A label applies for as long as both stay the same."""


class StoredText:
    """A cache of each dataset's unfiltered text, looked up by the dataset's name."""

    def __init__(
        self,
        project: Project,
        dataset: Callable[[str], Dataset],
        without_runs: Collection[str] = (),
        without_gold_of: Collection[str] = (),
    ) -> None:
        """Read lazily. `without_runs` and `without_gold_of` give the text as after a removal."""
        self._project, self._dataset = project, dataset
        self._without_runs, self._without_gold_of = without_runs, without_gold_of
        self.entries = cache(self._read_entries)
        self.inputs, self.imports = cache(self._read_inputs), cache(self._read_imports)
        self.said = cache(self._read_said)
        self.item_keys = lru_cache(maxsize=2)(self._item_keys)
        self._labelled: dict[str, set[ItemKey]] = {}
        self._keys: dict[ItemKey, ItemKey] = {}
        """One copy of each key, since every version's gold labels much the same items."""
        self.reader = DatasetReader(self.entries, self.inputs, self.imports, self.said)

    @cached_property
    def runs(self) -> list[Run]:
        runs = list_runs(self._project, trials=True)
        return [run for run in runs if run.run not in self._without_runs]

    @cached_property
    def runs_by_arm(self) -> dict[str, list[Run]]:
        found: dict[str, list[Run]] = {}
        for run in self.runs:
            found.setdefault(run.arm, []).append(run)
        return found

    def labelled_in(self, header: LabelSet | Reference) -> set[ItemKey]:
        """Return the items that a label set or a reference labels, as they were at the time."""
        if header.rows_sha256 not in self._labelled:
            rows = content.read_all_label_rows(self._project, header)
            keys = {(row["item"], row["sha256"]) for row in rows if row["labels"]}
            self._labelled[header.rows_sha256] = {self._keys.setdefault(k, k) for k in keys}
        return self._labelled[header.rows_sha256]

    def _item_keys(self, name: str) -> set[ItemKey]:
        return {(entry["item"], entry["sha256"]) for entry in self.entries(name)}

    def wall_around(
        self,
        names: Iterable[str],
        hiding: Hiding,
        traces: Traces | None = None,
        *,
        publishes_inputs: bool,
    ) -> Wall:
        """Return a `Wall` that finds the text of these hidden datasets wherever it is quoted."""
        shown = ShownText(
            partial(self._shown_inputs, hiding),
            partial(self._shown_turns, hiding),
            publishes_inputs,
        )
        return Wall([self._hidden_text(name, hiding) for name in names], shown, traces or Traces())

    def _read_said(self, name: str, family: tuple[str, ...]) -> dict[int, Said]:
        """Return each row's input, with its imported conversations and outputs.

        Runs on every dataset in `family` count, so an item that is split off keeps what was
        imported for it.
        """
        entries, inputs = self.entries(name), self.inputs(name)
        said = {row: Said(bool(entry["sha256"])) for row, entry in enumerate(entries)}
        by_item = {entry["item"]: said[row] for row, entry in enumerate(entries)}
        for row, value in enumerate(inputs):
            said[row].asked.add(" ".join(leaves_of(value)))
        for run in self.runs:
            is_wanted = run.imported and run.dataset in family
            for answer in content.read_outputs(self._project, run) if is_wanted else ():
                if answer["item"] in by_item:
                    by_item[answer["item"]].add(answer)
        return said

    def _shown_inputs(self, hiding: Hiding) -> Iterator[str]:
        for name, rows in _shown_rows(hiding):
            entries, inputs = self.entries(name), self.inputs(name)
            for row in rows:
                has_input = entries[row]["sha256"]
                yield from (
                    leaves_of(inputs[row]) if has_input else hiding.said(name)[row].user_turns
                )

    def _shown_turns(self, hiding: Hiding) -> list[set[str]]:
        every = (hiding.said(name)[row] for name, rows in _shown_rows(hiding) for row in rows)
        return [said.user_turns or said.asked for said in every]

    def _hidden_text(self, name: str, hiding: Hiding) -> HiddenText:
        entries, gold = self.entries(name), find_gold(self._project, self._dataset(name))
        gold = None if gold and gold.dataset in self._without_gold_of else gold
        rows = content.read_label_rows(self._project, gold, entries) if gold else []
        whole, other = [], [row["note"] for row in rows if "note" in row]
        if name in hiding.origins:
            ids = (entry["item"] for entry in entries)
            whole += [*hiding.texts(name).own_texts(), *filter(is_distinctive, ids)]
            other += hiding.texts(name).every_text()
        labels = [text for row in rows for text in leaves_of(row["labels"])]
        said = hiding.said(name).values() if not all(one["sha256"] for one in entries) else ()
        return HiddenText(
            whole=whole,
            user_turns=[one.user_turns for one in said if not one.has_input],
            labels=labels,
            other=other,
            answers=cache(partial(self._answer_texts, name)),
        )

    def _answer_texts(self, name: str) -> AnswerTexts:
        found = AnswerTexts(set(), set())
        for run in {run.outputs_sha256: run for run in self.runs if run.dataset == name}.values():
            rows = content.read_outputs(self._project, run)
            found.said.update(text for row in rows for text in texts_of_answer(run, row))
            found.instructions.update(shared_instructions(rows))
        return found

    def _read_entries(self, name: str) -> list[Entry]:
        return content.read_entries(self._project, self._dataset(name))

    def _read_inputs(self, name: str) -> list[JsonValue]:
        dataset = self._dataset(name)
        if not content.is_materialized(self._project, dataset):
            return [None] * dataset.n_items
        return content.read_inputs(self._project, dataset)

    def _read_imports(self, name: str) -> list[ImportedAnswers]:
        found = []
        for run in self.runs:
            if run.dataset == name and run.imported:
                rows = content.read_outputs(self._project, run)
                columns = read_numbers(self._project, run).imported.values()
                given = [(at, row) for at, row in enumerate(rows) if row["status"] != "ABSENT"]
                outputs = {row["item"]: value_text(row.get("output")) for _, row in given}
                answers = ImportedAnswers(
                    frozenset(run.imported.files.values()),
                    {item: text for item, text in outputs.items() if text},
                    {row["item"]: (run.arm, *(one[at] for one in columns)) for at, row in given},
                    any("transcript" in row for row in rows),
                )
                found.append(answers)
        return found


def _shown_rows(hiding: Hiding) -> Iterator[tuple[str, list[int]]]:
    for name in hiding.names:
        if rows := [row for row, hidden in enumerate(hiding.hidden_items(name)) if not hidden]:
            yield name, rows
