"""The home page and the lists of goals, datasets, captures and runs, with their downloads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from evaluation_harness.export.site_files import GOAL_LIST, goal_brief
from evaluation_harness.store.site_folder import API
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.shapes import ArmView, RunView

from .. import paths
from ..downloads import listing_csv
from ..files import File, Files, Page, json_file
from ..site import Site

_RUNS_A_PAGE = 150


@dataclass(frozen=True)
class ListPage(Page):
    goals: list[GoalView]
    runs: list[RunView]

    @property
    def firmest_goals(self) -> list[GoalView]:
        """The established answers first, and then those that rest on the most items."""

        def firmness(goal: GoalView) -> tuple[bool, bool, int]:
            found = goal.recommendation
            return bool(found and found.evidence == "established"), bool(found), goal.n_counted

        return sorted(self.goals, key=firmness, reverse=True)


@dataclass(frozen=True)
class RunsPage(Page):
    template = "runs.html"
    runs: list[RunView]
    arms: list[ArmView]
    number: int
    n_pages: int


def listing_files(site: Site) -> Files:
    for name in ("index", "goals", "datasets", "captures", "glossary", "404"):
        yield ListPage(f"{name}.html", site.goals, site.runs)
    starts = range(0, len(site.runs) or 1, _RUNS_A_PAGE)
    for number, start in enumerate(starts, 1):
        runs = site.runs[start : start + _RUNS_A_PAGE]
        yield RunsPage(paths.runs(number), runs, site.arms, number, len(starts))
    yield json_file(f"{API}/project.json", site.project)
    yield json_file(GOAL_LIST, list(map(goal_brief, site.goals)))
    yield json_file(f"{API}/arms.json", site.arms)
    yield from _downloads("datasets", [*site.datasets.values()], "dataset n_items text tags")
    yield from _downloads(
        "captures",
        [*site.captures.values()],
        "capture n_records importer continues datasets captured_at",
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
