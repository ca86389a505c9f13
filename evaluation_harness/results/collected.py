"""Results from any tool, gathered by arm, item and replicate."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evaluation_harness.datasets.items import Item
from evaluation_harness.errors import EvhError
from evaluation_harness.phrasing import count
from evaluation_harness.store.names import id_fault
from evaluation_harness.store.runs import Cell, RunStatus
from evaluation_harness.tables.cells import parse_number

_WORDS: dict[str, Cell] = {
    "": "no_output",
    **dict.fromkeys(["n/a", "na", "#n/a"], "not_applicable"),
    **dict.fromkeys(["true", "pass", "passed", "yes"], 1.0),
    **dict.fromkeys(["false", "fail", "failed", "no"], 0.0),
}


class Answer(NamedTuple):
    row: dict[str, Any]
    """An output row, but for its item and replicate."""
    scores: dict[str, Cell]
    file: str
    line: int | None


@dataclass
class ArmResults:
    tool: str
    answers: dict[tuple[str, Hashable], Answer] = field(default_factory=dict)
    """By item, and by whatever the tool tells replicates apart by."""
    status: RunStatus = "DECIDED"
    files: set[str] = field(default_factory=set)
    stated: dict[str, float] = field(default_factory=dict)
    """For a score column, the mean that the log itself gives."""


@dataclass
class Collected:
    arms: dict[str, ArmResults] = field(default_factory=dict)
    items: dict[str, Item] = field(default_factory=dict)
    columns: dict[str, None] = field(default_factory=dict)
    unsteady_fields: set[str] = field(default_factory=set)
    """Those whose value differs between two rows of one item, and so are not the item's."""
    warnings: list[str] = field(default_factory=list)
    inputs_may_differ: bool = False

    def arm(self, name: str, tool: str, file: str, line: int | None = None) -> ArmResults:
        if name not in self.arms:
            if fault := id_fault(name):
                raise EvhError(f"the system's name {fault}", "Name it.", file=file, line=line)
            self.arms[name] = ArmResults(tool)
        self.arms[name].files.add(file)
        return self.arms[name]

    def add_item(self, item: Item) -> None:
        known = self.items.setdefault(item.id, item)
        if known is item:
            if fault := id_fault(item.id):
                raise item.error(f"this item's id {fault}", "Give it a short id on one line.")
            return
        if known.input is None and item.input is not None:
            fields = item.fields | known.fields
            known = self.items[item.id] = Item(item.id, item.input, fields, None, item.labels)
        if item.input not in (None, known.input) and not self.inputs_may_differ:
            raise item.error(
                "this item has another input in an earlier row, so one id names two things",
                "Import results on different items into different datasets.",
            )
        for name, value in item.fields.items() if item.fields != known.fields else ():
            if known.fields.get(name) in (None, ""):
                known.fields[name] = value
            elif value not in (None, "", known.fields[name]):
                self.unsteady_fields.add(name)

    def add_answer(self, arm: ArmResults, item: str, replicate: Hashable, answer: Answer) -> None:
        if (first := arm.answers.setdefault((item, replicate), answer)) is not answer:
            where = f"line {first.line}" if first.line and first.file == answer.file else first.file
            raise EvhError(
                f"duplicate row: this system already has a result for this item, from {where}",
                "Tell repeats apart with a `replicate` column, or import each file on its own, "
                "with a name from --as.",
                file=answer.file,
                line=answer.line,
                detail=f"item {item}",
            )
        if not answer.scores.keys() <= self.columns.keys():
            self.columns |= dict.fromkeys(answer.scores)

    def warn_of_unscored(self, file: str, ids: Collection[str]) -> None:
        if ids:
            self.warnings.append(f"{file}: {count(len(ids), 'score')} with no number, so missing.")


def score_of(value: Any) -> Cell:
    """A table's or a log's score. The message of a ValueError says what to write."""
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


def scalars(values: object) -> dict[str, Any]:
    """The members of a log's metadata that can serve as fields."""
    return {
        name: value
        for name, value in (values.items() if isinstance(values, Mapping) else ())
        if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
    }
