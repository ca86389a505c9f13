"""`run --race`, from the first call to the goal's answer."""

import contextlib
import json
import os
import pty
import signal
import subprocess

import pytest

from evaluation_harness import open_project
from evaluation_harness.decisions.race import looks
from evaluation_harness.views.sources.opening import open_facts
from support.cluster import dask_cluster, wait_until
from support.data_project import DataProject
from support.racers import RACE, N, by_arm, enter, field, stops, verdict
from support.workspace import EVH


def is_raced(project):
    return open_facts(project.project, public=False).goal("g").standings().is_raced


def setups(project):
    return sorted((project.root / "setups.log").read_text().split())


def test_losers_are_stopped_at_a_look_and_the_last_arm_is_established(project):
    done = field(project).evh(RACE)
    calls, found = project.calls(), stops(project)
    assert found["poor"] == (25, "best")
    assert found["fair"][0] in looks(N)[1:]
    assert by_arm(calls) == {"best": N, "fair": found["fair"][0], "poor": 25}
    assert len(set(calls)) == len(calls)
    first = {call[5:] for call in calls if call.startswith("poor:")}
    assert first < {call[5:] for call in calls if call.startswith("fair:")}
    assert first != {f"t{k}" for k in range(25)}
    assert verdict(project) == ("best", "established")
    assert project.json("goals --goal g")["recommendation"]["shortfall"] == 0
    assert "the best of the 3 arms" in done.stdout
    assert setups(project) == ["best", "fair", "poor"]

    saved = 3 * N - len(calls)
    assert "After 25 of 200 items: stopped poor; 2 arms still in: best (100.0%)" in done.stderr
    assert f"stopped 2 of 3 arms, and saved {saved} of 600 calls" in done.stderr
    assert f"an estimated ${saved / 100:.2f}" in done.stderr
    assert "after 25 items. On those it is 100.0 points behind best" in done.stdout
    figure = project.standings()["poor"]["figures"]["ok"]
    assert (figure["n_eligible"], figure["n_missing"], figure["unanswered"]) == (25, 0, {})
    project.evh("validate")


def test_a_repeat_makes_no_call_and_stores_nothing(raced):
    before = raced.files()
    assert raced.json(f"{RACE} --dry-run")["calls"] == 0
    found = raced.json(RACE)
    assert not found.pop("race")["is_new"]
    assert found == raced.json("goals --goal g")
    said = raced.evh(RACE).stderr
    assert "No further arm was stopped. In all, racing has stopped 2 of 3 arms" in said
    assert (raced.calls(), raced.files()) == ([], before)


def test_a_plain_run_finishes_the_race_as_if_there_had_been_none(raced, tmp_path):
    left = {arm: N - n for arm, (n, _) in stops(raced).items()}
    raced.evh("run --goal g")
    assert by_arm(raced.calls()) == left
    twin = field(DataProject.create_in(tmp_path / "twin"))
    twin.evh("run --goal g")
    for one in (raced, twin):
        one.goal(decide={"tie_break": ["cost_usd"]})
    ours, theirs = (one.json("goals --goal g") for one in (raced, twin))
    assert ours["recommendation"] == theirs["recommendation"]
    assert [a["metrics"] for a in ours["arms"]] == [a["metrics"] for a in theirs["arms"]]


def test_only_a_stopped_run_has_the_newer_format(raced):
    headers = [json.loads(data) for path, data in raced.files().items() if "run.json" in path]
    found = {one["arm"]: (one["format"], one["status"], one.get("raced")) for one in headers}
    stopped = (4, "DECIDED_EARLY", True)
    assert found == {"best": (2, "DECIDED", None), "fair": stopped, "poor": stopped}


def test_a_race_that_stops_nobody_has_still_paid_for_its_looks(project):
    done = field(project, a=1.0, b=0.98, c=0.98).evh(RACE)
    assert "stopped no arm" in done.stderr
    assert by_arm(project.calls()) == {"a": N, "b": N, "c": N}
    assert is_raced(project)
    project.evh("run --goal g --fresh")
    assert not is_raced(project)


def test_a_stale_rival_lifts_its_stops_and_the_next_race_resumes_them(raced):
    n_fair = stops(raced)["fair"][0]
    enter(raced, "best", 0.1)
    enter(raced, "steady", 0.7)
    assert raced.json("goals --goal g")["recommendation"] is None
    raced.evh("run --goal g --arm best --arm steady")
    raced.calls()
    goal = raced.json("goals --goal g")
    assert goal["recommendation"]["evidence"] == "provisional"
    (caution,) = (one for one in goal["cautions"] if one["kind"] == "absent_arm")
    assert caution["arms"] == ["fair"]
    assert "`evh run --goal g --race`" in caution["text"]
    assert stops(raced) == {"fair": (n_fair, None), "poor": (25, "steady")}
    raced.evh(RACE)
    assert by_arm(raced.calls()) == {"fair": N - n_fair}


def test_the_same_race_resumes_the_arms_of_a_leader_that_breaks_a_limit(project):
    field(project, fair=0.6, poor=0.0)
    enter(project, "dear", 1.0, cost=1)
    project.goal(decide={"limits": {"cost_usd": {"max": 0.5}}})
    said = project.evh(RACE).stderr
    assert "Going on with poor and fair" in said
    assert said.count("dear is stopping other arms, but so far it breaks the limit") == 1
    assert "fair is stopping" not in said
    calls = project.calls()
    assert len(set(calls)) == len(calls)
    assert by_arm(calls)["fair"] == N
    assert stops(project)["poor"][1] == "fair"
    assert verdict(project) == ("fair", "established")
    assert setups(project) == ["dear", "fair", "poor"]
    assert len(project.json("runs")) == 3


def test_a_wider_margin_lifts_a_stop(raced):
    raced.goal(decide={"margin": 0.5})
    assert stops(raced)["fair"][1] is None
    assert verdict(raced) == ("best", "provisional")
    raced.evh(RACE)
    assert verdict(raced)[1] == "established"
    assert "fair" not in stops(raced)


def test_the_baseline_is_never_stopped(raced):
    raced.goal(baseline="poor")
    assert "the baseline is needed whole" in raced.standings()["poor"]["ruled_out"]
    assert "`poor` is the baseline, so it runs on every item" in raced.evh(RACE).stderr
    assert by_arm(raced.calls()) == {"poor": N - 25}
    assert raced.standings()["best"]["against_baseline"]["wins"] == N


def test_whole_and_imported_arms_are_rivals_for_free(project):
    field(project, poor=0.0)
    rows = [{"system": "theirs", "item": f"i{k}", "output": f"t{k}", "s": 1} for k in range(N)]
    project.write_csv("theirs.csv", rows)
    project.evh("import-run theirs.csv --dataset-id d --score s")
    project.evh(RACE)
    assert by_arm(project.calls()) == {"poor": 25}
    assert verdict(project) == ("theirs", "established")


def test_only_the_named_arms_are_called(project):
    field(project).evh("run --goal g --arm best")
    project.calls()
    project.evh(f"{RACE} --arm poor")
    assert by_arm(project.calls()) == {"poor": 25}
    assert verdict(project) == ("best", "provisional")


def test_fresh_races_again_and_old_runs_are_no_rivals(project):
    field(project).evh("run --goal g")
    project.calls()
    said, calls = project.evh(f"{RACE} --fresh").stderr, project.calls()
    assert by_arm(calls) == {"best": N} | {a: n for a, (n, _) in stops(project).items()}
    saved = 3 * N - len(calls)
    assert f"saved {saved} of 600 calls" in said
    assert f"an estimated ${saved / 100:.2f}" in said
    assert set(stops(project)) == {"fair", "poor"}


def test_an_arm_that_was_down_is_named_and_tried_again(project):
    field(project, best=1.0, fair=0.7).evh(RACE, env={"DOWN": "best"})
    cautions = project.json("goals --goal g")["cautions"]
    assert ["stopped best because of failed calls" in one["text"] for one in cautions] == [True]
    before = project.files()
    project.evh(RACE, env={"DOWN": "best"})
    assert project.files() == before
    project.evh(RACE)
    assert verdict(project) == ("best", "established")


def test_max_cost_holds_and_the_next_race_goes_on(project):
    field(project)
    enter(project, "best", 1.0, cost=0.02)
    project.evh(f"{RACE} --max-cost 1.395")
    first = project.calls()
    assert 1.3 < sum(0.02 if call.startswith("best") else 0.01 for call in first) <= 1.395
    assert project.json("goals --goal g")["recommendation"] is None
    assert "--race" in project.standings()["best"]["ruled_out"]
    project.evh(RACE)
    assert not set(first) & set(project.calls())
    assert verdict(project) == ("best", "established")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_after_a_signal_the_race_ends_as_it_would_have(raced, tmp_path, number):
    project = field(DataProject.create_in(tmp_path / "killed"))
    log = project.root / "calls.log"
    words = [*RACE.split(), "--concurrency", "1"]
    with project.process.start(*words, env={"STALL": "fair"}) as process:
        wait_until(lambda: log.exists() and log.read_text().count("fair:") > 30)
        process.send_signal(number)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    first = project.calls()
    project.evh(RACE)
    assert len(set(first) & set(project.calls())) == 1
    assert stops(project) == stops(raced)
    project.evh("validate")


def test_replicates_stop_together_and_also_on_is_spared(project):
    field(project)
    enter(project, "poor", 0.0, replicates=3)
    project.create("e", [{"id": f"e{k}", "text": f"e{k}", "label": f"e{k}"} for k in range(10)])
    project.goal(also_on=["e"])
    plan = project.json(f"{RACE} --dry-run")
    assert (plan["calls"], plan["race"]["least_calls"]) == (5 * (N + 10), 5 * 25)
    project.evh(RACE)
    calls = by_arm(project.calls())
    assert (calls["best"], calls["poor"]) == (N + 10, 75)


def test_unknown_cost_is_unknown(project):
    field(project)
    enter(project, "poor", 0.0, cost=None)
    assert "What they would have cost is unknown." in project.evh(RACE).stderr


def test_a_python_measure_scores_each_answer_once(project):
    field(project).write(
        "scorers.py",
        """
        def ok(case):
            with open("scored.log", "a") as log:
                print(case.input, file=log)
            return case.output in case.expected
        """,
    )
    project.goal(measures={"ok": {"type": "python", "function": "scorers.py:ok"}})
    project.evh(RACE)
    assert set(stops(project)) == {"fair", "poor"}
    assert len((project.root / "scored.log").read_text().split()) == len(project.calls())


@pytest.mark.parametrize(
    ("measure", "flags", "why"),
    [
        ({"type": "exact_match"}, "--group-by team", "the dataset is grouped"),
        ({"type": "quantile", "of": "latency_ms", "q": 0.5}, "", "not a mean"),
        ({"type": "macro_f1"}, "", "not a mean"),
        ({"type": "exact_match", "retired": True}, "", "is retired"),
        ({"type": "python", "function": "scorers.py:length"}, "", "has no range"),
    ],
)
def test_without_a_valid_method_it_says_why_and_runs_everything(project, measure, flags, why):
    rows = [{"text": f"t{k}", "label": f"t{k}", "team": k % 30} for k in range(60)]
    project.create("d", rows, flags)
    enter(project, "best", 1.0)
    enter(project, "poor", 0.0)
    project.write("scorers.py", "def length(case): return len(case.output)")
    project.goal(measures={"ok": measure})
    said = project.evh(RACE).stderr
    assert said.count("No arm can be stopped") == 1
    assert why in said
    assert by_arm(project.calls()) == {"best": 60, "poor": 60}
    assert not is_raced(project)


def test_a_trial_is_no_race(project):
    assert "--limit cannot go with --race" in field(project).refused(f"{RACE} --limit 5")


def test_a_stopped_arm_passes_no_gate(project):
    field(project).policy({"min": 0.1, "id": "floor"}, early_stopping=True)
    found = project.json(f"{RACE} --policy p", code=5)
    assert (found["action"], found["stopped"]) == ("BLOCK", ["fair", "poor"])
    assert [(gate["arm"], gate["action"]) for gate in found["gates"]] == [("best", "ALLOW")]
    assert "a gate needs a whole one" in project.refused("gate p --arm fair")
    (policy,) = project.json("goals --goal g")["policies"]
    assert set(policy["not_gated"]) == {"fair", "poor"}
    gates = project.json("run --goal g --policy p", code=1)["gates"]
    assert [gate["action"] for gate in gates] == ["ALLOW", "ALLOW", "BLOCK"]


def test_the_python_api_races(project):
    goal = open_project(field(project).root).run("g", race=True)
    assert [arm["stopped_by"] for arm in goal["arms"]] == [None, "best", "best"]


def test_on_a_cluster_each_worker_sets_an_arm_up_once(raced, tmp_path):
    project = field(DataProject.create_in(tmp_path / "remote"))
    with dask_cluster(tmp_path / "cluster", threads=2) as cluster:
        project.process.evh(*RACE.split(), "--scheduler", cluster.address)
        assert max(by_arm(setups(project)).values()) <= len(cluster.workers)
    assert stops(project) == stops(raced)
    assert verdict(project) == ("best", "established")


def test_a_terminal_gets_a_table_that_fits_and_stdout_only_json(project):
    field(project, **{f"arm{k}": 0.9 for k in range(12)}, poor=0.0)
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm", "LINES": "12", "COLUMNS": "80"}
    with (project.root / "out.json").open("w") as out:
        command = [*EVH, *RACE.split(), "--json"]
        process = subprocess.Popen(command, cwd=project.root, env=env, stdout=out, stderr=theirs)
    os.close(theirs)
    drawn = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(ours, 65536):
            drawn += chunk
    os.close(ours)
    assert process.wait(60) == 0
    assert b"Still in" in drawn
    assert b"7 more still in; 1 stopped; $3.25 spent so far" in drawn
    assert json.loads((project.root / "out.json").read_text())["goal"] == "g"
