import re
import shutil

import pytest

from evaluation_harness.store.goals import USAGE
from support.data_project import DataProject


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    project = DataProject.create_in(tmp_path_factory.mktemp("whole"))
    project.capture("c", [{"id": f"r{n}", "body": "text"} for n in range(2)])
    project.evh("dataset-from-capture c --dataset-id from_c")
    project.echo_items(2)
    project.arm("a", "def answer(text): return text")
    project.policy({"min": 0.1})
    project.evh("run --goal g")
    project.evh("validate")
    return project


@pytest.fixture
def copy(whole, tmp_path):
    return DataProject(shutil.copytree(whole.root, tmp_path / "copy"))


@pytest.mark.parametrize(
    ("pattern", "old", "new"),
    [
        ("captures/c/records/r0.json", "text", "edited"),
        ("sources/d/items.jsonl", "t0", "t9"),
        ("datasets/d.items.jsonl", "i0", "i9"),
        ("labels/d/*/labels.jsonl", "t0", "t9"),
        ("references/gold/d/1/labels.jsonl", "t0", "t9"),
        ("runs/*/outputs.jsonl", "t0", "t9"),
        ("runs/*/numbers.json", "OK", "ERROR"),
        ("runs/*/scores/*.json", "1.0", "0.0"),
        ("goals/g.yaml", "dataset: d", "dataset: gone"),
        ("policies/p.yaml", "metric: ok", "metric: gone"),
        ("arms/a.yaml", "systems/a.py", "systems/gone.py"),
    ],
)
def test_one_edit_is_a_finding_that_names_its_file(copy, pattern, old, new):
    (path,) = (copy.root / "data").glob(pattern)
    path.write_text(path.read_text().replace(old, new))
    (finding, *_) = copy.json("validate", code=1)["findings"]
    assert finding["file"].startswith("data/" + pattern.split("/")[0])


def test_some_records_missing_is_a_fault_and_all_of_them_is_not(copy):
    (copy.root / "data/captures/c/records/r0.json").unlink()
    assert "1 record missing" in copy.evh("validate", code=1).stdout
    (copy.root / "data/captures/c/records/r1.json").unlink()
    assert "not fetched" in copy.evh("validate").stdout


def test_edited_scores_decide_nothing(copy):
    (path,) = copy.root.glob("data/runs/*/scores/*.json")
    path.write_text(path.read_text().replace("1.0", "0.0"))
    assert "has changed" in copy.refused("gate p --arm a")


@pytest.mark.parametrize(
    ("pattern", "command"),
    [
        ("captures/c/capture.json", "captures"),
        ("datasets/d.json", "datasets"),
        ("references/gold/d/1/reference.json", "labels"),
        ("runs/*/run.json", "runs"),
        ("runs/*/scores/*.json", "goals"),
    ],
)
def test_a_file_of_a_newer_format_is_refused_by_name(copy, pattern, command):
    (path,) = (copy.root / "data").glob(pattern)
    path.write_text(re.sub(r'"format": \d+', '"format": 99, "new": true', path.read_text()))
    message = copy.refused(command)
    assert all(part in message for part in (path.name, "format 99", "Upgrade"))


@pytest.mark.parametrize(
    ("rule", "problem"),
    [
        ({"metric": "cost_usd", "kind": "observed_count", "max_failures": 0}, "not pass or fail"),
        ({"metric": "okk", "min": 0.5}, "has no measure `okk`"),
        ({"min": 90}, "`min` of the rule `r0`"),
        ({"min": 0.5, "slice": {"team": "x"}}, "has no field `team`"),
    ],
)
def test_a_rule_that_the_gate_refuses_is_a_finding(copy, rule, problem):
    copy.policy(rule)
    assert problem in copy.refused("gate p --arm a")
    assert problem in copy.evh("validate", code=1).stdout


def test_a_rule_may_name_any_usage_figure(copy):
    copy.policy(*({"metric": name, "max": 1000} for name in USAGE))
    copy.evh("validate")


def test_a_copied_run_and_a_link_to_a_lost_one_are_named_with_what_to_do(tmp_path):
    project = DataProject.create_in(tmp_path)
    project.echo_items(3)
    project.arm("a", "def answer(text): return text")
    project.evh("run --goal g")
    (run,) = (tmp_path / "data/runs").iterdir()
    shutil.copytree(run, run.with_name("backup"))
    run.with_name("lost").symlink_to(tmp_path / "gone")
    assert "If it is a copy or a link, remove it." in project.refused("goals")
    done = project.evh("validate", code=1)
    said = " ".join((done.stdout + done.stderr).split())
    assert "data/runs/lost: this link leads nowhere" in said
    assert "If it is a copy or a link, remove it." in said
