import json
import re

import pytest

from evaluation_harness.errors import EvhError
from evaluation_harness.store.arms import ArmChat
from evaluation_harness.store.content import read_outputs
from evaluation_harness.store.conversations import count_given, to_request
from evaluation_harness.store.prompts import Prompts
from evaluation_harness.store.runs import list_runs
from evaluation_harness.store.transcripts import to_transcript
from support.servers import completion
from support.workspace import REPOSITORY


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def call(name, called="c1", arguments='{"id": 7}'):
    return {"id": called, "type": "function", "function": {"name": name, "arguments": arguments}}


TALK = [
    said("user", "Where is my parcel?"),
    said("assistant", "Let me look.", tool_calls=[call("find")]),
    said("tool", "Lost in Oslo", tool_call_id="c1"),
    said("user", "Then refund it."),
]
REFUND = said("assistant", None, tool_calls=[call("refund", "c2")])
PUBLIC = {"EVH_PUBLIC": "1"}
TOOLS = [{"type": "function", "function": {"name": "refund"}}]


@pytest.fixture
def server(serve):
    return serve(lambda _: {"choices": [{"message": REFUND, "finish_reason": "tool_calls"}]})


def set_up(project, server, inputs, **chat):
    project.write_jsonl("t.jsonl", [{"id": n, "x": one} for n, one in enumerate(inputs)])
    project.evh("dataset-create --dataset-id d --table t.jsonl --input x")
    project.goal(measures={"ok": {"type": "contains", "value": "look"}})
    chat = {"base_url": server.url, "model": "m", "messages": "input", **chat}
    project.write("data/arms/a.yaml", {"system": {"chat": chat}, "params": {"tools": TOOLS}})


def test_a_conversation_is_sent_and_a_reply_that_only_calls_tools_is_an_answer(project, server):
    set_up(project, server, [TALK], price_per_mtok={"input": 1, "output": 1})
    assert project.json("run --goal g --dry-run")["estimated_cost_usd"] > 0
    (arm,) = project.json("run --goal g")["arms"]
    assert server.requests[0].body == {"model": "m", "tools": TOOLS, "messages": TALK}
    (row,) = read_outputs(project.project, list_runs(project.project)[-1])
    assert (row["status"], row["output"], row["transcript"]) == ("OK", None, [*TALK, REFUND])
    assert arm["metrics"]["ok"]["estimate"] == 0, "an earlier turn's text is not the answer"


@pytest.mark.parametrize(
    ("given", "chat", "sent"),
    [
        (json.dumps(TALK), {}, TALK),
        ({"messages": TALK}, {}, TALK),
        ({"llm.input": {"turns": TALK}}, {"messages": "input.llm.input.turns"}, TALK),
        (json.dumps([*TALK, REFUND]), {"messages": "input[:-1]"}, TALK),
        ({"all": json.dumps([*TALK, REFUND])}, {"messages": "all[:-1]"}, TALK),
        (
            {"history": [said("system", "Theirs"), *TALK[:3]], "ask": "Now?", "shop": "Acme"},
            {"messages": "history", "system_prompt": "Be {shop}.", "prompt": "{ask}"},
            [said("system", "Be Acme."), said("system", "Theirs"), *TALK[:3], said("user", "Now?")],
        ),
        ({"h": None, "ask": "Hi"}, {"messages": "h", "prompt": "{ask}"}, [said("user", "Hi")]),
        (
            [*TALK, said("assistant", "I", prefix=True)],
            {},
            [*TALK, said("assistant", "I", prefix=True)],
        ),
    ],
)
def test_what_is_sent(project, server, given, chat, sent):
    set_up(project, server, [given], **chat)
    project.evh("run --goal g")
    assert [request.body["messages"] for request in server.requests] == [sent]


@pytest.mark.parametrize(
    ("second", "chat", "cause"),
    [
        ("Secret question", {}, "for 1 of 2 items. In the first, it is text but not JSON"),
        ([], {}, "no message to answer"),
        (["Secret question"], {}, "message 1 is not an object with a `role`"),
        ([{"role": "user", "contents": "Secret question"}], {}, "a user message has no `content`"),
        ([said("tool", "Secret question")], {}, "follows no call"),
        ([said("user", [{"type": "image", "source": {}}])], {}, "`image_url`"),
        ([*TALK, REFUND], {}, "[:-1]"),
        (TALK, {"messages": "history"}, "for 2 of 2 items. In the first, the input has nothing"),
        (TALK, {"prompt": "{input}"}, "would send again"),
        (TALK, {"system_prompt": "Answer {input}"}, "would send again"),
        (TALK, {"messages": "{input}"}, "with no braces"),
        (TALK, {"messages": TALK}, "write `messages: input`"),
    ],
)
def test_what_is_no_conversation_is_refused_before_any_call(project, server, second, chat, cause):
    set_up(project, server, [TALK, second], **chat)
    assert cause in project.refused("run --goal g")
    found = project.evh("validate", code=None, env=PUBLIC)
    assert cause in found.stdout + found.stderr
    assert "Secret" not in found.stdout + found.stderr
    assert server.requests == []


def test_an_input_s_own_tools_are_not_dropped_in_silence():
    prompts = Prompts(ArmChat(base_url="u", model="m", messages="input"))
    with pytest.raises(EvhError, match="`tools` beside the messages would not be sent"):
        prompts.check([{"messages": TALK, "tools": TOOLS}])


def test_a_judge_takes_no_messages(project, server):
    set_up(project, server, [TALK])
    chat = {"base_url": server.url, "model": "m", "messages": "input"}
    project.goal(measures={"ok": {"type": "judge", "rubric": "Is {output} kind?", "chat": chat}})
    assert "messages" in project.refused("run --goal g")
    assert server.requests == []


def test_another_path_makes_the_run_stale(project, serve):
    server = serve(lambda _: completion("Fine"))
    both = {"a": TALK, "b": TALK[:1]}
    for path in ("a", "a", "b"):
        set_up(project, server, [both], messages=path)
        project.evh("run --goal g")
    assert [request.body["messages"] for request in server.requests] == [TALK, TALK[:1]]


ASKED = said("user", "Find both.")
BOTH = [
    ASKED,
    said("assistant", None, tool_calls=[call("a", "call00001"), call("b", "call00002")]),
    said("tool", '{"at": 1}', tool_call_id="call00001"),
    said("tool", '{"at": 2}', tool_call_id="call00002"),
]
NUMBERED = [("a", "call00001", 1), ("b", "call00002", 2)]
FORMS = {
    "Anthropic": [
        said("user", "Find both."),
        said(
            "assistant",
            [{"type": "thinking", "thinking": "Hm", "signature": "s"}]
            + [
                {"type": "tool_use", "id": i, "name": n, "input": {"id": 7}} for n, i, _ in NUMBERED
            ],
        ),
        said(
            "user",
            [
                {"type": "tool_result", "tool_use_id": i, "content": {"at": at}, "is_error": False}
                for _, i, at in NUMBERED
            ],
        ),
    ],
    "Gemini": [
        {"role": "user", "parts": [{"text": "Find both."}]},
        {
            "role": "model",
            "parts": [{"functionCall": {"name": n, "args": {"id": 7}}} for n in "ab"],
        },
        {
            "role": "user",
            "parts": [
                {"functionResponse": {"name": n, "response": {"at": at}}} for n, _, at in NUMBERED
            ],
        },
    ],
    "Responses": [
        said("user", "Find both."),
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]},
        *(
            {"type": "function_call", "call_id": i, "name": n, "arguments": '{"id": 7}'}
            for n, i, _ in NUMBERED
        ),
        *(
            {"type": "function_call_output", "call_id": i, "output": {"at": at}}
            for _, i, at in NUMBERED
        ),
    ],
    "Parquet": [{"tool_calls": None, "tool_call_id": None, "ip": "x"} | one for one in BOTH],
}


@pytest.mark.parametrize("form", FORMS)
def test_other_forms_are_sent_in_that_of_openai_and_still_known_in_a_transcript(form):
    sent = to_request(FORMS[form])
    assert sent[0] in (ASKED, said("user", [{"type": "text", "text": "Find both."}]))
    assert [{k: v for k, v in one.items() if k != "name"} for one in sent[1:]] == BOTH[1:]
    assert count_given(to_transcript([said("system", "Mine"), *sent, REFUND]), FORMS[form]) == 5


def test_an_image_is_sent_without_the_nulls_that_parquet_adds():
    image = {"type": "image_url", "image_url": {"url": "data:,"}}
    padded = {**image, "text": None, "image_url": {"url": "data:,", "detail": None}}
    assert to_request([said("user", [padded])]) == [said("user", [image])]


@pytest.mark.parametrize(
    ("item_input", "n_given"),
    [
        (TALK, 4),
        (json.dumps({"state": {"history": TALK[:3]}, "examples": [ASKED]}), 3),
        ("Where is my parcel?", 0),
        ([ASKED, *TALK[1:]], 0),
        ([*TALK, REFUND], 0),
        ({"choices": ["a", "b"], "none": []}, 0),
    ],
)
def test_the_messages_that_came_with_the_input_are_counted(item_input, n_given):
    assert count_given([*TALK, REFUND], item_input) == n_given


@pytest.mark.parametrize(
    ("egress", "shown"),
    [
        (["raw_inputs", "raw_outputs", "artifacts"], TALK),
        (["raw_outputs", "artifacts", "system_config"], None),
    ],
)
def test_the_conversation_is_published_as_input_and_the_prompts_as_settings(
    project, server, egress, shown
):
    prompts = {"system_prompt": "House rule", "prompt": "House question"}
    set_up(project, server, [TALK], **prompts)
    project.write("data/project.yaml", {"title": "T", "egress": egress})
    project.evh("run --goal g")
    public = project.evh("inspect --goal g --item 0 --json", env=PUBLIC).stdout
    if shown is None:
        assert not any(one["content"] in public for one in TALK)
        return
    assert "House" not in public
    withheld = [{"role": role, "withheld": "system_config"} for role in ("system", "user")]
    (answer,) = json.loads(public)["items"][0]["answers"]
    assert answer["transcript"] == [withheld[0], *shown, withheld[1], REFUND]


def test_tool_calls_grades_the_reply_and_not_the_calls_that_were_sent(project, server):
    labels = {"own": ["refund"], "sent too": ["find", "refund"]}
    rows = [{"id": name, "x": TALK, "calls": calls} for name, calls in labels.items()]
    set_up(project, server, [TALK])
    project.write_jsonl("t.jsonl", rows)
    project.evh("dataset-create --dataset-id e --table t.jsonl --input x --label calls")
    project.goal(dataset="e", measures={"ok": {"type": "tool_calls"}})
    project.evh("run --goal g")
    scores = {item: answer["scores"]["ok"] for item, answer in project.outputs().items()}
    assert scores == {"own": 1, "sent too": 0}


def test_the_agents_loop_in_the_manual(project, serve):
    def model(request):
        last, reply = request.body["messages"][-1], completion(None)
        asks = said("assistant", None, tool_calls=[call("order")])
        message = said("assistant", last["content"]) if last["role"] == "tool" else asks
        return reply | {"choices": [{"message": message, "finish_reason": "stop", "index": 0}]}

    section = (
        (REPOSITORY / "docs/reference/arms.md").read_text().partition("### An agent's loop")[2]
    )
    project.arm(
        "a", re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], params={"model": "m"}
    )
    project.write("shop.py", "FUNCTIONS, TOOLS = {'order': lambda id: id * 6}, []")
    project.create("d", [{"id": "i", "text": "Where is it?", "label": "42"}])
    project.goal()
    env = {"OPENAI_BASE_URL": serve(model).url, "OPENAI_API_KEY": "none"}
    project.process.evh("run", "--goal", "g", env=env)
    answer = project.outputs()["i"]
    assert (answer["scores"]["ok"], answer["usage"]["tool_call_count"]) == (1, 1)


def test_only_the_reply_is_counted_and_a_legacy_function_call_is_one(project, serve):
    message = said("assistant", None, function_call=call("refund")["function"])
    set_up(project, serve(lambda _: {"choices": [{"message": message}]}), [TALK])
    measures = {"ok": {"type": "tool_calls", "forbidden": ["refund"]}}
    project.goal(measures=measures, decide={"primary": "ok", "tie_break": ["tool_call_count"]})
    project.evh("run --goal g")
    answer = project.outputs()["0"]
    assert answer["rationales"]["ok"] == "Forbidden: `refund`."
    assert (answer["usage"]["turns"], answer["usage"]["tool_call_count"]) == (1, 1)
    assert project.standings()["a"]["usage"]["tool_call_count"]["estimate"] == 1
