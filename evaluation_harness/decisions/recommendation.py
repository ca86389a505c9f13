"""Choose the one arm that a goal recommends, from its standings.

An arm is good enough once it is shown to be within the goal's margin of every other arm.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from evaluation_harness.decisions.race import SHARE_FOR_LOOKS
from evaluation_harness.decisions.sample import Sample
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.stats.cluster import ClusteredMean
from evaluation_harness.store.policies import MIN_CLUSTERS

RULE_VERSION = 3
"""The version of the rule that decides goals.

Raise it whenever the same scores would give another verdict, figure or sentence, and teach `verify`
the previous version.
"""

Obstacle = Literal[
    "absent_arm",
    "unchecked_limit",
    "lone_arm",
    "measure_may_not_decide",
    "no_paired_method",
    "no_range",
    "approximate_method_not_permitted",
    "insufficient_clusters",
    "too_close",
]

# `more_items` is estimated against only this many rivals: those that the leader is least sure to
# match, since they need the most items.
_RIVALS_PLANNED_FOR = 3


@dataclass(frozen=True)
class Choice:
    """The arm that a goal recommends, and whether the evidence establishes it."""

    arm: str
    obstacle: Obstacle | None
    """Why the choice is provisional; None if it is established."""
    not_shown: dict[str, str]
    """Each preferred arm that is not shown to be good enough, with the rival that prevents it."""
    more_items: int | Literal["none"] | None = None
    """About how many more items would settle a close choice, or "none" if no number would."""
    passed_over: str | None = None
    """The arm that would have been established if its limits could have been checked."""


def choose(standings: Standings) -> Choice | None:
    """Choose the good-enough arm that `tie_break` prefers, or else the leader, provisionally.

    Return None if no arm remains.
    """
    if not standings.order:
        return None
    leader = standings.order[0]
    if obstacle := _obstacle(standings):
        return Choice(leader, obstacle, {})
    # Trying arms in order of preference finds the same arm as testing all of them, far sooner.
    not_shown: dict[str, str] = {}
    for arm in sorted(standings.order, key=standings.preference):
        rival = _first_rival(standings, arm)
        if rival is None and standings.unchecked(arm):
            return Choice(leader, "unchecked_limit", {}, passed_over=arm)
        if rival is None:
            return Choice(arm, None, not_shown)
        not_shown[arm] = rival
    return Choice(leader, "too_close", not_shown, _more_items(standings))


def _obstacle(standings: Standings) -> Obstacle | None:
    if not standings.may_decide(standings.primary):
        return "measure_may_not_decide"
    if standings.absent or standings.partly_run:
        return "absent_arm"
    if standings.unchecked(standings.order[0]):
        return "unchecked_limit"
    if len(standings.order) == 1:
        return None if standings.beaten else "lone_arm"
    return method_obstacle(standings, standings.gain(*standings.order[:2]))


def method_obstacle(standings: Standings, gain: Sample) -> Obstacle | None:
    """Return the reason why no claim may rest on this difference between arms, or None."""
    if gain.law is None:
        return "no_paired_method"
    if gain.has_no_range:
        return "no_range"
    if not standings.is_permitted(gain):
        return "approximate_method_not_permitted"
    too_few = gain.n_clusters is not None and gain.n_clusters < MIN_CLUSTERS
    return "insufficient_clusters" if too_few else None


def level_of_each_test(standings: Standings) -> float:
    """Return the one-sided error rate of each comparison, set so that all of them hold together."""
    alpha = standings.alpha * (1 - SHARE_FOR_LOOKS) if standings.is_raced else standings.alpha
    return alpha / (2 * max(standings.n_compared - 1, 1))


def _first_rival(standings: Standings, arm: str) -> str | None:
    """Return the best arm that this one is not shown to be within the margin of, if any."""
    others = (other for other in standings.order if other != arm)
    return next((o for o in others if not _is_shown(standings, standings.gain(arm, o))), None)


def _is_shown(standings: Standings, gain: Sample) -> bool:
    level, floor = level_of_each_test(standings), -standings.decide.margin
    if not standings.is_permitted(gain) or _doubt(standings, gain) > level:
        return False
    return not (isinstance(gain.law, ClusteredMean) and gain.law.uncertain_at(floor, level))


def _doubt(standings: Standings, gain: Sample) -> float:
    return gain.law.p_above(-standings.decide.margin) if gain.law else 1.0


def _more_items(standings: Standings) -> int | Literal["none"] | None:
    leader, *others = standings.order
    gains = [standings.gain(leader, other) for other in others]
    gains.sort(key=lambda gain: -_doubt(standings, gain))
    floor, level = -standings.decide.margin, level_of_each_test(standings)
    needs = [gain.more_items(1, floor, level) for gain in gains[:_RIVALS_PLANNED_FOR]]
    if None in needs:
        return "none"
    # On grouped items the count can be zero: it is groups that are lacking, not items.
    return max(filter(None, needs), default=None)
