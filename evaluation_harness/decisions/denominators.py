"""Turn a column of cells into a `Sample`, deciding how failed and excluded items count.

There are two ways to count. A gate treats an unanswered item as missing (`measured`), and a goal
gives it the worst value (`ranked`).
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from evaluation_harness.decisions.board import (
    CODE,
    FIRST_EXCLUDED,
    FIRST_UNANSWERED,
    OBSERVED,
    Bools,
    Codes,
    Column,
    Scale,
)
from evaluation_harness.decisions.draws import by_draws
from evaluation_harness.decisions.sample import Sample
from evaluation_harness.stats.law import Floats


def measured(
    column: Column, scale: Scale, groups: Codes | None, *, sequential: bool = False
) -> Sample:
    """Return one arm's sample as a gate counts it.

    An unanswered item is missing, and an excluded item leaves the denominator.
    """
    if scale.errors_fail and math.isfinite(scale.worst):
        column = _filled(column, column.gaps == CODE["error"], scale.worst_cell)
    return _per_item(column, scale, groups, sequential)


def with_failures_as_worst(column: Column, scale: Scale) -> Sample:
    """Return a sample of a gate's items in which each failed or unmade call has the worst value."""
    failed = _takes_stand_in(column, scale) & (column.gaps < FIRST_EXCLUDED)
    # A score with no range has no interval that would hold such an estimate.
    has_worst = math.isfinite(scale.worst) or scale.unit is not None
    worst = stand_ins({"": column}, scale)[""] if has_worst else None
    return _with_unanswered(column, failed, worst, scale, groups=None)


def stand_ins(columns: Mapping[str, Column], scale: Scale) -> dict[str, float | None]:
    """Return, for each arm, the value that an unanswered item takes. None leaves it missing.

    The value is the worst end of the range. A mean with no such end takes the worst value seen in
    any arm. For cost, latency and tokens it takes the arm's own worst value, so that an arm is not
    charged another's price.
    """
    found: dict[str, float | None] = {}
    is_spent = scale.unit in ("usd", "ms", "tokens")
    worst_of_all = cache(lambda: worst_seen(columns.values(), scale))
    for arm, column in columns.items():
        has_values = bool((column.gaps == OBSERVED).any())
        if math.isfinite(scale.worst) or scale.kind != "mean":
            has_failed = scale.unit is None and column.n_failed > 0
            is_unscored = bool((column.gaps < CODE["error"]).any())
            counts = has_values or (has_failed and not is_unscored)
            found[arm] = scale.worst_cell if counts else None
        elif has_values:
            found[arm] = worst_seen([column], scale) if is_spent else worst_of_all()
        else:
            found[arm] = None
    return found


def worst_seen(columns: Iterable[Column], scale: Scale) -> float:
    """Return the worst observed value in any of the columns."""
    seen = np.concatenate([one.values[one.gaps == OBSERVED] for one in columns])
    return scale.sign * float((scale.sign * seen).min())


def ranked(
    columns: Mapping[str, Column],
    scale: Scale,
    groups: Codes | None,
    worst: Mapping[str, float | None] | None = None,
    only: Collection[str] | None = None,
) -> dict[str, Sample]:
    """Return each arm's sample as a goal counts it.

    All arms share one set of items, and an unanswered item takes the worst value. An item is left
    out only if some arm's score excludes it and no arm has a score for it. `worst` replaces the
    usual `stand_ins`. If `only` is given, the other arms get no sample.
    """
    if not columns:
        return {}
    scored = np.any([(one.gaps < FIRST_UNANSWERED).any(axis=1) for one in columns.values()], axis=0)
    reasons = np.max([one.worst_gaps for one in columns.values()], axis=0)
    left_out = (~scored & (reasons >= FIRST_EXCLUDED))[:, None]
    worst = stand_ins(columns, scale) if worst is None else worst
    samples = {}
    for arm in columns if only is None else only:
        column = columns[arm]
        column = replace(column, gaps=np.where(left_out, reasons[:, None], column.gaps))
        stand_in: float | Floats | None = worst[arm]
        if column.positive is not None:
            stand_in = np.where(column.positive, -math.inf, math.inf)[:, None]
        unanswered = ~left_out & _takes_stand_in(column, scale)
        samples[arm] = _with_unanswered(column, unanswered, stand_in, scale, groups)
    return samples


def _takes_stand_in(column: Column, scale: Scale) -> Bools:
    cells: Bools = (column.gaps >= FIRST_UNANSWERED) & (column.gaps < CODE["not_drawn"])
    if scale.kind == "mean":
        # A call that timed out was slower than any that was seen, so its latency stays unknown.
        cells &= column.gaps != CODE["timed_out"]
    return cells


def _with_unanswered(
    column: Column, cells: Bools, value: float | Floats | None, scale: Scale, groups: Codes | None
) -> Sample:
    if value is None or not cells.any():
        return _per_item(column, scale, groups, sequential=False)
    sample = _per_item(_filled(column, cells, value), scale, groups, sequential=False)
    return replace(sample, unanswered=np.where(cells, column.gaps, 0).max(axis=1).astype(np.uint8))


def _filled(column: Column, cells: Bools, value: float | Floats) -> Column:
    gaps = np.where(cells, np.uint8(OBSERVED), column.gaps)
    return replace(column, values=np.where(cells, value, column.values), gaps=gaps)


def _per_item(column: Column, scale: Scale, groups: Codes | None, sequential: bool) -> Sample:
    """Average each item's replicates into a sample.

    A missing replicate counts as the range's low end in `lows`, and as its high end in `highs`.
    """
    observed, eligible = column.gaps == OBSERVED, column.gaps < FIRST_EXCLUDED
    # Only a cost can pass its range: any other score that does is recorded as missing.
    exceeded = bool((column.values[observed] > scale.ends[1]).any())
    if exceeded:
        scale = replace(scale, high=None)
    low, high = scale.ends
    missing = np.where(eligible, column.gaps, 0).max(axis=1)
    reasons = np.where(eligible.any(axis=1), missing, column.gaps.max(axis=1))
    sample = Sample(
        scale,
        points=_row_means(column.values, observed),
        lows=_row_means(np.where(observed, column.values, low), eligible),
        highs=_row_means(np.where(observed, column.values, high), eligible),
        gaps=np.where(observed.any(axis=1), OBSERVED, reasons).astype(np.uint8),
        groups=groups,
        positive=column.positive,
        classes=column.classes.counting(observed, eligible) if column.classes else None,
        cheap=column.cheap,
        replicated=column.values.shape[1] > 1,
        sequential=sequential,
        ceiling_exceeded=exceeded,
    )
    return by_draws(sample, column, scale.draw) if scale.draw else sample


def _row_means(values: Floats, counted: Bools) -> Floats:
    # Sorted, so that the order of an item's replicates cannot change the last digit.
    terms = np.sort(np.where(counted, values, 0.0), axis=1)
    means: Floats = terms.sum(axis=1) / np.maximum(counted.sum(axis=1), 1)
    return means
