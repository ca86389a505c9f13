"""From a tree of spans to a question, a transcript, usage and an error."""

import json

import pytest

from support.traces import calling, capture, chat, export, lines_of, result, span, text, tool

ROOT = span(99, at=(0, 50))
Q, FIND, FOUND = text("user", "Q"), calling("find", "c1", q=1), result("c1", "R")
TOOL_TURN = ["user: Q", 'assistant: find{"q": 1}', "tool: R", "assistant: A"]


@pytest.fixture
def read(project):
    def record_of(*spans, **query):
        project.write_jsonl("traces.jsonl", [export(*spans)])
        found, record_of.said = capture(project, **query)
        (record,) = found.values()
        return record

    return record_of


def agent(prompt=None, reply=None, usage=None):
    return span(99, None, chat(prompt, reply, usage, "invoke_agent"), at=(0, 50))


def call(number, parent=99, usage=(100, 10), **more):
    return span(number, parent, chat(usage=usage), **more)


def twin(number, at):
    return span(number, 99, chat() | {"gen_ai.response.id": "r1"}, at=at)


USAGES = {
    "equal calls": ([ROOT, call(1), call(2)], 200),
    "layers": ([ROOT, call(1), span(2, 1), call(3, 2)], 100),
    "an agent's total": ([agent(usage=(200, 20)), call(1), call(2)], 200),
    "an agent's last call": ([agent(usage=(100, 10)), call(1), call(2)], 200),
    "only the agent's": ([agent(usage=(300, 30)), call(1, usage=None), call(2)], 300),
    "only the outer layer's": ([ROOT, call(1), call(2, 1, usage=None)], 100),
    "an agent alone": ([agent("Q", "A", (70, 7))], 70),
    "a call in a tool": ([ROOT, call(1), span(2, 1, tool("ask")), call(3, 2)], 200),
    "two libraries side by side": ([ROOT, twin(1, (1, 4)), twin(2, (2, 3))], 100),
    "a server that repeats an id": ([ROOT, twin(1, (1, 2)), twin(2, (3, 4))], 200),
    "a retry": ([ROOT, span(1, 99, chat(reply=None, usage=None), error="429"), call(2)], 100),
    "an embedding": ([ROOT, span(1, 99, chat(operation="embeddings")), call(2)], 100),
    "zero": ([ROOT, call(1, usage=(0, 0))], 0),
    "none": ([ROOT, call(1, usage=None)], None),
    "one call's is absent": ([ROOT, call(1), call(2, usage=None)], None),
    "a span that is its own parent": ([call(1, 1)], 100),
}


@pytest.mark.parametrize("case", USAGES)
def test_usage_is_counted_once(read, case):
    spans, tokens_in = USAGES[case]
    outcome = read(*spans).outcome
    assert (outcome["tokens_in"], outcome["tokens_out"]) == (
        tokens_in,
        tokens_in and tokens_in / 10,
    )


RAN = span(2, 99, tool("find", "c1", {"q": 1}, "R"))
ASKS = span(1, 99, chat("Q", [FIND]))
CHAIN = {"openinference.span.kind": "CHAIN", "input.value": "Q", "output.value": "A"}
ONE_TOOL_TURN = {
    "the history is sent again": [ROOT, ASKS, RAN, span(3, 99, chat([Q, FIND, FOUND]))],
    "the server keeps the history": [ROOT, ASKS, span(3, 99, chat([FOUND]))],
    "the root has both ends": [agent("Q", "A"), ASKS, span(3, 99, chat([Q, FIND, FOUND]))],
    "only the root has messages": [agent("Q", "A"), span(1, 99, chat(None, None)), RAN],
    "the root has all": [agent("Q", [FIND, FOUND, text("assistant", "A")]), RAN],
    "only replies are recorded": [
        agent("Q"),
        span(1, 99, chat(None, [FIND])),
        span(2, 99, tool("find", None, None, "R")),
        span(3, 99, chat(None)),
    ],
    "a chain has both ends": [
        span(99, None, CHAIN, at=(0, 50)),
        span(1, 99, chat(None, None)),
        RAN,
    ],
    "a tool asks a model": [
        *(ROOT, ASKS, RAN, span(3, 2, chat("Inner", "Aside"))),
        span(4, 99, chat([Q, FIND, FOUND])),
    ],
    "the application ran the tool": [ROOT, RAN, span(3, 99, chat())],
}


@pytest.mark.parametrize("case", ONE_TOOL_TURN)
def test_a_tool_turn_is_in_the_transcript_once(read, case):
    record = read(*ONE_TOOL_TURN[case])
    transcript = record.outcome["transcript"]
    assert lines_of(transcript) == TOOL_TURN
    assert transcript[1]["tool_calls"][0]["id"] == transcript[2]["tool_call_id"] == "c1"
    assert (record.body, record.outcome["output"]) == ("Q", "A")


def test_the_same_call_made_twice_is_there_twice(read):
    prompts = [[Q], [Q, FIND, FOUND], [Q, FIND, FOUND, FIND, FOUND]]
    calls = [span(n, 99, chat(one, [FIND] if n < 3 else "A")) for n, one in enumerate(prompts, 1)]
    transcript = read(ROOT, *calls).outcome["transcript"]
    assert lines_of(transcript) == [*TOOL_TURN[:3], *TOOL_TURN[1:]]


def test_a_handoff_adds_its_instructions_and_repeats_nothing(read):
    first = span(1, 99, chat([text("system", "Triage"), Q], [FIND]))
    second = span(2, 99, chat([Q, FIND, FOUND]) | {"gen_ai.system_instructions": "Bill"})
    lines = lines_of(read(ROOT, first, second).outcome["transcript"])
    assert lines == ["system: Triage", *TOOL_TURN[:2], "system: Bill", *TOOL_TURN[2:]]


def test_the_applications_input_and_output_come_before_a_prompts(read):
    prompt = span(1, 99, chat("Context: … Question: Q", "Raw"))
    record = read(span(99, None, CHAIN | {"output.value": '{"a": 1}'}), prompt)
    assert (record.body, record.outcome["output"]) == ("Q", {"a": 1})
    decorated = {"traceloop.span.kind": "workflow", "traceloop.entity.output": '"A"'}
    decorated["traceloop.entity.input"] = {"args": [], "kwargs": {"question": "Q"}}
    record = read(span(99, None, decorated), prompt)
    assert (record.body, record.outcome["output"]) == ("Q", "A")


def test_a_conversations_body_is_its_last_question_and_never_has_instructions(read):
    earlier = [text("system", "S"), text("user", "Hi"), text("assistant", "Hello")]
    only = span(1, None, chat([*earlier, Q], [FIND]))
    record = read(only)
    assert (record.body, record.outcome["output"]) == ("Q", None)
    assert "In 1 trace the user continues a conversation" in read.said
    assert lines_of(read(only, history=True).body) == ["user: Hi", "assistant: Hello", "user: Q"]


def test_numbered_messages_are_in_the_order_of_their_numbers(read):
    roles = ["user", "assistant"] * 6
    said = {f"gen_ai.prompt.{n}.role": role for n, role in enumerate(roles[:11])}
    said |= {f"gen_ai.prompt.{n}.content": str(n) for n in range(11)}
    said |= {"gen_ai.completion.0.content": "11", "gen_ai.usage.prompt_tokens": "7"}
    outcome = read(span(1, None, dict(sorted(said.items())))).outcome
    assert lines_of(outcome["transcript"]) == [f"{role}: {n}" for n, role in enumerate(roles)]
    assert (outcome["tokens_in"], outcome["tokens_out"]) == (7, None)


def test_open_inference_may_have_only_the_request_and_the_response(read):
    said = {
        "openinference.span.kind": "LLM",
        "input.value": {"model": "m", "messages": [{"role": "user", "content": "Q"}]},
        "output.value": {"choices": [{"message": {"content": '{"role": "admin"}'}}]},
    }
    record = read(span(1, None, said))
    assert (record.body, record.outcome["output"]) == ("Q", '{"role": "admin"}')


def test_a_transcript_with_a_part_cut_off_is_left_out_whole(read):
    cut = chat() | {"gen_ai.input.messages": json.dumps([Q, FIND, FOUND])[:90]}
    outcome = read(ROOT, ASKS, span(3, 99, cut)).outcome
    assert (outcome["transcript"], outcome["output"]) == (None, "A")
    assert "1 trace without a transcript" in read.said


FAILS = span(3, 99, chat(reply=None, usage=None), error="overloaded")
ERRORS = {
    "the last call": ([ROOT, call(1), FAILS], "overloaded"),
    "the root": ([span(99, error="timeout"), call(1)], "timeout"),
    "a root with no message": ([span(99, error=""), FAILS], "overloaded"),
    "no message at all": ([span(99, error=""), call(1)], "it failed, with no message"),
    "a tool that ends the trace": ([ROOT, ASKS, span(2, 99, tool("find"), error="down")], "down"),
    "a call that was retried": ([ROOT, FAILS, call(4)], None),
    "a tool that was answered for": (
        [ROOT, span(2, 99, tool("find"), error="down"), call(4)],
        None,
    ),
    "a fallback": ([span(99, None, CHAIN), FAILS], None),
    "a bystander": ([ROOT, call(1), span(2, 77, error="404")], None),
}


@pytest.mark.parametrize("case", ERRORS)
def test_an_error_is_one_that_the_trace_did_not_recover_from(read, case):
    spans, error = ERRORS[case]
    assert read(*spans).outcome["error"] == error
