import pytest

from evaluation_harness.errors import EvhError
from evaluation_harness.tables.cells import parse_number
from evaluation_harness.tables.reading import open_table


def latencies(tmp_path, rows, delimiter=";", **options):
    """Each row is a score, a latency and a cell that is not read as a number."""
    lines = ["score latency other", *rows]
    quoted = (delimiter.join(f'"{cell}"' for cell in line.split()) for line in lines)
    (tmp_path / "t.csv").write_text("\n".join(quoted))
    numbers = ["score", "latency"]
    with open_table(tmp_path / "t.csv", required=numbers, numbers=numbers, **options) as table:
        return [parse_number(row["latency"]) for _, row in table]


@pytest.mark.parametrize(
    ("rows", "delimiter", "expected"),
    [
        (["0,5 1.250 x"], ";", [1250]),
        (["1 1.250 x", "1 980 x", "0,5 1,250 x"], ";", [1250, 980, 1.25]),
        (["0,5 1.250 x"], ",", [1250]),
        (["1 1.250 x", "1 1.250.000 x"], "\t", [1250, 1_250_000]),
        (["0.5 1.250 x", "1 1,250 x"], ";", [1.25, 1250]),
        (["50,5% 1.250 x"], ";", [1250]),
        (["1 1.250 0,7"], ";", [1250]),
        (["1 1.250 x"], ",", [1.25]),
        (["1 1.250 1,2", "1 2 no"], ",", [1.25, 2]),
        (["0,5 12.5 x"], ";", [12.5]),
    ],
)
def test_the_whole_file_decides_what_a_mark_means(tmp_path, rows, delimiter, expected):
    assert latencies(tmp_path, rows, delimiter) == expected


@pytest.mark.parametrize(
    ("rows", "delimiter"),
    [
        (["1 1.250 x"], ";"),
        (["1 1.250 1,2"], "\t"),
        (["0,5 1.250 x", "0.5 3 x"], ";"),
        (["0.5 1.250 x", "0,5 3 x"], ","),
    ],
)
def test_a_number_that_the_file_leaves_in_doubt_is_refused(tmp_path, rows, delimiter):
    with pytest.raises(EvhError, match=r"(?s)line 2: .*`latency`.*--decimal-mark"):
        latencies(tmp_path, rows, delimiter)
    assert latencies(tmp_path, rows, delimiter, decimal_mark=",")[0] == 1250
    assert latencies(tmp_path, rows, delimiter, decimal_mark=".")[0] == 1.25


@pytest.mark.parametrize(
    ("other", "delimiter", "expected"), [("1,2", ",", 1.25), ("1.2", ";", 1.25), ("1,2", ";", 1250)]
)
def test_a_column_that_only_looks_like_numbers_is_named(tmp_path, other, delimiter, expected):
    said = []
    found = latencies(tmp_path, [f"1 1.250 {other}"] * 2, delimiter, warn=said.append)
    assert found == [expected] * 2
    (warning,) = said
    assert f"1.250 was read as {expected}, " in warning
    assert "`other`" in warning


@pytest.mark.parametrize(
    "declared", ["ms: {type: number}", "ms: {type: integer}, p: {type: number}"]
)
def test_typed_fields_follow_the_file(project, declared):
    project.write("data/fields/f.yaml", f"fields: {{{declared}}}")
    project.write("t.csv", "id;text;ms;p\na;x;1.250;1\nb;y;980;0,5\n")
    project.evh("dataset-create --dataset-id d --table t.csv --input text --fieldset f")
    assert project.items("d")["a"].fields["ms"] == 1250
