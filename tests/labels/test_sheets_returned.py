"""Importing recorded sheets, as people and spreadsheets hand them back."""

import csv
import shutil

import pytest
from python_calamine import CalamineWorkbook

from evaluation_harness.tables.writing import write_xlsx
from support.sheets import graded, grades, hand_in, hand_out, refusal, three_arms, true_grades

ALL = [f"i{n}" for n in range(8)]


@pytest.fixture
def rows(project):
    return graded(hand_out(three_arms(project), "--goal g --sample 8"))


def without(rows, *columns):
    return [{key: cell for key, cell in row.items() if key not in columns} for row in rows]


def test_a_blind_row_grades_each_arm_that_gave_its_output(project, rows):
    said = hand_in(project, rows)
    assert grades(project) == true_grades(ALL)
    [record] = project.files("data/sheets")
    for row in project.label_rows("d", "people"):
        assert row["arm"] in row["run"]
        assert record == f"data/sheets/d/{row['sheet']}.json"
    assert "{type: corrected, of: ok, labels: people}" in said.stdout
    assert said.stderr == ""
    project.evh("validate")


def test_a_sheet_in_any_order_and_dress_is_the_same_set(project, rows):
    hand_in(project, rows)
    shouted = [row | {"label": f" {row['label'].upper()}."} for row in rows]
    mixed = sorted(shouted, key=lambda row: row["output"])
    for same in (mixed, mixed + rows, without(rows, "item", "input", "output")):
        assert "Nothing to do" in hand_in(project, same).stdout
    with (project.root / "excel.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0])[::-1], delimiter=";")
        writer.writeheader()
        writer.writerows(mixed)
    assert "Nothing to do" in project.evh("label-import excel.csv --set people --by tester").stdout


def test_a_workbook_imports_without_a_word_about_its_other_worksheets(project, rows):
    project.evh("label-sheet --goal g --sample 8 --out s.xlsx")
    book = CalamineWorkbook.from_path(project.root / "s.xlsx")
    columns, *cells = book.get_sheet_by_index(0).to_python()
    filled = graded([dict(zip(columns, row, strict=True)) for row in cells])
    extras = {"instructions": "item\nlabel\nx", "drop_down": ("label", ["a,b"])}
    table = [list(row.values()) for row in filled]
    project.write("s.xlsx", write_xlsx(columns, table, title="labels", **extras))
    assert project.evh("label-import s.xlsx --set people --by tester").stderr == ""
    assert grades(project) == true_grades(ALL)


@pytest.mark.parametrize("column", ["item", "output", "sheet_key"])
def test_a_column_that_was_sorted_alone_is_refused(project, rows, column):
    cells = sorted((row[column] for row in rows), reverse=True)
    torn = [row | {column: cell} for row, cell in zip(rows, cells, strict=True)]
    assert "is not the one that its `sheet_key` stands for" in refusal(project, torn)


RETYPED = {
    "007": "7",
    "1e5": "1.00E+05",
    "true": "TRUE",
    "December 1972": "Dec-72",
    "1234567890123456789": "1.23457E+18",
    "-a sign": "#NAME?",
    "Łódź": "Lódz",
    "é 👩‍💻": "é ?????",
    "café": "cafe\u0301",
}


def test_ids_outputs_and_labels_that_a_spreadsheet_retyped_are_known(project):
    project.create("d", [{"id": one, "text": one, "label": "x"} for one in RETYPED])
    project.goal()
    project.arm("echo", "def answer(t): return t")
    project.evh("run --goal g")
    rows = hand_out(project, "--goal g --choices true,2")
    back = [
        row | {"item": cell, "output": cell, "label": "TRUE" if at else "2.0"}
        for at, (row, cell) in enumerate(zip(rows, RETYPED.values(), strict=True))
    ]
    assert hand_in(project, back).stderr == ""
    assert grades(project) == {(one, "echo"): ["2" if one == "007" else "true"] for one in RETYPED}
    back[0]["output"] = "8"
    assert "line 2" in refusal(project, back)


@pytest.mark.parametrize(
    ("one", "other"), [("1,776", "1776"), ("March 8, 2018", "2018-03-08"), ("50%", "0.5")]
)
def test_an_output_may_be_retyped_into_another_rows(project, one, other):
    project.echo_items(3)
    project.arm("a", f"def answer(t): return {[one, other, '9 May 1990']}[int(t[1])]")
    project.evh("run --goal g")
    rows = graded(hand_out(project, "--goal g"))
    assert "line 4" in refusal(project, [row | {"output": other} for row in rows])
    hand_in(project, [row | {"output": other} for row in rows[:2]])


@pytest.mark.parametrize("name", ["s.csv", "s.xlsx"])
def test_awkward_outputs_come_back(project, name):
    outputs = ["=1+1", "'x", "", "a\r\nb\x1b[0m\0", "long " * 9000, {"b": [1.0], "a": "é"}, None, 5]
    project.echo_items(len(outputs))
    project.arm("odd", f"def answer(t): return {outputs!r}[int(t[1:])]")
    project.evh("run --goal g", code=None)
    if name == "s.csv":
        rows = hand_out(project, "--goal g")
    else:
        project.evh("label-sheet --goal g --out s.xlsx")
        book = CalamineWorkbook.from_path(project.root / name)
        columns, *cells = book.get_sheet_by_index(0).to_python()
        rows = [dict(zip(columns, row, strict=True)) for row in cells]
    hand_in(project, graded(rows))
    assert len(grades(project)) == len(rows) >= 7


def test_two_grades_of_one_output_are_refused_with_both_lines(project, rows):
    said = refusal(project, [*rows[:3], rows[0] | {"label": "other"}])
    assert "line 5: this row grades the same output as line 2" in said


def test_joined_sheets_cite_the_larger_draw(project, rows):
    small = graded(hand_out(project, "--goal g --sample 2"))
    hand_in(project, small + rows)
    assert grades(project) == true_grades(ALL)
    [sheet] = {row["sheet"] for row in project.label_rows("d", "people")}
    assert sheet in rows[0]["sheet_key"]


def test_it_says_how_far_the_labeller_got(project, rows):
    drawn = list(dict.fromkeys(row["item"] for row in rows))
    stop = [row["item"] for row in rows].index(drawn[3]) + 1
    part = [row | {"label": ""} if at == 1 or at >= stop else row for at, row in enumerate(rows)]
    said = hand_in(project, part)
    assert "the first 3 of 8 drawn items. The next item has 1 label" in said.stdout
    assert "no label in 1 row before that point, the first being row 2" in said.stderr


def test_a_sheet_without_its_keys_is_recovered_or_refused(project, rows):
    hand_out(project, "--goal g --sample 2")
    bare = without(rows, "sheet_key", "input")
    assert "to a blind sheet" in hand_in(project, bare, flags="--dataset-id d").stderr
    assert "Nothing to do" in hand_in(project, rows).stdout
    edited = [bare[0] | {"output": "edited"}, *bare[1:]]
    for unclear in (edited, [row | {"label": "t1"} for row in bare]):
        assert "has no `sheet_key`" in refusal(project, unclear, "--dataset-id d")


def test_with_no_blind_sheet_a_table_with_outputs_labels_items(project):
    three_arms(project)
    table = [{"item": "i0", "output": "good t0", "label": "x"}]
    assert "as labels of items" in hand_in(project, table, flags="--dataset-id d").stderr
    assert project.labels("d", "people") == {"i0": ["x"]}
    assert "--dataset-id" in refusal(project, table)


def test_a_label_outside_the_choices_is_kept_with_a_warning(project, rows):
    rows[2]["label"] = "pas"
    assert "line 4: 'pas'. Did you mean `pass`?" in hand_in(project, rows).stderr
    said = hand_in(project, rows, env={"EVH_PUBLIC": "1"}).stderr
    assert "line 4" in said
    assert "pas'" not in said


def test_a_label_outside_the_known_ones_is_kept_with_a_warning(project):
    project.create(
        "d", [{"id": n, "text": n, "label": "billing" if n else "bug"} for n in range(4)]
    )
    table = [{"item": 0, "label": "bug"}, {"item": 1, "label": "biling"}]
    said = hand_in(project, table, flags="--dataset-id d").stderr
    assert "1 label outside the known labels.\n  line 3: 'biling'. Did you mean `billing`?" in said


def test_named_arms_are_drawn_and_follow_a_rename(project):
    rows = hand_out(three_arms(project), "--dataset-id d --arm alpha --arm gamma --sample 2")
    assert [row["arm"].split("@")[0] for row in rows] == ["alpha", "gamma"] * 2
    project.evh("rename arm gamma delta")
    hand_in(project, graded(rows))
    assert {arm: own for (_, arm), own in grades(project).items()} == {
        "alpha": ["pass"],
        "delta": ["fail"],
    }
    project.evh("validate")


def test_a_grade_stays_with_its_output_when_runs_come_and_go(project, rows):
    (removed,) = (run.name for run in project.root.glob("data/runs/*-gamma-*"))
    project.arm("gamma", "def answer(t): return 'good now' if t == 't0' else 'bad ' + t")
    project.evh("run --goal g")
    assert "has not been imported" in project.evh("remove run gamma@previous").stdout
    assert "Kept 1 grade whose output is in no stored run" in hand_in(project, rows).stderr
    expected = true_grades(ALL)
    expected["i0", removed] = expected.pop(("i0", "gamma"))
    assert grades(project) == expected
    project.evh("validate")


def test_a_recorded_sheet_labels_only_the_inputs_that_it_showed(project):
    project.create("v1", [{"id": "a", "text": "old"}, {"id": "b", "text": "same"}])
    rows = [row | {"label": "x"} for row in hand_out(project, "--dataset-id v1 --sample 2")]
    project.create("v2", [{"id": "a", "text": "new"}], "--from v1")
    hand_in(project, without(rows, "input"), flags="--dataset-id v2")
    assert project.labels("v2", "people") == {"b": ["x"]}


def test_grades_are_not_imported_on_another_dataset(project, rows):
    project.create("other", [{"id": one, "text": one} for one in ALL])
    assert "Pass --dataset-id d." in refusal(project, rows, "--dataset-id other")


def test_a_record_that_is_missing_or_changed_is_found(project, rows):
    hand_in(project, rows)
    [(path, data)] = project.files("data/sheets").items()
    assert "not one that evh wrote" in refusal(project, [rows[0] | {"sheet_key": "12"}])
    project.write(path, data.replace(b"\n", b"\r\n"))
    project.evh("validate")
    project.write(path, data.replace(b'"seed":0', b'"seed":1'))
    assert "no longer matches" in refusal(project, rows)
    found = project.evh("validate", code=None)
    assert "no longer matches" in found.stdout + found.stderr
    shutil.rmtree(project.root / "data/sheets")
    assert "must commit its record" in refusal(project, rows)
    found = project.evh("validate", code=None)
    assert "whose record is missing" in found.stdout + found.stderr


def test_records_go_with_their_dataset(project, rows):
    project.evh("remove dataset d --with-dependents")
    assert not project.files("data/sheets")
    project.evh("validate")


def test_blind_pairs_have_their_sides_shuffled_and_put_back(project):
    three_arms(project, 20)
    chat = {"base_url": "http://127.0.0.1:1/v1", "model": "never-called"}
    measures = {"p": {"type": "preference", "rubric": "Better?", "chat": chat}}
    project.goal(measures=measures, baseline="beta")
    rows = hand_out(project, "--goal g")
    assert "beta" not in (project.root / "s.csv").read_text()
    rank = {"bad": 0, "poor": 1, "good": 2}
    for row in rows:
        first, second = (rank[row[side].split()[0]] for side in ("output", "other_output"))
        row["label"] = "win" if first > second else "loss"
    assert {row["label"] for row in rows if "bad" in row["output"] + row["other_output"]} == {
        "win",
        "loss",
    }
    assert "not win, tie or loss" in refusal(project, [rows[0] | {"label": "left"}])
    hand_in(project, rows)
    assert grades(project) == {(f"i{n}", "gamma"): ["loss"] for n in range(20)} | {
        (f"i{n}", "alpha"): ["win"] for n in range(1, 20, 2)
    }
    assert all("beta" in row["baseline_run"] for row in project.label_rows("d", "people"))


def test_notes_beside_blank_labels_are_counted(project):
    project.echo_items(4)
    cells = [("a", "kept"), ("", "unsure"), ("", "ask Bob"), ("", " ")]
    rows = [{"item": f"i{n}", "label": one, "note": note} for n, (one, note) in enumerate(cells)]
    assert "Left out 2 notes" in hand_in(project, rows, flags="--dataset-id d").stderr


def test_two_answers_on_a_recorded_sheet_may_be_two_peoples(project):
    project.echo_items(2)
    first = hand_out(project, "--dataset-id d --choices a,b")[0]
    joined = [first | {"label": label} for label in "ab"]
    assert "two people's files" in hand_in(project, joined).stderr
    assert project.label_rows("d", "people")[0]["labels"] == ["a", "b"]
    plain = [{"item": row["item"], "label": row["label"]} for row in joined]
    said = hand_in(project, plain, "plain", "--dataset-id d").stderr
    assert "Several labels" in said
    assert "two people" not in said
