"""`second-release/` was written by the second release. Every later release must open it.

Never edit it. It is a synthetic project with each kind of stored file in each format that the
release writes, and its copies and site. A kill left one run and one `dataset-edit` unfinished.
The chat arm's and the judge's address is `${CHAT_URL}`, which no test sets, so they get no call.
"""

import json
import shutil
from pathlib import Path

import pytest

from support.data_project import DataProject

FIXTURE = Path(__file__).parent / "second-release"
FIGURES = {
    "chat": {"ok": 2 / 3, "length": 8 / 3, "judged": 2 / 3, "graded": 2 / 3},
    "code": {"ok": 1, "length": 3, "judged": 1, "graded": 1},
    "imported": {"ok": 2 / 3, "length": 8 / 3, "judged": 2 / 3, "graded": 2 / 3},
    "live": {"ok": 0.5, "length": 2.5, "judged": 0.5, "graded": 0.5},
}


def opened(name, tmp_path):
    if name.endswith(".zip"):
        shutil.unpack_archive(FIXTURE / name, tmp_path)
        return DataProject(next(tmp_path.iterdir()))
    return DataProject(shutil.copytree(FIXTURE / name, tmp_path / name))


@pytest.mark.parametrize("name", ["project", "copy", "copy-before-the-race.zip"])
def test_it_opens_whole_and_gives_the_figures_that_it_did(tmp_path, name):
    project = opened(name, tmp_path)
    project.evh("validate")
    standings = project.standings()
    assert standings.keys() == FIGURES.keys()
    for arm, own in standings.items():
        estimates = {measure: one["estimate"] for measure, one in own["metrics"].items()}
        assert {measure: estimates[measure] for measure in FIGURES[arm]} == pytest.approx(
            FIGURES[arm]
        )
    assert project.json("gate p --arm code")["action"] == "ALLOW"
    assert "Answer {input}" in json.dumps(project.json(f"runs --run {standings['chat']['run']}"))
    answers = project.json("inspect --goal g --arm live")["items"][0]["answers"]
    assert [one["content"] for one in answers[0]["transcript"]] == ["t0", "no"]
    left = project.json("dataset-items --dataset-id left", env={"EVH_PUBLIC": "1"})
    assert ("open" in str(left), "secret" in str(left)) == (True, False)


@pytest.mark.parametrize("name", ["project", "copy"])
def test_its_race_stays_decided_and_a_site_built_from_it_is_verified(tmp_path, name):
    project = opened(name, tmp_path)
    found = project.json("goals --goal race")["recommendation"]
    assert (found["arm"], found["evidence"]) == ("racer.0", "established")
    assert project.standings("race")["racer.40"]["stopped_after"] == 25
    project.evh("catalog")
    project.evh("verify site")


def test_an_arms_earlier_run_is_compared_with_its_latest(tmp_path):
    (changed,) = opened("project", tmp_path).json("diff --goal g --arm code")["arms"]
    assert (changed["n_broken"], changed["n_fixed"]) == (0, 4)


def test_nothing_in_it_has_to_be_paid_for_again(tmp_path):
    project = opened("project", tmp_path)
    before = project.files()
    project.evh("run --goal g")
    project.evh("run --goal race --race")
    changed = {name for name, _ in project.files().items() ^ before.items()}
    unfinished = ("-killed-", ".unfinished-change", "datasets/d.json")
    assert [name for name in changed if not any(part in name for part in unfinished)] == []
    assert project.calls() == []


def test_what_a_kill_left_unfinished_goes_on_from_where_it_stopped(tmp_path):
    project = opened("project", tmp_path)
    assert project.dataset("d").description == ""
    project.evh("run --goal killed")
    assert project.dataset("d").description == "Synthetic"
    assert project.calls() == sorted(f"t{n}" for n in range(6, 12))


def test_its_site_is_verified(tmp_path):
    found = opened("site.zip", tmp_path).json("verify .")
    assert (found["rule_version"], found["n_figures"], found["findings"]) == (3, 210, [])
