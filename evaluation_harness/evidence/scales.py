"""Work out each measure's `Scale` (its statistic, direction and range) from a goal's file."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from evaluation_harness.decisions.board import Scale
from evaluation_harness.decisions.derived import DerivedMeasure, usage_scale
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.measures import UNIT_RANGE


def scales_of(goal: Goal, only_bools: Collection[str] = ()) -> dict[str, Scale]:
    """Return the scales of the goal's measures, and then those of its usage figures.

    `only_bools` are the measures that were seen to give nothing but true and false.
    """
    scales = {name: _scale(goal, name, only_bools) for name in goal.measures}
    return scales | {name: usage_scale(name) for name in goal.usage}


def _scale(goal: Goal, name: str, only_bools: Collection[str]) -> Scale:
    measure = goal.measures[name]
    scale = Scale(name, measure.statistic)
    if isinstance(measure, DerivedMeasure):
        if (of := measure.source) is not None:
            scale = _scale(goal, of, only_bools) if goal.source_of(name) else usage_scale(of)
        scale = measure.scale(scale)
    else:
        pass_fail = name in only_bools if measure.is_pass_fail is None else measure.is_pass_fail
        ends = goal.range_of(name) if measure.source else measure.ends
        low, high = UNIT_RANGE if pass_fail else ends or (None, None)
        scale = replace(scale, low=low, high=high, pass_fail=pass_fail)
    return replace(
        scale,
        better=goal.better_of(name),
        errors_fail=scale.errors_fail or measure.on_execution_error == "fail",
        retired=scale.retired or measure.retired,
        is_preference=scale.column in goal.preferences,
    )
