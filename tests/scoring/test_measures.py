import pytest
from sklearn.metrics import roc_auc_score

SCHEMA = {"type": "object", "required": ["a"]}


def scored(project, measure, pairs):
    """The metric and each item's score, for pairs of an output and its label."""
    rows = [{"id": str(n), "text": str(n), "label": label} for n, (_, label) in enumerate(pairs)]
    project.create("d", rows)
    project.arm("a", f"def answer(text): return {[output for output, _ in pairs]!r}[int(text)]")
    project.goal(measures={"ok": measure})
    metric = project.json("run --goal g")["arms"][0]["metrics"]["ok"]
    return metric, [one["scores"]["ok"] for one in project.outputs().values()]


@pytest.mark.parametrize(
    ("measure", "cases"),
    [
        (
            {"type": "exact_match"},
            [
                (" yes\n", "yes", 1),
                ("Yes", "yes", 0),
                (7, "7", 1),
                (7, "007", 0),
                ("x", "", "no_reference"),
            ],
        ),
        (
            {"type": "exact_match", "ignore_case": True, "output_path": "a"},
            [({"a": "YES"}, "yes", 1), ({}, "yes", 0)],
        ),
        ({"type": "contains"}, [("It is Paris.", "Paris", 1), ("Rome", "Paris", 0)]),
        ({"type": "regex", "pattern": r"^\d+$"}, [("12", "x", 1), ("12a", "", 0)]),
        (
            {"type": "json_schema", "schema": SCHEMA},
            [('{"a": 1}', "x", 1), ({"a": 1}, "x", 1), ({}, "x", 0), ("prose", "x", 0)],
        ),
        (
            {"type": "numeric", "tolerance": 0.1},
            [("1.1", "1", 1), (1.2, "1", 0), ("many", "1", 0), (1, "one", "scorer_error")],
        ),
        ({"type": "token_f1"}, [("The cat sat", "the cat", 0.8), ("dog", "cat", 0)]),
    ],
    ids=lambda value: value["type"] if isinstance(value, dict) else "",
)
def test_built_in_measures(project, measure, cases):
    assert scored(project, measure, [case[:2] for case in cases])[1] == [case[2] for case in cases]


def test_a_python_measure_never_averages_what_is_no_score(project):
    project.write(
        "s.py", "def f(case, top): return [top, None, float('nan'), 6, 'x', 0][case.output]"
    )
    measure = {"type": "python", "function": "s.py:f", "params": {"top": 5}, "range": [0, 5]}
    metric, scores = scored(project, measure, [(n, "x") for n in range(6)])
    assert scores == [5, "not_applicable", "not_a_number", "out_of_range", "not_a_number", 0]
    assert (metric["estimate"], metric["n_eligible"], metric["n_missing"]) == (2.5, 5, 3)


@pytest.mark.parametrize(("policy", "expected"), [("missing", (1, 1)), ("fail", (0.5, 0))])
def test_an_execution_error_is_missing_or_the_worst_score(project, policy, expected):
    project.echo_items(2)
    project.arm("a", "def answer(text): return {'t0': text}[text]")
    project.goal(measures={"ok": {"type": "exact_match", "on_execution_error": policy}})
    metric = project.json("run --goal g")["arms"][0]["metrics"]["ok"]
    assert (metric["estimate"], metric["n_missing"]) == expected


def test_roc_auc_is_scikit_learns_and_needs_a_word_on_missing_items(project):
    pairs = [((n * 7) % 10 / 10 + 0.3 * (n % 2), n % 2) for n in range(60)]
    metric, _ = scored(project, {"type": "roc_auc"}, pairs)
    outputs, labels = zip(*pairs, strict=True)
    assert metric["estimate"] == pytest.approx(roc_auc_score(labels, outputs))
    project.policy({"min": 0.1})
    assert project.json("gate p --arm a", code=3)["decisions"][0]["reason_codes"] == [
        "missingness_unbounded"
    ]
    project.policy({"min": 0.1, "max_missing_fraction": 0})
    project.evh("gate p --arm a")
    project.evh("catalog")
    project.evh("verify site")


def test_roc_auc_with_one_class_has_no_interval(project):
    scored(project, {"type": "roc_auc"}, [(0.2, 1), (0.9, 1)])
    project.policy({"min": 0.1, "max_missing_fraction": 0})
    found = project.json("gate p --arm a", code=3)
    assert found["decisions"][0]["reason_codes"] == ["interval_unavailable"]
