"""Read Langfuse's exports: a downloaded trace, or tables of traces, observations and scores.

Tables from the batch export have camel-case columns, and those from blob storage have snake-case
ones.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from evaluation_harness.captures.builtin import BuiltIn
from evaluation_harness.captures.contract import Record
from evaluation_harness.captures.window import Window
from evaluation_harness.importers.gathering import Piece, blaming, gathered, nanoseconds_of
from evaluation_harness.importers.json_stream import json_objects
from evaluation_harness.importers.langfuse_traces import (
    Row,
    Trace,
    TraceQuery,
    as_given,
    record_of,
    span_of,
    trace_id,
)
from evaluation_harness.importers.paths import matching_files
from evaluation_harness.importers.span_messages import decoded
from evaluation_harness.importers.spans import Span
from evaluation_harness.importers.trace_remarks import Remarks
from evaluation_harness.tables.cells import parsed
from evaluation_harness.tables.reading import is_json, open_table

_NOT_AN_EXPORT = (
    "this is not a Langfuse export",
    "Give it a downloaded trace, or an export of traces, observations or scores.",
)
_NO_FILTER_MET = -1
_AS_WRITTEN = "as written"
"""The key that keeps a row's original column names, since a column may be named after a score."""
_NOT_SCORES = {
    *("input", "output", "metadata", "tags", "traceTags", "observations", "scores", "comments"),
    *("toolCalls", "toolCallNames", "modelParameters", "name", "traceName", "statusMessage"),
}


class _Part(NamedTuple):
    trace: Trace | None
    span: Span | None
    scores: list[Row]


def exported_records(
    importer: BuiltIn, asked: TraceQuery, window: Window, remarks: Remarks
) -> Iterator[Record]:
    """Yield a record for each trace that the query keeps from the exported files."""
    files = matching_files(asked.path or ())
    pieces = partial(_pieces, files, asked, importer.warnings.append)
    yield from gathered(importer, window, pieces, partial(_record, asked, remarks))
    # The files were read twice, so drop the repeated warnings.
    importer.warnings[:] = dict.fromkeys(importer.warnings)


def _pieces(
    files: Sequence[str], asked: TraceQuery, warn: Callable[[str], None]
) -> Iterator[Piece[_Part]]:
    for file in files:
        for line, entry in _entries(file, warn):
            with blaming(file, line, *_NOT_AN_EXPORT):
                for row in _rows(entry):
                    if "startTime" in row or "traceId" not in row:
                        trace = Trace.of(row)
                        part = partial(_part, file, line, trace)
                        yield Piece(
                            trace.id, nanoseconds_of(trace.time), asked.unmet_by(trace), part
                        )
                    elif row["traceId"]:
                        score = partial(_Part, None, None, [_score(row)])
                        yield Piece(trace_id(row["traceId"]), None, _NO_FILTER_MET, score)


def _entries(file: str, warn: Callable[[str], None]) -> Iterator[tuple[int, Any]]:
    if is_json(Path(file)):
        yield from json_objects(file)
        return
    with open_table(Path(file), shown_as=file, verbatim=True, warn=warn) as table:
        for line, cells in table:
            yield line, {key: None if cell in ("", "\\N") else cell for key, cell in cells.items()}


def _rows(entry: Row) -> Iterator[Row]:
    """Yield the traces, observations and scores in an entry, with the keys that the API uses."""
    if trace := entry.get("trace"):
        # A download holds the trace's own input and output as JSON text, whatever they are.
        own = {key: as_given(trace.get(key)) for key in ("input", "output")}
        yield from _rows(trace | own)
    elif "id" in entry or not entry.get("observations"):
        yield {_camel_case(key): value for key, value in entry.items()} | {_AS_WRITTEN: entry}
    for key in ("observations", "scores"):
        for member in decoded(entry.get(key)) or ():
            if isinstance(member, dict):
                yield from _rows({"traceId": (trace or entry).get("id")} | member)


@lru_cache(maxsize=1024)
def _camel_case(key: str) -> str:
    return re.sub("_([a-z])", lambda found: found[1].upper(), key)


def _score(row: Row) -> Row:
    value = parsed(row["value"]) if row.get("dataType") in ("NUMERIC", "BOOLEAN") else row["value"]
    return row | {"name": str(row["name"]), "value": value}


def _part(file: str, line: int, trace: Trace) -> _Part:
    with blaming(file, line, *_NOT_AN_EXPORT):
        span = span_of(trace.row) if "startTime" in trace.row else None
        return _Part(trace, span, list(_score_columns(trace.row[_AS_WRITTEN], span)))


def _score_columns(entry: Row, span: Span | None) -> Iterator[Row]:
    """Yield the scores in a batch export's row, where each has a column listing its values."""
    for name, cell in entry.items():
        values = None if _camel_case(name) in _NOT_SCORES else decoded(cell)
        if isinstance(values, list) and values and not isinstance(values[0], dict | list):
            value = values if values[1:] else values[0]
            yield {"name": name, "value": value, "observationId": span and span.id}


def _record(
    asked: TraceQuery, remarks: Remarks, _id: str, time: datetime, parts: list[_Part]
) -> Record | None:
    rows = [part.trace for part in parts if part.trace]
    # Blob storage exports a row again when it changes, so the later row wins a tie.
    trace = replace(min(reversed(rows), key=lambda row: row.standing), time=time)
    if asked.unmet_by(trace):
        return None
    if trace.row.get("parentObservationId") and not parsed(trace.row.get("isRootObservation")):
        remarks["The files lack the root of {}. Other observations may be missing too."] += 1
        trace = replace(trace, row=trace.row | {"input": None, "output": None})
    spans = [part.span for part in parts if part.span]
    scores = [score for part in parts for score in part.scores]
    return record_of(trace, spans, scores, route="export", remarks=remarks)
