"""The `otel` importer's files, filters and reports."""

import base64
import gzip
import json
import random
import tracemalloc
from contextlib import chdir

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation_harness.importers import json_stream
from evaluation_harness.importers.otel import Otel
from evaluation_harness.store.hashing import sample_position
from support.traces import calling, capture, chat, export, result, span, text, trace_id

ASKED = [text("user", "Q"), calling("find", "c1")]
AGENT = [
    span(0xAB, at=(0, 9), name="POST /chat"),
    span(1, 0xAB, chat("Q", ASKED[1:])),
    span(2, 0xAB, chat([*ASKED, result("c1", "R")], "A")),
]


def test_a_real_agents_trace_counts_each_call_once(project, shared_data):
    path = str(shared_data / "traces-otel" / "*.json")
    project.evh("importer-check otel --query", json.dumps({"path": path}))
    found, said = capture(project, path=path)
    record = found["dd547580319ab0312cee07f1def50dad"]
    outcome = record.outcome
    assert (record.body, said) == ("list all helm releases\n", "")
    assert (outcome["tokens_in"], outcome["tokens_out"]) == (4648, 129)
    roles = [message["role"] for message in outcome["transcript"]]
    assert roles == ["system", "user", "assistant", "tool", "assistant"]
    (call,) = outcome["transcript"][2]["tool_calls"]
    assert call["function"] == {"name": "helm_list_releases", "arguments": "{}"}
    assert outcome["transcript"][3]["tool_call_id"] == call["id"]
    assert outcome["output"].startswith("There are two Helm releases")
    assert (outcome["model"], outcome["error"]) == ("gpt-4.1-mini-2025-04-14", None)
    assert round(outcome["latency_ms"]) == 4661


def test_a_real_trace_is_the_same_shuffled_over_lines_and_files(project, shared_data):
    (path,) = (shared_data / "traces-otel").glob("*.json")
    lines = [
        {"resourceSpans": [{"resource": batch["resource"], "scopeSpans": [{"spans": [one]}]}]}
        for batch in json.loads(path.read_bytes())["batches"]
        for scope in batch["instrumentationLibrarySpans"]
        for one in scope["spans"] * 2
    ]
    random.Random(1).shuffle(lines)
    for number in range(3):
        project.write_jsonl(f"parts/{number}.jsonl", lines[number::3])
    assert capture(project, path="parts/*") == capture(project, path=str(path))


def in_base64(one):
    ids = ("traceId", "spanId", "parentSpanId")
    return one | {key: base64.b64encode(bytes.fromhex(one[key])).decode() for key in ids}


def as_tempo(whole):
    written = json.dumps(whole).replace("resourceSpans", "batches")
    return written.replace("scopeSpans", "instrumentationLibrarySpans")


SPELLINGS = {
    "indented.json": json.dumps(export(*AGENT), indent=2),
    "windows.json": "\ufeff" + json.dumps(export(*AGENT), indent=1).replace("\n", "\r\n"),
    "array.json": json.dumps([export(one) for one in AGENT]),
    "joined.json": "".join(json.dumps(export(one), indent=1) for one in reversed(AGENT)),
    "more-keys.json": json.dumps(export(*AGENT) | {"note": [1]}) + '\n\n{}\n{"batches": []}',
    "tempo.json": as_tempo(export(*AGENT)),
    "tempo-api.json": json.dumps({"trace": export(*AGENT)}),
    "base64.json": json.dumps(export(*map(in_base64, AGENT))),
    "mixed.json": json.dumps(export(AGENT[0] | {"spanId": f"{0xAB:016X}"}, *AGENT[1:]))
    + json.dumps(export(in_base64(AGENT[1]))),
    "packed.jsonl.gz": gzip.compress(json.dumps(export(*AGENT)).encode()),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_record(project, name):
    project.write_jsonl("traces.jsonl", [export(*AGENT)])
    data = SPELLINGS[name]
    project.write(name, data if isinstance(data, bytes) else data.encode())
    found, said = capture(project, path=name)
    assert (found, said) == capture(project)
    assert found[trace_id(1)].outcome["tokens_in"] == 200


@given(
    st.lists(st.dictionaries(st.text(), st.text(max_size=400) | st.integers() | st.none())),
    st.sampled_from([None, 2]),
)
def test_values_are_read_whole_wherever_a_block_ends(tmp_path_factory, values, indent):
    file = tmp_path_factory.getbasetemp() / "values.json"
    file.write_text(json.dumps(values, indent=indent) + json.dumps({"k": values}, indent=indent))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "_BLOCK", 7)
        read = [value for _, value in json_stream.json_objects(str(file), ["k"])]
    assert read == [*values, *({"k": [value]} for value in values)]


@pytest.fixture
def three_traces(project):
    """One starts at each of the minutes 0, 1 and 2, and calls its model a minute later."""
    lines = []
    for n, (service, name) in enumerate([("desk", "a"), ("desk", "b"), ("shop", "b")], 1):
        start = 60 * (n - 1)
        call = span(2, 1, chat(f"Q{n}"), trace=n, at=(start + 60, start + 61))
        root = span(1, trace=n, at=(start, start + 62), name=name)
        lines += [export(call, service="model-proxy"), export(root, service=service)]
    project.write_jsonl("traces.jsonl", lines[::-1])
    return project


@pytest.mark.parametrize(
    ("query", "kept"),
    [
        ({}, [1, 2, 3]),
        ({"service": "desk"}, [1, 2]),
        ({"service": ["shop", "other"]}, [3]),
        ({"span_name": "b"}, [2, 3]),
        ({"service": "desk", "span_name": "b"}, [2]),
        ({"since": "2025-01-01T00:01:00Z", "until": "2025-01-01T00:02:00Z"}, [2]),
    ],
)
def test_a_filter_or_a_window_keeps_whole_traces(three_traces, query, kept):
    found, _ = capture(three_traces, **query)
    assert [record.body for record in found.values()] == [f"Q{n}" for n in kept]
    assert {record.outcome["latency_ms"] for record in found.values()} == {62_000}
    three_traces.evh("importer-check otel --query", json.dumps({"path": "traces.jsonl", **query}))


def test_a_filter_that_matches_nothing_is_reported(three_traces):
    assert "match no trace, of 3 in the files" in capture(three_traces, service="dusk")[1]


def test_a_continuation_adds_what_is_new_and_finds_what_is_late(three_traces):
    capture(three_traces, name="first", service="desk", span_name="b")
    found, said = capture(three_traces, flags="--since-capture first")
    assert list(found) == [trace_id(2), trace_id(3)]
    assert "Left out 1 record from before" in said


def test_a_sample_is_drawn_by_trace_and_counts_traces(project):
    spans = [span(k, k - 1, chat(), trace=n) for k in (1, 2) for n in range(1, 201)]
    project.write_jsonl("traces.jsonl", map(export, spans))
    found, _ = capture(project, flags="--sample-rate 0.1 --seed 3")
    ids = map(trace_id, range(1, 201))
    assert list(found) == [one for one in ids if sample_position(3)(one) < 0.1] != []
    manifest = json.loads((project.root / "data/captures/c/capture.json").read_bytes())
    assert manifest["sample"]["read"] == 200


def test_traces_that_cannot_be_used_are_counted_by_their_cause(project):
    hidden = {"openinference.span.kind": "LLM", "input.value": "__REDACTED__"}
    cut = chat() | {"gen_ai.input.messages": '[{"role": "system", "parts": [{"type": "te'}
    kinds = [{}, {}, chat(None, None, operation="embeddings"), chat(None, None), hidden, cut]
    kinds += [chat(usage=None), chat(reply=None)]
    lines = [export(span(1, None, said, trace=n)) for n, said in enumerate(kinds, 1)]
    crowded = span(1, None, {"gen_ai.prompt.0.content": "Q"}, trace=10)
    lines += [export(crowded | {"droppedAttributesCount": 3})]
    lines += [export(span(2, 1, chat(), trace=9)), {"resourceLogs": [{}]}]
    project.write_jsonl("traces.jsonl", lines)
    found, said = capture(project)
    assert list(found) == [trace_id(7), trace_id(8), trace_id(9)]
    for sentence in (
        "Left out 3 traces with no model call",
        "Left out 2 traces with no content recorded",
        "Left out 2 traces whose messages are cut short",
        "Tokens are unknown for 1 trace",
        "Kept 1 trace with no text as an output",
        "Kept 1 trace whose root span is not in the files",
        "logs and metrics in 1 file",
    ):
        assert sentence in said


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b'{"resourceSpans": [{"scopeSp', "line 2: this is not valid JSON"),
        (b'{"resourceSpans": [{}', "line 2: this is not valid JSON"),
        (b'{"data": [{"traceID": "secret"}]}', "line 2: this is not OTLP JSON"),
        (b"7", "line 2: this is not OTLP JSON"),
        (b"[" * 5000, "too deeply nested"),
        (b"\x0a\xff\xfe", "protobuf is not read"),
        (export(AGENT[0] | {"traceId": None}), "line 2: this is not OTLP JSON"),
        (export(AGENT[0] | {"attributes": {"a": "b"}}), "line 2: this is not OTLP JSON"),
        (export(AGENT[0] | {"startTimeUnixNano": 1735689600}), "not in nanoseconds"),
    ],
)
def test_a_file_that_is_not_otlp_is_refused_with_its_line(project, bad, cause):
    bad = bad if isinstance(bad, bytes) else json.dumps(bad).encode()
    project.write("t.json", json.dumps(export(*AGENT)).encode() + b"\n" + bad)
    assert cause in project.refused('capture --importer otel --capture c --query {"path":"t.json"}')


def test_a_cluster_is_refused_and_not_ignored(three_traces):
    command = 'capture --importer otel --capture c --query {"path":"traces.jsonl"} --scheduler x'
    assert "spreads only" in three_traces.refused(command)


def test_half_of_a_character_does_not_stop_a_capture(project):
    call = span(1, None, chat("Hi \ud83d"), name="\ud83d")
    project.write("traces.jsonl", json.dumps(export(call)))
    assert capture(project)[0][trace_id(1)].body == "Hi ?"


@pytest.mark.parametrize("is_whole", [False, True])
@pytest.mark.parametrize("kept_by", ["since", "service", "sample", "nothing"])
def test_memory_does_not_follow_the_size_of_the_files(tmp_path, kept_by, is_whole):
    def peak(n_traces):
        lines = [
            export(
                span(1, None, chat("Q" * 20_000), trace=n, at=(-n, 0)),
                service="desk" if n <= 10 else "other",
            )
            for n in range(n_traces, 0, -1)
        ]
        if is_whole:
            lines = [{"resourceSpans": [line["resourceSpans"][0] for line in lines]}]
        (tmp_path / "t.json").write_text("\n".join(map(json.dumps, lines)))
        query = {"since": {"since": "2024-12-31T23:59:50Z"}, "service": {"service": "desk"}}
        sample = {"rate": 10 / n_traces, "seed": 0} if kept_by == "sample" else None
        with chdir(tmp_path):
            records = Otel({"sample": sample}).records({"path": "t.json", **query.get(kept_by, {})})
            tracemalloc.start()
            try:
                assert sum(1 for _ in records) >= 3
                return tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()

    small, large = peak(40), peak(400)
    assert large < 1.5 * small
    assert large < (tmp_path / "t.json").stat().st_size / 8
