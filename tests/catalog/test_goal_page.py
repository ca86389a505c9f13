"""A goal's page below its first screen, in a browser: its links, its charts and its budget."""

import re
from itertools import combinations

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from support import racers
from support.browser import watched_page
from support.data_project import DataProject

LONG = "customer-support-triage-with-the-large-model"
LABELS = ["cat & dog", "<b>bird</b>", "סוס"]
CODE = f"""
    import evaluation_harness as evh

    def answer(text, every, cost):
        n = int(text[1:])
        if n == every:
            raise ValueError
        return evh.Result({LABELS!r}[(n + (n % every == 0)) % 3], cost_usd=cost)
"""
PHONE = {"viewport": {"width": 375, "height": 800}}
BOXES = """chart => [...chart.querySelectorAll("text")].map((text) => {
    const { left, right, top, bottom } = text.getBoundingClientRect();
    return [text.textContent, left, right, top + 2, bottom - 2];
})"""


@pytest.fixture(scope="module")
def routed(tmp_path_factory):
    project = DataProject.create_in(
        tmp_path_factory.mktemp("routed"), egress=["raw_inputs", "raw_outputs"]
    )
    rows = [
        {"id": f"i{k}", "text": f"t{k}", "label": LABELS[k % 3] if k < 88 else ""}
        | {"team": ["", "a&b", "c"][k // 30], "desk": k % 18}
        for k in range(90)
    ]
    project.create("d", rows, "--public-field team --public-field desk")
    for n in range(14):
        params = {"every": [11, 10, 9, 2][min(n, 3)], "cost": 0.00011 + n / 1e6 + (n > 9) / 1e4}
        project.arm(f"{LONG}-prompt-v{n}", CODE, params=params, replicates=1 + (n == 0))
    project.goal(baseline=f"{LONG}-prompt-v1")
    project.policy({"min": 0.85}, {"min": 0.6})
    project.evh("run --goal g", code=None)
    project.evh("catalog")
    project.evh("verify site")
    return f"{(project.root / 'site').as_uri()}/"


def n_rows_at(page, address):
    page.goto("about:blank")
    page.goto(address)
    expect(page.locator("#status")).to_contain_text("items match")
    expect(page.locator("#problems")).to_be_empty()
    return int(page.inner_text("#status").split()[0])


def links_in(page, region, selector="td a, th small a"):
    links = page.get_by_role("region", name=region, exact=True).locator(selector)
    return links.evaluate_all("all => all.map((a) => [a.textContent, a.href])")


def test_the_count_on_each_link_is_that_of_the_rows_that_it_opens(routed, browser):
    with watched_page(browser, routed) as page:
        page.goto(f"{routed}goals/g.html")
        weak, confusions = links_in(page, "Weak slices"), links_in(page, "Confusions")
        pairs, cells = links_in(page, "Head to head"), links_in(page, "Slices by team")
        assert min(map(len, (weak, confusions, pairs))) > 5
        for text, address in [*weak[:6], *confusions[:6]]:
            assert n_rows_at(page, address) == int(re.search(r"\d+", text)[0]), address
        for text, address in pairs[:3]:
            assert n_rows_at(page, address) == sum(map(int, text.split()[-1].split("–")))
        assert [n_rows_at(page, address) for _, address in cells[:3]] == [30, 30, 30]
        n_rows_at(page, confusions[0][1])
        page.get_by_role("link", name="Drop this filter").click()
        expect(page.locator("#status")).to_contain_text("90 of 90")
        page.goto(f"{routed}explore/g/1.html#by=other&expected=a&answered=b")
        expect(page.locator("#problems")).to_contain_text("no confusions of “other”")


def test_every_arm_is_in_the_heat_map_and_the_best_is_marked_in_text(routed, browser):
    with watched_page(browser, routed, java_script_enabled=False) as page:
        page.goto(f"{routed}goals/g.html")
        table = page.get_by_role("region", name="Slices by team")
        assert table.locator("tbody tr").count() == 14
        assert "28 items: few, 2 left out" in table.locator("thead").inner_text()
        for column in range(2, 5):
            cells = table.locator(f"tbody td:nth-child({column})").all_inner_texts()
            figures = [float(text.partition("%")[0]) for text in cells]
            assert ["★" in text for text in cells] == [one == max(figures) for one in figures]
        assert not re.search("ALLOW|BLOCK|PASS|FAIL|INSUFFICIENT", page.content())
        assert page.locator("details.gate table").count() == 14


@pytest.mark.parametrize("width", [375, 1280])
def test_no_text_of_a_chart_covers_another_and_no_two_names_are_alike(routed, browser, width):
    with watched_page(browser, routed, viewport={"width": width, "height": 800}) as page:
        page.goto(f"{routed}goals/g.html")
        page.get_by_text("2 more arms").click()
        first, more, frontier = (
            one.evaluate(BOXES) for one in page.locator(".figures .chart").all()
        )
        for chart in (first, more, frontier):
            assert all(left >= 0 and right <= width for _, left, right, _, _ in chart)
            for a, b in combinations(chart, 2):
                assert a[2] <= b[1] or b[2] <= a[1] or a[4] <= b[3] or b[4] <= a[3], (a, b)
        assert len({text for text, *_ in first + more if "prompt-v" in text}) == 14
        ticks = [[box[:3] for box in c if re.fullmatch(r"\d+%", box[0])] for c in (first, more)]
        assert ticks[0] == ticks[1] != []
        n_named = sum("-v" in text for text, *_ in frontier)
        assert n_named + page.locator(".key li").count() == 14


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_on_a_phone_it_passes_axe_and_only_grids_scroll_sideways(routed, browser, scheme):
    with watched_page(browser, routed, color_scheme=scheme, **PHONE) as page:
        page.goto(f"{routed}goals/g.html")
        found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
        assert found.violations_count == 0, found.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        frames = page.locator(".scroll:not(:has(.heat))")
        assert frames.evaluate_all("all => all.every((one) => one.scrollWidth <= one.clientWidth)")


def test_on_a_phone_the_explorer_shows_each_arms_whole_name(routed, browser):
    with watched_page(browser, routed, **PHONE) as page:
        page.goto(f"{routed}explore/g/1.html")
        cell = page.locator(f'#results[aria-busy="false"] td[data-name^="{LONG}"]').first
        name = cell.evaluate("cell => parseFloat(getComputedStyle(cell, '::before').height)")
        assert 40 < name <= cell.bounding_box()["height"]


def test_a_goal_too_large_for_one_page_loses_nothing_and_keeps_to_the_budget(project, browser):
    arms = [f"{LONG}-{LONG}-{n}" for n in range(100)]
    fields = {f"field{n}": 2 + 24 * (n == 0) for n in range(12)}
    rows = [
        {"id": f"i{k}", "text": f"t{k}"} | {f: f"{LONG}-{k % n}" for f, n in fields.items()}
        for k in range(52)
    ]
    project.write("data/project.yaml", {"egress": ["raw_inputs"]})
    project.create("d", rows, " ".join(f"--public-field {name}" for name in fields))
    project.scores({arm: [int(k != n % 52) for k in range(52)] for n, arm in enumerate(arms)})
    project.policy({"min": 0.5})
    project.evh("catalog")
    project.evh("verify site")
    site = project.root / "site"
    pages = {path: path.read_text() for path in [site / "goals/g.html", *site.glob("more/g/*")]}
    for path, html in pages.items():
        linked = set(re.findall(r'(?:src|href)="[./]*(static/[^"?]+)', html))
        assert path.stat().st_size + sum((site / one).stat().st_size for one in linked) < 200_000

    reached, ahead = set(), [site / "goals/g.html"]
    while ahead:
        reached.add(path := ahead.pop())
        links = {site / one for one in re.findall(r'href="[./]*(more/[^"]+)', pages[path])}
        ahead = list({*ahead, *links} - reached)
    assert reached == set(pages)
    text = "".join(pages.values())
    assert len(set(re.findall(r'data-figure="(s[\d.]+)"', text))) == 100 * sum(fields.values())
    assert len(set(re.findall(r'data-figure="0\.(\d+)\.0"', text))) == 100
    assert len(set(re.findall(r'aria-label="p on ([^"]+)"', text))) == 100
    assert len(set(re.findall(r'<g class="\w+"><title>([^<]+)', text))) == 100
    assert len(set(re.findall(r'data-figure="h(\d+)\.0"', text))) == 99

    grid = (
        pages[site / "goals/g.html"].partition('aria-label="Head to head"')[2].split("</table")[0]
    )
    assert 2 < grid.count("<abbr") == grid.count('<th scope="row">') < 12

    base = f"{site.as_uri()}/"
    with watched_page(browser, base, **PHONE) as page:
        for name in ("arms", "forest", "policy-p"):
            page.goto(f"{base}more/g/{name}.1.html")
            assert page.evaluate("document.documentElement.scrollWidth") <= 375
        found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
        assert found.violations_count == 0, found.generate_report()


def test_an_arm_that_a_race_stopped_is_said_to_be_and_is_the_best_nowhere(project):
    rows = [{"text": f"t{k}", "label": f"t{k}", "f": k % 2} for k in range(200)]
    project.write("data/project.yaml", {"egress": ["raw_inputs"]})
    project.create("d", rows, "--public-field f")
    project.goal()
    for name, rate in {"best": 0.95, "near": 0.94, "poor": 0.1}.items():
        racers.enter(project, name, rate)
    project.evh("run --goal g --race")
    ((n_items, _),) = racers.stops(project).values()
    assert project.json("goals --goal g")["slice_map"][0]["arms"] == list(project.standings())[:2]
    left_out = "a race stopped them after too few items: poor."
    assert left_out in project.evh("goals --goal g").stdout
    project.evh("catalog")
    project.evh("verify site")
    page = (project.root / "site/goals/g.html").read_text()
    assert left_out in page
    assert re.search(f"{n_items}/200<small [^>]*>stopped after {n_items} items", page)
    assert f"(stopped after {n_items} items)</text>" in page


@pytest.mark.parametrize(
    "names",
    [
        [
            "acme-support-router-gpt-4o-mini-2024-07-18-temp0.9-v1",
            "mmm-2024-08-06-temp0.12-www-20240",
        ],
        ["ACME_SUPPORT_ROUTER_WITH_MEMORY_WARM_V1", "claude_sonnet_45"],
        ["summarizer_large", "gpt4o_mini_cot"],
    ],
)
def test_on_a_phone_names_keep_clear_of_figures_and_short_ones_stay_whole(project, browser, names):
    project.scores({names[0]: [1] * 900 + [0] * 100, names[1]: [1] * 895 + [0] * 105})
    project.evh("catalog")
    base = f"{(project.root / 'site').as_uri()}/"
    with watched_page(browser, base, **PHONE) as page:
        page.goto(f"{base}goals/g.html")
        boxes = page.locator(".figures .chart").first.evaluate(BOXES)[:4]
        assert all(right <= 375 for _, _, right, _, _ in boxes)
        for name, figure in (boxes[:2], boxes[2:]):
            assert name[2] + 4 <= figure[1] or name[4] <= figure[3], (name, figure)
        table = page.get_by_role("region", name="Arms", exact=True)
        assert table.evaluate("one => one.scrollWidth <= one.clientWidth")
        for name in (one for one in names if len(one) <= 16):
            link = table.get_by_role("link", name=name)
            assert link.evaluate("one => one.getClientRects().length") == 1
