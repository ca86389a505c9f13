"""Which of an arm's runs counts: after merges, with odd clocks, and as `ARM@previous`."""

import json
import shutil
from datetime import UTC, datetime

import pytest

from evaluation_harness.store import run_writing, runs
from support.data_project import DataProject

RIGHT, WRONG = "def answer(text): return text", "def answer(text): return 'no'"


def branch(project, name):
    return DataProject(shutil.copytree(project.root, project.root.with_name(name)))


def merge_runs(source, target):
    shutil.copytree(source.root / "data/runs", target.root / "data/runs", dirs_exist_ok=True)


def estimate(project):
    return project.standings()["a"]["metrics"]["ok"]["estimate"]


def test_after_a_merge_the_later_import_counts_though_the_other_branch_made_more(project):
    project.scores({"a": [1, 0, 1, 0]})
    other = branch(project, "other")
    project.scores({"a": [1, 1, 1, 0]})
    project.scores({"a": [1, 1, 1, 1]})
    other.scores({"a": [0, 0, 0, 0]})
    merge_runs(other, project)
    assert (len(project.json("runs")), estimate(project)) == (4, 0)
    project.evh("validate")


def test_a_run_follows_those_that_it_knew_when_the_clock_goes_back(project, monkeypatch):
    class Slow(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime(2001, 1, 1, tzinfo=UTC)

    project.scores({"a": [1, 1]})
    monkeypatch.setattr(run_writing, "datetime", Slow)
    monkeypatch.setattr(run_writing, "now", Slow.now)
    project.scores({"a": [0, 0]})
    assert estimate(project) == 0


@pytest.mark.parametrize(
    ("numbers", "hours", "latest"),
    [([1, 2, 1], [1, 2, 3], 2), ([1, 2, 3], [3, 2, 1], 2), ([1, 2, 1], [1, 3, 2], 1)],
    ids=["merged", "clock went back", "merged, the longer branch later"],
)
def test_the_first_releases_runs_are_ordered_by_time_and_number(project, numbers, hours, latest):
    for n_right in range(3):
        project.scores({"a": [1] * n_right + [0] * (4 - n_right)})
    for run, number, hour in zip(runs.list_runs(project.project), numbers, hours, strict=True):
        path = runs.run_folder(project.project, run.run) / runs.HEADER
        header = json.loads(path.read_text()) | {"format": 1, "number": number}
        del header["ordered_at"]
        path.write_text(json.dumps(header | {"started_at": f"2020-01-01T0{hour}:00:00Z"}))
    assert estimate(project) == latest / 4


def test_a_merge_that_leaves_the_latest_run_stale_is_mended_with_no_call(project):
    project.echo_items(3)
    other = branch(project, "other")
    project.arm("a", "def answer(text): print(text, file=open('calls.log', 'a')); return text")
    project.evh("run --goal g")
    other.arm("a", WRONG)
    other.evh("run --goal g")
    merge_runs(other, project)
    project.calls()
    assert project.standings()["a"]["ruled_out_code"] == "stale"
    project.evh("run --goal g")
    assert (project.calls(), estimate(project)) == ([], 1)


def test_a_retry_on_one_branch_does_not_bring_back_what_fresh_set_aside_on_another(project):
    project.echo_items(2)
    project.arm("a", "import os\ndef answer(text): return os.environ[text]")
    project.evh("run --goal g", env={"t0": "t0"})
    other = branch(project, "other")
    project.evh("run --goal g --fresh", env={"t0": "no", "t1": "no"})
    other.evh("run --goal g", env={"t1": "t1"})
    merge_runs(other, project)
    assert project.standings()["a"]["ruled_out_code"] == "stale"
    project.evh("run --goal g")
    assert estimate(project) == 0


def gain_on_previous(project):
    return project.json("compare a a@previous --goal g")["metrics"]["ok"]["estimate"]


def test_previous_passes_over_retries_and_follows_an_undone_edit(project, monkeypatch):
    project.echo_items(4)
    project.arm("a", RIGHT)
    project.evh("run --goal g")
    assert "no whole run before" in project.refused("compare a a@previous --goal g")
    project.arm("a", "import os\ndef answer(text): return text == 't0' and os.environ['UP'] or ''")
    project.evh("run --goal g")
    monkeypatch.setenv("UP", "yes")
    project.evh("run --goal g")
    assert (len(project.json("runs")), gain_on_previous(project)) == (3, -1)
    project.arm("a", RIGHT)
    project.evh("run --goal g")
    assert gain_on_previous(project) == 1


def test_a_goals_previous_baseline_may_be_yet_to_come_and_is_scored_by_run(project):
    project.echo_items(4)
    project.goal(baseline="a@previous")
    project.arm("a", RIGHT)
    project.evh("run --goal g")
    project.evh("validate")
    project.arm("a", WRONG)
    project.goal(baseline="a@previous", measures={"ok": {"type": "contains"}})
    project.evh("run --goal g --arm a")
    assert gain_on_previous(project) == -1


def test_a_score_file_left_by_a_switch_of_branches_is_no_run(project):
    project.echo_items(2)
    project.arm("a", RIGHT)
    project.evh("run --goal g")
    (folder,) = project.root.glob("data/runs/*")
    (folder / "run.json").unlink()
    assert "run.json" in project.refused("runs")
    (folder / "outputs.jsonl").unlink()
    (folder / "numbers.json").unlink()
    assert project.json("runs") == []
    assert "left behind" in project.evh("validate").stdout
    assert project.json("run --goal g")["leader"] == "a"
