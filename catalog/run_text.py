"""Trim a run's settings, prompts and diff, so that its page stays within its size budget."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from typing import Any

from evaluation_harness.store.config_changes import Change
from evaluation_harness.text.nested import map_strings
from evaluation_harness.views.privacy.text import Shown, shown_or
from evaluation_harness.views.run_detail import RunDetail
from evaluation_harness.views.serial import to_json

from .bulk import fitted, weight
from .cutting import cut_past, fair_share, preview
from .word_diff import Line, fitted_diff

# These limits keep a run's page within its size budget. The run's JSON has the rest.
_PROMPT_BYTES = 80_000
_DIFF_BYTES = 45_000
_MOST_PROMPTS = 30
_MOST_SETTINGS = 50
_MOST_CHANGES = 30
_VALUE_BYTES = 200


@dataclass(frozen=True)
class Prompt:
    name: str
    text: str
    is_whole: bool


@dataclass(frozen=True)
class ShownChange:
    """A change to a run's settings or prompts, with as much of its diff as fits."""

    change: Change
    lines: list[Line]
    is_whole: bool

    def n_lines(self, sign: str) -> int:
        """Count the lines that the whole change adds (`+`) or removes (`-`)."""
        return sum(line.startswith(sign) for line in self.change.lines or ())


@dataclass(frozen=True)
class RunText:
    """The settings, prompts and changes that a run's page shows, with counts of the rest."""

    settings: dict[str, str]
    prompts: list[Prompt]
    n_more_settings: int
    changes: list[ShownChange]
    n_more_changes: int


def run_text(run: RunDetail, longest_text: int) -> tuple[RunText, Any]:
    """Return the text for a run's page, and the run's JSON, which names cut parts under `cut`."""
    config = shown_or(run.system_config, None)
    kept = map_strings(config, lambda text: cut_past(text, longest_text))
    diff = run.since_previous
    changes = shown_or(diff.changes, []) if diff else []
    room = min(_DIFF_BYTES, max(longest_text, 1000))
    shown = _changes(changes[:_MOST_CHANGES], room)
    is_diff_whole = len(shown) == len(changes) and all(one.is_whole for one in shown)
    fits = all(len("".join(c.lines or ()).encode()) <= longest_text for c in changes)
    cuts = {"system_config": kept != config, "since_previous": not (is_diff_whole or fits)}
    if cuts["system_config"]:
        run = replace(run, system_config=Shown(kept))
    if diff and cuts["since_previous"]:
        lines = (replace(one.change, lines=[n.unified for n in one.lines] or None) for one in shown)
        run = replace(run, since_previous=replace(diff, changes=Shown(list(lines))))
    settings, prompts = run.settings_and_prompts()
    if "prompts" in run.left_out:
        settings, prompts = settings | prompts, {}
    text = RunText(
        settings={
            key: preview(json.dumps(value, ensure_ascii=False), _VALUE_BYTES)
            for key, value in list(settings.items())[:_MOST_SETTINGS]
        },
        prompts=_prompts(dict(list(prompts.items())[:_MOST_PROMPTS])),
        n_more_settings=max(len(settings) - _MOST_SETTINGS, 0)
        + max(len(prompts) - _MOST_PROMPTS, 0),
        changes=shown,
        n_more_changes=len(changes) - len(shown),
    )
    named = [part for part, is_cut in cuts.items() if is_cut]
    return text, to_json(run) | ({"cut": named} if named else {})


def _prompts(prompts: dict[str, str]) -> list[Prompt]:
    share = fair_share(list(map(weight, prompts.values())), _PROMPT_BYTES)
    starts = {name: fitted(text, share) for name, text in prompts.items()}
    return [Prompt(name, start, start == prompts[name]) for name, start in starts.items()]


def _changes(changes: list[Change], room: int) -> list[ShownChange]:
    """Fit the changes' diffs into `room`. Each gets an equal share of what shorter ones leave."""
    shown: dict[int, ShownChange] = {}
    longest_first = sorted(enumerate(changes), key=lambda one: -len("".join(one[1].lines or ())))
    for at, change in reversed(longest_first):
        lines, is_whole = fitted_diff(change.lines or (), room // (len(changes) - len(shown)))
        shown[at] = ShownChange(change, lines, is_whole)
        room -= sum(line.size for line in lines)
    return [shown[at] for at in sorted(shown)]
