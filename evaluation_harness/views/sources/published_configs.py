"""Choose which runs' prompts a site or a copy holds: only those of each arm's latest few runs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from evaluation_harness.store.config_changes import without_texts
from evaluation_harness.views.privacy.config_diff import RunConfig
from evaluation_harness.views.privacy.text import Shown, shown_or
from evaluation_harness.views.sources.facts import Facts


def published_configs(facts: Facts) -> Iterator[RunConfig]:
    """Yield every run's configuration as it is published, newest first.

    An older run keeps only its short settings and the names of its edits.
    """
    n_more = _runs_in_use(facts)
    for run in reversed(facts.runs()):
        config = facts.run_config(run.run)
        if config.previous and (own := n_more.get(run.run)):
            n_more[config.previous] = max(n_more.get(config.previous, 0), own - 1)
        if run.run not in n_more:
            config = _without_prompts(config)
        # A diff's removed lines are the earlier run's text.
        yield config if {run.run, config.previous} <= n_more.keys() else _without_lines(config)


def _runs_in_use(facts: Facts) -> dict[str, int]:
    """Return the runs whose text is published: each arm's latest, and those on a board.

    Each maps to the number of runs before it whose text is published too.
    """
    overview, known = facts.overview(), facts.arm_names()
    found = dict.fromkeys(
        {run.arm: run.run for run in facts.runs()}.values(), overview.earlier_runs
    )
    for board in (board for goal in overview.goals for board in facts.goal(goal).boards):
        for name, arm in board.arms.items():
            if arm.run:
                n_before = overview.earlier_runs if name in known else 0
                found[arm.run] = max(found.get(arm.run, 0), n_before)
    return found


def _without_prompts(config: RunConfig) -> RunConfig:
    kept = shown_or(config.system_config, None)
    if kept is None or (short := without_texts(kept)) == kept:
        return config
    return replace(config, system_config=Shown(short), left_out=[*config.left_out, "prompts"])


def _without_lines(config: RunConfig) -> RunConfig:
    diff = config.since_previous
    changes = shown_or(diff.changes, []) if diff else []
    if not (diff and any(one.lines for one in changes)):
        return config
    names = replace(diff, changes=Shown([replace(one, lines=None) for one in changes]))
    return replace(config, since_previous=names, left_out=[*config.left_out, "diff_lines"])
