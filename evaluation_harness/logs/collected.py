"""The form that results from every tool are read into, by arm, item and replicate."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from evaluation_harness.datasets.items import Item
from evaluation_harness.dotted import leaves
from evaluation_harness.errors import EvhError
from evaluation_harness.logs.inputs import Difference, difference
from evaluation_harness.store.names import id_fault
from evaluation_harness.store.runs import Cell, RunStatus
from evaluation_harness.tables.cells import parse_number

_WORDS: dict[str, Cell] = {
    "": "no_output",
    **dict.fromkeys(["n/a", "na", "#n/a"], "not_applicable"),
    **dict.fromkeys(["true", "pass", "passed", "yes"], 1.0),
    **dict.fromkeys(["false", "fail", "failed", "no"], 0.0),
}


class LoggedAnswer(NamedTuple):
    """One imported answer with its scores, and the file and line that it came from."""

    row: dict[str, Any]
    """The answer as an output row, without the `item` and `replicate` keys."""
    scores: dict[str, Cell]
    file: str
    line: int | None


@dataclass
class ArmResults:
    """Everything that the imported files hold for one arm."""

    tool: str
    answers: dict[tuple[str, Hashable], LoggedAnswer] = field(default_factory=dict)
    """The answers, keyed by item and by whatever the tool uses to tell replicates apart."""
    planned: dict[str, range] = field(default_factory=dict)
    """The replicates that each item was meant to have, where a log states this."""
    status: RunStatus = "DECIDED"
    files: set[str] = field(default_factory=set)
    prompt: str | None = None
    """A hash of promptfoo's id for the prompt."""


@dataclass
class CollectedResults:
    """The arms, items, score columns and warnings gathered from all the files of one import."""

    arms: dict[str, ArmResults] = field(default_factory=dict)
    items: dict[str, Item] = field(default_factory=dict)
    columns: dict[str, None] = field(default_factory=dict)
    inapplicable: dict[str, set[str]] = field(default_factory=dict)
    """For each item, the score columns that belong to other tasks or tests."""
    graded: set[str] = field(default_factory=set)
    """The score columns that can give partial credit, even if they gave none here."""
    lower_is_better: set[str] = field(default_factory=set)
    unsteady_fields: set[str] = field(default_factory=set)
    """The fields whose value differs between two rows of one item, and so are not the item's."""
    unsteady_parts: set[str] = field(default_factory=set)
    """The dotted paths at which the `unsteady_fields` differ."""
    partly_read: set[str] = field(default_factory=set)
    """The columns in which `--column` names a nested value."""
    label_column: str = "target"
    quotes: dict[str, str] = field(default_factory=dict)
    """For each item whose input is a model's own prompt, text that every such prompt contains."""
    differences: dict[str, Difference] = field(default_factory=dict)
    """The items for which two files, or a file and the dataset, give different inputs."""
    warnings: list[str] = field(default_factory=list)

    def arm(self, name: str, tool: str, file: str, line: int | None = None) -> ArmResults:
        if name not in self.arms:
            if fault := id_fault(name):
                remedy = "Give it a short name on one line."
                raise EvhError(f"the system's name {fault}", remedy, file=file, line=line)
            self.arms[name] = ArmResults(tool)
        self.arms[name].files.add(file)
        return self.arms[name]

    def add_item(self, item: Item) -> None:
        known = self.items.setdefault(item.id, item)
        if known is item:
            if fault := id_fault(item.id):
                remedy = "Give it a short id on one line, or remove the row if it holds totals."
                raise item.error(f"this item's id {fault}", remedy)
            return
        if known.input is None and item.input is not None:
            known = self.items[item.id] = replace(item, fields=item.fields | known.fields)
        if item.input not in (None, known.input) and not self.may_pair(item, known.input):
            raise item.error(
                "this item has another input in an earlier row, so one id names two things",
                "Import results on different items into different datasets.",
            )
        for name, value in item.fields.items() if item.fields != known.fields else ():
            if known.fields.get(name) in (None, ""):
                known.fields[name] = value
            elif value not in (None, "", known.fields[name]):
                self.unsteady_fields.add(name)
                first, later = leaves({name: known.fields[name]}), leaves({name: value})
                self.unsteady_parts.update(
                    path for path in first | later if first.get(path) != later.get(path)
                )

    def may_pair(self, item: Item, other_input: Any) -> bool:
        """Return whether the item may be paired with another input that has the same id.

        How the two differ is recorded in `differences`. One prompt that lacks its quote proves
        little, so such items are accepted here, and are judged together later.
        """
        kind = difference(other_input, item.input, self.quotes.get(item.id))
        self.differences[item.id] = kind
        return kind != "unrelated" or item.id in self.quotes

    def add_answer(
        self, arm: ArmResults, item: str, replicate: Hashable, answer: LoggedAnswer
    ) -> None:
        if (first := arm.answers.setdefault((item, replicate), answer)) is not answer:
            where = f"line {first.line}" if first.line and first.file == answer.file else first.file
            repeats = "Tell repeats apart with a `replicate` column (or --column replicate=COLUMN)"
            raise EvhError(
                f"duplicate row: this system already has a result for this item, from {where}",
                f"{repeats if arm.tool == 'table' else 'Name only the log that counts'}, "
                "or import each file on its own, with a name from --as.",
                file=answer.file,
                line=answer.line,
                detail=f"item {item}",
            )
        if not answer.scores.keys() <= self.columns.keys():
            self.columns |= dict.fromkeys(answer.scores)


def score_of(value: Any) -> Cell:
    """Parse a score from a table or a log. A `ValueError`'s message says what to write instead."""
    if isinstance(value, int | float) and not abs(value) < math.inf:
        raise ValueError("Write a finite number, or leave it empty for a missing score.")
    if isinstance(value, int | float):
        return float(value)
    word = "" if value is None else str(value).strip().lower()
    if word in _WORDS:
        return _WORDS[word]
    try:
        return float(parse_number(word))
    except ValueError as error:
        raise ValueError(f"{error} Leave a missing score empty, or exclude it with n/a.") from None
