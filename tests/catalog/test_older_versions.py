"""A chain of versions publishes a shared item's text once, and every version still reads whole."""

import json
import re

import pytest
from playwright.sync_api import expect

from support.browser import watched_page
from support.data_project import DataProject

EGRESS = ["raw_inputs", "raw_outputs"]
PADDING = " and so on" * 12
N_FIRST, N_VERSIONS = 600, 9
POINTER = re.compile(r'<th scope="row"><a href="([^"#]+)#items">.*\n<td class="said wide">(.*?)<')
READ_ITEMS = """async () => {
  const { config } = evh.explorer;
  const rows = async (name) => {
    const found = [];
    for await (const { cells } of (await evh.table(name)).scan()) found.push({ ...cells });
    return found;
  };
  const teams = await (await evh.table(config.fieldValues)).column("team");
  return [await rows(config.items), await rows(config.previews), teams];
}"""


def row(n, word="first"):
    return {"id": f"i{n}", "text": f"{word} text {n}.{PADDING}", "label": "a", "team": f"t{n % 3}"}


def chain(root, n_versions):
    """`v0`, then versions that each add two items, reword one and drop one."""
    project = DataProject.create_in(root, egress=EGRESS)
    project.create("v0", list(map(row, range(N_FIRST))), "--public-field team")
    for n in range(1, n_versions):
        rows = [row(N_FIRST + 2 * n), row(N_FIRST + 2 * n + 1), row(70 * n - 60, "reworded")]
        project.create(f"v{n}", rows, f"--from v{n - 1} --drop i{n}")
    return project


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    built = chain(tmp_path_factory.mktemp("chain"), N_VERSIONS)
    built.evh("catalog")
    return built


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    """The same project when `v1` was one of the latest two versions."""
    built = chain(tmp_path_factory.mktemp("short"), 3)
    built.evh("catalog")
    return built


def holders(project, text):
    """The files outside `api/` that hold the text."""
    files = project.files("site").items()
    return [name for name, data in files if text.encode() in data and "/api/" not in name]


def test_a_longer_chain_holds_no_more_copies_of_an_items_text(project, short):
    for text in ["first text 0.", "first text 300.", "first text 599."]:
        assert 0 < len(holders(project, text)) <= len(holders(short, text)) <= 6
    # Only older versions have these: one page, the table of previews and that of whole items.
    for text in ["first text 5.", "first text 290."]:
        assert len(holders(project, text)) == 3


def test_the_api_still_gives_each_versions_items_whole(project):
    for n in range(N_VERSIONS):
        published = json.loads((project.root / f"site/api/items/v{n}/0.json").read_bytes())
        assert {one["item"]: one["input"] for one in published} == project.inputs(f"v{n}")


def test_each_versions_explorer_has_exactly_its_own_items(project, browser):
    site = project.root / "site"
    with watched_page(browser, site.as_uri()) as page:
        for n in range(N_VERSIONS):
            page.goto((site / f"items/v{n}/1.html").as_uri())
            page.wait_for_function("evh.table && evh.explorer")
            whole, previews, teams = page.evaluate(READ_ITEMS)
            items = project.items(f"v{n}").values()
            wanted = [(item.id, item.input) for item in items]
            assert [(one["item"], one["input"]) for one in whole] == wanted
            assert [(one["item"], one["input"]) for one in previews] == wanted
            assert teams == [item.fields["team"] for item in items]
        page.goto(f"{(site / 'items/v2/1.html').as_uri()}#item=i290")
        expect(page.locator("#item-view")).to_contain_text("first text 290.")


def test_a_version_keeps_its_addresses_as_it_grows_older(project, short):
    assert project.files("site/items/v1").keys() == short.files("site/items/v1").keys()


def test_an_older_versions_pages_lead_to_every_item_without_scripts(project):
    site = project.root / "site"
    pages = [site / "datasets/v1.html", *sorted(site.glob("items/v1/[2-9].html"))]
    texts = [page.read_text() for page in pages]
    own = re.findall(r'<tr id="row-(\d+)">', "".join(texts))
    assert own == ["2", "80"]
    assert 'The latest one made from it is <a href="../datasets/v8.html">' in texts[0]
    found = {item: "".join(texts) for item in ("i2", "i80")}
    for page, text in zip(pages, texts, strict=True):
        for link, ids in POINTER.findall(text):
            found |= dict.fromkeys(ids.split(", "), (page.parent / link).read_text())
    assert found.keys() == project.inputs("v1").keys()
    assert [item for item, text in project.inputs("v1").items() if text not in found[item]] == []


def test_search_finds_an_old_wording_once_and_a_lasting_one_in_the_latest_versions(
    project, browser
):
    site = project.root / "site"
    with watched_page(browser, site.as_uri()) as page:
        page.goto((site / "runs.html").as_uri())
        for text, versions in [("first text 290.", ["v4"]), ("first text 599.", ["v7", "v8"])]:
            page.fill("#search", f"{text} and so")
            wanted = text.removeprefix("first text ").rstrip(".")
            links = page.locator(f'#search-results[aria-busy=false] a[href$="item=i{wanted}"]')
            expect(links).to_have_count(len(versions))
            found = [link.get_attribute("href").split("/")[-2] for link in links.all()]
            assert sorted(found) == versions


def test_a_version_that_a_goal_uses_lists_its_items_itself(tmp_path):
    project = chain(tmp_path, 4)
    project.arm("a", "def answer(text): return 'a'")
    project.goal(dataset="v0")
    project.evh("catalog")
    assert "first text 0." in (project.root / "site/datasets/v0.html").read_text()
    assert "first text 0." not in (project.root / "site/datasets/v1.html").read_text()


def test_a_version_whose_rows_are_too_scattered_gets_tables_of_its_own(tmp_path):
    project = DataProject.create_in(tmp_path, egress=EGRESS)
    project.create("v0", list(map(row, range(1500))))
    project.create("v1", [row(n, "reworded") for n in range(0, 1500, 2)], "--from v0")
    project.create("v2", [row(2000)], "--from v1")
    project.evh("catalog")
    assert not any(b'"offsets"' in data for data in project.files("site/shards").values())
