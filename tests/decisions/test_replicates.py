"""pass^k and pass@k, and the usage that is counted in transcripts."""

import itertools
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation_harness.decisions.board import Column, Draw, Scale
from evaluation_harness.decisions.denominators import measured, ranked

REPEATED = """
import collections
seen = collections.Counter()
def answer(text, script):
    seen[text] += 1
    step = script[text][seen[text] - 1]
    if step == "!":
        raise RuntimeError
    return text if step == "+" else "wrong"
"""


def draws(kind, k, of="ok"):
    return {"type": f"{kind}_replicate", "of": of, "k": k}


def scripted(project, name, *scripts):
    """For each item, its replicates: `+` right, `-` wrong, `!` a crash."""
    script = {f"t{n}": one for n, one in enumerate(scripts)}
    project.arm(
        name, REPEATED, params={"script": script}, replicates=len(scripts[0]), concurrency=1
    )


def scale(k, needs_all):
    return Scale("ok", low=0, high=1, draw=Draw(k, needs_all, passing=1.0))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from([0.0, 1.0, "error", "scorer_error"]), min_size=1, max_size=6),
    st.integers(1, 6),
    st.booleans(),
)
def test_an_items_value_is_the_share_of_draws_that_pass(cells, k, needs_all):
    def by_counting(scores):
        passes = list(map(all if needs_all else any, itertools.combinations(scores, k)))
        return sum(passes) / len(passes) if passes else None

    def filled(gaps, value):
        return [value if cell in gaps else cell for cell in cells]

    def scored(own):
        return [cell for cell in own if isinstance(cell, float)]

    column = Column.of(cells, len(cells))
    sample = measured(column, scale(k, needs_all), None)
    assert sample.estimate == pytest.approx(by_counting(scored(cells)))
    assert sample.n_eligible == 1
    least, most = (by_counting(filled(("error", "scorer_error"), end)) for end in (0.0, 1.0))
    assert sample.lows[0] == pytest.approx(least or 0)
    assert sample.highs[0] == pytest.approx(1 if most is None else most)
    if scored(cells):
        in_goal = ranked({"a": column}, scale(k, needs_all), None)["a"]
        assert in_goal.estimate == pytest.approx(by_counting(scored(filled(("error",), 0.0))))


def test_many_replicates_do_not_overflow():
    column = Column.of([1.0] * 1999 + [0.0], 2000)
    assert measured(column, scale(1000, needs_all=True), None).estimate == 0.5


def test_the_published_figures_of_tau_bench(project, shared_data):
    project.evh(
        "import-run --dataset-id d --as gpt-4o --score reward --column item=task_id "
        "--column replicate=trial --column transcript=traj",
        shared_data / "tau-bench/gpt-4o-airline.json",
    )
    measures = {f"pass^{k}": draws("every", k, "reward") for k in range(1, 6)}
    measures["reward"] = {"type": "imported", "pass_fail": True}
    measures["long"] = {"type": "quantile", "of": "turns", "q": 0.5}
    project.goal(measures=measures, decide={"primary": "pass^4", "tie_break": ["tool_call_count"]})
    arm = project.standings()["gpt-4o"]
    metrics = arm["metrics"]
    published = [0.420, 0.273, 0.220, 0.200]
    assert [round(metrics[f"pass^{k}"]["estimate"], 3) for k in range(1, 5)] == published
    assert metrics["pass^5"]["estimate"] is None
    assert metrics["pass^5"]["missing"] == {"too_few_replicates": 50}
    trials = json.loads((shared_data / "tau-bench/gpt-4o-airline.json").read_text())
    calls = [sum(len(one.get("tool_calls") or ()) for one in trial["traj"]) for trial in trials]
    assert arm["usage"]["tool_call_count"]["estimate"] == pytest.approx(np.mean(calls))
    project.evh("catalog")
    project.evh("verify site")


def test_crashing_is_no_better_than_answering_wrongly(project):
    project.echo_items(2)
    scripted(project, "wrong", "++--", "+---")
    scripted(project, "crashes", "++!!", "+!!!")
    measures = {"ok": {"type": "exact_match"}, "all": draws("every", 2), "any": draws("any", 2)}
    project.goal(measures=measures, decide={"primary": "all"})
    project.evh("run --goal g")
    arms = project.standings()
    for arm in arms.values():
        assert arm["figures"]["all"]["estimate"] == pytest.approx(1 / 12)
        assert arm["figures"]["any"]["estimate"] == pytest.approx((5 / 6 + 1 / 2) / 2)
    metric = arms["crashes"]["metrics"]["all"]
    assert (metric["n_observed"], metric["n_missing"]) == (1, 1)
    answer = project.outputs(arm="crashes")["i0"]
    assert answer["scores"]["all"] == pytest.approx(1 / 6)
    assert "all 0.1667; any 0.8333" in project.evh("inspect --goal g --item i0").stdout
    project.evh("catalog")
    project.evh("verify site")


def test_where_lower_is_better_a_zero_passes(project):
    project.echo_items(2)
    scripted(project, "a", "++", "+!")
    measures = {"bad": {"type": "regex", "pattern": "wrong", "better": "lower"}}
    project.goal(measures=measures | {"safe": draws("every", 2, "bad")}, decide={"primary": "safe"})
    project.evh("run --goal g")
    assert project.standings()["a"]["figures"]["safe"]["estimate"] == 0.5


def test_an_arm_with_too_few_replicates_is_named_and_nothing_is_established(project):
    project.echo_items(30)
    scripted(project, "once", *["+"] * 30)
    scripted(project, "good", *["++"] * 30)
    scripted(project, "bad", *["--"] * 30)
    project.goal(
        measures={"ok": {"type": "exact_match"}, "all": draws("every", 2)},
        decide={"primary": "all"},
    )
    assert "no figure for `once`. Write `replicates: 2`" in project.evh("run --goal g").stderr
    assert "the 2 scored replicates" in project.standings()["once"]["ruled_out"]
    assert project.json("goals --goal g")["recommendation"]["evidence"] == "provisional"
    project.policy({"metric": "all", "min": 0.5})
    assert project.json("gate p --arm good")["decisions"][0]["status"] == "PASS"
    assert project.json("gate p --arm once", code=None)["action"] == "BLOCK"
    assert project.json("compare good bad --goal g")["metrics"]["all"]["wins"] == 30


@pytest.mark.parametrize(
    ("of", "said"),
    [
        ("overlap", "is not pass or fail"),
        ("score", "mark it `pass_fail: true`"),
        ("latency_ms", "is not pass or fail"),
        ("all", "there is no measure `all`"),
    ],
)
def test_only_a_pass_or_fail_measure_can_be_drawn_from(project, of, said):
    project.echo_items(1)
    measures = {"overlap": {"type": "token_f1"}, "score": {"type": "imported", "range": [0, 1]}}
    project.goal(measures=measures | {"all": draws("every", 2, of)}, decide={"primary": "all"})
    assert said in project.evh("goals", code=2).stderr


def test_a_function_that_gives_a_fraction_has_not_passed(project):
    project.echo_items(2)
    scripted(project, "a", "++", "++")
    project.write("m.py", "def f(case): return 1.0 if case.input == 't0' else 0.5")
    measures = {"ok": {"type": "python", "function": "m.py:f"}, "all": draws("every", 2)}
    project.goal(measures=measures, decide={"primary": "all"})
    project.evh("run --goal g")
    assert project.standings()["a"]["metrics"]["all"]["missing"] == {"out_of_range": 1}


def test_turns_and_tool_calls_are_named_like_latency(project):
    project.echo_items(20)
    code = """
from evaluation_harness import Result
def answer(text, n):
    call = {"id": "c", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    asks = [{"role": "assistant", "content": None, "tool_calls": [call, call]}] * n
    return Result(text, transcript=[*asks, {"role": "assistant", "content": text}])
"""
    project.arm("brief", code, params={"n": 1})
    project.arm("lengthy", code, params={"n": 4})
    project.arm("silent", "def answer(text): return text")
    project.goal(decide={"limits": {"turns": {"max": 3}}})
    project.policy({"metric": "tool_call_count", "max": 5})
    project.evh("run --goal g")
    project.evh("validate")
    arms = project.standings()
    assert "breaks the limit on turns" in arms["lengthy"]["ruled_out"]
    assert arms["silent"]["limits"] == {"turns": "unchecked"}
    assert arms["brief"]["usage"]["turns"]["estimate"] == 2
    (decision,) = project.json("gate p --arm lengthy", code=1)["decisions"]
    assert (decision["status"], decision["metric"]["estimate"]) == ("FAIL", 8)
    project.evh("catalog")
    project.evh("verify site")


def test_trying_again_until_it_passes_establishes_nothing(project):
    project.echo_items(40)
    scripted(project, "honest", *["++"] * 30, *["+-"] * 10)
    scripted(project, "crashes", *["++"] * 10, *["+!"] * 30)
    measures = {"ok": {"type": "exact_match"}, "all": draws("every", 2)}
    project.goal(measures=measures, decide={"primary": "all"})
    project.policy({"metric": "all", "min": 0.8})
    for _ in range(2):
        project.process.evh("run", "--goal", "g")
    metric = project.standings()["crashes"]["metrics"]["all"]
    assert metric["estimate"] == 1
    assert metric["interval"][0] < 0.25
    goal = project.json("goals --goal g")
    assert goal["recommendation"]["evidence"] == "provisional"
    assert any(one["text"].startswith("30 calls of crashes failed") for one in goal["cautions"])
    assert project.json("gate p --arm crashes", code=None)["action"] == "BLOCK"
    project.evh("catalog")
    project.evh("verify site")
    scripted(project, "crashes", *["++"] * 40)
    project.evh("run --goal g")
    assert project.json("gate p --arm crashes")["action"] == "ALLOW"
    project.evh("catalog")
    project.evh("verify site")


def test_a_run_does_not_stop_early_on_passes_that_the_gate_counts_as_retried(project):
    project.echo_items(400)
    code = """
import os
def answer(text):
    if os.environ.get("OUTAGE") and int(text[1:]) % 2:
        raise RuntimeError
    return text
"""
    project.arm("a", code, replicates=2, concurrency=1)
    measures = {"ok": {"type": "exact_match"}, "all": draws("every", 2)}
    project.goal(measures=measures, decide={"primary": "all"})
    project.policy({"metric": "all", "min": 0.2}, early_stopping=True)
    project.json("run --goal g --policy p", env={"OUTAGE": "1"})
    project.policy({"metric": "all", "min": 0.7}, early_stopping=True)
    assert project.json("run --goal g --policy p", code=None)["action"] == "ALLOW"
    assert {run["status"] for run in project.json("runs")} == {"DECIDED_EARLY"}


def test_crashing_on_the_hard_items_meets_no_limit_on_calls(project):
    project.echo_items(10)
    code = """
from evaluation_harness import Result
def answer(text, gives_up):
    if text == "t0" and gives_up:
        raise RuntimeError
    turns = [{"role": "assistant", "content": text}] * (31 if text == "t0" else 1)
    return Result(text, transcript=turns)
"""
    project.arm("slow", code, params={"gives_up": False})
    project.arm("dies", code, params={"gives_up": True})
    project.goal(decide={"limits": {"turns": {"max": 3}}})
    project.evh("run --goal g")
    assert [arm["limits"] for arm in project.standings().values()] == [{"turns": "broken"}] * 2
