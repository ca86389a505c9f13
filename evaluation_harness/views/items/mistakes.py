"""Add the recommended arm's confusions to a goal's view. They need text, and not only scores."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from evaluation_harness.decisions.standings import Standings
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.goals.mistakes import Mistake, Mistakes
from evaluation_harness.views.goals.weak_slices import losses_to
from evaluation_harness.views.items.board_items import BoardItems
from evaluation_harness.views.items.confusions import MistakenRows, mistaken_rows
from evaluation_harness.views.privacy.text import Shown, Withheld
from evaluation_harness.views.sources.facts import Facts


def goal_in_full(facts: Facts, name: str) -> GoalView:
    """Return a goal's view with its confusions, as `goals --json`, the library and the site do.

    This reads the recommended arm's outputs.
    """
    scored = facts.goal(name)
    view = scored.view
    if view.recommendation is None:
        return view
    if all(one.type in ("imported", "usage", "roc_auc") for one in view.measures.values()):
        return replace(view, confusions=Shown(Mistakes([], has_classes=False)))
    arm = view.recommendation.arm
    board = BoardItems(facts, scored, arms=[arm])
    found = mistaken_rows(view, board.items, board.arms[arm])
    if isinstance(found, Withheld):
        return replace(view, confusions=found)
    if found.value is None:
        return replace(view, confusions=Shown(Mistakes([], has_classes=False)))
    rows = list(_mistakes(board.standings, arm, found.value))
    rows.sort(key=lambda one: (-one.n_items, -(one.n_lost_to_baseline or 0), -one.n_lost_to_best))
    n_hidden = view.n_items - board.n_named
    mistakes = Mistakes(rows, True, n_hidden, found.value.measure, found.value.member)
    return replace(view, confusions=Shown(mistakes))


def _mistakes(standings: Standings, arm: str, found: MistakenRows) -> Iterator[Mistake]:
    baseline, compared = standings.baseline, standings.samples(standings.primary)
    rivals = dict.fromkeys(one for one in [*standings.order, baseline] if one in compared)
    losses = {
        rival: lost
        for rival in rivals
        if rival and rival != arm and (lost := losses_to(standings, arm, rival)) is not None
    }
    for (expected, answered), rows in found.rows.items():
        n_lost = {rival: int(lost[rows].sum()) for rival, lost in losses.items()}
        ahead = [rival for rival in standings.order if n_lost.get(rival)]
        best = max(ahead, key=n_lost.__getitem__, default=None)
        to_best, to_baseline = n_lost.get(best or "", 0), n_lost.get(baseline or "")
        yield Mistake(expected, answered, len(rows), best, to_best, to_baseline)
