"""A judge is validated on the synthetic grades of a blind sheet."""

from evaluation_harness.store.judge_measure import Judge
from support.sheets import graded, hand_in, hand_out


def test_a_blind_sheet_validates_a_judge(project, judged):
    project.arm("b", "def answer(text): return 'good answer'")
    judged.reply = lambda prompt: "pass" if "good answer" in prompt else "fail"
    project.evh("run --goal g")
    said = hand_in(project, graded(hand_out(project, "--goal g --sample 10"))).stdout
    command = "judge-validate --goal g --measure ok --labels people"
    assert f"evh {command}" in said
    found = project.json(command)
    assert (found["n_labels"], found["agreement"]) == (20, 1)


def test_a_judge_outlives_an_arm_that_was_graded(project, judged, monkeypatch):
    project.arm("b", "def answer(text): return 'good answer'")
    project.arm("c", "def answer(text): return 'good answer' if int(text[1:]) % 2 else 'poor'")
    judged.reply = lambda prompt: "pass" if "good answer" in prompt else "fail"
    command = "judge-validate --goal g --measure ok --labels people"
    with monkeypatch.context() as earlier:
        earlier.setattr(Judge, "revision", 99)
        project.evh("run --goal g")
        hand_in(project, graded(hand_out(project, "--goal g --sample 12")))
        assert project.json(command)["n_labels"] == 30
    project.evh("run --goal g")
    for arm in "ac":
        project.evh(f"remove arm {arm} --with-dependents")
    # The validation is of another revision, so it is checked again, and stands as it was.
    judge = project.json("goals --goal g")["measures"]["ok"]["validation"]
    assert [one["arm"] for one in judge["arms"]] == ["a", "b", "c"]
    project.evh("catalog")
    assert "Set aside 18 grades whose output is in no stored run" in project.evh(command).stderr
    found = project.json(command)
    assert (found["n_labels"], found["n_set_aside"]) == (12, 18)
    project.evh("validate")
