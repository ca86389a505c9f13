"""A page shows before its scripts and data. Nothing that a reader does meanwhile may be lost."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from support.browser import watched_page
from support.data_project import DataProject

LIVE_CONTROLS = "main :is(input, select, button):enabled:visible"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """`old` fails the even items. Answers are long, so that few share a file."""
    project = DataProject.create_in(
        tmp_path_factory.mktemp("slow"), egress=["raw_inputs", "raw_outputs"]
    )
    project.create("d", [{"id": f"i{n}", "text": f"question {n}."} for n in range(30)])
    project.scores(
        {"new": [1] * 30, "old": [n % 2 for n in range(30)]},
        columns={"output": lambda arm, n: f"{arm} answers {n}. " + "and so on " * 5000},
    )
    project.evh("catalog")
    return f"{(project.root / 'site').as_uri()}/"


@pytest.fixture
def page(browser, base):
    with watched_page(browser, base) as opened:
        yield opened


def wait_for_request(page, held):
    for _ in range(1000):
        if held:
            return
        page.wait_for_timeout(10)
    pytest.fail("the page asked for nothing that could be held back")


@contextmanager
def before_scripts(page, address):
    """Opens a page, and holds back the first deferred script, which all the others wait for."""
    held = []
    page.route("**/static/search.js*", lambda route: held.append(route), times=1)
    page.goto(address, wait_until="commit")
    expect(page.locator("footer")).to_be_visible()
    wait_for_request(page, held)
    # The footer can show before the parser has reached the end of the page.
    page.wait_for_function("() => document.readyState === 'interactive'")
    yield
    assert page.evaluate("document.readyState") == "interactive"
    held[0].continue_()
    page.wait_for_load_state("domcontentloaded")


@pytest.fixture
def before_data(page):
    """Holds back whatever data the page does not have yet."""
    held, is_open = [], True
    # A page from disk heeds only the routes that were set before it opened.
    page.route("**/shards/*", lambda route: route.continue_() if is_open else held.append(route))

    @contextmanager
    def holding():
        nonlocal is_open
        is_open = False
        yield
        wait_for_request(page, held)
        is_open = True
        for route in held:
            route.continue_()

    return holding


def matches(page, n):
    expect(page.locator("#status")).to_contain_text(f"{n} of 30 items match")


def test_the_explorers_controls_take_input_only_once_they_can_act_on_it(page, base):
    with before_scripts(page, f"{base}explore/g/1.html"):
        expect(page.locator("#q")).to_be_visible()
        expect(page.locator(LIVE_CONTROLS)).to_have_count(0)
    page.fill("#q", "question 23.")
    matches(page, 1)
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


@pytest.mark.parametrize("path", ["index", "datasets", "datasets/d", "goals/g", "arms/new", "runs"])
def test_other_pages_offer_no_control_that_does_nothing_yet(page, base, path):
    with before_scripts(page, f"{base}{path}.html"):
        expect(page.locator(LIVE_CONTROLS)).to_have_count(0)


def test_a_row_that_is_clicked_early_opens(page, base):
    with before_scripts(page, f"{base}explore/g/1.html"):
        page.get_by_role("link", name="i3", exact=True).click()
    expect(page.locator("#item-view")).to_contain_text("question 3.")


def test_a_search_that_is_entered_early_opens_its_best_match(page, base):
    with before_scripts(page, f"{base}index.html"):
        page.keyboard.type("/old")
        page.keyboard.press("Enter")
    expect(page).to_have_url(f"{base}arms/old.html")


def test_the_theme_switches_at_once(page, base):
    with before_scripts(page, f"{base}index.html"):
        page.click("#theme")
        expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_skipping_to_the_content_early_keeps_the_filters(page, base):
    with before_scripts(page, f"{base}explore/g/1.html#show=failures"):
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_be_focused()
    matches(page, 15)


def test_an_enter_pressed_elsewhere_opens_no_match(page, base):
    with before_scripts(page, f"{base}index.html"):
        page.fill("#search", "old")
        page.press("#theme", "Enter")
    expect(page.locator("#search-results")).to_contain_text("1 match.")
    expect(page).to_have_url(f"{base}index.html")


def test_an_address_with_a_filter_never_shows_unfiltered_rows(page, base, before_data):
    with before_data():
        with before_scripts(page, f"{base}explore/g/1.html#show=failures"):
            expect(page.locator("#results tr:visible, #status:visible")).to_have_count(0)
        expect(page.locator("#status")).to_have_text("Loading…")
        expect(page.locator("#results a")).to_have_count(0)
    matches(page, 15)


def test_a_static_row_opens_under_the_filter_just_chosen(page, base, before_data):
    with before_data():
        page.goto(f"{base}explore/g/1.html", wait_until="domcontentloaded")
        page.select_option("#show", "failures")
        page.locator("#results").get_by_text("question 2.").click()
    expect(page.locator("#position")).to_have_text("Item 2 of 15 matching")


@pytest.mark.parametrize(
    ("link", "then"), [("#open-2", "item=i2"), ("#results thead a:text('old')", "sort=old")]
)
def test_the_last_tables_links_keep_the_text_just_typed(page, base, before_data, link, then):
    page.goto(f"{base}explore/g/1.html")
    matches(page, 30)
    with before_data():
        page.fill("#q", "question 2")
        page.click(link)
    expect(page).to_have_url(f"{base}explore/g/1.html#q=question+2&{then}")


def test_the_last_count_goes_as_soon_as_the_filter_changes(page, base, before_data):
    page.goto(f"{base}explore/g/1.html")
    matches(page, 30)
    with before_data():
        page.fill("#q", "question 2")
        expect(page.locator("#status")).not_to_contain_text("match")
    matches(page, 11)


def test_a_row_keeps_the_focus_when_the_data_arrives(page, base, before_data):
    with before_data():
        page.goto(f"{base}explore/g/1.html", wait_until="domcontentloaded")
        page.get_by_role("link", name="i3", exact=True).focus()
    expect(page.locator("#open-3")).to_be_focused()


def test_steps_count_although_their_items_have_not_arrived(page, base, before_data):
    page.goto(f"{base}explore/g/1.html#item=i23")
    expect(page.locator("#position")).to_have_text("Item 24 of 30")
    with before_data():
        page.keyboard.type("jjjjj")
        expect(page.locator("#position")).to_have_text("Item 29 of 30")
        expect(page.locator("#item-name")).to_have_text("Loading…")
        expect(page.locator("#item")).to_have_css("opacity", "0.4")
        page.keyboard.press("Escape")
    expect(page.locator("#open-28")).to_be_focused()


@pytest.fixture
def page_lacking(browser):
    """A page on which the first request for a script fails."""
    with browser.new_page() as page:

        def lacking(script):
            page.route(f"**/static/{script}.js*", lambda route: route.abort(), times=1)
            return page

        yield lacking


@pytest.mark.parametrize("script", ["shards", "explorer/state", "explorer/table", "explorer/main"])
def test_without_one_of_its_scripts_the_explorer_says_so(page_lacking, base, script):
    page = page_lacking(script)
    page.goto(f"{base}explore/g/1.html#show=failures")
    expect(page.locator("#not-loaded")).to_contain_text("Reload it.")
    expect(page.locator("#status")).to_contain_text("Items 1 to", use_inner_text=True)
    expect(page.locator("#status")).to_be_visible()
    expect(page.locator(LIVE_CONTROLS)).to_have_count(0)


def test_without_the_search_script_the_explorer_still_works(page_lacking, base):
    page = page_lacking("search")
    page.goto(f"{base}explore/g/1.html#show=failures")
    expect(page.locator("#not-loaded")).to_be_visible()
    matches(page, 15)


@pytest.mark.parametrize(
    ("script", "state", "shown"),
    [("explorer/parts", "item=i3", "new answers 3."), ("excerpt", "q=question+23", "1 of 30")],
)
def test_trying_again_also_runs_what_builds_on_a_script(page_lacking, base, script, state, shown):
    page = page_lacking(script)
    page.goto(f"{base}explore/g/1.html#{state}")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("main")).to_contain_text(shown, use_inner_text=True)


def test_a_download_that_works_clears_the_last_ones_failure(page_lacking, base):
    page = page_lacking("explorer/download")
    page.goto(f"{base}explore/g/1.html")
    page.click("#download")
    expect(page.locator("main")).to_contain_text("Nothing was downloaded")
    with page.expect_download():
        page.click("#download")
    expect(page.locator("main")).not_to_contain_text("Nothing was downloaded")
