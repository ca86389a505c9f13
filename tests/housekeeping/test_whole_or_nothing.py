"""A change to several files, struck at every one of its steps."""

import os
import shutil
from itertools import count

import pytest

from evaluation_harness.store.readers import as_reader
from evaluation_harness.store.unfinished import FOLDER
from support.strikes import WHOLE_OR_NOTHING, strike


@pytest.fixture
def whole(kept):
    kept.evh("label-from-run --arm old --dataset-id d --set own")
    for name in ("own", "table"):
        kept.evh(f"reference-promote --dataset-id d --labels {name} --tier gold --by t --reason r")
    for command in ("dataset-edit d --description old", "dataset-split d --test 0.5 --seed 1"):
        kept.evh(command)
    kept.evh("dataset-hide d")
    kept.capture("c", [{"id": "r", "body": "b"}])
    kept.evh("dataset-from-capture c --dataset-id from_c")
    return kept


def struck(project, folder, how, command):
    """The project after each moment, the last of which is the command's end."""
    projects = []
    for moment in count():
        done = strike(project, folder / str(moment), command, moment, how)
        projects.append(done.project)
        if done.code == 0:
            break
        assert done.code == (-9 if how == "kill" else 2), done.said
    return projects


@pytest.mark.parametrize("command", WHOLE_OR_NOTHING)
def test_a_kill_at_any_step_leaves_the_old_project_or_the_new(whole, tmp_path, command):
    *killed, finished = struck(whole, tmp_path / "struck", "kill", command)
    states, seen = [whole.files(), finished.files()], set()
    for moment, project in enumerate(killed):
        was_unfinished = (project.root / FOLDER).exists()
        if moment % 2:
            shutil.rmtree(project.root / ".evh")
        if moment % 3 == 0 and (project.root / FOLDER / "steps.json").exists():
            project.evh(command)
        project.evh("validate" if moment % 3 == 1 else "runs")
        seen.add((states.index(project.files()), was_unfinished))
    assert {(0, False), (1, True)} <= seen
    finished.evh("validate")


@pytest.mark.parametrize("command", WHOLE_OR_NOTHING[:2])
def test_a_full_disk_changes_nothing(whole, tmp_path, command):
    *failed, finished = struck(whole, tmp_path / "struck", "fill", command)
    assert len(failed) > 3
    assert all(project.files() == whole.files() != finished.files() for project in failed)


def test_what_happens_to_the_files_after_a_kill_is_never_lost(kept, tmp_path):
    *killed, finished = struck(kept, tmp_path / "struck", "kill", WHOLE_OR_NOTHING[0])
    edited, *_, restored = (one for one in killed if (one.root / FOLDER / "steps.json").exists())
    goal = edited.text("data/goals/g.yaml")
    edited.write("data/goals/g.yaml", f"{goal}# mine\n")
    assert "g.yaml: `evh rename arm old new` was stopped" in edited.refused("validate")
    edited.write("data/goals/g.yaml", goal)
    restored.write("data/goals/g.yaml", goal)
    for project in (edited, restored):
        project.evh("validate")
        assert project.files() == finished.files()


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_folder_that_cannot_be_written_is_met_before_anything_changes(kept):
    (kept.root / "data/goals").chmod(0o555)
    assert "cannot be written" in kept.refused("rename arm old new")
    (kept.root / "data/goals").chmod(0o755)


def test_a_change_waits_for_a_command_that_is_reading(kept):
    before = kept.files()
    with as_reader(kept.project):
        renaming = kept.process.start("rename", "arm", "old", "new")
        assert "finish reading" in renaming.stderr.readline()
        assert "old" in kept.standings()
        assert kept.files() == before
    renaming.communicate(timeout=60)
    assert "new" in kept.standings()
