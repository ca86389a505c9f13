"""Hiding follows a record wherever it is read again, and leaves unrelated records alone."""

import json
import shutil

import pytest

from support.data_project import DataProject
from support.servers import completion
from support.workspace import REPOSITORY

PUBLIC = {"EVH_PUBLIC": "1"}
EGRESS = ["raw_inputs", "raw_outputs", "system_config", "artifacts"]
WORDS = ["amber", "basalt", "cobalt", "damson", "ebony", "fennel"]
TICKETS = [
    {
        "id": n,
        "text": f"zq {word}",
        "subject": f"zq re {word}",
        "channel": ["web", "app"][n % 2],
        "ts": f"2024-01-0{n}T09:00:00Z",
    }
    for n, word in enumerate(WORDS, 1)
]
OTHERS = [one | {"text": f"open {one['id']}", "subject": f"re open {one['id']}"} for one in TICKETS]


@pytest.fixture
def project(tmp_path):
    return DataProject.create_in(tmp_path / "p", egress=EGRESS)


def published(project):
    project.evh("catalog")
    project.evh("copy-data --out copy")
    return b"".join((project.files("site") | project.files("copy")).values()).lower()


def shown_ids(project, name):
    items = project.json(f"dataset-items --dataset-id {name}", env=PUBLIC)
    return [one["item"] for one in items if "item" in one]


def from_capture(project, name, query, flags="", importer="jsonl", hide=""):
    command = f"capture --importer {importer} --capture {name} {flags} --query"
    project.evh(command, json.dumps({"created_at": "ts", **query}))
    project.evh(f"dataset-from-capture {name} --dataset-id {name} {hide}")


def from_table(project, name, rows, flags):
    project.write_csv("table.csv", rows)
    project.evh(f"dataset-create --dataset-id {name} --table table.csv {flags}")


def without_ids(rows):
    return [{key: cell for key, cell in row.items() if key != "id"} for row in rows]


@pytest.fixture
def captured(project):
    project.write_jsonl("export/zqfile.jsonl", TICKETS)
    query = {"path": "export/zqfile.jsonl", "body": "text"}
    from_capture(project, "first", query, hide="--hide-text")
    return project


@pytest.mark.parametrize(
    ("query", "flags"),
    [
        ({"body": ["text", "channel"]}, ""),
        ({}, ""),
        ({"since": "2024-01-03"}, ""),
        ({}, "--sample-rate 0.7 --seed 1"),
        ({"path": "./export/../export/zqfile.jsonl"}, ""),
        ({"path": ["export/*.jsonl"]}, ""),
        ({"path": "**/zqf*.jsonl"}, ""),
        ({"path": "zqcopy.jsonl"}, ""),
        ({"path": "zqcopy.jsonl", "body": ["subject", "text"]}, ""),
        ({"path": "zqcopy.jsonl", "fields": ["text"]}, ""),
    ],
)
def test_a_source_that_is_captured_again_stays_hidden(captured, query, flags):
    captured.write_jsonl("zqcopy.jsonl", TICKETS)
    query = {"path": "export/zqfile.jsonl", "body": "subject", **query}
    from_capture(captured, "again", query, flags)
    assert shown_ids(captured, "again") == []
    assert b"zq" not in published(captured)


def test_an_export_under_a_new_name_hides_its_edited_records_and_shows_its_new_ones(captured):
    rows = [TICKETS[0] | {"text": "zq edited"}, *TICKETS[1:], OTHERS[0] | {"id": 7}]
    captured.write_csv("later.csv", rows)
    from_capture(captured, "later", {"path": "later.csv", "body": "text"}, importer="csv")
    captured.evh("dataset-split later --test 0.5 --seed 1")
    for names in (["later"], ["later_test", "later_validation"]):
        assert [item for name in names for item in shown_ids(captured, name)] == ["7"]


def test_sources_that_only_share_ids_times_and_categories_are_not_hidden(captured):
    captured.write_jsonl("export/other.jsonl", OTHERS)
    from_capture(captured, "other", {"path": "export/other.jsonl", "body": ["text", "channel"]})
    from_table(captured, "table", OTHERS, "--input subject")
    assert shown_ids(captured, "other") == shown_ids(captured, "table") == list("123456")
    assert b"export/other.jsonl" in published(captured)


@pytest.mark.parametrize(("table", "n_shown"), [("tickets", 0), ("reviews", 3)])
def test_a_projects_own_importer_names_its_source_by_the_query(project, table, n_shown):
    code = """
        class Importer:
            def __init__(self, options): pass
            def records(self, query):
                return [{"id": n, "body": f"{query['body']} {n}"} for n in "123"]
    """
    project.write("data/importers/db.py", code)
    from_capture(project, "first", {"table": "tickets", "body": "a"}, "", "db", "--hide-text")
    from_capture(project, "again", {"body": "b", "table": table}, "", "data/importers/db.py")
    assert len(shown_ids(project, "again")) == n_shown


@pytest.mark.parametrize("ids", [list, without_ids])
@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("text", "text channel"),
        ("text channel", "text"),
        ("text channel", "text channel subject"),
        ("text", "subject"),
    ],
)
def test_a_table_that_is_read_with_other_columns_stays_hidden(project, ids, first, again):
    first, again = (" ".join(f"--input {c}" for c in one.split()) for one in (first, again))
    from_table(project, "first", ids(TICKETS), f"{first} --hide-text")
    from_table(project, "again", ids([*TICKETS, OTHERS[0] | {"id": 7}]), again)
    assert len(shown_ids(project, "again")) == 1
    assert b"zq" not in published(project)


@pytest.mark.parametrize("first", ["--input text", "--input text --input subject"])
def test_one_more_column_is_noticed_where_the_hidden_inputs_are_kept_out_of_git(project, first):
    from_table(project, "first", without_ids(TICKETS), f"{first} --hide-text")
    from_table(project, "again", without_ids(TICKETS), f"{first} --input channel")
    shutil.rmtree(project.root / "data/sources/first")
    assert b"zq" not in published(project)
    assert "evh dataset-materialize --dataset-id first" in project.evh("catalog").stdout


def letters(address):
    text = (
        "Dear support, I am zq {}. Since last spring I have been unable to pay the loan, and my "
        "doctor has signed me off work. Please pause my payments for some months. Reach me at {}"
    )
    return [
        {"id": f"ticket-{n}", "text": text.format(word, address.format(word))}
        for n, word in enumerate(WORDS, 1000)
    ]


@pytest.mark.parametrize(
    ("first", "again"),
    [("[EMAIL]", "{}@x.org"), ("{}@x.org", "[EMAIL]"), ("{}1@x.org", "{}2@x.org")],
)
def test_a_masked_table_and_the_raw_one_are_the_same_records(project, first, again):
    project.create("first", letters(first), "--hide-text")
    project.create("again", [*letters(again), {"id": "ticket-7", "text": "open"}])
    assert shown_ids(project, "again") == ["ticket-7"]
    assert b"zq" not in published(project)


def test_a_short_text_with_its_number_masked_is_the_same_record(project):
    text = "My zq{} account number {} was charged twice last week by the shop"
    project.create("first", [{"id": n, "text": text.format(n, 70 + n)} for n in range(4)])
    project.create("again", [{"id": n, "text": text.format(n, "X")} for n in range(4)])
    project.evh("dataset-hide first")
    assert shown_ids(project, "again") == []


def test_one_edited_record_is_found_among_unrelated_ones_with_shared_ids(project):
    for name, rows, address in (("first", TICKETS, "[EMAIL]"), ("again", OTHERS, "a@x.org")):
        project.create(name, [{"id": 1, "text": letters(address)[0]["text"]}, *rows[1:]])
    project.evh("dataset-hide first")
    assert shown_ids(project, "again") == list("23456")


def test_a_long_template_and_shared_ids_are_not_the_same_records(project):
    rows = letters("the desk")
    project.create("first", rows, "--hide-text")
    text = rows[0]["text"]
    project.create("other", [r | {"text": text.replace("amber", f"x{r['id']}")} for r in rows])
    assert len(shown_ids(project, "other")) == 6


def test_an_input_that_is_hidden_at_one_remove_is_hidden_everywhere(captured):
    from_capture(captured, "again", {"path": "export/zqfile.jsonl", "body": "subject"})
    captured.create("subjects", [{"text": one["subject"]} for one in (*TICKETS, OTHERS[0])])
    assert len(shown_ids(captured, "subjects")) == 1
    assert b"zq" not in published(captured)


def test_a_shared_instruction_is_not_a_shared_item(project):
    task = {"task": "Read the message below, and say which of our teams should answer it."}
    flags = "--input task --input text --input channel"
    from_table(project, "first", [one | task for one in TICKETS], f"{flags} --hide-text")
    from_table(project, "other", [one | task for one in OTHERS], flags)
    assert len(shown_ids(project, "other")) == 6


def test_a_prompt_that_holds_a_hidden_question_is_hidden(project):
    question = "Why did Ada Quill pay the zq clinic twice in the month of March?"
    project.create("first", [{"text": question}, {"text": "Why did Ada"}], "--hide-text")
    rows = [{"id": "a", "text": f"Q: {question}\nA:"}, {"id": "b", "text": "Q: Why did Ada go?"}]
    project.create("prompts", rows)
    assert shown_ids(project, "prompts") == ["b"]


@pytest.mark.parametrize(
    ("item", "is_followed"),
    [
        ("7f3a9c1e-5b2d-4e8f-9a6b-0c1d2e3f4a5b", True),
        ("ada.quill@example.org", True),
        ("cust-48213977", True),
        ("ticket-1001", False),
        ("test_007.txt", False),
        ("q1", False),
    ],
)
def test_only_a_distinctive_id_is_followed_by_itself(project, item, is_followed):
    project.create("first", [{"id": item, "text": "one thing"}], "--hide-text")
    project.create("other", [{"id": item, "text": "another"}])
    assert shown_ids(project, "other") == [item] * (not is_followed)


def results(arm, say, scores="101101"):
    return [
        {"system": arm, "item": n, "score": score, **({"output": say(word)} if say else {})}
        for n, (word, score) in enumerate(zip(WORDS, scores, strict=True), 1)
    ]


@pytest.mark.parametrize(
    ("first", "again", "n_shown"),
    [
        (results("a", str.upper), results("a", str.upper), 0),
        (results("a", str.upper), results("renamed", str.upper, "111111")[::-1], 0),
        (results("a", None), [*results("b", None, "000111"), *results("a", None)], 0),
        (results("a", str.upper), results("a", str.title), 6),
        (results("a", None), results("a", None, "101100"), 6),
        (results("a", None, "111111"), results("a", str.upper, "111111"), 6),
    ],
)
def test_results_with_no_inputs_are_known_by_their_answers(project, first, again, n_shown):
    project.write_csv("results.csv", first)
    project.evh("import-run results.csv --dataset-id first --hide-text")
    project.write_csv("results.csv", again)
    project.evh("import-run results.csv --dataset-id again")
    assert len(shown_ids(project, "again")) == n_shown


def test_settings_are_withheld_where_a_dataset_holds_a_hidden_item(project):
    project.create("all", [{"id": w, "text": f"zq {w}", "label": "x"} for w in WORDS])
    project.evh("dataset-split all --test 0.5 --seed 1")
    project.evh("dataset-hide all_test")
    project.arm("a", "def answer(text, shots): return 'x'", params={"shots": "in other words"})
    project.goal("g", "all", {"ok": {"type": "regex", "pattern": "x|paraphrased"}})
    project.evh("run --goal g")
    assert not any(word in published(project) for word in (b"in other words", b"paraphrased"))


@pytest.mark.parametrize(
    ("setting", "is_shown"),
    [
        ("zq amber", False),
        ("For example: Ada Quill owes the zq clinic. Now you.", False),
        ({"Ada Quill owes the zq clinic": "billing"}, False),
        ("Say what the clinic is owed.", True),
    ],
)
def test_settings_that_quote_a_hidden_item_are_withheld_on_any_dataset(project, setting, is_shown):
    hidden = [{"text": "zq amber"}, {"text": "Ada Quill owes the zq clinic"}]
    project.create("first", hidden, "--hide-text")
    project.echo_items(2)
    params = {"shots": [setting], "mark": "the-settings"}
    project.arm("a", "def answer(text, **params): return True", params=params)
    measure = {"type": "python", "function": "systems/a.py:answer", "params": params}
    project.goal(measures={"ok": measure})
    project.evh("run --goal g")
    text = published(project)
    assert (b"the-settings" in text, b"zq" in text) == (is_shown, False)


def test_an_answer_that_echoes_a_hidden_item_is_withheld_and_the_others_are_shown(project):
    project.create("first", [{"text": "Ada Quill owes the zq clinic"}], "--hide-text")
    project.echo_items(2)
    code = """
        from evaluation_harness import Result

        def answer(text):
            near = "Like: ada quill owes the ZQ clinic." if text == "t0" else "nothing near"
            return Result(near, artifacts={"retrieved": [near]})
    """
    project.arm("a", code)
    project.evh("run --goal g")
    assert b"zq" not in published(project)
    items = project.json("inspect --goal g", env=PUBLIC)["items"]
    assert [one["answers"][0]["output"] for one in items] == [
        "(withheld: this quotes a hidden item)",
        "nothing near",
    ]
    assert "ZQ" in project.outputs()["i0"]["output"]


def test_an_arms_variables_are_named_and_their_values_never_shown(project, monkeypatch):
    monkeypatch.setenv("STAGE", "zq-production")
    project.echo_items(2)
    project.arm("a", "def answer(text): return text", system={"env": ["STAGE"]})
    project.evh("run --goal g")
    monkeypatch.setenv("STAGE", "zq-staging")
    text = published(project)
    assert (b"stage" in text, b"zq" in text) == (True, False)


@pytest.mark.parametrize(("egress", "flags"), [(["raw_outputs"], ""), (EGRESS, "--hide-text")])
def test_a_chat_models_reasoning_is_guarded_as_an_artifact(project, serve, egress, flags):
    server = serve(lambda request: completion("<think>zq thoughts</think>t0"))
    project.write("data/project.yaml", {"egress": egress})
    project.echo_items(1, flags)
    project.write("data/arms/a.yaml", {"system": {"chat": {"base_url": server.url, "model": "m"}}})
    project.evh("run --goal g")
    assert project.outputs()["i0"]["artifacts"] == {"reasoning": "zq thoughts"}
    assert b"zq" not in published(project)


def test_a_label_columns_name_is_published_only_where_nothing_is_hidden(project):
    rows = [one | {"zq_diagnosis": "x"} for one in TICKETS]
    from_table(project, "all", rows, "--input text --label zq_diagnosis")
    assert b"column zq_diagnosis" in published(project)
    project.evh("dataset-split all --test 0.5 --seed 1")
    project.evh("dataset-hide all_test")
    project.evh(
        "reference-promote --dataset-id all_test --labels table --tier gold --by me --reason r"
    )
    project.goal("g", "all_test")
    assert b"diagnosis" not in published(project)
    assert "column zq_diagnosis" in project.evh("labels --json").stdout


def test_hiding_holds_in_a_project_that_the_first_release_wrote(tmp_path):
    written = REPOSITORY / "tests/compatibility/first-release/hiding"
    project = DataProject(shutil.copytree(written, tmp_path / "p"))
    text = published(project)
    assert (b"zq" in text, b"open question" in text) == (False, True)
