"""Synthetic files, in the shapes and with the metadata that pandas and Hugging Face write."""

import json
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation_harness import limits
from evaluation_harness.errors import EvhError
from evaluation_harness.store.runs import list_runs
from evaluation_harness.tables import parquet
from evaluation_harness.tables.reading import open_table

SQUAD = [
    {
        "id": f"q{n}",
        "context": "Oslo is\r\nin Norway. ",
        "question": f"Where {n}?",
        "answers": {"text": ["Norway", "Norway", "in Norway"], "answer_start": [12, 12, 9]},
        "meta": {"source.doc": f"d{n % 2}", "hard": None},
    }
    for n in range(4)
]
CLASSES = {"names": ["A", "B", "C"], "_type": "ClassLabel"}
IMAGES = [{"q": "What?", "image": {"bytes": b"\x89PNG", "path": "a.png"}}]
MAKE = "dataset-create --dataset-id d --table"


def save(path, rows, notes=None, **options):
    table = pa.Table.from_pylist(rows) if isinstance(rows, list) else pa.table(rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    notes = {writer: json.dumps(note) for writer, note in (notes or {}).items()}
    pq.write_table(table.replace_schema_metadata(notes), path, **options)
    return path


def read(path, *required):
    warnings = []
    with open_table(path, required=required, warn=warnings.append) as table:
        return [row for _, row in table], "\n".join(warnings)


def refusal(path, *required):
    with pytest.raises(EvhError) as caught:
        read(path, *required)
    return str(caught.value)


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        (2**64 - 1, pa.uint64(), 18446744073709551615),
        (0.1, pa.float32(), 0.1),
        (0.1, pa.float16(), 0.1),
        (0.1 + 0.2, pa.float64(), 0.30000000000000004),
        (Decimal("1.250"), pa.decimal128(9, 3), 1.25),
        (Decimal(10**30), pa.decimal128(38, 0), 10**30),
        (Decimal("1234567890123456789.01"), pa.decimal128(30, 2), "1234567890123456789.01"),
        (date(1969, 12, 31), pa.date32(), "1969-12-31"),
        (date(2024, 1, 31), pa.date64(), "2024-01-31"),
        (time(9, 30, 0, 5000), pa.time32("ms"), "09:30:00.005000"),
        (datetime(2024, 1, 31, 9, 30), pa.timestamp("s"), "2024-01-31T09:30:00"),
        (-1, pa.timestamp("ns"), "1969-12-31T23:59:59.999999999"),
        (
            datetime(2024, 1, 31, 9, tzinfo=UTC),
            pa.timestamp("us", "Asia/Tokyo"),
            "2024-01-31T09:00:00+00:00",
        ),
        (timedelta(seconds=-1.5), pa.duration("ms"), "-PT1.5S"),
        ("web", pa.dictionary(pa.int8(), pa.string()), "web"),
        ("é", pa.large_string(), "é"),
        (UUID(int=7).bytes, pa.uuid(), "00000000-0000-0000-0000-000000000007"),
        ('{"a": [1]}', pa.json_(), {"a": [1]}),
        ([(1, 0.1)], pa.map_(pa.int8(), pa.float32()), {"1": 0.1}),
        (
            [[("a.b", "c")], None, []],
            pa.list_(pa.map_(pa.utf8(), pa.utf8())),
            [{"a.b": "c"}, None, {}],
        ),
        (
            [{"on": date(2024, 1, 1)}],
            pa.large_list(pa.struct({"on": pa.date32()})),
            [{"on": "2024-01-01"}],
        ),
        ([1, 2], pa.list_(pa.int8(), 2), [1, 2]),
    ],
)
def test_each_type_gives_its_value(tmp_path, value, kind, expected):
    values = [value, value] if pa.types.is_fixed_size_list(kind) else [None, value]
    rows, warnings = read(save(tmp_path / "t.parquet", {"x": pa.array(values, kind)}), "x")
    assert (json.dumps(rows[1]["x"]), warnings) == (json.dumps(expected), "")
    assert (rows[0]["x"] is None) == (values[0] is None)


def maybe(values):
    return st.none() | values


MESSAGES = st.lists(
    maybe(
        st.fixed_dictionaries(
            {"text": maybe(st.text()), "ids": maybe(st.lists(maybe(st.integers(0, 9))))}
        )
    ),
    max_size=3,
)


@given(st.lists(maybe(MESSAGES), min_size=1, max_size=7))
def test_nested_values_come_back_whole_across_batches_and_row_groups(tmp_path_factory, cells):
    rows = [{"n": n, "x": cell} for n, cell in enumerate(cells)]
    path = save(tmp_path_factory.mktemp("nested") / "t.parquet", rows, row_group_size=3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parquet, "_MOST_ROWS_A_BATCH", 2)
        assert read(path)[0] == rows


def test_a_far_date_from_spark_does_not_wrap_around(tmp_path):
    rows = [{"x": datetime(9999, 12, 31)}]
    path = save(tmp_path / "t.parquet", rows, use_deprecated_int96_timestamps=True)
    assert read(path)[0] == [{"x": "9999-12-31T00:00:00"}]


def test_nan_is_empty_and_said(tmp_path):
    rows, warnings = read(save(tmp_path / "t.parquet", [{"x": {"y": [1.5, float("nan")]}}]))
    assert rows == [{"x": {"y": [1.5, None]}}]
    assert "`x.y` holds NaN" in warnings


@pytest.mark.parametrize(
    ("values", "kind", "cause"),
    [
        ([[1.0], [2.0, float("-inf")]], None, "`x` holds infinity"),
        ([None, b"\xff"], None, "`x` holds binary data"),
        ([0, 2**62], pa.timestamp("us"), "outside the years 1 to 9999"),
        ([[], [("a", 1), ("a", 2)]], pa.map_(pa.string(), pa.int8()), "the same key twice"),
        (["1", "{"], pa.json_(), "its type does not allow"),
        (["1", "1e999"], pa.json_(), "its type does not allow"),
    ],
)
def test_what_json_cannot_hold_is_refused_with_its_row(tmp_path, values, kind, cause):
    said = refusal(save(tmp_path / "t.parquet", {"x": pa.array(values, kind)}), "x")
    assert cause in said
    assert "t.parquet, line 2: " in said


def test_a_row_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 1000)
    assert "line 2: this record is over" in refusal(
        save(tmp_path / "t.parquet", {"x": ["", "a" * 1000]})
    )


def test_images_are_left_out_with_a_warning_and_never_from_an_input(project):
    save(project.root / "t.parquet", IMAGES)
    for flags in ("--input image", "--input image.bytes", "--input image --id image.path"):
        assert "`image.bytes` holds binary data" in project.refused(f"{MAKE} t.parquet {flags}")
    made = project.evh(f"{MAKE} t.parquet --input q")
    assert "`image` holds binary data, and is left out" in made.stderr
    project.evh("dataset-create --dataset-id e --table t.parquet --input q --id image.path")
    assert project.inputs("e") == {"a.png": "What?"}


def test_the_indexes_and_periods_of_pandas(tmp_path):
    index = {"kind": "range", "name": "id", "start": 10, "stop": 14, "step": 2}
    notes = {"pandas": {"index_columns": [index]}}
    path = save(tmp_path / "t.parquet", {"q": ["a", "b"]}, notes)
    assert read(path)[0] == [{"id": 10, "q": "a"}, {"id": 12, "q": "b"}]
    assert read(save(path, {"q": ["b"]}, notes))[0] == [{"q": "b"}]
    month = pa.field("month", pa.int64(), metadata={"ARROW:extension:name": "pandas.period"})
    schema = pa.schema([("q", pa.string()), month, ("__index_level_0__", pa.int64())])
    rows, warnings = read(save(path, pa.table([["a"], [648], [7]], schema=schema)))
    assert rows == [{"q": "a"}]
    assert "`month` holds periods" in warnings
    assert "`__index_level_0__` is an index" in warnings


@pytest.mark.parametrize(
    ("column", "labels", "warning"),
    [
        ("answer", [[2], [0]], "use the column `answer.name`"),
        ("answer.name", [["C"], ["A"]], "-1, which stands for no class"),
        ("tags.name", [["A", "B"]] * 3, ""),
    ],
)
def test_classes_give_their_numbers_or_their_names(project, column, labels, warning):
    rows = [{"id": n, "q": "Which?", "answer": a, "tags": [0, 1]} for n, a in enumerate([2, 0, -1])]
    features = {"answer": CLASSES, "tags": {"feature": CLASSES, "_type": "List"}}
    save(project.root / "t.parquet", rows, {"huggingface": {"info": {"features": features}}})
    assert warning in project.evh(f"{MAKE} t.parquet --input q --label {column}").stderr
    assert list(project.labels("d").values()) == labels
    assert column.partition(".")[0] not in project.dataset("d").fields


def test_the_same_rows_make_the_same_dataset_as_from_json_lines(project):
    save(project.root / "t.parquet", SQUAD)
    project.write_jsonl("t.jsonl", SQUAD)
    flags = "--input question --input context --label answers.text --group-by meta.source.doc"
    project.evh(f"{MAKE} t.parquet {flags}")
    project.evh(f"dataset-create --dataset-id j --table t.jsonl {flags}")
    made, twin = project.dataset("d"), project.dataset("j")
    assert (made.sha256, made.entries_sha256) == (twin.sha256, twin.entries_sha256)
    assert project.labels("d")["q1"] == ["Norway", "in Norway"]
    assert project.items("d")["q1"].fields == {
        "answers": {"answer_start": [12, 12, 9]},
        "meta": {"hard": None},
        "meta.source.doc": "d1",
    }


def test_results_items_and_labels_are_read_from_parquet(project):
    talk = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    results = [{"item": n, "info": {"ok": ok}, "traj": talk} for n, ok in enumerate([1.0, 0.0])]
    save(project.root / "r.parquet", results)
    save(project.root / "i.parquet", [{"item": n, "input": "Hi", "tier": n} for n in range(2)])
    save(project.root / "l.parquet", [{"item": 1, "label": ["x", "y"]}, {"item": 0, "label": None}])
    columns = "--score ok --column ok=info.ok --column transcript=traj"
    project.evh(f"import-run r.parquet --dataset-id d --as a --items i.parquet {columns}")
    project.evh("label-import l.parquet --dataset-id d --set s --by me")
    project.goal(measures={"ok": {"type": "imported"}})
    assert project.standings()["a"]["metrics"]["ok"]["estimate"] == 0.5
    assert project.outputs()["0"]["output"] == "Hello"
    assert project.items("d")["1"].fields == {"tier": 1}
    assert project.labels("d", "s") == {"1": ["x", "y"]}


@pytest.mark.parametrize("named", ["res", "res/*/*.parquet"])
def test_results_are_imported_from_shards(project, named):
    for n in range(2):
        save(project.root / f"res/part={n}/r.parquet", [{"item": f"i{n}", "score": n}])
    project.evh(f"import-run {named} --dataset-id d --as a")
    (run,) = list_runs(project.project)
    assert (run.n_items, list(run.imported.files)) == (2, ["part=0/r.parquet", "part=1/r.parquet"])


@pytest.mark.parametrize("importer", ["jsonl", "tsv"])
def test_a_capture_reads_parquet(project, importer):
    rows = [
        {"id": n, "span": {"input.value": f"q{n}"}, "created_at": 1706693400123456789 + n * 10**17}
        for n in range(2)
    ]
    schema = pa.Table.from_pylist(rows).schema.set(2, pa.field("created_at", pa.timestamp("ns")))
    save(project.root / "t.parquet", pa.Table.from_pylist(rows, schema))
    query = json.dumps({"path": "*.parquet", "body": "span.input.value", "until": "2025-01-01"})
    project.evh(f"capture --importer {importer} --capture c --query", query)
    project.evh("dataset-from-capture c --dataset-id d")
    assert project.inputs("d") == {"0": "q0"}
    assert project.items("d")["0"].origin["created_at"].startswith("2024-01-31T09:30:00")


@pytest.mark.parametrize(
    "command",
    [
        ["import-run", "--dataset-id", "e", "--as", "a", "FILE"],
        ["label-import", "--dataset-id", "d", "--set", "s", "--by", "me", "FILE"],
        ["capture", "--importer", "jsonl", "--capture", "c", "--query", '{"path": "FILE"}'],
    ],
)
@pytest.mark.parametrize("file", ["r-00000-of-00002.parquet", "r-*.parquet"])
def test_every_command_says_when_a_shard_is_missing(project, command, file):
    project.echo_items(2)
    for n in range(2):
        row = {"item": f"i{n}", "score": n, "label": "x", "id": n, "body": "text"}
        save(project.root / f"r-0000{n}-of-00002.parquet", [row])
    said = project.evh(command[0], *(one.replace("FILE", file) for one in command[1:])).stderr
    assert ("only 1 of the table's 2 shards" in said) == ("*" not in file)


def test_a_run_says_how_to_pass_over_the_keys_that_parquet_adds_to_a_label(project):
    labels = {"q0": {"a": 1}, "q1": {"b": "x"}, "q2": {"a": 2}}
    save(project.root / "t.parquet", [{"q": q, "label": label} for q, label in labels.items()])
    project.evh(f"{MAKE} t.parquet --input q --label label")
    project.arm("a", f"def answer(text): return {labels | {'q2': {}}}[text]")
    project.goal()
    assert "would pass with `normalize: true`" in project.evh("run --goal g").stderr
    project.goal(measures={"ok": {"type": "exact_match", "normalize": True}})
    assert project.json("run --goal g")["arms"][0]["metrics"]["ok"]["estimate"] == 2 / 3


def test_shards_that_a_shell_named_one_by_one_are_a_whole_table(project):
    files = [f"r-0000{n}-of-00002.parquet" for n in range(2)]
    for n, file in enumerate(files):
        save(project.root / file, [{"item": f"i{n}", "score": n}])
    assert "shards" not in project.evh("import-run --dataset-id d --as a", *files).stderr


def test_shards_are_one_table_and_a_missing_one_is_said(project):
    for n in range(2):
        save(project.root / f"shards/test-0000{n}-of-00002.parquet", SQUAD[2 * n : 2 * n + 2])
    for name, table in {"pattern": "shards/test-*.parquet", "folder": "shards"}.items():
        made = project.evh(f"dataset-create --dataset-id {name} --table {table} --input question")
        assert (list(project.items(name)), made.stderr) == (["q0", "q1", "q2", "q3"], "")
    one = project.evh(f"{MAKE} shards/test-00001-of-00002.parquet --input question")
    assert "only 1 of the table's 2 shards" in one.stderr
    save(project.root / "shards/train-00000-of-00001.parquet", [{"question": "Who?"}])
    assert "several tables" in project.refused(f"{MAKE} shards --input question")
    assert "other columns than the first" in project.refused(
        f"{MAKE} shards/*.parquet --input question"
    )


def test_the_folders_of_partitions_are_columns(tmp_path):
    rows = [{"q": "a", "lang": "en/us"}, {"q": "b", "lang": None}]
    pq.write_to_dataset(pa.Table.from_pylist(rows), tmp_path / "t", partition_cols=["lang"])
    assert sorted(read(tmp_path / "t")[0], key=lambda row: row["q"]) == rows
    (tmp_path / "t/_delta_log").mkdir()
    assert "Delta table" in refusal(tmp_path / "t")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-20], "not a whole Parquet file"),
        (lambda data: data.replace(b"Where 2", b"Where 7", 1), "not a whole Parquet file"),
        (lambda _: b"", "not a whole Parquet file"),
        (lambda _: b"id,question\n1,Why?\n", "not a whole Parquet file"),
        (lambda _: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
    ],
)
def test_a_damaged_file_is_refused(project, damage, cause):
    path = save(project.root / "t.parquet", SQUAD, compression="none", write_page_checksum=True)
    path.write_bytes(damage(path.read_bytes()))
    assert cause in project.refused(f"{MAKE} t.parquet --input question")


def test_damage_to_any_byte_gives_rows_or_a_refusal_and_never_a_crash(tmp_path):
    path = save(tmp_path / "t.parquet", [{"q": "Why?", "a": {"text": ["So"]}}], store_schema=False)
    data, n_refused = path.read_bytes(), 0
    for at in range(len(data)):
        path.write_bytes(data[:at] + bytes([data[at] ^ 2]) + data[at + 1 :])
        try:
            read(path)
        except EvhError:
            n_refused += 1
    assert n_refused > 50


def test_a_file_with_no_rows_or_two_columns_of_one_name_is_refused(tmp_path):
    path = tmp_path / "t.parquet"
    assert "no such file" in refusal(path)
    assert "has no rows" in refusal(save(path, {"x": pa.array([], pa.string())}))
    assert "the same name" in refusal(save(path, pa.table([[1], [2]], names=["x", "x"])))


def test_pyarrow_is_needed_only_to_read_parquet(project):
    save(project.root / "t.parquet", SQUAD)
    project.write_jsonl("t.jsonl", SQUAD)
    code = "import sys; sys.modules['pyarrow'] = None; from evaluation_harness.cli import main"

    def run(table):
        command = [sys.executable, "-c", code + "; main.main()"]
        command += f"{MAKE} {table} --input question".split()
        return subprocess.run(command, cwd=project.root, capture_output=True, text=True)

    refused = run("t.parquet")
    assert (refused.returncode, "pip install pyarrow" in refused.stderr) == (2, True)
    assert run("t.jsonl").returncode == 0
