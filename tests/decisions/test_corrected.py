"""A cheap measure corrected by synthetic grades, through goals, gates, `compare` and `verify`.

The cheap measure likes the word "sure". `smooth` always says it and is right on 5 items in 10, and
`plain` is right on 9 in 10 and says it on 7 of those.
"""

import json

import pytest

from support.sheets import graded, hand_in, hand_out

N = 400
SMOOTH = "def answer(t): return ('good' if int(t[1:]) % 10 < 5 else 'poor') + ' sure! ' + t"
PLAIN = (
    "def answer(t):\n    n = int(t[1:]) % 10\n"
    "    return ('good' if n < 9 else 'poor') + ' sure' * (n < 7) + ' ' + t\n"
)
CHEAP = {"type": "regex", "pattern": "sure"}


def corrected_goal(project, primary="ok", decide=None, **settings):
    measures = {"cheap": CHEAP, "ok": {"type": "corrected", "of": "cheap", "labels": "people"}}
    measures["ok"] |= settings
    decide = {"primary": primary, "tie_break": [], **(decide or {})}
    project.goal(measures=measures, decide=decide, baseline="smooth")


def set_up(project, flags="", **arm):
    rows = [{"id": f"i{k}", "text": f"t{k}", "team": f"g{k // 4}"} for k in range(N)]
    project.create("d", rows, flags)
    project.arm("smooth", SMOOTH, **arm)
    project.arm("plain", PLAIN, **arm)
    corrected_goal(project)
    project.evh("run --goal g")
    return project


@pytest.fixture
def two(project):
    return set_up(project)


@pytest.fixture
def sampled(two):
    hand_in(two, graded(hand_out(two, "--goal g --sample 100 --seed 3")))
    return two


def goal_of(project):
    return project.json("goals --goal g")


def answer(project):
    found = goal_of(project)["recommendation"]
    return found and (found["arm"], found["evidence"])


def said(project):
    return project.evh("goals --goal g").stdout


def gate(project, rule, code, **settings):
    project.policy(rule, **settings)
    return project.json("gate p --arm plain", code=code)["decisions"][0]


def test_without_grades_there_is_no_answer_and_a_command_to_get_them(two):
    assert answer(two) is None
    assert "`evh label-page --goal g --sample 300 --out grade.html`" in goal_of(two)["advice"]
    assert gate(two, {"min": 0}, 3)["reason_codes"][0] == "no_observations"
    two.evh("catalog")
    two.evh("verify site")


def test_a_sample_of_grades_overturns_the_cheap_measure(sampled):
    assert answer(sampled) == ("plain", "established")
    for arm, truth, cheap in [("plain", 0.9, 0.7), ("smooth", 0.5, 1)]:
        own = sampled.standings()[arm]["corrections"]["ok"]
        low, high = own["corrected"]["interval"]
        assert low < truth < high
        assert own["cheap"]["estimate"] == cheap
        assert own["bias"] == pytest.approx(cheap - own["corrected"]["estimate"])
        assert (own["people"]["n_observed"], own["people"]["method"]) == (100, "gaffke")
    assert "By itself, cheap would put smooth first. Corrected by people, smooth ranks 2" in said(
        sampled
    )


def test_a_goal_on_the_cheap_measure_says_that_people_disagree(sampled):
    sampled.goal(measures={"cheap": CHEAP})
    view = goal_of(sampled)
    assert answer(sampled) == ("smooth", "established")
    (caution,) = view["cautions"]
    assert (caution["kind"], caution["arms"]) == ("people_disagree", ["smooth", "plain"])
    assert caution["text"] == view["recommendation"]["reasons"][0]
    assert view["recommendation"]["headline"].endswith("but people's grades disagree")
    assert "people's grades put plain ahead" in view["recommendation"]["risk"]
    sampled.evh("catalog")
    sampled.evh("verify site")
    sampled.goal(measures={"cheap": {"type": "regex", "pattern": "good"}})
    sampled.evh("rescore --goal g")
    assert (answer(sampled), goal_of(sampled)["cautions"]) == (("plain", "established"), [])


def test_gates_and_compare_read_the_same_corrected_figures(sampled):
    own = sampled.standings()["plain"]
    assert gate(sampled, {"min": 0.75}, 0)["metric"] == own["metrics"]["ok"]
    assert gate(sampled, {"kind": "superiority"}, 0)["metric"] == own["against_baseline"]
    compared = sampled.json("compare plain smooth --goal g")["metrics"]["ok"]
    assert compared == own["against_baseline"]
    assert compared["interval"][0] < 0.4 < compared["interval"][1]
    assert gate(sampled, {"min": 0.99}, 1)["status"] == "FAIL"


def test_a_count_of_failures_cannot_pass_on_a_sample(sampled):
    assert gate(sampled, {"kind": "observed_count", "max_failures": 30}, 3)["reason_codes"] == [
        "missing_could_change_outcome"
    ]


def test_the_command_for_more_grades_continues_the_draw_and_settles_it(two):
    hand_in(two, graded(hand_out(two, "--goal g --sample 10 --seed 3")))
    more = goal_of(two)["recommendation"]["more_items"]
    assert answer(two) == ("plain", "provisional")
    flags = f"--goal g --sample {10 + more} --seed 3 --unlabelled"
    assert f"`evh label-page {flags} --out grade.html`" in said(two)
    assert len(hand_out(two, flags)) == 2 * more
    hand_in(two, graded(hand_out(two, "--goal g --sample 60 --seed 3 --unlabelled")), "more")
    corrected_goal(two, labels=["people", "more"])
    assert answer(two) == ("plain", "established")
    assert two.standings()["plain"]["metrics"]["ok"]["n_observed"] == 60


@pytest.mark.parametrize("validated", [True, False])
def test_grades_that_were_picked_by_hand_decide_nothing(two, validated):
    rows = [
        {"item": f"i{k}", "arm": arm, "label": label}
        for k in range(100)
        for arm, label in [("plain", "pass"), ("smooth", "fail")]
    ]
    hand_in(two, rows, flags="--dataset-id d")
    assert answer(two) == ("plain", "provisional")
    assert "labels_not_random" in said(two)
    found = gate(two, {"min": 0.5}, 3, require_validated_evaluators=validated)
    assert found["reason_codes"] == ["labels_not_random"]
    assert "labels_not_random" in two.json("compare plain smooth --goal g")["notes"][0]


def test_picked_grades_beside_a_draw_are_not_used_and_it_says_so(sampled):
    before = sampled.standings()["smooth"]["metrics"]
    rows = [{"item": f"i{k}", "arm": "smooth", "label": "pass"} for k in range(N)]
    hand_in(sampled, rows, "picked", flags="--dataset-id d")
    corrected_goal(sampled, labels=["people", "picked"])
    assert sampled.standings()["smooth"]["metrics"] == before
    assert "does not use the grades of 300 items" in said(sampled)


def test_a_models_grades_decide_nothing(two):
    hand_in(two, graded(hand_out(two, "--goal g --sample 100")), flags="--source model")
    assert answer(two) == ("plain", "provisional")
    assert gate(two, {"min": 0.5}, 3)["reason_codes"] == ["labels_not_by_people"]
    assert "Name only people's label sets in `labels`" in said(two)


def test_people_may_stop_anywhere_but_a_gap_is_missing(two):
    rows = graded(hand_out(two, "--goal g --sample 100"))
    hand_in(two, rows[:101])
    metric = two.standings()["plain"]["metrics"]["ok"]
    assert (metric["n_observed"], metric["n_missing"]) == (50, 0)
    hand_in(two, [row for row in rows if row["label"] == "pass"], "passes")
    corrected_goal(two, labels="passes")
    metric = two.standings()["smooth"]["metrics"]["ok"]
    assert metric["missing"]["skipped"] > 30
    assert metric["interval"][0] < 0.5
    assert answer(two)[1] == "provisional"
    assert "a figure that leaves those out may mislead" in said(two)
    assert two.standings()["smooth"]["corrections"]["ok"]["bias"] is None
    assert "It is the missing grades that stand in the way" in said(two)
    assert "By itself" not in said(two)


def test_a_label_that_is_no_grade_is_missing_and_explained(two):
    rows = graded(hand_out(two, "--goal g --sample 100"))
    hand_in(two, [row | {"label": "unsure"} if n < 40 else row for n, row in enumerate(rows)])
    assert two.standings()["plain"]["metrics"]["ok"]["missing"] == {"not_a_number": 20}
    assert "Some labels are not pass, fail or a number from 0 to 1" in said(two)


def test_an_edited_arm_needs_grades_for_its_new_outputs_only(sampled):
    """It keeps its right answers, whose grades alone would make it look perfect."""
    before = sampled.standings()["plain"]["metrics"]
    sampled.arm("smooth", SMOOTH.replace("poor", "worse"))
    sampled.evh("run --goal g")
    arms = sampled.standings()
    assert arms["smooth"]["ruled_out_code"] == "not_graded"
    assert (answer(sampled), arms["plain"]["metrics"]) == (("plain", "provisional"), before)
    assert (arms["smooth"]["figures"]["ok"]["estimate"], arms["smooth"]["corrections"]) == (
        None,
        {},
    )
    diff = sampled.evh("diff --goal g --markdown").stdout
    assert ("1 arm awaiting grades" in diff, "lacks a grade" in diff) == (True, True)
    assert sampled.json("diff --goal g")["arms"][0]["n_broken"] is None
    assert sampled.json("history --goal g")[-1]["unscored"]["ok"]["code"] == "awaits_grades"
    assert gate(sampled, {"kind": "superiority"}, 3)["reason_codes"] == ["outputs_not_graded"]
    sampled.evh("catalog")
    sampled.evh("verify site")
    rows = hand_out(sampled, "--goal g --sample 100 --seed 3 --unlabelled")
    assert {row["output"][:5] for row in rows} == {"worse"}
    hand_in(sampled, graded(rows[:5]), "started")
    corrected_goal(sampled, labels=["people", "started"])
    assert sampled.standings()["smooth"]["ruled_out_code"] == "not_graded"
    hand_in(sampled, graded(rows), "again")
    assert "whether the grades in again belong in `labels`" in said(sampled)
    corrected_goal(sampled, labels=["people", "again"])
    assert answer(sampled) == ("plain", "established")
    sampled.evh("catalog")
    assert "a history of 3 runs" in sampled.evh("verify site").stdout


@pytest.mark.parametrize("replicates", [1, 2])
def test_a_failed_call_needs_no_grade_and_counts_as_worst(project, replicates):
    set_up(project, replicates=replicates)
    for arm, code in {"plain": PLAIN, "smooth": SMOOTH}.items():
        code = code.replace("def answer", "def works") + "\ndef answer(t):\n"
        code += "    assert int(t[1:]) % 10 > 1\n    return works(t)\n"
        project.arm(arm, code, replicates=replicates)
    project.evh("run --goal g", code=None)
    hand_in(project, graded(hand_out(project, "--goal g --sample 150")))
    own = project.standings()["plain"]
    figure, metric = own["figures"]["ok"], own["metrics"]["ok"]
    assert figure["n_eligible"] == 150
    assert figure["interval"][0] < 0.7 < figure["interval"][1] < 0.8
    assert figure["unanswered"] == metric["missing"] == {"error": 150 - metric["n_observed"]}
    assert gate(project, {"min": 0.75}, 3)["status"] == "INSUFFICIENT_EVIDENCE"


def test_on_groups_whole_groups_are_drawn_and_the_interval_is_approximate(project):
    set_up(project, "--group-by team")
    hand_in(project, graded(hand_out(project, "--goal g --sample 100")))
    metric = project.standings()["plain"]["metrics"]["ok"]
    assert (metric["method"], metric["n_clusters"]) == ("cluster_bootstrap", 25)
    assert answer(project) == ("plain", "provisional")
    assert gate(project, {"min": 0.5}, 4)["reason_codes"] == ["approximate_method_not_permitted"]
    decision = gate(project, {"kind": "superiority"}, 4)
    assert f"; {metric['estimate']:.1%} against the baseline's" in decision["observed"]
    corrected_goal(project, decide={"allow_approximate_methods": True})
    assert answer(project) == ("plain", "established")


def test_a_version_with_new_items_needs_grades_for_those_that_fall_in_the_draw(sampled):
    sampled.write_csv("new.csv", [{"id": f"i{k}", "text": f"t{k}"} for k in range(N, 2 * N)])
    sampled.evh("dataset-create --dataset-id d2 --from d --table new.csv --input text")
    path = sampled.root / "data/goals/g.yaml"
    path.write_text(path.read_text().replace("dataset: d\n", "dataset: d2\n"))
    sampled.evh("run --goal g")
    assert answer(sampled) is None
    metric = sampled.standings()["plain"]["metrics"]["ok"]
    assert metric["n_observed"] == 100
    assert 60 < metric["missing"]["not_graded"] < 140
    flags = f"--goal g --sample {metric['n_eligible']} --seed 3 --unlabelled"
    assert flags in goal_of(sampled)["advice"]
    hand_in(sampled, graded(hand_out(sampled, flags)), "new")
    path.write_text(path.read_text().replace("labels: people", "labels: [people, new]"))
    assert answer(sampled) == ("plain", "established")


def test_grades_on_their_own_scale_and_a_cheap_measure_that_runs_the_other_way(two):
    rows = graded(hand_out(two, "--goal g --sample 100 --choices 1,2,3,4,5"))
    hand_in(two, [row | {"label": "5" if row["label"] == "pass" else "1"} for row in rows])
    measures = {
        "cheap": {"type": "regex", "pattern": "poor", "better": "lower"},
        "ok": {"type": "corrected", "of": "cheap", "labels": "people", "range": [1, 5]},
    }
    two.goal(measures=measures, decide={"primary": "ok"})
    assert "`better: higher` or `better: lower`" in two.refused("goals --goal g")
    measures["ok"]["better"] = "higher"
    two.goal(measures=measures, decide={"primary": "ok"})
    two.evh("rescore --goal g")
    own = two.standings()["smooth"]["corrections"]["ok"]
    (low, high), (least, most) = own["corrected"]["interval"], own["people"]["interval"]
    assert (low < 3 < high, own["bias"]) == (True, None)
    assert high - low < 0.75 * (most - least)
    two.evh("catalog")
    two.evh("verify site")


@pytest.mark.parametrize(
    ("measure", "message"),
    [
        ({"type": "corrected", "of": "latency_ms", "labels": "x"}, "does not score one output"),
        ({"type": "corrected", "of": "cheap", "labels": []}, "labels"),
        ({"type": "corrected", "of": "ok", "labels": "x"}, "only a sample"),
        ({"type": "quantile", "of": "ok", "q": 0.5}, "only a sample"),
        ({"type": "any_replicate", "of": "ok", "k": 1}, "only a sample"),
    ],
)
def test_what_cannot_be_corrected_is_refused(project, measure, message):
    project.echo_items(2)
    ok = {"type": "corrected", "of": "cheap", "labels": "people"}
    project.goal(measures={"cheap": CHEAP, "ok": ok, "odd": measure}, decide={"primary": "ok"})
    assert message in project.refused("goals --goal g")


def test_a_misspelt_label_set_is_named(sampled):
    corrected_goal(sampled, labels=["people", "peeple"])
    assert "names a label set that does not exist: peeple" in said(sampled)


def test_a_run_does_not_stop_early_for_a_corrected_rule(sampled):
    sampled.policy({"min": 0.5}, early_stopping=True)
    done = sampled.evh("run --goal g --policy p --arm plain --fresh")
    assert "people's grades" in done.stdout + done.stderr
    assert sampled.standings()["plain"]["metrics"]["cheap"]["n_observed"] == N


@pytest.mark.parametrize("flags", ["", "--hide-text"])
def test_a_site_and_a_copy_give_the_same_figures_and_verify_checks_them(project, flags):
    set_up(project, flags)
    hand_in(project, graded(hand_out(project, "--goal g --sample 100")))
    project.policy({"min": 0.75})
    project.evh("catalog")
    project.evh("verify site")
    published = json.loads((project.root / "site/api/goals/g.json").read_text())
    assert published["arms"] == goal_of(project)["arms"]
    project.evh("copy-data --out copy")
    copied = type(project)(project.root / "copy")
    assert goal_of(copied)["arms"] == published["arms"]
    page = project.root / "site/goals/g.html"
    bias = f"{100 * published['arms'][1]['corrections']['ok']['bias']:+.1f}"
    page.write_text(page.read_text().replace(f'bias">{bias}', 'bias">+0.0'))
    assert "the page shows '+0.0 points'" in project.evh("verify site", code=1).stdout


def test_the_paired_test_overrules_a_figure_that_the_correction_raised(project):
    """In the sample, `plain` passes 8 more than `smooth`, whose other cheap scores are higher."""
    project.create("d", [{"id": f"i{k}", "text": f"t{k}"} for k in range(N)])
    project.arm("smooth", "def answer(t): return t")
    corrected_goal(project)
    project.evh("run --goal g")
    drawn = [f"t{row['item'][1:]}" for row in hand_out(project, "--goal g --sample 100")]
    code = f"def answer(t): return 'good sure' if t in {drawn[:50]} else "
    project.arm("smooth", code + f"'poor' if t in {drawn} else 'good sure'")
    project.arm("plain", code + f"'good' if t in {drawn[50:58]} else 'poor'")
    project.evh("run --goal g")
    hand_in(project, graded(hand_out(project, "--goal g --sample 100")))
    assert (goal_of(project)["leader"], answer(project)) == ("smooth", ("plain", "established"))
    assert "smooth has the better figure, but item by item" in said(project)
    assert "tie-break" not in said(project)
    (note,) = project.json("compare plain smooth --goal g")["notes"]
    assert "not quite one figure less the other" in note


@pytest.mark.parametrize("better", [None, "lower", "higher"])
def test_a_pass_is_the_best_grade_whichever_way_the_measure_runs(sampled, better):
    ok = {"type": "corrected", "of": "cheap", "labels": "people"}
    measures = {
        "cheap": {"type": "regex", "pattern": "poor", "better": "lower"},
        "ok": ok | ({"better": better} if better else {}),
    }
    sampled.goal(measures=measures, decide={"primary": "ok"})
    sampled.evh("rescore --goal g")
    assert (answer(sampled), goal_of(sampled)["cautions"]) == (("plain", "established"), [])
    low, high = sampled.standings()["plain"]["figures"]["ok"]["interval"]
    assert low < (0.9 if better == "higher" else 0.1) < high


def test_a_sheet_of_every_item_counts_only_once_all_are_graded(two):
    rows = graded(hand_out(two, "--goal g"))
    hand_in(two, rows[:-2])
    assert "labels_not_random" in said(two)
    hand_in(two, rows[-2:], "last")
    corrected_goal(two, labels=["people", "last"])
    assert answer(two) == ("plain", "established")
    assert two.standings()["plain"]["figures"]["ok"]["estimate"] == 0.9


def test_an_arm_that_answers_only_the_easy_items_is_not_peoples_choice(two):
    two.arm("smooth", "def answer(t):\n    assert int(t[1:]) % 2\n    return 'good ' + t")
    two.evh("run --goal g", code=None)
    hand_in(two, graded(hand_out(two, "--goal g --sample 100")))
    assert answer(two) == ("plain", "established")
    assert "people_disagree" not in [one["kind"] for one in goal_of(two)["cautions"]]
