"""Print one run in full, for `evh runs --run`."""

from __future__ import annotations

import json
import textwrap

from evaluation_harness.cli.terminal import print_json, print_table, say, withheld_words
from evaluation_harness.text.figures import number
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.views.listing import run_notes
from evaluation_harness.views.privacy.config_diff import ConfigDiff
from evaluation_harness.views.privacy.text import Withheld
from evaluation_harness.views.run_detail import RunDetail, run_detail
from evaluation_harness.views.serial import to_json
from evaluation_harness.views.sources.facts import Facts


def print_run(facts: Facts, name: str, as_json: bool) -> None:
    run = run_detail(facts, name)
    if as_json:
        print_json(to_json(run))
        return
    say(f"{run.run}: {run.arm} on {run.dataset}, {', '.join([run.status, *run_notes(run)])}")
    commit = f", at commit {run.commit[:8]}" if run.commit else ""
    say(f"Started {run.started_at:%Y-%m-%d %H:%M:%S} UTC{commit}.")
    kinds = listed(f"{n:,} {kind}" for kind, n in run.errors.items())
    say(
        f"Items: {run.items_done}. Errors: {kinds or 'none'}. Total cost: {run.total_cost}. "
        f"Mean latency: {number(run.latency_ms)}{' ms' * (run.latency_ms is not None)}."
    )
    _print_figures(facts, run)
    if run.since_previous:
        say(f"\nSince {run.previous}:")
        _print_changes(run.since_previous)
    say()
    _print_settings(run)
    if run.left_out:
        say("This copy lacks older runs' prompts and their diffs. The project itself has them.")


def _print_figures(facts: Facts, run: RunDetail) -> None:
    rows = []
    for own in run.goals:
        for name, measure in facts.goal(own.goal).record.measures.items():
            if name in own.unscored:
                rows.append([own.goal, name, "–", own.unscored[name].text])
            elif (figure := own.figures.get(name)) and figure.estimate is not None:
                shown = measure.show_metric(figure)
                rows.append([own.goal, measure.heading, shown, figure.gaps_in_words])
    if rows:
        say()
        print_table(["Goal", "Measure", "Figure", "Notes"], rows, right=["Figure"])


def _print_changes(diff: ConfigDiff) -> None:
    if isinstance(diff.changes, Withheld):
        say(f"  Changed: {listed(diff.changed.value)} {withheld_words(diff.changes.category)}")
    else:
        for change in diff.changes.value:
            say("\n    ".join([f"  {change.summary}", *(change.lines or ())]))
    if diff.note:
        say(f"  {diff.note}")


def _print_settings(run: RunDetail) -> None:
    if isinstance(run.system_config, Withheld):
        say(f"Settings: {withheld_words(run.system_config.category)}")
        return
    say(run.why_no_settings if run.system_config.value is None else "Settings:")
    settings, prompts = run.settings_and_prompts()
    for key, value in settings.items():
        say(f"  {key}: {json.dumps(value, ensure_ascii=False)}")
    for name, text in prompts.items():
        say(f"  {name} ({count(len(text), 'character')}):")
        say(textwrap.indent(text.rstrip("\n"), "    "))
