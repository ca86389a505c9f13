"""The paths of a site's files and the keys that mark its figures.

The catalog writes by them and `verify` reads by them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Literal

from evaluation_harness.decisions.metrics import Metric
from evaluation_harness.export.breakdown_figures import breakdown_texts
from evaluation_harness.store.names import file_name
from evaluation_harness.store.site_folder import API
from evaluation_harness.store.stored import Stored
from evaluation_harness.views.goals.goal import IN_BRIEF, ArmStanding, GoalView

GOAL_LIST = f"{API}/goals.json"
RUNS_FOLDER = f"{API}/runs/"
FIGURE_ATTRIBUTE = "data-figure"
RUN_FIGURE_ATTRIBUTE = "data-run-figure"
"""The attribute that marks a run's figure.

It is separate because an earlier evh would report an unknown `data-figure` key as a false figure.
"""


class SiteManifest(Stored):
    """The manifest of a built site, which lists its goals and files."""

    format: int = 2
    generator: Literal["evh"] = "evh"
    rule_version: int = 1
    """The version of the goal rule that decided the goals. The first release did not record it."""
    goals: list[str]
    files: dict[str, str]
    """The hash of every other file in the site, by path."""


def goal_page(goal: str) -> str:
    return f"goals/{page_name(goal)}.html"


def goal_json(goal: str) -> str:
    return f"{API}/goals/{page_name(goal)}.json"


def history_json(goal: str) -> str:
    return f"{API}/history/{page_name(goal)}.json"


def run_json(run: str) -> str:
    return f"{RUNS_FOLDER}{page_name(run)}.json"


def page_name(name: str) -> str:
    """Return a safe file stem for a page. Web hosts treat `index` and `.html` endings specially."""
    is_special = name == "index" or name.endswith((".html", ".htm"))
    return file_name(f"{name} " if is_special else name)


def goal_brief(view: GoalView) -> dict[str, object]:
    """Return the part of a goal's view that the list of goals holds."""
    return {key: getattr(view, key) for key in IN_BRIEF}


def figure_texts(view: GoalView) -> dict[str, str]:
    """Return the text of each figure that a page marks, by the key that marks it."""
    # A page shows a command as code, without the marks around it.
    said = {f"caution.{n}": one.text for n, one in enumerate(view.cautions)}
    if found := view.recommendation:
        said |= {key: getattr(found, key) for key in ("headline", "gain", "risk", "next_step")}
    for n, step in enumerate(view.margins.steps if view.margins else ()):
        parts = {"margins": step.margins, "arm": step.arm, "evidence": step.status}
        parts["figures"] = " ".join(step.figures)
        said |= {f"step.{n}.{part}": text for part, text in parts.items()}
    texts = table_texts(view, lambda arm: arm.figures) | breakdown_texts(view)
    for row, arm in enumerate(view.arms):
        said |= {f"0.{row}.out": arm.ruled_out or "", f"0.{row}.gaps": view.unanswered_by(arm)}
        said |= {f"0.{row}.rank": f"{arm.rank}", f"0.{row}.reached": f"{arm.stopped_after or 0:,}"}
    return texts | {key: text.replace("`", "") for key, text in said.items()}


def arm_key(view: GoalView, arm: str, part: str | int) -> str:
    """Return the key of one part of an arm's standing on the deciding board.

    For a measure's figure, `part` is the measure's index.
    """
    return f"0.{[one.arm for one in view.arms].index(arm)}.{part}"


def run_figure_key(view: GoalView, run: str, measure: str) -> str:
    return f"{list(view.measures).index(measure)}@{run}"


def run_figure_texts(view: GoalView, runs: Mapping[str, Mapping[str, Metric]]) -> dict[str, str]:
    """Like `figure_texts`, for the figures of each run."""
    return {
        run_figure_key(view, run, name): view.measures[name].show_metric(figure)
        for run, figures in runs.items()
        for name, figure in figures.items()
    }


def table_texts(
    view: GoalView, shown: Callable[[ArmStanding], Mapping[str, Metric]]
) -> dict[str, str]:
    """Return, by key, the recommendation's texts and those of each arm's `shown` figures."""
    texts = {}
    if found := view.recommendation:
        texts = {"arm": found.arm, "evidence": found.evidence, "summary": found.summary}
    for board, arms in enumerate([view.arms, *(beside.arms for beside in view.beside)]):
        for row, arm in enumerate(arms):
            figures = shown(arm)
            for column, (name, measure) in enumerate(view.measures.items()):
                if name in figures:
                    texts[f"{board}.{row}.{column}"] = measure.show_metric(figures[name])
                if own := arm.corrections.get(name):
                    texts[f"{board}.{row}.{column}.people"] = measure.show_metric(own.people)
                    texts[f"{board}.{row}.{column}.bias"] = measure.show(own.bias, signed=True)
            if arm.against_baseline:
                texts[f"{board}.{row}.b"] = view.measures[view.primary].show_metric(
                    arm.against_baseline
                )
    return texts
