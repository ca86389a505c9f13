import base64
import json
import math

import pytest

from evaluation_harness.captures.records import read_chain

KEYS = {"LANGFUSE_PUBLIC_KEY": "pk-lf-public", "LANGFUSE_SECRET_KEY": "sk-lf-very-secret"}
SCORE = {"name": "verdict", "value": "good", "comment": "fine", "timestamp": "2025-06-01T00:00:00Z"}
UNKNOWN = dict.fromkeys(["transcript", "tokens_in", "tokens_out", "latency_ms", "model", "error"])


def observation(trace, number=1, **more):
    return {
        "id": f"o{number}",
        "traceId": trace,
        "projectId": "p",
        "traceName": "chat",
        "startTime": f"2025-01-0{number}T00:00:00.000Z",
        "input": '{"q": "Z\\u00fcrich"}',
        "output": "42",
        **more,
    }


def version_4(pages):
    def handle(request):
        if request.path == "/api/public/v3/scores":
            first = request.query["traceId"][0].split(",")[0]
            return {"data": [SCORE | {"subject": {"kind": "trace", "id": first}}], "meta": {}}
        assert request.path == "/api/public/v2/observations"
        assert "io" in request.query["fields"][0].split(",")
        at = int(request.query.get("cursor", [0])[0])
        return {"data": pages[at], "meta": {"cursor": str(at + 1)} if at + 1 < len(pages) else {}}

    return handle


def capture(project, server, how="evh", **query):
    command = "capture --importer langfuse --capture c --query"
    return getattr(project, how)(
        command, json.dumps(query), env=KEYS | {"LANGFUSE_BASE_URL": server.url}
    )


def records(project):
    return {name: one.record for name, one in read_chain(project.project, "c").items()}


def test_cursors_are_followed_past_an_empty_page_and_a_trace_is_one_record(project, serve):
    second_root = observation("t1", 3, parentObservationId="x", input="later")
    server = serve(version_4([[second_root, observation("t2", 2)], [], [observation("t1")]]))
    capture(project, server, name="chat", since="2025-01-01T01:00:00+01:00")
    found = records(project)
    assert list(found) == ["t1", "t2"]
    assert found["t1"].body == {"q": "Zürich"}
    scores = {"verdict": "good", "verdict_comment": "fine"}
    assert found["t1"].outcome == UNKNOWN | {"output": "42"} | scores
    assert found["t1"].url == "/project/p/traces/t1"
    first, last = server.requests[0], server.requests[-1]
    assert first.query["fromStartTime"] == ["2025-01-01T00:00:00Z"]
    assert base64.b64decode(first.headers["Authorization"][6:]).decode() == ":".join(KEYS.values())
    assert "fromTimestamp" not in last.query
    stored = b"".join(project.files().values()).decode()
    assert not any(text in stored for text in (*KEYS.values(), server.url))


def test_a_429_in_plain_text_is_waited_out(project, serve):
    replies, usual = [(429, b"Slow down", {"Retry-After": "1"})], version_4([[observation("t1")]])
    capture(project, serve(lambda request: replies.pop() if replies else usual(request)))
    assert list(records(project)) == ["t1"]


@pytest.mark.parametrize("status", [413, 422])
def test_a_reply_that_is_too_large_is_asked_for_in_smaller_pages(project, serve, status):
    usual = version_4([[observation("t1")]])
    too_large = (status, {"error": "PayloadTooLargeError"})
    capture(project, serve(lambda r: too_large if int(r.query["limit"][0]) > 5 else usual(r)))
    assert list(records(project)) == ["t1"]


def test_a_row_that_is_too_large_alone_is_named_as_the_cause(project, serve):
    assert "even one row" in capture(project, serve(lambda _: (422, {})), how="refused")


def test_the_older_route_keeps_its_place_when_its_pages_shrink(project, serve):
    trace = {"timestamp": "2025-01-01T00:00:00Z", "input": "x"}
    traces = [trace | {"id": f"t{n:03}"} for n in range(130)]

    def handle(request):
        if request.path != "/api/public/traces":
            return {"data": []} if request.path.endswith("scores") else (404, {})
        limit, number = (int(request.query[key][0]) for key in ("limit", "page"))
        if number > 1 and limit > 5:
            return 422, {}
        rows = traces[(number - 1) * limit :][:limit]
        return {"data": rows, "meta": {"totalPages": math.ceil(len(traces) / limit)}}

    capture(project, serve(handle))
    assert list(records(project)) == [trace["id"] for trace in traces]


def test_the_older_route_is_read_on_a_404(project, serve, shared_data):
    exports = [
        json.loads(p.read_bytes()) for p in sorted((shared_data / "logs-langfuse").glob("*.json"))
    ]
    traces = [export["trace"] for export in exports]

    def handle(request):
        if request.path == "/api/public/traces":
            number = int(request.query["page"][0])
            # Paging by offset repeats rows when new ones arrive.
            return {
                "data": traces[max(number - 2, 0) : number],
                "meta": {"totalPages": len(traces)},
            }
        return next((t for t in traces if request.path.endswith(f"/traces/{t['id']}")), (404, {}))

    said = capture(project, serve(handle))
    assert set(records(project)) == {t["id"] for t in traces if t["input"] is not None} != set()
    assert {record.source["route"] for record in records(project).values()} == {"traces"}
    assert "with no input" in said.stderr


def test_real_observations_are_read(project, serve, shared_data):
    export = json.loads(
        (shared_data / "logs-langfuse/microsoft-agent-2025-10-14.json").read_bytes()
    )
    root = next(one for one in export["observations"] if not one["parentObservationId"])
    capture(project, serve(version_4([export["observations"]])))
    assert [record.body for record in records(project).values()] == [root["input"]]


@pytest.mark.parametrize("status", [401, 403])
def test_any_other_refusal_stops_it_and_shows_no_key(project, serve, status):
    server = serve(lambda request: (status, {"message": request.headers["Authorization"]}))
    message = capture(project, server, how="refused")
    assert f"HTTP {status}" in message
    assert server.requests[0].headers["Authorization"][6:] not in message
    assert len(server.requests) == 1


def test_keys_come_only_from_the_environment(project, serve):
    server = serve(version_4([[]]))
    assert "unknown key" in capture(project, server, how="refused", secret_key="x")
    env = dict.fromkeys(KEYS, "") | {"LANGFUSE_BASE_URL": server.url}
    assert "LANGFUSE_PUBLIC_KEY" in project.refused(
        "capture --importer langfuse --capture c", env=env
    )
