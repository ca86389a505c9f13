"""A goal's limits and tie-breaks, where values are missing."""

import pytest

from support.answers import CRASH, HALF, NEVER, N, answer, everywhere


@pytest.fixture
def harmful(project):
    """`risky` is always right, and always does harm."""
    project.echo_items(N)
    project.arm("base", HALF)
    project.arm("never", NEVER)
    project.arm("risky", "def answer(text): return text + ' '")
    project.write("m.py", "def harm(case): return case.output.endswith(' ')")
    harm = {"type": "python", "function": "m.py:harm", "better": "lower"}
    project.goal(
        measures={"ok": {"type": "contains"}, "harm": harm},
        baseline="base",
        decide={"primary": "ok", "limits": {"harm": "baseline"}},
    )
    project.evh("run --goal g")
    assert answer(project) == ("base", "established")
    return project


@pytest.mark.parametrize(
    ("code", "is_run"),
    [
        (HALF + "  # a comment", False),
        (CRASH, True),
        ("def answer(text): return text if text == 't1' else 1 / 0", True),
    ],
    ids=["stale", "failing everywhere", "failing nearly everywhere"],
)
def test_a_limit_is_not_met_for_lack_of_a_baseline(harmful, code, is_run):
    harmful.arm("base", code)
    if is_run:
        harmful.evh("run --goal g")
    assert answer(harmful) == ("risky", "provisional")
    assert harmful.standings()["risky"]["limits"] == {"harm": "unchecked"}
    everywhere(harmful, "The limit on harm cannot be checked for", "the baseline base")


def test_a_limit_is_not_met_where_its_measure_fails(harmful):
    harmful.write(
        "m.py",
        """
        def harm(case):
            if case.output.endswith(" ") and case.input != "t0":
                raise ValueError
            return False
        """,
    )
    harmful.evh("run --goal g")
    assert answer(harmful) == ("risky", "provisional")
    everywhere(harmful, "too many items have no score")


def limited(project, costs, limit, **goal):
    project.scores(
        {"a": [1] * N, "b": [k % 2 for k in range(N)], "c": [0] * N},
        columns={"cost_usd": lambda arm, k: costs[arm](k) if callable(costs[arm]) else costs[arm]},
        decide={"limits": {"cost_usd": limit}},
        **goal,
    )
    return answer(project)


@pytest.mark.parametrize(
    ("costs", "baseline", "expected"),
    [
        ({"a": 0.5, "b": 0.5, "c": 0.5}, None, ("a", "established")),
        ({"a": "", "b": 0.5, "c": 0.5}, None, ("a", "provisional")),
        ({"a": lambda k: "" if k else 0.5, "b": 0.5, "c": 0.5}, None, ("a", "provisional")),
        # One dear call among unknown ones rules `a` out, and is too little to establish `b`.
        ({"a": lambda k: "" if k else 2, "b": 0.5, "c": 0.5}, None, ("b", "provisional")),
        ({"a": lambda k: 2 if k else "", "b": 0.5, "c": 0.5}, None, ("b", "established")),
        ({"a": 0.5, "b": "", "c": 0.5}, None, ("a", "provisional")),
        ({"a": 0.5, "b": "", "c": 0.5}, "b", ("a", "established")),
    ],
)
def test_an_unknown_cost_meets_no_limit(project, costs, baseline, expected):
    assert limited(project, costs, {"max": 1}, baseline=baseline) == expected


def test_a_fixed_price_above_the_baselines_breaks_the_limit(project):
    costs = {"a": 0.01, "b": 0.001, "c": 0.001}
    assert limited(project, costs, "baseline", baseline="b") == ("b", "established")
    cost = project.json("compare a b --goal g")["metrics"]["cost_usd"]
    assert (cost["wins"], cost["losses"], cost["p_value"]) == (0, N, None)


@pytest.mark.parametrize(("latency", "evidence"), [(900, "provisional"), (5, "established")])
def test_a_quantile_that_may_be_worse_than_the_baselines_is_unchecked(project, latency, evidence):
    project.scores(
        {"a": [1] * N, "b": [0] * N},
        columns={"latency_ms": lambda arm, k: latency if arm == "a" else 10},
        measures={"slow": {"type": "quantile", "of": "latency_ms", "q": 0.5}},
        baseline="b",
        decide={"primary": "ok", "limits": {"slow": "baseline"}},
    )
    assert answer(project) == ("a", evidence)


def test_failures_can_take_a_quantile_past_its_limit(three):
    three.arm("best", "def answer(text): return text if int(text[1:]) % 3 else 1 / 0")
    slow = {"type": "quantile", "of": "latency_ms", "q": 0.9}
    three.goal(
        measures={"ok": {"type": "exact_match"}, "slow": slow},
        decide={"primary": "ok", "limits": {"slow": {"max": 60_000}}},
    )
    three.evh("run --goal g")
    assert "∞ is above 60,000 ms, with its failures" in three.standings()["best"]["ruled_out"]


def test_time_outs_never_make_an_arm_look_fast(project):
    project.echo_items(N)
    hanging = "import time\ndef answer(text): return time.sleep(2 * (text == 't0')) or text"
    project.arm("hangs", hanging, system={"timeout_s": 0.5})
    project.arm("steady", "import time\ndef answer(text): return time.sleep(0.02) or text")
    project.goal(decide={"margin": 0.2})
    project.process.evh("run", "--goal", "g")
    assert answer(project) == ("steady", "established")
    project.goal(decide={"margin": 0.2, "limits": {"latency_ms": {"max": 60_000}}})
    assert project.standings()["hangs"]["limits"] == {"latency_ms": "unchecked"}
    assert "(1 unknown)" in project.evh("goals --goal g").stdout


def test_a_cost_that_is_known_for_one_call_wins_no_tie_break(project):
    costs = {"cost_usd": lambda arm, k: 0.01 if arm == "known" else "" if k else 0.001}
    project.scores({"known": [1] * N, "hardly": [1] * N}, columns=costs, decide={"margin": 0.2})
    assert answer(project) == ("known", "established")


def test_a_failed_call_is_not_charged_another_arms_price(project):
    project.scores(
        {"cheap": [1] * N, "dear": [0] * N, "free": [0] * N},
        columns={"cost_usd": lambda arm, k: {"cheap": 0.001, "dear": 0.05, "free": 0}[arm]},
    )
    rows = (project.root / "results.csv").read_text().splitlines()
    project.write("results.csv", "\n".join([rows[0], *rows[7:]]))
    project.evh("import-run results.csv --dataset-id d --score ok")
    figure = project.standings()["cheap"]["figures"]["cost_usd"]
    assert (figure["estimate"], figure["unanswered"]) == (pytest.approx(0.001), {"absent": 6})


def test_a_better_arm_that_breaks_a_limit_is_named_with_the_answer(harmful):
    said = " ".join(harmful.json("goals --goal g")["recommendation"]["reasons"])
    assert "the best on ok among the arms that meet the limits" in said
    assert "risky scores better, but breaks a limit" in said
