"""A transcript, from the arm that gives it to the measure that reads it."""

import json

import pytest

from evaluation_harness.store.content import read_outputs
from evaluation_harness.store.run_writing import write_finished_run
from evaluation_harness.store.runs import list_runs
from evaluation_harness.views.sources.opening import open_facts
from support.cluster import dask_cluster, wait_until
from support.servers import completion

AGENT = """
    import os, time
    from evaluation_harness import Result

    def messages(text):
        yield {"role": "user", "content": text}
        call = {"id": "c", "function": {"name": "find", "arguments": {"q": text}}}
        yield {"role": "assistant", "tool_calls": [call]}
        yield {"role": "tool", "tool_call_id": "c", "content": "found"}
        yield {"role": "assistant", "content": text}

    def answer(text):
        with open("calls.log", "a") as log:
            print(text, file=log)
        if text == os.environ.get("HANGS"):
            time.sleep(60)
        if text == os.environ.get("FAILS"):
            raise ValueError(text)
        return Result(transcript=messages(text), cost_usd=0.5)
"""
MEASURE = """
    from evaluation_harness import Score

    def searched(case):
        if case.transcript is None:
            return Score(False, reason="no transcript")
        called = case.transcript.pop(1)["tool_calls"][0]["function"]
        return Score(case.input in called["arguments"], reason=f"called {called['name']}")
"""
SEARCHED = {"type": "python", "function": "measures.py:searched"}


def said(text):
    call = {"name": "find", "arguments": json.dumps({"q": text})}
    calls = [{"id": "c", "type": "function", "function": call}]
    return [
        {"role": "user", "content": text},
        {"role": "assistant", "content": None, "tool_calls": calls},
        {"role": "tool", "tool_call_id": "c", "content": "found"},
        {"role": "assistant", "content": text},
    ]


def latest(project):
    return list_runs(project.project)[-1]


def rows(project):
    return read_outputs(project.project, latest(project))


def transcripts(project):
    return [row.get("transcript") for row in rows(project)]


@pytest.fixture
def agent(project):
    project.echo_items(3)
    project.arm("a", AGENT, concurrency=1)
    project.write("measures.py", MEASURE)
    return project


def test_the_last_assistant_text_is_the_output_and_measures_read_the_rest(agent):
    agent.evh("run --goal g")
    assert transcripts(agent) == [said("t0"), said("t1"), said("t2")]
    agent.calls()
    measures = {"ok": {"type": "exact_match"}, "one": SEARCHED, "two": SEARCHED}
    agent.goal(measures=measures, decide={"primary": "ok"})
    agent.evh("rescore --goal g")
    answer = agent.outputs()["i1"]
    assert (answer["output"], agent.calls()) == ("t1", [])
    assert [answer["scores"][name] for name in ("ok", "one", "two")] == [1, 1, 1]
    assert answer["rationales"] == {"one": "called find", "two": "called find"}
    usage = open_facts(agent.project, public=True).outputs(latest(agent).run).usage
    assert (usage["turns"], usage["tool_call_count"]) == ([2, 2, 2], [1, 1, 1])
    assert usage.keys() == {"cost_usd", "latency_ms", "turns", "tool_call_count"}
    agent.evh("validate")


def test_only_a_run_with_transcripts_is_in_the_newer_format(agent):
    agent.evh("run --goal g")
    assert latest(agent).format == 3
    agent.arm("a", "def answer(text): return text")
    agent.goal(measures={"ok": SEARCHED})
    agent.evh("run --goal g")
    assert latest(agent).format == 2
    assert agent.outputs()["i0"]["rationales"] == {"ok": "no transcript"}


def test_validate_finds_a_transcript_that_is_not_in_the_stored_form(agent):
    agent.evh("run --goal g")
    first, second, third = rows(agent)
    second["transcript"] = [{"from": "human", "value": "hello"}]
    write_finished_run(agent.project, latest(agent), "DECIDED", [first, second, third])
    told = agent.evh("validate", code=1)
    assert "the transcript on line 2 is not in the stored form" in told.stdout + told.stderr


def test_transcripts_outlast_a_kill_a_retry_and_reuse_on_another_dataset(agent):
    log = agent.root / "calls.log"
    with agent.process.start("run", "--goal", "g", env={"HANGS": "t1"}) as process:
        wait_until(lambda: log.exists() and "t1" in log.read_text())
        process.kill()
    agent.calls()
    agent.evh("run --goal g", env={"FAILS": "t2"})
    assert (agent.calls(), transcripts(agent)) == (["t1", "t2"], [said("t0"), said("t1"), None])
    agent.evh("run --goal g")
    agent.evh("dataset-split d --test 0.5 --seed 1")
    agent.goal(dataset="d_test")
    agent.evh("run --goal g")
    assert agent.calls() == ["t2"]
    assert transcripts(agent) == [said(row["output"]) for row in rows(agent)] != []
    agent.evh("validate")


def test_transcripts_come_back_from_a_cluster(agent, tmp_path):
    with dask_cluster(tmp_path / "cluster", workers=1) as cluster:
        agent.process.evh("run", "--goal", "g", "--scheduler", cluster.address)
    assert transcripts(agent) == [said("t0"), said("t1"), said("t2")]


def test_a_bad_transcript_loses_nothing_that_was_paid_for(agent):
    code = """
        from evaluation_harness import Result

        def answer(text):
            messages = [{"role": "user", "content": "hello"}, {"content": "zqsecret"}]
            messages += [object()] * (text == "t1")
            return Result(None if text == "t2" else text, transcript=messages, cost_usd=0.5)
    """
    agent.arm("a", code)
    measures = {"ok": {"type": "exact_match"}, "searched": SEARCHED}
    agent.goal(measures=measures, decide={"primary": "ok"})
    told = agent.evh("run --goal g").stderr
    warning = "2 answers came with a transcript that cannot be read (message 2 has no `role`)"
    assert warning in told
    assert warning in "".join(agent.json("validate")["notes"])
    kept, unstorable, failed = rows(agent)
    assert (kept["output"], unstorable["output"]) == ("t0", "t1")
    assert kept["bad_transcript"]["given"][1] == {"content": "zqsecret"}
    assert (failed["error_kind"], failed["cost_usd"]) == ("bad transcript", 0.5)
    answer = agent.outputs()["i0"]
    assert "message 2 has no `role`" in answer["error_detail"]
    assert "transcript that cannot be read" in answer["scorer_errors"]["searched"]
    assert answer["scores"]["ok"] == 1
    agent.evh("catalog --private")
    assert not any(b"zqsecret" in data for data in agent.files(".evh/private").values())


def test_bad_transcripts_are_counted_by_cause_with_an_example_of_each(agent):
    code = """
        from evaluation_harness import Result

        def answer(text):
            given = {"t0": [{}], "t1": "prose", "t2": [("user", "hello"), {}]}
            return Result(text, transcript=given[text])
    """
    agent.arm("a", code, concurrency=1)
    agent.goal(measures={"searched": SEARCHED})
    told = agent.evh("run --goal g").stderr
    notes = "\n".join(agent.json("validate")["notes"])
    causes = [
        ("2 answers", "a message has no `role`"),
        ("1 answer", "it is text but not JSON, at character 1"),
    ]
    for at, (answers, cause) in enumerate(causes):
        said = f"{answers} came with a transcript that cannot be read ({cause}), such as "
        assert f"{said}item i{at}\n" in told
        assert f"{said}line {at + 1} of its outputs.jsonl." in notes
    assert "the arm gave a transcript that cannot be read, such as item i0\n" in told


def test_an_answer_whose_transcript_has_a_blemish_is_scored(agent):
    agent.arm("a", AGENT.replace('"found"', '[float("nan"), "\\ud83d"]'))
    agent.evh("run --goal g")
    assert [row["output"] for row in rows(agent)] == ["t0", "t1", "t2"]
    assert transcripts(agent)[0][2]["content"] == '[null, "?"]'
    agent.evh("validate")


@pytest.mark.parametrize(("paths", "output"), [({}, "t0"), ({"output_path": "label"}, "yes")])
def test_an_http_arm_names_where_its_transcript_is(project, serve, paths, output):
    project.echo_items(3)
    replies = {
        "t0": {"label": "yes", "debug": {"log": said("t0")}},
        "t1": {"label": "yes"},
        "t2": {"label": "yes", "debug": {"log": said("sk-a-long-and-secret-key")[:1]}},
    }
    server = serve(lambda request: replies[request.body])
    http = {"url": server.url, "transcript_path": "debug.log", "headers": {"Key": "${KEY}"}}
    project.write("data/arms/a.yaml", {"system": {"http": http | paths}})
    project.evh("run --goal g", env={"KEY": "sk-a-long-and-secret-key"})
    whole, without, echoing = rows(project)
    assert (whole["output"], whole["transcript"]) == (output, said("t0"))
    assert without["status"] == ("OK" if paths else "ERROR")
    assert without["bad_transcript"]["given"] == replies["t1"]
    assert echoing["error_kind"] == "credential in reply"
    assert not any(b"sk-a-long" in data for data in project.files().values())


def test_a_chat_arm_records_what_it_sent_and_what_came_back(project, serve):
    project.echo_items(1)
    server = serve(lambda _: completion("<think>Easy.</think>t0"))
    chat = {"base_url": server.url, "model": "m", "system_prompt": "Echo.", "prompt": "> {input}"}
    project.write("data/arms/a.yaml", {"system": {"chat": chat}})
    project.evh("run --goal g")
    reply = {"role": "assistant", "content": "t0", "reasoning": "Easy."}
    assert transcripts(project) == [[*server.requests[0].body["messages"], reply]]
    assert [message["content"] for message in transcripts(project)[0][:2]] == ["Echo.", "> t0"]
