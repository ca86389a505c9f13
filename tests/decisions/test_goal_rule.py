import pytest


def right(n, total):
    return [1] * n + [0] * (total - n)


def costing(**dollars):
    return {"cost_usd": lambda arm, k: dollars.get(arm, "")}


def answer(project):
    found = project.json("goals --goal g")["recommendation"]
    return found and (found["arm"], found["evidence"])


def test_a_clear_leader_is_established(project):
    project.scores({"a": right(90, 100), "b": right(60, 100)})
    assert answer(project) == ("a", "established")
    assert project.json("goals --goal g")["contenders"] == ["a"]


@pytest.mark.parametrize("gap", ["", "n/a"], ids=["crashing", "abstaining"])
def test_failing_to_answer_never_helps(project, gap):
    project.scores({"a": [1, 1, gap, gap], "b": [1, 1, 1, 0]})
    arms = project.standings()
    assert (arms["b"]["rank"], arms["a"]["rank"], arms["a"]["ranked"]["ok"]) == (1, 2, 0.5)
    metric = arms["a"]["metrics"]["ok"]
    assert (metric["n_total"], metric["n_observed"], metric["n_missing"]) == (4, 2, 0 if gap else 2)


def test_a_crashing_arm_cannot_block_the_others(project):
    project.scores({"a": right(95, 100), "b": right(60, 100), "crash": [1] + [""] * 99})
    assert answer(project) == ("a", "established")


def test_a_lone_arm_is_provisional(project):
    project.scores({"a": right(100, 100)})
    assert answer(project) == ("a", "provisional")


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_identical_arms_share_a_rank_in_either_order(project, order):
    project.scores({arm: right(80, 100) for arm in order}, arms=list(order))
    assert [arm["rank"] for arm in project.standings().values()] == [1, 1]
    found = project.json("goals --goal g")["recommendation"]
    assert (found["arm"], found["evidence"], found["more_items"]) == ("a", "provisional", "none")
    assert "first by name" in " ".join(found["reasons"])


def test_the_free_stub_does_not_win_on_65_items_for_being_a_contender(project):
    scores = {"model": [0] * 8 + [1] * 50 + [0] * 7, "stub": right(45, 65)}
    project.scores(scores, columns=costing(model=0.01, stub=0), decide={"margin": 0.02})
    assert project.json("goals --goal g")["contenders"] == ["model", "stub"]
    assert answer(project) == ("model", "provisional")


@pytest.mark.parametrize(("margin", "expected"), [(0, "dear"), (0.05, "cheap")])
def test_cost_picks_only_among_arms_shown_to_be_good_enough(project, margin, expected):
    scores = {
        "dear": right(900, 1000),
        "cheap": right(885, 1000),
        "free": right(500, 1000),
        "unpriced": right(885, 1000),
    }
    project.scores(scores, columns=costing(dear=1, cheap=0.1, free=0), decide={"margin": margin})
    assert answer(project) == (expected, "established")
    assert project.json("goals --goal g")["leader"] == "dear"


def test_limits_rule_out_with_a_reason_and_are_confirmed_only_by_an_interval(project):
    harms = {"base": 10, "noisy": 40, "close": 11, "slow": 0}
    columns = {
        "harm": lambda arm, k: int(k < harms[arm]),
        "latency_ms": lambda arm, k: 900 if arm == "slow" else 5,
    }
    project.scores(
        {
            "base": right(50, 100),
            "noisy": right(99, 100),
            "close": right(80, 100),
            "slow": right(99, 100),
        },
        "--score harm",
        columns=columns,
        measures={"harm": {"type": "imported", "pass_fail": True, "better": "lower"}},
        baseline="base",
        decide={"primary": "ok", "limits": {"harm": "baseline", "latency_ms": {"max": 800}}},
    )
    arms = project.standings()
    assert answer(project) == ("close", "established")
    assert arms["close"]["limits"]["harm"] == "unconfirmed"
    assert "significantly worse" in arms["noisy"]["ruled_out"]
    assert "above 800" in arms["slow"]["ruled_out"]
    assert arms["slow"]["rank"] is None


@pytest.mark.parametrize(("allowed", "evidence"), [(False, "provisional"), (True, "established")])
def test_a_grouped_dataset_is_established_only_with_permission(project, allowed, evidence):
    scores = {"a": right(190, 200), "b": [k % 2 for k in range(200)]}
    decide = {"allow_approximate_methods": allowed}
    project.scores(
        scores, "--group-by team", columns={"team": lambda arm, k: k // 4}, decide=decide
    )
    assert answer(project) == ("a", evidence)


def test_another_dataset_is_shown_and_never_decides(project):
    project.write(
        "other.csv", "system,item,ok\n" + "".join(f"a,{k},0\nb,{k},1\n" for k in range(99))
    )
    project.evh("import-run other.csv --dataset-id other --score ok")
    project.scores({"a": right(9, 10), "b": right(8, 10)}, also_on=["other"])
    found = project.json("goals --goal g")
    assert (found["recommendation"]["arm"], found["beside"][0]["leader"]) == ("a", "b")


def test_with_no_arm_left_there_is_advice_and_no_recommendation(project):
    project.scores({"a": right(5, 10)}, decide={"limits": {"ok": {"min": 0.9}}})
    found = project.json("goals --goal g")
    assert (found["recommendation"], found["leader"], found["contenders"]) == (None, None, [])
    assert "ruled out" in found["advice"]
