"""An `http` arm: the input goes out as JSON, and the output is a part of the JSON reply."""

from __future__ import annotations

from collections.abc import Mapping

from evaluation_harness import web
from evaluation_harness.connections import check_url
from evaluation_harness.dotted import at_path
from evaluation_harness.environment import read_secret
from evaluation_harness.errors import EvhError
from evaluation_harness.store.arms import Http
from evaluation_harness.store.hashing import canonical_json
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.systems.secrets import VARIABLE
from evaluation_harness.systems.system import Call, System, answered, failed


class HttpSystem(System):
    def __init__(self, http: Http, connections: int, environment: Mapping[str, str]) -> None:
        if VARIABLE.search(http.url):
            raise EvhError(
                "`${…}` is read in `headers`, and not in `url`",
                "Write the address out: it is part of what tells one system from another.",
            )
        check_url(http.url)
        names = VARIABLE.findall(" ".join(http.headers.values()))
        secrets = {name: read_secret(name, environment) for name in names}
        self._http = http
        self._web = web.Client(
            headers={
                name: VARIABLE.sub(lambda found: secrets[found[1]], value)
                for name, value in http.headers.items()
            },
            secrets=secrets.values(),
            timeout_s=http.timeout_s,
            connections=connections,
        )

    def answer(self, call: Call) -> OutputRow:
        http = self._http
        try:
            reply = self._web.request(http.method, http.url, body=canonical_json(call.input))
            body = self._web.redacted(self._web.json(reply))
        except web.WebError as error:
            return failed(call, error.kind, error.detail)
        latency_ms = round(reply.elapsed_ms, 3)
        try:
            output = at_path(body, http.output_path) if http.output_path else body
        except LookupError:
            detail = f"no `{http.output_path}` in the reply: {self._web.excerpt(reply.body)}"
            return failed(call, "output missing", detail, latency_ms=latency_ms)
        artifacts = {name: self._artifact(name, body, reply) for name in http.artifacts}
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
