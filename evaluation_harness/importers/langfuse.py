"""The `langfuse` importer, which makes a record from each trace in the API or in an export."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote

from evaluation_harness.captures.builtin import BuiltIn, read_query
from evaluation_harness.captures.contract import Record
from evaluation_harness.captures.records import time_text
from evaluation_harness.captures.window import Window
from evaluation_harness.errors import EvhError
from evaluation_harness.importers.langfuse_api import Api, is_too_large
from evaluation_harness.importers.langfuse_export import exported_records
from evaluation_harness.importers.langfuse_traces import Row, Trace, TraceQuery, record_of, span_of
from evaluation_harness.importers.spans import Span
from evaluation_harness.importers.trace_remarks import Remarks
from evaluation_harness.web.client import WebError

_OBSERVATIONS, _TRACES = "v2/observations", "traces"
_TRACES_A_REQUEST = 50
# With no lower bound the server searches years, and a root need not be its trace's first span.
_BEFORE_A_ROOT = timedelta(days=1)


class Langfuse(BuiltIn):
    def reads_files(self, query: dict[str, Any]) -> bool:
        return bool(query.get("path"))

    def records(self, query: dict[str, Any]) -> Iterator[Record]:
        asked, window = read_query(query, TraceQuery), Window.of(query)
        remarks = Remarks(asked)
        if asked.path:
            yield from exported_records(self, asked, window, remarks)
        else:
            yield from self._served(Api(), asked, window, remarks)
        self.warnings += remarks.sentences()

    def _served(
        self, api: Api, asked: TraceQuery, window: Window, remarks: Remarks
    ) -> Iterator[Record]:
        try:
            route, traces = self._traces(api, asked, window)
            for start in range(0, len(traces), _TRACES_A_REQUEST):
                batch = traces[start : start + _TRACES_A_REQUEST]
                spans = _observations(api, batch, route)
                scores = _scores(api, [trace.id for trace in batch])
                for trace in batch:
                    own = (trace, spans[trace.id], scores[trace.id])
                    if record := record_of(*own, route=route, remarks=remarks):
                        yield record
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            problem = "the reply is not one of Langfuse's"
            raise EvhError(problem, "Check LANGFUSE_BASE_URL.", detail=repr(error)) from None

    def _traces(self, api: Api, asked: TraceQuery, window: Window) -> tuple[str, list[Trace]]:
        try:
            return _OBSERVATIONS, self._chosen(_roots(api, asked, window), asked, window)
        except WebError as error:
            if error.status != 404:
                raise
        self.n_unsampled = 0
        return _TRACES, self._chosen(_legacy(api, asked, window), asked, window)

    def _chosen(self, found: Iterator[Trace], asked: TraceQuery, window: Window) -> list[Trace]:
        chosen: dict[str, Trace] = {}
        for trace in found:
            if not asked.unmet_by(trace) and window.holds(trace.time) and self.draws(trace.id):
                rivals = (trace, chosen.get(trace.id, trace))
                chosen[trace.id] = min(rivals, key=lambda rival: rival.standing)
        return sorted(chosen.values(), key=lambda trace: (trace.time, trace.id))


def _roots(api: Api, asked: TraceQuery, window: Window) -> Iterator[Trace]:
    """List the traces by their root observations, through the v2 observations route."""
    conditions = [
        {"type": kind, "column": column, "operator": operator, "value": value}
        for kind, column, operator, value in [
            ("string", "traceName", "=", asked.name),
            ("arrayOptions", "tags", "all of", asked.tags),
        ]
        if value
    ]
    parameters = {
        "fields": "core,basic,io,trace_context",
        "isRootObservation": "true",
        "fromStartTime": window.since and time_text(window.since),
        "toStartTime": window.until and time_text(window.until),
        "environment": asked.environment,
        "filter": json.dumps(conditions) if conditions else None,
    }
    return map(Trace.of, api.by_cursor(_OBSERVATIONS, parameters))


def _legacy(api: Api, asked: TraceQuery, window: Window) -> Iterator[Trace]:
    """List the traces through the older `traces` route, for a server that lacks the v2 route."""
    parameters = {
        # A server may be set to require a start, and paging by offset needs a fixed end.
        "fromTimestamp": time_text(window.since or datetime(1970, 1, 1, tzinfo=UTC)),
        "toTimestamp": time_text(window.until or datetime.now(UTC)),
        "orderBy": "timestamp.asc",
        "fields": "core,io",
        "name": asked.name,
        "environment": asked.environment,
        "tags": asked.tags,
    }
    return map(Trace.of, api.by_number(_TRACES, parameters))


def _observations(api: Api, traces: Sequence[Trace], route: str) -> dict[str, list[Span]]:
    """Fetch the traces' observations as spans, by trace id.

    The request is not limited to the window, since a trace's children may start after the window
    ends.
    """
    if route == _TRACES:
        return {one.id: list(map(span_of, _legacy_observations(api, one.id))) for one in traces}
    # The roots are fetched again, because the first request did not ask for their usage.
    spans: dict[str, list[Span]] = {trace.id: [] for trace in traces}
    of_these = {"type": "stringOptions", "column": "traceId", "operator": "any of"}
    parameters = {
        "fields": "core,basic,io,model,usage",
        "fromStartTime": time_text(min(trace.time for trace in traces) - _BEFORE_A_ROOT),
        "filter": json.dumps([of_these | {"value": list(spans)}]),
    }
    for row in api.by_cursor(_OBSERVATIONS, parameters):
        if row["traceId"] in spans:
            spans[row["traceId"]].append(span_of(row))
    return spans


def _legacy_observations(api: Api, trace: str) -> Iterable[Row]:
    try:
        found = api.get(f"{_TRACES}/{quote(trace, safe='')}", {"fields": "core,io,observations"})
    except WebError as error:
        if is_too_large(error):
            return api.by_number("observations", {"traceId": trace})
        if error.status != 404:
            raise
        return []  # The trace was deleted since it was listed.
    return list(found.get("observations") or ())


def _scores(api: Api, ids: Sequence[str]) -> dict[str, list[Row]]:
    """Fetch the traces' scores, by trace id.

    The request is not limited by time, since a score may be given after its trace's window.
    """
    scores = defaultdict(list)
    try:
        for row in api.by_cursor(
            "v3/scores", {"traceId": ",".join(ids), "fields": "subject,details"}
        ):
            subject = row.get("subject") or {}
            is_own = subject.get("kind") == "trace"
            scores[subject["id"] if is_own else subject.get("traceId", "")].append(row)
    except WebError as error:
        if error.status != 404:
            raise
        # By default a trace comes with all its observations, and may be too large to send.
        routes = {one: f"{_TRACES}/{quote(one, safe='')}" for one in ids}
        return {
            one: api.get(route, {"fields": "core,scores"}).get("scores", [])
            for one, route in routes.items()
        }
    return scores
