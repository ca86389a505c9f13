"""Lists too long for one page, on a synthetic project with long names and many tags."""

import re
import sys
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from support.browser import watched_page
from support.data_project import DataProject

sys.path.append(str(Path(__file__).resolve().parents[2] / "benchmarks"))
import long_lists
from long_lists import name

N = 170
BUDGET = 200_000


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    project = DataProject(long_lists.build(tmp_path_factory.mktemp("lists") / "p", N))
    project.evh("catalog")
    project.evh("verify site")
    return project.root / "site"


@pytest.fixture
def page(browser, site):
    with watched_page(browser, site.as_uri(), base_url=f"{site.as_uri()}/") as opened:
        yield opened


@pytest.fixture
def plain_page(browser, site):
    settings = {"base_url": f"{site.as_uri()}/", "java_script_enabled": False}
    with watched_page(browser, site.as_uri(), **settings) as opened:
        yield opened


def through_pages(page, links, label):
    """What `links` finds on this page and on each that follows, and how many pages those are."""
    found, n_pages = page.locator(links).all_text_contents(), 1
    later = page.get_by_role("navigation", name=label, exact=True).locator("[rel=next]")
    while later.count():
        page.goto(later.evaluate("link => link.href"))
        found, n_pages = found + page.locator(links).all_text_contents(), n_pages + 1
    return [text.strip() for text in found], n_pages


def test_every_page_is_within_budget(site):
    for path in site.rglob("*.html"):
        data = path.read_bytes()
        linked = re.findall(rb'(?:src|href)="[./]*(static/[^"?]+)', data)
        linked += [b"search/tags.js"] * (b"datasets.js" in data)
        assert len(data) + sum((site / one.decode()).stat().st_size for one in linked) < BUDGET, (
            path
        )


@pytest.mark.parametrize(
    ("kind", "address", "links"),
    [
        ("dataset", "datasets.html", "tbody th a"),
        ("capture", "captures.html", "tbody th"),
        ("run", "runs.html", "tbody th a"),
        ("arm", "runs.html#arms", ".columns a"),
        ("goal", "goals.html", "article h2 a"),
    ],
)
def test_each_thing_is_on_one_page_that_needs_no_script(plain_page, kind, address, links):
    plain_page.goto(address)
    expect(plain_page.locator("main")).to_contain_text(f"of {N} {kind}s")
    found, n_pages = through_pages(plain_page, links, f"Pages of {kind}s")
    assert sorted(int(re.search(r"(\d+)\??$", one)[1]) for one in found) == list(range(N))
    assert n_pages > 1


def test_an_arm_in_many_goals_has_them_all(plain_page):
    plain_page.goto(f"arms/{name('arm', 0)}.html")
    first = plain_page.locator("main h2 a").all_text_contents()
    plain_page.get_by_role("link", name="Next").click()
    plain_page.wait_for_url("**/more/*")
    rest, _ = through_pages(plain_page, "main h2 a[href*='/goals/']", "Pages of this part")
    assert len(set(first + rest)) == len(first + rest) == N


def test_an_explorer_counts_the_goals_on_its_dataset_that_it_does_not_name(plain_page):
    plain_page.goto(f"explore/{name('goal', 99)}/1.html")
    links = plain_page.locator("#boards a")
    expect(links).to_have_count(10)
    expect(links.last).to_have_text(f"{N - 9} more goals")


def test_a_tag_finds_datasets_of_every_page(page):
    page.goto("datasets.html")
    page.get_by_label("Only the tag").select_option("team=team-3")
    wanted = [name("dataset", n) for n in range(3, N, 7)]
    expect(page.locator("tbody th a")).to_have_text(wanted)
    expect(page.locator("main")).to_contain_text(f"{len(wanted)} of all {N} datasets have this tag")
    expect(page.locator(".pager:visible")).to_have_count(0)
    page.get_by_role("link", name=name("capture", 3), exact=True).click()
    expect(page.locator("tr:target th")).to_have_text(name("capture", 3))


def test_groups_are_counted_over_all_datasets_and_paged(page):
    page.goto("datasets-2.html#group=aspect-0")
    expect(page.locator("tr:has([scope=rowgroup])")).to_have_text(
        [re.compile("value-085 datasets$"), re.compile("value-185 datasets, 15 on this page$")]
    )
    expect(page.locator("main")).to_contain_text(f"All {N} datasets, in 2 groups")
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
    assert found.violations_count == 0, found.generate_report()
    page.get_by_role("link", name="Next").click()
    expect(page.locator("tbody th a")).to_have_count(N - 100)


def test_sorting_covers_all_datasets(page):
    page.goto("datasets.html")
    page.get_by_role("button", name="Dataset").dblclick()
    newest = [name("dataset", N - 1 - n) for n in range(100)]
    expect(page.locator("tbody th a")).to_have_text(newest)


def test_a_row_that_a_script_draws_is_the_row_that_the_build_wrote(page):
    def rows():
        return page.locator("tbody tr").evaluate_all(
            """rows => rows.slice(0, 40).map(row => [row.innerText.replace(/\\s+/g, " ").trim(),
                [...row.querySelectorAll("a")].map(link => link.href)])"""
        )

    page.goto("datasets.html")
    written = rows()
    page.goto("datasets.html#page=1")
    expect(page.locator("main")).to_contain_text(f"All {N} datasets")
    assert rows() == written


def test_an_old_address_leads_to_its_capture_with_or_without_scripts(page, plain_page):
    oldest = name("capture", 0)
    page.goto(f"captures.html#{oldest}")
    assert page.text_content("tr:target th").strip() == oldest
    plain_page.goto(f"captures.html#{oldest}")
    plain_page.locator(".notice:visible a").click()
    expect(plain_page.locator(f"tr#{oldest}")).to_be_visible()
    newest = name("capture", N - 1)
    page.goto(f"captures-2.html#{newest}")
    assert page.text_content("tr:target th").strip() == newest
    page.goto("captures.html#nothing")
    expect(page.locator(".notice:visible")).to_have_text("No capture is named “nothing”.")


def test_a_large_family_counts_what_is_not_drawn_and_lists_it(plain_page):
    plain_page.goto(f"datasets/{name('dataset', 39)}.html")
    drawn = plain_page.locator(".lineage .node title").all_text_contents()
    n_datasets = sum(one.startswith(("dataset", "version")) for one in drawn)
    n_goals = sum(one.startswith("goal") for one in drawn)
    left_out = f"Not drawn: {40 - n_datasets} more datasets and {N - n_goals} more goals."
    expect(plain_page.locator("main")).to_contain_text(left_out)
    folded = [int(n) for one in drawn for n in re.findall(r"^captures (\d+) earlier", one)]
    assert sum(folded) + sum(one.startswith("capture ") for one in drawn) == 40
    plain_page.get_by_role("link", name="See the whole family").click()
    plain_page.wait_for_url("**/more/*")
    found, _ = through_pages(plain_page, ".entries li > a", "Pages of this part")
    assert len(set(found)) == 40 + N


def test_tags_past_the_menus_room_are_offered_on_request(project, browser):
    for dataset in "ab":
        tags = " ".join(f"--tag k{n}={dataset * 50}" for n in range(100))
        project.create(dataset, [{"text": dataset}], tags)
    project.evh("catalog")
    site = (project.root / "site").as_uri()
    with watched_page(browser, site) as page:
        page.goto(f"{site}/datasets.html")
        expect(page.get_by_role("link", name="88 more tags")).to_have_count(2)
        page.select_option("#tag", "…")
        expect(page.locator("#tag option")).to_have_count(201)
        page.select_option("#tag", f"k99={'b' * 50}")
        expect(page.locator("tbody th a")).to_have_text(["b"])
