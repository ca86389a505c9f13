"""Sheets for a goal with a `corrected` measure. The grades are synthetic."""

import re

import pytest
import yaml

from support.sheets import graded, hand_in, hand_out, three_arms

CHEAP = {"ok": {"type": "exact_match"}}


def correct(project, labels="people", measures=CHEAP, **settings):
    people = {"type": "corrected", "of": "ok", "labels": labels, **settings}
    project.goal(measures=measures | {"people": people}, decide={"primary": "people"})


def test_the_hints_lead_to_a_goal_that_the_grades_decide(project):
    three_arms(project, 30)
    said = hand_in(project, graded(hand_out(project, "--goal g --sample 10")), "2024").stdout
    added = yaml.safe_load(re.search(r"`(people: .*?)`", said)[1])
    project.goal(measures=CHEAP | added, decide={"primary": "people"})
    more = graded(hand_out(project, "--goal g --sample 30 --unlabelled"))
    said = hand_in(project, more, "more").stdout
    correct(project, **yaml.safe_load(re.search(r"`(labels: .*?)`", said)[1]))
    assert "evh goals --goal g" in hand_in(project, more, "more").stdout
    figures = {arm: one["metrics"]["people"] for arm, one in project.standings().items()}
    assert {arm: one["estimate"] for arm, one in figures.items()} == pytest.approx(
        {"alpha": 1, "beta": 0.5, "gamma": 0}
    )


def test_pass_and_fail_correct_a_wider_scale_only_with_a_range(project):
    rows = graded(hand_out(three_arms(project), "--goal g --sample 2"))
    project.goal(measures={"ok": {"type": "imported", "range": [1, 5]}})
    assert "labels: people, range: [0, 1]}" in hand_in(project, rows).stdout


@pytest.mark.parametrize(
    ("settings", "choices"), [({}, "`pass` and `fail`"), ({"range": [1, 3]}, "`1`, `2` and `3`")]
)
def test_the_choices_follow_the_measures_range(project, settings, choices):
    correct(three_arms(project, 2), **settings)
    assert choices in project.evh("label-sheet --goal g --out s.csv").stdout


def test_grades_are_not_removed_from_under_a_measure(project):
    hand_in(project, graded(hand_out(three_arms(project), "--goal g --sample 4")))
    correct(project, ["other", "people"])
    for arm in ("alpha", "beta"):
        project.evh(f"remove arm {arm} --with-dependents")
    for what in ("labels people", "labels people --with-dependents", "arm gamma --with-dependents"):
        assert "`people` is corrected by the label set" in project.refused(f"remove {what}")
    project.evh("remove dataset d --with-dependents --dry-run")
    correct(project, "other")
    project.evh("remove labels people")


def test_an_arm_that_is_removed_while_its_sheet_is_out_leaves_no_gap(project):
    correct(three_arms(project))
    rows = graded(hand_out(project, "--goal g --sample 6"))
    last = {"good": "alpha", "poor": "beta", "bad ": "gamma"}[rows[-1]["output"][:4]]
    for arm in {"gamma", last} - {"alpha"}:
        project.evh(f"remove arm {arm} --with-dependents")
    done = hand_in(project, rows)
    assert "reached all 6 drawn items" in done.stdout
    assert "no label in" not in done.stderr
    assert "whose output is in no stored run any more" in done.stderr
    project.evh("validate")
    project.arm("back", "def answer(t): return 'bad ' + t")
    project.evh("run --goal g")
    figure = project.standings()["back"]["metrics"]["people"]
    assert (figure["n_observed"], figure["estimate"]) == (6, 0)
