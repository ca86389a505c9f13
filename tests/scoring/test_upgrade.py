"""The first release wrote `first-release/scoring`, from synthetic items and a stand-in judge.

The judges' key is not set here, so a command that would call one stops with exit 2 instead.
"""

import shutil
from pathlib import Path

import pytest

from evaluation_harness.measures.numeric import Numeric
from support.data_project import DataProject

WRITTEN = Path(__file__).parents[1] / "compatibility" / "first-release" / "scoring"
FREE = ("exact_match", "contains", "numeric", "token_f1", "python")
PLAIN = dict.fromkeys(FREE, 10 / 11)


@pytest.fixture
def old(tmp_path):
    return DataProject(shutil.copytree(WRITTEN, tmp_path / "old"))


def figures(project, goal):
    return {
        arm: {
            name: metric["estimate"]
            for name, metric in own["metrics"].items()
            if name in (*FREE, "ok") and metric and metric["estimate"] is not None
        }
        for arm, own in project.standings(goal).items()
    }


def gate(project, goal, code):
    project.policy({"min": 0.5}, goal=goal)
    return project.evh("gate p --arm plain --json", code=code)


def test_a_wrong_score_is_stale_and_one_that_comes_out_the_same_is_current(old):
    assert figures(old, "free") == {
        "plain": PLAIN,
        "signed": {"exact_match": 0, "python": 1},
        "thinking": {"exact_match": 0, "numeric": 0},
    }
    runs = sorted((old.root / "data/runs").iterdir())
    old.evh("run --goal free")
    assert sorted((old.root / "data/runs").iterdir()) == runs
    assert figures(old, "free") == {
        "plain": PLAIN,
        "signed": dict.fromkeys(FREE, 0) | {"python": 1},
        "thinking": dict.fromkeys(FREE, 0),
    }


def test_a_python_measure_that_recorded_no_code_is_stale(old):
    assert figures(old, "imported") == {"plain": {}}
    old.evh("rescore --goal imported")
    assert figures(old, "imported") == {"plain": {"ok": 10 / 11}}


def test_a_sound_judge_decides_as_before_and_costs_nothing(old):
    gate(old, "sound", 0)
    before = old.files()
    old.evh("run --goal sound")
    old.evh("rescore --goal sound")
    assert old.files() == before


@pytest.mark.parametrize(("goal", "score"), [("quoting", 0), ("musing", 1)])
def test_a_misread_reply_is_read_again_and_not_asked_again(old, goal, score):
    assert "stale" in gate(old, goal, 2).stderr
    old.evh(f"run --goal {goal}")
    assert figures(old, goal) == {"plain": {"ok": score}}
    assert "evaluator_not_validated" in gate(old, goal, None).stdout


@pytest.mark.parametrize("goal", ["cut", "no-input", "reordered", "unfilled"])
def test_a_wrong_question_or_a_cut_reply_leaves_no_score_and_no_validation(old, goal):
    assert figures(old, goal) == {"plain": {}}
    assert "stale" in gate(old, goal, 2).stderr
    assert old.json(f"goals --goal {goal}")["measures"]["ok"]["validation"] is None
    wanted = "{context}" if goal == "unfilled" else "SYNTHETIC_JUDGE_KEY"
    assert wanted in old.refused(f"run --goal {goal}")


def test_escaping_a_brace_keeps_the_replies_and_the_validation(old):
    goal = old.root / "data/goals/unfilled.yaml"
    goal.write_text(goal.read_text().replace("{context}", r"\{context}"))
    gate(old, "unfilled", 0)
    for scores in old.root.glob("data/runs/*/scores"):
        shutil.rmtree(scores)
    old.evh("run --goal unfilled")
    gate(old, "unfilled", 0)


@pytest.mark.parametrize(
    ("goal", "code"), [("sound", 0), ("quoting", 2), ("cut", 2), ("no-input", 2)]
)
def test_judges_are_told_apart_where_the_inputs_are_kept_out_of_git(old, goal, code):
    shutil.rmtree(old.root / "data/sources")
    gate(old, goal, code)


def test_a_later_correction_needs_only_a_new_revision(project, monkeypatch):
    project.create("d", [{"id": "i", "text": "t", "label": "5"}])
    project.arm("a", "def answer(text): return '5'")
    project.goal(measures={"ok": {"type": "numeric"}})
    with monkeypatch.context() as earlier:
        earlier.setattr(Numeric, "revision", 7)
        earlier.setattr(Numeric, "score", lambda *_: 0.0)
        project.evh("run --goal g")
        assert figures(project, "g") == {"a": {"ok": 0}}
    assert figures(project, "g") == {"a": {}}
    project.evh("run --goal g")
    assert figures(project, "g") == {"a": {"ok": 1}}


@pytest.mark.parametrize("line", [b"<<<<<<< HEAD\n", b">>>>>>> other", b"{}\n", b"rubbish"])
def test_validate_finds_damage_in_an_old_verdict_file(old, line):
    (old.root / "data/goals/unfilled.yaml").unlink()
    file = min((old.root / "data/judges/verdicts").iterdir())
    file.write_bytes(file.read_bytes() + line)
    assert file.name in old.evh("validate", code=1).stdout
