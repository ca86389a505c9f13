"""Sheets where `corrected` measures ask different questions. The grades are synthetic."""

import pytest

from support.sheets import flipped, graded, hand_in, hand_out, read_sheet, three_arms


def measures(**labels):
    own = {key: {"type": "corrected", "of": "ok", "labels": sets} for key, sets in labels.items()}
    return {"measures": {"ok": {"type": "exact_match"}} | own, "decide": {"primary": "ok"}}


@pytest.fixture
def two(project):
    three_arms(project, 4).goal(**measures(right="people", safe="safety"))
    return project


def items_left(project, flags):
    return {row["item"] for row in hand_out(project, f"{flags} --sample 4 --unlabelled")}


@pytest.mark.parametrize("command", ["label-sheet --out s.csv", "label-page --out s.html"])
def test_the_measure_must_be_named_only_where_the_labels_differ(two, command):
    assert "--measure M" in two.refused(f"{command} --goal g")
    assert "It has `right` and `safe`" in two.refused(f"{command} --goal g --measure ok")
    assert "add --goal" in two.refused(f"{command} --dataset-id d --measure safe")
    two.goal(**measures(right=["a", "b"], safe=["b", "a"]))
    two.evh(f"{command} --goal g")
    (record,) = two.root.glob("data/sheets/d/*.json")
    assert "graded_for" not in record.read_text()


def test_the_measure_gives_the_choices(two):
    declared = measures(right="people", safe="safety")
    declared["measures"]["safe"]["range"] = [1, 3]
    two.goal(**declared)
    command = "label-sheet --goal g --out s.csv --force --measure"
    assert "`1`, `2` and `3`" in two.evh(f"{command} safe").stdout
    assert "`pass` and `fail`" in two.evh(f"{command} right").stdout


def test_unlabelled_passes_over_another_measures_grades(two):
    rows = graded(hand_out(two, "--goal g --measure right --sample 4"))
    hand_in(two, rows)
    assert len(items_left(two, "--goal g --measure safe")) == 4
    assert "already graded every output" in two.refused(
        "label-sheet --goal g --measure right --unlabelled --out new.csv"
    )
    hand_in(two, rows, "not_yet_named")
    assert len(items_left(two, "--goal g --measure safe")) == 4
    hand_in(two, graded(hand_out(two, "--dataset-id d --arm * --sample 1")), "of_no_measure")
    assert len(items_left(two, "--goal g --measure safe")) == 3
    two.goal(**measures(safe="safety"))
    two.goal("h", **measures(right=["people", "not_yet_named"]))
    assert len(items_left(two, "--goal g")) == 3


def test_the_hint_names_the_measure_that_the_sheet_was_for(two):
    two.goal("h", **measures(polite="manners"))
    rows = graded(hand_out(two, "--goal g --measure safe --sample 2"))
    said = hand_in(two, rows, "more").stdout
    assert "give the measure `safe` `labels: [more, safety]`" in said
    assert "`right`" not in said
    assert "`polite`" not in said
    assert "take `people` out of the `labels` of `right`" in hand_in(two, rows, "people").stdout
    others = graded(hand_out(two, "--goal g --measure right --sample 4"))[len(rows) :]
    assert "for different measures" in hand_in(two, rows + others, "joined").stdout


def test_without_a_recorded_measure_the_hint_asks_for_one(two):
    rows = graded(hand_out(two, "--dataset-id d --arm alpha --sample 2"))
    said = hand_in(two, rows, "more").stdout
    assert "one measure only, the one whose question these grades answer" in said
    assert "labels: [" not in said


def test_a_sheet_of_every_item_gets_the_hint_once_it_is_complete(project):
    three_arms(project, 4).goal(**measures(right="people"))
    rows = graded(hand_out(project, "--goal g"))
    assert "labels: [" not in hand_in(project, rows[:-3], "most").stdout
    assert "`labels: [all, people]`" in hand_in(project, rows, "all").stdout


@pytest.fixture
def graded_apart(project):
    """`right` prefers `alpha`, and `safe` prefers `gamma`. Each has a second set, not yet named."""
    three_arms(project, 12)
    decided = {"decide": {"primary": "right"}}
    project.goal(**measures(right="people", safe="safety") | decided)
    for name in ("people", "more_people"):
        hand_in(project, graded(hand_out(project, "--goal g --measure right --sample 2")), name)
    for name in ("safety", "more_safety"):
        rows = flipped(graded(hand_out(project, "--goal g --measure safe --sample 2")))
        said = hand_in(project, rows, name).stdout
        assert "--labels people" not in said
    return lambda **labels: project.goal(**measures(**labels) | decided)


@pytest.mark.usefixtures("graded_apart")
def test_another_measures_grades_are_not_offered_and_do_not_dissent(project):
    view = project.json("goals --goal g")
    assert view["measures"]["right"]["grading"]["other_sets"] == ["more_people"]
    assert view["measures"]["safe"]["grading"]["other_sets"] == ["more_safety"]
    assert view["recommendation"]["arm"] == "alpha"
    assert not {"people_disagree", "grades"} & {one["kind"] for one in view["cautions"]}


def test_a_measure_that_names_anothers_grades_is_cautioned(project, graded_apart):
    said = "right may mislead: its label set more_safety was graded for the measure safe"
    for safe in ("safety", ["more_safety", "safety"]):
        graded_apart(right=["more_safety", "people"], safe=safe)
        assert any(said in one["text"] for one in project.json("goals --goal g")["cautions"])
    project.policy({"metric": "right", "min": 0.5})
    assert said in project.json("gate p --arm alpha", code=None)["decisions"][0]["explanation"]
    assert said in project.json("compare alpha beta --goal g")["notes"][0]
    project.evh("catalog")
    project.evh("verify site")
    page = (project.root / "site/goals/g.html").read_text()
    assert said in page
    assert "safe: ok, corrected by people" in page
    graded_apart(right=["safety", "people"], safe=["people", "safety"])
    assert "may mislead" not in project.evh("goals --goal g").stdout


@pytest.mark.usefixtures("graded_apart")
def test_agreement_is_given_for_each_question(project):
    found = project.json("labels --dataset-id d")["agreements"]
    assert [(sorted(one["sets"]), one["agreement"]) for one in found] == [
        (["more_people", "people"], 1),
        (["more_safety", "safety"], 1),
    ]
    command = "label-agreement --dataset-id d --labels people"
    assert "different `corrected` measures" in project.evh(f"{command} more_safety").stderr
    assert "different" not in project.evh(f"{command} more_people").stderr


def test_settled_grades_are_for_the_measure_of_those_they_settle(two):
    rows = graded(hand_out(two, "--goal g --measure safe --sample 4"))
    hand_in(two, rows, "safety")
    hand_in(two, flipped(rows[:2]) + rows[2:], "second")
    two.evh("label-agreement --dataset-id d --labels safety second --out s.csv --force")
    said = hand_in(two, graded(read_sheet(two)), "settled").stdout
    assert "give the measure `safe` `labels: [settled, safety]`" in said
    assert "`right`" not in said
