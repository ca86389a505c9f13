"""A `recorded` arm over traces, from the capture to every public surface."""

import json

import pytest

from evaluation_harness.store.content import read_outputs
from evaluation_harness.store.runs import list_runs
from support.traces import (
    calling,
    capture,
    chat,
    export,
    lines_of,
    result,
    span,
    text,
    tool,
    trace_id,
)
from support.twins import CATEGORIES, TRANSCRIPT_NEEDS, markers, markers_in


def run_recorded(project, field="output", flags=""):
    project.evh(f"dataset-from-capture c --dataset-id d {flags}")
    project.write("data/arms/live.yaml", {"system": {"recorded": {"capture": "c", "field": field}}})
    project.write("m.py", "def spoke(case):\n    return bool(case.transcript)\n")
    project.goal(measures={"ok": {"type": "python", "function": "m.py:spoke"}})
    project.evh("run --goal g", code=None)
    (run,) = list_runs(project.project)
    return read_outputs(project.project, run)


def test_it_gives_the_traces_transcript_usage_and_error(project):
    earlier = [text("user", "Hi"), text("assistant", "Hello"), text("user", "Q3")]
    spans = [
        span(1, None, chat("Q1"), trace=1),
        span(1, None, chat("Q2", None, None), trace=2, error="overloaded"),
        span(1, None, chat(earlier, [calling("find", "c1")]), trace=3),
        span(1, None, chat(earlier, None), trace=4),
    ]
    project.write_jsonl("traces.jsonl", [export(*spans)])
    capture(project)
    answer, error, call, silence = run_recorded(project)
    assert lines_of(answer.pop("transcript")) == ["user: Q1", "assistant: A"]
    assert answer == {
        "item": trace_id(1),
        "replicate": 0,
        "status": "OK",
        "output": "A",
        "tokens_in": 100,
        "tokens_out": 10,
        "latency_ms": 500,
    }
    assert (error["error_kind"], error["error_detail"]) == ("recorded error", "overloaded")
    assert (error["latency_ms"], "tokens_in" in error) == (500, False)
    assert lines_of(error["transcript"]) == ["user: Q2"]
    assert (call["status"], call["output"], len(call["transcript"])) == ("OK", None, 4)
    assert silence["error_kind"] == "not recorded"


def test_traces_that_all_failed_make_a_run(project):
    project.write_jsonl("traces.jsonl", [export(span(1, None, chat("Q", None), error="down"))])
    capture(project)
    assert [row["error_kind"] for row in run_recorded(project)] == ["recorded error"]


@pytest.mark.parametrize("more", [{}, {"transcript": "Agent: good morning"}])
def test_an_outcome_that_is_no_trace_gives_only_its_field(project, more):
    outcome = {"output": "file", "error": "E42", "latency_ms": 9, "tokens_in": 1, **more}
    project.capture("c", [{"id": "a", "body": "Disk full", "outcome": outcome}])
    assert run_recorded(project) == [
        {"item": "a", "replicate": 0, "status": "OK", "output": "file"}
    ]


def write_marked_traces(project):
    m = "zqshown"
    prompt = [text("system", f"{m}system"), text("user", f"{m}input")]
    ran = tool(f"{m}toolname", "c1", {"q": f"{m}argument"}, f"{m}toolresult")
    spans = [
        span(9, None, {"user.id": f"{m}user"}, at=(0, 9), name=f"{m}root"),
        span(1, 9, ran, name=f"{m}span"),
        span(2, 9, chat(prompt, f"{m}output") | {"gen_ai.response.model": f"{m}model"}),
        span(1, None, chat(f"{m}input 2", None), trace=2, name=f"{m}root", error=f"{m}error"),
    ]
    project.write_jsonl("traces.jsonl", [export(*spans, service=f"{m}service")])


def public_markers(project):
    commands = ["captures", "datasets", "runs", "goals", "dataset-items --dataset-id d"]
    commands += ["inspect --goal g", f"inspect --goal g --item {trace_id(1)}"]
    typed = [*commands, *(f"{one} --json" for one in commands), "catalog", "copy-data --out copy"]
    done = [project.evh(one, code=None, env={"EVH_PUBLIC": "1"}) for one in typed]
    assert [one.returncode for one in done[-2:]] == [0, 0]
    files = project.files("site") | project.files("copy")
    return markers_in(b" ".join([*files.values(), *((d.stdout + d.stderr).encode() for d in done)]))


IN_TRANSCRIPT = ["input", "output", "toolname", "argument", "toolresult"]


@pytest.mark.parametrize(
    ("egress", "flags", "shown"),
    [
        (list(CATEGORIES), "", [*IN_TRANSCRIPT, "system", "span", "error"]),
        (TRANSCRIPT_NEEDS, "", IN_TRANSCRIPT),
        (["raw_inputs", "raw_outputs", "system_config", "span_names"], "", ["input", "output"]),
        (list(CATEGORIES), "--hide-text", []),
    ],
)
def test_a_traces_text_is_published_only_as_the_guard_allows(project, egress, flags, shown):
    project.write("data/project.yaml", {"egress": egress})
    write_marked_traces(project)
    capture(project)
    run_recorded(project, flags=flags)
    assert public_markers(project) == markers("shown", *shown)


def test_hiding_reaches_the_same_trace_under_another_query(project):
    project.write("data/project.yaml", {"egress": list(CATEGORIES)})
    write_marked_traces(project)
    capture(project, name="first", service="zqshownservice")
    project.evh("capture-scrub first --command", "sed -i.old s/zqshown/x/g {records}/*.json")
    project.evh("dataset-from-capture first --dataset-id first --hide-text")
    capture(project, history=True)
    run_recorded(project)
    assert public_markers(project) == set()


def test_a_scrubber_finds_a_name_that_json_had_escaped(project):
    ran = tool("find", "c1", json.dumps({"who": "Zoë"}), json.dumps(["Zoë"]))
    project.write_jsonl("traces.jsonl", [export(span(1, 2, ran), span(2, None, chat("Zoë?")))])
    capture(project)
    project.evh("capture-scrub c --command", "sed -i.old s/Zoë/X/g {records}/*.json")
    (row,) = run_recorded(project)
    assert lines_of(row["transcript"])[:3] == [
        "user: X?",
        'assistant: find{"who": "X"}',
        'tool: ["X"]',
    ]


@pytest.mark.parametrize("history", [False, True])
def test_calls_from_before_the_input_are_not_the_arms(project, history):
    asked = text("user", "Yes")
    earlier = [asked, calling("wipe", "c1"), result("c1", "R"), text("assistant", "Sure?"), asked]
    replies = {1: "Fine", 2: [calling("wipe", "c2")]}
    spans = [span(1, None, chat(earlier, reply), trace=n) for n, reply in replies.items()]
    project.write_jsonl("traces.jsonl", [export(*spans)])
    capture(project, history=history)
    run_recorded(project)
    project.goal(measures={"ok": {"type": "tool_calls", "forbidden": ["wipe"]}})
    project.evh("run --goal g")
    facts = [
        (answer["scores"]["ok"], answer["usage"]["turns"], answer["usage"]["tool_call_count"])
        for answer in map(project.outputs().get, map(trace_id, replies))
    ]
    assert facts == [(1, 1, 0), (0, 1, 1)]


def test_an_output_that_was_logged_as_a_message_gives_its_text(project):
    reply, other = {"role": "assistant", "content": "Paris"}, {"role": "admin", "content": "x"}
    logged = [reply, [reply], {"messages": [reply]}, {"choices": [{"message": reply}]}, other, [1]]
    trace = {"timestamp": "2025-01-01T00:00:00Z", "input": "Q"}
    rows = [trace | {"id": f"t{n}", "output": one} for n, one in enumerate(logged)]
    project.write_jsonl("traces.jsonl", rows)
    assert capture(project, "langfuse")[0]["t0"].outcome["output"] == reply
    assert [row["output"] for row in run_recorded(project)] == [*["Paris"] * 4, other, [1]]


def test_its_failures_are_not_said_to_be_mended_by_a_run(project):
    project.write_jsonl("traces.jsonl", [export(span(1, None, chat("Q", None), error="down"))])
    capture(project)
    run_recorded(project)
    project.evh("catalog")
    pages = b"".join(page for name, page in project.files("site").items() if name.endswith("html"))
    assert (b"They come from the capture" in pages, b"Fix the arm" in pages) == (True, False)
