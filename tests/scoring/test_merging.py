"""Two git branches that each score, and then merge."""

import pytest

from support.workspace import shell

GIT = "git -c user.name=synthetic -c user.email=synthetic@example.invalid -c commit.gpgsign=false"
COMMIT = f"git add -A; {GIT} commit -q --allow-empty -m step"
VALIDATE = "judge-validate --goal g --measure ok --labels"


def merged(project, first, second):
    """Do `first` and then `second` on a branch each, and merge. A conflict fails the test."""
    shell(f"git init -q -b base; {COMMIT}; git checkout -qb first", project.root)
    first()
    shell(f"{COMMIT}; git checkout -qb second base", project.root)
    second()
    shell(f"{COMMIT}; {GIT} merge -q --no-edit first", project.root)
    project.evh("validate")


def replying(project, judged, reply, *commands):
    def act():
        judged.reply = reply
        for command in commands:
            project.evh(command)

    return act


def test_branches_that_judge_different_arms_keep_all_their_replies(project, judged, figure):
    project.arm("b", "def answer(text): return text")
    merged(
        project,
        replying(project, judged, lambda _: "pass", "run --goal g --arm a"),
        replying(project, judged, lambda _: "fail", "run --goal g --arm b"),
    )
    assert (figure("a"), figure("b")) == (1, 0)
    project.evh("run --goal g --fresh")
    assert len(judged.requests) == 24


@pytest.mark.parametrize(("better", "worse"), [("higher", 0), ("lower", 1)])
@pytest.mark.parametrize("verdicts", [("pass", "fail"), ("fail", "pass")])
def test_of_two_verdicts_on_one_output_the_worse_counts(
    project, judged, figure, verdicts, better, worse
):
    judged.reply = lambda _: "hmm"
    judged.declare(better=better)
    project.evh("run --goal g")
    fresh = "rescore --goal g --fresh"
    merged(
        project,
        replying(project, judged, lambda _: f"Verdict: {verdicts[0]}", fresh, fresh),
        replying(project, judged, lambda _: verdicts[1], fresh),
    )
    assert figure() == worse
    project.evh("run --goal g")
    assert (figure(), len(judged.requests)) == (worse, 48)
    replying(project, judged, lambda _: "fail" if worse else "pass", fresh)()
    assert figure() == 1 - worse


def test_scores_that_neither_branch_has_are_made_with_no_call(project, judged, figure):
    judged.reply = lambda _: "hmm"
    project.evh("run --goal g")
    merged(
        project,
        replying(project, judged, lambda p: "fail" if "\nt0\n" in p else "pass", "run --goal g"),
        replying(project, judged, lambda p: "fail" if "\nt1\n" in p else "pass", "run --goal g"),
    )
    assert figure() is None
    project.evh("run --goal g")
    assert (figure(), len(judged.requests)) == (10 / 12, 36)


def test_more_attempts_on_one_branch_do_not_win(project, figure):
    project.echo_items(2)
    project.arm("a", "def answer(text): return text")
    project.write("s.py", "import os\ndef f(case): return float(os.environ.get('SCORE', 0.5))")
    project.goal(measures={"ok": {"type": "python", "function": "s.py:f", "range": [0, 1]}})
    project.evh("run --goal g")

    def rescore(*scores):
        return lambda: [project.evh("rescore --goal g", env={"SCORE": one}) for one in scores]

    merged(project, rescore("0.75", "1"), rescore("0.25"))
    assert figure() == 0.25
    rescore("0.75")()
    assert figure() == 0.75


def test_the_later_validation_counts_however_many_another_branch_made(project, judged):
    project.evh("run --goal g")
    for label in ("pass", "fail"):
        rows = [{"item": f"i{n}", "arm": "a", "label": label} for n in range(12)]
        project.write_csv("g.csv", rows)
        project.evh(f"label-import g.csv --dataset-id d --set {label} --by synthetic")
    merged(
        project,
        replying(project, judged, None, f"{VALIDATE} pass", f"{VALIDATE} pass"),
        replying(project, judged, None, f"{VALIDATE} fail"),
    )
    assert "evaluator_not_validated" in project.evh("gate p --arm a --json", code=None).stdout
    project.evh(f"{VALIDATE} pass")
    project.evh("gate p --arm a")
