"""`label-agreement`, and the same figures on a dataset's page. All the labels are synthetic."""

import json
import re

import pytest

from evaluation_harness.labels.kappa import fleiss_kappa
from evaluation_harness.store.hashing import digest_bytes
from evaluation_harness.store.project import COPY_FOLDER, COPY_MANIFEST
from support.data_project import DataProject
from support.label_sets import ITEMS, grade, label

AGREE = "label-agreement --dataset-id d --labels"
PROMOTE = "reference-promote --dataset-id d --tier gold --by me --reason why --labels"
PUBLIC = {"EVH_PUBLIC": "1"}


@pytest.fixture(autouse=True)
def _dataset(project):
    project.create("d", ITEMS)


def test_two_sets_get_cohens_kappa_on_the_items_that_both_label(project):
    label(project, "ann", "y" * 25 + "n" * 25 + "yyy")
    label(project, "bob", "y" * 20 + "n" * 5 + "y" * 10 + "n" * 15)
    found = project.json(f"{AGREE} ann --labels bob")
    assert (found["n_items"], found["agreement"], found["kappa"]) == (50, 0.7, 0.4)
    assert found["conflicts"] == [f"i{n}" for n in range(20, 35)]
    assert found["interval"] == pytest.approx([0.5539, 0.8214], abs=1e-4)
    assert found["n_alone"] == 3
    said = project.evh(f"{AGREE} ann bob").stdout
    assert "agree on 35 of the 50 items" in said
    assert "i20: ann says y; bob says n" in said
    assert "15 between `n` and `y`" in said


def test_fleiss_kappa_is_that_of_statsmodels():
    table = "0 0 0 0 14,0 2 6 4 2,0 0 3 5 6,0 3 9 2 0,2 2 8 1 1,7 7 0 0 0,3 2 6 3 0,2 5 3 2 2"
    rows = [map(int, row.split()) for row in f"{table},6 5 2 1 0,0 2 2 3 7".split(",")]
    items = [[answer for answer, n in enumerate(row) for _ in range(n)] for row in rows]
    assert fleiss_kappa(items) == pytest.approx(0.20993070442195522)


def test_sets_that_overlap_in_part_weigh_every_item_alike(project):
    for name, answers in {"a": "yyn-y", "b": "ynnn-", "c": "yy-n-"}.items():
        label(project, name, answers)
    found = project.json(f"{AGREE} a,b,c")
    observed, yes = (1 + 1 / 3 + 1 + 1) / 4, (1 + 2 / 3) / 4
    chance = yes**2 + (1 - yes) ** 2
    assert found["kappa"] == pytest.approx((observed - chance) / (1 - chance))
    assert (found["n_items"], found["agreement"], found["conflicts"]) == (4, 0.75, ["i1"])
    assert [(one["sets"], one["n_items"]) for one in found["pairs"]] == [
        (["a", "b"], 3),
        (["a", "c"], 2),
        (["b", "c"], 3),
    ]


def test_kappa_is_null_where_only_one_answer_is_given(project):
    label(project, "a", "yyy")
    label(project, "b", "yyy")
    found = project.json(f"{AGREE} a b")
    assert (found["agreement"], found["kappa"], found["conflicts"]) == (1, None, [])
    assert "undefined" in project.evh(f"{AGREE} a b").stdout


def test_one_set_or_no_overlap_is_refused_and_an_idle_set_is_named(project):
    label(project, "a", "yn")
    label(project, "b", "--yn")
    label(project, "c", "yn")
    assert "two different label sets" in project.refused(f"{AGREE} a a")
    assert "`a` labels 2 items; `b` labels 2 items" in project.refused(f"{AGREE} a b")
    done = project.evh(f"{AGREE} a b c")
    assert "`b` shares no item" in done.stderr
    assert "Cohen's kappa is 1.00" in done.stdout


def test_grouped_items_get_a_wider_interval(project):
    project.create(
        "g", [{**r, "part": n // 10} for n, r in enumerate(ITEMS)], "--field part --group-by part"
    )
    widths = []
    for dataset in "dg":
        label(project, "a", "y" * 60, dataset)
        label(project, "b", "y" * 40 + "n" * 20, dataset)
        low, high = project.json(f"label-agreement --dataset-id {dataset} --labels a b")["interval"]
        widths.append(high - low)
    assert widths[1] > 2 * widths[0]


def test_nothing_of_an_item_is_printed_in_public(project):
    label(project, "a", ["zqone", "zqone", "same"])
    label(project, "b", ["zqtwo", "ZQONE", "same"])
    for command in (f"{AGREE} a b", f"{AGREE} a b --json", f"{PROMOTE} a b --dry-run"):
        done = project.evh(command, env=PUBLIC)
        assert not re.search("(?i)zq|i0", done.stdout + done.stderr)
        assert re.search('2 conflicts|"n_conflicts": 2', done.stdout)


@pytest.fixture
def graded(project):
    """The arms differ on i0 and i1 alone."""
    project.arm("left", "def answer(text): return 'same'")
    project.arm("right", "def answer(text): return 'own' if text in ('t0', 't1') else 'same'")
    project.goal(measures={"ok": {"type": "regex", "pattern": "same"}})
    project.evh("run --goal g")
    grade(project, "ann", left=["pass"] * 4, right=["fail", "fail", "pass", "pass"])
    grade(project, "bob", left=["PASS", "yes", "1", "no"], right=["0", "Pass.", "true", "0.0"])


@pytest.mark.usefixtures("graded")
def test_an_output_counts_once_however_its_grade_is_spelt(project):
    found = project.json(f"{AGREE} ann bob")
    assert (found["n_items"], found["n_outputs"], found["agreement"]) == (4, 6, 4 / 6)
    assert (found["compared"], found["conflicts"]) == ("outputs", ["i1", "i3"])
    assert project.json("labels")["agreements"][0]["n_outputs"] == 6


@pytest.mark.usefixtures("graded")
def test_labels_of_items_are_not_mixed_with_grades(project):
    label(project, "items", "yy")
    assert "`ann` grades 6 outputs; `items` labels 2 items" in project.refused(f"{AGREE} ann items")
    label(project, "more", "yn")
    done = project.evh(f"{AGREE} ann bob items more --json")
    assert json.loads(done.stdout)["sets"] == ["items", "more"]
    assert "add --outputs" in done.stderr
    assert project.json(f"{AGREE} ann bob items more --outputs")["sets"] == ["ann", "bob"]


def test_a_second_persons_set_is_compared_before_it_is_promoted(project):
    assert "label-agreement" not in label(project, "ann", "yyn").stdout
    steps = re.findall(r"evh (.*)", label(project, "bob", "ynn").stdout)
    assert steps[0] == "label-agreement --dataset-id d --labels ann --labels bob"
    assert "--labels bob --labels ann --tier gold" in steps[1]


def test_the_page_and_a_copy_give_the_agreement_without_the_settling_set(project):
    label(project, "ann", ["zqyes"] * 25 + ["zqno"] * 25)
    label(project, "bob", ["zqyes"] * 20 + ["zqno"] * 5 + ["zqyes"] * 10 + ["zqno"] * 15)
    [people] = project.json("labels")["agreements"]
    assert (people["among"], people["agreement"], people["kappa"]) == ("people", 0.7, 0.4)
    label(project, "settled", ["-"] * 20 + ["zqno"] * 15)
    assert "raises kappa" in project.evh(f"{AGREE} ann bob settled").stderr
    project.evh(f"{PROMOTE} settled ann bob")
    gold = people | {"among": "gold", "settling_sets": ["settled"]}
    assert project.json("labels")["agreements"] == [gold]
    project.evh("copy-data --out copy")
    copy = DataProject(project.root / "copy")
    assert copy.json("labels")["agreements"] == [gold]
    for source in (project, copy):
        source.evh("catalog")
        site = source.files("site")
        [page] = [data.decode() for data in site.values() if b"Agreement between" in data]
        assert all(text in page for text in ("0.700", "0.40", "50 items"))
        assert not any(b"zqyes" in data for data in site.values())


def test_a_copy_from_before_agreement_was_kept_builds_without_it(project):
    label(project, "ann", "yn")
    label(project, "bob", "yy")
    project.evh(f"{PROMOTE} ann bob")
    project.evh("copy-data --out copy")
    copy = DataProject(project.root / "copy")
    file, manifest = copy.root / COPY_FOLDER / "listings.json", copy.root / COPY_MANIFEST
    before, listings = file.read_bytes(), json.loads(file.read_bytes())
    labels = listings["facts"]["labels"]["d"]
    del labels["agreements"], labels["references"][0]["rule"]
    file.write_text(json.dumps(listings))
    hashes = digest_bytes(before), digest_bytes(file.read_bytes())
    manifest.write_text(manifest.read_text().replace(*hashes))
    copy.evh("catalog")
    assert "Agreement between" not in (copy.root / "site/datasets/d.html").read_text()


def test_a_split_has_the_agreement_on_its_own_items(project):
    label(project, "ann", "y" * 60)
    label(project, "bob", "yn" * 30)
    project.evh("dataset-split d --test 0.5")
    found = {one["dataset"]: one["n_items"] for one in project.json("labels")["agreements"]}
    assert found["d"] == found["d_test"] + found["d_validation"] == 60


def test_sets_by_one_person_are_said_to_be(project):
    for name, by, numbers in [("mon", "Ann", [0, 1]), ("tue", "ann", [0, 1]), ("wed", "Ann", [2])]:
        project.write_csv("l.csv", [{"item": f"i{n}", "label": "yny"[n]} for n in numbers])
        project.evh(f"label-import l.csv --dataset-id d --set {name} --by {by}")
    label(project, "bob", "nny")
    said = "`mon` and `tue` are one person's"
    assert said in project.evh(f"{AGREE} mon tue wed bob").stderr
    assert "one person" not in project.evh(f"{AGREE} mon wed bob").stderr
    for rule, is_said in {"first": False, "unanimous": True, "majority": True}.items():
        assert (said in project.evh(f"{PROMOTE} bob mon tue wed --rule {rule}").stderr) == is_said
    assert project.labels("d")["i0"] == ["y"]
    project.evh("copy-data --out copy")
    for source in (project, DataProject(project.root / "copy")):
        source.evh("catalog")
        site = source.files("site").values()
        assert any("mon and tue are one person’s".encode() in data for data in site)
