"""Turn a Langfuse trace, with its observations and scores, into a record.

Reading from the API and reading an export both use this module.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from urllib.parse import quote

from pydantic import Field

from evaluation_harness.captures.builtin import Several
from evaluation_harness.captures.contract import Record
from evaluation_harness.importers.exchanges import ReadingQuery
from evaluation_harness.importers.gathering import nanoseconds_of
from evaluation_harness.importers.span_messages import (
    NO_ARGUMENTS,
    decoded,
    messages_in,
    read_exchange,
    response_id_in,
)
from evaluation_harness.importers.spans import Kind, Span, token_count
from evaluation_harness.importers.trace_outcome import FAILED
from evaluation_harness.importers.trace_remarks import ONLY_SIDE_CALLS, Remarks, stored_record
from evaluation_harness.tables.cells import parsed
from evaluation_harness.tables.times import parse_time

Row = dict[str, Any]
_HEAD = " trace"
"""The id of the span that stands for the trace itself."""
_KINDS: dict[str, Kind] = {"GENERATION": "model", "TOOL": "tool"}
_NO_INPUT = "Left out {} with no input: no content is recorded in a generation either."
_FIELDS = {
    "environment": "environment",
    "release": "release",
    "version": "version",
    "session_id": "sessionId",
    "user_id": "userId",
}


class TraceQuery(ReadingQuery):
    """The query of the `langfuse` importer. With `path`, it reads an export instead of the API."""

    path: Several | None = Field(default=None, min_length=1)
    name: str | None = None
    environment: Several = Field(default_factory=list)
    tags: Several = Field(default_factory=list)

    def unmet_by(self, trace: Trace) -> int:
        """Return a bit mask of the filters that the trace fails, which is 0 if it passes all."""
        met = (
            self.name in (None, trace.name),
            not self.environment or trace.row.get("environment") in self.environment,
            set(self.tags) <= set(trace.tags),
        )
        return sum(1 << at for at, is_met in enumerate(met) if not is_met)


@dataclass(frozen=True)
class Trace:
    """A trace's id, name and time, read from its own row or from one of its observations."""

    id: str
    name: str | None
    time: datetime
    row: Row

    @classmethod
    def of(cls, row: Row) -> Trace:
        if "startTime" in row:
            name = row.get("traceName") or row.get("name")
            return cls(trace_id(row["traceId"]), name, parse_time(row["startTime"]), row)
        return cls(trace_id(row["id"]), row.get("name"), parse_time(row["timestamp"]), row)

    @property
    def tags(self) -> list[str]:
        return list(decoded(self.row.get("tags") or self.row.get("traceTags")) or ())

    @property
    def standing(self) -> tuple[bool, bool, bool, datetime, str]:
        """The sort key among several rows of one trace. The row with the lowest represents it."""
        row = self.row
        has_parent = bool(row.get("parentObservationId"))
        return "startTime" in row, has_parent, row.get("input") is None, self.time, row["id"]


def span_of(row: Row) -> Span:
    """Convert a Langfuse observation to a `Span`."""
    tokens_in, tokens_out = _usage(row)
    kind = _KINDS.get(row.get("type") or "", "other")
    given, gave = as_given(row.get("input")), as_given(row.get("output"))
    is_side = row.get("type") in ("GUARDRAIL", "EVALUATOR")
    if (is_side or row.get("type") == "AGENT") and (tokens_in or tokens_out):
        kind, given, gave = "agent", messages_in(given), messages_in(gave)
    name = str(row.get("name") or "")
    span = Span(
        id=str(row["id"]),
        parent=str(row.get("parentObservationId") or _HEAD),
        name=name,
        kind=kind,
        start=nanoseconds_of(parse_time(row["startTime"])),
        end=nanoseconds_of(parse_time(row["endTime"])) if row.get("endTime") else None,
        tokens_in=tokens_in,
        tokens_out=tokens_out,
        model=row.get("model") or row.get("providedModelName") or None,
        error=(row.get("statusMessage") or FAILED) if row.get("level") == "ERROR" else None,
        response_id=response_id_in(gave),
        is_side=is_side,
    )
    if kind == "tool":
        return replace(span, input=given, output=gave, tool=name.removeprefix("execute_tool "))
    return span if kind == "other" else replace(span, **read_exchange(given, gave))


def record_of(
    trace: Trace, spans: Sequence[Span], scores: Sequence[Row], *, route: str, remarks: Remarks
) -> Record | None:
    """Build a trace's record, or return None and add a remark if it has to be left out."""
    row = trace.row
    body, output = as_given(row.get("input")), as_given(row.get("output"))
    body = None if body == NO_ARGUMENTS else body
    roots = [span for span in spans if span.parent == _HEAD or span.id == row["id"]]
    error = max(roots, key=lambda span: span.last_moment).error if roots else None
    start = nanoseconds_of(trace.time)
    head = Span(_HEAD, None, "", "other", start, None, input=body, output=output, error=error)
    reading = remarks.read([head, *spans])
    if body is None and reading.question is not None:
        body = remarks.body(reading)
    if body is None:
        remarks[ONLY_SIDE_CALLS if reading.has_only_side_calls else _NO_INPUT] += 1
        return None
    remarks.note_gaps(reading)
    outcome = reading.outcome
    if output is not None and not _is_envelope(output):
        outcome = outcome | {"output": output}
    fields = {"name": trace.name} | {name: row.get(key) for name, key in _FIELDS.items()}
    page = f"/project/{row['projectId']}/traces/" if row.get("projectId") else "/trace/"
    record = Record(
        trace.id,
        body,
        {name: value for name, value in fields.items() if value},
        trace.time,
        {"system": "langfuse", "url": page + quote(trace.id, safe=""), "route": route},
        trace.tags,
        outcome | _score_keys(scores, outcome),
    )
    return stored_record(record, remarks)


def as_given(raw: Any) -> Any:
    """Decode an input or output, which Langfuse sends as a raw string, if it is JSON.

    A string that holds only a number stays text.
    """
    return parsed(raw) if isinstance(raw, str) and raw.lstrip().startswith(("{", "[", '"')) else raw


def trace_id(written: Any) -> str:
    if not (isinstance(written, str) and written.isprintable()):
        raise ValueError("a trace's id is not text")
    return written


def _is_envelope(output: Any) -> bool:
    """Whether an output is OpenTelemetry's list of messages, and not the application's answer."""
    match output:
        case [{"role": _, "parts": [{"type": _}, *_]}, *_]:
            return True
    return False


def _usage(row: Row) -> tuple[int | None, int | None]:
    """Return an observation's input and output token counts, or None for each if it has no usage.

    Cached and reasoning tokens have keys of their own, and are added in. Langfuse writes 0 for
    counts that it lacks.
    """
    details = decoded(row.get("usageDetails") or row.get("usage")) or {}
    sums: list[int | None] = []
    for side, older in (("input", "promptTokens"), ("output", "completionTokens")):
        counts = [token_count(number) for key, number in details.items() if side in key]
        if side in details and token_count(details[side]) is None:
            sums.append(None)  # The other keys are only a part of the count.
        else:
            sums.append(sum(filter(None, counts)) if counts else token_count(row.get(older)))
    return (sums[0], sums[1]) if any(sums) else (None, None)


def _score_keys(scores: Sequence[Row], taken: Mapping[str, Any]) -> dict[str, Any]:
    """Return the scores and their comments as outcome keys, avoiding the names in `taken`."""
    keys: dict[str, Any] = {}
    # If scores share a name, the trace's own beats an observation's, and then the later one wins.
    for score in sorted(
        scores, key=lambda s: (not _is_observations(s), str(s.get("timestamp", "")))
    ):
        name = f"{score['name']}_score" if score["name"] in taken else score["name"]
        keys[name] = _score_value(score)
        keys.pop(f"{name}_comment", None)
        if score.get("comment"):
            keys[f"{name}_comment"] = score["comment"]
    return keys


def _is_observations(score: Row) -> bool:
    return bool(score.get("observationId") or (score.get("subject") or {}).get("traceId"))


def _score_value(score: Row) -> Any:
    """Return a score's value in the same form from either API route.

    The older route keeps a category in `stringValue`, and a boolean as 1 or 0.
    """
    if score.get("dataType") == "BOOLEAN":
        return bool(score["value"])
    return score.get("stringValue") or score.get("value")
