"""Ranked lists and expected calls in the item view, drawn in real Chromium."""

import json

import pytest
from axe_playwright_python.sync_playwright import Axe

from evaluation_harness.cli.ranking_report import ranked_lines
from evaluation_harness.measures.ranked_ids import grades_in, ranked_ids
from support.item_page import as_json, item_page, show

MARKUP = "<img src=x onerror=alert(1)>"
OUTPUT = [{"id": "x", "text": MARKUP, "score": 0.9}, 7, "7", {"text": "no id"}, {"doc_id": " b"}]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with item_page(tmp_path_factory.mktemp("lists")) as own:
        yield own


def draw(page, kind, settings, label, **answer):
    measure = {"better": "higher", kind: settings}
    page.evaluate("(own) => { context.measures = new Map([['correct', own]]); }", measure)
    answers = [{"arm": "new", "replicate": 0, "scores": {"correct": 0}, **answer}]
    return show(page, label=as_json(label), answers=answers)


def marked(view):
    return list(map(int, view.locator(".relevant .ranked-place").all_inner_texts()))


@pytest.mark.parametrize(
    "label",
    [[7, "b"], '["7"]', "b", {"7": 2, "b": 0, "x": None}, [{"id": "x", "relevance": "3"}]],
)
def test_the_browser_marks_the_ranks_that_the_measure_counts(page, label):
    view = draw(page, "ranking", {}, label, output=as_json(OUTPUT))
    grades = grades_in([label])
    counted = [rank for rank, one in enumerate(ranked_ids(OUTPUT), 1) if grades.get(one)]
    assert marked(view) == counted != []
    assert [int(line[:2]) for line in ranked_lines(OUTPUT, grades, 0) if "✓" in line] == counted


def test_a_ranked_list_hides_nothing_and_its_text_stays_text(page):
    view = draw(page, "ranking", {}, {"7": 2}, output=as_json(OUTPUT))
    said = view.locator(".ranking").inner_text()
    assert all(one in said for one in (MARKUP, "score: 0.9", "repeat", "no id", "grade 2"))
    assert not view.locator("img").count()
    assert Axe().run(page, options={"preload": False}).violations_count == 0


def test_a_list_in_a_part_is_marked_only_if_the_labels_part_is_known(page):
    label = {"id": "x", "docs": ["b"]}
    answer = {"output": as_json({"docs": OUTPUT}), "extracted": {"correct": as_json(OUTPUT)}}
    assert marked(draw(page, "ranking", {"expectedPath": "docs"}, label, **answer)) == [4]
    view = draw(page, "ranking", {}, label, **answer)
    assert (marked(view), view.locator(".ranked").count()) == ([], 5)


@pytest.mark.parametrize(
    ("label", "remarks"),
    [
        (["find", "book"], ["not called"]),
        ([], ["extra"]),
        ({"name": "find", "args": {"q": 2}}, ["differs"]),
    ],
)
def test_calls_are_held_against_the_label_as_the_measure_reads_it(page, label, remarks):
    made = [{"function": {"name": n, "arguments": json.dumps({"q": 1})}} for n in ("think", "find")]
    transcript = as_json([{"role": "assistant", "tool_calls": made}])
    view = draw(page, "calls", {"ignore": ["think"]}, label, output="Done", transcript=transcript)
    assert [one.strip() for one in view.locator(".calls-remark").all_inner_texts()] == remarks
    assert ("No call is expected" in view.inner_text()) == (label == [])
