"""Read results from a table that has a row for each system and item."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from evaluation_harness.datasets.items import Item, labels_in
from evaluation_harness.datasets.options import Reading
from evaluation_harness.errors import EvhError
from evaluation_harness.logs.collected import CollectedResults, LoggedAnswer, score_of
from evaluation_harness.logs.roles import TRANSCRIPT, USAGE, ResultRow, Roles, reason_role
from evaluation_harness.logs.transcript_column import find_transcripts, transcript_in
from evaluation_harness.store.runs import Cell
from evaluation_harness.store.transcripts import TranscriptError, last_assistant_text
from evaluation_harness.tables.cells import as_text, parse_number, parsed, trimmed_fields
from evaluation_harness.tables.reading import Table, open_table
from evaluation_harness.text.phrasing import count

_TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")
_TEXTS = ("item", "system", "input", "output", "label")
_UNKNOWN = ("", "n/a", "#n/a")
_LONGEST_SHEET_CELL = 32_767
_TWO_LABELS = (
    "two rows of this item give different labels",
    "A label is what the item expects, so name a column that is the same in all its rows.",
)
_score_of_text = lru_cache(maxsize=4096)(score_of)


def read_table(
    into: CollectedResults, path: Path, roles: Roles, name: str | None, reading: Reading
) -> None:
    """Add a table's results to `into`. With a `name` for its arm, it needs no `system` column."""
    with open_table(
        path,
        required=roles.required,
        optional=roles.optional,
        one_of=roles.nesting,
        numbers=roles.columns(*roles.scores, *USAGE),
        texts=roles.columns(*_TEXTS),
        **reading,
    ) as table:
        reader, last = _RowReader(into, table, roles, name), None
        rows = roles.rows(table)
        if roles.may_find_transcripts:
            rows = find_transcripts(rows, table.file, into.warnings)
        for last in rows:
            try:
                reader.add(last)
            except EvhError as error:
                error.file, error.line = table.file, last.line
                raise
    if last is None:
        remedy = "Put results in it."
        raise EvhError("this table has a header and no rows", remedy, file=table.file)
    _refuse_total(last.cells, into, table.file, last.line)
    reader.finish()


class _RowReader:
    """Adds one table's rows to the results."""

    def __init__(
        self, into: CollectedResults, table: Table, roles: Roles, name: str | None
    ) -> None:
        self._into, self._table, self._roles, self._name = into, table, roles, name or ""
        self._reads_transcripts = TRANSCRIPT not in roles.scores
        self._reads_labels = roles.reads("label")
        self._reason_roles = {
            score: [role for role in (reason_role(score), "reason") if roles.reads(role)]
            for score in roles.scores
        }
        self._labels: dict[str, JsonValue] = {}
        self._has_outputs = False
        self._n_outputs_from_transcripts = 0

    def add(self, row: ResultRow) -> None:
        into, table, (line, cells, fields) = self._into, self._table, row
        item, given = as_text(cells.get("item")).strip(), cells.get("input")
        output = _output_row(cells)
        self._has_outputs |= "output" in cells
        if self._reads_transcripts and TRANSCRIPT in cells:
            self._add_transcript(row, item, output)
        if fields or given not in (None, "") or item not in into.items:
            given = None if given == "" else given
            fields = fields if table.is_json else trimmed_fields(fields)
            into.add_item(Item(item, given, fields, file=table.file, line=line, marks=table.marks))
        if self._reads_labels:
            self._note_label(item, cells.get("label"))
        if reasons := self._reasons(cells):
            output["reasons"] = reasons
        system = as_text(cells.get("system")).strip() or self._name
        arm = into.arm(system, "table", table.file, line)
        answer = LoggedAnswer(output, _scores(cells, self._roles.scores), table.file, line)
        into.add_answer(arm, item, _replicate(cells.get("replicate")), answer)

    def finish(self) -> None:
        """Add the labels and warnings that depend on having read the whole table."""
        file, warnings = self._table.file, self._into.warnings
        if self._has_outputs and (n_rows := self._n_outputs_from_transcripts):
            warnings.append(
                f"{file}: the last assistant text is the output of {count(n_rows, 'row')} with no "
                '`output`. Where there was none, write `"output": null`.'
            )
        for role, column in self._roles.likely_reasons(self._table.columns).items():
            warnings.append(
                f"{file}: `{column}` is read as a field. If it says why a row got its score, add "
                f"`--column {shlex.quote(f'{role}={column}')}`. It is then shown beside the score, "
                "and published if `egress` has `judge_rationales`."
            )
        # A list of objects, such as the tool calls expected, is one label, and so is an empty one.
        is_whole = any(map(_holds_objects, self._labels.values()))
        for item, cell in self._labels.items():
            known, labels = self._into.items[item], [cell] if is_whole else labels_in(cell)
            if known.labels and known.labels != labels:
                raise known.error(*_TWO_LABELS)
            self._into.items[item] = replace(
                known, labels=labels, label_cell=None if is_whole else cell
            )
        self._into.partly_read.update(self._roles.nesting)
        self._into.label_column = self._roles.named.get("label", self._into.label_column)

    def _add_transcript(self, row: ResultRow, item: str, output: dict[str, Any]) -> None:
        cell = row.cells[TRANSCRIPT]
        try:
            transcript = transcript_in(cell)
        except TranscriptError as error:
            raise self._no_transcript(error, cell, item) from None
        if transcript:
            output["transcript"] = transcript
            # An empty output is the system's answer too.
            if "output" not in row.cells and (said := last_assistant_text(transcript)) is not None:
                output["output"] = said
                self._n_outputs_from_transcripts += 1

    def _no_transcript(self, error: TranscriptError, cell: JsonValue, item: str) -> EvhError:
        column = self._roles.named.get(TRANSCRIPT, TRANSCRIPT)
        cut = " A workbook's cell holds at most 32,767 characters."
        instead = "" if self._roles.may_find_transcripts else " in place of that role"
        return EvhError(
            f"`{column}` holds no transcript: {error}",
            'Give it a JSON list such as [{"role": "user", "content": "Hello"}].'
            + cut * (isinstance(cell, str) and len(cell) == _LONGEST_SHEET_CELL)
            + f" To keep the column as a field, give `--column field.{TRANSCRIPT}="
            f"{shlex.quote(column)}`{instead}.",
            detail=f"item {item[:200]}",
        )

    def _note_label(self, item: str, cell: JsonValue) -> None:
        if isinstance(cell, str):
            cell = cell.strip()
            if not self._table.is_json and (cell == "[]" or _holds_objects(parsed(cell))):
                cell = parsed(cell)
        if cell not in (None, "") and self._labels.setdefault(item, cell) != cell:
            raise self._into.items[item].error(*_TWO_LABELS)

    def _reasons(self, cells: dict[str, Any]) -> dict[str, str]:
        """Return each score's reason: its own column if filled, or else the shared `reason`."""
        return {
            score: text
            for score, roles in self._reason_roles.items()
            for role in reversed(roles)
            if role in cells and (text := as_text(cells[role]).strip())
        }


def _holds_objects(cell: JsonValue) -> bool:
    return isinstance(cell, list) and any(isinstance(member, dict) for member in cell)


def read_item_table(path: Path, reading: Reading) -> list[Item]:
    """Read the `--items` table, which gives each item's fields and optionally its input."""
    with open_table(
        path, required=["item"], optional=["input"], texts=("item", "input"), **reading
    ) as table:
        return [
            Item(
                as_text(row.pop("item", "")).strip(),
                row.pop("input", None) or None,
                row if table.is_json else trimmed_fields(row),
                file=table.file,
                line=line,
                marks=table.marks,
            )
            for line, row in table
        ]


def _refuse_total(last: dict[str, Any], into: CollectedResults, file: str, line: int) -> None:
    """Refuse a last row that is a spreadsheet's total, which would become an arm or an item."""
    system, item = (as_text(last.get(role)).strip() for role in ("system", "item"))
    is_arm = system.lower().rstrip(":") in _TOTALS and len(into.arms[system].answers) == 1
    # `sum` and `mean` may well be the names of tasks.
    is_item = not system and item.lower().rstrip(":") in _TOTALS[:3]
    if is_arm or (is_item and not any(map(last.get, ("input", "output", "transcript")))):
        problem = "this last row looks like a total, and not a system's result"
        raise EvhError(problem, "Remove it.", file=file, line=line)


def _scores(row: dict[str, Any], columns: Sequence[str]) -> dict[str, Cell]:
    scores = {}
    for column in columns:
        cell = row.get(column)
        try:
            scores[column] = _score_of_text(cell) if type(cell) is str else score_of(cell)
        except (ValueError, OverflowError) as error:
            problem = f"the score in the column `{column}` is not a finite number"
            raise EvhError(problem, str(error), detail=as_text(cell)[:200]) from None
    return scores


def _output_row(row: dict[str, Any]) -> dict[str, Any]:
    output: dict[str, Any] = {"status": "OK"}
    if row.get("output") is not None:
        output["output"] = row["output"]
    for column in USAGE:
        if column in row and (text := as_text(row[column]).strip()).lower() not in _UNKNOWN:
            try:
                output[column] = float(
                    parse_number(text.strip("$") if column == "cost_usd" else text)
                )
                if output[column] < 0:
                    raise ValueError("Write 0 or more, or leave it empty if it is unknown.")
            except ValueError as error:
                raise EvhError(
                    f"`{column}` is not an amount", str(error), detail=text[:200]
                ) from None
    return output


def _replicate(cell: Any) -> int | str:
    text = "" if cell is None else as_text(cell).strip().removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 10 else text
