"""Measure how well a judge's scores agree with a person's grades."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean, pvariance
from typing import NamedTuple

from evaluation_harness.stats.gaffke import BoundedMean
from evaluation_harness.stats.law import ROUNDING, interval
from evaluation_harness.store.judges import DecidedPairs
from evaluation_harness.store.measures import UNIT_RANGE
from evaluation_harness.store.preference_measure import TIE

CONFIDENCE = 0.95
# Two scores agree if they are within this share of the range's width. That means the same point on
# a scale of 1 to 5, and within one point on 0 to 10.
NEAR_ENOUGH = 0.1


class Pair(NamedTuple):
    """A person's grade and a judge's score for the same output."""

    item: str
    person: float
    judge: float | None
    """The judge's score, or None if it gave none."""
    order_changed: bool = False
    """Whether a preference's two verdicts differed. That scores as a tie that no judge stated."""
    arm: str = ""
    is_repeat: bool = False
    """Whether an earlier pair has this grade and verdict, for another arm with the same output."""


class Agreement(NamedTuple):
    """The figures that a judge's validation reports."""

    agreement: float
    interval: tuple[float, float]
    kappa: float | None
    bias: float
    n_unjudged: int


def agrees(pair: Pair, ends: tuple[float, float]) -> bool:
    """Whether the judge's score is near enough to the person's, and did not depend on order."""
    most = (NEAR_ENOUGH + ROUNDING) * (ends[1] - ends[0])
    is_near = pair.judge is not None and abs(pair.judge - pair.person) <= most
    return is_near and not pair.order_changed


def measure_agreement(pairs: Sequence[Pair], ends: tuple[float, float]) -> Agreement:
    """Compute the agreement, its interval, kappa and the judge's bias.

    At least one pair must have the judge's score. A pair that lacks it widens the interval and is
    not dropped. Several arms' outputs for one item are not independent evidence, so each item
    counts once.
    """
    by_item: dict[str, list[Pair]] = {}
    for pair in pairs:
        by_item.setdefault(pair.item, []).append(pair)
    items = list(by_item.values())
    lows = [fmean(agrees(pair, ends) for pair in item) for item in items]
    highs = [fmean(pair.judge is None or agrees(pair, ends) for pair in item) for item in items]
    observed = [[agrees(pair, ends) for pair in item if pair.judge is not None] for item in items]
    scored = [(pair.judge, pair.person) for pair in pairs if pair.judge is not None]
    return Agreement(
        agreement=fmean(fmean(item) for item in observed if item),
        interval=interval(BoundedMean(lows, highs, 0.0, 1.0), CONFIDENCE),
        kappa=_kappa(scored),
        bias=fmean(judge - person for judge, person in scored),
        n_unjudged=len(pairs) - len(scored),
    )


def on_decided_pairs(pairs: Sequence[Pair]) -> DecidedPairs:
    """Count a preference's agreement on the pairs where the person chose a side.

    A missing verdict counts as a disagreement.
    """
    agreed = [agrees(pair, UNIT_RANGE) for pair in pairs if pair.person != TIE]
    return DecidedPairs(n_pairs=len(agreed), n_agreed=sum(agreed))


def _kappa(scored: Sequence[tuple[float, float]]) -> float | None:
    """Return quadratically weighted kappa, or None if nothing varies.

    On pass/fail scores it equals Cohen's kappa.
    """
    judge, person = zip(*scored, strict=True)
    by_chance = pvariance(judge) + pvariance(person) + (fmean(judge) - fmean(person)) ** 2
    return 1 - fmean((a - b) ** 2 for a, b in scored) / by_chance if by_chance else None
