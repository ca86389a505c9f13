"""A judge is validated on the synthetic grades of a blind sheet."""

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
