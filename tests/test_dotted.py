import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation_harness.dotted import at_path, leaves, locate, without
from evaluation_harness.store.arms import ARMS, ArmChat
from evaluation_harness.store.prompts import Prompts

SPAN = {
    "attributes": {
        "gen_ai.request.model": "small",
        "gen_ai": {"system": "acme"},
        "llm.messages": [{"message.role": "user", "tool.calls": [{"id": None}]}],
        "llm.output.0.text": "flat",
    },
    "$ref": {"to": "there"},
}
BOTH = {"a.b": "whole", "a": {"b": "nested", "c.d": "dotted", "c": {"d": "deep"}}}


@pytest.mark.parametrize(
    ("value", "path", "found"),
    [
        (SPAN, "attributes.gen_ai.request.model", "small"),
        (SPAN, "$.attributes.gen_ai.request.model", "small"),
        (SPAN, "attributes.gen_ai.system", "acme"),
        (SPAN, "attributes.llm.messages[0].message.role", "user"),
        (SPAN, "attributes.llm.messages.0.tool.calls.0.id", None),
        (SPAN, "attributes.llm.output.0.text", "flat"),
        (SPAN, "attributes['llm.messages'][0][\"message.role\"]", "user"),
        (SPAN, "$ref.to", "there"),
        ([SPAN], "[0].attributes.gen_ai.request.model", "small"),
        ({"m": [1, 2, {"x": 3}]}, "m[-1].x", 3),
        ({"m": [1, 2, 3]}, "m[:-1]", [1, 2]),
        ([1, 2, 3], "[1:]", [2, 3]),
        (BOTH, "a.b", "whole"),
        (BOTH, '["a"]["b"]', "nested"),
        (BOTH, "a.c.d", "deep"),
        (BOTH, 'a["c.d"]', "dotted"),
    ],
)
def test_a_path_reaches_keys_that_hold_dots(value, path, found):
    assert at_path(value, path) == found == locate(value, path)[1]


@pytest.mark.parametrize(
    "path",
    [
        *("", "$", ".", "attributes.", "attributes..gen_ai", "attributes.gen_ai.request"),
        *("attributes.llm.messages.1", 'attributes["gen_ai.system"]', 'attributes["gen_ai"'),
        *("attributes.gen_ai.request.model.0", "attributes.llm.messages[-2]", "attributes[:1]"),
    ],
)
def test_a_path_to_nothing_is_a_lookup_error(path):
    with pytest.raises(LookupError):
        at_path(SPAN, path)


KEYS = st.lists(st.sampled_from("ab0"), min_size=1, max_size=3).map(".".join)
NESTS = st.recursive(st.integers(), lambda inner: st.dictionaries(KEYS, inner, min_size=1))


@given(st.dictionaries(KEYS, NESTS))
def test_every_leaf_is_reached_by_its_path_and_brackets_spell_the_way_taken(value):
    for path in leaves(value):
        keys, found = locate(value, path)
        assert ".".join(keys) == path
        assert found == at_path(value, path) == at_path(value, "".join(f'["{k}"]' for k in keys))


def test_taking_a_part_out_leaves_no_empty_object_and_no_broken_list():
    value = {"a": {"b.c": 1}, "d": [{"e": 2}]}
    assert without(value, ("a", "b.c")) == {"d": [{"e": 2}]}
    assert without(value, ("d", 0, "e")) == value


def test_placeholders_reach_keys_that_hold_dots():
    prompt = '{attributes.gen_ai.request.model} {a["c.d"]} {input.value}'
    prompts = Prompts(ArmChat(base_url="u", model="m", prompt=prompt))
    sent = prompts.messages(SPAN | BOTH | {"input.value": "asked"})
    assert sent == [{"role": "user", "content": "small dotted asked"}]


def test_a_capture_and_its_selection_reach_keys_that_hold_dots(project):
    spans = [
        {"id": name, "span": {"input.value": f"q{name}", "tags": {"gen_ai.model": model}}}
        for name, model in (("1", "small"), ("2", "large"))
    ]
    project.write_jsonl("spans.jsonl", spans)
    query = {"path": "spans.jsonl", "body": "span.input.value", "fields": ["span.tags"]}
    project.evh("capture --importer jsonl --capture c --query", json.dumps(query))
    project.evh("dataset-from-capture c --dataset-id d --where span.tags.gen_ai.model:large")
    assert project.inputs("d") == {"2": "q2"}
    assert list(project.dataset("d").fields) == ["span.tags"]


def test_a_role_is_read_from_a_key_that_holds_dots_and_leaves_the_fields(project):
    row = {"item": "a", "span": {"eval.result": {"is.right": 1}, "user.tier": "free"}}
    project.write_jsonl("r.jsonl", [row])
    project.evh("import-run r.jsonl --dataset-id d --as x --column score=span.eval.result.is.right")
    assert project.items("d")["a"].fields == {"span": {"user.tier": "free"}}


@pytest.mark.parametrize(
    ("base", "axis", "params"),
    [
        ({"search.k": 1}, "params.search.k", {"search.k": 5}),
        ({}, 'params["search.k"]', {"search.k": 5}),
        ({}, "params.search.k", {"search": {"k": 5}}),
        ({"search.k": 1, "search": {}}, "params.search.k", {"search.k": 1, "search": {"k": 5}}),
    ],
)
def test_a_matrix_sets_a_key_that_holds_dots(project, base, axis, params):
    arm = {"system": {"callable": "a.py:f"}, "params": base, "matrix": {axis: [5]}}
    project.write("data/arms/m.yaml", arm)
    assert ARMS.read(project.project, "m.5").params == params
    assert ARMS.matrix_of(project.project, "m.5").axes[0].outline == "params.…"


def test_brackets_do_not_let_a_secret_into_the_name_of_an_arm(project):
    arm = {"system": {"callable": "a.py:f"}, "matrix": {'params["acme.api_key"]': ["k1"]}}
    project.write("data/arms/m.yaml", arm)
    assert "may be secrets" in project.evh("validate", code=None).stdout
