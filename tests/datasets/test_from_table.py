import csv
import hashlib
import json
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation_harness.datasets.items import Item, with_content_ids
from evaluation_harness.store.datasets import dataset_exists, dataset_file, list_datasets
from evaluation_harness.store.labels import find_gold
from support.data_project import DataProject

CREATE = "dataset-create --dataset-id d --table t.csv --input text"
CLEAN = b'id,text,label,channel\n1,"hello, you",hi,web\n2,bye,leave,app\n'


def test_a_table_becomes_items_fields_a_label_set_and_gold(project):
    project.write("t.csv", CLEAN)
    said = project.evh(CREATE, "--label", "label", "--tag", "source=desk").stdout
    assert project.inputs("d") == {"1": "hello, you", "2": "bye"}
    assert project.items("d")["1"].fields == {"channel": "web"}
    assert project.labels("d") == project.labels("d", "table") == {"1": ["hi"], "2": ["leave"]}
    assert project.dataset("d").tags == {"source": "desk"}
    assert "gold/d labels 2" in said


def test_banking77(project, shared_data):
    table = shared_data / "banking77" / "test.csv"
    project.evh("dataset-create --dataset-id b77 --input text --label category --table", table)
    with table.open(newline="", encoding="utf-8") as file:
        rows = [(row["text"], [row["category"]]) for row in csv.DictReader(file)]
    labels = project.labels("b77")
    assert [(text, labels[item]) for item, text in project.inputs("b77").items()] == rows
    assert len(rows) == 3080


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n"),
        b"id;text;label;channel\n1;hello, you;hi;web\n2;bye;leave;app\n",
        b'Tickets\n\n ID ,Text,LABEL,channel\n1 ,"hello, you", hi,web\n,,,\n\n2,bye,leave,app\n',
    ],
)
def test_a_table_as_people_save_it_gives_the_same_dataset(project, saved):
    project.write("t.csv", CLEAN)
    project.evh(CREATE, "--label", "label")
    before = project.files()
    project.write("t.csv", saved)
    assert "Nothing to do" in project.evh(CREATE, "--label", "label").stdout
    assert project.files() == before


def test_cells_stay_text(project):
    project.write("t.csv", "id,text,label\n007,a,None\n7,b,NA\n1e3,c,true\n")
    project.evh(CREATE, "--label", "label")
    assert project.labels("d") == {"007": ["None"], "7": ["NA"], "1e3": ["true"]}


def test_json_lines_keep_their_values(project):
    rows = [
        {"id": 1, "text": {"q": "x\u2028y"}, "label": ["a", "b"], "tags": ["a | b", 'say "hi"']},
        {"id": 2, "text": 0, "label": None},
    ]
    project.write_jsonl("t.jsonl", rows)
    project.evh("dataset-create --dataset-id d --table t.jsonl --input text --label label")
    assert project.inputs("d") == {"1": {"q": "x\u2028y"}, "2": 0}
    assert project.items("d")["1"].fields == {"tags": rows[0]["tags"]}
    assert project.labels("d") == {"1": ["a", "b"]}


def test_several_input_columns_make_an_object(project):
    project.write("t.csv", CLEAN)
    project.evh(CREATE, "--input", "channel")
    assert project.inputs("d")["2"] == {"text": "bye", "channel": "app"}


def test_an_empty_id_flag_makes_the_id_column_a_field(project):
    project.write("t.csv", "id,text\n1,apple\n1,pear\n")
    project.evh(CREATE, "--id", "")
    assert [item.fields for item in project.items("d").values()] == [{"id": "1"}] * 2


def test_golden_ids_and_identity(project):
    project.create(
        "d", [{"text": "apple", "n": "2"}, {"text": "Zürich", "n": ""}, {"text": "apple"}]
    )
    apple = hashlib.sha256(b'"apple"').hexdigest()[:16]
    assert list(project.items("d")) == [f"i-{apple}-2", "i-b8d7e68c275b0b0b", f"i-{apple}"]
    assert project.dataset("d").sha256 == (
        "sha256:66ae2ec4e10fbc4480f1c56577f3a113399ef6b410071639e46ee3eefad24f0b"
    )


@given(st.lists(st.tuples(*[st.sampled_from("abc")] * 3), min_size=1), st.randoms())
def test_an_id_never_comes_from_position(rows, random):
    def named(rows):
        items = with_content_ids([Item("", t, {"f": f}, labels=[la]) for t, f, la in rows])
        return {item.id: (item.input, item.fields, item.labels) for item in items}

    assert named(rows) == named(random.sample(rows, len(rows)))
    assert len(named(rows)) == len(rows)


@pytest.mark.parametrize(
    ("content", "flags", "words"),
    [
        ("id,text\na,x\nb,y\na,z\n", "", ["t.csv, line 4", "duplicate id", "line 2"]),
        ("id,txt\na,x\n", "", ["t.csv, line 1", "`text`", "txt"]),
        ("id,text\na,x\n", "--label verdict", ["t.csv, line 1", "verdict"]),
        ("id,text\na,x\n", "--id key", ["t.csv, line 1", "key"]),
        ("", "", ["t.csv", "empty"]),
        ("id,text\n", "", ["t.csv", "no rows"]),
        ("id,text\na,x\nb, \n", "", ["t.csv, line 3", "blank"]),
        (f"id,text\n{'a' * 201},x\n", "", ["t.csv, line 2", "200"]),
        ("text,label\nx,\n", "--label label", ["t.csv", "no label"]),
        ("text,label\nx,y\n", "--label Text", ["--input", "--label"]),
        ("text,channel\nx,y\n", "--group-by chanel", ["Did you mean `channel`"]),
        ("text\nx\n", "--from nothing", ["no dataset `nothing`"]),
        ("text\nx\n", "--tag oops", ["KEY=VALUE"]),
        ("text\nx\n", "--source-dir .", ["exactly one"]),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(project, content, flags, words):
    project.write("t.csv", content)
    message = project.refused(f"{CREATE} {flags}")
    assert [word for word in words if word not in message] == []


def test_a_path_is_no_name_for_a_dataset(project):
    assert "cannot name" in project.refused(CREATE.replace("-id d", "-id ../x"))


def test_a_public_error_quotes_no_id(project):
    project.write("t.csv", "id,text\nsecret,x\nsecret,y\n")
    assert "secret" in project.refused(CREATE)
    assert "secret" not in project.refused(CREATE, env={"EVH_PUBLIC": "1"})


@pytest.mark.parametrize("changed", [CLEAN.replace(b"bye", b"ciao"), CLEAN.replace(b"hi", b"yo")])
def test_a_dataset_never_changes(project, changed):
    project.write("t.csv", CLEAN)
    project.evh(CREATE, "--label", "label")
    project.write("t.csv", changed)
    assert "already exists" in project.refused(CREATE, "--label", "label")


def test_an_id_cannot_be_made_again_with_its_old_gold_in_force(project):
    for label in ["first", "second", "first"]:
        project.create("d", [{"id": "a", "text": "x", "label": label}])
        assert project.labels("d") == {"a": [label]}
        dataset_file(project.project, "d").unlink()


# Dies, with no clean-up, at the given rename.
KILLED = """
import os, sys
from evaluation_harness.cli.main import main
left = int(sys.argv.pop(1))
def die(event, _):
    global left
    if event == "os.rename" and (left := left - 1) < 0:
        os._exit(9)
sys.addaudithook(die)
main()
"""


def test_killed_at_any_write_it_leaves_no_dataset_and_a_repeat_completes(project, tmp_path):
    project.write("t.csv", CLEAN)
    command = f"{CREATE} --label label"
    killed = []
    for renames in range(20):
        copy = DataProject(shutil.copytree(project.root, tmp_path / str(renames)))
        arguments = [sys.executable, "-B", "-c", KILLED, str(renames), *command.split()]
        if subprocess.run(arguments, cwd=copy.root, capture_output=True).returncode != 9:
            break
        assert not dataset_exists(copy.project, "d")
        killed.append(copy)
    assert len(killed) == 5
    for again in killed:
        again.evh(command)
        assert again.files() == copy.files()
        assert find_gold(again.project, again.dataset("d")).revision == 1


names = st.text("aA:.", min_size=1, max_size=3).map("d{}".format)


@given(st.sets(names, min_size=2, max_size=3), st.sets(st.text("aA:/'=é", min_size=1), min_size=1))
def test_ids_that_differ_by_case_or_hold_a_colon_stay_distinct(tmp_path_factory, datasets, ids):
    project = DataProject.create_in(tmp_path_factory.mktemp("ids"))
    for name in datasets:
        project.create(name, [{"id": item, "text": name, "label": f"l{item}"} for item in ids])
    assert {one.dataset for one in list_datasets(project.project)} == datasets
    for name in datasets:
        assert project.inputs(name) == dict.fromkeys(ids, name)
        assert project.labels(name) == {item: [f"l{item}"] for item in ids}
    paths = list(project.files())
    assert len({path.lower() for path in paths}) == len(paths)
    assert ":" not in "".join(paths)


NESTED = [{"id": "a", "qa": {"ask.text": "Why?", "answer": "So", "topic": "t"}}]


@pytest.mark.parametrize("file", ["t.jsonl", "t.csv"])
def test_a_column_may_be_a_dotted_path(project, file):
    project.write_jsonl("t.jsonl", NESTED)
    project.write_csv("t.csv", [{"id": "a", "QA": json.dumps(NESTED[0]["qa"])}])
    project.evh(
        f"dataset-create --dataset-id d --table {file} --input qa.ask.text --label qa.answer"
    )
    assert (project.inputs("d"), project.labels("d")) == ({"a": "Why?"}, {"a": ["So"]})
    assert project.items("d")["a"].fields == {"qa": {"topic": "t"}}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--input qa --label qa.answer", "hand each arm the answer"),
        ("--input qa.answer --label qa['answer']", "hand each arm the answer"),
        ("--input qa.ask.txet", "Did you mean `qa.ask.text`?"),
        ("--input qa.topic --id qa.key", "no row has a column or a nested value named `qa.key`"),
        ("--input aq.topic", "there is no column named `aq.topic`"),
    ],
)
def test_a_wrong_dotted_path_is_refused(project, flags, cause):
    project.write_jsonl("t.jsonl", NESTED)
    assert cause in project.refused(f"dataset-create --dataset-id d --table t.jsonl {flags}")


def test_a_whole_conversation_becomes_a_question_and_its_answer(project):
    talk = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    project.write_jsonl("t.jsonl", [{"id": "a", "messages": talk}])
    make = "dataset-create --dataset-id d --table t.jsonl --label messages[-1].content --input"
    assert "hand each arm the answer" in project.refused(f"{make} messages[0:]")
    project.evh(f"{make} messages[:-1]")
    assert (project.inputs("d"), project.labels("d")) == ({"a": talk[:1]}, {"a": ["Hello"]})
    assert project.items("d")["a"].fields == {}
