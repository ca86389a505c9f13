"""Build each run's page: its status, its figures, and the settings and prompts that made it."""

from __future__ import annotations

from dataclasses import dataclass

from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.history.run_figures import RunOnGoal, figures_by_run
from evaluation_harness.views.run_detail import RunDetail, detail_of
from evaluation_harness.views.shapes import RunView
from evaluation_harness.views.sources.published_configs import published_configs

from .. import paths
from ..files import Files, Page, json_file
from ..run_text import RunText, run_text
from ..site import SideBySide, Site


@dataclass(frozen=True)
class RunPage(Page):
    template = "run.html"
    run: RunDetail
    text: RunText
    standings: list[tuple[GoalView, RunOnGoal, RunOnGoal | None, SideBySide | None]]
    """Each goal, with the run's figures, its previous run's, and the link to both runs' answers."""
    previous: RunView | None
    """The run that the diff is against."""
    parent: RunView | None
    earlier: RunView | None
    """The arm's run on this dataset just before this one, complete or not."""
    later: RunView | None
    """The arm's run on this dataset just after this one, complete or not."""


def run_files(site: Site) -> Files:
    goals = {goal.goal: goal for goal in site.goals}
    figures = {name: figures_by_run(goal, site.histories[name]) for name, goal in goals.items()}
    by_id = {run.run: run for run in site.runs}
    series: dict[tuple[str, str], list[RunView]] = {}
    for run in site.runs:
        series.setdefault((run.arm, run.dataset), []).append(run)
    neighbours = {
        run.run: (next(iter(runs[at + 1 : at + 2]), None), runs[at - 1] if at else None)
        for runs in series.values()
        for at, run in enumerate(runs)
    }
    for config in published_configs(site.facts):
        run = by_id[config.run]
        detail = detail_of(run, config, figures.values())
        text, api = run_text(detail, site.longest_text)
        earlier, later = neighbours[run.run]
        yield json_file(paths.run_api(run.run), api)
        yield RunPage(
            paths.run(run.run),
            detail,
            text,
            standings=[
                (
                    goals[own.goal],
                    own,
                    figures[own.goal].get(detail.previous or ""),
                    site.side_by_side(own.goal, run.arm, run.run),
                )
                for own in detail.goals
            ],
            previous=by_id.get(detail.previous or ""),
            parent=by_id.get(run.parent or ""),
            earlier=earlier,
            later=later,
        )
