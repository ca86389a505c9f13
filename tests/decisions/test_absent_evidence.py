"""Absent evidence never helps an arm, and is named beside the answer."""

import pytest

from support.answers import BEST, CRASH, NEVER, N, answer, everywhere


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
    assert b"100.0% (30 not scored)" in page
