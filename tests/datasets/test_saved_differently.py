"""One table, saved in several ways or read by the first release, is one set of items."""

import shutil
from pathlib import Path

import pytest
import xlsxwriter

from support.data_project import DataProject

FIRST_RELEASE = Path(__file__).parents[1] / "compatibility" / "first-release" / "tables"
CSV = (
    b'text,label,zip,share\n"one\ntwo",TRUE,02134,50%\nthree,TRUE,10001,25%\n7.50,FALSE,00501,0%\n'
)


def create(project, name, table, flags=""):
    columns = "--input text --label label"
    return project.evh(f"dataset-create --dataset-id {name} --table {table} {columns} {flags}")


def test_lf_crlf_and_a_workbook_give_the_same_dataset(project):
    project.write("lf.csv", CSV)
    project.write("crlf.csv", CSV.replace(b"\n", b"\r\n").replace(b"25%", b" 25% "))
    with xlsxwriter.Workbook(project.root / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["text", "label", "zip", "share"])
        columns = {"0.00": ["one\ntwo", "three", 7.5], "General": [True, None, False]}
        columns |= {"00000": [2134, 10001, 501], "0%": [0.5, 0.25, 0]}
        sheet.merge_range("B2:B3", "")
        for place, (code, cells) in enumerate(columns.items()):
            sheet.write_column(1, place, cells, book.add_format({"num_format": code}))
    for table in ["lf.csv", "crlf.csv", "book.xlsx"]:
        name = Path(table).stem
        create(project, name, table)
        assert project.dataset(name).sha256 == project.dataset("lf").sha256
        assert list(project.labels(name).values()) == [["TRUE"], ["TRUE"], ["FALSE"]]


@pytest.fixture
def old(tmp_path):
    return DataProject(shutil.copytree(FIRST_RELEASE, tmp_path / "old"))


@pytest.mark.parametrize("ending", [b"\r\n", b"\n"])
def test_a_version_of_an_old_crlf_table_doubles_nothing_and_pays_for_nothing(old, ending):
    old.write("again.csv", (old.root / "crlf.csv").read_bytes().replace(b"\r\n", ending))
    assert "0 added, 0 with a new input" in create(old, "v2", "again.csv", "--from crlf").stdout
    assert old.dataset("v2").sha256 == old.dataset("crlf").sha256
    old.goal(dataset="v2")
    old.evh("run --goal g")
    assert old.calls() == []


def test_a_version_of_an_old_workbook_keeps_its_ids_and_corrects_the_rest(old):
    assert "0 added, 1 with a new input" in create(old, "v2", "book.xlsx", "--from book").stdout
    assert old.inputs("v2") == {"2134": "boston", "10001": "00501"}
    assert old.labels("v2") == {"2134": ["TRUE"], "10001": ["FALSE"]}
    old.goal(dataset="v2")
    old.evh("run --goal g")
    assert old.calls() == ["00501"]


@pytest.mark.parametrize("table", ["crlf.csv", "book.xlsx"])
def test_repeating_an_old_command_restores_its_inputs(old, table):
    name, before = Path(table).stem, old.files()
    shutil.rmtree(old.root / "data" / "sources" / name)
    assert f"--from {name}" in create(old, name, table).stderr
    assert old.files() == before


def test_a_new_capture_of_a_crlf_table_replaces_no_item(project):
    project.capture("old", [{"id": "a", "body": "one\r\ntwo"}])
    project.evh("dataset-from-capture old --dataset-id v1")
    project.write("t.csv", b'id,body\r\na,"one\r\ntwo"\r\n')
    project.evh("capture --importer tsv --capture new --query", '{"path": "t.csv"}')
    project.evh("dataset-from-capture new --dataset-id v2 --from v1")
    assert project.inputs("v2") == {"a": "one\r\ntwo"}
    project.evh("validate")


def test_a_new_row_of_equal_input_takes_no_other_rows_label(project):
    project.create("v1", [{"text": "same", "user": user, "label": user} for user in "bc"])
    project.create("v2", [{"text": "same", "user": user} for user in "abc"], "--from v1")
    labels = project.labels("v2")
    by_user = {item.fields["user"]: labels.get(item.id) for item in project.items("v2").values()}
    assert by_user == {"a": None, "b": ["b"], "c": ["c"]}


def test_near_spellings_and_spreadsheet_errors_are_pointed_out(project):
    rows = [{"id": "a", "text": "x", "label": "card lost", "channel": "web"}]
    assert project.create("v1", rows).stderr == ""
    more = [
        {"id": "A", "text": "#NAME?", "label": "Card\u00a0lost", "channel": "Web"},
        {"id": "b", "text": "y", "label": "#N/A", "channel": "web"},
    ]
    said = project.create("v2", more, "--from v1").stderr
    for words in ["`channel`", "1 item whose id", "input of 1 item", "Some labels", "1 label that"]:
        assert words in said


def test_a_captures_numbers_are_read_with_one_decimal_mark(project):
    query = '{"path": "t.csv", "fields": ["ms"], "outcome": ["ms", "score"]}'
    project.write("data/fields/f.yaml", {"fields": {"ms": {"type": "number"}}})
    project.write("rules.yaml", "rules: [{range: {ms: {min: 1000}}, label: slow}, {label: fast}]")
    project.write("t.csv", "id;body;ms;score\na;x;1.250;1\nb;y;980;0,5\nc;z;12,5;1\n")
    project.evh("capture --importer tsv --capture c --query", query)
    project.evh("dataset-from-capture c --dataset-id d --fieldset f")
    assert project.items("d")["a"].fields == {"ms": 1250}
    project.evh("label-from-capture --dataset-id d --capture c --map rules.yaml --set s")
    assert project.labels("d", "s") == {"a": ["slow"], "b": ["fast"], "c": ["fast"]}


def test_a_tables_total_row_is_not_captured_without_a_word(project):
    project.write("t.csv", "id,body,n\na,x,1\nTotal,,1\n")
    said = project.evh("capture --importer tsv --capture c --query", '{"path": "t.csv"}').stderr
    assert "1 record whose body is blank" in said
    assert "1 item is blank" in project.evh("dataset-from-capture c --dataset-id d").stderr


def test_a_rule_says_when_a_number_is_only_written_differently(project):
    outcomes = {"a": "1.1", "b": "1.10"}
    project.capture("c", [{"id": k, "body": k, "outcome": {"v": v}} for k, v in outcomes.items()])
    project.evh("dataset-from-capture c --dataset-id d")
    project.write("rules.yaml", "rules: [{when: {v: 1.1}, label: 2.10}]")
    said = project.evh("label-from-capture --dataset-id d --capture c --map rules.yaml --set s")
    assert project.labels("d", "s") == {"a": ["2.10"]}
    assert "In 1 outcome, `v` differs" in said.stderr
