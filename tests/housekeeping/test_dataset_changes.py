"""`dataset-create --drop` and `dataset-edit`."""

import json
import shutil

import pytest

ECHO = "def answer(text):\n    print(text, file=open('calls.log', 'a'))\n    return text"
ROWS = [
    {"id": f"i{k}", "text": f"t{k}", "label": f"t{k}", "desk": f"zq{k % 2}marker"} for k in range(8)
]


@pytest.fixture
def project(project):
    project.write("data/project.yaml", {"egress": ["raw_inputs"]})
    project.create("d", ROWS, "--public-field desk --tag a=1 --tag b=2 --description old")
    project.arm("a", ECHO)
    project.goal()
    return project


@pytest.mark.parametrize("flags", ["--drop i1 i2", "--drop i1 --drop i2 i1", "--drop=i1 i2"])
def test_a_version_without_some_items_inherits_labels_and_outputs(project, flags):
    project.evh("run --goal g")
    project.calls()
    command = f"dataset-create {flags} --dataset-id v2 --from d"
    assert "2 dropped" in project.evh(command).stdout
    assert "Nothing to do" in project.evh(command).stdout
    assert list(project.labels("v2")) == ["i0", "i3", "i4", "i5", "i6", "i7"]
    project.goal(dataset="v2")
    assert project.json("run --goal g")["arms"][0]["metrics"]["ok"]["n_observed"] == 6
    assert project.calls() == []
    assert project.json("datasets")[1]["changes"] == {"added": 0, "removed": 2, "changed": 0}
    for command in ("validate", "catalog", "copy-data --out copy", "--project copy datasets"):
        project.evh(command)
    assert any(b"0 added, 2 removed" in page for page in project.files("site").values())


def test_dropping_goes_with_new_items_and_keeps_hiding(project):
    project.evh("dataset-hide d")
    project.create("v2", [{"id": "new", "text": "n", "label": "n"}], "--from d --drop i0 i7")
    assert list(project.labels("v2")) == [*(f"i{k}" for k in range(1, 7)), "new"]
    assert project.dataset("v2").text == "hidden"
    project.evh("validate")


def test_a_drop_that_cannot_be_meant_is_refused(project):
    create = "dataset-create --dataset-id v2"
    assert "nope" in project.refused(f"{create} --from d --drop i1 nope")
    assert "needs --from" in project.refused(f"{create} --drop i1")
    assert "every item" in project.refused(f"{create} --from d --drop", *(r["id"] for r in ROWS))
    table = "--table table.csv --input text --label label"
    assert "both given and dropped" in project.refused(f"{create} --from d --drop i1 {table}")


def test_an_edit_leaves_runs_current_and_inputs_restorable(project):
    before = project.json("run --goal g")
    project.calls()
    project.evh("dataset-edit d --description new --tag a=3 --untag b --private-field DESK")
    found = project.dataset("d")
    assert (found.description, found.tags, found.fields["desk"].public) == (
        "new",
        {"a": "3"},
        False,
    )
    assert (project.json("run --goal g")["arms"], project.calls()) == (before["arms"], [])
    assert "Nothing to do" in project.evh("dataset-edit d --tag a=3").stdout
    shutil.rmtree(project.root / "data/sources")
    assert "Restored" in project.create("d", ROWS, "--public-field desk --tag a=1").stdout
    assert project.dataset("d") == found


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("", "Say what to change"),
        ("--tag a", "KEY=VALUE"),
        ("--untag c", "no tag `c`"),
        ("--untag a=9", "no tag `a=9`"),
        ("--tag a=2 --untag a", "both"),
        ("--tag c=1 --public-field dusk", "desk"),
        ("--public-field desk --private-field desk", "both"),
    ],
)
def test_a_bad_edit_is_refused(project, flags, said):
    assert said in project.refused(f"dataset-edit d {flags}")


def test_a_private_field_reaches_heirs_and_names_what_still_publishes_it(project):
    project.evh("dataset-split d --test 0.5 --seed 1")
    project.write("data/fields/f.yaml", {"fields": {"desk": {"public": True}}})
    project.create("twin", ROWS, "--fieldset f")
    project.evh("catalog")
    warned = project.evh("dataset-edit d --private-field desk").stderr
    assert "dataset-edit twin --private-field desk" in warned
    assert "site/ may still hold the values of `desk` of `d`" in warned
    assert "field set `f`" in project.evh("dataset-edit twin --private-field desk").stderr
    assert "earlier site" not in project.evh("catalog").stderr
    assert not any(b"zq1marker" in page for page in project.files("site").values())
    assert "makes it public" in project.create("v2", ROWS[:1], "--from twin --fieldset f").stderr
    assert "stays private in" in project.evh("dataset-edit d --public-field desk").stderr
    assert not project.dataset("d_test").fields["desk"].public


def test_an_edit_never_unhides(project):
    project.evh("dataset-hide d")
    assert "stays withheld" in project.evh("dataset-edit d --public-field desk --tag c=1").stderr
    assert project.dataset("d").text == "hidden"
    public = project.json("dataset-items --dataset-id d", env={"EVH_PUBLIC": "1"})
    assert "marker" not in json.dumps(public)


def test_one_edit_corrects_a_link_that_splits_inherited(project):
    assert "relative link" in project.create("e", ROWS, "--description [notes](notes.md)").stderr
    project.evh("dataset-split e --test 0.5 --seed 1")
    assert "notes.md" in project.evh("catalog").stderr
    assert not project.evh("dataset-edit e --description [notes](https://example.org)").stderr
    assert "notes.md" not in project.evh("catalog").stderr
