import pytest

GOAL = "dataset: d\nmeasures:\n  ok: {type: exact_match}\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (GOAL + "baselin: a\n", ["line 4", "unknown key `baselin`", "`baseline`?"]),
        (GOAL + "dataset: e\n", ["line 4", "appears twice"]),
        (GOAL.replace("exact_match", "exact"), ["line 3", "unknown type", "exact_match"]),
        (GOAL + "decide: {margin: 2}\n", ["line 4", "write 0.02"]),
        (GOAL + "decide:\n  limits: {ok: {min: 80}}\n", ["line 5", "write 0.80"]),
        (GOAL + "arms: [nobody]\n", ["line 4", "no arm `nobody`"]),
        (GOAL.replace(": d", ": dd"), ["line 1", "no dataset `dd`", "`d`?"]),
        (GOAL + "\ttitle: x\n", ["not valid YAML"]),
        ("", ["`dataset` is missing"]),
    ],
)
def test_a_fault_in_a_goal_is_named_with_its_line_and_remedy(project, text, expected):
    project.echo_items(2)
    project.write("data/goals/g.yaml", text.encode())
    message = project.refused("goals --goal g")
    assert all(part in message for part in ["data/goals/g.yaml", *expected]), message


def test_yaml_words_that_look_like_other_types_stay_text(project):
    project.echo_items(1)
    project.arm("a", "def answer(text, **params): return params")
    arm = "system: {callable: systems/a.py:answer}\nparams: {a: no, b: 007, c: 12:30, d: 1e-3}\n"
    project.write("data/arms/a.yaml", arm)
    project.evh("run --goal g")
    assert project.outputs()["i0"]["output"] == {"a": "no", "b": "007", "c": "12:30", "d": 0.001}


def test_a_project_is_found_from_below_or_by_name(project, tmp_path):
    project.echo_items(1)
    (project.root / "deep/er").mkdir(parents=True)
    assert type(project)(project.root / "deep/er").json("datasets")[0]["dataset"] == "d"
    elsewhere = type(project)(tmp_path)
    assert elsewhere.json("--project project datasets")[0]["dataset"] == "d"
    assert "evh init" in elsewhere.evh("datasets", code=2).stderr
