"""Labels that change after versions were made, or on two git branches at once."""

import re
import subprocess

import pytest

ROWS = [{"id": f"i{n}", "text": f"t{n}", "label": "A"} for n in range(8)]
ADDED = [{"id": "new", "text": "added", "label": "N"}]


def label(project, dataset, name, **labels):
    project.write_csv(".evh/l.csv", [{"item": item, "label": one} for item, one in labels.items()])
    project.evh(f"label-import .evh/l.csv --dataset-id {dataset} --set {name} --by me")


def promote(project, dataset, sets, tier="gold"):
    flags = f"--dataset-id {dataset} --labels {sets} --tier {tier} --by me --reason why"
    return project.evh(f"reference-promote {flags}")


def follow(project, said):
    project.evh(re.search(r"evh (reference-promote .*)", said)[1])


def notes(project):
    said = project.evh("validate")
    return said.stdout + said.stderr


@pytest.mark.parametrize("table", [ADDED, ROWS + ADDED])
def test_a_version_with_its_own_gold_is_named_with_the_command_that_corrects_it(project, table):
    project.create("v1", ROWS)
    project.create("v2", table, "--from v1")
    project.create("plain", [{"id": "x", "text": "x"}], "--from v1")
    project.evh("dataset-split v2 --test 0.5")
    project.goal("split", "v2_test")
    label(project, "v1", "fix", i0="B")
    said = promote(project, "v1", "fix,table")
    assert "`v2` keeps its own gold labels, which `v2_test` and `v2_validation`" in said.stderr
    assert "on 1 item" in said.stderr
    assert "plain" not in said.stderr
    assert "evh rescore --goal split" in said.stdout
    assert "`v2` keeps its own" in notes(project)
    follow(project, said.stderr)
    assert project.labels("v2") == project.labels("v1") | {"new": ["N"]}
    assert "keeps its own" not in notes(project)


def test_labels_that_the_parent_gave_up_are_given_up_by_the_offered_command(project):
    project.create("v1", ROWS)
    project.create("v2", ADDED, "--from v1")
    label(project, "v1", "review", i0="A")
    follow(project, promote(project, "v1", "review").stderr)
    assert project.labels("v2") == {"i0": ["A"], "new": ["N"]}


def test_a_label_that_a_version_meant_to_change_is_no_news(project):
    project.create("v1", ROWS)
    project.create("v2", [{**ROWS[0], "label": "Z"}, {**ROWS[1], "text": "other"}], "--from v1")
    label(project, "v1", "fix", i1="B")
    assert promote(project, "v1", "fix,table").stderr == ""


def test_a_versions_own_silver_is_named_too(project):
    project.create("v1", ROWS)
    project.create("v2", ADDED, "--from v1")
    promote(project, "v2", "table", "silver --name s")
    label(project, "v1", "fix", i0="B")
    said = promote(project, "v1", "fix,table", "silver --name s").stderr
    assert "--dataset-id v2 --labels fix --labels table --tier silver --name s" in said


def test_no_command_is_offered_that_would_promote_another_set_of_the_same_name(project):
    project.create("v1", ROWS)
    project.create("v2", ADDED, "--from v1")
    label(project, "v2", "fix", new="M")
    label(project, "v1", "fix", i0="B")
    assert "under a new name" in promote(project, "v1", "fix,table").stderr


def git(project, *words):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *words], cwd=project.root, capture_output=True)


def merge(project, ours, theirs, *flags):
    """Do each on a branch of its own, and merge. Returns whether git found no conflict."""
    project.create("d", ROWS)
    project.goal()
    git(project, "init", "-b", "base")
    for branch, work in {"base": lambda: None, "theirs": theirs, "ours": ours}.items():
        git(project, "checkout", "-b", branch, *(["base"] if branch != "base" else []))
        work()
        git(project, "add", "-A")
        assert git(project, "commit", "-m", branch).returncode == 0
    return git(project, "merge", *flags, "theirs").returncode == 0


def correct(project, *names):
    for place, name in enumerate(names):
        label(project, "d", name, **{f"i{place}": name})
        promote(project, "d", ",".join([*names[: place + 1], "table"]))


def test_two_promotions_conflict_and_nothing_decides_on_the_markers(project):
    assert not merge(project, lambda: correct(project, "a"), lambda: correct(project, "b"))
    assert "references/gold/d/2" in project.evh("validate", code=1).stdout
    assert "references/gold/d/2" in project.refused("labels")


def test_revisions_from_two_branches_decide_nothing_until_one_more_settles_them(project):
    ours, theirs = lambda: correct(project, "a"), lambda: correct(project, "b", "c")
    assert merge(project, ours, theirs, "-X", "ours")
    assert "two branches" in project.evh("validate", code=1).stdout
    assert "two branches" in project.refused("dataset-items --dataset-id d")
    label(project, "d", "more", i2="m")
    assert "revision 4" in promote(project, "d", "b,c,table").stdout
    project.evh("validate")


def test_a_reference_whose_set_lost_a_merge_is_found(project):
    ours, theirs = lambda: label(project, "d", "a", i0="other"), lambda: correct(project, "a")
    assert merge(project, ours, theirs, "-X", "ours")
    assert "1 label from `a`, which now says otherwise" in project.evh("validate", code=1).stdout
    promote(project, "d", "a,table")
    project.evh("validate")


def test_conflict_markers_are_found_in_every_file(project):
    project.write("data/fields/f.yaml", "description: |\n  Text.\nfields: {}\n")
    project.capture("c", [{"id": "a", "body": "x"}])
    project.create("d", ROWS)
    promote(project, "d", "table", "silver")
    for path in sorted(path for path in (project.root / "data").rglob("*") if path.is_file()):
        whole = path.read_bytes()
        path.write_bytes(b"<<<<<<< HEAD\n%s=======\n%s>>>>>>> other\n" % (whole, whole))
        assert project.evh("validate", code=None).returncode != 0, path
        path.write_bytes(whole)


def test_a_sheet_does_not_label_an_input_that_has_since_changed(project):
    project.create("v1", [{"id": "a", "text": "=old"}, {"id": "b", "text": "same"}])
    project.evh("label-sheet --dataset-id v1 --out sheet.csv")
    project.write("sheet.csv", (project.root / "sheet.csv").read_bytes().replace(b",,", b",A,"))
    project.create("v2", [{"id": "a", "text": "new"}], "--from v1")
    said = project.evh("label-import sheet.csv --dataset-id v2 --set s --by me").stderr
    assert "1 row whose `input` is that of another version" in said
    assert project.labels("v2", "s") == {"b": ["A"]}
    assert project.evh("label-import sheet.csv --dataset-id v1 --set s --by me").stderr == ""


def test_an_item_without_an_input_takes_no_label_on_its_id_alone(project):
    project.scores({"arm": [1, 0]})
    label(project, "d", "s", i0="A", i1="B")
    promote(project, "d", "s")
    project.create("v2", [{"id": "i0", "text": "now known"}], "--from d")
    assert project.labels("v2") == {"i1": ["B"]}
    (project.root / "data/datasets/d.json").unlink()
    said = project.refused("import-run results.csv --dataset-id d --score ok")
    assert "earlier dataset `d`" in said
