"""Put a diff into words, for both the terminal and a pull request."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from evaluation_harness.store.config_changes import Change
from evaluation_harness.store.run_names import PREVIOUS
from evaluation_harness.text.figures import percent
from evaluation_harness.text.phrasing import count, evh_command
from evaluation_harness.views.changes.shapes import AnswerInRun, ArmDiff, DiffView, Direction
from evaluation_harness.views.privacy.text import shown_or

DIRECTIONS: dict[Direction, str] = {
    "worse": "worse",
    "better": "better",
    "unclear": "no clear change",
    "same": "the same on every item",
}
_MANY_ARMS = 5
Quote = Callable[[str], str]
"""A function that formats a name that an author chose, as one surface writes it."""


def against_what(view: DiffView, quote: Quote = str) -> str:
    if view.against == PREVIOUS:
        return "each arm's previous run"
    commit = (view.commit or "")[:8]
    return quote(view.against) + ("" if view.against.startswith(commit[:4]) else f" ({commit})")


def recommendation(view: DiffView, quote: Quote = str) -> str:
    found = view.recommendation
    sides = [(found.before, found.before_evidence), (found.after, found.after_evidence)]
    before, after = (f"{quote(arm)} ({evidence})" if arm else "none" for arm, evidence in sides)
    if found.awaited:
        arms = count(len(found.awaited), "more arm")
        return (
            f"The recommendation is open until {arms} can be compared. It was {before}, "
            f"and among the others it is {after}."
        )
    claim = ""
    if found.shortfall:
        gap = view.measures[view.primary].say_bound(found.shortfall)
        claim = f" At worst it is {gap} behind the best."
    if before != after:
        return f"The recommendation changes from {before} to {after}.{claim}"
    if found.after is None:
        return "There is no recommendation."
    if view.against == PREVIOUS and found.after in view.unchanged:
        # It may be a new arm, so what was recommended before it came is not known.
        anyway = ", as it would be without these changes" * bool(view.arms)
        return f"The recommendation is {after}{anyway}.{claim}"
    return f"The recommendation is still {after}.{claim}"


def figures(view: DiffView, diff: ArmDiff, measure: str) -> list[str]:
    """Return a measure's cells: before, after, the difference and interval, and what it shows."""
    show = view.measures[measure]
    pair = [
        "" if one is None else show.show(one) for one in diff.figures.get(measure, (None, None))
    ]
    if measure in diff.metrics:
        difference = show.show_metric(diff.difference(measure))
        return [*pair, difference, _what_it_shows(view, diff, measure)]
    return [
        *pair,
        "",
        "left the goal" if not diff.after else "not compared" if diff.before else "new",
    ]


def _what_it_shows(view: DiffView, diff: ArmDiff, measure: str) -> str:
    direction, is_primary = diff.directions[measure], measure == view.primary
    if "not_graded" in diff.difference(measure).missing:
        return "awaiting grades"
    if direction == "unclear" and diff.difference(measure).interval is None:
        return "no interval" * is_primary
    return "" if _is_timing(view, measure) else DIRECTIONS[direction]


def counts(diff: ArmDiff) -> list[str]:
    """Return the numbers of broken and fixed items as text, empty if items were not compared."""
    return ["" if n is None else f"{n:,}" for n in (diff.n_broken, diff.n_fixed)]


def score(view: DiffView, answer: AnswerInRun) -> str:
    """Return the score to print before an output.

    A plain pass or fail is omitted, since calling the item broken or fixed already says it.
    """
    measure = view.measures[view.primary]
    return (
        "" if measure.pass_fail and answer.score in (0, 1) else f"({measure.show(answer.score)}) "
    )


def headline(view: DiffView, diff: ArmDiff) -> str:
    """Summarise an arm's change on the primary measure in one line.

    For example: `correct 0.900 → 0.700, -0.200 [-0.310, -0.090]: worse. 14 broken, 2 fixed.`
    """
    before, after, difference, direction = figures(view, diff, view.primary)
    name = view.measures[view.primary].name
    if not difference:
        alone = after if diff.after else before
        return f"{direction}{f', with {name} {alone}' if alone else ''}."
    said = f"{name} {before or '?'} → {after or '?'}, {difference}: {direction}."
    broken, fixed = counts(diff)
    return f"{said} {broken} broken, {fixed} fixed." if broken else said


def also_moved(view: DiffView, diff: ArmDiff) -> list[str]:
    """Return the goal's other measures that clearly moved."""
    moved = (name for name, way in diff.directions.items() if way in ("worse", "better"))
    return [n for n in moved if n != view.primary and not _is_timing(view, n)]


def _is_timing(view: DiffView, measure: str) -> bool:
    """Whether a measure is a latency, and not the primary one.

    Two runs meet different loads, so a change in latency says little about an edit.
    """
    return view.measures[measure].unit == "ms" and measure != view.primary


def unnamed(n: int) -> str:
    return f"{n:,} of these {'is' if n == 1 else 'are'} hidden, and cannot be named."


def change_names(diff: ArmDiff) -> list[str]:
    changes: Sequence[Change] = shown_or(diff.changes, [])
    return [one.summary for one in changes] or diff.changed.value


def basis(view: DiffView, quote: Quote = str) -> str:
    """Say which items and intervals the differences rest on."""
    n_compared = sum(view.primary in one.metrics for one in view.arms)
    chance = (
        f" Among {n_compared:,} arms, some can look better or worse by chance: up to "
        f"{percent(1 - view.confidence_level)} of those that have not really changed."
    )
    return (
        f"On {count(view.n_items, 'item')} of {quote(view.dataset)}. Each difference is after "
        f"minus before, paired by item, with its own {percent(view.confidence_level)} interval."
    ) + chance * (n_compared >= _MANY_ARMS)


def command(view: DiffView, *flags: str) -> str:
    against = ("--against", view.against) * (view.against != PREVIOUS)
    return evh_command("diff", "--goal", view.goal, *against, *flags)
