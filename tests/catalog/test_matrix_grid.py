import json
import re
from dataclasses import replace

import pytest
from axe_playwright_python.sync_playwright import Axe

from evaluation_harness.store.copies import CopyManifest, read_copy_manifest
from evaluation_harness.store.hashing import digest_bytes
from evaluation_harness.store.project import COPY_FOLDER, COPY_MANIFEST
from support.browser import watched_page
from support.data_project import DataProject

CODE = """
    def answer(text, right=0, more=0, **_):
        return text if int(text[1:]) < right + more else "no"
"""
SYSTEM = {"callable": "s.py:answer"}
ROUTE = {
    "size": {"small": {"params.right": 4}, "large": {"params.right": 12}},
    "style": {"short": {}, "steps": {"params.style": "steps"}},
    "params.more": [0, 8],
}


def matrix(project, name, axes):
    project.write(f"data/arms/{name}.yaml", {"system": SYSTEM, "matrix": axes})


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    project = DataProject.create_in(tmp_path_factory.mktemp("swept"), egress=["system_config"])
    project.echo_items(20)
    project.write("s.py", CODE)
    matrix(project, "route", ROUTE)
    matrix(project, "one", {"params.right": [1, 10]})
    matrix(project, "two", {"params.right": [2, 3], "<b>&": {"x": {}}})
    arms = ["one.*", "two.*", "route.small.*", "route.large.short.*", "route.large.steps.0"]
    project.goal(arms=arms, baseline="one.10", decide={"limits": {"ok": {"min": 0.4}}})
    project.evh("run --goal g")
    matrix(project, "one", {"params.right": [1, 10, 15]})
    matrix(project, "route", ROUTE | {"style": {"short": {}, "steps": {"params.style": "new"}}})
    project.evh("catalog")
    return project


def page_of(project):
    return (project.root / "site/goals/g.html").read_text()


def test_each_cell_stands_under_its_values_and_says_how_its_arm_did(swept, browser):
    base = f"{(swept.root / 'site').as_uri()}/"
    with watched_page(browser, base) as page:
        page.goto(f"{base}goals/g.html")
        cells = page.locator(".sweep tbody td").evaluate_all(
            """cells => cells.map((cell) => {
                const table = cell.closest("table"), row = cell.parentElement;
                const heads = [table.caption, row.cells[0],
                    [...table.tHead.rows].at(-1).cells[cell.cellIndex]];
                return [cell.querySelector("a").href.match(/arms.(.*).html/)[1],
                    [heads.map((one) => one?.innerText), cell.innerText.replace(/\\s+/g, " ")]];
            })"""
        )
        cells = dict(cells)
        assert page.locator("[data-recommendation]").count() == 1
        assert "<b>&" in page.get_by_label("The matrix two").inner_text()
    assert len(cells) == 13
    assert cells["route.large.short.8"] == [
        ["size: large", "short", "8"],
        "● 100.0% [83.2%, 100.0%] recommended best",
    ]
    assert cells["route.small.short.8"][0] == ["size: small", "short", "8"]
    assert cells["one.10"] == [[None, "10", "ok"], "50.0% [27.2%, 72.8%] best here baseline"]
    assert cells["one.1"][1] == "5.0% [0.1%, 24.9%] ruled out"
    assert cells["one.15"][1] == "not run"
    assert cells["route.small.steps.0"][1] == "stale"
    assert cells["route.large.steps.8"][1] == "not in this goal"
    swept.evh("verify site")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_the_grids_pass_axe_and_fit_the_screen(swept, browser, scheme, width):
    base, viewport = f"{(swept.root / 'site').as_uri()}/", {"width": width, "height": 800}
    with watched_page(browser, base, color_scheme=scheme, viewport=viewport) as page:
        page.goto(f"{base}goals/g.html")
        found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
        assert found.violations_count == 0, found.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_copy_has_the_same_grids_and_one_from_before_them_opens(swept, tmp_path):
    swept.evh("copy-data --out", tmp_path / "copy")
    copy = replace(swept, root=tmp_path / "copy")
    copy.evh("catalog")
    assert page_of(copy) == page_of(swept)
    listings = json.loads((copy.root / COPY_FOLDER / "listings.json").read_bytes())
    for arm in listings["facts"]["arms"]:
        del arm["matrix"]
    data = json.dumps(listings).encode()
    hashes = read_copy_manifest(copy.project).files | {"listings.json": digest_bytes(data)}
    copy.write(f"{COPY_FOLDER}/listings.json", data)
    copy.write(COPY_MANIFEST, CopyManifest(files=hashes).to_bytes())
    copy.evh("catalog")
    assert "The matrix" not in page_of(copy)


def imported_sweep(project, axes):
    """Results brought in under the arms' names, which is quicker than running them."""
    project.write("s.py", CODE)
    matrix(project, "m", axes)
    names = ["m"]
    for values in axes.values():
        names = [f"{name}.{value}" for name in names for value in values]
    project.scores({name: [1, int(name == names[-1]), n % 2] for n, name in enumerate(names)})
    project.evh("catalog")
    page = page_of(project)
    linked = re.findall(r'(?:src|href)="[./]*(static/[^"?]+)', page)
    assets = sum((project.root / "site" / path).stat().st_size for path in linked)
    assert len(page.encode()) + assets < 200_000
    return page, len(re.findall(r'<td[^>]*><a href="../arms/', page))


def test_256_arms_fit_the_page_and_a_withheld_key_is_said_to_be(project):
    page, n_cells = imported_sweep(project, {f"params.private{n}": [1, 2, 3, 4] for n in range(4)})
    assert n_cells == 256
    assert "12 more tables" in page
    assert "withheld (system_config)" in page
    assert b"private0" not in b"".join(project.files("site").values())


def test_a_grid_with_no_room_keeps_its_best_rows_and_counts_them(project):
    page, n_cells = imported_sweep(project, {"params.k": [f"{'v' * 90}{n}" for n in range(260)]})
    assert 100 < n_cells < 260
    assert f"{n_cells} of the matrix’s 260 arms" in page
    assert '<td class="chosen">' in page
    further = b"".join(
        data for path, data in project.files("site/more").items() if "matrix" in path
    )
    assert len(re.findall(rb'<td[^>]*><a href="../../arms/', further)) == 260
