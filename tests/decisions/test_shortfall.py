"""The shortfall, and the answer at every margin, held to the goal rule itself."""

import random
from dataclasses import replace

import numpy as np
import pytest

from evaluation_harness.decisions.board import Board, BoardArm, Column, Scale
from evaluation_harness.decisions.recommendation import choose
from evaluation_harness.decisions.shortfall import Shortfalls
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.store.goals import Decide
from support import racers

LEVEL = [1] * 80 + [0] * 20


def random_board(seed, *, grouped):
    rng = random.Random(seed)
    better, n_items = rng.choice(["higher", "lower"]), rng.choice([60, 200])
    ease = [rng.random() for _ in range(n_items)]
    arms = {}
    for name in "abcde":
        skill, noise = rng.uniform(0.4, 0.8), rng.choice([0.02, 0.3])
        cells = [float(one + rng.gauss(0, noise) < skill) for one in ease]
        cells[0] = rng.choice([cells[0], "error", "scorer_error"])
        columns = {"ok": Column.of(cells), "cost": Column.of([rng.choice([1, 2, 3])] * n_items)}
        arms[name] = BoardArm("run", "whole", columns=columns)
    scales = {"ok": Scale("ok", better=better, low=0, high=1)}
    scales["cost"] = Scale("cost", better="lower", low=0)
    return Board(n_items, scales, arms, np.arange(n_items) // 2 if grouped else None)


def standings(board, margin):
    decide = Decide(margin=margin, tie_break=("cost",), allow_approximate_methods=True)
    return Standings(board, "ok", None, decide)


@pytest.mark.parametrize("seed", range(12))
def test_each_step_is_the_least_margin_at_which_the_rule_chooses_its_arm(seed):
    board = random_board(seed, grouped=seed % 4 == 0)
    steps, n_beyond = Shortfalls(standings(board, 1)).steps()
    assert steps
    assert n_beyond == 0
    for before, step in zip([None, *steps], steps, strict=False):
        above = choose(standings(board, step.shortfall + 1e-7))
        assert (above.arm, above.obstacle) == (step.arm, None)
        assert Shortfalls(standings(board, 0)).of(step.arm) == pytest.approx(step.shortfall)
        if step.shortfall:
            below = choose(standings(board, step.shortfall - 1e-7))
            assert below.arm == before.arm if before else below.obstacle == "too_close"


def test_steps_far_past_the_goals_margin_are_counted():
    arms = {
        f"a{n}": BoardArm(
            "run",
            "whole",
            columns={
                "ok": Column.of([1] * (100 - 5 * n) + [0] * 5 * n),
                "cost": Column.of([20 - n] * 100),
            },
        )
        for n in range(10)
    }
    board = replace(random_board(0, grouped=False), n_items=100, arms=arms)
    board = replace(board, scales={**board.scales, "ok": Scale("ok", low=0, high=1)})
    steps, n_beyond = Shortfalls(standings(board, 0)).steps()
    assert ([step.arm for step in steps], n_beyond) == ([f"a{n}" for n in range(7)], 3)
    assert len(Shortfalls(standings(board, 1)).steps()[0]) == 10


def test_the_leader_of_llmbar_is_at_worst_3_3_points_behind(project, shared_data):
    project.evh("import-run --dataset-id d", shared_data / "llmbar/results.csv")
    project.goal(measures={"score": {"type": "imported", "range": [0, 1]}})
    found = project.json("goals --goal g")["recommendation"]
    assert found["shortfall"] == pytest.approx(0.0326, abs=5e-5)
    assert "At worst it is 3.3 points behind the best of the 65 arms" in found["summary"]


def test_equal_arms_are_as_far_apart_as_no_loss_in_100_pairs_allows(project):
    project.scores({"a": LEVEL, "b": LEVEL})
    found = project.json("goals --goal g")["recommendation"]
    assert found["shortfall"] == pytest.approx(1 - 0.025 ** (1 / 100))


def test_an_arm_without_evidence_leaves_no_bound_and_no_margin_that_would_help(project):
    project.scores({"a": LEVEL, "b": [0] * 100}, arms=["a", "b", "unrun"])
    project.arm("unrun", "def answer(text): return text")
    view = project.json("goals --goal g")
    assert (view["recommendation"]["shortfall"], view["margins"]["steps"]) == (None, [])
    assert "unrun has no whole, current results" in view["recommendation"]["risk"]
    assert "At worst" not in project.evh("goals --goal g").stdout


@pytest.mark.parametrize(
    ("arms", "flags", "measure"),
    [
        ("a", "", None),
        ("ab", "--group-by pair", None),
        ("ab", "", {"better": "higher"}),
        ("ab", "", {"pass_fail": True, "retired": True}),
    ],
)
def test_a_method_that_may_not_decide_gives_no_shortfall(project, arms, flags, measure):
    scores = dict(zip(arms, [[0.9, 0.8] * 50, [0.1, 0.3] * 50], strict=False))
    if not measure or measure.get("pass_fail"):
        scores = dict(zip(arms, [LEVEL, [0] * 100], strict=False))
    project.scores(scores, flags, measure, columns={"pair": lambda _, k: k // 2})
    assert project.json("goals --goal g")["recommendation"]["shortfall"] is None


def test_the_strip_gives_each_margins_arm_with_its_cost(project):
    costs = {"dear": 0.004, "cheap": 0.001}
    scores = {"dear": [1] * 95 + [0] * 5, "cheap": [1] * 70 + [0] * 30}
    project.scores(scores, columns={"cost_usd": lambda arm, _: costs[arm]})
    first, second = project.json("goals --goal g")["margins"]["steps"]
    assert (first["arm"], first["margin"], first["current"]) == ("dear", 0, True)
    assert (second["arm"], second["cost_usd"]) == ("cheap", pytest.approx(0.001))
    assert second["figures"] == ["scores 70.0%", "$1.00 for 1,000 calls"]

    # The margin as it is printed is enough to get that answer.
    printed = float(second["margins"].split()[0]) / 100
    measures = {"ok": {"type": "imported", "pass_fail": True}}
    project.goal(measures=measures, decide={"margin": printed})
    found = project.json("goals --goal g")["recommendation"]
    assert (found["arm"], found["evidence"]) == ("cheap", "established")
    assert "dear scores 25.0 points better, but" in found["gain"]


def test_a_strip_that_is_cut_ends_where_the_next_step_begins(project):
    scores = {f"a{n}": [1] * (100 - 5 * n) + [0] * 5 * n for n in range(10)}
    project.scores(scores, columns={"cost_usd": lambda arm, _: 20 - int(arm[1:])})
    margins = project.json("goals --goal g")["margins"]
    assert (margins["steps"][-1]["arm"], margins["n_beyond"]) == ("a5", 4)
    assert "or more" not in margins["steps"][-1]["margins"]


def test_after_a_race_no_step_is_established_where_a_stop_could_lapse(project):
    project.echo_items(racers.N)
    for name, rate in {"best": 1.0, "fair": 0.7}.items():
        racers.enter(project, name, rate)
    safe, *wider = project.json("run --goal g --race")["margins"]["steps"]
    assert [(one["evidence"], one["needs_more_calls"]) for one in wider] == [("provisional", True)]
    for change, evidence in [(-1e-7, safe["evidence"]), (1e-7, "provisional")]:
        project.goal(decide={"margin": wider[0]["margin"] + change})
        assert project.json("goals --goal g")["recommendation"]["evidence"] == evidence
    assert safe["evidence"] == "established"


def test_an_arm_whose_limit_is_unchecked_is_established_at_no_margin(project):
    scores = {"dear": [1] * 95 + [0] * 5, "cheap": [1] * 70 + [0] * 30}
    columns = {
        "cost_usd": lambda arm, _: 4 if arm == "dear" else 1,
        "latency_ms": lambda arm, _: 5 if arm == "dear" else "",
    }
    project.scores(scores, columns=columns, decide={"limits": {"latency_ms": {"max": 9}}})
    steps = project.json("goals --goal g")["margins"]["steps"]
    assert [(one["arm"], one["evidence"]) for one in steps] == [
        ("dear", "established"),
        ("dear", "provisional"),
    ]


def test_versions_that_were_tried_on_the_same_items_are_counted_once_each(project):
    project.echo_items(3)
    for code, flags, n_others in [("1", "", 0), ("1", "--fresh", 0), ("2", "", 1), ("3", "", 2)]:
        project.arm("a", f"def answer(text): return '{code}'")
        view = project.json(f"run --goal g {flags}")
        assert view["n_other_versions"] == n_others
    assert "2 other arms or versions were tried" in view["recommendation"]["risk"]


def test_an_unproven_gain_over_a_cheaper_baseline_is_not_shipped_without_a_word(project):
    scores = {"dear": [1] * 84 + [0] * 16, "cheap": LEVEL}
    columns = {"cost_usd": lambda arm, _: 4 if arm == "dear" else 1}
    project.scores(scores, columns=columns, baseline="cheap", decide={"margin": 0.05})
    found = project.json("goals --goal g")["recommendation"]
    assert (found["arm"], found["evidence"]) == ("dear", "established")
    assert found["next_step"].endswith("on cost per call alone, you would keep cheap.")
