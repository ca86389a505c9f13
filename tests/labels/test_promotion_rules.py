"""`reference-promote --rule` and `--dry-run`. All the labels are synthetic."""

import json
import re

import pytest

from support.label_sets import ITEMS, label

PROMOTE = "reference-promote --dataset-id d --tier gold --by me --reason why --labels"


@pytest.fixture
def three(project):
    """i0 is agreed, i1 two to one, i2 tied, i3 split three ways, and i4 has one label."""
    project.create("d", ITEMS)
    for name, answers in {"a": "ynyxy", "b": "yyny", "c": "yy-z"}.items():
        label(project, name, answers)


def header(project, revision):
    return json.loads(
        (project.root / f"data/references/gold/d/{revision}/reference.json").read_text()
    )


@pytest.mark.usefixtures("three")
@pytest.mark.parametrize(
    ("rule", "gold"), [("first", "ynyxy"), ("majority", "yy--y"), ("unanimous", "y---y")]
)
def test_each_rule_takes_its_own_labels(project, rule, gold):
    said = project.evh(f"{PROMOTE} a b c --rule {rule}")
    assert project.labels("d") == {f"i{n}": [one] for n, one in enumerate(gold) if one != "-"}
    assert said.stdout.index("i2: a says y; b says n") < said.stdout.index("Made revision 1")
    if rule != "first":
        assert f"leaves {gold.count('-')} items unlabelled" in said.stderr
        assert "1 from one set alone" in said.stdout
    project.evh("validate")


def test_the_commonest_answer_is_no_majority(project):
    project.create("d", ITEMS)
    for name, answers in zip("abcd", ["yy", "yy", "yn", "yx"], strict=True):
        label(project, name, answers)
    assert "(no majority: unlabelled)" in project.evh(f"{PROMOTE} a,b,c,d --rule majority").stdout
    assert project.labels("d") == {"i0": ["y"]}


def test_another_rule_is_a_new_revision_and_first_is_stored_as_it_always_was(project):
    project.create("d", ITEMS)
    label(project, "a", "yn")
    label(project, "b", "yn")
    project.evh(f"{PROMOTE} a b")
    assert "Nothing to do" in project.evh(f"{PROMOTE} a b --rule first").stdout
    assert "Made revision 2" in project.evh(f"{PROMOTE} a b --rule majority").stdout
    assert "Nothing to do" in project.evh(f"{PROMOTE} a b --rule majority").stdout
    first, second = header(project, 1), header(project, 2)
    assert (first["format"], "rule" in first) == (2, False)
    assert (second["format"], second["rule"]) == (3, "majority")
    assert project.json("labels")["references"][0]["rule"] == "majority"


@pytest.mark.usefixtures("three")
def test_a_dry_run_says_what_would_change_and_writes_nothing(project):
    project.evh(f"{PROMOTE} a")
    label(project, "extra", "-----y")
    before = project.files("data")
    flags = "--dataset-id d --tier gold --labels a,b,c,extra --rule majority"
    said = project.evh(f"reference-promote {flags} --dry-run")
    assert "Would make revision 2" in said.stdout
    assert "1 label changed, 1 added, 2 dropped" in said.stdout
    assert "promote again" not in said.stderr
    assert project.files("data") == before
    assert "Missing option '--by'" in project.evh(f"reference-promote {flags}", code=2).stderr


def test_a_rule_that_leaves_no_label_promotes_nothing(project):
    project.create("d", ITEMS)
    label(project, "a", "yn")
    label(project, "b", "ny")
    assert "leaves no item" in project.refused(f"{PROMOTE} a b --rule unanimous")
    assert not project.json("labels")["references"]


@pytest.mark.usefixtures("three")
def test_the_offered_commands_keep_the_rule_until_every_conflict_is_settled(project):
    project.create("v2", [{"id": "new", "text": "new", "label": "n"}], "--from d")
    warned = project.evh(f"{PROMOTE} a b c --rule majority").stderr
    project.evh(re.search(r"evh (reference-promote .*)", warned)[1])
    assert project.labels("v2") == project.labels("d") | {"new": ["n"]}
    project.evh(re.search(r"evh (.*)", label(project, "tie", "--n").stdout)[1])
    assert project.labels("d") == {"i0": ["y"], "i1": ["y"], "i2": ["n"], "i4": ["y"]}
    project.evh(re.search(r"evh (.*)", label(project, "settled", "-nnw").stdout)[1])
    assert list(project.labels("d").values()) == [[one] for one in "ynnwy"]


CALLS = {
    "a": [["find", "book"], ["find", "find"], [], ["find"]],
    "b": [["book", "find"], ["find"], ["find"], "find"],
    "c": [["book", "find"], ["find", "find"], [], ["find"]],
}


def test_lists_conflict_by_order_and_repeats_once_a_goal_reads_them_as_calls(project):
    project.create("d", ITEMS)
    for name, answers in CALLS.items():
        label(project, name, answers)
    said = project.evh(f"{PROMOTE} a b").stdout
    assert "On 2 items the sets list the same labels in another order" in said
    assert "between label sets" not in said
    project.goal(measures={"ok": {"type": "tool_calls"}})
    said = project.evh(f"{PROMOTE} a b").stdout
    assert 'i0: a says ["find","book"]; b says ["book","find"]' in said
    assert "Nothing to do" in said
    found = project.json("label-agreement --dataset-id d --labels a b")
    assert found["conflicts"] == ["i0", "i1", "i2"]
    project.evh(f"{PROMOTE} b a c --rule majority")
    shown = [one["label"] for one in project.json("dataset-items --dataset-id d --limit 3")]
    assert shown == CALLS["c"][:3]
    project.evh("validate")


def test_calls_with_arguments_need_no_goal_to_be_known(project):
    project.create("d", ITEMS)
    calls = [{"name": "find", "arguments": {}}, {"name": "book", "arguments": {}}]
    label(project, "a", [calls])
    label(project, "b", [calls[::-1]])
    assert "1 conflict" in project.evh(f"{PROMOTE} a b").stdout
