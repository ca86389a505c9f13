"""The system of an `http` arm, which sends the input as JSON and finds the output in the reply."""

from __future__ import annotations

from collections.abc import Mapping

from evaluation_harness.dotted import at_path
from evaluation_harness.environment import read_secret
from evaluation_harness.errors import EvhError
from evaluation_harness.store.arms import VARIABLE, Http
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.systems.http_params import Params, request_for
from evaluation_harness.systems.secrets import looks_like_a_key
from evaluation_harness.systems.system import (
    Call,
    System,
    answered,
    failed,
    with_bad_transcript,
    with_transcript,
)
from evaluation_harness.web import client as web
from evaluation_harness.web.connections import check_url


class HttpSystem(System):
    def __init__(
        self, http: Http, params: Params, connections: int, environment: Mapping[str, str]
    ) -> None:
        check_url(http.url)
        values = {name: read_secret(name, environment) for name in http.variables}
        self._http, self._params = http, params
        self._web = web.Client(
            headers={
                name: VARIABLE.sub(lambda found: values[found[1]], text)
                for name, text in http.headers.items()
            },
            credentials=[
                value
                for name, value in values.items()
                if name not in http.settings or looks_like_a_key(value)
            ],
            timeout_s=http.timeout_s,
            connections=connections,
        )

    def answer(self, call: Call) -> OutputRow:
        url, sent = request_for(self._http, self._params, call.input)
        try:
            reply = self._web.request(self._http.method, url, body=web.json_body(sent))
            return self._row_of(call, reply)
        except web.WebError as error:
            return failed(call, error.kind, error.detail)

    def _row_of(self, call: Call, reply: web.Reply) -> OutputRow:
        path, body = self._http.transcript_path, self._web.json(reply)
        row = self._answer_in(call, body, reply)
        if not path:
            return row
        try:
            row = with_transcript(row, body if path == "$" else at_path(body, path))
        except LookupError:
            reason = "the reply has nothing at `transcript_path`"
            row = with_bad_transcript(row, reason, self._web.redacted(body))
        self._web.refuse_echo([row.get("transcript"), row.get("bad_transcript")])
        return row

    def _answer_in(self, call: Call, body: object, reply: web.Reply) -> OutputRow:
        http, latency_ms = self._http, round(reply.elapsed_ms, 3)
        whole = None if http.transcript_path else body
        try:
            output = at_path(body, http.output_path) if http.output_path else whole
        except LookupError:
            detail = f"no `{http.output_path}` in the reply: {self._web.excerpt(reply.body)}"
            return failed(call, "output missing", detail, latency_ms=latency_ms)
        artifacts = {name: self._artifact(name, body, reply) for name in http.artifacts}
        self._web.refuse_echo([output, artifacts])
        return answered(call, output, artifacts, latency_ms=latency_ms)

    def _artifact(self, name: str, body: object, reply: web.Reply) -> object:
        path = self._http.artifacts[name]
        try:
            return at_path(body, path)
        except LookupError:
            raise EvhError(
                f"the system broke its contract: a reply has no `{path}` for the artifact `{name}`",
                "Correct the path under `artifacts`, or have the server always send that field.",
                detail=self._web.excerpt(reply.body),
            ) from None
