"""The `preference` measure, against a loopback judge that prefers the higher number of stars."""

import csv
import json
import re

import pytest

from support.repository import Repository
from support.servers import completion, prompt_of

VALIDATE = "judge-validate --goal g --measure ok --labels graded"


def by_stars(first, second):
    more = first.count("*") - second.count("*")
    return "A" if more > 0 else "B" if more < 0 else "tie"


def stars(project, arm, expression, **settings):
    """An arm that answers item `n` with that many stars."""
    code = f"def answer(text):\n    n = int(text[1:])\n    return text + '*' * ({expression})"
    project.arm(arm, code, **settings)


@pytest.fixture
def judge(project, serve):
    """On 12 items, `new` beats `base` on six, loses on two, and gives the same answer on four."""

    def handle(request):
        shown = re.findall(r"<answer_[ab]>\n(.*?)\n</answer_", prompt_of(request), re.DOTALL)
        verdict = server.choose(*shown)
        return completion(json.dumps({"reason": f"I chose {verdict}", "verdict": verdict}))

    def declare(baseline="base", **goal):
        price = {"input": 10, "output": 100}
        chat = {"base_url": server.url, "model": "m", "price_per_mtok": price}
        measure = {"type": "preference", "rubric": "Which helps more?", "chat": chat}
        measure |= {"concurrency": 1, **goal.pop("measure", {})}
        project.goal(measures={"ok": measure}, baseline=baseline, **goal)

    server = serve(handle)
    server.choose, server.declare = by_stars, declare
    project.echo_items(12)
    stars(project, "base", "2")
    stars(project, "new", "3 if n < 6 else 1 if n < 8 else 2")
    declare()
    return server


def scores(project, arm="new"):
    answers = project.outputs(arm=arm)
    return [answers[f"i{n}"]["scores"]["ok"] for n in range(len(answers))]


def planned(project, flags=""):
    return project.json(f"run --goal g --dry-run {flags}")["judges"][0]["calls"]


def test_each_pair_is_asked_in_both_orders_and_identical_outputs_never(project, judge, figure):
    assert planned(project) == 24
    project.evh("run --goal g")
    assert scores(project) == [1] * 6 + [0] * 2 + [0.5] * 4
    assert (figure("base"), len(judge.requests), planned(project)) == (0.5, 16, 0)
    assert project.outputs(arm="new")["i0"]["rationales"]["ok"] == (
        "Win over the baseline.\n\nShown first, as A: preferred. I chose A\n\n"
        "Shown second, as B: preferred. I chose B"
    )
    before = project.files()
    project.evh("run --goal g")
    assert (project.files(), len(judge.requests)) == (before, 16)


def test_a_verdict_that_follows_the_order_is_a_tie_and_is_reported_everywhere(project, judge):
    judge.choose = lambda a, b: "A" if a[:2] in ("t0", "t7") else by_stars(a, b)
    said = "the order changed the verdict in 2 of 8 pairs (25%)"
    ran = project.evh("run --goal g")
    assert scores(project)[:8] == [0.5, 1, 1, 1, 1, 1, 0, 0.5]
    effect = {"ok": {"n_compared": 8, "n_changed": 2, "rate": 0.25}}
    assert project.standings()["new"]["order_effects"] == effect
    project.evh("catalog")
    project.evh("verify site")
    project.evh("copy-data --out copy")
    assert project.json("--project copy goals --goal g") == project.json(
        "goals --goal g", env={"EVH_PUBLIC": "1"}
    )
    page = b"".join(data for path, data in project.files("site").items() if "goals/" in path)
    for text in (ran.stdout, ran.stderr, project.evh("goals --goal g").stdout, page.decode()):
        assert said in text


def test_an_unreadable_reply_in_one_order_is_missing_and_alone_is_asked_again(project, judge):
    judge.choose = lambda a, b: "hmm" if b == "t0***" else by_stars(a, b)
    project.evh("run --goal g")
    assert scores(project)[0] == "unreadable_reply"
    judge.choose = by_stars
    project.evh("run --goal g")
    assert (scores(project)[0], len(judge.requests)) == (1, 17)
    assert project.standings()["new"]["order_effects"]["ok"]["n_compared"] == 8


def test_a_baselines_failure_is_no_win(project, judge):
    stars(project, "base", "2 if n > 5 else 1 / 0")
    assert "the baseline has no answer to compare with" in project.evh("run --goal g").stderr
    assert scores(project) == ["scorer_error"] * 6 + [0] * 2 + [0.5] * 4
    assert project.standings()["new"]["against_baseline"]["estimate"] < 0
    assert project.standings()["base"]["figures"]["ok"]["estimate"] == 0.5
    assert project.json("goals --goal g")["leader"] == "base"
    assert "The baseline base failed on 6 calls" in project.evh("goals --goal g").stdout
    stars(project, "base", "1 / 0")
    project.evh("run --goal g")
    assert project.json("goals --goal g")["recommendation"] is None


def cautions(project):
    return {one["kind"]: one["text"] for one in project.json("goals --goal g")["cautions"]}


def test_an_answer_with_nothing_to_extract_loses_only_to_one_that_has(project, judge):
    stars(project, "base", "0 if n < 6 else 2")
    stars(project, "new", "0 if n in (0, 6) else 3")
    judge.declare(measure={"extract": {"regex": r"\*+"}})
    project.evh("run --goal g")
    assert scores(project) == [0.5] + [1] * 5 + [0] + [1] * 5
    assert scores(project, "base") == [0.5] * 12
    assert "The baseline base gave 6 answers without" in cautions(project)["failures"]


def with_context(project, arm, output, condition="True"):
    project.arm(
        arm,
        "from evaluation_harness import Result\n"
        "def answer(text):\n"
        "    n = int(text[1:])\n"
        f"    return Result(text + {output!r}, artifacts={{'c': 'doc'}} if {condition} else {{}})",
    )


def test_a_baseline_without_its_context_neither_wins_nor_loses(project, judge):
    with_context(project, "base", "*", "n > 5")
    with_context(project, "new", "**", "n > 0")
    judge.declare(measure={"rubric": "Which is better, given {artifacts.c}?"})
    project.evh("run --goal g")
    assert scores(project) == ["absent"] + ["scorer_error"] * 5 + [1] * 6
    assert scores(project, "base") == ["scorer_error"] * 6 + [0.5] * 6
    assert len(judge.requests) == 12
    assert "could not score" in cautions(project)["unscored_items"]
    project.evh("catalog")
    project.evh("verify site")


def test_an_item_without_the_field_is_left_out_even_where_nothing_is_extracted(project, judge):
    rows = [{"id": f"i{n}", "text": f"t{n}", "tier": "gold" * n} for n in range(2)]
    project.create("f", rows, "--field tier")
    stars(project, "base", "n")
    judge.declare(dataset="f", measure={"rubric": "{fields.tier}", "extract": {"regex": r"\*+"}})
    project.evh("run --goal g")
    assert project.json("goals --goal g")["exclusions"] == {"not_applicable": 1}


def test_scores_go_stale_with_the_baseline(project, judge, figure):
    project.evh("run --goal g")
    stars(project, "base", "4 if n == 0 else 2")
    assert figure("new") is None
    assert "has no current run" in project.evh("rescore --goal g").stderr
    project.evh("run --goal g --arm base")
    assert figure("new") is None
    assert planned(project) == 2
    project.evh("run --goal g")
    assert (scores(project)[:2], len(judge.requests)) == ([0, 1], 18)


def test_running_one_arm_runs_a_baseline_that_has_not_run(project, judge, figure):
    project.evh("run --goal g --arm new")
    assert (figure("base"), figure("new")) == (0.5, pytest.approx(8 / 12))


def test_history_and_diff_hold_every_run_to_todays_baseline(project, judge):
    def history():
        runs = project.json("history --goal g --arm new")
        return [run["metrics"].get("ok", {}).get("estimate") for run in runs]

    project.evh("run --goal g")
    stars(project, "new", "3")
    project.evh("run --goal g")
    assert history() == [pytest.approx(8 / 12), 1]
    (arm,) = project.json("diff --goal g")["arms"]
    assert arm["metrics"]["ok"]["estimate"] == pytest.approx(4 / 12)
    stars(project, "base", "5")
    project.evh("run --goal g")
    n_asked = len(judge.requests)
    assert history() == [None, 0]
    project.evh("diff --goal g")
    assert len(judge.requests) == n_asked


@pytest.mark.parametrize("version", ["previous", "main", "RUN"])
def test_the_baseline_may_be_an_earlier_run(project, judge, figure, version):
    repository = Repository(project.root)
    project.evh("run --goal g")
    repository.git("init", "-qb", "main")
    repository.commit()
    name = f"new@{version.replace('RUN', repository.latest_run('new'))}"
    judge.declare(name, arms=["new"])
    stars(project, "new", "3")
    assert planned(project) == 24
    project.evh("run --goal g")
    assert (scores(project), figure(name)) == ([0.5] * 6 + [1] * 6, 0.5)
    stars(project, "new", "2")
    project.evh("run --goal g")
    assert scores(project)[6:8] == ([0, 0] if version == "previous" else [1, 1])


def test_a_policy_holds_an_arm_to_its_release_only_if_that_is_the_goals_baseline(project, judge):
    repository = Repository(project.root)
    project.policy({"kind": "non_inferiority", "margin": 0.1}, baseline="@main")
    project.evh("run --goal g")
    repository.git("init", "-qb", "main")
    repository.commit()
    stars(project, "new", "3")
    project.evh("run --goal g --arm new --policy p", code=None)
    (decision,) = project.json("gate p --arm new", code=None)["decisions"]
    assert (decision["status"], decision["reason_codes"]) == (
        "MANUAL_REVIEW",
        ["unsupported_method"],
    )
    judge.declare("new@main", arms=["new"])
    project.evh("run --goal g")
    (decision,) = project.json("gate p --arm new", code=None)["decisions"]
    assert decision["reason_codes"] == ["evaluator_not_validated"]
    assert decision["metric"]["estimate"] == pytest.approx(3 / 12)


def test_two_runs_that_always_beat_a_weak_baseline_are_not_taken_for_equals(project, judge):
    said = "both are measured against the goal's baseline"
    project.create("big", [{"id": f"i{n}", "text": f"t{n}"} for n in range(12, 42)])
    stars(project, "new", "9")
    project.evh("run --goal g")
    fill_in_sheet(project)
    assert project.json(VALIDATE)["validated"]
    stars(project, "other", "8")
    judge.declare(dataset="big", decide={"primary": "ok", "margin": 0.2})
    project.policy({"kind": "non_inferiority", "margin": 0.2}, baseline="other")
    project.evh("run --goal g")
    stars(project, "new", "3")
    assert said in " ".join(project.evh("run --goal g").stdout.split())
    gate = project.json("gate p --arm new --baseline new@previous", code=4)
    assert said in gate["decisions"][0]["explanation"]
    project.evh("gate p --arm new --baseline base")
    assert said in project.evh("diff --goal g").stdout
    assert said in project.evh("compare new other --goal g").stdout
    assert not project.json("compare new base --goal g")["notes"]
    assert (
        "with the baseline base, and not with each other"
        in cautions(project)["indirect_comparison"]
    )
    project.evh("catalog")
    project.evh("verify site")


def test_a_trial_compares_with_the_baselines_trial_and_the_run_reuses_it(project, judge):
    stars(project, "new", "3")
    assert planned(project, "--limit 3 --arm new") == 6
    arms = project.json("run --goal g --limit 3 --arm new")["arms"]
    assert {one["arm"]: one["scores"]["ok"]["mean"] for one in arms} == {"base": 0.5, "new": 1}
    assert len(judge.requests) == 6
    project.evh("run --goal g")
    assert len(judge.requests) == 24


def test_max_cost_leaves_a_half_asked_pair_unscored(project, judge):
    assert "--max-cost" in project.evh("run --goal g --max-cost 0.007", code=None).stderr
    assert len(judge.requests) == 3
    assert scores(project)[:2] == [1, "scorer_error"]
    project.evh("run --goal g")
    assert (scores(project)[:2], len(judge.requests)) == ([1, 1], 16)


def test_replicates_meet_the_baselines_of_the_same_number(project, judge):
    outputs = {"old": ["*", "***"], "tried": ["***", "*", "***"]}
    rows = [
        {"system": arm, "item": f"i{n}", "replicate": replicate, "output": output, "score": 1}
        for arm, own in outputs.items()
        for n in range(12)
        for replicate, output in enumerate(own)
    ]
    project.write_csv("results.csv", rows)
    project.evh("import-run results.csv --dataset-id d")
    judge.declare("old", arms=["tried"])
    project.evh("run --goal g")
    answers = project.json("inspect --goal g --arm tried")["items"][0]["answers"]
    assert [one["scores"]["ok"] for one in answers] == [1, 0, 1]


def test_fresh_replies_make_another_arms_scores_stale(project, judge, figure):
    stars(project, "twin", "3 if n < 6 else 1 if n < 8 else 2")
    project.evh("run --goal g")
    judge.choose = lambda a, b: by_stars(b, a)
    project.evh("rescore --goal g --arm new --fresh")
    assert (figure("new"), figure("twin")) == (pytest.approx(4 / 12), None)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"baseline": None}, "names no `baseline`"),
        ({"measure": {"range": [0, 5]}}, "takes no `range`"),
        ({"measure": {"better": "lower"}}, "higher is better"),
    ],
)
def test_settings_that_cannot_work_are_refused(project, judge, settings, said):
    judge.declare(**settings)
    assert said in project.refused("run --goal g")


def fill_in_sheet(project, words=("win", "tie", "loss")):
    said = project.evh("label-sheet --dataset-id d --arm new --baseline base --out s.csv").stdout
    with (project.root / "s.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        verdict = by_stars(row["output"], row["baseline_output"])
        row["label"] = words[("A", "tie", "B").index(verdict)]
    project.write_csv("s.csv", rows)
    project.evh("label-import s.csv --dataset-id d --set graded --by tester")
    return said


@pytest.mark.parametrize("words", [("Win", "tie", "loss"), ("1", "0.5", "0")])
def test_it_decides_only_once_it_agrees_with_a_persons_sheet(project, judge, words):
    project.arm(
        "new", "def answer(t): return t + {'t0': '**', 't1': '*', 't2': '**!'}.get(t, '***')"
    )
    project.policy({"min": 0.1})
    project.evh("run --goal g")
    gate = project.json("gate p --arm new", code=None)
    assert gate["decisions"][0]["reason_codes"] == ["evaluator_not_validated"]
    assert "Left out 1 output" in fill_in_sheet(project, words)
    # The grades stay with the outputs that the person saw.
    stars(project, "base", "9")
    project.evh("run --goal g")
    found = project.json(VALIDATE)
    project.evh("validate")
    assert (found["validated"], found["n_labels"], found["agreement"]) == (True, 11, 1)
    gate = project.json("gate p --arm new", code=None)
    assert "evaluator_not_validated" not in gate["decisions"][0]["reason_codes"]
    assert "graded" in project.refused("remove run", project.json("runs --arm base")[0]["run"])


def test_identical_outputs_cannot_validate_a_judge(project, judge):
    project.evh("run --goal g")
    for name, labels in {"graded": ["win"] * 8 + ["tie"] * 4, "odd": ["pass"] * 12}.items():
        rows = [{"item": f"i{n}", "arm": "new", "label": one} for n, one in enumerate(labels)]
        project.write_csv("g.csv", rows)
        project.evh(f"label-import g.csv --dataset-id d --set {name} --by tester")
    found = project.json(VALIDATE)
    assert (found["validated"], found["n_labels"], found["agreement"]) == (False, 8, 0.75)
    assert "win, tie or loss" in project.refused(VALIDATE.replace("graded", "odd"))


@pytest.mark.parametrize(
    ("choose", "n_wins", "agreement", "said"),
    [
        (lambda a, b: "A", 3, 0, "The order changed the verdict in 40 pairs"),
        (lambda a, b: "tie", 3, 37 / 40, "must also reach 0.70 where the person chose a side"),
        (lambda a, b: "tie", 0, 1, "every grade is a tie"),
        (by_stars, 3, 1, "Validated"),
    ],
)
def test_a_persons_many_ties_validate_only_a_judge_that_tells_answers_apart(
    project, judge, choose, n_wins, agreement, said
):
    project.create("big", [{"id": f"i{n}", "text": f"t{n}"} for n in range(40)])
    project.arm("new", f"def answer(t): return t + ('***' if int(t[1:]) < {n_wins} else '**!')")
    judge.choose = choose
    judge.declare(dataset="big")
    project.evh("run --goal g")
    labels = ["win"] * n_wins + ["tie"] * (40 - n_wins)
    rows = [{"item": f"i{n}", "arm": "new", "label": one} for n, one in enumerate(labels)]
    project.write_csv("g.csv", rows)
    project.evh("label-import g.csv --dataset-id big --set graded --by tester")
    found = project.json(VALIDATE)
    assert (found["validated"], found["agreement"]) == (said == "Validated", agreement)
    assert said in project.evh(VALIDATE).stdout
    assert ("order_effects" in cautions(project)) == (agreement == 0)


def test_no_gate_opens_on_pairs_that_the_judge_never_saw(project, judge):
    with_context(project, "base", "**")
    with_context(project, "new", "*")
    judge.declare(measure={"rubric": "Which is better, given {artifacts.c}?"})
    project.evh("run --goal g")
    project.write_csv(
        "g.csv", [{"item": f"i{n}", "arm": "new", "label": "loss"} for n in range(12)]
    )
    project.evh("label-import g.csv --dataset-id d --set graded --by tester")
    assert project.json(VALIDATE)["validated"]
    project.policy({"kind": "superiority"})
    assert project.json("gate p --arm new", code=1)["action"] == "BLOCK"
    with_context(project, "base", "**", "False")
    assert "the baseline lacks what the judge must see" in project.evh("run --goal g").stderr
    assert project.json("gate p --arm new", code=None)["action"] == "BLOCK"


def test_a_gate_stops_early_on_a_preference(project, judge):
    stars(project, "new", "3")
    project.evh("run --goal g")
    fill_in_sheet(project)
    project.evh(VALIDATE)
    project.create("big", [{"id": f"i{n}", "text": f"t{n}"} for n in range(300)])
    judge.declare(dataset="big")
    project.policy({"min": 0.5}, early_stopping=True)
    project.evh("run --goal g --policy p")
    assert project.json("runs --arm new")[-1]["status"] == "DECIDED_EARLY"
    assert len(judge.requests) < 300
