from datetime import date, timedelta

import pytest

from evaluation_harness.store.hashing import split_position


def rows(numbers):
    return [
        {
            "id": f"t{n}",
            "text": f"ticket {n}",
            "label": f"l{n % 3}",
            "user": f"u{n % 40}",
            "day": date(2026, 1, 1) + timedelta(days=n),
        }
        for n in numbers
    ]


def sides(project, name):
    return set(project.items(f"{name}_validation")), set(project.items(f"{name}_test"))


def test_by_hash_a_key_keeps_its_side_in_every_version(project):
    project.create("v1", rows(range(400)))
    project.create("v2", rows(range(400, 1000)), "--from v1")
    project.evh("dataset-split v1 --test 0.3 --seed 7")
    project.evh("dataset-split v2 --test 30% --seed 7")
    (old_validation, old_test), (validation, test) = sides(project, "v1"), sides(project, "v2")
    assert old_test < test
    assert old_validation < validation
    assert (len(validation | test), validation & test) == (1000, set())
    assert test == {item for item in project.items("v2") if split_position(7)(item) < 0.3}
    assert 260 < len(test) < 340


@pytest.mark.parametrize("by", ["hash", "time --time-field day"])
@pytest.mark.parametrize(("created", "split"), [("--group-by user", ""), ("", "--key user")])
def test_groups_stay_whole(project, by, created, split):
    project.create("d", rows(range(200)), created)
    project.evh(f"dataset-split d --test 0.3 --seed 1 --by {by} {split}")
    validation, test = ({int(item[1:]) % 40 for item in side} for side in sides(project, "d"))
    assert (len(validation | test), validation & test) == (40, set())


@pytest.mark.parametrize("flags", ["--time-field day", "--key day"])
def test_by_time_the_newest_share_is_test(project, flags):
    project.create("d", rows([*range(5, 10), *range(5)]))
    project.evh(f"dataset-split d --test 0.3 --by time {flags}")
    assert sides(project, "d")[1] == {"t7", "t8", "t9"}


def test_by_time_reads_a_records_own_time_and_its_offset(project):
    times = {"a": "12:00:00+05:00", "b": "08:00:00Z", "c": "06:00:00Z"}
    project.capture(
        "c", [{"id": k, "body": k, "created_at": f"2026-01-01T{t}"} for k, t in times.items()]
    )
    project.evh("dataset-from-capture c --dataset-id d")
    project.evh("dataset-split d --test 0.3 --by time")
    assert sides(project, "d")[1] == {"b"}


def test_splits_inherit_hiding_and_gold_even_when_it_comes_later(project):
    project.create("d", rows(range(30)), "--hide-text")
    project.evh("dataset-split d --test 0.5 --seed 1")
    assert project.dataset("d_test").text == "hidden"
    assert project.labels("d_test") | project.labels("d_validation") == project.labels("d")
    item = min(project.items("d_test"))
    project.write_csv("fix.csv", [{"item": item, "label": "fixed"}])
    project.evh("label-import fix.csv --dataset-id d --set fix --by me")
    project.evh(
        "reference-promote --dataset-id d --labels fix table --tier gold --by me --reason r"
    )
    assert project.labels("d_test")[item] == ["fixed"]


def test_a_repeat_changes_nothing_and_another_split_needs_another_name(project):
    project.create("d", rows(range(30)))
    project.evh("dataset-split d --test 0.5 --seed 1")
    before = project.files()
    project.evh("dataset-split d --test 0.5 --seed 1")
    assert project.files() == before
    assert "--prefix" in project.refused("dataset-split d --test 0.5 --seed 2")
    project.evh("dataset-split d --test 0.5 --seed 2 --prefix other")
    assert sides(project, "other") != sides(project, "d")


def test_equal_inputs_on_both_sides_are_warned_of(project):
    project.create("d", [{**row, "text": "same"} for row in rows(range(30))])
    assert "1 identical input" in project.evh("dataset-split d --test 0.5").stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--test 30", "between 0 and 1"),
        ("--test nan", "between 0 and 1"),
        ("--test 0.000001", "test with no items"),
        ("--test 0.3 --key usr", "Did you mean `user`"),
        ("--test 0.3 --by time", "--time-field"),
        ("--test 0.3 --by time --time-field user", "cannot be read"),
    ],
)
def test_refusals(project, flags, cause):
    project.create("d", rows(range(10)))
    assert cause in project.refused(f"dataset-split d {flags}")
