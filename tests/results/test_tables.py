import pytest

IMPORT = "import-run results.csv --dataset-id d"


def test_empty_and_absent_are_missing_and_na_is_excluded(project):
    project.scores({"a": [1, "", "n/a", "0,5"], "b": ["TRUE"]}, measure={"range": [0, 1]})
    a, b = (project.standings()[arm]["metrics"]["ok"] for arm in "ab")
    assert (a["estimate"], a["n_observed"], a["n_missing"], a["n_eligible"]) == (0.75, 2, 1, 3)
    assert (b["n_observed"], b["n_missing"]) == (1, 3)


def test_replicates_are_averaged_for_each_item_first(project):
    project.write("results.csv", "system,item,replicate,ok\na,x,1,1\na,x,2,0\na,y,1,1\na,y,2,1\n")
    project.evh(f"{IMPORT} --score ok")
    project.goal(measures={"ok": {"type": "imported", "pass_fail": True}})
    metric = project.standings()["a"]["metrics"]["ok"]
    assert (metric["estimate"], metric["n_total"]) == (0.75, 2)


def test_the_printed_goal_works_as_it_is(project):
    project.write(
        "results.csv", "System;Item;Score;Input;Output;Topic\na;1;0,9;q;r;t\nb;1;0,2;q;s;t\n"
    )
    said = project.evh(IMPORT).stdout
    project.write("data/goals/g.yaml", said[said.index("title:") :])
    assert project.json("goals --goal g")["leader"] == "a"
    assert project.json("dataset-items --dataset-id d")[0]["fields"] == {"topic": "t"}
    assert project.outputs(arm="b")["1"]["output"] == "s"


def test_importing_again_changes_nothing(project):
    project.scores({"a": [1, 0]})
    before = project.files()
    project.evh(f"{IMPORT} --score ok")
    assert project.files() == before


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("a,i1,NaN,", "not a finite number"),
        ("a,i1,good,", "not a finite number"),
        ("a,i1,1.5,", "outside the range [0, 1]"),
        ("a,i0,1,", "duplicate row"),
        ("a,stranger,1,", "no such item"),
        (",i1,1,", "name is empty"),
        ("Total,i1,1,", "looks like a total"),
        ("a,i1,1,-3", "not an amount"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(project, row, expected):
    project.scores({"first": [1, 0]})
    project.write("results.csv", f"system,item,ok,cost_usd\na,i0,1,\n{row}\n")
    message = project.refused(f"{IMPORT} --score ok")
    assert "results.csv, line 3" in message
    assert expected in message


def test_a_score_outside_a_range_that_is_declared_later_is_missing(project):
    project.scores({"a": [0.5, 7]}, measure={"range": [0, 1]})
    metric = project.standings()["a"]["metrics"]["ok"]
    assert (metric["estimate"], metric["missing"]) == (0.5, {"out_of_range": 1})


def test_as_names_a_single_system(project):
    project.write("results.csv", "item,score\n1,1\n")
    project.evh(f"{IMPORT} --as mine")
    assert [run["arm"] for run in project.json("runs")] == ["mine"]
    project.write("results.csv", "system,item,score\na,1,1\nb,1,1\n")
    assert "single system" in project.refused(f"{IMPORT} --as mine")


def test_a_column_that_differs_between_systems_is_no_field(project):
    project.write("results.csv", "system,item,score,seed\na,1,1,3\nb,1,1,4\n")
    assert "`seed`" in project.evh(IMPORT).stderr
    assert project.json("datasets")[0]["fields"] == {}


def test_a_point_beside_decimal_commas_is_not_read_as_a_decimal(project):
    project.write("results.csv", "system;item;score;latency_ms\na;1;1;12,5\na;2;1;1.000\n")
    assert "line 3: the numbers in `latency_ms` are ambiguous" in project.refused(IMPORT)
    project.write("data/fields/f.yaml", {"fields": {"latency_ms": {"type": "number"}}})
    create = "dataset-create --dataset-id e --table results.csv --input item --fieldset f"
    assert "may mark thousands" in project.refused(create)
