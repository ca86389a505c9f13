"""Build each goal's page, the further pages of its long parts, and its JSON and CSV files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evaluation_harness.export import breakdown_figures, site_files
from evaluation_harness.store import site_folder
from evaluation_harness.views.goals import weak_wording
from evaluation_harness.views.goals.goal import ArmStanding, GoalView
from evaluation_harness.views.goals.head_to_head import Pair
from evaluation_harness.views.sources import packing

from .. import downloads, paths
from ..charts import role_of
from ..files import File, Files, Page, json_file
from ..site import Site
from .goal_parts import parts_of
from .history import GoalHistory, HistoryPart
from .parts import Part, Section, Weigh, fitted, paged, shared_out


@dataclass(frozen=True)
class GoalPage(Page):
    template = "goal.html"
    weak_wording = weak_wording
    goal: GoalView
    parts: list[Part[Any]]
    history: HistoryPart | None
    """The charts of the goal's history, or None in a copy that was made without it."""
    explorers: list[str]
    """The path of each board's explorer."""
    pager: tuple[int, int] | None = None
    """On a further page, the page's number and the last page's number."""

    def section(self, name: Section) -> list[Part[Any]]:
        """Return the section's parts that have rows on this page."""
        return [part for part in self.parts if part.section == name and part.places]

    @cached_property
    def columns(self) -> tuple[list[str], list[str]]:
        """The non-primary measures in two lists: those that affect the decision, and the rest."""
        view, grading = self.goal, self.goal.measures[self.goal.primary].grading
        deciding = {*view.decide.limits, *view.decide.tie_break, grading.of if grading else ""}
        deciding |= {name for arm in view.arms for name in arm.usage}
        names = view.other_measures
        return [n for n in names if n in deciding], [n for n in names if n not in deciding]

    def headings(self, measures: Sequence[str]) -> list[str]:
        return [self.goal.measures[name].heading for name in measures]

    def figure_key(self, arm: ArmStanding, measure: str | None = None, board: int = 0) -> str:
        """Return the key by which `verify` finds a figure on the page.

        With no measure, the figure is the difference from the baseline.
        """
        arms = self.goal.beside[board - 1].arms if board else self.goal.arms
        column = list(self.goal.measures).index(measure) if measure else "b"
        return f"{board}.{[one.arm for one in arms].index(arm.arm)}.{column}"

    def pair(self, pair: Pair) -> tuple[str, str, str]:
        """Return a pair's key for `verify`, its difference, and its wins and losses, as text."""
        texts = breakdown_figures.pair_texts(self.goal.measures[self.goal.primary], pair)
        return breakdown_figures.pair_key(self.goal, pair), *texts

    def items_behind(self, arm: str, measure: str) -> str:
        """Return the explorer's address for the items behind one of an arm's figures."""
        state = {} if measure == self.goal.primary else {"measure": measure}
        state |= {"show": "graded"} if self.goal.measures[measure].grading else {}
        return paths.explore(self.goal.goal, arm, **state)

    def versus(self, arm: ArmStanding, show: str = "differ") -> str:
        """Return the explorer's address for an arm beside the baseline."""
        return paths.explore(self.goal.goal, arm.arm, self.goal.baseline, show=show)

    def badges(self, arm: ArmStanding) -> list[tuple[str, str]]:
        """Return the text and CSS class of each of an arm's badges."""
        goal, name = self.goal, arm.arm
        is_chosen = role_of(goal, arm) == "recommended"
        holds = {
            ("recommended", "established"): is_chosen,
            (goal.role(name), ""): name in goal.contenders and not is_chosen,
            ("baseline", ""): name == goal.baseline,
            ("blocked", "bad"): goal.is_blocked(name),
            ("stopped in a race", ""): arm.stopped_after,
            ("ruled out", "warn"): arm.ruled_out and not arm.stopped_by,
        }
        return [badge for badge in holds if holds[badge]]


@dataclass(frozen=True)
class FurtherPage(GoalPage):
    """A page of rows of one part that the goal's own page has no room to show whole."""

    template = "goal-further.html"


def goal_files(site: Site, view: GoalView, history: GoalHistory | None, weigh: Weigh) -> Files:
    yield from _pages(site, view, history, weigh)
    yield json_file(paths.goal_api(view.goal), view)
    tables = {"arms": downloads.arms_csv(view)}
    if view.slices or view.slice_map:
        tables["slices"] = downloads.slices_csv(view)
    for table, data in tables.items():
        yield File(paths.goal_csv(view.goal, table), data)
        # No page links here, but programs written for earlier releases read it.
        yield File(f"csv/{table}/{site_files.page_name(view.goal)}.csv", data)
    for path, data in packing.goal_files(site.facts.goal(view.goal)):
        yield File(f"{site_folder.API}/{path}", data)


def foremost(view: GoalView) -> list[str]:
    """Return the arms by importance: the recommended arm, the baseline, then the rest by rank."""
    first = [view.recommendation.arm if view.recommendation else None, view.baseline]
    return list(dict.fromkeys(filter(None, [*first, *(arm.arm for arm in view.arms)])))


def _pages(
    site: Site, view: GoalView, history: GoalHistory | None, weigh: Weigh
) -> Iterator[GoalPage]:
    parts = [part for part in parts_of(view, site.arms, foremost(view)) if part.every]
    explorers = [place.path() for place in site.explorers if place.goal == view.goal]

    def page_at(share: float) -> GoalPage:
        cut = shared_out(parts, share)
        cut += shared_out(_contents(cut), share)
        drawn = history.for_goal_page(share) if history else None
        return GoalPage(paths.goal(view.goal), view, cut, drawn, explorers)

    def further(some: Part[Any], number: int, last: int) -> GoalPage:
        path = some.path(view.goal, number)
        return FurtherPage(path, view, [some], None, explorers, (number, last))

    yield (page := fitted(page_at, weigh))
    for part in (one for one in page.parts if not one.is_whole):
        yield from paged(part, further, weigh)


def _contents(cut: Sequence[Part[Any]]) -> list[Part[Any]]:
    """Return a part that lists the parts with no room on the page, if there are any."""
    absent = [part for part in cut if not part.places]
    return [Part("contents", "On further pages", absent)] if absent else []
