"""`evh run` finishes what is unfinished, pays for nothing twice, and says what it cannot do."""

import signal

import pytest

from support.cluster import wait_until
from support.servers import completion

LOGGED = """
    import os, time
    from evaluation_harness import Result

    def answer(text, name):
        print(name + text, file=open("calls.log", "a"), flush=True)
        if os.environ.get("STALL") == name + text:
            time.sleep(600)
        return Result(text, cost_usd=1)
"""
RIGHT = "def answer(text): return text"


@pytest.fixture
def three_arms(project):
    project.echo_items(2)
    for name in "abc":
        project.arm(name, LOGGED, params={"name": name}, concurrency=1)
    project.evh("run --goal g")
    project.calls()
    return project


@pytest.mark.parametrize("flag", ["", "--fresh"])
def test_a_killed_fresh_run_is_finished_by_the_next_run(three_arms, flag):
    project, log = three_arms, three_arms.root / "calls.log"
    with project.process.start("run", "--goal", "g", "--fresh", env={"STALL": "bt1"}) as process:
        wait_until(lambda: log.exists() and "bt1" in log.read_text())
        process.send_signal(signal.SIGKILL)
    project.calls()
    assert project.json(f"run --goal g --dry-run {flag}")["calls"] == 3
    project.evh(f"run --goal g {flag}")
    assert project.calls() == ["bt1", "ct0", "ct1"]
    project.evh(f"run --goal g {flag}")
    assert len(project.calls()) == (6 if flag else 0)


def test_a_fresh_run_that_a_cap_stopped_between_arms_passes_no_gate(three_arms):
    project = three_arms
    project.policy({"kind": "observed_count", "max_failures": 0})
    project.evh("run --goal g --fresh --max-cost 2 --policy p", code=5)
    assert project.calls() == ["at0", "at1"]
    project.evh("run --goal g --fresh --arm a")
    assert project.calls() == ["at0", "at1"]
    project.evh("run --goal g --policy p")
    assert project.calls() == ["bt0", "bt1", "ct0", "ct1"]


@pytest.mark.parametrize("content", [b"", b'[["a", "d"', b"\xff", b"{}", b'[["a", "d", "1"]]'])
def test_a_damaged_note_of_a_fresh_run_is_named(project, content):
    project.echo_items(1)
    project.arm("a", "def answer(text): return text")
    project.write(".evh/fresh/g.json", content)
    for command in ("run --goal g", "rename arm a b"):
        said = project.refused(command)
        assert ".evh/fresh/g.json" in said
        assert "damaged" in said


def test_an_item_that_always_fails_is_retried_and_stores_nothing_new(project):
    project.echo_items(3)
    project.arm("a", "def answer(t): print(t, file=open('calls.log', 'a')); return 1 / int(t[1])")
    project.evh("run --goal g")
    before, _ = project.files(), project.calls()
    said = project.evh("run --goal g").stderr
    assert (project.calls(), project.files()) == (["t0"], before)
    assert "1 call, 2 reused" in said
    assert "Fix the arm `a`, and run `evh run --goal g` again" in said


def test_replies_that_were_cut_short_are_counted(project, serve):
    project.echo_items(2)
    reply = completion("t")
    reply["choices"][0]["finish_reason"] = "length"
    chat = {"base_url": serve(lambda _: reply).url, "model": "m"}
    project.write("data/arms/a.yaml", {"system": {"chat": chat}})
    assert "2 replies cut short" in project.evh("run --goal g").stderr


def test_a_deleted_arm_leaves_a_goal_unless_the_goal_names_it(project):
    project.echo_items(2)
    project.scores({"b": [1, 1]})
    project.goal()
    project.arm("a", RIGHT)
    project.arm("b", RIGHT)
    project.evh("run --goal g")
    (project.root / "data/arms/b.yaml").unlink()
    assert list(project.standings()) == ["a"]
    project.goal(arms=["a", "b"])
    assert "Restore data/arms/b.yaml" in project.refused("run --goal g")
    project.evh("validate", code=1)


def test_run_says_what_to_do_for_an_arm_that_it_cannot_call(project):
    project.scores({"a": [1, 1]})
    project.create("other", [{"id": "x", "text": "x", "label": "x"}])
    project.goal(dataset="other", arms=["a"])
    assert "`evh import-run FILE --dataset-id other`" in project.evh("run --goal g").stderr


def gated(project, flags=""):
    return [gate["arm"] for gate in project.json(f"run --goal g --policy p {flags}")["gates"]]


def test_a_policy_that_compares_never_gates_the_baseline_against_itself(project):
    project.echo_items(40)
    project.goal(baseline="a")
    project.policy({"kind": "non_inferiority", "margin": 0.3})
    project.arm("a", RIGHT)
    assert "--baseline a@previous" in project.refused("run --goal g --policy p")
    project.arm("b", RIGHT)
    assert "against itself" in project.refused("run --goal g --policy p --arm a")
    assert gated(project) == gated(project, "--arm a --arm b") == ["b"]
    project.goal(baseline=f"a@{project.json('runs')[0]['run']}")
    assert gated(project) == ["b"]
    assert "against itself" in project.refused("run --goal g --policy p --arm a")
    project.arm("a", "def answer(text): return 'no'")
    project.evh("run --goal g --policy p", code=1)


LAZY = {
    "generator": "def answer(text): time.sleep(0.05); yield text",
    "async generator": "async def answer(text): await asyncio.sleep(0.05); yield text",
    "map": "def answer(text): return map(slow, [text])",
    "in a Result": "async def answer(text): return Result(slow(one) for one in [text])",
    "future": "def answer(text): return [ThreadPoolExecutor().submit(slow, text)]",
}
LAZY_HEAD = """
import asyncio, time
from concurrent.futures import ThreadPoolExecutor
from evaluation_harness import Result
def slow(text): time.sleep(0.05); return text
"""


@pytest.mark.parametrize("code", LAZY.values(), ids=LAZY)
def test_a_lazy_result_is_timed_to_its_end(project, code):
    project.echo_items(1)
    project.arm("a", LAZY_HEAD + code)
    project.evh("run --goal g")
    assert project.outputs()["i0"]["output"] == ["t0"]
    assert project.json("runs")[0]["latency_ms"] >= 49


def test_a_generator_that_fails_or_never_ends_is_that_items_failure(project):
    project.echo_items(2)
    code = "import time\ndef answer(text):\n while True: time.sleep(0.01); yield 1 / int(text[1])"
    project.arm("a", code, system={"timeout_s": 0.2})
    project.evh("run --goal g")
    assert project.json("runs")[0]["errors"] == {"ZeroDivisionError": 1, "timeout": 1}
