import gzip
import json
import math

import pytest

from evaluation_harness import sample_position
from evaluation_harness.captures.records import read_chain
from evaluation_harness.store.captures import read_capture
from evaluation_harness.store.hashing import sample_test

CARELESS = """
    import json

    class Importer:
        def __init__(self, options): pass

        def records(self, query):
            yield from map(json.loads, open("rows.jsonl"))
"""


def day(n, name=None):
    return {"id": name or f"r{n}", "body": f"body {n}", "created_at": f"2025-01-{n:02}"}


def held(project, name):
    return [entry.id for entry in read_capture(project.project, name).records]


def take(project, name, query, flags="", importer="jsonl", how="evh"):
    command = f"capture --importer {importer} --capture {name} {flags}"
    return getattr(project, how)(command, "--query", json.dumps(query))


def test_columns_become_the_parts_of_a_record(project):
    row = {"key": 7, "q": {"text": "Zürich"}, "to": "x", "ts": 1735689600, "ch": "web", "v": "ok"}
    project.write("export/a.jsonl.gz", gzip.compress(json.dumps(row | {"link": "/t/7"}).encode()))
    query = {"path": "export/*.gz", "id": "key", "body": ["q.text", "to"], "created_at": "ts"}
    take(project, "c", query | {"fields": ["ch"], "outcome": ["v"], "url": "link"})
    record = read_chain(project.project, "c")["7"].record
    assert (record.body, record.fields) == ({"q.text": "Zürich", "to": "x"}, {"ch": "web"})
    assert (record.outcome, record.url, record.created_at.year) == ({"v": "ok"}, "/t/7", 2025)


def test_a_spreadsheet_gives_the_same_records_as_a_clean_table(project):
    project.write("a.tsv", b"id\tbody\tcreated_at\n007\thello, you\t2025-04-03\n")
    project.write(
        "b.csv", b"\xef\xbb\xbfReport\r\n\r\nID;Body;Created At\r\n007;hello, you;03/04/2025\r\n"
    )
    take(project, "a", {"path": "a.tsv"}, importer="tsv")
    message = take(project, "b", {"path": "b.csv"}, importer="csv", how="refused")
    assert "b.csv, line 4" in message
    assert "date_format" in message
    take(project, "b", {"path": "b.csv", "date_format": "%d/%m/%Y"}, importer="csv")
    assert read_capture(project.project, "a").records == read_capture(project.project, "b").records


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ('{"id": "a", "body": "again"}', "duplicate id"),
        ('{"id": "b"}', "no `body`"),
        ('{"body": "x"}', "no `id`"),
        ('{"id": "../up", "body": "x"}', "reads as a path"),
        ('{"id": "b", "body": "x", "created_at": "soon"}', "cannot be read"),
        ("{broken", "not valid JSON"),
    ],
)
def test_a_malformed_record_is_named_and_nothing_is_written(project, second, expected):
    project.write("rows.jsonl", '{"id": "a", "body": "x"}\n' + second)
    message = take(project, "c", {"path": "rows.jsonl"}, how="refused")
    assert "rows.jsonl, line 2" in message
    assert expected in message


def test_a_misspelt_key_or_column_is_pointed_out(project):
    project.write_jsonl("rows.jsonl", [day(1)])
    assert "`fields`?" in take(project, "c", {"path": "rows.jsonl", "feilds": []}, how="refused")
    assert "`chanel`" in take(project, "c", {"path": "rows.jsonl", "fields": ["chanel"]}).stderr


def test_ids_that_differ_by_case_or_are_long_stay_distinct(project):
    ids = ["a:1", "A:1", "é" * 200]
    project.capture("c", [{"id": one, "body": one} for one in ids])
    assert {k: v.record.body for k, v in read_chain(project.project, "c").items()} == dict(
        zip(ids, ids, strict=True)
    )


@pytest.mark.parametrize("importer", ["jsonl", "careless"])
def test_the_sample_is_the_rules_whether_or_not_the_importer_applies_it(project, importer):
    project.write("data/importers/careless.py", CARELESS)
    project.write_jsonl("rows.jsonl", [{"id": f"r{n}", "body": "x"} for n in range(500)])
    take(project, "c", {"path": "rows.jsonl"}, "--sample-rate 0.1 --seed 3", importer)
    expected = [f"r{n}" for n in range(500) if sample_position(3)(f"r{n}") < 0.1]
    assert held(project, "c") == expected
    assert project.json("captures")[0]["sample"] == {
        "rate": 0.1,
        "seed": 3,
        "read": 500,
        "kept": len(expected),
    }
    project.evh("capture --capture next --since-capture c")
    assert project.json("captures")[1]["sample"]["rate"] == 0.1
    assert "keeps the sample" in project.refused(
        "capture --capture x --since-capture c --sample-rate 0.5"
    )


def test_the_window_is_half_open_and_every_record_outside_it_is_named(project):
    project.write("data/importers/careless.py", CARELESS)
    project.write_jsonl("rows.jsonl", map(day, range(1, 6)))
    query = {"path": "rows.jsonl", "since": "2025-01-02", "until": "2025-01-04"}
    message = take(project, "c", query, importer="careless", how="refused")
    assert [f"r{n} at" in message for n in range(1, 6)] == [True, False, False, True, True]
    take(project, "c", query)
    assert held(project, "c") == ["r2", "r3"]


def test_a_window_needs_times(project):
    project.write_jsonl("rows.jsonl", [{"id": "a", "body": "x"}])
    query = {"path": "rows.jsonl", "since": "2025-01-01"}
    assert "created_at" in take(project, "c", query, how="refused")


@pytest.mark.parametrize("importer", ["jsonl", "careless"])
def test_a_continuation_skips_the_whole_chain_and_keeps_late_records_only_if_asked(
    project, importer
):
    project.write("data/importers/careless.py", CARELESS)
    project.write_jsonl("rows.jsonl", [day(2)])
    take(project, "one", {"path": "rows.jsonl"}, importer=importer)
    project.write_jsonl("rows.jsonl", [day(2), day(3)])
    project.evh("capture --capture two --since-capture one")
    project.write_jsonl("rows.jsonl", [day(2), day(3), day(4), day(1, "slow")])
    said = project.evh(
        "capture --capture three --since-capture two", code=0 if importer == "jsonl" else 2
    )
    assert "--late" in said.stderr
    project.evh("capture --capture late --since-capture two --late")
    assert (held(project, "two"), held(project, "late")) == (["r3"], ["r4", "slow"])
    assert read_capture(project.project, "late").late == ["slow"]
    project.evh("validate")


def test_force_replaces_only_after_success_and_never_what_is_cited(project):
    project.capture("c", [day(1)])
    assert "--force" in take(project, "c", {"path": "c.jsonl"}, how="refused")
    project.write("c.jsonl", "{broken")
    take(project, "c", {"path": "c.jsonl"}, "--force", how="refused")
    project.capture("c", [day(2)], "--force")
    assert held(project, "c") == ["r2"]
    project.evh("dataset-from-capture c --dataset-id d")
    assert "the dataset `d`" in take(project, "c", {"path": "c.jsonl"}, "--force", how="refused")


def test_no_absolute_path_is_stored(project):
    path = project.write_jsonl("rows.jsonl", [day(1)])
    project.write("query.json", json.dumps({"path": str(path)}))
    project.evh("capture --importer jsonl --capture c --query @query.json")
    assert not any(str(project.root).encode() in data for data in project.files().values())


def test_an_importers_own_failure_is_placed_in_its_code(project):
    project.write("mine.py", CARELESS.replace("Importer", "Mine"))
    message = take(project, "c", {}, importer="mine.py:Mine", how="refused")
    assert "mine.py, line 8" in message
    assert "FileNotFoundError" in message


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ("[A, A]", "duplicate id"),
        ("[A | {'id': 'x' * 201}]", "longer than 200"),
        ("[A | {'body': None}]", "no `body`"),
        ("[A | {'body': float('nan')}]", "JSON cannot"),
        ("[A | {'outcom': {}}]", "`outcome`?"),
        ("[A | {'created_at': 'soon'}]", "created_at"),
        ("[A | {'body': __import__('random').random()}]", "not stable"),
        ("[A, A | {'id': 'b', 'created_at': '2025-02-01'}]", "outside the window"),
        ("[]", "no record"),
        ("[A]", None),
    ],
)
def test_importer_check(project, records, expected):
    code = CARELESS.replace('map(json.loads, open("rows.jsonl"))', records)
    project.write("data/importers/mine.py", f"    A = {day(1)}\n{code}")
    report = project.json("importer-check mine --query {}", code=1 if expected else 0)
    assert expected in json.dumps(report) if expected else report["n_records"] == 1
    assert not (project.root / "data/captures").exists()


@pytest.mark.parametrize("rate", [0.0, 1e-9, 0.01, 0.5, 1 - 1e-16, 1.0])
def test_the_quick_test_of_a_sample_agrees_with_the_position(rate):
    keys, position = [f"r{n}" for n in range(2000)], sample_position(5)
    assert list(map(sample_test(5, rate), keys)) == [position(key) < rate for key in keys]
    at = position("r7")
    assert (sample_test(5, at)("r7"), sample_test(5, math.nextafter(at, 1))("r7")) == (False, True)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('{"id": "x", "body": NaN}', "NaN"),
        ('{"id": "x", "body": -Infinity}', "Infinity"),
        ('{"id": "x", "body": "\\ud83d"}', "lone surrogate"),
        ('{"id": "x", "body": 1} {"id": "y"}', "more follows"),
        ('{"id": "x", "body": ' + "[" * 300 + "]" * 300 + "}", "nested"),
        ('{"id": "x", "body": ' + "1" * 5000 + "}", "too many digits"),
        ('{"id": 1.5, "body": "x"}', "neither text nor a whole number"),
        ('{"id": null, "body": "x"}', "has no `id`"),
        ('["x"]', "not a JSON object"),
    ],
    ids=lambda value: value[:24],
)
def test_a_faulty_line_is_refused_even_outside_the_sample(project, line, said):
    project.write("rows.jsonl", f'{{"id": "a", "body": "x"}}\n{line}\n'.encode())
    message = take(project, "c", {"path": "rows.jsonl"}, "--sample-rate 0.000001", how="refused")
    assert "line 2" in message
    assert said in message


def test_ids_that_are_numbers_or_padded_are_sampled_as_they_are_stored(project):
    rows = [{"id": n if n % 2 else f" {n} ", "body": "NaN" * (n % 3)} for n in range(300)]
    project.write_jsonl("rows.jsonl", rows)
    take(project, "c", {"path": "rows.jsonl"}, "--sample-rate 0.2 --seed 3")
    assert held(project, "c") == [str(n) for n in range(300) if sample_position(3)(str(n)) < 0.2]
    assert project.json("captures")[0]["sample"]["read"] == 300
