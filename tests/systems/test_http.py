import socket
import threading
import time

import pytest

from evaluation_harness import web

KEY = "sk-a-long-and-secret-key"


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(web, "FIRST_BACKOFF_S", 0.01)


def run(project, url, n=1, code=0, **http):
    project.echo_items(n)
    project.write("data/arms/a.yaml", {"system": {"http": {"url": url, **http}}})
    return project.evh("run --goal g", code=code, env={"KEY": KEY})


@pytest.mark.parametrize("method", ["POST", "GET", "put"])
def test_the_input_goes_as_json_and_paths_pick_from_the_reply(project, serve, method):
    server = serve(lambda request: {"result": [{"answer": request.body}], "debug": {"docs": [1]}})
    run(
        project,
        server.url,
        method=method,
        output_path="result.0.answer",
        artifacts={"c": "debug.docs"},
    )
    first = project.outputs()["i0"]
    assert (first["output"], first["artifacts"], server.requests[0].method) == (
        "t0",
        {"c": [1]},
        method.upper(),
    )


@pytest.mark.parametrize(
    ("reply", "attempts", "kind"),
    [
        *(((status, {}), 4, f"HTTP {status}") for status in (408, 429, 500, 503)),
        *(((status, {}), 1, f"HTTP {status}") for status in (400, 401, 404)),
        (None, 4, "connection failed"),
        (b"<html>", 1, "reply not JSON"),
        ({"other": 1}, 1, "output missing"),
    ],
)
def test_each_failure_gets_its_attempts_and_stops_no_other_item(
    project, serve, reply, attempts, kind
):
    server = serve(lambda request: reply if request.body == "t0" else {"answer": request.body})
    assert f"1 failed: {kind}" in run(project, server.url, 2, output_path="answer").stderr
    assert [one["error"] for one in project.outputs().values()] == [kind, None]
    assert len(server.requests) == attempts + 1


def test_a_refused_connection_is_an_items_error(project):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        run(project, f"http://127.0.0.1:{unanswered.getsockname()[1]}")
    assert project.outputs()["i0"]["error"] == "connection failed"


def test_retry_after_is_honoured(project, serve):
    times = []

    def handle(request):
        times.append(time.monotonic())
        return (429, {}, {"Retry-After": "1"}) if len(times) == 1 else request.body

    run(project, serve(handle).url)
    assert times[1] - times[0] >= 1
    assert project.outputs()["i0"]["output"] == "t0"


def test_the_timeout_covers_a_reply_that_drips(project, serve):
    def drip(request):
        request.stream.write(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n")
        while request.stream.write(b" "):
            time.sleep(0.05)

    server = serve(drip)
    run(project, server.url, timeout_s=0.3)
    assert (project.outputs()["i0"]["error"], len(server.requests)) == ("timeout", 4)


def test_a_missing_artifact_stops_the_run(project, serve):
    said = run(project, serve(lambda _: {}).url, 50, code=2, artifacts={"context": "debug.docs"})
    assert "`debug.docs`" in said.stderr
    assert [(r["status"], r["completeness"]) for r in project.json("runs")] == [
        ("RUN_ERROR", "PARTIAL")
    ]


def test_eight_requests_are_in_flight_and_no_more(project, serve):
    together, active, most = threading.Barrier(8, timeout=30), set(), []

    def handle(request):
        active.add(request.body)
        together.wait()
        most.append(len(active))
        active.remove(request.body)
        return request.body

    run(project, serve(handle).url, 32)
    assert max(most) == 8


def test_a_header_from_the_environment_reaches_no_file_or_message(project, serve):
    server = serve(lambda r: (401 if r.body == "t0" else 200, {"echo": r.headers["Authorization"]}))
    said = run(project, server.url, 2, headers={"Authorization": "Bearer ${KEY}"})
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert KEY.encode() not in b"".join([*project.files(".").values(), said.stderr.encode()])
    assert "KEY is not set" in project.refused("run --goal g", env={"KEY": ""})
