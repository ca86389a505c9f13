import dataclasses
import json
import random
import typing

import pytest
from pydantic import BaseModel

from evaluation_harness.views import compare, goal, goal_shapes, inspect, items, profile, shapes
from evaluation_harness.views.text import Shown, Withheld
from support.data_project import DataProject

PUBLIC = {"EVH_PUBLIC": "1"}
QUOTE = "my card was swallowed by the machine on Tuesday"
OPEN = {"egress": ["raw_inputs", "raw_outputs"]}


def bare_strings(hint, path):
    """Where a type can hold text that is neither guarded nor declared to be a name or prose."""
    origin = typing.get_origin(hint) or hint
    if origin in (Shown, Withheld, typing.Literal, typing.Annotated):
        return
    if dataclasses.is_dataclass(origin):
        for name, own in typing.get_type_hints(origin, include_extras=True).items():
            yield from bare_strings(own, f"{path}.{name}")
    elif isinstance(origin, type) and issubclass(origin, BaseModel):
        # A goal's `decide` holds only names and numbers.
        yield from [path] if origin.__name__ != "Decide" else []
    elif hint in (str, typing.Any, object) or type(hint).__name__ == "TypeAliasType":
        yield path
    else:
        for part in typing.get_args(hint):
            yield from bare_strings(part, path)


def test_views_hold_text_only_as_shown_or_withheld():
    roots = [
        one for one in vars(shapes).values() if dataclasses.is_dataclass(one) and one is not Shown
    ]
    roots += [
        goal.GoalView,
        goal_shapes.GoalRecord,
        compare.CompareView,
        inspect.InspectView,
        items.ItemView,
        profile.Profile,
    ]
    found = {path for root in roots for path in bare_strings(root, root.__name__)}
    # `method` names an interval's method.
    assert {path for path in found if not path.endswith(".method")} == set()
    assert list(bare_strings(profile.Histogram, "H")) == ["H.counts"]


@pytest.fixture
def hidden(tmp_path):
    project = DataProject.create_in(tmp_path / "p", **OPEN)
    project.create("d", [{"id": "a", "text": f"Hello, {QUOTE}.", "label": "x"}], "--hide-text")
    project.arm("a", "def answer(text): return 'x'")
    project.goal()
    project.evh("run --goal g")
    project.evh("catalog")
    return project


@pytest.mark.parametrize("file", ["data/goals/g.yaml", "data/arms/a.yaml", "data/project.yaml"])
def test_prose_that_quotes_a_hidden_item_stops_the_build(hidden, file):
    before, key = hidden.files("site"), "statement" if "goals" in file else "description"
    with (hidden.root / file).open("a") as authored:
        authored.write(f"{key}: For example, **{QUOTE.upper()}**\n")
    for command in ("catalog", "copy-data --out copy"):
        message = hidden.refused(command)
        assert file in message
        assert "swallowed" not in message.lower()
    assert hidden.files("site") == before


def test_seven_words_are_not_a_quotation(hidden):
    hidden.goal(statement=" ".join(QUOTE.split()[:7]))
    hidden.evh("catalog")


@pytest.mark.parametrize("file", ["d.json", "d.items.jsonl"])
def test_an_unreadable_dataset_stops_every_public_surface(hidden, file):
    before = hidden.files("site")
    hidden.write(f"data/datasets/{file}", "{")
    for command in ("catalog", "copy-data --out copy", "runs", "captures", "goals"):
        assert file in hidden.refused(command, env=PUBLIC)
    assert hidden.files("site") == before


def test_a_run_on_a_dataset_that_is_gone_shows_nothing(hidden):
    for path in [*hidden.root.glob("data/datasets/*"), hidden.root / "data/goals/g.yaml"]:
        path.unlink()
    hidden.evh("catalog")
    assert b"swallowed" not in b"".join(hidden.files("site").values())


def test_what_is_withheld_is_absent_and_named(hidden):
    (item,) = hidden.json("dataset-items --dataset-id d", env=PUBLIC)
    assert item.keys() == {"fields", "withheld"}
    assert (
        item["withheld"].items()
        >= {"item": "hidden_item", "input": "raw_inputs", "label": "raw_inputs"}.items()
    )
    assert hidden.json("dataset-items --dataset-id d")[0]["label"] == "x"


def test_a_private_field_cannot_be_filtered_or_grouped_on_in_public(project):
    project.scores({"a": [1, 0, 1]}, columns={"team": lambda arm, k: k % 2})
    assert [group["n_items"] for group in project.json("inspect --goal g --by team")["groups"]] == [
        2,
        1,
    ]
    for command in (
        "inspect --goal g --by team",
        "inspect --goal g --where team:1",
        "dataset-items --dataset-id d --where Team:1",
    ):
        assert "private" in project.refused(command, env=PUBLIC)


def test_hidden_rows_say_nothing_of_the_items_order_and_give_the_same_figures(tmp_path):
    rng = random.Random(1)
    rows = [(rng.random() < 0.8, rng.random() < 0.6, n // 3) for n in range(90)]
    published = []
    for name in ("first", "second"):
        project = DataProject.create_in(tmp_path / name, **OPEN)
        rng.shuffle(rows)
        a, b, _ = zip(*rows, strict=True)
        project.scores(
            {"a": a, "b": b},
            "--hide-text --group-by team",
            columns={"team": lambda arm, k: rows[k][2]},
        )
        public, own = (project.json("goals --goal g", env=env) for env in (PUBLIC, None))
        assert (public["recommendation"], public["arms"]) == (own["recommendation"], own["arms"])
        project.evh("catalog")
        files = [json.loads(data)["facts"] for data in project.files("site/api/scores").values()]
        published.append([one.get("columns") or one["boards"] for one in files])
    assert published[0] == published[1]


def test_disagree_finds_the_items_whose_outputs_differ(project):
    project.echo_items(3)
    project.arm("a", "def answer(text): return 'wrong' if text == 't1' else text")
    project.arm("b", "def answer(text): return text if text == 't0' else 'also wrong'")
    project.evh("run --goal g")
    assert [one["item"] for one in project.json("inspect --goal g --disagree")["items"]] == [
        "i1",
        "i2",
    ]
    said = project.evh("inspect --goal g --item i1").stdout
    assert all(part in said for part in ("reference: t1", "a → wrong", "b → also wrong"))
