"""Absent evidence never helps an arm, and whatever holds an answer back stands beside it."""

import re

import pytest

N = 40
BEST = "def answer(text): return text"
HALF = "def answer(text): return text if int(text[1:]) % 2 else 'no'"
NEVER = "def answer(text): return 'no'"
CRASH = "def answer(text): raise RuntimeError"


def answer(project):
    found = project.json("goals --goal g")["recommendation"]
    return found and (found["arm"], found["evidence"])


def surfaces(project):
    """The answer as the terminal, the JSON, the home page, the goal list and its page give it."""
    project.evh("catalog")
    project.evh("verify site")
    site = {
        name: data.decode() for name, data in project.files("site").items() if "static" not in name
    }
    (top,) = re.findall(r'<section class="answer.*?</section>', site["site/goals/g.html"], re.S)
    pages = [top, site["site/index.html"], site["site/goals.html"]]
    return [
        project.evh("goals").stdout,
        " ".join(project.json("goals --goal g")["recommendation"]["reasons"]),
        site["site/api/goals.json"],
        site["site/csv/arms/g.csv"],
        *(re.sub("<[^>]+>", "", page) for page in pages),
    ]


def everywhere(project, *phrases):
    for text in surfaces(project):
        assert [phrase for phrase in phrases if phrase not in text] == [], text


@pytest.fixture
def three(project):
    project.echo_items(N)
    for name, code in {"best": BEST, "half": HALF, "never": NEVER}.items():
        project.arm(name, code)
    project.evh("run --goal g")
    assert answer(project) == ("best", "established")
    return project


def test_a_comment_in_the_best_arm_does_not_establish_the_second(three):
    three.arm("best", BEST + "  # a comment")
    assert answer(three) == ("half", "provisional")
    everywhere(three, "best has no current evidence", "evh run --goal g")
    three.evh("run --goal g")
    assert answer(three) == ("best", "established")


def test_an_arm_that_is_not_run_or_not_finished_holds_the_answer_back(three):
    three.arm(
        "new", "from evaluation_harness import Result\nanswer = lambda t: Result(t, cost_usd=1)"
    )
    assert answer(three) == ("best", "provisional")
    everywhere(three, "new has no current evidence. Not run yet")
    three.evh("run --goal g --max-cost 10 --concurrency 1")
    everywhere(three, "new has no current evidence. The run is partial")
    assert "10 of 40" in three.evh("runs").stdout
    assert b"10 of 40" in three.files("site")["site/runs.html"]
    figure = three.standings()["new"]["figures"]["ok"]
    assert (figure["estimate"], figure["unanswered"]) == (0.25, {"absent": 30})


def test_an_unfinished_fresh_run_is_not_covered_by_the_run_before_it(three):
    three.arm(
        "best", "from evaluation_harness import Result\nanswer = lambda t: Result(t, cost_usd=1)"
    )
    three.evh("run --goal g")
    three.evh("run --goal g --arm best --fresh --max-cost 10 --concurrency 1")
    assert answer(three) == ("half", "provisional")
    three.evh("run --goal g")
    assert answer(three) == ("best", "established")


def test_an_arm_that_was_not_rescored_holds_the_answer_back(three):
    three.goal(measures={"ok": {"type": "exact_match", "ignore_case": True}})
    three.evh("rescore --goal g --arm half --arm never")
    assert answer(three) == ("half", "provisional")
    everywhere(three, "best has no current evidence", "evh rescore --goal g")


def test_an_arm_that_the_measure_could_not_score_holds_the_answer_back(three):
    three.arm("best", "def answer(text): return [text]")
    three.write("m.py", "def ok(case): return case.output.strip() in case.expected")
    three.goal(measures={"ok": {"type": "python", "function": "m.py:ok"}})
    three.evh("run --goal g")
    assert answer(three) == ("half", "provisional")
    everywhere(three, "best has no current evidence. ok could score no output")


def test_results_with_no_scores_hold_the_answer_back(project):
    project.scores({"a": [1] * N, "b": [0] * N, "blank": [""] * N})
    assert answer(project) == ("a", "provisional")
    everywhere(project, "blank has no current evidence", "evh import-run")


def test_an_arm_that_fails_everywhere_blocks_no_one_and_is_said_to_have_failed(three):
    three.arm("best", CRASH)
    three.evh("run --goal g")
    assert answer(three) == ("half", "established")
    everywhere(three, "best failed on every item")
    said = three.standings()["best"]["ruled_out"]
    assert "failed on all 40 calls" in said
    assert "Fix the arm, and run `evh run --goal g` again" in said
    assert b"#arm=best&amp;show=errors" in three.files("site")["site/goals/g.html"]
    assert three.json("inspect --goal g --arm best --failed")["n_matching"] == N
    assert three.json("inspect --goal g --arm half --failed")["n_matching"] == 0


@pytest.mark.parametrize("rest", [[], ["n/a"] * 50], ids=["absent", "declined"])
def test_a_rival_whose_missing_rows_may_have_cost_it_the_lead_is_named(project, rest):
    scores = {"a": [1] * 90 + [0] * 10, "half-done": [1] * 50 + rest, "hopeless": [0] * 50 + rest}
    project.scores(scores)
    assert answer(project) == ("a", "established")
    everywhere(project, "half-done left items unanswered, and could otherwise lead")
    assert [one["arms"] for one in project.json("goals --goal g")["cautions"]] == [["half-done"]]


def test_a_deleted_arm_is_not_called_imported(three):
    three.goal(arms=["best", "half", "never"])
    (three.root / "data/arms/best.yaml").unlink()
    everywhere(three, "best has no current evidence", "take the arm out of the goal")
    page = three.files("site")["site/arms/best.html"]
    assert b"file removed" in page
    assert b"imported" not in page


def test_an_old_run_that_is_named_on_purpose_holds_nothing_back(three):
    old = f"half@{three.standings()['half']['run']}"
    three.arm("half", NEVER)
    three.goal(baseline=old)
    three.evh("run --goal g")
    assert answer(three) == ("best", "established")
    assert three.standings()["best"]["against_baseline"]["estimate"] == 0.5
    (item,) = three.json("inspect --goal g --item i1 --arm", old)["items"]
    assert [(one["arm"], one["output"]) for one in item["answers"]] == [(old, "t1")]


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
    assert "∞ ms is above 60000, with its failures" in three.standings()["best"]["ruled_out"]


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
    everywhere(project, "BLOCK: the policy p blocks cheap, which fails the rule r0")
    assert b"BLOCK" in project.files("site")["site/arms/cheap.html"]


@pytest.mark.parametrize("baseline", ["a", None])
def test_a_floor_blocks_an_arm_that_cannot_be_compared_with_a_baseline(project, baseline):
    project.scores({"a": [1, 0] * N, "b": [0, 0] * N}, baseline=baseline)
    project.policy({"kind": "superiority"}, {"min": 0.9})
    everywhere(project, "BLOCK: the policy p blocks a, which fails the rule r1")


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
    assert not code or "0.390 against the baseline's 1.000" in decision["observed"]
    assert project.json("inspect --goal g --arm a --failed")["n_matching"] == n_declined


def test_an_arm_that_declines_every_item_holds_the_answer_back(project):
    project.scores({"a": [1] * N, "b": [0] * N, "shy": ["n/a"] * N})
    assert answer(project) == ("a", "provisional")
    everywhere(project, "shy has no current evidence")


def test_a_figure_that_leaves_out_unscored_outputs_says_so_everywhere(three):
    three.arm("best", "def answer(text): return text if int(text[1:]) < 10 else [text]")
    three.write("m.py", "def ok(case): return case.output.strip() in case.expected")
    three.goal(measures={"ok": {"type": "python", "function": "m.py:ok"}})
    three.evh("run --goal g")
    assert answer(three) == ("best", "provisional")
    everywhere(three, "ok could not score 30 items of best")
    page = three.files("site")["site/goals/g.html"]
    assert b"leads, on incomplete evidence" in page
    assert b"1.000 (30 not scored)" in page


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
