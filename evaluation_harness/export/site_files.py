"""Where a site keeps its figures and how it marks them, for the catalog and `verify` alike."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from evaluation_harness.store.names import file_name
from evaluation_harness.store.stored import Stored
from evaluation_harness.views.goal import IN_BRIEF, GoalView

API = "api"
MANIFEST = f"{API}/manifest.json"
GOAL_LIST = f"{API}/goals.json"
FIGURE_ATTRIBUTE = "data-figure"


class SiteManifest(Stored):
    generator: Literal["evh"] = "evh"
    goals: list[str]
    files: dict[str, str]
    """Every other file's hash."""


def is_site(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and b'"generator": "evh"' in (
        folder / MANIFEST
    ).read_bytes()


def goal_page(goal: str) -> str:
    return f"goals/{page_name(goal)}.html"


def goal_json(goal: str) -> str:
    return f"{API}/goals/{page_name(goal)}.json"


def page_name(name: str) -> str:
    """Hosts give `index` and names with `.html` in them meanings of their own."""
    is_special = name == "index" or name.endswith((".html", ".htm"))
    return file_name(f"{name} " if is_special else name)


def goal_brief(view: GoalView) -> dict[str, object]:
    return {key: getattr(view, key) for key in IN_BRIEF}


def figure_texts(view: GoalView) -> dict[str, str]:
    """The text of each figure that a page marks, by the key that marks it."""
    texts = {}
    if found := view.recommendation:
        texts = {"arm": found.arm, "evidence": found.evidence, "summary": found.summary}
    for board, arms in enumerate([view.arms, *(beside.arms for beside in view.beside)]):
        for row, arm in enumerate(arms):
            figures = arm.metrics | arm.usage
            for column, (name, measure) in enumerate(view.measures.items()):
                if name in figures:
                    texts[f"{board}.{row}.{column}"] = measure.show_metric(figures[name])
            if arm.against_baseline:
                texts[f"{board}.{row}.b"] = view.measures[view.primary].show_metric(
                    arm.against_baseline
                )
    return texts
