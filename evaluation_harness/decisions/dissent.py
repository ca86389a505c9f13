"""Find where people's grades prefer another arm to the one that the goal has chosen."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from evaluation_harness.decisions.metrics import settled
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.store.measures import Better


@dataclass(frozen=True)
class PeoplesGrades:
    """The grades of a goal's arms in one label set, or in the sets of one measure."""

    label_sets: list[str]
    better: Better
    by_arm: dict[str, list[float | None]]
    """Each arm's grades. All lists have the items in one order, sorted by grade and not by item."""

    @classmethod
    def of(
        cls, names: list[str], better: Better, by_arm: Mapping[str, list[float | None]]
    ) -> Self | None:
        """Collect the arms that have grades, or return None if fewer than two do."""
        graded = {arm: own for arm, own in by_arm.items() if set(own) - {None}}
        rows = sorted(zip(*graded.values(), strict=True), key=repr)
        columns = {arm: [row[at] for row in rows] for at, arm in enumerate(graded)}
        return cls(names, better, columns) if len(graded) > 1 else None


@dataclass(frozen=True)
class Dissent:
    """A finding that people prefer a rival to the chosen arm, on the items graded for both."""

    label_sets: list[str]
    rival: str
    n_items: int
    means: tuple[float, float]
    """The rival's mean grade, and then the chosen arm's."""
    wins: int
    losses: int
    is_share: bool
    """Whether every grade is from 0 to 1."""

    @property
    def strength(self) -> float:
        """How clear the preference is: the sign test's z score for the rival's wins and losses."""
        return (self.wins - self.losses) / math.sqrt(self.wins + self.losses)


def dissents(standings: Standings, chosen: str, people: Sequence[PeoplesGrades]) -> list[Dissent]:
    """Return at most one dissent for each rival that people prefer, the clearest first.

    The rivals are the remaining arms that the primary measure does not rank above the chosen arm.
    """
    rivals = [a for a in standings.order if standings.ranks[a] >= standings.ranks[chosen]]
    found = (_dissent(one, chosen, rival) for one in people for rival in rivals)
    clearest: dict[str, Dissent] = {}
    for one in sorted(filter(None, found), key=lambda one: -one.strength):
        clearest.setdefault(one.rival, one)
    return list(clearest.values())


def _dissent(grades: PeoplesGrades, chosen: str, rival: str) -> Dissent | None:
    own: Iterable[Sequence[float | None]] = (grades.by_arm.get(a, ()) for a in (rival, chosen))
    pairs = [(a, b) for a, b in zip(*own, strict=False) if a is not None and b is not None]
    if not pairs:
        return None
    theirs, ours = (fmean(side) for side in zip(*pairs, strict=True))
    sign = 1 if grades.better == "higher" else -1
    if sign * (settled(theirs) - settled(ours)) <= 0:
        return None
    wins, losses = (sum(way * (a - b) > 0 for a, b in pairs) for way in (sign, -sign))
    is_share = all(0 <= grade <= 1 for pair in pairs for grade in pair)
    return Dissent(grades.label_sets, rival, len(pairs), (theirs, ours), wins, losses, is_share)
