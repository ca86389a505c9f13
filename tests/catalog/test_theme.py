"""A project's own look, in real Chromium."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from support.browser import watched_page
from support.servers import serving

LOGO = '<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="28"><circle r="9"/></svg>'
BASE = """{% extends "default/base.html" %}
{% block head %}<meta name="team" content="ours">{% endblock %}
{% block footer %}<p>Questions? Ask the evaluation team.</p>{% endblock %}
"""
PAINTED = """(element, property) => {
    const pen = document.createElement("canvas").getContext("2d");
    pen.fillStyle = getComputedStyle(element)[property];
    pen.fillRect(0, 0, 1, 1);
    return [...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)];
}"""


@pytest.fixture
def small(project):
    project.scores({"kept": [1] * 30, "dropped": [0] * 30}, "--tag lane=a", baseline="dropped")
    return project


def pages_of(project):
    project.evh("catalog")
    return {n: d.decode() for n, d in project.files("site").items() if n.endswith(".html")}


def luminance(colour):
    linear = (c / 12.92 / 255 if c < 11 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in colour)
    return sum(part * c for part, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


def test_every_page_has_the_themes_head_and_footer_and_keeps_its_downloads(small):
    def downloads(page):
        return re.findall(r'href="[./]*((?:api|csv)/[^"]*)"', page)

    before = pages_of(small)
    small.write("data/theme/base.html", BASE)
    after = pages_of(small)
    assert downloads(before["site/datasets.html"]) == ["api/datasets.json", "csv/datasets.csv"]
    for name, page in after.items():
        assert all(part in page for part in ('content="ours"', "Ask the evaluation team")), name
        assert downloads(page) == downloads(before[name]), name


@pytest.mark.parametrize(
    "footer", ["{{ super() }}", "<code>{{ self.command() }}</code>{{ self.downloads() }}"]
)
def test_a_footer_that_kept_the_downloads_itself_has_them_once(small, footer):
    base = f'{{% extends "default/base.html" %}}{{% block footer %}}{footer}{{% endblock %}}'
    small.write("data/theme/base.html", base)
    assert pages_of(small)["site/runs.html"].count("csv/runs.csv") == 1


def test_a_theme_may_replace_one_macro_and_keeps_the_others(small):
    small.write(
        "data/theme/macros.html",
        "{% macro goal_card(g, h) %}Ours: {{ badge(g.goal) }}{% endmacro %}",
    )
    pages = pages_of(small)
    assert 'Ours: <span class="badge ">g</span>' in pages["site/goals.html"]
    assert 'class="term"' in pages["site/runs.html"]


@pytest.mark.parametrize("accent", ["teal", "#ff0", "black", "white", "light-dark(navy, navy)"])
def test_one_colour_gives_a_readable_site_in_both_modes(small, browser, accent):
    small.write("data/theme/style.css", f":root {{ --accent: {accent} }}")
    small.evh("catalog")
    site = (small.root / "site").as_uri()
    for scheme in ("light", "dark"):
        with watched_page(browser, site, color_scheme=scheme) as page:
            page.goto(f"{site}/goals/g.html")
            link = page.locator(".crumbs a").first.evaluate(PAINTED, "color")
            tint = page.locator(".chosen").first.evaluate(PAINTED, "backgroundColor")
            darker, lighter = sorted(map(luminance, (link, tint)))
            assert (lighter + 0.05) / (darker + 0.05) >= 4.5
            if accent == "teal":
                assert link[0] < link[1] == pytest.approx(link[2], abs=2)
                assert tint[0] < tint[1] == pytest.approx(tint[2], abs=5)
                found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
                assert found.violations_count == 0, found.generate_report()


def test_a_theme_that_sets_the_page_and_the_tint_keeps_its_colours(small):
    style = ":root { --accent: yellow; --page: black; --tint: #222 }"
    small.write("data/theme/style.css", style)
    small.evh("catalog")
    assert (small.root / "site/static/theme.css").read_text() == style


def test_a_logo_is_shown_for_each_mode_and_goes_into_a_copy(small, browser):
    small.write("data/theme/logo.svg", LOGO.format(40))
    small.write("data/theme/logo-dark.svg", LOGO.format(50))
    small.write("data/theme/Screen Shot.png", "not a name for the web")
    small.evh("copy-data --out copy")
    copy = type(small)(small.root / "copy")
    assert "Screen Shot.png is not published" in copy.evh("catalog").stderr
    site = (copy.root / "site").as_uri()
    for scheme, widths in (("light", (40, 50)), ("dark", (50, 40))):
        with watched_page(browser, site, color_scheme=scheme) as page:
            page.goto(f"{site}/goals/g.html")
            for width in widths:
                expect(page.locator("header img:visible")).to_have_js_property("width", width)
                page.click("#theme")


def test_the_404_page_has_the_theme_at_any_depth_with_no_other_file(small, browser):
    small.write("data/theme/base.html", BASE)
    small.write("data/theme/logo.svg", LOGO.format(40))
    small.write("data/theme/style.css", b"/* </style> */\r\nh1 { color: rgb(1, 2, 3) }\r\n")
    small.evh("catalog")
    lost, asked = (small.root / "site/404.html").read_bytes(), []

    def handle(request):
        asked.append(request.path)
        return 404, lost, {"Content-Type": "text/html"}

    with serving(handle) as server, browser.new_page() as page:
        page.goto(f"{server.url}/x/y/z")
        expect(page.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
        expect(page.locator("header img")).to_have_js_property("naturalWidth", 40)
        expect(page.locator("footer")).to_contain_text("Ask the evaluation team")
        expect(page.locator("a[href]")).to_have_text(["Skip to the content"])
    assert asked == ["/x/y/z"]


def test_a_dead_link_in_a_datasets_description_is_text_and_stops_no_build(small):
    text = "See [the notes](notes/é.md), [the goal](../goals/g.html) and [below](#nowhere)."
    small.evh("dataset-edit d --description", text)
    assert "evh dataset-edit d --description" in small.evh("catalog").stderr
    page = (small.root / "site/datasets/d.html").read_text()
    said = (
        'See the notes (notes/é.md), <a href="../goals/g.html">the goal</a> and below (#nowhere).'
    )
    assert said in page
    small.evh("verify site")
