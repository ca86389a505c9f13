"""A judge's agreement on each arm. The person's grades are synthetic."""

import json
import random
import shutil

import pytest
from scipy.stats import binomtest

from evaluation_harness.scoring.agreement import Pair
from evaluation_harness.scoring.arm_agreement import uneven_bias
from support.label_sets import grade
from support.sheets import hand_in, hand_out

VALIDATE = "judge-validate --goal g --measure ok --labels"


@pytest.fixture
def favoured(project, judged):
    """The judge passes everything. The person passes all of `a`, and none of `flowery`."""
    project.arm("flowery", "def answer(text): return 'lovely ' + text")
    project.evh("run --goal g")
    grade(project, "ann", a=["pass"] * 12, flowery=["fail"] * 12)
    return judged


def judge_on_site(project):
    project.evh("catalog")
    project.evh("verify site")
    return project.json("goals --goal g")["measures"]["ok"]["validation"]


@pytest.mark.usefixtures("favoured")
def test_a_judge_that_favours_an_arm_is_warned_of_everywhere(project):
    done = project.evh(f"{VALIDATE} ann --json")
    found = json.loads(done.stdout)
    figures = [(a["arm"], a["n_labels"], a["agreement"], a["bias"]) for a in found["arms"]]
    assert figures == [("a", 12, 1, 0), ("flowery", 12, 0, 1)]
    assert found["arms"][0]["interval"] == pytest.approx([0.025 ** (1 / 12), 1])
    assert found["uneven_bias"] == {"higher": "flowery", "lower": "a"}
    assert "+1.000 for `flowery`" in done.stderr
    assert "0.000 [0.000, 0.265]" in project.evh(f"{VALIDATE} ann").stdout
    assert judge_on_site(project)["arms"] == found["arms"]
    assert any(b"bias differs" in data for n, data in project.files("site").items() if ".html" in n)


@pytest.mark.usefixtures("favoured")
def test_a_validation_follows_a_renamed_arm(project):
    project.evh(f"{VALIDATE} ann")
    project.evh("rename arm flowery Ornate")
    project.evh("validate")
    found = judge_on_site(project)
    assert [(one["arm"], one["bias"]) for one in found["arms"]] == [("Ornate", 1), ("a", 0)]
    assert "+1.000 for `Ornate`" in found["uneven_bias"]
    assert len(list((project.root / "data/judges").glob("*.json"))) == 1


def test_an_arm_with_no_verdict_has_no_figure(project, favoured):
    favoured.reply = lambda prompt: "hmm" if "lovely" in prompt else "pass"
    project.evh("rescore --goal g --fresh", code=None)
    arm = project.json(f"{VALIDATE} ann")["arms"][1]
    assert (arm["n_unjudged"], arm["agreement"], arm["interval"]) == (12, None, [0, 1])
    assert "12 unjudged" in project.evh(f"{VALIDATE} ann").stdout
    judge_on_site(project)


@pytest.mark.usefixtures("favoured")
def test_settled_grades_go_ahead_of_the_others(project):
    grade(project, "bob", a=["pass"] * 12, flowery=["pass"] * 3 + ["fail"] * 9)
    said = grade(project, "settled", flowery=["pass"] * 3).stdout
    assert f"evh {VALIDATE} settled --labels ann --labels bob" in said
    found = project.json(f"{VALIDATE} settled --labels ann")
    assert (found["n_labels"], found["arms"][1]["bias"]) == (24, 0.75)
    assert "judge validation" in project.refused("remove labels ann --dataset-id d")


@pytest.mark.parametrize("is_paired", [True, False])
def test_an_even_judge_is_rarely_accused_and_an_uneven_one_is_caught(is_paired):
    chance = random.Random(1)

    def is_accused(extra):
        pairs = [
            Pair(f"{n}" if is_paired else f"{arm}{n}", 0.0, float(chance.random() < rate), arm=arm)
            for arm, rate in zip("abcde", [0.2, 0.2, 0.2, 0.2, 0.2 + extra], strict=True)
            for n in range(200)
        ]
        return uneven_bias(pairs, (0.0, 1.0)) is not None

    assert sum(is_accused(0) for _ in range(60)) <= 3
    assert sum(is_accused(0.3) for _ in range(20)) >= 18


def with_errors(**by_arm):
    return [
        Pair(f"{n}", 0.5 - error / 2, 0.5 + error / 2, arm=arm)
        for arm, errors in by_arm.items()
        for n, error in enumerate(errors)
    ]


@pytest.mark.parametrize("step", [1, 0.25])
@pytest.mark.parametrize(
    ("up", "down"), [(6, 0), (7, 0), (9, 0), (9, 1), (10, 1), (12, 2), (13, 2)]
)
def test_a_favoured_arm_is_caught_exactly_when_a_sign_test_catches_it(up, down, step):
    errors = [step] * up + [-step] * down + [0] * (40 - up - down)
    found = uneven_bias(with_errors(a=[0] * 40, b=errors, c=[0] * 40), (0.0, 1.0))
    assert bool(found) == (binomtest(up, up + down).pvalue <= 0.05 / 3)


def test_many_small_errors_that_a_few_large_ones_cancel_are_no_bias():
    errors = [0.25] * 41 + [-1] * 10
    assert not uneven_bias(with_errors(a=[0] * 51, b=errors), (0.0, 1.0))
    rounded = [Pair(f"{n}", 0.1, 0.3, arm="a") for n in range(40)]
    rounded += [Pair(f"{n}", 0.3, 0.5, arm="b") for n in range(40)]
    assert not uneven_bias(rounded, (0.0, 1.0))


def test_an_output_that_arms_share_is_paid_for_once_and_counts_once(project, judged):
    project.arm("twin", "def answer(text): return 'answer to ' + text")
    project.arm("other", "def answer(text): return 'no ' + text")
    project.evh("run --goal g")
    rows = hand_out(project, "--goal g")
    hand_in(project, [r | {"label": "fail" if r["output"][:2] == "no" else "pass"} for r in rows])
    shutil.rmtree(project.root / "data/judges/verdicts")
    judged.requests.clear()
    found = project.json(f"{VALIDATE} people")
    assert len(judged.requests) == found["n_labels"] == 24
    assert (found["agreement"], found["bias"]) == (0.5, 0.5)
    assert [(one["arm"], one["n_labels"]) for one in found["arms"]] == [
        ("a", 12),
        ("other", 12),
        ("twin", 12),
    ]
