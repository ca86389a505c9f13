import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation_harness.errors import EvhError
from evaluation_harness.tables.reading import open_table

STRAY = ['"Hello there', "plain", 'a screen of 15"', '"Yes"', '"No" she said', '"open to the end']


def read(tmp_path, text, **options):
    (tmp_path / "t.txt").write_bytes(text.encode())
    with open_table(tmp_path / "t.txt", required=["text"], **options) as table:
        return [row["text"] for _, row in table]


def unquoted(texts, delimiter="\t", columns=("id", "text", "label")):
    rows = [{"id": str(n), "text": text, "label": "A"} for n, text in enumerate(texts)]
    lines = [columns, *([row[name] for name in columns] for row in rows)]
    return "".join(delimiter.join(line) + "\n" for line in lines)


@pytest.mark.parametrize("columns", [("id", "text", "label"), ("id", "text"), ("text", "label")])
@pytest.mark.parametrize("texts", [STRAY, STRAY[::-1], STRAY[:3]])
def test_stray_marks_in_a_tsv_are_text(tmp_path, columns, texts):
    assert read(tmp_path, unquoted(texts, columns=columns)) == texts


def test_rows_that_were_taken_apart_are_named(tmp_path):
    said = []
    read(tmp_path, unquoted(STRAY[:3]), warn=said.append)
    assert "lines 2 to 4" in said[0]
    assert len(read(tmp_path, unquoted(STRAY[:3]), quoting="csv")) == 1


def test_marks_in_two_columns_join_nothing(tmp_path):
    assert read(tmp_path, 'id\ttext\tsize\n1\t"a\t15"\n2\t"b\tx\n\n3\tc\t17"\n') == [
        '"a',
        '"b',
        "c",
    ]


@pytest.mark.parametrize(
    "text",
    [
        'id,text,note\n1,"Hello there\n2,plain,x\n3,a screen of 15"\n',
        'id\ttext\tnote\n1\t"Hello there\n2\tplain\tx\n3\ta screen of 15"\n',
    ],
)
def test_rows_that_may_have_been_joined_are_refused_until_the_user_says(tmp_path, text):
    with pytest.raises(EvhError, match=r"(?s)line 2: .* lines 2 to 4 .*--quoting none"):
        read(tmp_path, text)
    assert read(tmp_path, text, quoting="none") == STRAY[:3]


@pytest.mark.parametrize("delimiter", ",;")
def test_valid_csv_that_looks_like_more_rows_is_read_with_one_warning(tmp_path, delimiter):
    said = []
    assert len(read(tmp_path, unquoted(STRAY[:3] * 2, delimiter), warn=said.append)) == 2
    (warning,) = said
    assert "lines 2 to 4 were read as one row" in warning


@pytest.mark.parametrize("header", ["text,label", "text,label,note"])
def test_a_greeting_is_no_row(tmp_path, header):
    said, text = [], f'{header}\n"Hi,\nI lost my card.",lost\n"Hello, where is it?",ship'
    assert read(tmp_path, text, warn=said.append) == ["Hi,\nI lost my card.", "Hello, where is it?"]
    assert not said


@pytest.mark.parametrize(
    "text",
    [
        'text\tlabel\tnote\n"Hello there\ta\tx\nplain\tb\na screen of 15"\ta\tz\n',
        'text\tlabel\n"Hello there\ta\nplain\na screen of 15"\ta\n',
        'id\ttext\tlabel\n1\t"Hello there\n2\tplain\tb\n3\ta screen of 15"\ta\n',
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_row_between_stray_marks_may_lack_its_last_cell(tmp_path, text, ending):
    assert read(tmp_path, text.replace("\n", ending)) == STRAY[:3]


@pytest.mark.parametrize(
    ("columns", "cell"),
    [
        (("text", "label"), "Name\tAge\nWho is oldest?"),
        (("text", "label"), "Name\tAge\nAl\t30\nWho is oldest?"),
        (("id", "text"), "Who is oldest?\nName\tAge\nAl\t30"),
        (("id", "text", "label"), "Name\tAge\nAl\t30"),
    ],
)
def test_a_table_in_a_cell_of_a_tsv_is_never_taken_apart(tmp_path, columns, cell):
    text = unquoted([f'"{cell}"'], columns=columns)
    with pytest.raises(EvhError, match=r"(?s)--quoting csv.*--quoting none"):
        read(tmp_path, text)
    assert read(tmp_path, text, quoting="csv") == [cell]


@pytest.mark.parametrize("cell", ["Name\tAge\nWho is oldest?", "Name\tAge\nWho is over 30"])
def test_a_later_cell_that_needs_its_marks_shows_that_a_tsv_is_quoted(tmp_path, cell):
    text = unquoted([f'"{cell}"', '"one\ntwo"'], columns=("text", "label"))
    assert read(tmp_path, text) == [cell, "one\ntwo"]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("columns", [("id", "text", "label"), ("id", "text"), ("text", "label")])
@pytest.mark.parametrize(
    "cell",
    [
        "one\ntwo",
        "Name\tAge\nWho is over 30",
        "It costs $1,200.\nGo on?",
        "Hi, Bo\nthanks, Al",
        "Error\n\tat f\n\tat g",
        'say "a,b"\nc,d',
        "a\n\nb",
        '"Yes"',
    ],
)
def test_a_quoted_cell_stays_whole(tmp_path, delimiter, columns, cell):
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, delimiter=delimiter, extrasaction="ignore")
    writer.writeheader()
    writer.writerows({"id": n, "text": cell, "label": "A"} for n in range(2))
    assert read(tmp_path, text.getvalue()) == [cell, cell]


def test_a_quoted_cell_may_hold_both_tabs_and_line_breaks(tmp_path):
    said, text = [], 'id\ttext\tlabel\n1\t"one\ntwo\tthree"\tA\n'
    assert read(tmp_path, text, warn=said.append) == ["one\ntwo\tthree"]
    assert "read as one row" in said[0]


def test_needless_marks_are_dropped_where_the_file_has_no_stray_ones(tmp_path):
    assert read(tmp_path, unquoted(['"Yes"', "no"])) == ["Yes", "no"]


@given(st.lists(st.text('a"', min_size=1, max_size=4), min_size=1, max_size=6))
def test_an_unquoted_tsv_never_loses_a_row(tmp_path_factory, texts):
    try:
        found = read(tmp_path_factory.getbasetemp(), unquoted(texts))
    except EvhError as error:
        assert "--quoting none" in error.remedy
    else:
        assert [text.replace('"', "") for text in found] == [t.replace('"', "") for t in texts]
