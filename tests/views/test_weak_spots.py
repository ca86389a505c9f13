"""Slices of every arm, the contenders head to head, and where the recommended arm fails."""

import json

import pytest

from evaluation_harness.views.goals import scored

PUBLIC = {"EVH_PUBLIC": "1"}
TEXT = {"egress": ["raw_inputs", "raw_outputs"]}
ROUTER = """
    def answer(text, wrong):
        n = int(text[1:])
        return wrong.get(str(n), ["cat", "dog", "bird"][n % 3])
"""
SCORERS = """
    def ok(case):
        return {"0": 0, "1": 1, "!": 1}[case.output]

    def harm(case):
        return int(case.output == "!")
"""


def scored_by_field(project, by_arm, fields, **goal):
    """`fields` gives, for each public field, a function of the item's number."""
    n_items = max(map(len, by_arm.values()))
    rows = [
        {"id": f"i{k}", "text": f"t{k}"} | {name: value(k) for name, value in fields.items()}
        for k in range(n_items)
    ]
    project.write("data/project.yaml", TEXT)
    project.create("d", rows, " ".join(f"--public-field {name}" for name in fields))
    project.scores(by_arm, **goal)
    return project.json("goals --goal g")


def bests(goal, field=0):
    return {one["value"]: one["best"] for one in goal["slice_map"][field]["slices"]}


def half(k):
    return "ab"[k // 4]


def routed(project, flags="", **settings):
    rows = [
        {"id": f"i{k}", "text": f"t{k}", "label": ["cat", "dog", "bird"][k % 3]} for k in range(30)
    ]
    project.create("d", rows, flags)
    wrong = {
        "new": {"0": "dog", "3": "dog", "6": "dog", "1": "bird"},
        "old": dict.fromkeys(["0", "1", "2", "5", "8", "11"], "fish"),
        "third": dict.fromkeys(["1", "2", "5", "8", "11"], "fish"),
    }
    for name, own in wrong.items():
        project.arm(name, ROUTER, params={"wrong": own}, **settings)
    project.goal(baseline="old", decide={"tie_break": []})
    project.evh("run --goal g")


@pytest.mark.parametrize(
    ("better", "best"),
    [("higher", {"a": ["x", "y"], "b": ["x"]}), ("lower", {"a": ["z"], "b": ["y"]})],
)
def test_the_best_of_a_slice_follows_the_measures_direction_and_keeps_ties(project, better, best):
    by_arm = {
        "x": [1, 1, 1, 0, 1, 1, 1, 1],
        "y": [0, 1, 1, 1, 0, 0, 0, 0],
        "z": [0] * 4 + [1, 0] * 2,
    }
    goal = scored_by_field(
        project, by_arm, {"f": half}, measure={"range": [0, 1], "better": better}
    )
    assert bests(goal) == best
    assert all(one["is_thin"] for one in goal["slice_map"][0]["slices"])


def test_an_arm_that_is_out_or_lacks_scores_does_not_pass_for_the_best(project):
    project.create("d", [{"text": f"t{k}", "f": half(k)} for k in range(8)], "--public-field f")
    for name, marks in {"sound": "11101110", "harmful": "!" * 8, "gappy": "1???0000"}.items():
        project.arm(name, f"def answer(text):\n    return {marks!r}[int(text[1:])]")
    project.write("s.py", SCORERS)
    measures = {
        name: {"type": "python", "function": f"s.py:{name}", "range": [0, 1], "better": better}
        for name, better in {"ok": "higher", "harm": "lower"}.items()
    }
    project.goal(measures=measures, decide={"primary": "ok", "limits": {"harm": {"max": 0.5}}})
    project.evh("run --goal g", code=None)
    goal = project.json("goals --goal g")
    field = goal["slice_map"][0]
    first = dict(zip(field["arms"], field["slices"][0]["figures"], strict=True))
    assert first == {"sound": 0.75, "harmful": 1, "gappy": 1}
    assert field["slices"][0]["n_missing"] == {"gappy": 3}
    assert bests(goal) == {"a": ["sound"], "b": ["sound"]}


def test_every_field_is_sliced_or_said_not_to_be(project):
    fields = {f"f{n}": lambda k, n=n: k % (n + 2) for n in range(10)}
    fields |= {"wide": lambda k: k % 18, "wider": lambda k: k % 60}
    fields |= {"same": lambda _: "x", "own": lambda k: k, "long": lambda k: "xy"[k % 2] * 81}
    by_arm = {"x": [k % 3 // 2 for k in range(120)], "y": [k % 7 % 2 for k in range(120)]}
    goal = scored_by_field(project, by_arm, fields)
    sizes = {one["field"]: len(one["slices"]) for one in goal["slice_map"]}
    assert sizes == {f"f{n}": n + 2 for n in range(10)} | {"wide": 18, "wider": 60}
    why = {one["field"]: one["why"] for one in goal["unsliced"]}
    assert why == {"same": "one_value", "own": "many_values", "long": "long_values"}
    mapped = {
        (field["field"], one["value"], arm): figure
        for field in goal["slice_map"]
        for one in field["slices"]
        for arm, figure in zip(field["arms"], one["figures"], strict=True)
    }
    assert mapped == {
        (one["field"], one["value"], arm["arm"]): arm["figures"]["ok"]["estimate"]
        for one in goal["slices"]
        for arm in one["arms"]
    }
    said = project.evh("goals --goal g").stdout
    assert f"{sum(sizes.values()) - 30} more slices" in said
    assert "own (has 120 values, too many to compare)" in said


def test_many_fields_cannot_trace_the_rows_of_a_macro_f1_to_their_items(project):
    rows = [{"id": k, "text": f"t{k}", "label": "ab"[k % 2], "n": k // 2} for k in range(60)]
    project.write("data/fields/f.yaml", {"fields": {"n": {"type": "number", "public": True}}})
    project.create("d", rows, "--fieldset f")
    project.arm("x", "def answer(text):\n    return 'a'")
    project.goal(measures={"ok": {"type": "macro_f1"}})
    project.evh("run --goal g")
    assert len(project.json("goals --goal g")["slice_map"]) == 1
    public = project.json("goals --goal g", env=PUBLIC)
    assert (public["slice_map"], public["unsliced"][0]["why"]) == ([], "traceable")


def test_a_weak_slice_names_who_is_ahead_and_on_how_many_items(project):
    by_arm = {
        "new": [1, 1, 1, 1, 1, 1, 0, 0],
        "old": [0, 0, 0, 0, 0, 1, 1, 1],
        "other": [0, 0, 0, 0, 1, 1, 1, 1],
    }
    (weak,) = scored_by_field(project, by_arm, {"f": half}, baseline="old")["weak_slices"]
    assert (weak["value"], weak["figure"]) == ("b", 0.5)
    assert weak["behind_best"] == {"arm": "other", "figure": 1, "gap": 0.5, "n_lost": 2}
    assert weak["behind_baseline"] == {"arm": "old", "figure": 0.75, "gap": 0.25, "n_lost": 2}
    said = project.evh("goals --goal g").stdout
    assert "50.0 points behind other, the best there; 25.0 points behind old, the baseline" in said


@pytest.mark.parametrize(
    ("marks", "figure", "line"),
    [
        ("????", None, "f: a: not scored on 4 items (few); old counts as the best there."),
        ("1???", 1, "f: a: 100.0% on 4 items (few); 3 not scored; old counts as the best there."),
    ],
)
def test_a_slice_on_which_it_lacks_scores_comes_first(project, marks, figure, line):
    project.write("data/project.yaml", TEXT)
    rows = [{"text": f"t{k}", "f": "abcccc"[k // 4]} for k in range(24)]
    project.create("d", rows, "--public-field f")
    for name, own in {"new": f"{marks}1100{'1' * 16}", "old": f"11101110{'0' * 16}"}.items():
        project.arm(name, f"def answer(text):\n    return {own!r}[int(text[1:])]")
    project.write("s.py", SCORERS)
    ok = {"type": "python", "function": "s.py:ok", "range": [0, 1]}
    project.goal(measures={"ok": ok}, baseline="old")
    project.evh("run --goal g", code=None)
    weak = project.json("goals --goal g")["weak_slices"]
    found = [(one["value"], one["figure"], one["lacks_scores"]) for one in weak]
    assert found == [("a", figure, True), ("b", 0.5, False)]
    lede = "It lacks scores on 1 of 3 slices, and may be behind there. Another arm is ahead"
    said = project.evh("goals --goal g").stdout
    assert lede in said
    assert line in said
    project.evh("catalog")
    project.evh("verify site")
    page = (project.root / "site/goals/g.html").read_text()
    row = page.partition('aria-label="Weak slices"')[2].split("</tr>")[1]
    assert lede in page
    assert "not scored" in row
    assert "not behind" not in row


def test_a_pair_that_only_its_own_test_tells_apart_is_not_called_clear(project):
    by_arm = {"top": [1] * 60, "next": [0] * 7 + [1] * 53}
    by_arm |= {f"like{n}": [int(k != n) for k in range(60)] for n in range(14)}
    project.scores(by_arm)
    goal = project.json("goals --goal g")
    pairs = {(one["arm"], one["other"]): one for one in goal["head_to_head"]}
    assert len(goal["contenders"]) == 16
    assert len(pairs) == 12 * 11 // 2 + 4
    assert project.json("compare top next --goal g")["metrics"]["ok"]["p_value"] < 0.05
    assert pairs["top", "next"] == {
        "arm": "top",
        "other": "next",
        "difference": pytest.approx(7 / 60),
        "wins": 7,
        "losses": 0,
        "ties": 53,
        "apart": "alone",
    }
    assert {one["apart"] for one in pairs.values()} == {"alone", "no"}


@pytest.mark.parametrize(("n_lost", "apart"), [(7, "alone"), (12, "clearly")])
def test_the_grid_is_clear_only_where_the_answer_is(project, n_lost, apart):
    by_arm = {"top": [1] * 60, "old": [0] * n_lost + [1] * (60 - n_lost)}
    project.scores(by_arm | {f"poor{n}": [0] * 60 for n in range(9)}, baseline="old")
    goal = project.json("goals --goal g")
    (pair,) = goal["head_to_head"]
    assert (goal["contenders"], pair["other"], pair["apart"]) == (["top"], "old", apart)
    assert ("could be luck" in goal["recommendation"]["risk"]) == (apart == "alone")


def test_a_leader_without_contenders_meets_the_runner_up(project):
    project.scores({"top": [1] * 40, "next": [1, 0] * 20, "last": [0] * 40})
    (pair,) = project.json("goals --goal g")["head_to_head"]
    assert (pair["other"], pair["apart"]) == ("next", "clearly")
    assert "`evh label-import` adds labels" in project.evh("goals --goal g").stdout


@pytest.mark.parametrize("replicates", [1, 2])
def test_confusions_count_items_and_say_who_does_better(project, replicates):
    routed(project, replicates=replicates)
    keys = ("expected", "answered", "n_items", "best", "n_lost_to_best", "n_lost_to_baseline")
    rows = project.json("goals --goal g")["confusions"]["rows"]
    assert [tuple(row[key] for key in keys) for row in rows] == [
        ("cat", "dog", 3, "third", 3, 2),
        ("dog", "bird", 1, None, 0, 0),
    ]
    assert "Expected cat, answered dog: 3 items" in project.evh("goals --goal g").stdout


@pytest.mark.parametrize(
    ("flags", "egress", "category"),
    [
        ("--hide-text", TEXT["egress"], "raw_inputs"),
        ("", ["raw_inputs"], "raw_outputs"),
        ("", ["raw_outputs"], "raw_inputs"),
    ],
)
def test_confusions_are_said_to_be_withheld(project, flags, egress, category):
    project.write("data/project.yaml", {"egress": egress})
    routed(project, flags)
    goal = project.json("goals --goal g", env=PUBLIC)
    assert "confusions" not in goal
    assert goal["withheld"] == {"confusions": category}
    assert f"confusions: (withheld: {category})" in project.evh("goals --goal g", env=PUBLIC).stdout
    project.evh("catalog")
    project.evh("verify site")
    page = (project.root / "site/goals/g.html").read_text()
    assert ("hidden with the dataset" if flags else f"withheld ({category})") in page
    assert "bird" not in page


def test_an_object_is_read_by_the_member_that_the_measure_scores(project):
    project.create("d", [{"text": f"t{k}", "label": "ab"[k % 2]} for k in range(8)])
    project.arm("x", "def answer(text):\n    return {'draft': 'b', 'final': 'a'}")
    project.write("s.py", "def ok(case):\n    return case.output['final'] in case.expected")
    project.goal(measures={"ok": {"type": "python", "function": "s.py:ok"}})
    project.evh("run --goal g")
    found = project.json("goals --goal g")["confusions"]
    assert (found["member"], found["rows"][0]["expected"]) == ("final", "b")


def test_with_no_slices_and_no_classes_it_says_what_would_fill_it(project):
    project.echo_items(40)
    project.arm("x", "def answer(text):\n    return text if len(text) > 2 else 't20'")
    project.evh("run --goal g")
    said = project.evh("goals --goal g").stdout
    assert "--public-field" in said
    assert "need outputs that choose among a fixed set of labels" in said
    assert "label-import" not in said


@pytest.mark.parametrize(
    ("egress", "flags", "remedy"),
    [
        ([], "--public-field f", "egress"),
        ([], "", "field_set"),
        (["raw_inputs"], "--public-field f --hide-text", "field_set"),
        (["raw_inputs"], "--hide-text", "field_set"),
        (["raw_inputs"], "", "public_field"),
    ],
)
def test_the_remedy_for_having_no_slices_works(project, egress, flags, remedy):
    project.write("data/project.yaml", {"egress": egress})
    rows = [{"id": f"i{k}", "text": f"t{k}", "label": f"t{k}", "f": half(k)} for k in range(8)]
    project.create("d", rows, flags)
    project.arm("x", "def answer(text):\n    return text")
    project.goal()
    project.evh("run --goal g")
    said = project.evh("goals --goal g", env=PUBLIC).stdout
    assert ("`raw_inputs` under `egress`" in said) == (remedy == "egress")
    assert ("`evh dataset-edit d --public-field f`" in said) == (remedy == "public_field")
    assert ("--fieldset FS" in said) == (remedy != "public_field")
    if remedy == "egress":
        project.write("data/project.yaml", {"egress": ["raw_inputs"]})
    elif remedy == "public_field":
        project.evh("dataset-edit d --public-field f")
    else:
        choice = {"type": "choice", "values": ["a", "b"], "public": True}
        project.write("data/fields/fs.yaml", {"fields": {"f": choice}})
        project.create("typed", rows, f"{flags} --fieldset fs")
        project.goal(dataset="typed")
        project.evh("run --goal g")
    assert list(bests(project.json("goals --goal g", env=PUBLIC))) == ["a", "b"]


def test_the_terminal_works_out_no_interval_of_a_slice_and_no_pair(project, monkeypatch):
    scored_by_field(project, {"x": [1, 0] * 4, "y": [1, 1, 0, 0] * 2}, {"f": half})
    for name in ("_slices", "head_to_head"):
        monkeypatch.setattr(scored, name, None)
    assert "Best arm" in project.evh("goals --goal g").stdout
    monkeypatch.setattr(scored, "slice_map", None)
    project.evh("goals")


@pytest.mark.parametrize(
    ("key", "change"),
    [
        ("slice_map", lambda goal: goal["slice_map"][0]["slices"][1].update(best=["x"])),
        ("weak_slices", lambda goal: goal["weak_slices"].clear()),
        ("head_to_head", lambda goal: goal["head_to_head"][0].update(apart="clearly")),
    ],
)
def test_verify_recomputes_them(project, key, change):
    scored_by_field(project, {"x": [1] * 6 + [0] * 2, "y": [0] * 4 + [1] * 4}, {"f": half})
    project.evh("catalog")
    path = project.root / "site/api/goals/g.json"
    change(goal := json.loads(path.read_bytes()))
    path.write_text(json.dumps(goal))
    page = project.root / "site/goals/g.html"
    page.write_text(page.read_text().replace('"s0.1.0">50.0%', '"s0.1.0">90.0%'))
    run = project.evh("verify site", code=None)
    assert run.returncode
    assert f"`{key}" in run.stdout + run.stderr
    assert "the page shows '90.0%'" in run.stdout + run.stderr
