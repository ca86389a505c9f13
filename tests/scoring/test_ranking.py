"""The ranking measures: held to trec_eval through ir_measures, and reached from every table."""

import json

import ir_measures
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from ir_measures import RR, P, R, SetP, SetR, nDCG

from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.scorer import cell_of
from evaluation_harness.store.measure_types import read_measure
from support.label_tables import label_through

TYPES = ("recall", "precision", "mrr", "ndcg")
IDS = st.integers(0, 11)


def graded(kind, output, *labels, **settings):
    return read_measure({"type": kind, **settings}).score(Case(output=output, expected=labels))


def oracle(output, grades, k):
    """A run holds each id once, so a repeat gives up its rank."""
    run = {str(one): -float(output.index(one)) for one in output}
    measures = (R @ k, P @ k, RR @ k, nDCG @ k) if k else (SetR, SetP, RR, nDCG)
    found = ir_measures.calc_aggregate(measures, {"q": grades}, {"q": run})
    return [found[measure] for measure in measures]


@settings(max_examples=400)
@given(
    output=st.lists(IDS, max_size=14),
    grades=st.dictionaries(IDS.map(str), st.integers(0, 4), min_size=1),
    k=st.none() | st.integers(1, 15),
)
@example(output=[], grades={"1": 1}, k=None)
@example(output=[1, 1, 2], grades={"1": 1, "2": 3}, k=2)
@example(output=[1], grades={"1": 1, "2": 3}, k=5)
@example(output=[1], grades={"1": 0}, k=5)
@example(output=[1, 2], grades={"1": -1, "2": 1}, k=5)
def test_graded_labels_score_as_in_ir_measures(output, grades, k):
    ours = [cell_of(graded(kind, output, grades, k=k)) for kind in TYPES]
    assert ours == pytest.approx(oracle(output, grades, k))


@given(st.lists(IDS), st.lists(IDS, min_size=1), st.none() | st.integers(1, 15))
def test_every_spelling_of_a_list_scores_as_in_ir_measures(output, relevant, k):
    wanted = oracle(output, dict.fromkeys(map(str, relevant), 1), k)
    texts = list(map(str, relevant))
    labels = [relevant, texts, [relevant], [json.dumps(texts)], [repr(texts)]]
    outputs = [json.dumps(output), [f" {n}" for n in output], [float(n) for n in output]]
    outputs += [[{"id": n, "score": at} for at, n in enumerate(output)]]
    for own, given_back in [*((one, output) for one in labels), *((texts, o) for o in outputs)]:
        ours = [cell_of(graded(kind, given_back, *own, k=k)) for kind in TYPES]
        assert ours == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("kind", "output", "k", "reason"),
    [
        ("ndcg", ["x", "a", "y", "b"], 4, "2 of 3 relevant ids in the top 4, at ranks 2 and 4."),
        ("recall", ["a", "a"], 5, "1 of 3 relevant ids in a list of 1, at rank 1."),
        ("mrr", ["x", "b"], None, "The first relevant id is at rank 2."),
        ("precision", ["x", "a"], 1, "No relevant id in the top 1."),
        ("recall", [], None, "The list is empty."),
    ],
)
def test_a_reason_gives_ranks_and_no_ids(kind, output, k, reason):
    assert graded(kind, output, "a", "b", "c", k=k).rationale == reason


def test_an_entry_with_no_id_keeps_its_rank_and_is_reported():
    grade = graded("mrr", [None, {"text": "a"}, True, "a"], "a")
    assert (grade.cell, "no id" in grade.kind) == (0.25, True)


RANKED = "def answer(text): return ['x', 7, 'b']"
MEASURES = {"recall": {"type": "recall", "k": 2}, "ndcg": {"type": "ndcg"}}
PLAIN, WITH_GRADES = {"7": 1, "b": 1}, {"7": 1, "b": 3, "x": 0}


def label(project, way, cells):
    """The dataset `d`, whose one item has these label cells."""
    label_through(project, way, [("q", one) for one in cells])
    project.arm("a", RANKED)
    project.goal(measures=MEASURES, arms=["a"], decide={"primary": "ndcg"})


@pytest.mark.parametrize(
    ("way", "cells", "grades"),
    [
        ("label-import csv", ["7", "b", "b"], PLAIN),
        ("label-import csv", ['{"7": 1}', '{"b": 3, "x": 0}'], WITH_GRADES),
        ("label-import jsonl", [[7], ["b", 7]], PLAIN),
        ("dataset-create jsonl", [[7, "b", "7"]], PLAIN),
        ("dataset-create jsonl", [WITH_GRADES | {"other": None}], WITH_GRADES),
        ("dataset-create jsonl", [[{"id": 7}, {"id": "b", "relevance": 3}]], WITH_GRADES),
        ("dataset-create csv", ['[7, "b"]'], PLAIN),
        ("dataset-create csv", ["{'7': 1, 'b': 3}"], WITH_GRADES),
        ("import-run jsonl", [[7, "b"]], PLAIN),
        ("import-run jsonl", [WITH_GRADES], WITH_GRADES),
        ("import-run csv", ["['7', 'b']"], PLAIN),
        ("import-run csv", ['[{"id": 7, "grade": 1}, {"id": "b", "grade": "3"}]'], WITH_GRADES),
    ],
)
def test_relevant_ids_come_in_from_every_table(project, way, cells, grades):
    label(project, way, cells)
    project.evh("run --goal g")
    scores = project.outputs()["q"]["scores"]
    assert scores["recall"] == 0.5
    assert scores["ndcg"] == pytest.approx(oracle(["x", 7, "b"], grades, None)[-1])


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (['["a", "b"'], "not JSON"),
        (["['a' 'b']"], "not JSON"),
        (['{"a": "high"}'], "not a number"),
        (['[["a"]]'], "not an id"),
        (['[{"id": "a", "stars": 3}]'], "no `grade`"),
        (['{"a": 1}', '{"a": 2}'], "two grades"),
    ],
)
def test_a_malformed_label_is_refused_before_any_call(project, cells, cause):
    label(project, "label-import csv", cells)
    said = project.refused("run --goal g")
    assert cause in said
    assert "item q" in said
    assert project.json("runs") == []


def test_the_list_and_the_grades_may_be_parts(project):
    label(project, "dataset-create jsonl", [{"answer": "Oslo", "sources": WITH_GRADES}])
    project.arm("a", """def answer(text): return 'Here: ```json\\n{"docs": ["x", 7, "b"]}```'""")
    parts = {"extract": "json", "output_path": "docs", "expected_path": "sources"}
    project.goal(measures={"ok": {"type": "ndcg", **parts}})
    project.evh("run --goal g")
    wanted = oracle(["x", 7, "b"], WITH_GRADES, None)[-1]
    assert project.outputs()["q"]["scores"]["ok"] == pytest.approx(wanted)


def test_ids_that_only_commas_part_get_a_warning(project):
    label(project, "dataset-create csv", ["7, b"])
    assert "a label is one id, even with a comma" in project.evh("run --goal g").stderr


def test_what_cannot_be_ranked_is_reported_and_helps_no_arm(project):
    labels = {"good": ["a"], "prose": ["a"], "none": {"a": 0}, "empty": [], "text": "[]"}
    project.write_jsonl("t.jsonl", [{"id": k, "text": k, "label": v} for k, v in labels.items()])
    project.evh("dataset-create --dataset-id d --table t.jsonl --input text --label label")
    project.arm("a", "def answer(text): return 'a' if text == 'prose' else ['a']")
    project.goal(measures={"ok": {"type": "recall"}})
    said = project.evh("run --goal g").stderr
    assert "on 1 output of a: the output is not a list of ids" in said
    assert "on 1 output of a: the label grades no id above 0" in said
    scores = {item: answer["scores"]["ok"] for item, answer in project.outputs().items()}
    unlabelled = dict.fromkeys(["empty", "text"], "no_reference")
    assert scores == {"good": 1, "prose": 0, "none": 0} | unlabelled


@pytest.mark.parametrize("without", ["raw_inputs", "raw_outputs", "judge_rationales", None])
def test_ranks_are_published_only_with_the_labels_and_outputs(project, without):
    label(project, "dataset-create jsonl", [["b"]])
    project.evh("run --goal g")
    egress = {"raw_inputs", "raw_outputs", "judge_rationales"} - {without}
    project.write("data/project.yaml", {"egress": sorted(egress)})
    said = project.evh("inspect --goal g --json", env={"EVH_PUBLIC": "1"}).stdout
    assert ("at rank 3" in said) == (without is None)
