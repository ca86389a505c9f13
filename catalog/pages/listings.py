"""Build the home page and the lists of goals, datasets, captures and runs, with their downloads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from evaluation_harness.export.site_files import GOAL_LIST, goal_brief
from evaluation_harness.store.site_folder import API
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.shapes import ArmView, RunView

from .. import paths
from ..downloads import listing_csv
from ..files import File, Files, Page, json_file
from ..name_order import in_order
from ..paging import MacrosOf, Sheet, sheets_of
from ..site import Site

_RUNS_ROOM, _ARMS_ROOM = 80_000, 30_000
"""The bytes that the runs and the arms may take on the page where both lists begin."""


@dataclass(frozen=True)
class ListPage(Page):
    goals: list[GoalView]
    runs: list[RunView]

    @property
    def firmest_goals(self) -> list[GoalView]:
        """The goals, with the most reliable answers first.

        Answers with no caution lead, then established ones, then those on the most items.
        """

        def firmness(goal: GoalView) -> tuple[bool, bool, bool, int]:
            found = goal.recommendation
            is_established = bool(found and found.evidence == "established")
            return bool(found), not goal.cautions, is_established, goal.n_counted

        return sorted(self.goals, key=firmness, reverse=True)


@dataclass(frozen=True)
class PagedList(ListPage):
    sheet: Sheet


@dataclass(frozen=True)
class GoalsPage(PagedList):
    template = "goals.html"


@dataclass(frozen=True)
class DatasetsPage(PagedList):
    template = "datasets.html"


@dataclass(frozen=True)
class ArmsPage(PagedList):
    template = "arms.html"


@dataclass(frozen=True)
class RunsPage(Page):
    template = "runs.html"
    runs: list[RunView]
    arms: list[ArmView]
    number: int
    n_pages: int
    sheet: Sheet
    arms_sheet: Sheet


def listing_files(site: Site, macros_of: MacrosOf) -> Files:
    for name in ("index", "glossary", "404"):
        yield ListPage(f"{name}.html", site.goals, site.runs)
    write = macros_of("lists.html", "goals.html")
    cards = [write("goal_card", goal) for goal in site.goals]
    for sheet in sheets_of(cards, partial(paths.listing, "goals")):
        yield GoalsPage(sheet.path, site.goals, site.runs, sheet)
    rows = [write("dataset_row", site.datasets[name]) for name in in_order(site.datasets)]
    for sheet in sheets_of(rows, partial(paths.listing, "datasets")):
        yield DatasetsPage(sheet.path, site.goals, site.runs, sheet)
    entries = [write("arm_entry", arm) for arm in site.arms]
    arms, *more_arms = sheets_of(entries, paths.arms, _ARMS_ROOM)
    yield from (ArmsPage(sheet.path, site.goals, site.runs, sheet) for sheet in more_arms)
    rows = list(map(partial(macros_of("run-rows.html", "runs.html"), "row"), site.runs))
    for sheet in sheets_of(rows, paths.runs, _RUNS_ROOM):
        runs = site.runs[sheet.span.start : sheet.span.stop]
        yield RunsPage(sheet.path, runs, site.arms, sheet.number, sheet.n_pages, sheet, arms)
    yield json_file(f"{API}/project.json", site.project)
    yield json_file(GOAL_LIST, list(map(goal_brief, site.goals)))
    yield json_file(f"{API}/arms.json", site.arms)
    yield from _downloads("datasets", [*site.datasets.values()], "dataset n_items text tags")
    yield from _downloads(
        "captures",
        [*site.captures.values()],
        "capture n_records importer continues datasets captured_at later_datasets n_later_datasets",
    )
    yield from _downloads(
        "runs",
        site.runs[::-1],
        "run arm dataset status completeness n_items n_errors cost_usd latency_ms commit dirty"
        " n_calls n_finished n_cut_short",
    )


def _downloads(name: str, views: Sequence[object], columns: str) -> Files:
    yield json_file(f"{API}/{name}.json", views)
    yield File(f"csv/{name}.csv", listing_csv(views, columns))
