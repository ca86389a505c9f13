"""What was extracted, and pass^k, in the explorer in real Chromium."""

import pytest
from playwright.sync_api import expect

from support.browser import watched_page
from support.data_project import DataProject

REPLIES = {"i0": ["So **7**", "It is 7.", "Maybe 8"], "i1": ["No idea", "It is 1", "2"]}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    egress = ["raw_inputs", "raw_outputs"]
    project = DataProject.create_in(tmp_path_factory.mktemp("parts"), egress=egress)
    project.create("d", [{"id": item, "text": f"sum {item}", "label": "7"} for item in REPLIES])
    rows = [
        {"system": "a", "item": item, "replicate": n, "output": reply, "score": 1}
        for item, replies in REPLIES.items()
        for n, reply in enumerate(replies)
    ]
    project.write_jsonl("results.jsonl", rows)
    project.evh("import-run results.jsonl --dataset-id d")
    measures = {
        "ok": {"type": "numeric", "extract": "number"},
        "twice": {"type": "every_replicate", "of": "ok", "k": 2},
    }
    project.goal(measures=measures, decide={"primary": "twice"})
    project.evh("rescore --goal g")
    project.evh("catalog")
    return (project.root / "site").as_uri()


@pytest.mark.parametrize("has_scripts", [True, False])
def test_the_table_gives_the_replicates_and_the_items_figure(browser, site, has_scripts):
    with watched_page(browser, site, java_script_enabled=has_scripts) as page:
        page.goto(f"{site}/explore/g/1.html")
        row = page.locator("tbody tr:visible").first
        expect(row).to_contain_text("2 of 3 passed; twice 0.3333")
        expect(row.locator(".score.fail")).to_have_count(1)


def test_the_item_view_shows_what_was_extracted(browser, site):
    with watched_page(browser, site) as page:
        page.goto(f"{site}/explore/g/1.html#item=i0")
        expect(page.locator(".item-extracted .raw")).to_have_text(["7", "7", "8"])
        expect(page.locator(".item-draws")).to_have_text("twice 0.333")
        page.goto(f"{site}/explore/g/1.html#item=i1")
        first = page.locator(".item-scores").first
        expect(first).to_contain_text("Extracted nothing")
