"""A copy holds the text of every board, and one from an earlier release says what it lacks."""

import json
import shutil

import pytest

from evaluation_harness.views.items.board_items import BoardItems
from evaluation_harness.views.serial import to_json
from evaluation_harness.views.sources.opening import open_facts
from support.data_project import DataProject

DECIDING, SILVER, ALSO_ON = range(3)
PUBLIC = {"EVH_PUBLIC": "1"}
ARM = """
    def answer(text):
        if text.endswith("0"):
            raise ValueError("no answer")
        return f"said {text}"
"""
SCORER = """
    def check(case):
        if case.input.endswith("1"):
            raise KeyError(f"wanted {case.expected[0]}")
        return True
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = DataProject.create_in(
        tmp_path_factory.mktemp("boards"), egress=["raw_inputs", "raw_outputs", "error_detail"]
    )
    for name in ("d", "e"):
        rows = [{"id": f"i{k}", "text": f"{name}{k}", "label": f"gold-{name}"} for k in range(3)]
        project.create(name, rows)
    project.write_csv("cheap.csv", [{"item": f"i{k}", "label": "zqsilver"} for k in range(3)])
    project.evh("label-import cheap.csv --dataset-id d --set cheap --by tester")
    project.evh("reference-promote --dataset-id d --labels cheap --tier silver --by a --reason b")
    project.arm("a", ARM, replicates=2)
    project.write("scorers.py", SCORER)
    project.goal(measures={"ok": {"type": "python", "function": "scorers.py:check"}}, also_on=["e"])
    project.evh("run --goal g")
    project.evh("rescore --goal g --reference-id silver/cheap")
    project.evh("copy-data --out copy")
    return project


@pytest.fixture
def copy(built, tmp_path):
    return DataProject(shutil.copytree(built.root / "copy", tmp_path / "copy"))


def records(project, board, *, public=True):
    facts = open_facts(project.project, public=public)
    items = BoardItems(facts, facts.goal("g"), board)
    return [to_json(items.record(row)) for row in range(3)]


def as_released(copy):
    """Take out the files that no earlier release wrote."""
    manifest = json.loads((copy.root / "data/published.json").read_bytes())
    (run,) = [one["run"] for one in copy.json("runs") if one["dataset"] == "e"]
    later = [path for path in manifest["files"] if run in path or path.startswith("notes/g/1/")]
    assert len(later) == 4
    later = {*later, *(path for path in manifest["files"] if path.startswith("configs/"))}
    for path in later:
        del manifest["files"][path]
        (copy.root / "data/published" / path).unlink()
    copy.write("data/published.json", json.dumps(manifest))
    return copy


def test_a_copy_gives_every_board_as_the_project_does(built, copy):
    for board in (DECIDING, SILVER, ALSO_ON):
        assert records(copy, board) == records(built, board)
    answer = records(copy, ALSO_ON)[1]["answers"][1]
    assert answer["output"] == "said e1"
    assert "wanted gold-e" in answer["scorer_errors"]["ok"]
    built.evh("catalog")
    copy.evh("catalog")
    assert copy.files("site") == built.files("site")


def test_only_the_owner_sees_silver_labels_and_the_notes_that_may_quote_them(built, copy):
    own = records(built, SILVER, public=False)[1]
    assert "zqsilver" in str(own["label"])
    assert "zqsilver" in own["answers"][0]["scorer_errors"]["ok"]
    public = records(copy, SILVER)[1]
    assert public["withheld"]["label"] == "silver_label"
    assert public["answers"][0]["withheld"]["scorer_errors.ok"] == "silver_label"
    assert public["answers"][0]["output"] == "said d1"
    copy.evh("catalog")
    assert not any(b"zqsilver" in data for data in copy.files(".").values())


@pytest.mark.parametrize("measure", ["roc_auc", "macro_f1"])
def test_no_score_gives_away_an_items_silver_label(tmp_path_factory, measure):
    """Two projects with opposite silver labels publish the same scores."""
    published = []
    for silver in ("1100", "0011"):
        egress = ["raw_inputs", "raw_outputs"]
        project = DataProject.create_in(tmp_path_factory.mktemp("silver"), egress=egress)
        project.create("d", [{"id": f"i{k}", "text": str(k), "label": k % 2} for k in range(4)])
        project.write_csv("s.csv", [{"item": f"i{k}", "label": silver[k]} for k in range(4)])
        project.evh("label-import s.csv --dataset-id d --set s --by tester")
        project.evh("reference-promote --dataset-id d --labels s --tier silver --by a --reason b")
        project.arm("a", "def answer(text): return int(text) // 2")
        project.goal(measures={"ok": {"type": measure}})
        project.evh("run --goal g")
        project.evh("rescore --goal g --reference-id silver/s")
        project.evh("catalog")
        project.evh("verify site")
        facts = [json.loads(data)["facts"] for data in project.files("site/api/scores/g").values()]
        published.append([one["columns"]["ok"] for one in facts if one.get("columns")])
        assert "Its scores are withheld" in str(project.json("goals --goal g", env=PUBLIC))
        assert "Its scores are withheld" not in str(project.json("goals --goal g"))
    assert published[0] == published[1]
    assert len(published[0]) == 1


def test_an_earlier_copy_says_what_it_was_made_without(built, copy):
    earlier = as_released(copy)
    assert records(earlier, DECIDING) == records(built, DECIDING)
    answers = [answer for item in records(earlier, ALSO_ON) for answer in item["answers"]]
    assert [answer["error"] for answer in answers] == ["error"] * 2 + [None] * 4
    withheld = answers[2]["withheld"]
    assert withheld["output"] == withheld["scorer_errors.ok"] == "not_in_copy"
    # A new copy would not hold these either, since `egress` does not list them.
    assert withheld["artifacts"] == "artifacts"
    earlier.evh("catalog")
    earlier.evh("verify site")
    earlier.evh("copy-data --out again")
    assert records(DataProject(earlier.root / "again"), ALSO_ON) == records(earlier, ALSO_ON)
