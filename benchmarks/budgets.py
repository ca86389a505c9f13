"""The site's size budgets: its files, and the bytes that Chromium asks for to show a page."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode, urlsplit
from urllib.request import url2pathname

import long_lists
import projects
from harness import evh, once
from playwright.sync_api import Browser, Page

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support.browser import chromium

HEADER = "| Site | What is measured | Worst case | Size | Budget | |\n|---|---|---|--:|--:|---|"
FIRST_VIEW_KB, ITEM_KB = 200, 500
EXPLORER = "explore/g/1.html"
DRAWN = '#results[aria-busy="false"] tbody tr'
ITEM_DRAWN = '#item-view[aria-busy="false"]'


@dataclass(frozen=True)
class Shape:
    n_items: int
    n_arms: int
    output_bytes: int
    most_files: int | None = None
    most_file_kb: int | None = None

    def __str__(self) -> str:
        return f"{self.n_arms} arms × {self.n_items:,} items × {self.output_bytes:,} bytes"


SHORT = Shape(10_000, 50, 24, most_files=2000, most_file_kb=5000)
LONG = Shape(2000, 10, 8000, most_files=5000)
WIDE = Shape(400, 65, 1000)
N_LISTED = 1000
CROWDED, CROWDED_FIELDS = Shape(400, 200, 8), 40


@dataclass(frozen=True)
class Size:
    shape: Shape | str
    what: str
    sizes: dict[str, float]
    """By case. The largest is the one that counts."""
    budget: int | None
    unit: str = " kB"

    @property
    def is_met(self) -> bool:
        return self.budget is None or max(self.sizes.values()) < self.budget

    def row(self) -> str:
        case, size = max(self.sizes.items(), key=lambda pair: pair[1])
        verdict = "met" if self.is_met else "MISSED"
        held = (f"{self.budget:,}{self.unit}", verdict) if self.budget else ("none", "")
        cells = (str(self.shape), self.what, case, f"{size:,.0f}{self.unit}", *held)
        return f"| {' | '.join(cells)} |"


class Visit:
    """A page opened from disk with an empty cache, and the size of each file that it asks for."""

    def __init__(self, browser: Browser, site: Path, address: str) -> None:
        self.page: Page = browser.new_page(viewport={"width": 1920, "height": 1080})
        self.page.set_default_timeout(120_000)
        self._asked: list[str] = []
        self.page.on("request", lambda request: self._asked.append(request.url))
        self.page.goto(f"{site.as_uri()}/{address}")

    def kilobytes_until(self, selector: str, text: str = "") -> float:
        """Since the last call, until `selector` shows `text` and the page has stopped asking."""
        self.page.locator(selector).filter(has_text=text).first.wait_for(state="attached")
        n_asked = None
        while n_asked != len(self._asked):
            n_asked = len(self._asked)
            self.page.wait_for_timeout(500)
        asked, self._asked = self._asked, []
        return sum(Path(url2pathname(urlsplit(url).path)).stat().st_size for url in asked) / 1000


def sizes(folder: Path, _rounds: int) -> Iterator[Size]:
    for shape in (SHORT, LONG, WIDE):
        project = folder / str(shape.n_arms)
        projects.writers(project, shape.n_items, shape.n_arms, shape.output_bytes)
        once(evh(project, "run --goal g", "catalog"))
        yield from sizes_of(project / "site", shape)
    yield from crowded_sizes(folder / "crowded")


def crowded_sizes(project: Path) -> Iterator[Size]:
    """A goal whose page cannot hold all its arms and slices."""
    projects.crowded(project, CROWDED.n_items, CROWDED.n_arms, CROWDED_FIELDS)
    once(evh(project, "import-run results.csv --dataset-id d", "catalog"))
    yield from sizes_of(project / "site", CROWDED)


def lists(folder: Path, _rounds: int) -> Iterator[Size]:
    once(evh(long_lists.build(folder, N_LISTED), "catalog"))
    site, shape = folder / "site", f"{N_LISTED:,} datasets, captures, arms, runs and goals"
    pages = _largest_of_each_kind(_kilobytes_of(site))
    of_datasets = [one for one in pages if re.fullmatch(r"datasets(-\d+)?\.html", one)]
    others = [one for one in pages if one not in of_datasets]
    with chromium() as browser:
        # A tag is looked for in all the datasets, so this view grows with their number.
        for what, addresses, budget in (
            ("First view of the list of datasets", of_datasets, FIRST_VIEW_KB),
            ("First view of any other page", others, FIRST_VIEW_KB),
            ("The list of datasets, grouped by a tag", ["datasets.html#group=team"], None),
        ):
            loads = {one: _first_view(browser, site, one) for one in addresses}
            yield Size(shape, what, loads, budget)


def _kilobytes_of(site: Path) -> dict[str, float]:
    found = (one for one in site.rglob("*") if one.is_file())
    return {one.relative_to(site).as_posix(): one.stat().st_size / 1000 for one in found}


def sizes_of(site: Path, shape: Shape) -> Iterator[Size]:
    files = _kilobytes_of(site)
    if shape.most_files:
        yield Size(shape, "Files", {"": len(files)}, shape.most_files, unit="")
    if shape.most_file_kb:
        yield Size(shape, "One file", files, shape.most_file_kb)
    with chromium() as browser:
        others = [one for one in _largest_of_each_kind(files) if one != EXPLORER]
        # A filter reads a score of every item, so it grows with the data and has no budget.
        for what, addresses, budget in (
            ("First view of the explorer", [EXPLORER], FIRST_VIEW_KB),
            ("First view of any other page", others, FIRST_VIEW_KB),
            ("The explorer, filtered by a goal's link", _links_from_goal(browser, site), None),
        ):
            loads = {one: _first_view(browser, site, one) for one in addresses}
            yield Size(shape, what, loads, budget)
        if shape == LONG:
            yield from _item_views(browser, site, shape)


def _largest_of_each_kind(files: dict[str, float]) -> list[str]:
    """Pages are of one kind if their paths differ only in their numbers and hashes."""
    pages = sorted((path for path in files if path.endswith(".html")), key=files.__getitem__)
    return list({re.sub(r"[0-9a-f]{8,}|\d+", "", path): path for path in pages}.values())


def _links_from_goal(browser: Browser, site: Path) -> list[str]:
    """One link into the explorer for each kind of filter that the goal page uses."""
    with Visit(browser, site, "goals/g.html").page as page:
        links = page.locator(f'a[href*="{EXPLORER}#"]').evaluate_all("all => all.map(a => a.hash)")
    return list({re.sub(r"\d+", "", link): EXPLORER + link for link in links}.values())


def _first_view(browser: Browser, site: Path, address: str) -> float:
    visit = Visit(browser, site, address)
    with visit.page:
        is_live = address.startswith(EXPLORER)
        return visit.kilobytes_until('#results[aria-busy="false"]' if is_live else "main")


def _item_views(browser: Browser, site: Path, shape: Shape) -> Iterator[Size]:
    """An item's own size is taken as that of the outputs that are on show, and nothing else."""

    def beyond_own(visit: Visit, item: int) -> float:
        loaded = visit.kilobytes_until(ITEM_DRAWN, f"-{item}: ")
        shown = set(re.findall(rf"(\d+)-{item}: ", visit.page.inner_text("#item-view")))
        n_shown.add(len(shown))
        return loaded - len(shown) * shape.output_bytes / 1000

    items = [0, 49, 777, shape.n_items // 2, shape.n_items - 1]
    every_arm = [("arm", f"arm-{n}") for n in range(shape.n_arms)]
    for choice, arms in {"the usual arms": [], "every arm": every_arm}.items():
        by_address, by_click, n_shown = {}, {}, set()
        for item in items:
            visit = Visit(browser, site, f"{EXPLORER}#{urlencode([*arms, ('item', f'i{item}')])}")
            with visit.page:
                by_address[f"i{item}"] = beyond_own(visit, item)
        for at in (0, 7, -1):
            visit = Visit(browser, site, f"{EXPLORER}#{urlencode(arms)}")
            with visit.page:
                visit.kilobytes_until(DRAWN)
                link = visit.page.locator(f"{DRAWN} th a").nth(at)
                name = link.inner_text()
                link.click()
                by_click[name] = beyond_own(visit, int(name.removeprefix("i")))
        if arms and n_shown != {shape.n_arms}:
            sys.exit(f"The item view showed {n_shown} of {shape.n_arms} answers.")
        for how, loads in {"by its address": by_address, "by a click": by_click}.items():
            yield Size(shape, f"An item {how}, with {choice}, beyond its own size", loads, ITEM_KB)
