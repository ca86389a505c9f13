"""`label-agreement --out`, there and back. All the labels are synthetic."""

import re

import pytest

from support.browser import chromium
from support.label_page import download, opened
from support.label_sets import ITEMS, grade, label
from support.sheets import graded, grades, hand_in, hand_out, read_sheet, three_arms

AGREE = "label-agreement --dataset-id d --labels ann bob"


@pytest.fixture
def two(project):
    project.create("d", ITEMS)
    label(project, "ann", ["yes", "yes", "no", "maybe"])
    rows = [{"item": f"i{n}", "label": "no", "note": "=unsure" * (n == 1)} for n in range(3)]
    hand_in(project, rows, "bob", "--dataset-id d")


def follow(project, said, file):
    for command in re.findall(r"evh ((?:label-import|reference-promote) .*)", said):
        project.evh(command.replace("DOWNLOAD.csv", file))


@pytest.mark.usefixtures("two")
def test_a_sheet_of_conflicts_comes_back_as_the_set_that_wins(project):
    said = project.evh(f"{AGREE} --out s.csv").stdout
    rows = read_sheet(project)
    assert [list(row.values()) for row in rows] == [
        ["i0", "t0", "yes", "no", "", "", ""],
        ["i1", "t1", "yes", "no", "'=unsure", "", ""],
    ]
    assert "Choices: `maybe`, `no` and `yes`" in said
    project.write_csv("s.csv", [rows[0] | {"label": "no"}, rows[1] | {"label": "maybe"}])
    assert "may hold someone's labels" in project.refused(f"{AGREE} --out s.csv")
    follow(project, said, "")
    assert list(project.labels("d").values()) == [["no"], ["maybe"], ["no"], ["maybe"]]


@pytest.mark.usefixtures("two")
def test_conflicts_are_settled_on_a_page(project):
    said = project.evh(f"{AGREE} --out c.html").stdout
    with chromium() as browser, opened(browser, project.root / "c.html") as page:
        assert page.locator("#values h3").all_text_contents() == ["input", "ann says", "bob says"]
        page.get_by_role("button", name=re.compile("maybe")).click()
        assert "=unsure" in page.inner_text("main")
        page.get_by_role("button", name=re.compile(r"\bno\b")).click()
        download(page, project.root / "back.csv")
    follow(project, said, "back.csv")
    assert list(project.labels("d").values()) == [["maybe"], ["no"], ["no"], ["maybe"]]


@pytest.mark.usefixtures("two")
def test_nothing_is_written_in_public_or_without_a_conflict(project):
    done = project.evh(f"{AGREE} --out s.csv", code=None, env={"EVH_PUBLIC": "1"})
    assert done.returncode
    assert "EVH_PUBLIC" in done.stderr
    assert ".html file" in project.refused(f"{AGREE} --out s.txt")
    label(project, "twin", ["yes"])
    same = "label-agreement --dataset-id d --labels ann twin --out s.csv"
    assert "was not written" in project.evh(same).stdout
    assert project.json(same)["out"] is None
    assert not list(project.root.glob("s.*"))


def test_conflicts_over_outputs_stay_blind_and_grade_every_arm_that_gave_them(project):
    three_arms(project)
    rows = graded(hand_out(project, "--goal g"))
    hand_in(project, rows, "ann")
    disputed = ("good t0", "bad t3")
    flipped = {"pass": "fail", "fail": "pass"}
    bobs = [r | {"label": flipped[r["label"]]} if r["output"] in disputed else r for r in rows]
    assert "evh label-agreement" in hand_in(project, bobs, "bob").stdout
    project.evh(f"{AGREE} --out c.html")
    assert not re.search("gamma|beta", (project.root / "c.html").read_text())
    assert project.json(f"{AGREE} --out c.csv")["conflicts"] == ["i0", "i3"]
    assert not re.search("alpha|beta|gamma", (project.root / "c.csv").read_text())
    conflicts = read_sheet(project, "c.csv")
    assert [(r["output"], r["ann says"], r["bob says"]) for r in conflicts] == [
        ("good t0", "pass", "fail"),
        ("bad t3", "fail", "pass"),
    ]
    hand_in(project, graded(conflicts), "settled")
    assert grades(project, "settled") == {
        ("i0", "alpha"): ["pass"],
        ("i0", "beta"): ["pass"],
        ("i3", "gamma"): ["fail"],
    }
    project.evh("validate")


def test_a_scale_keeps_its_numbers_and_a_note_that_names_an_arm_is_warned_of(project):
    three_arms(project)
    grade(project, "ann", alpha=["1", "5.0", "10"])
    rows = [{"item": "i0", "arm": "alpha", "label": 2, "note": "Alpha rambles"}]
    hand_in(project, rows, "bob", "--dataset-id d")
    done = project.evh(f"{AGREE} --out c.csv")
    assert "Choices: `1`, `2`, `5` and `10`" in done.stdout
    assert "holds an arm's name" in done.stderr


def test_each_answer_on_a_pair_is_given_for_the_side_that_is_shown(project):
    three_arms(project)
    pairs = hand_out(project, "--dataset-id d --arm alpha --baseline gamma")
    for name, said in {"ann": "win", "bob": "0.5"}.items():
        hand_in(project, [row | {"label": said} for row in pairs], name, "--dataset-id d")
    project.evh(f"{AGREE} --out c.csv")
    rows = read_sheet(project, "c.csv")
    shown = {(row["output"].split()[0], row["ann says"], row["bob says"]) for row in rows}
    assert shown == {("good", "win", "tie"), ("bad", "loss", "tie")}
    assert "win, tie or loss" in project.refused(f"{AGREE} --out d.csv --choices a,b")
    hand_in(project, [row | {"label": row["ann says"]} for row in rows], "settled")
    assert grades(project, "settled") == grades(project, "ann")


def promote_by(project, rule, **sets):
    project.create("d", ITEMS)
    for name, answers in sets.items():
        label(project, name, answers)
    flags = f"--labels {','.join(sets)} --rule {rule} --by me --reason votes"
    project.evh(f"reference-promote --dataset-id d --tier gold {flags}")


@pytest.mark.parametrize("rule", ["majority", "unanimous"])
def test_the_settled_set_wins_whatever_rule_gold_had(project, rule):
    promote_by(project, rule, ann="yyy", bob="nny", cy="yyy")
    said = project.evh(f"{AGREE} --out s.csv").stdout
    assert "add here: --labels cy" in said
    project.write_csv("s.csv", [row | {"label": "n"} for row in read_sheet(project)])
    follow(project, said, "")
    assert list(project.labels("d").values()) == [["n"], ["n"], ["y"]]


def test_importing_settled_conflicts_ends_the_vote_and_another_labeller_joins_it(project):
    promote_by(project, "majority", ann="yyy", bob="nny", cy="yyy")
    assert "--rule majority" in label(project, "dee", "yyy").stdout
    done = label(project, "half", "n")
    assert "leaves 1 conflict open" in done.stderr
    follow(project, done.stdout, "")
    assert project.labels("d")["i0"] == ["n"]


def test_conflicts_keep_the_choices_that_the_labellers_had(project):
    project.create("d", ITEMS)
    choices = [f"c{n}" for n in range(77)]
    rows = hand_out(project, f"--dataset-id d --choices {','.join(choices)}")
    for name, start in {"ann": 0, "bob": 10}.items():
        hand_in(project, [r | {"label": f"c{start + n}"} for n, r in enumerate(rows[:9])], name)
    project.write("how.md", "Prefer the **narrower** class.")
    project.evh(f"{AGREE} --out c.html --instructions how.md")
    with chromium() as browser, opened(browser, project.root / "c.html") as page:
        assert page.evaluate("evh.task.choices") == choices
        assert page.inner_text("#instructions strong") == "narrower"
    done = project.evh(f"{AGREE} --out c.csv --choices Left,Right --instructions how.md")
    assert "Choices: `Left` and `Right`." in done.stdout
    assert "no place for the instructions" in done.stderr
    hand_in(project, [read_sheet(project, "c.csv")[0] | {"label": "left"}], "settled")
    assert project.label_rows("d", "settled")[0]["labels"] == ["Left"]
    assert "add --out" in project.evh(f"{AGREE} --choices a,b", code=2).stderr


def test_disputed_grades_keep_their_choices_and_their_spelling(project):
    three_arms(project)
    [row, *_] = hand_out(project, "--goal g --choices Yes,Partly,No")
    for name, said in {"ann": "Yes", "bob": "No"}.items():
        hand_in(project, [row | {"label": said}], name)
    assert "Choices: `Yes`, `Partly` and `No`." in project.evh(f"{AGREE} --out c.csv").stdout
    assert [(r["ann says"], r["bob says"]) for r in read_sheet(project, "c.csv")] == [("Yes", "No")]
