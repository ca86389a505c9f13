"""Traces that real instrumentation writes of an agent that talks to a loopback chat server."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.traces import capture, lines_of

AGENT = Path(__file__).with_name("instrumented_agent.py")
GEN_AI = "opentelemetry.instrumentation.openai_v2"
OPEN_INFERENCE = "openinference.instrumentation.openai"
DIALECTS = {
    GEN_AI: "gen_ai.input.messages",
    "opentelemetry.instrumentation.openai": "gen_ai.prompt.0.role",
    OPEN_INFERENCE: "llm.input_messages.0.message.role",
}
WITH_CONTENT = {
    "OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental",
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "span_only",
}
WITHOUT_CONTENT = {
    "TRACELOOP_TRACE_CONTENT": "false",
    "OPENINFERENCE_HIDE_INPUTS": "true",
    "OPENINFERENCE_HIDE_OUTPUTS": "true",
}
USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
FIRST_TURN = [
    "system: Answer briefly.",
    "user: Weather in Zürich and Oslo?",
    'assistant: weather{"city": "Zürich"} weather{"city": "Oslo"}',
    "tool: Sun in Zürich",
    "tool: Sun in Oslo",
    "assistant: Sunny.",
]
SECOND_TURN = [
    "user: And in Rome?",
    'assistant: weather{"city": "Rome"}',
    "tool: Sun in Rome",
    "assistant: Sunny.",
]


def chat_server(request):
    last, head = request.body["messages"][-1], {"id": "r", "model": "served-1", "created": 1}
    if request.body.get("stream"):
        deltas = [({"role": "assistant", "content": "In "}, None), ({"content": "parts."}, "stop")]
        chunks = [{"choices": [{"index": 0, "delta": d, "finish_reason": f}]} for d, f in deltas]
        events = [json.dumps(head | one) for one in [*chunks, {"choices": [], "usage": USAGE}]]
        body = "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])
        return 200, body.encode(), {"Content-Type": "text/event-stream"}
    if last["content"] == "Fail.":
        return 500, {"error": {"message": "overloaded"}}
    message = {"role": "assistant", "content": "Sunny."}
    if last["role"] == "user":
        calls = [
            {"id": f"call_{city[0]}", "type": "function"}
            | {"function": {"name": "weather", "arguments": json.dumps({"city": city})}}
            for city in re.findall("Zürich|Oslo|Rome", last["content"])
        ]
        message |= {"content": None, "tool_calls": calls}
    choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
    return 200, head | {"choices": choices, "usage": USAGE}, {"Content-Type": "application/json"}


def talker(request):
    """It calls no tool, and gives as many choices as are asked for."""
    if request.body.get("stream"):
        return chat_server(request)
    is_long = request.body["messages"][-1]["content"] == "At length."
    texts = ["A " * 400 if is_long else "First.", "Second."][: request.body.get("n", 1)]
    choices = [
        {"index": at, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        for at, text in enumerate(texts)
    ]
    reply = {"id": "r", "model": "served-1", "created": 1, "choices": choices, "usage": USAGE}
    return 200, reply, {"Content-Type": "application/json"}


def run_agent(project, server, module, env, story="desk"):
    """Only `env` is passed on, so that no setting of this machine adds an exporter or a proxy."""
    file = project.root / "traces.jsonl"
    command = [sys.executable, "-P", AGENT, module, server.url, file, story]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return file.read_text()


@pytest.mark.parametrize("module", DIALECTS)
def test_each_dialect_gives_the_conversation_that_took_place(project, serve, module):
    written = run_agent(project, serve(chat_server), module, WITH_CONTENT)
    assert [key for key in DIALECTS.values() if key in written] == [DIALECTS[module]]
    project.evh('importer-check otel --query {"path":"traces.jsonl"}')
    found, said = capture(project, service="desk")
    first, second, failed, *streamed = found.values()
    assert "Left out 1 trace with no model call" in said

    assert (first.body, second.body) == ("Weather in Zürich and Oslo?", "And in Rome?")
    assert lines_of(first.outcome["transcript"]) == FIRST_TURN
    assert lines_of(second.outcome["transcript"]) == FIRST_TURN + SECOND_TURN
    answered = [one.get("tool_call_id") for one in first.outcome["transcript"][3:5]]
    assert answered == [one["id"] for one in first.outcome["transcript"][2]["tool_calls"]]
    for outcome in (first.outcome, second.outcome):
        facts = [outcome[key] for key in ("output", "tokens_in", "tokens_out", "model", "error")]
        assert facts == ["Sunny.", 200, 20, "served-1", None]
        assert outcome["latency_ms"] > 0

    assert (failed.body, failed.outcome["output"]) == ("Fail.", None)
    assert "overloaded" in failed.outcome["error"]
    assert failed.outcome["tokens_in"] is None

    if module == GEN_AI:  # It records nothing of a message that is sent in parts.
        assert (streamed, "Left out 1 trace with no content recorded" in said) == ([], True)
    else:
        (outcome,) = (record.outcome for record in streamed)
        assert lines_of(outcome["transcript"]) == ["user: Stream.", "assistant: In parts."]
        assert (outcome["tokens_in"], outcome["tokens_out"]) == (100, 10)


@pytest.mark.parametrize("module", DIALECTS)
def test_traces_without_content_are_counted(project, serve, module):
    assert "Zürich" not in run_agent(project, serve(chat_server), module, WITHOUT_CONTENT)
    found, said = capture(project)
    assert found == {}
    assert "Left out 4 traces with no content recorded" in said


def test_a_conversation_past_the_limit_on_attributes_is_not_taken_for_a_shorter_one(project, serve):
    env = {"OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT": "33"}
    run_agent(project, serve(chat_server), OPEN_INFERENCE, env)
    found, said = capture(project)
    transcripts = {record.body: record.outcome["transcript"] for record in found.values()}
    assert transcripts.get("And in Rome?") is None
    assert transcripts["Stream."] is not None
    assert "cut short" in said


@pytest.mark.parametrize("module", DIALECTS)
def test_of_several_choices_the_first_is_the_answer(project, serve, module):
    run_agent(project, serve(talker), module, WITH_CONTENT, "two_choices")
    (record,) = capture(project)[0].values()
    assert lines_of(record.outcome["transcript"]) == ["user: Q", "assistant: First."]
    assert record.outcome["output"] == "First."


def test_text_past_the_limit_on_length_is_not_taken_for_whole(project, serve):
    env = {"OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT": "512"}
    run_agent(project, serve(talker), OPEN_INFERENCE, env, "long_texts")
    found, said = capture(project)
    kept = [(r.body, r.outcome["output"], bool(r.outcome["transcript"])) for r in found.values()]
    assert kept == [("At length.", None, False), ("Q", "First.", False), ("Short.", "First.", True)]
    assert "Left out 1 trace whose messages are cut short" in said
    assert "Kept 2 traces without a transcript: some messages are cut short" in said


def test_a_decorated_functions_input_and_output_are_read_for_what_they_mean(project, serve):
    run_agent(project, serve(talker), OPEN_INFERENCE, {}, "decorated")
    records = list(capture(project)[0].values())
    assert [one.outcome["output"] for one in records] == ["First.", "First.", "In parts.", "Final."]
    assert records[0].body["question"] == "New?"
    earlier = [one["content"] for one in records[0].outcome["transcript"] if "in_history" in one]
    assert earlier == ["Then."]


def test_hiding_the_numbered_messages_text_adds_no_empty_turns(project, serve):
    env = {"OPENINFERENCE_HIDE_INPUT_TEXT": "true"}
    run_agent(project, serve(chat_server), OPEN_INFERENCE, env)
    first = next(iter(capture(project)[0].values()))
    assert lines_of(first.outcome["transcript"]) == FIRST_TURN
