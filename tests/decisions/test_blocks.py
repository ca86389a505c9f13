"""A policy's block stands beside the answer, and no gate passes for lack of a real comparison."""

import pytest

from support.answers import HALF, NEVER, N, everywhere


def test_a_block_stands_beside_the_recommendation_however_many_arms_lead_it(project):
    scores = {f"dear-{n}": [1] * 200 for n in range(13)} | {"cheap": [1] * 190 + [0] * 10}
    project.scores(
        scores,
        columns={"cost_usd": lambda arm, k: 0.1 if arm == "cheap" else 1},
        decide={"margin": 0.2},
    )
    project.policy({"min": 0.98})
    found = project.json("goals --goal g")["recommendation"]
    assert (found["arm"], found["evidence"], found["blocked_by"]) == ("cheap", "established", ["p"])
    everywhere(project, "The policy p blocks cheap, which fails the rule r0")
    assert b"blocks cheap" in project.files("site")["site/arms/cheap.html"]


@pytest.mark.parametrize("baseline", ["a", None])
def test_a_floor_blocks_an_arm_that_cannot_be_compared_with_a_baseline(project, baseline):
    project.scores({"a": [1, 0] * N, "b": [0, 0] * N}, baseline=baseline)
    project.policy({"kind": "superiority"}, {"min": 0.9})
    everywhere(project, "The policy p blocks a, which fails the rule r1")


def test_a_stale_baseline_is_named_as_what_keeps_the_others_from_a_gate(three):
    three.goal(baseline="half")
    three.policy({"kind": "superiority"})
    three.arm("half", HALF + "  # a comment")
    everywhere(three, "best has not passed the policy p. The run of")
    assert b"No arm has" not in three.files("site")["site/goals/g.html"]


@pytest.mark.parametrize(
    "policy",
    [
        "goal: g\nrules: [{id: r, metric: corect, min: 0.5}]",
        "goal: gg\nrules: [{id: r, metric: ok, min: 0.5}]",
        "goal: g\nrules: [{id: r, metric: ok, min: 50}]",
        "goal: g\nrules: [",
    ],
)
def test_a_faulty_policy_never_vanishes(project, policy):
    project.scores({"a": [1, 0]})
    project.write("data/policies/p.yaml", policy)
    for command in ("catalog", "goals", "copy-data --out copy"):
        assert "data/policies/p.yaml" in project.refused(command)


def test_an_arm_is_never_gated_against_itself(three):
    three.goal(baseline="best")
    three.policy({"kind": "non_inferiority", "margin": 0.2})
    old = three.standings()["best"]["run"]
    three.arm("best", NEVER)
    three.evh("run --goal g")
    new = three.standings()["best"]["run"]
    for flags in ("--arm best", f"--arm best --baseline best@{new}", f"--arm best@{new}"):
        assert "`--baseline best@previous`" in three.refused(f"gate p {flags}")
    for baseline in (f"best@{old}", "best@previous"):
        assert three.json(f"gate p --arm best --baseline {baseline}", code=1)["action"] == "BLOCK"


@pytest.mark.parametrize(("n_declined", "code"), [(61, 3), (2, 0)])
def test_an_arm_cannot_pass_a_comparison_by_declining_items(project, n_declined, code):
    declining = [1] * (100 - n_declined) + ["n/a"] * n_declined
    project.scores({"a": declining, "b": [1] * 100}, baseline="b")
    project.policy({"kind": "non_inferiority", "margin": 0.1})
    (decision,) = project.json("gate p --arm a", code=code)["decisions"]
    assert ("exclusions_could_change_outcome" in decision["reason_codes"]) == bool(code)
    assert not code or "39.0% against the baseline's 100.0%" in decision["observed"]
    assert project.json("inspect --goal g --arm a --failed")["n_matching"] == n_declined
