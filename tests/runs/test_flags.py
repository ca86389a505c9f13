import pytest

CREATE = "dataset-create --dataset-id d --table t.csv --input text"


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        (f"{CREATE} --label a --label b", "--label"),
        (f"{CREATE} --label=a --hide-text --label b", "--label"),
        ("run --goal g --max-cost 1 --max-cost 2", "--max-cost"),
        ("gate p --arm a --arm b", "--arm"),
        ("--project . --project .. runs", "--project"),
    ],
)
def test_a_flag_that_takes_one_value_refuses_two(project, line, flag):
    project.write_csv("t.csv", [{"text": "x", "a": "1", "b": "2"}])
    assert f"{flag} takes one value" in project.refused(line)


def test_the_same_value_twice_is_no_conflict(project):
    project.echo_items(1)
    project.arm("a", "def answer(text): return text")
    project.evh("run --goal g --goal g --arm a --json --json --max-cost 1 --max-cost 1.0")
