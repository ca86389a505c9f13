"""A goal's page, and the files that go with it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from evaluation_harness.export import site_files
from evaluation_harness.store import site_folder
from evaluation_harness.text.phrasing import grouped, some_of
from evaluation_harness.views.goals.arm_figures import SliceView
from evaluation_harness.views.goals.goal import ArmStanding, GoalView
from evaluation_harness.views.sources import packing

from .. import downloads, paths
from ..charts import Forest, Frontier, forest_of, frontier_of, role_of
from ..files import File, Files, Page, json_file
from ..site import Site
from .corrected import CorrectedPart, corrected_parts
from .history import GoalHistory, HistoryPart
from .matrix_grid import Grid, grids_of

# What keeps the page's first view within its budget. The CSV and the API have everything.
_TABLE_BYTES = 75_000
_FOREST_ARMS = 70
_FIRST_FOREST_ARMS = 12
_SLICE_ARMS = 4
_SLICE_ROWS = 36
_BESIDE_ROWS = 30


@dataclass(frozen=True)
class SliceTable:
    field: str
    arms: list[str]
    rows: list[SliceView]


@dataclass(frozen=True)
class GoalPage(Page):
    template = "goal.html"
    goal: GoalView
    columns: list[str]
    """The measures beside the primary one that take part in the decision."""
    other_columns: list[str]
    listed_arms: list[str]
    forest: Forest | None
    more_forest: Forest | None
    frontier: Frontier | None
    corrected: list[CorrectedPart]
    grids: list[Grid]
    ungridded: list[str]
    """The matrices whose grids find no room."""
    history: HistoryPart | None
    """None in a copy that was made without it."""
    slices: list[SliceTable]
    not_gated: dict[str, list[tuple[str, str]]]
    n_beside: int
    explorers: list[str]
    """Each board's."""

    @property
    def headings(self) -> list[str]:
        return [self.goal.measures[name].heading for name in self.columns]

    def figure_key(self, arm: ArmStanding, measure: str | None = None, board: int = 0) -> str:
        """How `verify` finds a figure. With no measure, it is the one against the baseline."""
        arms = self.goal.beside[board - 1].arms if board else self.goal.arms
        column = list(self.goal.measures).index(measure) if measure else "b"
        return f"{board}.{arms.index(arm)}.{column}"

    def items_behind(self, arm: str, measure: str) -> str:
        """The explorer's address for the items that one of an arm's figures is counted on."""
        state = {} if measure == self.goal.primary else {"measure": measure}
        state |= {"show": "graded"} if self.goal.measures[measure].grading else {}
        return paths.explore(self.goal.goal, arm, **state)

    def versus(self, arm: ArmStanding, show: str = "differ") -> str:
        return paths.explore(self.goal.goal, arm.arm, self.goal.baseline, show=show)

    def badges(self, arm: ArmStanding) -> list[tuple[str, str]]:
        """Each one's text and class."""
        goal, name = self.goal, arm.arm
        role = "leader" if name == goal.leader else "contender"
        is_chosen = role_of(goal, arm) == "recommended"
        holds = {
            ("recommended", "established"): is_chosen,
            (role, ""): name in goal.contenders and not is_chosen,
            ("baseline", ""): name == goal.baseline,
            ("blocked", "bad"): goal.is_blocked(name),
            ("ruled out", "warn"): arm.ruled_out,
        }
        return [badge for badge in holds if holds[badge]]


def goal_files(site: Site, view: GoalView, history: GoalHistory | None) -> Files:
    columns = view.other_measures
    longest = max((len(arm.arm.encode()) for arm in view.arms), default=0)
    row_bytes = 700 + 190 * len(columns) + (5 + len(columns)) * longest
    frontier, in_forest = frontier_of(view), foremost(view, _FOREST_ARMS * 40 // max(longest, 40))
    deciding = {
        *view.decide.limits,
        *view.decide.tie_break,
        *([grading.of] if (grading := view.measures[view.primary].grading) else []),
        *(n for a in view.arms for n in a.usage),
    }
    grids, ungridded = grids_of(view, site.arms)
    table_bytes = max(_TABLE_BYTES - sum(grid.n_bytes for grid in grids), _TABLE_BYTES // 6)
    if frontier:
        kept = foremost(view, _FOREST_ARMS)
        frontier = replace(
            frontier, dots=[d for d in frontier.dots if d.on_frontier or d.arm in kept]
        )
    yield GoalPage(
        paths.goal(view.goal),
        goal=view,
        columns=[name for name in columns if name in deciding],
        other_columns=[name for name in columns if name not in deciding],
        listed_arms=foremost(view, max(table_bytes // row_bytes, 3)),
        forest=forest_of(view, in_forest[:_FIRST_FOREST_ARMS]),
        more_forest=forest_of(view, in_forest[_FIRST_FOREST_ARMS:]),
        frontier=frontier,
        corrected=list(corrected_parts(view, foremost(view))),
        grids=grids,
        ungridded=ungridded,
        history=history.for_goal_page() if history else None,
        slices=_slice_tables(view),
        not_gated={one.policy: _by_reason(one.not_gated) for one in view.policies},
        n_beside=max(_BESIDE_ROWS // max(len(view.beside), 1), 3),
        explorers=[place.path() for place in site.explorers if place.goal == view.goal],
    )
    yield json_file(paths.goal_api(view.goal), view)
    tables = {"arms": downloads.arms_csv(view)}
    if view.slices:
        tables["slices"] = downloads.slices_csv(view)
    for table, data in tables.items():
        yield File(paths.goal_csv(view.goal, table), data)
        # No page links here, but programs written for earlier releases read it.
        yield File(f"csv/{table}/{site_files.page_name(view.goal)}.csv", data)
    for path, data in packing.goal_files(site.facts.goal(view.goal)):
        yield File(f"{site_folder.API}/{path}", data)


def foremost(view: GoalView, most: int | None = None) -> list[str]:
    """The recommended arm and the baseline, then the best of the rest."""
    first = [view.recommendation.arm if view.recommendation else None, view.baseline]
    return list(dict.fromkeys(filter(None, [*first, *(arm.arm for arm in view.arms)])))[:most]


def _by_reason(not_gated: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each reason for having no gate, after the arms that it holds for."""
    return [(some_of(arms), reason) for reason, arms in grouped(not_gated.items()).items()]


def _slice_tables(view: GoalView) -> list[SliceTable]:
    scored = {arm.arm for arm in view.arms if view.primary in arm.figures}
    arms = [arm for arm in foremost(view) if arm in scored][:_SLICE_ARMS]
    tables: list[SliceTable] = []
    for field in dict.fromkeys(one.field for one in view.slices) if arms else ():
        rows = [one for one in view.slices if one.field == field]
        if sum(len(table.rows) for table in tables) + len(rows) <= _SLICE_ROWS:
            tables.append(SliceTable(field, arms, rows))
    return tables
