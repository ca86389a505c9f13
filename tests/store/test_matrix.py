import json

import jsonschema
import pytest
import yaml

from evaluation_harness.errors import EvhError
from evaluation_harness.store.arms import ARMS
from evaluation_harness.store.fingerprints import FileHashes
from evaluation_harness.store.system_versions import ArmToday
from support.servers import completion, prompt_of
from support.workspace import REPOSITORY

ROUTE = """\
system:
  chat: {base_url: "http://localhost/v1", prompt_file: prompts/short.txt}
matrix:
  model:
    small: {system.chat.model: acme-small, system.chat.price_per_mtok: {input: 0.1, output: 0.4}}
    large: {system.chat.model: acme-large, system.chat.price_per_mtok: {input: 2, output: 8}}
  prompt:
    short: {}
    steps: {system.chat.prompt_file: prompts/steps.txt}
  params.temperature: [0, 0.70]
"""
BASE = "system:\n  chat: {base_url: u, model: m}\nparams: {style: plain}\nmatrix:\n"


@pytest.fixture
def route(project):
    project.write("prompts/short.txt", "Short: {input}")
    project.write("prompts/steps.txt", "Steps: {input}")
    project.write("data/arms/route.yaml", ROUTE)
    return project


def fault_of(project):
    with pytest.raises(EvhError) as caught:
        [ARMS.read(project.project, name) for name in ARMS.names(project.project)]
    return str(caught.value)


def test_arms_are_named_by_their_values_as_typed_in_the_order_of_the_axes(route):
    project = route.project
    names = ARMS.names(project)
    assert (len(names), names[0], names[-1]) == (8, "route.small.short.0", "route.large.steps.0.70")
    assert ARMS.made_by(project, "route") == names
    assert ARMS.matrix_of(project, names[-1]).cells[names[-1]] == ("large", "steps", "0.70")
    assert ARMS.path(project, names[3]).name == "route.yaml"
    blamed = ARMS.blame(project, names[-1], EvhError("x"), "system", "chat", "model")
    assert (blamed.file, blamed.line) == ("data/arms/route.yaml", 6)


def test_a_cell_is_the_arm_that_its_own_file_would_be(route):
    chat = {"base_url": "http://localhost/v1", "model": "acme-large", "prompt": "Steps: {input}"}
    chat["price_per_mtok"] = {"input": 2, "output": 8}
    route.write("data/arms/own.yaml", {"system": {"chat": chat}, "params": {"temperature": 0.7}})
    own, cell, other = (
        ArmToday(FileHashes(route.project), ARMS.read(route.project, name)).version
        for name in ("own", "route.large.steps.0.70", "route.large.short.0.70")
    )
    assert own == cell != other


def test_a_sweep_calls_each_cell_and_a_new_value_calls_only_its_own(route, serve):
    route.echo_items(1)
    server = serve(lambda _: completion("yes"))
    text = ROUTE.replace("http://localhost", server.url)
    route.write("data/arms/route.yaml", text)
    route.evh("run --goal g")
    sent = [(r.body["model"], prompt_of(r)[:5], r.body["temperature"]) for r in server.requests]
    assert len(set(sent)) == len(sent) == 8
    route.write("data/arms/route.yaml", text.replace("0.70]", "0.70, 1]"))
    assert not any(run["stale"] for run in route.json("runs"))
    route.evh("run --goal g")
    assert [request.body["temperature"] for request in server.requests[8:]] == [1] * 4
    route.evh("validate")
    for command in ("run --goal g --arm route", "compare route route.small.short.0 --goal g"):
        assert "`route.*`" in route.refused(command)
    # While the file cannot be read, its arms are not taken to be gone.
    route.write("data/arms/route.yaml", text + "x: [")
    assert "route.yaml, line" in route.refused("goals --goal g")


def test_a_matrix_of_callables_may_set_the_function_and_nested_params(project):
    project.echo_items(1)
    project.write("s.py", "def f(x, **p): return p\ndef g(x, **p): return [p]\n")
    axes = "  f: {one: {system.callable: 's.py:f'}, two: {system.callable: 's.py:g'}}\n"
    project.write("data/arms/a.yaml", f"params: {{a: {{b: 1}}}}\nmatrix:\n{axes}  params.a.c: [no]")
    project.evh("run --goal g")
    assert project.outputs("g", "a.two.no")["i0"]["output"] == [{"a": {"b": 1, "c": "no"}}]


@pytest.mark.parametrize(
    ("axes", "expected"),
    [
        ("  parmas.x: [1]", ["line 5", "unknown key `parmas.x`", "`params.x`?"]),
        ("  m:\n    a: {}\n    b: {system.chat.modle: x}", ["line 7", "`system.chat.model`?"]),
        ("  model: [a]", ["line 5", "`system.chat.model`?"]),
        ("  temperature: [0]", ["`params.temperature`?"]),
        ("  params.temprature: [0]", ["looks mistyped", "`params.temperature`?"]),
        ("  params.styles: [a]", ["looks mistyped", "`params.style`?"]),
        ("  system.chat.model.name: [a]", ["line 5", "through `system.chat.model`"]),
        ("  params.style.x: [a]", ["line 5", "through `params.style`"]),
        ("  params..x: [a]", ["not a dotted path"]),
        ("  params.x: [1]\n  b: {v: {params.x: 2}}", ["line 6", "`params.x` and `b` both set"]),
        ("  params.x: [1]\n  b: {v: {params: {x: 2}}}", ["line 6", "both set `params.x`"]),
        ("  a: {v: {system.chat.prompt: x}}\n  system.chat.prompt_file: [p]", ["both set"]),
        ("  a: {v: {system.chat.prompt: x, system.chat.prompt_file: p}}", ["one value sets both"]),
        ("  system.chat.params.style: [a]", ["`params.style` overrides it"]),
        ("  params.x: [a, a]", ["`a` twice"]),
        ("  params.x: [a, a.b]\n  params.y: [b.c, c]", ["line 5", "both be named `m.a.b.c`"]),
        ("  params.x: []", ["line 5", "has no values"]),
        ("  params.x: 3", ["line 5", "has no values"]),
        ("  a: {}", ["line 5", "has no values"]),
        ("  a: {cold: 0}", ["does not say which keys"]),
        ("", ["line 4", "no axes"]),
        *(
            (f"  params.x:\n  - ok\n  - {value}", ["line 7", "part of an arm's name"])
            for value in ("two words", "a@b", "a*", "''", "[1]", "{a: 1}", "../x", "http://h/v1")
        ),
        *(
            (f"  params.{name}: [made-up]", ["may be secrets"])
            for name in ("api_key", "accessToken", "credentials", "passwd", "service.auth")
        ),
        (f"  params.x: [{'a' * 200}]", ["longer than 200"]),
        ("".join(f"  params.x{n}: [1, 2]\n" for n in range(900)), ["line 4", "limit of 500"]),
        ("  replicates:\n  - 1\n  - 0", ["line 7", "in the arm `m.0`", "`replicates`"]),
        ("  a: {v: {system.chat.price_per_mtok: {inptu: 1}}}", ["line 5", "`input`?"]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_faulty_matrix_is_refused_with_its_line(project, axes, expected):
    project.write("data/arms/m.yaml", (BASE + axes).encode())
    message = fault_of(project)
    assert all(part in message for part in ["data/arms/m.yaml", *expected]), message


def test_a_cell_that_stays_incomplete_is_named(route):
    route.write("data/arms/route.yaml", ROUTE.replace("system.chat.model: acme-large, ", ""))
    assert "`route.large.short.0`, `system.chat`: the key `model` is missing" in fault_of(route)
    route.write("data/arms/route.yaml", ROUTE.replace("matrix", "matrx"))
    assert "Did you mean `matrix`?" in fault_of(route)


@pytest.mark.parametrize(
    ("stem", "more"), [("m.a.b", ""), ("m.a", "matrix: {params.y: [b]}")], ids=["plain", "matrix"]
)
def test_two_files_may_not_make_one_name(project, stem, more):
    project.write("data/arms/m.yaml", BASE + "  params.x: [a]\n  params.y: [b]")
    project.write(f"data/arms/{stem}.yaml", "system: {callable: 's.py:f'}\n" + more)
    assert f"m.yaml, line 4: the arm `m.a.b` is also defined in {stem}.yaml" in fault_of(project)


def test_one_axis_may_give_a_mapping_and_another_a_key_that_it_lacks(project):
    axes = "  params.k: [1]\n  b: {v: {params: {top_p: 1}}}\n  system.chat.model: [org/m:1.10]"
    project.write("data/arms/m.yaml", BASE + axes)
    arm = ARMS.read(project.project, "m.1.v.org/m:1.10")
    assert (arm.params, arm.system.chat.model) == ({"top_p": 1, "k": 1}, "org/m:1.10")


def test_a_value_replaces_a_prompt_however_the_base_gives_it(route):
    inline = ROUTE.replace("prompt_file: prompts/steps.txt", "prompt: 'Inline: {input}'")
    route.write("data/arms/route.yaml", inline)
    chat = ARMS.read(route.project, "route.small.steps.0").system.chat
    assert (chat.prompt, chat.prompt_file) == ("Inline: {input}", None)
    route.write("data/arms/route.yaml", ROUTE.replace("_file: prompts/short.txt", ": '{input}?'"))
    assert ARMS.read(route.project, "route.small.steps.0").system.chat.prompt == "Steps: {input}"


def test_an_unreadable_file_stops_no_other_and_is_one_finding(route):
    route.write("data/arms/route.small.yaml", "matrix: [")
    route.write("data/arms/wrong.yaml", BASE + "  params.x: [1, 2, 3]\n  parmas.y: [1]")
    assert ARMS.read(route.project, "route.small.short.0").system.chat.model == "acme-small"
    done = route.evh("validate", code=None)
    said = done.stdout + done.stderr
    assert said.count("parmas.y") == said.count("not valid YAML") == 1


def test_a_pattern_does_not_pass_over_a_matrix_that_cannot_be_read(route):
    route.echo_items(1)
    route.write("data/arms/other.yaml", BASE + "  params.x: []")
    route.goal(arms=["*.small.*"])
    assert "other.yaml, line 5" in route.refused("run --goal g")
    route.goal(arms=["route.*"])
    route.evh("run --goal g --dry-run")


@pytest.mark.parametrize(
    ("text", "fault"),
    [("", "`system` is missing"), (BASE.replace("matrix", "matirx"), "matirx")],
)
def test_a_file_that_was_meant_for_a_matrix_is_blamed_and_not_the_pattern(route, text, fault):
    route.echo_items(1)
    route.write("data/arms/route.yaml", text)
    route.goal(arms=["route.*"])
    said = route.refused("run --goal g")
    assert "data/arms/route.yaml" in said
    assert fault in said
    assert "Failed: 1 finding." in route.evh("validate", code=None).stdout


def test_changing_the_params_of_an_arm_that_was_read_changes_no_later_reading(route):
    ARMS.read(route.project, "route.small.short.0").params.clear()
    assert ARMS.read(route.project, "route.small.short.0").params == {"temperature": 0}


def test_the_schema_takes_an_incomplete_base_only_with_a_matrix():
    schema = json.loads((REPOSITORY / "schemas/arm.schema.json").read_text())
    is_valid = jsonschema.Draft202012Validator(schema).is_valid
    fields = yaml.safe_load(ROUTE)
    assert is_valid(fields)
    assert not is_valid({**fields, "matrix": {"params.x": []}})
    assert not is_valid({"system": fields["system"]})
    assert not is_valid({})


@pytest.mark.parametrize("name", ["max_tokens", "author", "keyword", "monkey"])
def test_an_axis_may_have_a_credentials_word_inside_its_name(project, name):
    arm = {"system": {"callable": "a.py:f"}, "matrix": {f"params.{name}": ["one", "two"]}}
    project.write("data/arms/m.yaml", arm)
    assert len(ARMS.names(project.project)) == 2
