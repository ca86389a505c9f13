"""A race whose primary measure is a judge, on a loopback server."""

import json
import re

import pytest

from support.racers import RACE, stops, verdict
from support.servers import completion, prompt_of

N = 80
CODE = "def answer(text): return '{} ' + text"


@pytest.fixture
def judge(project, serve):
    """It likes the outputs that say `good`. The arm `seed` has run, and is there to be graded."""

    def handle(request):
        if pair := re.findall(r"<answer_[ab]>\n(.*?)\n</answer_", prompt_of(request), re.DOTALL):
            said = "A" if "good" in pair[0] or "awful" in pair[1] else "B"
        else:
            said = "pass" if "good t" in prompt_of(request) else "fail"
        return completion(json.dumps({"reason": "synthetic", "verdict": said}), server.model)

    def declare(kind="judge", **goal):
        chat = {
            "base_url": server.url,
            "model": "m",
            "price_per_mtok": {"input": 10, "output": 100},
        }
        project.goal(measures={"ok": {"type": kind, "rubric": "Fine?", "chat": chat}}, **goal)

    server = serve(handle)
    server.model, server.declare = "served-1", declare
    project.echo_items(N)
    project.arm("seed", "def answer(text): return ('awful ', 'good ')[int(text[1:]) % 2] + text")
    declare()
    return server


def validate(project, judge, labels=("fail", "pass")):
    project.evh("run --goal g")
    rows = [{"item": f"i{n}", "arm": "seed", "label": labels[n % 2]} for n in range(N)]
    project.write_csv("g.csv", rows)
    project.evh("label-import g.csv --dataset-id d --set graded --by tester")
    assert project.json("judge-validate --goal g --measure ok --labels graded")["validated"]
    project.arm("best", CODE.format("very good"))
    project.arm("poor", CODE.format("really awful"))
    judge.requests.clear()


def test_a_stopped_arms_outputs_are_not_judged_and_none_is_judged_twice(project, judge):
    validate(project, judge)
    priced = "def answer(text): return Result('really awful ' + text, cost_usd=0.01)"
    project.arm("poor", f"from evaluation_harness import Result\n{priced}")
    said = project.evh(RACE).stderr
    assert stops(project) == {"poor": (25, "best")}
    assert len(judge.requests) == len(set(map(prompt_of, judge.requests))) == N + 25
    assert f"{N + 25} verdicts asked for, 0 reused" in said
    assert "and up to 55 calls to a judge. That is up to $" in said
    project.evh("run --goal g")
    assert len(judge.requests) == 2 * N


def test_max_cost_holds_the_judge_and_stops_nobody_for_lack_of_verdicts(project, judge):
    validate(project, judge)
    project.evh(f"{RACE} --max-cost 0.06")
    assert len(judge.requests) == 30
    assert not stops(project)
    project.evh(RACE)
    assert len(judge.requests) == N + 25
    assert verdict(project) == ("best", "established")


def test_a_judge_that_is_not_validated_stops_no_arm(project, judge):
    project.arm("best", CODE.format("very good"))
    project.arm("poor", CODE.format("really awful"))
    assert "the judge of `ok` is not validated" in project.evh(RACE).stderr
    assert len(judge.requests) == 3 * N


def test_nor_does_another_model_than_was_validated(project, judge):
    validate(project, judge)
    judge.model = "served-2"
    assert "is not the one that was validated" in project.evh(RACE).stderr
    assert (len(judge.requests), stops(project)) == (2 * N, {})


def test_a_preference_races_against_a_whole_baseline(project, judge):
    project.arm("base", CODE.format("plain"))
    judge.declare("preference", baseline="base")
    validate(project, judge, labels=("loss", "win"))
    project.evh(RACE)
    assert stops(project) == {"poor": (25, "best")}
    assert len(judge.requests) == 2 * (N + 25)
