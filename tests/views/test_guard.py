import dataclasses
import importlib
import inspect
import json
import pkgutil
import random
import shutil
import typing
from functools import cached_property

import pytest
from pydantic import BaseModel

from evaluation_harness import views
from evaluation_harness.decisions.board import Board
from evaluation_harness.views import shapes
from evaluation_harness.views.goals import scored
from evaluation_harness.views.goals import shapes as goal_shapes
from evaluation_harness.views.goals.earlier_runs import EarlierRuns
from evaluation_harness.views.history.shapes import History
from evaluation_harness.views.history.tallies import RunTallies
from evaluation_harness.views.items import profile
from evaluation_harness.views.privacy import columns
from evaluation_harness.views.privacy.text import Shown, Withheld
from evaluation_harness.views.sources.live_past import Past
from support.data_project import DataProject

PUBLIC = {"EVH_PUBLIC": "1"}
QUOTE = "my card was swallowed by the machine on Tuesday"
OPEN = {"egress": ["raw_inputs", "raw_outputs", "system_config"]}


def bare_strings(hint, path):
    """Where a type can hold text that is neither guarded nor declared to be a name or prose."""
    origin = typing.get_origin(hint) or hint
    # A board is the table of numbers that decisions are made from.
    if origin in (Shown, Withheld, typing.Literal, typing.Annotated, Board):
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


def named_types(hint):
    yield (origin := typing.get_origin(hint) or hint)
    for part in typing.get_args(hint) if origin is not Shown else ():
        yield from named_types(part)


def handed_out():
    """Every dataclass that a public function or method of any module of the views returns."""
    names = (found.name for found in pkgutil.walk_packages(views.__path__, f"{views.__name__}."))
    late = {**vars(scored), **vars(goal_shapes), **vars(columns), "shapes": shapes}
    late |= {"History": History, "RunTallies": RunTallies, "Past": Past, "EarlierRuns": EarlierRuns}
    for module in map(importlib.import_module, names):
        own = [v for v in vars(module).values() if getattr(v, "__module__", "") == module.__name__]
        methods = [member for one in own if isinstance(one, type) for member in vars(one).values()]
        methods = [one.func if isinstance(one, cached_property) else one for one in methods]
        for function in filter(inspect.isfunction, [*own, *methods]):
            if not function.__name__.startswith("_"):
                hint = typing.get_type_hints(function, late | vars(module)).get("return")
                yield from filter(dataclasses.is_dataclass, named_types(hint))


def test_views_hold_text_only_as_shown_or_withheld():
    roots = {one for one in handed_out() if one.__module__.startswith(views.__name__)}
    assert {columns.Outputs, goal_shapes.GateView, scored.GoalView, profile.Profile} <= roots
    found = {path for root in roots for path in bare_strings(root, root.__name__)}
    # `method` names an interval's method.
    assert {path for path in found if not path.endswith(".method")} == set()
    assert list(bare_strings(profile.Histogram, "H")) == ["H.counts", "H.in_parent"]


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


def test_only_a_private_build_names_the_words_that_are_quoted(hidden):
    hidden.goal(statement=f"Think of this: {QUOTE}, say.")
    assert "evh catalog --private" in hidden.refused("catalog")
    said = hidden.evh("catalog --private").stderr
    assert f"g.yaml quotes hidden text, which stops a public build: {QUOTE.lower()}\n" in said


@pytest.mark.parametrize("is_imported", [False, True])
def test_prose_that_quotes_an_output_of_a_hidden_dataset_stops_the_build(hidden, is_imported):
    output = "Ada Quill has been diagnosed with a rare form of liver disease"
    if is_imported:
        row = {"system": "b", "item": 1, "score": 1, "input": "what is it", "output": output}
        hidden.write_csv("results.csv", [row])
        hidden.evh("import-run results.csv --dataset-id results --hide-text")
    else:
        hidden.arm("b", f"def answer(text): return {output!r}")
        hidden.evh("run --goal g")
    hidden.goal(statement=f"It said: {output}")
    assert "data/goals/g.yaml" in hidden.refused("catalog")


TASK = "Think step by step, and then finish your answer with the letter of your choice."


@pytest.mark.parametrize(
    ("egress", "shown", "prose", "is_stopped"),
    [
        (OPEN, f"{TASK} What is a rib?", TASK, False),
        (OPEN, f"{TASK} What is a rib?", f"{TASK} Who owes", True),
        (OPEN, "What is a rib?", TASK, True),
        (OPEN, f"Q: {TASK} Who owes the clinic? A:", TASK, True),
        ({"egress": []}, f"{TASK} What is a rib?", TASK, True),
    ],
)
def test_a_passage_that_is_published_anyway_is_no_quotation(
    project, egress, shown, prose, is_stopped
):
    project.write("data/project.yaml", egress)
    rows = [{"text": f"{TASK} Who {did} the clinic?", "label": "x"} for did in ("owes", "left")]
    project.create("d", rows, "--hide-text")
    project.create("shown", [{"text": shown}])
    project.goal(statement=prose)
    project.evh("goals --goal g", code=2 * is_stopped, env=PUBLIC)


def test_the_long_name_of_a_class_is_not_a_quotation(project):
    label = "balance_not_updated_after_cheque_or_cash_deposit"
    project.create("d", [{"text": text, "label": label} for text in "ab"], "--hide-text")
    project.goal(statement=f"The hardest class is `{label}`.")
    project.evh("goals --goal g", env=PUBLIC)


def test_seven_words_are_not_a_quotation(hidden):
    hidden.goal(statement=" ".join(QUOTE.split()[:7]))
    hidden.evh("catalog")


JAPANESE = "昨日駅前のATMにカードが吸い込まれて、暗証番号も忘れてしまいました。"
THAI = "เมื่อวานบัตรของฉันถูกเครื่องกลืนที่หน้าสถานีรถไฟและฉันลืมรหัสผ่านด้วย"
HINDI = "कल रात स्टेशन के पास मेरा कार्ड मशीन में फंस गया था"


@pytest.mark.parametrize(
    ("item", "prose", "is_stopped"),
    [
        (JAPANESE, f"例えば{JAPANESE}のような質問。", True),
        (JAPANESE, f"例：{JAPANESE[3:24]}…", True),
        (JAPANESE, "カードが吸い込まれた場合の対応。", False),
        ("我的银行卡被吞了", "例如我的银行卡被吞了之类。", True),
        (THAI, f"เช่น{THAI[8:60]}", True),
        (THAI, THAI[:14], False),
        (HINDI, HINDI[3:], True),
        (HINDI, " ".join(HINDI.split()[:7]), False),
        ("Patient Smith has HIV", "Such as *patient Smith has HIV.*", True),
        ("SSN 078-05-1120", "It must mask SSN 078-05-1120.", True),
        ("Ticket number 100", "See ticket number 1000.", False),
        ("Thank you very much", "Thank you very much for reading.", False),
        ("ありがとうございます", "お読みいただきありがとうございます。", False),
        ("Card payment fee charged", "The hardest class is card_payment_fee_charged.", False),
    ],
)
def test_the_wall_reads_any_script_and_short_items(project, item, prose, is_stopped):
    rows = [{"text": text, "label": "card_payment_fee_charged"} for text in (item, "yes")]
    project.create("d", rows, "--hide-text")
    project.goal(statement=f"{prose} Yes.")
    said = project.evh("goals --goal g", code=2 * is_stopped, env=PUBLIC).stderr
    assert ("data/goals/g.yaml" in said) == is_stopped


@pytest.mark.parametrize("file", ["d.json", "d.items.jsonl"])
def test_an_unreadable_dataset_stops_every_public_surface(hidden, file):
    before = hidden.files("site")
    hidden.write(f"data/datasets/{file}", "{")
    for command in ("catalog", "copy-data --out copy", "runs", "captures", "goals"):
        assert file in hidden.refused(command, env=PUBLIC)
    assert hidden.files("site") == before


@pytest.mark.parametrize("is_made_again", [False, True])
def test_a_run_on_a_dataset_that_is_gone_counts_as_hidden(hidden, is_made_again):
    hidden.arm("a", "def answer(text, shot): return text", params={"shot": QUOTE})
    hidden.evh("run --goal g")
    (hidden.root / "data/goals/g.yaml").unlink()
    for folder in ("datasets", "sources", "labels", "references"):
        shutil.rmtree(hidden.root / "data" / folder)
    if is_made_again:
        hidden.echo_items(1)
    for command, folder, is_shown in (("", "site", False), ("--private", ".evh/private", True)):
        hidden.evh(f"catalog {command}")
        assert (b"swallowed" in b"".join(hidden.files(folder).values())) == is_shown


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
