"""`macro_f1`, from a goal's file to each surface. Labels are synthetic, but for Banking77's."""

import csv
import json

import pytest
from sklearn.metrics import f1_score, precision_recall_fscore_support

PUBLIC = {"EVH_PUBLIC": "1"}
LABELS = ["cat"] * 30 + ["dog"] * 20 + ["eel"] * 10
GOOD = [("dog", "fish")[n % 2] if n % 7 == 0 else one for n, one in enumerate(LABELS)]
POOR = ["cat" if n % 2 else one for n, one in enumerate(LABELS)]


def oracle(labels, outputs):
    return pytest.approx(f1_score(labels, outputs, average="macro", labels=sorted(set(labels))))


def answering(project, arm, outputs, **settings):
    """The arm fails on an item whose output is None."""
    known = {str(n): output for n, output in enumerate(outputs) if output is not None}
    project.arm(arm, f"def answer(text): return {known!r}[text]", **settings)


def classify(project, labels, arms, measure=(), flags="", **goal):
    rows = [
        {"id": f"i{n}", "text": str(n), "label": label, "half": "ab"[2 * n // len(labels)]}
        for n, label in enumerate(labels)
    ]
    project.write_jsonl("table.jsonl", rows)
    project.write("data/fields/f.yaml", {"fields": {"half": {"public": True}}})
    table = "--table table.jsonl --input text --label label --fieldset f"
    project.evh(f"dataset-create --dataset-id d {table} {flags}")
    for arm, outputs in arms.items():
        answering(project, arm, outputs)
    project.goal(measures={"ok": {"type": "macro_f1", **dict(measure)}}, **goal)
    return project.json("run --goal g")


def rows_of(arm):
    return {row["label"]: row for row in arm["classes"]["ok"]["rows"]}


def test_the_figure_and_the_table_are_scikit_learns(project):
    goal = classify(project, LABELS, {"good": GOOD, "poor": POOR}, baseline="poor")
    good = goal["arms"][0]
    figure, names = good["figures"]["ok"], ["cat", "dog", "eel"]
    assert figure["estimate"] == oracle(LABELS, GOOD)
    assert figure["approximate"]
    assert figure["interval"][0] < figure["estimate"] < figure["interval"][1]
    theirs = zip(*precision_recall_fscore_support(LABELS, GOOD, labels=names), strict=True)
    for name, row in zip(names, theirs, strict=True):
        assert list(rows_of(good)[name].values())[1:] == pytest.approx(row)
    assert "eel" in project.evh("goals --goal g").stdout
    # The first half has only cats.
    halves = [one["arms"][0]["figures"]["ok"]["estimate"] for one in goal["slices"]]
    assert halves == [oracle(LABELS[:30], GOOD[:30]), oracle(LABELS[30:], GOOD[30:])]
    difference = project.json("compare good poor --goal g")["metrics"]["ok"]
    assert figure["estimate"] - difference["estimate"] == oracle(LABELS, POOR)
    wins = sum(g == label != p for label, g, p in zip(LABELS, GOOD, POOR, strict=True))
    assert (difference["wins"], difference["interval"]) == (wins, None)


def test_its_interval_decides_nothing(project):
    decide = {"allow_approximate_methods": True, "limits": {"ok": {"min": 0.01}}}
    goal = classify(project, LABELS, {"good": LABELS, "poor": ["cat"] * 60}, decide=decide)
    assert goal["recommendation"]["evidence"] == "provisional"
    assert "No audited test compares" in " ".join(goal["recommendation"]["reasons"])
    assert goal["arms"][0]["limits"] == {"ok": "unconfirmed"}
    rules = ({"min": 0.1}, {"kind": "superiority"})
    project.policy(*rules, allow_approximate_methods=True)
    for one in project.json("gate p --arm good --baseline poor", code=4)["decisions"]:
        assert (one["status"], one["reason_codes"]) == ("MANUAL_REVIEW", ["unsupported_method"])


@pytest.mark.parametrize("on_error", ["missing", "fail"])
def test_failing_is_no_better_than_any_wrong_answer(project, on_error):
    arms = {str(one): [one] * 4 + LABELS[4:] for one in (None, "dog", "eel", "fish")}
    classify(project, LABELS, arms, {"on_execution_error": on_error})
    found = project.standings()
    figures = {arm: one["figures"]["ok"]["estimate"] for arm, one in found.items()}
    assert figures["None"] == figures["eel"] < figures["dog"] < figures["fish"]
    assert found["None"]["classes"]["ok"]["n_unanswered"] == 4
    metric = found["None"]["metrics"]["ok"]
    assert metric["estimate"] == (1 if on_error == "missing" else figures["eel"])
    assert metric["interval"][0] == found["None"]["figures"]["ok"]["interval"][0]


@pytest.mark.parametrize(
    ("measure", "labels", "outputs", "support"),
    [
        ({}, ["a", " a", "A", "b"], ["a\n", "A", "A", "b"], {"a": 2, "A": 1, "b": 1}),
        ({"ignore_case": True}, ["a", "a", "A", "b"], ["A", "B", "a", "b"], {"a": 3, "b": 1}),
        (
            {"normalize": True},
            ["bill", "bill", "The Bill", "C", "C++"],
            ["Bill.", "c!", "bill", "c", "c++"],
            {"bill": 3, "C": 1, "C++": 1},
        ),
        (
            {"normalize": True},
            ["email", "email", "e mail", "e mail", "e-mail", "fax"],
            ["E-mail", "Fax.", "e-mail", "E mail", "email", "fax"],
            {"e mail": 5, "fax": 1},
        ),
        (
            {"normalize": True},
            [{"k": "the cat", "n": "x"}, {"n": "X", "k": "Cat"}, {"k": "dog"}],
            ['{"n": "x", "k": "cat!"}', {"k": "A dog."}, {"k": "dog"}],
            {'{"k":"Cat","n":"X"}': 2, '{"k":"dog"}': 1},
        ),
        ({}, ["1", "1", "2.0", "3"], [1, 2, 2.0, 3], {"1": 2, "2.0": 1, "3": 1}),
        ({}, ["yes", "yes", "no", "no"], [True, False, False, False], {"yes": 2, "no": 2}),
        (
            {"extract": {"regex": "is (.)"}, "expected_path": "k"},
            [{"k": ["a"]}, {"k": "a", "more": 1}, {"k": "b"}],
            ["It is a.", "It is b.", "It is b."],
            {"a": 2, "b": 1},
        ),
        (
            {"extract": "number"},
            ["$1,250", "1250", "5"],
            ["1250.0", "So 5.", 5],
            {"1250": 2, "5": 1},
        ),
        ({"output_path": "k"}, "aab", [{"k": "a"}, {"k": "b"}, {"k": "b"}], {"a": 2, "b": 1}),
    ],
)
def test_an_output_names_a_class_as_exact_match_reads_it(
    project, measure, labels, outputs, support
):
    """In each case the second answer alone is wrong, and it names another class."""
    rows = rows_of(classify(project, labels, {"a": outputs}, measure)["arms"][0])
    assert {name: row["support"] for name, row in rows.items()} == support
    assert [sum(row[key] < 1 for row in rows.values()) for key in ("precision", "recall")] == [1, 1]


def test_a_run_names_normalize_where_it_would_mend_the_answers(project):
    classify(project, LABELS, {"a": [f"{one.title()}." for one in GOOD]})
    assert "normalize" in project.evh("rescore --goal g").stderr
    project.goal(measures={"ok": {"type": "macro_f1", "normalize": True}})
    figure = project.json("run --goal g")["arms"][0]["figures"]["ok"]
    assert figure["estimate"] == oracle(LABELS, GOOD)


@pytest.mark.parametrize("extract", [None, "json"])
def test_an_output_with_nothing_at_its_path_names_no_class(project, extract):
    outputs = [{"k": "a"}, "prose", {"k": "b"}]
    arm = classify(project, "aab", {"a": outputs}, {"output_path": "k", "extract": extract})
    assert arm["arms"][0]["figures"]["ok"]["estimate"] == oracle([*"aab"], [*"a-b"])


def test_an_item_with_several_labels_is_left_out_even_where_every_arm_failed(project):
    labels = ["a", "b", "b", ["a", "c"], ["a", "b"], None]
    goal = classify(project, labels, {"a": ["a", "b", "c", "b", None, "a"]})
    assert goal["exclusions"] == {"not_applicable": 2, "no_reference": 1}
    assert goal["arms"][0]["figures"]["ok"]["estimate"] == oracle([*"abb"], [*"abc"])
    assert "2 items with several accepted labels" in project.evh("goals --goal g").stdout


def test_replicates_are_pooled_and_add_no_certainty(project):
    once = classify(project, LABELS, {"a": GOOD})["arms"][0]
    answering(project, "a", GOOD, replicates=3)
    thrice = project.json("run --goal g")["arms"][0]
    assert rows_of(thrice) == rows_of(once)
    assert thrice["figures"]["ok"]["interval"] == pytest.approx(once["figures"]["ok"]["interval"])


@pytest.mark.parametrize("flags", ["", "--hide-text", "--group-by half"])
def test_earlier_runs_a_site_and_a_copy_give_the_same_figures(project, flags):
    project.write("data/project.yaml", {"egress": ["raw_inputs", "raw_outputs"]})
    classify(project, LABELS, {"a": [None, *POOR[1:]], "b": [None] * 60}, flags=flags)
    answering(project, "a", GOOD, replicates=2)
    assert "needs a whole run" in project.evh("run --goal g --limit 3").stdout
    figures = project.json("run --goal g")["arms"][0]["figures"]
    assert project.json("goals --goal g", env=PUBLIC)["arms"][0]["figures"] == figures
    runs = [run for run in project.json("history --goal g") if run["arm"] == "a"]
    earlier, later = sorted(run["figures"]["ok"]["estimate"] for run in runs)
    assert (earlier, later) == (oracle(LABELS, ["eel", *POOR[1:]]), oracle(LABELS, GOOD))
    changed = project.json("diff --goal g --arm a")["arms"][0]
    assert changed["n_broken"] > 0 < changed["n_fixed"]
    project.evh("catalog")
    project.evh("verify site")
    page = project.files("site")["site/arms/a.html"]
    assert (b"Classes in ok" in page) == (flags != "--hide-text")
    project.evh("copy-data --out copy")
    copied = project.json("--project copy goals --goal g")
    assert copied["arms"] == project.json("goals --goal g", env=PUBLIC)["arms"]


def test_a_thousand_classes_are_cut_and_said_to_be(project):
    labels = [f"c{n % 1000}" for n in range(2000)]
    outputs = ["c0", "c0", *labels[2:]]
    arm = classify(project, labels, {"a": outputs})["arms"][0]
    assert arm["figures"]["ok"]["estimate"] == oracle(labels, outputs)
    assert (arm["classes"]["ok"]["n_classes"], [*rows_of(arm)][:2]) == (1000, ["c1", "c0"])
    assert len(rows_of(arm)) == 100
    assert "The 20 with the lowest F1, of 1,000 classes" in project.evh("goals --goal g").stdout


def test_free_text_is_warned_of_and_other_score_files_gain_no_key(project):
    project.echo_items(20)
    project.arm("a", "def answer(text): return text")
    project.evh("run --goal g")
    assert not any(b'"classes"' in data for data in project.files().values())
    project.goal(measures={"ok": {"type": "macro_f1"}})
    assert "20 labels make 20 classes" in project.evh("run --goal g").stderr
    assert any(b'"classes"' in data for data in project.files().values())


@pytest.mark.parametrize("egress", [[], ["raw_inputs"], ["raw_outputs"]])
def test_published_classes_do_not_follow_the_items(project, tmp_path_factory, egress):
    """Two projects whose items swap their labels and outputs publish the same scores."""
    published = []
    for step in (1, -1):
        one = type(project).create_in(tmp_path_factory.mktemp("swapped"), egress=egress)
        classify(one, [*"aabc"[::step]] * 2, {"a": [*"bcab"[::step]] * 2})
        one.evh("catalog")
        files = one.files("site/api/scores/g")
        column = json.loads(files["site/api/scores/g/0-a.json"])["facts"]["columns"]["ok"]
        true, answers = column["classes"]
        published.append((true, answers))
        assert "classes.ok" in one.json("goals --goal g", env=PUBLIC)["arms"][0]["withheld"]
    assert published[0] == published[1]


def test_on_banking77(project, shared_data):
    with (shared_data / "banking77/test.csv").open(encoding="utf-8") as file:
        labels = [row["category"] for row in csv.DictReader(file)]
    outputs = [labels[n * 7 % len(labels)] if n % 5 == 0 else one for n, one in enumerate(labels)]
    arm = classify(project, labels, {"a": outputs})["arms"][0]
    assert arm["figures"]["ok"]["estimate"] == oracle(labels, outputs)
    assert len(rows_of(arm)) == 77


def test_an_import_that_lacks_items_and_a_run_that_stopped_early(project):
    classify(project, LABELS * 5, {"a": LABELS * 5})
    rows = [{"system": "log", "item": f"i{n}", "output": one} for n, one in enumerate(GOOD)]
    project.write_csv("results.csv", [row | {"score": 1} for row in rows])
    project.evh("import-run results.csv --dataset-id d")
    measures = {"ok": {"type": "exact_match"}, "f1": {"type": "macro_f1"}}
    project.goal(measures=measures, decide={"primary": "ok"})
    project.policy({"min": 0.2}, early_stopping=True)
    answering(project, "quick", LABELS * 5)
    project.evh("run --goal g --policy p --arm quick")
    project.evh("rescore --goal g")
    found = project.standings()
    assert found["log"]["metrics"]["f1"]["estimate"] == oracle(LABELS, GOOD)
    assert found["log"]["classes"]["f1"]["n_unanswered"] == 240
    assert found["quick"]["ruled_out_code"] == "stopped_early"
    assert found["quick"]["metrics"]["f1"]["interval"] is None
    project.evh("catalog")
    project.evh("verify site")


def test_with_no_labels_there_is_no_figure_and_no_table(project):
    project.create("d", [{"id": "i", "text": "0"}])
    answering(project, "a", ["cat"])
    project.goal(measures={"ok": {"type": "macro_f1"}})
    arm = project.json("run --goal g", code=None)["arms"][0]
    assert (arm["metrics"]["ok"]["estimate"], arm["classes"]) == (None, {})


def test_an_arm_that_was_never_tested_is_not_called_too_close(project):
    view = classify(project, LABELS, {"good": GOOD, "poor": POOR})
    assert (view["contenders"], view["untested"]) == (["good", "poor"], ["poor"])
    said = project.evh("goals --goal g").stdout
    assert "untested" in said
    assert "contender" not in said
    project.evh("catalog")
    page = (project.root / "site/goals/g.html").read_text()
    assert "cannot be tested against it" in page
    assert "too close to" not in page
