import pytest

GOOD = [1] * 95 + [0] * 5
GROUPS = {"team": lambda arm, k: k // 4}


def gate(project, code, flags=""):
    found = project.json(f"gate p --arm a {flags}", code=code)
    assert found["exit_code"] == code
    return [(one["status"], *one["reason_codes"]) for one in found["decisions"]]


@pytest.mark.parametrize(
    ("b", "rule", "code", "reason"),
    [
        ([0] * 100, {"kind": "superiority"}, 0, "difference_above_zero"),
        (GOOD, {"kind": "superiority"}, 3, "interval_overlaps_zero"),
        (GOOD, {"kind": "non_inferiority", "margin": 0.05}, 0, "lower_bound_above_margin"),
        (GOOD, {"kind": "equivalence", "margin": 0.05}, 0, "interval_within_margins"),
        (GOOD, {"kind": "equivalence", "margin": 0.01}, 3, "interval_overlaps_margins"),
        ([0] * 100, {"kind": "equivalence", "margin": 0.05}, 1, "interval_outside_margins"),
        (GOOD, {"max": 0.99}, 0, "upper_bound_meets_maximum"),
    ],
)
def test_comparison_rules(project, b, rule, code, reason):
    project.scores({"a": GOOD, "b": b})
    project.policy(rule)
    assert gate(project, code, "--baseline b")[0][1:] == (reason,)


def test_where_lower_is_better_the_comparison_is_turned(project):
    project.scores(
        {"a": GOOD, "b": [0] * 100}, measure={"pass_fail": True, "better": "lower"}, baseline="b"
    )
    project.policy({"kind": "non_inferiority", "margin": 0.1})
    assert gate(project, 1) == [("FAIL", "upper_bound_below_margin")]
    compared = project.json("compare a b --goal g")["metrics"]["ok"]
    assert (compared["estimate"], compared["wins"], compared["losses"]) == (0.95, 0, 95)


def test_compare_is_the_exact_paired_test(project):
    project.scores({"a": [1] * 58 + [0] * 42, "b": [1] * 50 + [0] * 50})
    found = project.json("compare a b --goal g")["metrics"]["ok"]
    assert found["p_value"] == pytest.approx(0.0078125)
    assert (found["estimate"], found["wins"], found["losses"], found["ties"]) == (0.08, 8, 0, 92)
    mirrored = project.json("compare b a --goal g")["metrics"]["ok"]["interval"]
    assert mirrored == [-end for end in reversed(found["interval"])]


def test_the_first_tier_with_a_reason_decides_and_lists_all_of_its_reasons(project):
    project.scores({"a": [1, "", ""]}, measure={"retired": True})
    project.policy({"min": 0.5, "requires_manual_review": True, "max_missing_fraction": 0})
    assert gate(project, 4) == [
        ("MANUAL_REVIEW", "policy_requires_review", "unsupported_method", "evaluator_retired")
    ]


def test_missing_items_could_change_a_count(project):
    project.scores({"a": [1, 0, "", ""]})
    project.policy({"kind": "observed_count", "max_failures": 2})
    assert gate(project, 3) == [("INSUFFICIENT_EVIDENCE", "missing_could_change_outcome")]


def test_a_slice_needs_support(project):
    project.scores({"a": GOOD}, columns={"channel": lambda arm, k: "web" if k < 90 else "mobile"})
    project.policy(*({"min": 0.9, "slice": {"channel": one}} for one in ("web", "mobile")))
    assert gate(project, 3) == [
        ("PASS", "lower_bound_meets_minimum"),
        ("INSUFFICIENT_EVIDENCE", "insufficient_support"),
    ]


def test_a_family_withholds_a_pass_that_does_not_survive_holm(project):
    project.scores({"a": GOOD})
    rules = ({"min": 0.885}, {"min": 0.886}, {"min": 0.5})
    project.policy(*rules)
    assert {one[0] for one in gate(project, 0)} == {"PASS"}
    project.policy(*rules, families=[{"id": "all", "rules": ["r0", "r1", "r2"]}])
    assert [one[1] for one in gate(project, 3)] == [
        *["family_correction_withheld"] * 2,
        "lower_bound_meets_minimum",
    ]


def test_groups_need_permission_and_enough_of_them(project):
    slow = {"slow": {"type": "quantile", "of": "ok", "q": 0.5}}
    project.scores(
        {"a": GOOD}, "--group-by team", columns=GROUPS, measures=slow, decide={"primary": "ok"}
    )
    project.policy({"min": 0.6}, {"metric": "slow", "min": 0.5})
    assert [one[1] for one in gate(project, 4)] == [
        "approximate_method_not_permitted",
        "unsupported_dependence_structure",
    ]
    project.policy({"min": 0.6}, allow_approximate_methods=True)
    assert gate(project, 0) == [("PASS", "lower_bound_meets_minimum")]
    project.policy({"min": 0.6}, allow_approximate_methods=True, min_clusters=26)
    assert gate(project, 3) == [("INSUFFICIENT_EVIDENCE", "insufficient_clusters")]


@pytest.mark.parametrize(
    ("n", "expected"), [(71, "interval_unbounded"), (72, "upper_bound_meets_maximum")]
)
def test_a_p95_has_no_upper_bound_below_72_items(project, n, expected):
    slow = {"slow": {"type": "quantile", "of": "latency_ms", "q": 0.95}}
    project.scores(
        {"a": [1] * n},
        columns={"latency_ms": lambda arm, k: k},
        measures=slow,
        decide={"primary": "ok"},
    )
    project.policy({"metric": "slow", "max": 800})
    assert gate(project, 3 * (n == 71))[0][1] == expected


@pytest.mark.parametrize(
    ("ceiling", "expected"),
    [
        (0.02, ("PASS", "upper_bound_meets_maximum")),
        (None, ("INSUFFICIENT_EVIDENCE", "interval_unbounded")),
        (0.005, ("INSUFFICIENT_EVIDENCE", "interval_unbounded", "cost_ceiling_exceeded")),
    ],
)
def test_a_cost_is_bounded_only_by_a_ceiling_that_held(project, ceiling, expected):
    spend = {"spend": {"type": "cost", "ceiling_usd": ceiling}}
    project.scores(
        {"a": GOOD},
        columns={"cost_usd": lambda arm, k: 0.01},
        measures=spend,
        decide={"primary": "ok"},
    )
    project.policy({"metric": "spend", "max": 0.015})
    assert gate(project, 0 if expected[0] == "PASS" else 3) == [expected]


def test_an_undecided_rule_says_how_many_more_items_and_may_only_warn(project):
    project.scores({"a": [1] * 85 + [0] * 15})
    project.policy({"min": 0.8}, block_on=["FAIL"], warn_on=["INSUFFICIENT_EVIDENCE"])
    found = project.json("gate p --arm a")
    assert found["action"] == "WARN"
    assert 100 < found["decisions"][0]["more_items"] < 200
    assert "more items" in project.evh("gate p --arm a").stdout


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"min": 80}, "write 0.80"),
        ({"metric": "okay", "min": 0.8}, "`ok`?"),
        ({"kind": "superiority"}, "--baseline"),
        ({"min": 0.8, "slice": {"nope": "x"}}, "no field `nope`"),
    ],
)
def test_a_rule_that_cannot_apply_is_refused(project, rule, expected):
    project.scores({"a": GOOD})
    project.policy(rule)
    assert expected in project.refused("gate p --arm a")


def test_markdown_keeps_names_as_text(project):
    name = "a|b `@team` <img>"
    project.scores({name: GOOD})
    project.policy({"id": "x|y", "min": 0.99})
    lines = project.evh("gate p --markdown --arm", name, code=1).stdout.splitlines()
    assert lines[0] == "### BLOCK: `` a\\|b `@team` <img> ``"
    assert lines[4].startswith("| `x\\|y` | **FAIL** |")


def test_a_threshold_on_a_bootstrapped_bound_is_not_left_to_the_seed(project):
    scores = [int(k % 8 < 2 + (k // 8) % 7) for k in range(320)]
    project.scores({"a": scores}, "--group-by team", columns={"team": lambda arm, k: k // 8})
    project.policy(
        {"min": project.standings()["a"]["metrics"]["ok"]["interval"][0]},
        allow_approximate_methods=True,
    )
    assert gate(project, 3) == [("INSUFFICIENT_EVIDENCE", "interval_monte_carlo_uncertain")]
