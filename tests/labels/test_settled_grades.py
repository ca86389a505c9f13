"""Settled conflicts keep the last word, in hints and in a goal. The labels are synthetic."""

import pytest

from support.label_sets import ITEMS, label
from support.sheets import flipped, graded, hand_in, hand_out, read_sheet, three_arms

AGREE = "label-agreement --dataset-id d --labels"


def decide_by(project, labels, **settings):
    people = {"type": "corrected", "of": "ok", "labels": labels, **settings}
    measures = {"ok": {"type": "exact_match"}, "people": people}
    project.goal(measures=measures, decide={"primary": "people"})


def cautions(project):
    return [one["text"] for one in project.json("goals --goal g")["cautions"]]


@pytest.fixture
def rows(project):
    """Ann alone passes `gamma` and fails `alpha` on i1, and that is settled in her favour."""
    decide_by(three_arms(project), "bob")
    rows = graded(hand_out(project, "--goal g --sample 8"))
    disputed = [row for row in rows if row["item"] == "i1"]
    hand_in(project, rows, "bob")
    hand_in(project, [row for row in rows if row not in disputed] + flipped(disputed), "ann")
    project.evh(f"{AGREE} ann bob --out c.csv")
    said = hand_in(project, flipped(graded(read_sheet(project, "c.csv"))), "settled").stdout
    assert "give the measure `people` `labels: [settled, bob]`" in said
    return rows


@pytest.mark.usefixtures("rows")
def test_a_goal_says_when_it_goes_against_settled_grades(project):
    for labels in ("bob", ["bob", "settled"]):
        decide_by(project, labels)
        (said,) = cautions(project)
        assert "goes against 3 settled grades in the label set settled" in said
    for labels in ("ann", ["settled", "bob"]):
        decide_by(project, labels)
        assert cautions(project) == []


def test_a_later_labeller_goes_behind_the_settled_grades(project, rows):
    decide_by(project, ["settled", "ann", "bob"])
    assert "`labels: [settled, cy, ann, bob]`" in hand_in(project, rows, "cy").stdout


def test_a_later_labeller_goes_behind_the_settled_labels(project):
    project.create("d", ITEMS)
    for name, labels in {"ann": "aaab", "bob": "abbb", "dee": "aaab"}.items():
        label(project, name, list(labels))
    promote = "reference-promote --dataset-id d --tier gold --by me --reason why --labels"
    project.evh(f"{promote} ann bob --rule majority")
    hand_in(project, [{"item": "i1", "label": "b"}], "settled", "--dataset-id d")
    said = project.evh(f"{promote} settled ann bob").stdout
    assert "The rule changes from `majority` to `first`" in said
    said = hand_in(project, [{"item": "i0", "label": "a"}], "eve", "--dataset-id d").stdout
    assert "--labels settled --labels eve --labels ann --labels bob --tier gold" in said


def test_only_the_open_conflicts_are_handed_out_again(project):
    project.create("d", ITEMS)
    label(project, "ann", list("aaab"))
    label(project, "bob", list("abbb"))
    hand_in(project, [{"item": "i1", "label": "b"}], "some", "--dataset-id d")
    said = project.evh(f"{AGREE} ann bob some --out s.csv").stdout
    assert [row["item"] for row in read_sheet(project)] == ["i2"]
    assert "2 conflicts. Still open after `some`: 1." in said
    assert "--labels SET --labels some --labels ann --labels bob" in said
    hand_in(project, [{"item": "i2", "label": "b"}], "rest", "--dataset-id d")
    said = project.evh(f"{AGREE} ann bob some rest --out none.csv").stdout
    assert "none.csv was not written" in said
    assert "reference-promote --dataset-id d --labels some --labels rest --labels ann" in said


@pytest.mark.usefixtures("rows")
def test_whoever_settles_can_see_the_expected_answer(project):
    project.evh(f"{AGREE} ann bob --out s.csv --force --with-expected")
    assert [row["expected"] for row in read_sheet(project)] == project.labels("d")["i1"] * 3


def test_a_pass_agrees_with_0_where_lower_is_better(project):
    decide_by(three_arms(project), "words", better="lower")
    rows = graded(hand_out(project, "--goal g --sample 4"))
    hand_in(project, rows, "words")
    for name, passing in (("same", "0"), ("opposite", "1")):
        other = {"0": "1", "1": "0"}[passing]
        numbers = [row | {"label": passing if row["label"] == "pass" else other} for row in rows]
        hand_in(project, numbers, name)
    assert project.json(f"{AGREE} words same")["agreement"] == 1
    assert project.json(f"{AGREE} words opposite --out c.csv")["agreement"] == 0
    shown = read_sheet(project, "c.csv")
    assert [row["words says"] for row in shown] == [row["label"] for row in graded(shown)]


def test_a_labeller_is_told_when_the_lowest_grade_is_the_best(project):
    decide_by(three_arms(project, 2), "people", better="lower", range=[1, 5])
    project.evh("label-page --goal g --out p.html")
    assert "Lower is better: 1 is the best grade." in (project.root / "p.html").read_text()
