"""The `tool_calls` measure, and the lists of calls that it reads from every table."""

import json
from itertools import combinations, permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation_harness.labels import from_table, with_table
from evaluation_harness.scoring.case import Case
from evaluation_harness.store.measure_types import read_measure
from evaluation_harness.store.transcripts import to_transcript
from support.label_tables import label_through
from support.servers import completion


def messages(*calls):
    calls = [{"name": one} if isinstance(one, str) else one for one in calls]
    return [{"role": "user", "content": "Hi"}, {"role": "assistant", "tool_calls": calls}]


def graded(made, label, **settings):
    case = Case(expected=(label,), transcript=to_transcript(messages(*made)))
    return read_measure({"type": "tool_calls", **settings}).score(case)


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


ARGUMENTS = st.dictionaries(st.sampled_from("xy"), st.integers(0, 1))
CALLS = st.builds(lambda name, given: call(name, **given), st.sampled_from("ab"), ARGUMENTS)


@settings(max_examples=500)
@given(
    made=st.lists(CALLS, max_size=5),
    label=st.lists(CALLS | st.sampled_from("ab"), max_size=3),
    match=st.sampled_from(["exact", "in_order", "any_order", "unordered"]),
    arguments=st.sampled_from([True, False, "partial"]),
)
def test_it_passes_when_some_choice_of_calls_fits(made, label, match, arguments):
    def fits(wanted, one):
        if isinstance(wanted, str):
            return wanted == one["name"]
        ours, theirs = wanted["arguments"].items(), one["arguments"].items()
        is_alike = {True: ours == theirs, False: True, "partial": ours <= theirs}[arguments]
        return wanted["name"] == one["name"] and is_alike

    choose = combinations if match in ("exact", "in_order") else permutations
    passes = any(all(map(fits, label, chosen)) for chosen in choose(made, len(label)))
    passes &= match.endswith("_order") or len(made) == len(label)
    assert graded(made, label, match=match, arguments=arguments).cell == passes


@pytest.mark.parametrize(
    "label",
    [
        ["f"],
        "f",
        [{"name": "f"}],
        {"name": "f", "args": {"n": 1.0, "s": "é"}},
        [{"name": "f", "kwargs": {"s": "é", "n": 1}}],
        [{"name": "f", "kwargs": {"s": "é", "n": 1, "of_another_tool": None}, "id": None}],
        [
            {
                "id": "1",
                "type": "function",
                "function": {"name": "f", "arguments": '{"n":1,"s":"é"}'},
            }
        ],
        [{"type": "tool_use", "name": "f", "input": {"n": 1, "s": "é"}}],
        [{"tool_name": "f", "tool_input": {"n": 1, "s": "é"}}],
        "[{'name': 'f', 'args': {'n': 1, 's': 'é'}}]",
        [["g"], ["f"]],
        messages(call("f", n=1, s="é")),
    ],
)
def test_a_label_is_read_as_users_write_it(label):
    assert graded([{"name": "f", "arguments": '{ "n": 1, "s": "\\u00e9" }'}], label).cell == 1
    assert graded([call("h", n=1, s="é")], label).cell == 0
    assert graded([call("f", n=2, s="é")], label).cell == ("é" not in str(label))


@pytest.mark.parametrize(
    ("made", "label", "settings", "reason"),
    [
        (["a"], ["a", "a", "b", "b"], {}, "Missing: `a` and `b` × 2."),
        (["a", "b"], ["a"], {}, "Extra: `b`."),
        (["b", "a"], ["a", "b"], {}, "Out of order: `b` (expected call 2) should follow `a`."),
        ([call("a", n=True)], [call("a", n=1)], {}, "`a` has other arguments: `n`."),
        ([call("a", n="1", m=0)], [call("a", n=1)], {}, "`a` has other arguments: `n` and `m`."),
        (
            [call("a", n=[{"d": 1}])],
            [call("a", n=[{"d": 2}])],
            {},
            "`a` has other arguments: `n[0].d`.",
        ),
        (
            [{"name": "a", "arguments": "{oops"}],
            [call("a")],
            {},
            "`a` has other arguments.",
        ),
        (
            [{"name": "a", "arguments": "[]"}],
            [call("a")],
            {},
            "`a` has other arguments.",
        ),
        (["rm"], ["rm"], {"match": "exact", "forbidden": "rm"}, "Forbidden: `rm`."),
    ],
)
def test_a_failure_says_what_departs(made, label, settings, reason):
    grade = graded(made, label, **settings)
    assert (grade.cell, grade.rationale) == (0, reason)


def test_ignored_tools_count_on_neither_side():
    grade = graded(["think", "a"], ["a", "log"], ignore=["think", "log"])
    assert (grade.cell, grade.rationale) == (1, "Made 1 expected call.")


@pytest.mark.parametrize("match", ["IN_ORDER", "in-order", "superset"])
def test_other_tools_spellings_of_match(match):
    assert graded(["a", "x", "b"], ["a", "b"], match=match).cell == 1


LABELS = {"twice": ["a", "a"], "once": ["a"], "none": [], "objects": [call("a"), call("a")]}
AGENT = """
    from evaluation_harness import Result

    def answer(text, n):
        calls = [{"name": "a"}] * n
        return Result(None, transcript=[{"role": "assistant", "tool_calls": calls}])
"""


def bring_in(project, way, labels):
    spell = json.dumps if way.endswith("csv") else list
    label_through(project, way, [(item, spell(own)) for item, own in labels.items()])


def passed(project, n_calls):
    project.arm("agent", AGENT, params={"n": n_calls})
    project.goal(measures={"ok": {"type": "tool_calls"}}, arms=["agent"])
    project.evh("run --goal g")
    scores = {item: answer["scores"]["ok"] for item, answer in project.outputs().items()}
    assert set(scores.values()) <= {0, 1}
    return {item for item, score in scores.items() if score}


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
@pytest.mark.parametrize("command", ["dataset-create", "label-import", "import-run"])
@pytest.mark.parametrize("has_objects", [False, True])
def test_repeats_and_empty_lists_come_in_from_every_table(project, command, suffix, has_objects):
    labels = {item: own for item, own in LABELS.items() if has_objects or item != "objects"}
    bring_in(project, f"{command} {suffix}", labels)
    wanted = [{"none"}, {"once"}, {"twice", "objects"} & labels.keys()]
    assert [passed(project, n) for n in range(3)] == wanted
    shown = {one["item"]: one["label"] for one in project.json("inspect --goal g")["items"]}
    assert shown["twice"] in (["a", "a"], '["a", "a"]')
    project.evh("validate")


def test_rows_of_lists_are_alternatives_and_rows_of_calls_are_one_list(project):
    rows = [("either", ["a"]), ("either", []), ("both", "a"), ("both", "a")]
    label_through(project, "label-import jsonl", rows)
    assert [passed(project, n) for n in range(3)] == [{"either"}, {"either"}, {"both"}]


def test_other_measures_read_such_lists_as_they_did(project):
    bring_in(project, "dataset-create jsonl", {"twice": ["a", "a"], "none": [], "later": ["a"]})
    project.write_jsonl(
        "new.jsonl", [{"item": "later", "label": []}, {"item": "twice", "label": "a"}]
    )
    project.evh("label-import new.jsonl --dataset-id d --set new --by me")
    sets = "--labels new --labels table"
    project.evh(f"reference-promote --dataset-id d {sets} --tier gold --by me --reason r")
    assert project.labels("d") == {"twice": ["a"], "later": ["a"]}
    assert passed(project, 0) == {"none", "later"}
    project.evh("validate")


@pytest.mark.parametrize("command", ["dataset-create", "label-import"])
def test_a_command_that_stored_no_cells_can_be_repeated(project, monkeypatch, command):
    with monkeypatch.context() as released:
        for module in (with_table, from_table):
            released.setattr(module, "with_cells", lambda row, _: row)
        bring_in(project, f"{command} jsonl", {"twice": ["a", "a"]})
    before = project.files()
    bring_in(project, f"{command} jsonl", {"twice": ["a", "a"]})
    assert project.files() == before


def test_an_answer_without_a_readable_transcript_fails_and_is_reported(project):
    project.create("d", [{"id": item, "text": item} for item in ("none", "bad", "clean", "rm")])
    project.arm(
        "a",
        """
        from evaluation_harness import Result

        def answer(text):
            made = [{"role": "assistant", "tool_calls": [{"name": text}]}]
            return Result("ok", transcript={"none": None, "bad": [{"role": "?"}]}.get(text, made))
        """,
    )
    project.goal(measures={"ok": {"type": "tool_calls", "forbidden": ["rm"]}})
    said = project.evh("run --goal g").stderr
    assert "on 1 output of a: the answer has no transcript" in said
    assert "on 1 output of a: the answer's transcript cannot be read" in said
    scores = {item: answer["scores"]["ok"] for item, answer in project.outputs().items()}
    assert scores == {"none": 0, "bad": 0, "clean": 1, "rm": 0}


def test_calls_in_the_conversation_sent_are_not_the_arms(project, serve):
    reply = completion(None)
    reply["choices"][0]["message"]["tool_calls"] = [{"id": "2", "function": call("book")}]
    history = [*messages("search"), {"role": "tool", "content": "Found"}]
    labels = {"own": ["book"], "sent": ["search", "book"]}
    rows = [{"id": item, "text": history, "label": {"calls": own}} for item, own in labels.items()]
    project.write_jsonl("t.jsonl", rows)
    project.evh("dataset-create --dataset-id d --table t.jsonl --input text --label label")
    chat = {"base_url": serve(lambda _: reply).url, "model": "m", "messages": "input"}
    project.write("data/arms/chat.yaml", {"system": {"chat": chat}})
    project.goal(measures={"ok": {"type": "tool_calls", "expected_path": "calls"}})
    project.evh("run --goal g")
    answers = project.outputs()
    assert {k: one["scores"]["ok"] for k, one in answers.items()} == {"own": 1, "sent": 0}
    assert answers["own"]["output"] is None


def test_an_imported_answer_needs_no_output(project):
    rows = [
        {"item": name, "score": 1, "output": None, "transcript": messages(name), "want": ["a"]}
        for name in "ab"
    ]
    project.write_jsonl("t.jsonl", rows)
    project.evh("import-run t.jsonl --dataset-id d --as old --column label=want")
    project.goal(measures={"ok": {"type": "tool_calls"}})
    project.evh("rescore --goal g")
    assert {k: one["scores"]["ok"] for k, one in project.outputs().items()} == {"a": 1, "b": 0}
    assert project.standings()["old"]["metrics"]["ok"]["estimate"] == 0.5


@pytest.mark.parametrize(
    ("label", "cause"),
    [
        ("search, book", "holds a comma"),
        ('[{"args": {}}]', "no tool's name"),
        ('[{"name": "a", "with": {}}]', "no `arguments`"),
        ('["a", ["b"]]', "mix single calls"),
        ("[a, b]", "not JSON"),
    ],
)
def test_a_malformed_label_is_refused_before_any_call(project, label, cause):
    project.create("d", [{"id": "q", "text": "t", "label": label}])
    project.arm("agent", AGENT, params={"n": 1})
    project.goal(measures={"ok": {"type": "tool_calls"}})
    assert cause in project.refused("run --goal g")
    assert project.json("runs") == []


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"match": "subset"}, "any_order"),
        ({"output_path": "calls"}, "reads the transcript"),
        ({"ignore": ["a"], "forbidden": ["a"]}, "both"),
    ],
)
def test_settings_that_cannot_hold_are_refused(project, settings, said):
    project.echo_items(1)
    project.goal(measures={"ok": {"type": "tool_calls", **settings}})
    assert said in project.refused("goals")


@pytest.mark.parametrize(
    "message",
    [
        {"role": "assistant", "content": [{"type": "tool-call", "toolName": "delete"}]},
        {"role": "assistant", "content": "", "toolCalls": [{"name": "delete"}]},
        {"role": "assistant", "content": "", "additional_kwargs": {"tool_calls": [{"id": "1"}]}},
        {"role": "tool", "content": "deleted"},
    ],
)
def test_calls_in_a_form_that_is_not_read_never_pass(message):
    measure = read_measure({"type": "tool_calls", "forbidden": ["delete"]})
    grade = measure.score(Case(transcript=to_transcript([message])))
    assert (grade.cell, "cannot read" in grade.kind) == (0, True)


@pytest.mark.parametrize(
    ("said", "score"),
    [
        ('<tool_call>\n{"name": "delete"}\n</tool_call>', 0),
        ("<tool_call>\n<function=delete>\n</function>\n</tool_call>", 0),
        ('[TOOL_CALLS][{"name": "delete"}]', 0),
        ('<|python_tag|>{"name": "delete"}', 0),
        ('<function_calls><invoke name="delete"></invoke></function_calls>', 0),
        ("<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>delete", 0),
        ("I would use a <tool_call> tag for that.", 1),
        ('<think><tool_call>{"name": "delete"}</tool_call>? No.</think>I cannot.', 1),
    ],
)
def test_a_call_that_the_server_left_as_text_never_passes(said, score):
    measure = read_measure({"type": "tool_calls", "forbidden": ["delete"]})
    taught = {"role": "system", "content": 'Write <tool_call>{"name": …}</tool_call>.'}
    transcript = to_transcript([taught, {"role": "assistant", "content": said}])
    assert measure.score(Case(transcript=transcript)).cell == score
