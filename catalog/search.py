"""Build the index that the search box loads: every page's name, and each dataset's item table."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from . import paths
from .files import File, script_file
from .item_tables import ItemTables
from .places import ExplorerPlace
from .site import Site


def search_index(
    site: Site, tables: Mapping[str, ItemTables], answered: Sequence[ExplorerPlace]
) -> File:
    """Return the search index as a script file.

    A matching item opens in its first explorer that is in `answered`, or else in its first
    explorer.
    """
    datasets = []
    for name in site.items:
        if (own := tables[name]).n_searched:
            place = min(site.explorers_of(name), key=lambda one: one not in answered)
            source = {"dataset": name, "table": own.searched, "nItems": own.n_searched}
            datasets.append(source | {"explorer": place.path(), "hasAnswers": place in answered})
    return script_file("search/index.js", {"pages": list(_pages(site)), "datasets": datasets})


def _pages(site: Site) -> Iterator[dict[str, str]]:
    for goal in site.goals:
        yield _page("goal", goal.goal, paths.goal(goal.goal), [goal.statement], goal.title)
    for arm in site.arms:
        yield _page("arm", arm.arm, paths.arm(arm.arm), [arm.description])
    for name, dataset in site.datasets.items():
        tags = (f"{key}={value}" for key, value in dataset.tags.items())
        yield _page("dataset", name, paths.dataset(name), [*tags, dataset.description])
    for name, capture in site.captures.items():
        yield _page("capture", name, site.capture_path(name), [capture.importer])


def _page(kind: str, name: str, path: str, about: Sequence[str], title: str = "") -> dict[str, str]:
    own_title = "" if title == name else title
    return {"kind": kind, "name": name, "path": path, "title": own_title, "about": " ".join(about)}
