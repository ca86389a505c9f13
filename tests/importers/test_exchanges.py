"""Traces that hold more than one exchange: side calls, later turns, sub-agents and retries."""

import pytest

from evaluation_harness.store.transcripts import without_history
from support.traces import calling, capture, chat, export, lines_of, result, span, text, tool

ROOT = span(99, at=(0, 50))
Q, A = text("user", "Q"), text("assistant", "A")
OWN_ENDS = {"openinference.span.kind": "CHAIN", "input.value": "Q", "output.value": "A"}
UNRELATED, FAILED, TURNS = (
    "unrelated conversations",
    "an unrelated one followed",
    "follows an answer",
)


@pytest.fixture
def read(project):
    def facts_of(*spans, **query):
        project.write_jsonl("traces.jsonl", [export(*spans)])
        found, said = capture(project, **query)
        (record,) = found.values()
        transcript = record.outcome["transcript"] or []
        return record.outcome | {
            "exchange": (record.body, record.outcome["output"], record.outcome["error"]),
            "doubts": [doubt for doubt in (UNRELATED, FAILED, TURNS) if doubt in said],
            "lines": lines_of(transcript),
            "own calls": [
                call["function"]["name"]
                for message in without_history(transcript)
                for call in message.get("tool_calls", ())
            ],
        }

    return facts_of


def ask(number, prompt="Q", reply="A", parent=99, **more):
    return span(number, parent, chat(prompt, reply), **more)


def aside(number, parent=99, prompt=(Q,), reply="Title", **more):
    said = chat([text("system", "Write a title."), *prompt], reply)
    return span(number, parent, said | {"gen_ai.request.model": "small"}, name="title", **more)


@pytest.mark.parametrize("kind", ["GUARDRAIL", "EVALUATOR"])
@pytest.mark.parametrize("at", [1, 7])
def test_a_marked_span_gives_only_its_tokens(read, kind, at):
    marked = {"openinference.span.kind": kind, "input.value": "In", "output.value": "Passed"}
    inside = [aside(at + 1, at), span(at + 2, at, tool("lookup"))]
    facts = read(ROOT, ask(5), span(at, 99, marked), *inside)
    assert (facts["exchange"], facts["doubts"]) == (("Q", "A", None), [])
    assert facts["lines"] == ["user: Q", "assistant: A"]
    assert (facts["model"], facts["tokens_in"]) == ("m", 200)


def test_a_request_that_a_guardrail_blocked_needs_an_input_of_its_own(project, read):
    guard = [span(1, 99, {"openinference.span.kind": "GUARDRAIL"}), aside(2, 1)]
    facts = read(span(99, None, OWN_ENDS), *guard)
    assert (facts["exchange"], facts["model"], facts["tokens_in"]) == (("Q", "A", None), None, 100)
    project.write_jsonl("traces.jsonl", [export(ROOT, *guard)])
    found, said = capture(project)
    assert (found, "whose only model calls are side calls" in said) == ({}, True)


SIDE_CALLS = {
    "beside": ([ask(1, at=(1, 9)), aside(2)], "A", None, UNRELATED),
    "beside, from before": (
        [ask(1, at=(2.1, 9)), aside(2, prompt=[text("user", "T")])],
        "A",
        None,
        UNRELATED,
    ),
    "beside, and failed": (
        [ask(1, at=(1, 9)), aside(2, reply=None, error="429")],
        "A",
        None,
        UNRELATED,
    ),
    "after a failure": ([ask(1, reply=None, error="500"), aside(2)], None, "500", FAILED),
    "after the answer": ([ask(1), aside(2, prompt=[Q, A])], "Title", None, UNRELATED),
}


@pytest.mark.parametrize("case", SIDE_CALLS)
def test_an_unmarked_side_call_is_reported(read, case):
    spans, output, error, doubt = SIDE_CALLS[case]
    facts = read(ROOT, *spans)
    assert (facts["exchange"], facts["doubts"]) == (("Q", output, error), [doubt])


@pytest.mark.parametrize(
    "query", [{"side_span": "title"}, {"side_model": ["small"]}, {"side_prompt": "Write a"}]
)
def test_the_query_names_side_calls(read, query):
    facts = read(ROOT, aside(1, reply=None, error="429"), ask(2), aside(3), **query)
    assert (facts["exchange"], facts["doubts"]) == (("Q", "A", None), [])
    assert (facts["lines"], facts["tokens_in"]) == (["user: Q", "assistant: A"], 300)


@pytest.mark.parametrize(
    ("root", "query", "doubts"),
    [
        (ROOT, {}, [UNRELATED]),
        (ROOT, {"question": "first"}, []),
        (span(99, None, OWN_ENDS), {}, []),
    ],
)
def test_a_pipeline_gives_its_first_question_and_its_last_answer(read, root, query, doubts):
    facts = read(root, ask(1, "Q", "Better Q"), ask(2, "Context. Better Q"), **query)
    assert (facts["exchange"], facts["doubts"]) == (("Q", "A", None), doubts)


def test_an_agents_loop_with_a_retry_and_a_handoff_is_in_no_doubt(read):
    sent = [Q, calling("find", "c1"), result("c1", "R")]
    calls = [ask(1, reply=None, error="429"), ask(2, "Q", sent[1:2])]
    facts = read(ROOT, *calls, ask(3, sent, None, error="500"), aside(4, 99, sent, "A"))
    assert (facts["exchange"], facts["doubts"]) == (("Q", "A", None), [])


@pytest.mark.parametrize(
    ("query", "body", "doubts"),
    [({}, "Q2", [TURNS]), ({"question": "last"}, "Q2", []), ({"question": "first"}, "Q", [])],
)
def test_a_session_gives_its_last_turn(read, query, body, doubts):
    facts = read(ROOT, ask(1), ask(2, [Q, A, text("user", "Q2")], "A2"), **query)
    assert (facts["exchange"], facts["doubts"]) == ((body, "A2", None), doubts)


def test_only_the_query_turns_a_call_made_in_the_trace_into_history(read):
    sent = [Q, calling("wipe", "c1"), result("c1", "R"), A, Q]
    spans = [ROOT, ask(1, "Q", sent[1:2]), span(2, 99, tool("wipe", "c1"))]
    spans += [ask(3, sent[:3]), ask(4, sent, "A2")]
    facts = read(*spans)
    assert (facts["own calls"], facts["doubts"]) == (["wipe"], [TURNS])
    assert read(*spans, question="last")["own calls"] == []


def test_a_prompts_history_is_marked_though_a_router_came_first(read):
    sent = [Q, calling("wipe", "c1"), result("c1", "R"), A, Q]
    router = ask(1, "Route: Q", [calling("route", "c0")])
    facts = read(span(99, None, OWN_ENDS), router, ask(2, sent, [calling("find", "c2")]))
    assert facts["own calls"] == ["route", "find"]
    assert "assistant: wipe{}" in facts["lines"]


@pytest.mark.parametrize("inner_id", ["c1", "c2"])
@pytest.mark.parametrize("recorded", ["span", "messages", "both"])
def test_a_sub_agents_call_is_in_the_transcript_once(read, recorded, inner_id):
    outer = [Q, calling("helper", "c1"), result("c1", "Done")]
    inner = [text("user", "Task"), calling("wipe", inner_id), result(inner_id, "Wiped")]
    spans = [ROOT, ask(1, "Q", outer[1:2]), span(2, 99, tool("helper", "c1"), at=(2, 8))]
    if recorded != "messages":
        spans += [span(4, 2, tool("wipe", inner_id, None, "Wiped")), span(5, 4, tool("wipe"))]
    if recorded != "span":
        spans += [ask(3, inner[:1], inner[1:2], 2), ask(6, inner, "Done", 2)]
    facts = read(*spans, ask(9, outer))
    calls = ["assistant: helper{}", "assistant: wipe{}", "tool: Wiped", "tool: Done"]
    assert facts["lines"] == ["user: Q", *calls, "assistant: A"]
    assert (facts["exchange"], facts["doubts"]) == (("Q", "A", None), [])
    ids = [message["tool_call_id"] for message in facts["transcript"][3:5]]
    assert ids[0] == facts["transcript"][2]["tool_calls"][0]["id"] != ids[1]


def test_parallel_agents_have_each_result_once(read):
    spans = [ROOT]
    for n, name in enumerate("xy"):
        sent = [text("system", name), Q, calling("find", name), result(name, f"R{name}")]
        ran = span(3 + n, 99, tool("find", name, None, f"R{name}"))
        spans += [ask(1 + n, sent[:2], sent[2:3]), ran, ask(5 + n, sent, name)]
    assert [line for line in read(*spans)["lines"] if "tool" in line] == ["tool: Rx", "tool: Ry"]


@pytest.mark.parametrize("is_sent_back", [True, False])
def test_a_tool_that_was_tried_again_is_one_call(read, is_sent_back):
    sent = [Q, calling("pay", "c1"), result("c1", "Paid")]
    tries = [
        span(2, 99, tool("pay"), error="timeout"),
        span(3, 99, tool("pay", None, None, "Paid")),
    ]
    facts = read(ROOT, ask(1, "Q", sent[1:2]), *tries, ask(4, sent if is_sent_back else None))
    assert facts["lines"] == ["user: Q", "assistant: pay{}", "tool: Paid", "assistant: A"]


def test_a_tool_that_succeeded_twice_or_was_asked_for_twice_is_two_calls(read):
    again = span(3, 99, tool("pay"))
    assert read(ROOT, span(1, 99, tool("pay")), again, ask(4))["own calls"] == ["pay", "pay"]
    failed = span(1, 99, tool("pay"), error="timeout")
    assert read(ROOT, failed, ask(2, "Q", None), again, ask(4))["own calls"] == ["pay", "pay"]


@pytest.mark.parametrize(
    ("more", "tokens"), [({"object": "response", "output": []}, 100), ({}, 200)]
)
def test_twins_are_found_by_the_id_inside_a_whole_response(read, more, tokens):
    outer = span(1, 99, chat() | {"gen_ai.response.id": "r1"}, at=(1, 4))
    inner = span(2, 99, chat() | {"output.value": {"id": "r1", **more}})
    assert read(ROOT, outer, inner)["tokens_in"] == tokens


def test_a_numbered_refusal_is_the_output(read):
    said = {"gen_ai.prompt.0.content": "Q", "gen_ai.completion.0.refusal": "No."}
    assert read(span(1, None, said))["exchange"] == ("Q", "No.", None)


@pytest.mark.parametrize(
    ("others", "gave", "calls"),
    [
        ([], "done", ["refund_order"]),
        ([], "logged", ["refund_order", "refund"]),
        (["refund_order"], "done", ["refund_order", "refund"]),
    ],
)
def test_a_tools_function_may_have_another_name_than_the_model_calls(read, others, gave, calls):
    asks = calling("refund_order", "c", order=7)
    spans = [
        span(3 + at, 99, tool(name, None, {"order": 7}, "done")) for at, name in enumerate(others)
    ]
    facts = read(
        ROOT,
        ask(1, reply=[asks]),
        span(2, 99, tool("refund", None, {"order": 7}, gave)),
        *spans,
        ask(5, [Q, asks, result("c", "done")]),
    )
    assert facts["own calls"] == calls


def test_a_reply_that_the_application_began_is_no_earlier_turn(read):
    begun = [{"role": "user", "content": "Q m"}, {"role": "assistant", "content": "{"}]
    own = {"openinference.span.kind": "CHAIN", "input.value": {"model": "m", "messages": begun}}
    facts = read(span(99, None, own, at=(0, 50)), ask(1, begun))
    assert facts["exchange"] == ("Q m", "A", None)


def test_a_name_for_side_calls_that_nothing_has_is_reported(project):
    project.write_jsonl("traces.jsonl", [export(ROOT, ask(1), aside(2))])
    keys = {"side_model": ["small", "smal"], "side_span": "title", "side_prompt": "Write a"}
    said = capture(project, **keys)[1]
    assert said.count("No trace that was read has") == 1
    assert "`smal`, which `side_model` names" in said
    said = capture(project, side_prompt=["Write a", "Private words"])[1]
    assert "opening number 2, which `side_prompt` names" in said
    assert "Private words" not in said


@pytest.mark.parametrize("setting", ["Be brief.", "other"])
def test_an_input_that_holds_the_system_prompt_is_reported(project, setting):
    own = {"openinference.span.kind": "CHAIN", "input.value": {"q": "Q", "setting": setting}}
    spans = span(99, None, own, at=(0, 50)), ask(1, [text("system", "Be brief."), Q])
    project.write_jsonl("traces.jsonl", [export(*spans)])
    assert ("holds a system prompt" in capture(project)[1]) == (setting == "Be brief.")
