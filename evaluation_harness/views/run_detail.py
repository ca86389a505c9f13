"""The full view of a run: its figures on each goal, its settings, and what changed in them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pydantic import JsonValue

from evaluation_harness.store.config_changes import PROMPTS, flattened
from evaluation_harness.views.history.run_figures import RunOnGoal, figures_by_run
from evaluation_harness.views.privacy.config_diff import ConfigDiff, RunConfig, TextPart
from evaluation_harness.views.privacy.text import Guarded, Name, shown_or
from evaluation_harness.views.shapes import RunView
from evaluation_harness.views.sources.facts import Facts, require_known

_LONGEST_IN_A_LINE = 100


@dataclass(frozen=True, kw_only=True)
class RunDetail(RunView):
    """A run, with its figures on each goal and the changes since the arm's previous run."""

    goals: list[RunOnGoal]
    system_config: Guarded[dict[str, JsonValue] | None]
    previous: Name | None
    since_previous: ConfigDiff | None
    left_out: list[TextPart]

    @property
    def why_no_settings(self) -> str:
        """The explanation to show when `system_config` is not withheld but is None."""
        if self.imported_from:
            return "The settings of imported results are unknown."
        return "Its settings are unknown: an earlier evh did not keep them."

    def settings_and_prompts(self) -> tuple[dict[str, JsonValue], dict[str, str]]:
        """Split the configuration into short values by dotted path, and long texts by name.

        The long texts, such as prompts, are those that need lines of their own.
        """
        config = shown_or(self.system_config, None) or {}
        settings, variables, files = (
            part if isinstance(part := config.get(key), dict) else {}
            for key in ("settings", "variables", "prompts")
        )
        values = dict(flattened(settings)) | {f"${{{k}}}": one for k, one in variables.items()}
        prompts = {
            key: value
            for key, value in values.items()
            if isinstance(value, str)
            if key in PROMPTS or "\n" in value or len(value) > _LONGEST_IN_A_LINE
        }
        others = {key: value for key, value in values.items() if key not in prompts}
        return others, prompts | {path: str(text) for path, text in files.items()}


def detail_of(
    run: RunView, config: RunConfig, goals: Iterable[Mapping[str, RunOnGoal]]
) -> RunDetail:
    """Assemble a run's full view. `goals` holds the result of `figures_by_run` for each goal."""
    return RunDetail(
        **vars(run),
        goals=[figures[run.run] for figures in goals if run.run in figures],
        system_config=config.system_config,
        previous=config.previous,
        since_previous=config.since_previous,
        left_out=config.left_out,
    )


def run_detail(facts: Facts, name: str) -> RunDetail:
    runs = {run.run: run for run in facts.runs()}
    require_known("run", name, runs)
    run, goals = runs[name], []
    for goal in map(facts.goal, facts.overview().goals):
        if any(setting.dataset == run.dataset for setting in goal.record.settings):
            goals.append(figures_by_run(goal.view, facts.history(goal.record.goal)))
    return detail_of(run, facts.run_config(name), goals)
