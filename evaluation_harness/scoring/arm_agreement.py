"""Measure a judge's agreement with a person on each arm separately.

A judge that favours one arm can still pass overall.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean

from evaluation_harness.scoring.agreement import CONFIDENCE, Pair, measure_agreement
from evaluation_harness.stats.gaffke import BoundedMean
from evaluation_harness.store.judges import ArmAgreement, UnevenBias
from evaluation_harness.store.measures import Ends

Errors = Mapping[str, float]
"""The judge's score minus the person's, by item."""
_ROUNDING = 1e-9


def validation_figures(pairs: Sequence[Pair], ends: Ends) -> dict[str, object]:
    """Compute all the figures of a `Validation`, keyed by its field names.

    An output that several arms share counts once overall, and once for each of those arms.
    """
    distinct = [pair for pair in pairs if not pair.is_repeat]
    return measure_agreement(distinct, ends)._asdict() | {
        "arms": _agreement_by_arm(pairs, ends),
        "uneven_bias": uneven_bias(pairs, ends),
    }


def _agreement_by_arm(pairs: Sequence[Pair], ends: Ends) -> list[ArmAgreement]:
    found = []
    for arm, own in _by_arm(pairs).items():
        is_judged = any(pair.judge is not None for pair in own)
        figures = measure_agreement(own, ends) if is_judged else None
        found.append(
            ArmAgreement(
                arm=arm,
                n_labels=len(own),
                n_unjudged=figures.n_unjudged if figures else len(own),
                agreement=figures.agreement if figures else None,
                interval=figures.interval if figures else (0.0, 1.0),
                bias=figures.bias if figures else None,
            )
        )
    return found


def uneven_bias(pairs: Sequence[Pair], ends: Ends) -> UnevenBias | None:
    """Return the two arms with the widest significant gap in the judge's bias, or None.

    To allow for testing every pair of arms, each is tested at the level of Holm's first step, which
    decides whether any pair differs.
    """
    errors = {arm: found for arm, own in _by_arm(pairs).items() if (found := _errors(own))}
    bias = {arm: fmean(own.values()) for arm, own in errors.items()}
    couples = list(combinations(sorted(bias, key=bias.__getitem__), 2))
    for lower, higher in sorted(couples, key=lambda two: bias[two[0]] - bias[two[1]]):
        alpha = (1 - CONFIDENCE) / (2 * len(couples))
        if bias[higher] > bias[lower] and _is_above(
            errors[higher], errors[lower], ends[1] - ends[0], alpha
        ):
            return UnevenBias(higher=higher, lower=lower)
    return None


def _by_arm(pairs: Sequence[Pair]) -> dict[str, list[Pair]]:
    by_arm: dict[str, list[Pair]] = {}
    for pair in sorted(pairs, key=lambda pair: pair.arm):
        by_arm.setdefault(pair.arm, []).append(pair)
    return by_arm


def _errors(pairs: Sequence[Pair]) -> Errors:
    by_item: dict[str, list[float]] = {}
    for pair in pairs:
        if pair.judge is not None:
            by_item.setdefault(pair.item, []).append(pair.judge - pair.person)
    return {item: fmean(own) for item, own in by_item.items()}


def _is_above(a: Errors, b: Errors, width: float, alpha: float) -> bool:
    """Whether the judge's errors on one arm are significantly higher than on another.

    The test is paired if the two were mostly graded on the same items, and otherwise compares their
    bounds.
    """
    gaps = [a[item] - b[item] for item in a if item in b]
    if 2 * len(gaps) > min(len(a), len(b)):
        return _p_above_zero([gap for gap in gaps if abs(gap) > _ROUNDING * width]) <= alpha
    above, below = (BoundedMean([*one.values()], [*one.values()], -width, width) for one in (a, b))
    return above.lower(alpha / 2) > below.upper(alpha / 2)


def _p_above_zero(gaps: Sequence[float]) -> float:
    """Return the p-value for gaps above zero, by a sign test that weighs each gap by its size.

    On gaps of one size it is the exact sign test. Gaffke's test allows for one unseen value at the
    floor. The lowest possible gap, twice the range, would hide most real differences, so the floor
    is a gap like those that were seen.
    """
    if not gaps:
        return 1.0
    size = fmean(map(abs, gaps))
    return BoundedMean(gaps, gaps, min(-size, *gaps), max(size, *gaps)).p_above(0.0)
