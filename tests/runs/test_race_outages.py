"""A race in which calls fail for a while. OUTAGE names an arm, and its first and last such call."""

import signal

import pytest

from support.cluster import wait_until
from support.racers import N, by_arm, field, stops, verdict

RACE = "run --goal g --race --concurrency 1"


def failure_cautions(project):
    cautions = project.json("goals --goal g")["cautions"]
    return [one["arms"] for one in cautions if one["kind"] == "failures"]


@pytest.mark.parametrize("flags", ["", "--fresh"])
def test_the_best_arm_wins_after_a_short_outage(project, flags):
    done = field(project).evh(f"{RACE} {flags}", env={"OUTAGE": "best:1:25"})
    assert "Trying 25 failed calls of best again" in done.stderr
    assert by_arm(project.calls()) == {"best": N + 25, "fair": N, "poor": 25}
    assert verdict(project) == ("best", "established")
    assert failure_cautions(project) == []
    assert (project.root / "setups.log").read_text().count("best") == 1
    project.evh("validate")


def test_the_baseline_is_not_established_by_an_outage_of_all_its_rivals(project):
    field(project, base=0.8, best=1.0, poor=0.0).goal(baseline="base")
    project.evh(RACE, env={"OUTAGE": "best:1:25 poor:1:25"})
    assert by_arm(project.calls()) == {"base": N, "best": N + 25, "poor": 50}
    assert verdict(project) == ("best", "established")
    assert set(stops(project)) == {"poor"}
    assert failure_cautions(project) == []


def test_an_arm_that_keeps_failing_is_tried_twice_and_stays_stopped(project):
    field(project).evh(RACE, env={"DOWN": "best"})
    assert by_arm(project.calls())["best"] == 50
    assert stops(project)["best"] == (25, "fair")
    assert failure_cautions(project) == [["best"]]
    found = project.json("goals --goal g")["recommendation"]
    assert found["headline"].endswith("but a rival was stopped for failing")
    assert found["next_step"].startswith("Before you act on this, look into the failures of best")


def test_a_second_outage_is_retried_too_and_no_call_more_than_once(project):
    field(project, best=1.0, good=0.98).evh(RACE, env={"OUTAGE": "best:1:27 best:51:82"})
    calls = [call for call in project.calls() if call.startswith("best:")]
    assert len(set(calls)) == N
    assert len(calls) > N + 25
    assert max(map(calls.count, calls)) == 2


def test_failures_that_a_stop_does_not_need_are_not_tried_again(project):
    field(project).evh(RACE, env={"OUTAGE": "poor:1:3"})
    assert by_arm(project.calls())["poor"] == 25
    assert failure_cautions(project) == []


@pytest.mark.parametrize("n_paid", [N, N + 10])
def test_a_budget_that_ends_before_the_retry_does_establishes_nothing(project, n_paid):
    field(project, best=1.0, fair=0.7)
    project.evh(f"{RACE} --max-cost {n_paid / 100}", env={"OUTAGE": "best:1:25"})
    assert len(project.calls()) == n_paid + 25
    assert verdict(project) == ("fair", "provisional")
    project.evh(RACE)
    assert verdict(project) == ("best", "established")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("stalled", ["fair", "best"])
def test_a_signal_before_the_retry_ends_stores_no_stop(project, number, stalled):
    field(project, best=1.0, fair=0.7)
    log = project.root / "calls.log"
    env = {"STALL": stalled, "OUTAGE": "best:1:25"}
    with project.process.start(*RACE.split(), env=env) as process:
        wait_until(lambda: log.exists() and log.read_text().count(f"{stalled}:") > 30)
        process.send_signal(number)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert stops(project) == {}
    assert project.standings()["best"]["ruled_out_code"] == "partial"
    project.evh(RACE)
    assert verdict(project) == ("best", "established")
