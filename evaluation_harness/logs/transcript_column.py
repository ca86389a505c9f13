"""Find the column of a results table that holds transcripts, and parse its cells."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from pydantic import JsonValue

from evaluation_harness.logs.roles import TRANSCRIPT, ResultRow
from evaluation_harness.store.transcripts import Transcript, TranscriptError, to_transcript
from evaluation_harness.tables.python_text import LONGEST_PYTHON_TEXT, python_value
from evaluation_harness.tables.reading import column_key

_OPENS_PYTHON_MESSAGES = re.compile(r"\s*\[\{'")


def transcript_in(cell: JsonValue) -> Transcript:
    """Parse a cell as a transcript, or raise `TranscriptError`. An empty cell gives []."""
    if cell is None or (isinstance(cell, str) and cell.strip() == "null"):
        return []
    if isinstance(cell, str) and _OPENS_PYTHON_MESSAGES.match(cell):
        if len(cell) > LONGEST_PYTHON_TEXT:
            raise TranscriptError(
                f"it is not JSON, and over {LONGEST_PYTHON_TEXT:,} characters long"
            )
        return to_transcript(python_value(cell))
    return to_transcript(cell)


def find_transcripts(rows: Iterable[ResultRow], file: str, said: list[str]) -> Iterator[ResultRow]:
    """Yield the rows, giving their `transcript` field that role if any row's holds messages.

    The text of a phone call or a meeting is called a transcript too. Such a column stays a field,
    and a warning that says why is added to `said`.
    """
    rest, cause = iter(rows), None
    waiting: list[ResultRow] = []
    for row in rest:
        column = _column(row)
        if column is None and not waiting:
            yield row
            continue
        row.cells.pop(TRANSCRIPT, None)  # Without any `--column`, the cells are the whole row.
        waiting.append(row)
        try:
            if column and transcript_in(row.fields[column]):
                yield from map(_with_role, waiting)
                yield from map(_with_role, rest)
                return
        except TranscriptError as error:
            cause = cause or f"on line {row.line}, {error}"
    yield from waiting
    if waiting:
        said.append(
            f"{file}: no row of `{TRANSCRIPT}` holds messages ({cause or 'all are empty'}), so it "
            "is a field."
            + f" To make it the input, add `--column input={TRANSCRIPT}`."
            * bool(cause)
        )


def _column(row: ResultRow) -> str | None:
    if TRANSCRIPT in row.fields:
        return TRANSCRIPT
    return next((name for name in row.fields if column_key(name) == TRANSCRIPT), None)


def _with_role(row: ResultRow) -> ResultRow:
    if column := _column(row):
        row.cells[TRANSCRIPT] = row.fields.pop(column)
    return row
