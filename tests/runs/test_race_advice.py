"""What a raced goal tells its user to do next, and what a race says that it will save."""

import re

import pytest

from support.racers import RACE, N, by_arm, enter, field, stops


def commands(project):
    goal = project.json("goals --goal g")
    said = " ".join([goal["advice"] or "", *(one["text"] for one in goal["cautions"])])
    return set(re.findall("`evh (run [^`]*)`", said))


@pytest.mark.parametrize("arm", ["new", "best"])
def test_an_added_or_edited_arm_is_told_to_race(raced, arm):
    enter(raced, arm, 0.99)
    assert commands(raced) == {RACE}


def test_a_leader_with_failures_is_told_to_race(project):
    field(project).evh(RACE, env={"OUTAGE": "best:150:152"})
    assert commands(project) == {RACE}
    project.calls()
    project.evh(RACE)
    assert len(project.calls()) == 3


def test_a_goal_that_never_raced_is_not_told_to(project):
    assert commands(field(project)) == {"run --goal g"}


def test_arms_that_a_paused_race_has_not_begun_are_told_to_race(project):
    field(project).evh(f"{RACE} --max-cost 0.1")
    assert project.standings()["poor"]["ruled_out_code"] == "not_run"
    assert commands(project) == {RACE}


def test_a_paused_race_shows_each_arm_on_the_items_that_it_reached(project):
    said = field(project).evh(f"{RACE} --max-cost 0.9").stdout
    arms = project.standings()
    assert [arms[arm]["paused_after"] for arm in ("best", "fair", "poor")] == [38, 27, None]
    figure = arms["best"]["figures"]["ok"]
    assert (figure["estimate"], figure["n_eligible"], figure["unanswered"]) == (1, 38, {})
    assert "paused after 38 items" in " ".join(said.split())
    assert all("is paused" in arm["ruled_out"] for arm in arms.values())
    assert "no longer holds" not in said
    assert commands(project) == {RACE}
    assert project.json("goals --goal g")["exclusions"] == {}
    project.evh("catalog")
    project.evh("verify site")


def test_a_dry_run_says_which_arms_stay_stopped(raced):
    enter(raced, "new", 0.0)
    race = raced.json(f"{RACE} --dry-run")["race"]
    assert (race["stay_stopped"], race["likely_calls"]) == (["fair", "poor"], N)
    said = " ".join(raced.evh(f"{RACE} --dry-run").stdout.split())
    assert "fair and poor stay stopped, so the race is likely to make no more than 200" in said
    assert raced.json(f"{RACE} --dry-run --fresh")["race"]["stay_stopped"] == []


def test_the_json_has_the_saving(project):
    race = field(project).json(RACE)["race"]
    saved = 3 * N - len(project.calls())
    assert (race["calls_saved"], race["calls_without_race"], race["is_new"]) == (saved, 600, True)
    assert race["estimated_saving_usd"] == pytest.approx(saved / 100)


def test_a_stopped_arm_that_few_calls_would_finish_is_named(project):
    field(project, best=1.0, poor=0.0).evh("run --goal g")
    rows = [{"id": f"i{k}", "text": f"t{k}", "label": f"t{k}"} for k in range(N, N + 20)]
    project.create("e", rows, "--from d")
    project.goal(dataset="e")
    said = " ".join(project.evh(RACE).stderr.split())
    assert set(stops(project)) == {"poor"}
    project.calls()
    project.evh("run --goal g --arm poor")
    assert f"`evh run --goal g --arm poor` needs only {len(project.calls())} calls" in said


def test_a_race_that_is_cut_off_in_its_baseline_is_paused_like_any_other(project):
    field(project).goal(baseline="fair")
    project.evh(f"{RACE} --max-cost 0.4")
    called = project.calls()
    assert commands(project) == {RACE}
    assert project.standings()["fair"]["paused_after"] == len(called) < N
    assert set(called) != {f"fair:t{k}" for k in range(len(called))}
    project.evh(RACE)
    assert by_arm([*called, *project.calls()]) == {"best": N, "fair": N, "poor": 25}
    project.evh("run --goal g")
    enter(project, "new", 0.5)
    assert commands(project) == {"run --goal g"}


def test_a_baseline_with_failures_is_told_to_race(project):
    field(project).goal(baseline="fair")
    said = " ".join(project.evh(RACE, env={"OUTAGE": "fair:5:7"}).stderr.split())
    assert f"Fix the arm `fair`, and run `evh {RACE}` again" in said


def test_a_stopped_arm_is_not_said_to_meet_the_limits(project):
    field(project, best=1.0, dear=1.0)
    enter(project, "dear", 1.0, cost=1)
    enter(project, "poor", 0.0, cost=1)
    project.goal(decide={"limits": {"cost_usd": {"max": 0.5}}})
    found = project.json(RACE)["recommendation"]
    assert "the best of the 2 arms that no limit has ruled out" in found["risk"]
    assert "meet the limits" not in " ".join(found["reasons"])


def test_a_diff_compares_an_edited_arm_with_the_run_that_was_stopped(project):
    field(project, best=0.8, poor=0.0).evh(RACE)
    enter(project, "poor", 1.0)
    project.evh(RACE)
    diff = project.json("diff --goal g")
    assert [diff["recommendation"][side] for side in ("before", "after")] == ["best", "poor"]
    (arm,) = diff["arms"]
    assert (arm["figures"]["ok"], arm["n_fixed"], arm["n_broken"]) == ([0, 1], 25, 0)
    assert "on the 25 items that it reached" in " ".join(arm["notes"])
    (hint,) = re.findall("`evh (inspect [^`]*)`", project.evh("diff --goal g").stdout)
    assert "wrong" in project.evh(hint).stdout


def test_a_diff_does_not_say_that_a_new_arm_is_still_recommended(project):
    field(project, fair=0.7, poor=0.0).evh(RACE)
    enter(project, "new", 1.0)
    project.evh(RACE)
    assert "The recommendation is new (established)." in project.evh("diff --goal g").stdout
