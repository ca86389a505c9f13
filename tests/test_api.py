import subprocess
import sys

import pytest

import evaluation_harness
from evaluation_harness import EvhError, open_project


def test_the_api_runs_a_goal_and_returns_what_the_commands_print(project):
    project.echo_items(3)
    project.arm("a", "def answer(text): return text")
    project.policy({"min": 0.1})
    opened = open_project(project.root)
    assert opened.run("g")["leader"] == "a"
    assert opened.goals() == [opened.goal("g")] == project.json("goals")
    assert opened.gate("p", arm="a") == project.json("gate p --arm a")
    assert opened.inspect("g") == project.json("inspect --goal g")
    assert opened.dataset_items("d") == project.json("dataset-items --dataset-id d")
    for name in ("captures", "datasets", "labels", "runs"):
        assert getattr(opened, name)() == project.json(name)
    assert "input" not in open_project(project.root, public=True).dataset_items("d")[0]
    with pytest.raises(EvhError, match="no goal `nope`"):
        opened.goal("nope")


def test_every_public_name_exists():
    assert all(getattr(evaluation_harness, name) for name in evaluation_harness.__all__)


@pytest.mark.parametrize(("command", "heavy"), [("--help", "pydantic"), ("runs", "numpy")])
def test_a_light_command_imports_nothing_heavy(project, command, heavy):
    words = [sys.executable, "-X", "importtime", "-m", "evaluation_harness", command]
    imported = subprocess.run(
        words, cwd=project.root, capture_output=True, text=True, check=True
    ).stderr
    assert "click" in imported
    assert heavy not in imported


def test_output_is_utf_8_whatever_the_terminal_says(workspace):
    workspace.write("r.csv", "system,item,score\nZürich−1,a,1\n".encode())
    said = workspace.evh(
        "import-run", "r.csv", "--dataset-id", "d", env={"PYTHONIOENCODING": "cp1252"}
    )
    assert "Zürich−1" in said.stdout
