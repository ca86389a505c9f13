"""Writing sheets: random draws, blind outputs, choices and instructions."""

import re
import zipfile
from collections import Counter

import pytest
from python_calamine import CalamineWorkbook

from evaluation_harness.store.sheets import read_sheet_record, sheet_record_files
from support.sheets import graded, hand_in, hand_out, read_sheet, three_arms

SHEET = "label-sheet --out s.csv --force"


def records(project):
    return [read_sheet_record(project.project, one) for one in sheet_record_files(project.project)]


def items(rows):
    return list(dict.fromkeys(row["item"] for row in rows))


def test_a_larger_sample_continues_a_smaller_one_and_another_seed_does_not(project):
    project.echo_items(40)
    small = items(hand_out(project, "--dataset-id d --sample 5 --seed 3"))
    large = items(hand_out(project, "--dataset-id d --sample 20 --seed 3"))
    assert (len(large), large[:5]) == (20, small)
    assert large != sorted(large, key=lambda item: int(item[1:]))
    assert items(hand_out(project, "--dataset-id d --sample 5 --seed 4")) != small
    said = project.evh(f"{SHEET} --dataset-id d --sample 99").stdout
    assert "Took all 40 items, in the random order of --seed 0" in said


def test_the_order_of_a_seed_never_changes(project):
    project.echo_items(10)
    assert items(hand_out(project, "--dataset-id d --sample 4 --seed 1")) == [
        "i5",
        "i1",
        "i2",
        "i0",
    ]


def test_the_same_command_writes_the_same_files_and_a_refused_one_none(project):
    three_arms(project)
    command = "label-sheet --goal g --sample 3 --out s.xlsx"
    project.evh(command)
    before = project.files()
    project.process.evh(*command.split())
    assert project.files() == before
    assert "already exists" in project.refused(f"{command} --seed 1")
    assert "EVH_PUBLIC" in project.refused(f"{command} --force", env={"EVH_PUBLIC": "1"})


def test_a_plain_sheet_has_no_record_and_no_key(project):
    project.echo_items(3)
    assert list(hand_out(project, "--dataset-id d")[0]) == ["item", "input", "label", "note"]
    assert not records(project)
    hand_out(project, "--dataset-id d --choices a,b")
    assert [(one.draw, one.choices) for one in records(project)] == [(None, ("a", "b"))]


def test_groups_are_drawn_whole(project):
    rows = [{"id": f"i{n}", "text": f"t{n}", "user": f"u{n % 10}"} for n in range(30)]
    project.create("d", rows, "--group-by user")
    drawn = items(hand_out(project, "--dataset-id d --sample 7"))
    assert list(Counter(item[-1] for item in drawn).values()) == [3, 3, 3]
    assert records(project)[0].draw.units == [drawn[:3], drawn[3:6], drawn[6:]]


def test_a_draw_of_unlabelled_items_records_those_that_it_passed(project):
    project.create(
        "d", [{"id": f"i{n}", "text": f"t{n}", "label": "x" * (n % 2)} for n in range(30)]
    )
    drawn = items(hand_out(project, "--dataset-id d --sample 6 --unlabelled"))
    recorded = records(project)[0].draw.items
    order = items(hand_out(project, "--dataset-id d --sample 30"))
    assert drawn == [item for item in order if int(item[1:]) % 2 == 0][:6]
    assert recorded == order[: order.index(drawn[-1]) + 1] != drawn


def test_a_blind_sheet_tells_nothing_of_the_arms(project):
    three_arms(project, 20)
    rows = hand_out(project, "--goal g")
    assert list(rows[0]) == ["item", "input", "output", "label", "note", "sheet_key"]
    assert not re.search(r"alpha|beta|gamma|\d{8}-\d{6}-", (project.root / "s.csv").read_text())
    assert [row["item"] for row in rows] == [f"i{n}" for n in range(20) for _ in range(2 + n % 2)]
    firsts = {row["item"]: row["output"].split()[0] for row in reversed(rows)}
    assert set(firsts.values()) == {"good", "poor", "bad"}
    project.goal(arms=["gamma", "beta", "alpha"])
    assert hand_out(project, "--goal g") == rows


def test_arms_and_calls_without_an_output_are_told_of(project):
    three_arms(project)
    project.arm("shy", "def answer(t): return 'I am Shy.' if t != 't1' else 1 / 0")
    project.evh("run --goal g", code=None)
    project.arm("gamma", "def answer(t): return 'changed'")
    project.arm("new", "def answer(t): return t")
    said = project.evh(f"{SHEET} --goal g")
    assert "Left out `gamma`: stale" in said.stderr
    assert "Left out `new`: not run" in said.stderr
    assert "from 1 call that failed" in said.stdout
    assert "In 7 rows, the output itself holds an arm's name, such as `Shy`" in said.stderr
    assert {row["output"].split()[0] for row in read_sheet(project)} == {"good", "poor", "I"}


def test_only_new_outputs_need_grading(project):
    three_arms(project)
    first = hand_out(project, "--goal g --sample 4 --seed 5")
    hand_in(project, graded(first))
    hand_in(project, graded(hand_out(project, "--goal g")), "machine", "--source model")
    flags = "--goal g --sample 4 --seed 5 --unlabelled"
    assert "already graded every output" in project.refused(f"{SHEET} {flags}")
    project.arm("gamma", "def answer(t): return 'other'")
    project.evh("run --goal g")
    rows = hand_out(project, flags)
    assert [(row["item"], row["output"]) for row in rows] == [(i, "other") for i in items(first)]
    assert "reached all 4 drawn items" in hand_in(project, graded(rows), "more").stdout
    said = project.evh(f"{SHEET} --goal g --sample 8").stdout
    assert f"already graded {len(first)} outputs in it. --unlabelled" in said
    assert "a draw with --seed 5" in said


def test_gold_is_shown_only_when_asked_for(project):
    three_arms(project, 2)
    rows = hand_out(project, "--goal g --with-expected")
    assert {(row["item"], row["expected"]) for row in rows} == {("i0", "t0"), ("i1", "t1")}


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("", "Give --dataset-id"),
        ("--goal g --arm a", "takes no --arm"),
        ("--goal g", "needs current outputs"),
        ("--goal g --dataset-id other", "is on `d`"),
        ("--dataset-id d --seed 1", "add --sample"),
        ("--dataset-id d --sample 0", "not in the range"),
        ("--dataset-id d --with-expected", "for grading outputs"),
        ("--dataset-id d --choices a,,b", "is empty"),
        ("--dataset-id d --choices a,a", "twice"),
        ('--dataset-id d --choices a,"b', "one line of CSV"),
        ("--dataset-id d --instructions none.md", "no such file"),
        ("--dataset-id d --instructions wide.md", "not UTF-8"),
    ],
)
def test_flags_that_cannot_work_are_refused(project, flags, said):
    project.echo_items(2)
    project.write("wide.md", "Grade it.".encode("utf-16"))
    assert said in project.refused(f"{SHEET} {flags}")
    assert not (project.root / "s.csv").exists()


@pytest.mark.parametrize(
    ("labels", "choices"),
    [
        ([f"class {n % 30}" for n in range(90)], 30),
        (["yes", "no"], 2),
        ([f"answer {n % 80}" for n in range(90)], 0),
        ([str(n % 30) for n in range(90)], 0),
    ],
)
def test_golds_labels_are_the_choices_only_if_they_are_classes(project, labels, choices):
    project.create("d", [{"text": f"t{n}", "label": one} for n, one in enumerate(labels)])
    hand_out(project, "--dataset-id d --sample 1")
    assert len(records(project)[0].choices) == choices


@pytest.mark.parametrize(
    ("ends", "said"),
    [
        (None, "Choices: `pass` and `fail`."),
        ([1, 4], "Choices: `1`, `2`, `3` and `4`."),
        ([0, 100], "a number from 0 to 100"),
    ],
)
def test_outputs_are_graded_on_the_judges_scale(project, ends, said):
    three_arms(project, 2)
    chat = {"base_url": "http://127.0.0.1:1/v1", "model": "never-called"}
    project.goal(measures={"j": {"type": "judge", "rubric": "Good?", "chat": chat, "range": ends}})
    assert said in project.evh(f"{SHEET} --goal g").stdout


def drop_down(path):
    """The cells that have one, and its choices, as Excel finds them."""
    markup = zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml").decode()
    cells, source = re.search(r'type="list".*?sqref="(.*?)"><formula1>(.*?)<', markup).groups()
    if source.startswith('"'):
        assert len(source) <= 257
        return cells, source.strip('"').split(",")
    rows = CalamineWorkbook.from_path(path).get_sheet_by_name("choices").to_python()
    assert source == f"choices!$A$1:$A${len(rows)}"
    return cells, [row[0] for row in rows]


@pytest.mark.parametrize(
    ("typed", "choices"),
    [
        ("good, so-so ,bad", ["good", "so-so", "bad"]),
        ('"yes, mostly",5" disk,=1+1', ["yes, mostly", '5" disk', "=1+1"]),
        (",".join(long := [f"intent_{n}" for n in range(77)]), long),
    ],
)
def test_a_workbook_has_a_drop_down(project, typed, choices):
    project.echo_items(3)
    project.evh("label-sheet --dataset-id d --out s.xlsx --choices", typed)
    assert drop_down(project.root / "s.xlsx") == ("C2:C4", choices)


def test_instructions_get_a_worksheet_or_a_warning(project):
    project.echo_items(2)
    project.write("how.md", b"\xef\xbb\xbf# Rules\r\n\r\n=1+1\r\n" + b"word " * 9000)
    project.evh("label-sheet --dataset-id d --out s.xlsx --instructions how.md")
    book = CalamineWorkbook.from_path(project.root / "s.xlsx")
    lines = [row[0] for row in book.get_sheet_by_name("instructions").to_python()]
    assert (book.sheet_names[0], lines[:3]) == ("labels", ["# Rules", "", "=1+1"])
    assert "".join(lines[3:]) == "word " * 9000
    said = project.evh(f"{SHEET} --dataset-id d --instructions how.md").stderr
    assert "no place for the choices and the instructions" in said
