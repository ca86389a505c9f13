"""The `otel` importer, which makes a record from each trace in files of OTLP JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from pydantic import Field

from evaluation_harness.captures.builtin import BuiltIn, Several, read_query
from evaluation_harness.captures.contract import Record
from evaluation_harness.captures.window import Window
from evaluation_harness.importers import otlp
from evaluation_harness.importers.cut_text import length_limits, without_cut_text
from evaluation_harness.importers.exchanges import ReadingQuery
from evaluation_harness.importers.gathering import Piece, blaming, gathered
from evaluation_harness.importers.json_stream import json_objects
from evaluation_harness.importers.otel_dialects import read_span
from evaluation_harness.importers.paths import matching_files
from evaluation_harness.importers.spans import Span, in_time
from evaluation_harness.importers.trace_remarks import ONLY_SIDE_CALLS, Remarks, stored_record
from evaluation_harness.text.phrasing import count

_NOT_OTLP = (
    "this is not OTLP JSON with traces",
    "Give it what the Collector's file exporter writes, or a trace that Tempo exported.",
)
_FIELDS = {
    "service": ("service.name",),
    "version": ("service.version",),
    "environment": ("deployment.environment.name", "deployment.environment"),
    "session_id": ("gen_ai.conversation.id", "session.id"),
    "user_id": ("user.id", "enduser.id"),
}
_NO_CONTENT = (
    "Left out {} with no content recorded for the user's input. "
    "Instrumentation often records messages on spans only when it is told to."
)
_NO_ROOT = (
    "Kept {} whose root span is not in the files. Other spans may be missing too. "
    "To leave traces that were still running for the next capture, set `until` further back."
)
_GARBLED = (
    "Left out {} whose messages are cut short or unreadable. "
    "A limit on the length or number of attributes can cause that."
)


class OtelQuery(ReadingQuery):
    """The query of the `otel` importer: which files to read, and filters on their traces."""

    path: Several = Field(min_length=1)
    service: Several = Field(default_factory=list)
    span_name: Several = Field(default_factory=list)


class _Part(NamedTuple):
    span: Span
    fields: dict[str, Any]
    length_limits: set[int]


class Otel(BuiltIn):
    def reads_files(self, query: dict[str, Any]) -> bool:
        return True

    def records(self, query: dict[str, Any]) -> Iterator[Record]:
        remarks = Remarks(asked := read_query(query, OtelQuery))
        passed_over: set[str] = set()
        pieces = partial(_pieces, matching_files(asked.path), asked, passed_over)
        yield from gathered(self, Window.of(query), pieces, partial(_record, remarks))
        self.warnings += remarks.sentences()
        if passed_over:
            files = count(len(passed_over), "file")
            self.warnings.append(
                f"Passed over the logs and metrics in {files}: only spans are read."
            )


def _pieces(
    files: Sequence[str], asked: OtelQuery, passed_over: set[str]
) -> Iterator[Piece[_Part]]:
    for file in files:
        for line, export in json_objects(file, otlp.RESOURCE_LISTS):
            with blaming(file, line, *_NOT_OTLP):
                if export.keys() & otlp.OTHER_SIGNALS:
                    passed_over.add(file)
                    continue
                for resource, span in otlp.spans_in(export):
                    is_elsewhere = (
                        asked.service and resource.get("service.name") not in asked.service
                    )
                    is_another = asked.span_name and span.get("name") not in asked.span_name
                    yield Piece(
                        otlp.id_of(span["traceId"]),
                        otlp.nanoseconds(span["startTimeUnixNano"]),
                        bool(is_elsewhere) + 2 * bool(is_another),
                        partial(_part, file, line, resource, span),
                    )


def _part(file: str, line: int, resource: dict[str, Any], written: dict[str, Any]) -> _Part:
    with blaming(file, line, *_NOT_OTLP):
        own = otlp.attributes_of(written)
        said = resource | own
        fields = {
            name: said[k] for name, keys in _FIELDS.items() for k in keys[::-1] if said.get(k)
        }
        return _Part(read_span(written, own), fields, length_limits(own))


def _record(remarks: Remarks, trace: str, time: datetime, parts: list[_Part]) -> Record | None:
    limits = {limit for part in parts for limit in part.length_limits}
    spans = [without_cut_text(part.span, limits) for part in parts]
    reading = remarks.read(spans)
    if not reading.has_model_call:
        remarks["Left out {} with no model call."] += 1
        return None
    if reading.question is None:
        lack = _GARBLED if reading.is_garbled else _NO_CONTENT
        remarks[ONLY_SIDE_CALLS if reading.has_only_side_calls else lack] += 1
        return None
    remarks.note_gaps(reading)
    if not (roots := [span for span in spans if span.parent is None]):
        remarks[_NO_ROOT] += 1
    body = remarks.body(reading)
    # Where spans differ, the first model call says which service this was.
    fields: dict[str, Any] = {"name": min(roots or spans, key=in_time).name}
    for part in sorted(parts, key=lambda p: (p.span.kind != "model", p.span.start, p.span.id)):
        fields = part.fields | fields
    record = Record(trace, body, fields, time, {"system": "otel"}, [], reading.outcome)
    return stored_record(record, remarks)
