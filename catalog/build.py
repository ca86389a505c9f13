"""Build the catalog: render the views into a folder, and check its links.

This is the only module of the catalog that writes a file.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from evaluation_harness.decisions.recommendation import RULE_VERSION
from evaluation_harness.export.folder import replacing, write_into
from evaluation_harness.export.site_files import SiteManifest
from evaluation_harness.store.hashing import digest_bytes
from evaluation_harness.store.project import Project
from evaluation_harness.store.site_folder import MANIFEST, is_site
from evaluation_harness.store.theme import theme_files
from evaluation_harness.text.phrasing import evh_command, some_of
from evaluation_harness.views.items.board_items import BoardItems
from evaluation_harness.views.sources.facts import Facts

from .api_files import AnswerFiles, item_files
from .files import File, Files, Page
from .item_tables import item_tables
from .links import Links
from .pages.arm import FromAnswers, arm_pages
from .pages.captures import capture_files, place_captures
from .pages.dataset import DatasetPage, all_dataset_files
from .pages.explorer import dataset_explorer_files, explorer_files
from .pages.goal import foremost, goal_files
from .pages.history import GoalHistory
from .pages.listings import listing_files
from .pages.parts import Weigh, first_view_bytes
from .pages.run import run_files
from .paging import MacrosOf
from .prose import links_in
from .render import Renderer, packaged
from .search import search_index
from .shared_rows import PublishedRows, Sharing
from .site import Site
from .tag_index import tag_files
from .theme import Theme


@dataclass(frozen=True)
class BuiltSite:
    sizes: dict[str, int]
    """The size of each file in bytes, by path."""
    warnings: list[str]


def build_site(project: Project, facts: Facts, out: Path, base_url: str | None) -> BuiltSite:
    """Build the whole site into `out`, which holds the earlier site until the build succeeds."""
    site, theme, links = Site(facts), Theme(theme_files(project)), Links()
    hashes: dict[str, str] = {}
    built = BuiltSite({}, list(theme.warnings()))
    renderer = Renderer(site, theme, base_url, hashes)
    with replacing(project, out, is_site) as folder:

        def write(one: File | Page) -> None:
            if isinstance(one, Page):
                one = File(one.path, renderer.render(one).encode())
                links.collect(one)
            sha256 = digest_bytes(one.data)
            if hashes.get(one.path) != sha256:
                write_into(folder, *one)
            hashes[one.path], built.sizes[one.path] = sha256, len(one.data)

        def weigh(page: Page) -> int:
            return first_view_bytes(renderer.render(page), built.sizes)

        linking = []
        for one in _files(site, theme, weigh, renderer.macros_of):
            write(one)
            if isinstance(one, DatasetPage) and (own := links_in(one.dataset.description)):
                linking.append((one, own))
        # A description is typed once, with the data, and must not stop every later build.
        for page, own in linking:
            if dead := links.dead(page.path, own, hashes):
                write(replace(page, dead_links=dead))
                built.warnings.append(_dead_links_warning(page.dataset.dataset, dead))
        links.check(hashes)
        manifest = SiteManifest(rule_version=RULE_VERSION, goals=site.project.goals, files=hashes)
        write_into(folder, MANIFEST, manifest.to_bytes())
        built.sizes[MANIFEST] = (folder / MANIFEST).stat().st_size
    return built


def _dead_links_warning(dataset: str, dead: Sequence[str]) -> str:
    return (
        f"The description of `{dataset}` links to {some_of(dead)}, which the site does not have, "
        "so its page shows that as text. Give a full https:// address with "
        f"{evh_command('dataset-edit', dataset, '--description', 'TEXT')}."
    )


def _files(site: Site, theme: Theme, weigh: Weigh, macros_of: MacrosOf) -> Files:
    """Yield every file and page of the site.

    A file is yielded before the pages that put its version in its address.
    """
    for name, data in (packaged("static") | theme.assets).items():
        if not name.startswith("labelling/"):
            yield File(f"static/{name}", data)
    yield File(".nojekyll", b"")
    place_captures(site, macros_of)

    tables, older = {}, site.older_versions
    published: PublishedRows = {}
    for name in older.order:
        items, sharing = site.items[name], Sharing(published, older.keys(name), name in older)
        tables[name] = yield from item_tables(items, site.longest_text, sharing)
        yield from item_files(items, site.longest_text)

    counted = FromAnswers()
    answers, answered = AnswerFiles(site.longest_text), []
    histories = {}
    for goal in site.goals:
        if history := site.histories[goal.goal]:
            histories[goal.goal] = GoalHistory(site, goal, history, foremost(goal))
            yield from histories[goal.goal].files()
        yield from goal_files(site, goal, histories.get(goal.goal), weigh)
    for place in site.explorers:
        if place.goal is None:
            yield from dataset_explorer_files(site, place, tables[place.dataset])
            continue
        # One board's text is in memory at a time.
        scored = site.facts.goal(place.goal)
        board = BoardItems(site.facts, scored, place.board)
        goal = next(one for one in site.goals if one.goal == place.goal)
        yield from explorer_files(site, place, goal, board, tables[place.dataset])
        if board.arms:
            answered.append(place)
        yield from answers.board_files(place.goal, place.board, board)
        if place.board == 0:
            counted.add(scored.view, board)
    yield answers.index_file()

    yield from all_dataset_files(site, macros_of)
    yield from arm_pages(site, counted, list(histories.values()), macros_of)
    yield from run_files(site)
    yield from listing_files(site, macros_of)
    yield from capture_files(site, macros_of)
    yield from tag_files(site)
    yield search_index(site, tables, answered)
