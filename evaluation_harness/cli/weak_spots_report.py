"""Print where a goal's recommended arm fails, and the best arm on each slice."""

from __future__ import annotations

from collections.abc import Sequence

from evaluation_harness.cli.terminal import brief, print_table, say, withheld_words
from evaluation_harness.text.phrasing import count, evh_command, some_of
from evaluation_harness.views.goals import weak_wording
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.goals.mistakes import Mistake
from evaluation_harness.views.goals.weak_slices import WeakSlice
from evaluation_harness.views.privacy.text import Shown, Withheld

_MOST_NAMED = 3
_MOST_SLICES = 30


def print_weak_spots(view: GoalView) -> None:
    """Print the recommended arm's weak slices and confusions, and each slice's best arm.

    `view` must be the goal in full, which includes the confusions.
    """
    if view.recommendation:
        say()
        say(f"Where it fails ({view.recommendation.arm}; exploratory, so it may be chance)")
        say(f"  {weak_wording.on_slices(view)}")
        shown = weak_wording.foremost_slices(view.weak_slices)[:_MOST_NAMED]
        _print_some([_weak_slice(view, one) for one in shown], len(view.weak_slices), "slice")
        _print_confusions(view)
    _print_best_arms(view)


def _print_confusions(view: GoalView) -> None:
    if isinstance(view.confusions, Withheld):
        say(f"  Its confusions: {withheld_words(view.confusions.category)}")
    elif view.confusions:
        found = view.confusions.value
        say(f"  {weak_wording.on_confusions(view, found)}")
        lines = [_mistake(view, one) for one in found.rows[:_MOST_NAMED]]
        _print_some(lines, len(found.rows), "confusion")


def _print_some(lines: Sequence[str], n_all: int, noun: str) -> None:
    for line in lines:
        say(f"  - {line}")
    if n_all > len(lines):
        say(f"  - {count(n_all - len(lines), f'more {noun}')} in `--json` and on the goal's page.")


def _weak_slice(view: GoalView, one: WeakSlice) -> str:
    measure = view.measures[view.primary]
    figure = "not scored" if one.figure is None else measure.show(one.figure)
    said = [f"{figure} on {count(one.n_items, 'item')}{' (few)' * one.is_thin}"]
    if one.figure is not None and one.missing_in_words:
        said.append(one.missing_in_words)
    if one.lacks_scores and one.best:
        said.append(f"{one.best} counts as the best there")
    leads = {"the best there": one.behind_best, "the baseline": one.behind_baseline}
    if one.behind_best == one.behind_baseline:
        leads = {"the baseline and the best there": one.behind_best}
    for role, lead in leads.items():
        if lead:
            gap = measure.say_gap(lead.gap)
            said.append(f"{gap} behind {lead.arm}, {role}")
    return f"{brief(Shown(one.name), 120)}: {'; '.join(said)}."


def _mistake(view: GoalView, one: Mistake) -> str:
    expected, answer = (brief(Shown(text)) for text in (one.expected, one.answer))
    said = [f"Expected {expected}, answered {answer}: {count(one.n_items, 'item')}"]
    if one.best and one.best != view.baseline:
        said.append(f"{one.best} does better on {one.n_lost_to_best:,}")
    if one.n_lost_to_baseline:
        said.append(f"the baseline, {view.baseline}, does better on {one.n_lost_to_baseline:,}")
    return f"{'; '.join(said)}."


def _print_best_arms(view: GoalView) -> None:
    measure = view.measures[view.primary]
    slices = [(field, part) for field in view.slice_map for part in field.slices]
    rows = [
        [
            brief(Shown(f"{field.field}: {part.name}"), 120),
            f"{part.n_items:,}{' (few)' * part.is_thin}",
            some_of(part.best),
            measure.show(field.figure(part, part.best[0])) if part.best else "",
        ]
        for field, part in slices[:_MOST_SLICES]
    ]
    if rows:
        say()
        columns = ["Slice", "Items", "Best arm", measure.heading]
        print_table(columns, rows, right=["Items", measure.heading])
    if rest := slices[_MOST_SLICES:]:
        fields = list(dict.fromkeys(field.field for field, _ in rest))
        command = evh_command("inspect", "--goal", view.goal, "--by", fields[0])
        say(f"{count(len(rest), 'more slice')}, by {some_of(fields)}: see `--json`, or {command}.")
    if view.slice_map and (absent := weak_wording.not_on_slices(view)):
        say(absent)
    if view.slice_map and view.unsliced:
        reasons = [f"{one.field} ({one.in_words})" for one in view.unsliced]
        say(f"No slices by {some_of(reasons)}.")
