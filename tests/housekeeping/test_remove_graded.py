"""Removing an arm or a run that was graded on a recorded sheet. The grades are synthetic."""

import pytest

from support.sheets import graded, hand_in, hand_out, three_arms

STAYS = "The label set `people` of `d` stays whole"


def run_of(project, arm):
    (folder,) = project.root.glob(f"data/runs/*-{arm}-*")
    return folder.name


@pytest.mark.parametrize("kind", ["arm", "run"])
def test_the_set_stays_whole_and_still_decides(project, kind):
    rows = graded(hand_out(three_arms(project), "--goal g --sample 8"))
    hand_in(project, rows)
    hand_in(project, [row | {"label": "fail"} for row in rows], "strict")
    people = {"type": "corrected", "of": "ok", "labels": "people"}
    project.goal(measures={"ok": {"type": "exact_match"}, "c": people}, decide={"primary": "c"})
    before = project.label_rows("d", "people")
    what = "arm alpha --with-dependents" if kind == "arm" else f"run {run_of(project, 'alpha')}"
    assert STAYS in project.evh(f"remove {what} --dry-run").stdout
    assert STAYS in project.evh(f"remove {what}").stdout
    assert project.label_rows("d", "people") == before
    assert project.standings()["beta"]["metrics"]["c"]["estimate"] == pytest.approx(0.5)
    said = project.evh("label-agreement --dataset-id d --labels people --labels strict --out c.csv")
    assert "Left out 4 conflicts whose output is in no stored run" in said.stderr
    for command in ("validate", "catalog"):
        project.evh(command)
    project.evh("verify", str(project.root / "site"))


def test_the_set_goes_with_the_last_arm_that_it_grades(project):
    hand_in(project, graded(hand_out(three_arms(project), "--goal g")))
    for arm in ("alpha", "beta"):
        assert STAYS in project.evh(f"remove arm {arm} --with-dependents").stdout
    assert "the label set `people`" in project.refused(f"remove run {run_of(project, 'gamma')}")
    assert STAYS not in project.evh("remove arm gamma --with-dependents").stdout
    assert not (project.root / "data/labels/d/people").exists()


@pytest.mark.parametrize(
    "flags",
    ["--arm alpha --arm gamma", "--arm alpha --arm beta --baseline gamma --sample 4"],
    ids=["no record", "the baseline of pairs"],
)
def test_other_grades_still_cite_the_run(project, flags):
    rows = hand_out(three_arms(project), f"--dataset-id d {flags}")
    label = "win" if "--baseline" in flags else "pass"
    hand_in(project, [row | {"label": label} for row in rows], flags="--dataset-id d")
    assert "the label set `people`" in project.refused(f"remove run {run_of(project, 'gamma')}")
