"""A Langfuse trace gives one outcome, by every route of the API and from every kind of export."""

import gzip
import json
import re

import pytest

from evaluation_harness.captures.records import read_chain
from support.traces import capture, lines_of

KEYS = {"LANGFUSE_PUBLIC_KEY": "pk-lf-public", "LANGFUSE_SECRET_KEY": "sk-lf-very-secret"}
PROMPT = [{"role": "system", "content": "S"}, {"role": "user", "content": "Q"}]
CALL = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
ASKS = {"role": "assistant", "content": None, "tool_calls": [CALL]}


def observation(name, kind, start, end, given=None, gave=None, usage=None):
    return {
        "id": name,
        "traceId": "t1",
        "parentObservationId": None if name == "chat" else "chat",
        "name": name,
        "type": kind,
        "startTime": f"2025-01-01T00:00:0{start}.000Z",
        "endTime": f"2025-01-01T00:00:0{end}.000Z",
        "input": given and json.dumps(given),
        "output": gave and json.dumps(gave),
        "usageDetails": usage or {},
        "model": usage and "m",
    }


USAGE = {"input": 60, "input_cached_tokens": 40, "output": 10, "total": 110}
OBSERVATIONS = [
    observation("answer", "GENERATION", 3, 4, [*PROMPT, ASKS], "A", USAGE),
    observation("find", "TOOL", 2, 3, None, "R"),
    observation("ask", "GENERATION", 1, 2, {"messages": PROMPT}, ASKS, USAGE),
    observation("chat", "AGENT", 0, 5),
]
TRACE = {"id": "t1", "name": "chat", "timestamp": "2025-01-01T00:00:00Z", "input": None}
SCORE = {"id": "s", "traceId": "t1", "name": "error", "value": 0, "dataType": "BOOLEAN"}


def check(found):
    record = found["t1"]
    outcome = dict(record.outcome)
    lines = ["system: S", "user: Q", "assistant: find{}", "tool: R", "assistant: A"]
    assert lines_of(outcome.pop("transcript")) == lines
    assert (record.body, record.fields, list(found)) == ("Q", {"name": "chat"}, ["t1"])
    assert outcome == {
        "output": "A",
        "tokens_in": 200,
        "tokens_out": 20,
        "latency_ms": 5000,
        "model": "m",
        "error": None,
        "error_score": False,
    }


def from_api(project, server, **query):
    env = KEYS | {"LANGFUSE_BASE_URL": server.url}
    project.evh("capture --importer langfuse --capture c --query", json.dumps(query), env=env)
    return {name: one.record for name, one in read_chain(project.project, "c").items()}


def test_children_are_asked_for_by_trace_though_they_start_after_the_window(project, serve):
    def handle(request):
        if request.path.endswith("v3/scores"):
            return {"data": [SCORE | {"subject": {"kind": "trace", "id": "t1"}}]}
        if "isRootObservation" in request.query:
            return {"data": OBSERVATIONS[-1:]}
        (condition,) = json.loads(request.query["filter"][0])
        assert (condition["column"], condition["value"]) == ("traceId", ["t1"])
        assert {"io", "usage", "model"} <= set(request.query["fields"][0].split(","))
        assert "toStartTime" not in request.query
        at = int(request.query.get("cursor", [0])[0])
        return {"data": OBSERVATIONS[at : at + 1], "meta": {"cursor": at < 3 and str(at + 1)}}

    check(from_api(project, serve(handle), until="2025-01-01T00:00:01Z"))


@pytest.mark.parametrize("is_too_large", [False, True])
def test_the_older_route_gives_the_children_too(project, serve, is_too_large):
    def handle(request):
        route, page = request.path.removeprefix("/api/public/"), {"meta": {"totalPages": 1}}
        if route == "traces/t1" and "observations" in request.query["fields"][0]:
            return (413, {}) if is_too_large else TRACE | {"observations": OBSERVATIONS}
        return {
            "traces": page | {"data": [TRACE]},
            "traces/t1": TRACE | {"scores": [SCORE]},
            "observations": page | {"data": OBSERVATIONS * is_too_large},
        }.get(route, (404, {}))

    check(from_api(project, serve(handle)))


def as_blob(row):
    """As blob storage writes a row."""
    row = {"providedModelName" if key == "model" else key: value for key, value in row.items()}
    times = {k: row[k].replace("T", " ")[:-1] + "000" for k in ("startTime", "endTime") if k in row}
    return {re.sub("[A-Z]", lambda c: f"_{c[0].lower()}", k): v for k, v in (row | times).items()}


def as_cells(row):
    return {k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in row.items()}


@pytest.mark.parametrize("form", ["download", "api", "batch", "blob", "blob csv"])
def test_every_form_of_export_gives_the_same_record(project, form):
    if form == "download":
        whole = {"trace": TRACE | {"scores": [SCORE]}, "observations": OBSERVATIONS}
        project.write("out/t.json", json.dumps(whole, indent=2))
    elif form == "api":
        project.write_jsonl(
            "out/t.jsonl", [TRACE | {"scores": [SCORE], "observations": OBSERVATIONS}]
        )
    elif form == "batch":
        project.write("out/traces.json", json.dumps([TRACE | {"error": [0], "unused": None}]))
        project.write("out/observations.jsonl.gz", gzip.compress(json.dumps(OBSERVATIONS).encode()))
    elif form == "blob":
        project.write_jsonl(
            "out/scores/1.jsonl", [as_blob(SCORE), as_blob(SCORE) | {"trace_id": "x"}]
        )
        for number, row in enumerate([*OBSERVATIONS, OBSERVATIONS[0]]):
            project.write_jsonl(f"out/observations_v2/{number}.jsonl", [as_blob(row)])
    else:
        project.write_csv("out/scores.csv", [as_blob(SCORE)])
        project.write_csv("out/observations.csv", [as_cells(as_blob(row)) for row in OBSERVATIONS])
    project.evh('importer-check langfuse --query {"path":"out/**"}')
    found, said = capture(project, "langfuse", path="out/**")
    check(found)
    assert said == ""


def test_an_export_is_filtered_and_its_gaps_are_reported(project):
    traces = [
        TRACE | {"id": "kept", "input": "Q", "tags": ["a", "b"], "environment": "live"},
        TRACE | {"id": "empty", "tags": ["a"], "environment": "live"},
        TRACE | {"id": "untagged", "input": "Q", "environment": "live"},
        TRACE | {"id": "staged", "input": "Q", "tags": ["a"], "environment": "test"},
    ]
    project.write_jsonl("traces.jsonl", traces)
    found, said = capture(project, "langfuse", tags="a", environment="live")
    assert list(found) == ["kept"]
    assert found["kept"].outcome["transcript"] is found["kept"].outcome["tokens_in"] is None
    assert "Left out 1 trace with no input" in said
    assert "Kept 1 trace with no model call" in said


def test_a_function_with_no_arguments_has_no_input_of_its_own(project):
    project.write_jsonl(
        "traces.jsonl", [TRACE | {"input": {"args": [], "kwargs": {}}}, *OBSERVATIONS]
    )
    found, said = capture(project, "langfuse")
    assert (found["t1"].body, "system prompt" in said) == ("Q", False)


def test_a_system_message_in_a_traces_own_input_is_reported(project):
    project.write_jsonl("traces.jsonl", [TRACE | {"input": PROMPT}])
    found, said = capture(project, "langfuse")
    assert found["t1"].body == PROMPT
    assert "In 1 trace the application's input holds a system prompt" in said


def test_calls_that_langchain_keeps_under_additional_kwargs_are_read(project):
    asks = {"role": "assistant", "content": "", "additional_kwargs": {"tool_calls": [CALL]}}
    calls = [
        observation("ask", "GENERATION", 1, 2, PROMPT, asks, USAGE),
        observation("answer", "GENERATION", 3, 4, [*PROMPT, asks], "A", USAGE),
    ]
    project.write_jsonl("traces.jsonl", [TRACE, SCORE, *calls, *OBSERVATIONS[1::2]])
    check(capture(project, "langfuse")[0])


def test_a_failed_root_is_the_error_and_a_generation_is_no_root(project):
    failed = OBSERVATIONS[-1] | {"level": "ERROR", "statusMessage": "timeout", "output": "Sorry"}
    project.write_jsonl("traces.jsonl", [*OBSERVATIONS[:-1], failed])
    assert capture(project, "langfuse")[0]["t1"].outcome["error"] == "timeout"
    project.write_jsonl("traces.jsonl", OBSERVATIONS[:-1])
    found, said = capture(project, "langfuse")
    assert (found["t1"].body, found["t1"].outcome["output"]) == ("Q", "A")
    assert "lack the root of 1 trace" in said


@pytest.mark.parametrize(
    "line",
    [
        {"id": 1, "text": "x"},
        {"resourceSpans": []},
        "text",
        TRACE | {"id": "a\0"},
        TRACE | {"timestamp": "9999-01-01T00:00:00Z"},
    ],
)
def test_another_file_is_refused(project, line):
    project.write_jsonl("t.jsonl", [TRACE, line])
    message = project.refused('capture --importer langfuse --capture c --query {"path":"t.jsonl"}')
    assert "line 2: this is not a Langfuse export" in message


def test_real_downloads_are_read(project, shared_data):
    path = str(shared_data / "logs-langfuse" / "*.json")
    project.evh("importer-check langfuse --query", json.dumps({"path": path}))
    found, said = capture(project, "langfuse", path=path)
    tutor, tokyo, portland = found.values()
    facts = [
        [record.outcome[key] for key in ("tokens_in", "tokens_out", "latency_ms", "model")]
        for record in found.values()
    ]
    assert facts == [
        [49, 40, 9236, "gpt-4"],
        [140, 44, 2190, "gpt-4.1-2025-04-14"],
        [656, 105, 12447, "gpt-4o"],
    ]
    assert tutor.body["args"][0].startswith("I need to solve")
    assert tutor.outcome["output"].startswith("Sure, first subtract 11")
    assert (tokyo.body, tokyo.outcome["toxicity"]) == ("What's the weather in Tokyo?", 0.8)
    assert lines_of(tokyo.outcome["transcript"]) == [
        "system: You are a helpful agent.",
        "user: What's the weather in Tokyo?",
        'assistant: get_weather{"city": "Tokyo"}',
        "tool: The weather in Tokyo is sunny.",
        f"assistant: {tokyo.outcome['output']}",
    ]
    roles = [message["role"] for message in portland.outcome["transcript"]]
    assert (roles, said) == (["user", "assistant", "tool", "assistant"], "")
    assert portland.outcome["output"].startswith("The weather in Portland is currently stormy")


@pytest.mark.parametrize("kind", ["GUARDRAIL", "EVALUATOR"])
def test_a_marked_observation_gives_only_its_tokens(project, kind):
    inner = observation("check", "GENERATION", 4, 5, "Safe?", "SAFE", USAGE)
    marked = [observation("guard", kind, 4, 5, "A", "ok"), inner | {"parentObservationId": "guard"}]
    alone = observation("alone", kind, 4, 5, PROMPT, "ok", USAGE)
    project.write_jsonl("traces.jsonl", [*OBSERVATIONS, *marked, alone])
    found, said = capture(project, "langfuse")
    outcome = found["t1"].outcome
    assert (outcome["output"], len(outcome["transcript"]), outcome["tokens_in"]) == ("A", 5, 400)
    assert said == ""


@pytest.mark.parametrize("importer", ["langfuse", "otel"])
def test_parquet_is_refused_by_its_name(project, importer):
    project.write("t.parquet", b"PAR1\x15\xff")
    command = f'capture --importer {importer} --capture c --query {{"path":"t.parquet"}}'
    assert "traces are not read from Parquet" in project.refused(command)


def test_an_unreadable_token_count_is_unknown_and_not_its_cached_part(project):
    answer = observation("answer", "GENERATION", 3, 4, PROMPT, "A", USAGE | {"input": None})
    project.write_jsonl("traces.jsonl", [answer, *OBSERVATIONS[1:]])
    outcome = capture(project, "langfuse")[0]["t1"].outcome
    assert (outcome["tokens_in"], outcome["tokens_out"]) == (None, 20)
