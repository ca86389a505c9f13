"""Build the pages that list the captures, newest first."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from .. import paths
from ..bulk import weight
from ..files import Files
from ..paging import ROOM, MacrosOf, Sequel, Sheet, sequel_pages, sheets_of
from ..site import Site
from .listings import PagedList

_DATASETS_IN_A_ROW = 5
_SIGNPOST_ROOM = 90_000
_SIGNPOST_BYTES = len('<i id=""></i>')
_LEAST_ROOM = 25_000


@dataclass(frozen=True)
class CapturesPage(PagedList):
    template = "captures.html"
    signposts: dict[int, list[str]]
    """The captures on later pages, by page, to which `captures.html#C` leads without a script."""


def place_captures(site: Site, macros_of: MacrosOf) -> None:
    """Record in `site` which page each capture is on, before anything links to one."""
    names = list(reversed(site.captures))
    path_of = partial(paths.listing, "captures")
    write = macros_of("lists.html", path_of(1))
    rows = [write("capture_row", site.captures[name], _DATASETS_IN_A_ROW) for name in names]
    sheets = sheets_of(rows, path_of)
    if len(sheets) > 1:
        signposts = sum(weight(name) + _SIGNPOST_BYTES for name in _signposted(names))
        sheets = sheets_of(rows, path_of, max(ROOM - signposts, _LEAST_ROOM))
    site.capture_pages.update({names[at]: one.number for one in sheets for at in one.span})


def capture_files(site: Site, macros_of: MacrosOf) -> Files:
    write = macros_of("lists.html", paths.listing("captures"))
    by_page: dict[int, list[str]] = {1: []}
    for name, number in site.capture_pages.items():
        by_page.setdefault(number, []).append(name)
    signposts: dict[int, list[str]] = {}
    for name in _signposted(list(site.capture_pages)[len(by_page[1]) :]):
        signposts.setdefault(site.capture_pages[name], []).append(name)
    all_paths, start = [paths.listing("captures", number) for number in by_page], 0
    for number, names in by_page.items():
        rows = [write("capture_row", site.captures[name], _DATASETS_IN_A_ROW) for name in names]
        sheet = Sheet(rows, range(start, start + len(rows)), len(site.captures), number, all_paths)
        start += len(rows)
        own = signposts if number == 1 else {}
        yield CapturesPage(sheet.path, site.goals, site.runs, sheet, own)
    for name, capture in site.captures.items():
        if len(capture.datasets) > _DATASETS_IN_A_ROW:
            path_of = partial(paths.sequel, "capture", name)
            entry = partial(macros_of("lists.html", path_of(1)), "dataset_entry")
            rows = [entry(site.datasets[one]) for one in capture.datasets]
            about = Sequel(name, site.capture_path(name), "captures", "datasets", "dataset", "list")
            yield from sequel_pages(about, sheets_of(rows, path_of))


def _signposted(names: list[str]) -> list[str]:
    """Return as many of the names as the first page has room to give an anchor.

    A script finds the others, and the pager leads to all of them.
    """
    size = 0
    return [n for n in names if (size := size + weight(n) + _SIGNPOST_BYTES) <= _SIGNPOST_ROOM]
