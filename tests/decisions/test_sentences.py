"""What is said beside a number agrees with it."""

import pytest

from support.servers import completion


def explanation(project, flags=""):
    (decision,) = project.json(f"gate p --arm a {flags}", code=3)["decisions"]
    return decision


@pytest.mark.parametrize(("n_right", "outcome"), [(85, "a pass"), (73, "a fail")])
def test_more_items_are_said_to_give_an_even_chance_and_of_what(project, n_right, outcome):
    project.scores({"a": [1] * n_right + [0] * (100 - n_right)})
    project.policy({"min": 0.8})
    said = explanation(project)["explanation"]
    assert said.startswith("Undecided")
    assert said.endswith(f"an even chance of settling it, as {outcome}.")


def test_a_gate_on_a_failing_arm_asks_for_a_fix_and_keeps_its_estimate_in_its_interval(project):
    project.scores({"a": [1] * 40 + [""] * 20, "b": [1] * 6 + [0] * 34 + [1] * 20}, baseline="b")
    project.policy({"kind": "non_inferiority", "margin": 0.02})
    found = explanation(project)
    assert found["observed"].startswith("a gain of +23.3 points [−2.3, +69.4] on 60 items")
    assert found["figure"] == pytest.approx(14 / 60)
    assert (found["more_items"], "more items" in found["explanation"]) == (None, False)
    assert "Fix what left 20 items without a score" in found["explanation"]
    for metric in (found["metric"], project.json("compare a b --goal g")["metrics"]["ok"]):
        assert metric["estimate"] == pytest.approx(1 - 26 / 60)
        assert metric["estimate_on_pairs"] == pytest.approx(0.85)


def test_with_every_item_excluded_every_reason_of_the_tier_is_given(project):
    project.scores({"a": ["n/a"] * 5})
    project.policy({"min": 0.5})
    assert explanation(project)["reason_codes"] == ["no_observations", "interval_unavailable"]


def test_the_stricter_level_is_named_where_the_interval_shown_clears_zero(project):
    scores = {"a": [1] * 26 + [0] * 14, "b": [1] * 20 + [0] * 20, "c": [0] * 40}
    project.scores(scores, baseline="b")
    found = project.json("goals --goal g")
    assert found["arms"][0]["against_baseline"]["interval"][0] > 0
    assert found["recommendation"]["evidence"] == "provisional"
    assert "stricter level of 97.5%" in found["recommendation"]["reasons"][0]


def test_excluded_items_are_accounted_for_and_no_slice_counts_them(project):
    scores = [1] * 25 + ["n/a"] * 10 + [0] * 35
    project.scores(
        {"a": scores}, "--public-field team", columns={"team": lambda arm, k: "xy"[k >= 35]}
    )
    said = "60 items of d. 10 more items that the measure excludes are left out."
    assert said in project.evh("goals --goal g").stdout
    for slices in (
        project.json("goals --goal g")["slices"],
        project.json("inspect --goal g --by team")["groups"],
    ):
        assert [(one["n_items"], one["n_excluded"]) for one in slices] == [(25, 10), (35, 0)]
        assert [bool(one["arms"][0]["figures"]["ok"]["interval"]) for one in slices] == [0, 1]


def test_a_cost_says_whether_it_is_a_total_and_whether_it_is_all_known(project):
    project.scores({"a": [1] * 4}, columns={"cost_usd": lambda arm, k: 2 if k else ""})
    listing = project.evh("runs").stdout
    assert "Total cost" in listing
    assert "at least $6.00" in listing
    assert "cost per call" in project.evh("goals --goal g").stdout


def test_a_hint_names_the_real_goal(project):
    project.echo_items(2)
    project.arm("a", "def answer(text): return text")
    project.evh("catalog")
    site = project.files("site")
    assert b"evh run --goal g --arm a" in site["site/arms/a.html"]
    assert [name for name, page in site.items() if b"--goal NAME" in page] == []


def test_scores_of_minus_one_and_minus_two_disagree(project):
    project.scores({"a": [-1, 0, -1], "b": [-2, -0.0, -1]}, measure={"range": [-2, 0]})
    assert [one["item"] for one in project.json("inspect --goal g --disagree")["items"]] == ["i0"]


def test_replies_cut_at_the_token_limit_are_counted_on_the_page(project, serve):
    cut = completion("")
    cut["choices"][0]["finish_reason"] = "length"
    server = serve(lambda _: cut)
    project.echo_items(3)
    project.write("data/arms/a.yaml", {"system": {"chat": {"base_url": server.url, "model": "m"}}})
    assert "3 replies of a were cut short" in project.evh("run --goal g").stdout
    project.evh("catalog")
    assert b"3 cut short" in project.files("site")["site/goals/g.html"]


def test_a_bound_that_rounds_to_its_threshold_is_given_in_full(project):
    project.scores({"a": [1] * 88 + [0] * 12})
    project.policy({"min": 0.8})
    found = explanation(project)
    assert "[80.0%, " in found["observed"]
    assert "Before rounding, the bound is 79.976" in found["explanation"]


def test_an_import_says_how_many_items_a_mean_is_over(project):
    project.write("r.csv", "system,item,score\na,1,1\na,2,\na,3,n/a\n")
    assert "1.000 on 1 of 3" in project.evh("import-run r.csv --dataset-id d").stdout


def test_a_hint_quotes_a_goal_whose_name_a_shell_would_split(project):
    project.echo_items(3)
    project.goal("my goal")
    project.arm("a", "def answer(text): raise ValueError")
    project.arm("b", "def answer(text): return text")
    command = "`evh run --goal 'my goal'`"
    assert command in project.refused("compare a b --goal", "my goal")
    assert command in project.evh("run --goal", "my goal", code=None).stderr
