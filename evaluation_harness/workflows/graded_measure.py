"""Choose the `corrected` measure that a grading sheet is for.

The choice matters because measures with different `labels` ask the grader different questions.
"""

from __future__ import annotations

from evaluation_harness.errors import EvhError
from evaluation_harness.store.goals import Goal
from evaluation_harness.text.phrasing import listed


def graded_measure(name: str, goal: Goal, given: str | None) -> str | None:
    """Return the measure that `--measure` names, or else the obvious one, or None if none is."""
    sets = goal.corrected_sets
    known = listed(f"`{key}`" for key in sets)
    if given is not None:
        if given not in sets:
            remedy = f"It has {known}." if sets else "Leave out --measure."
            raise EvhError(f"the goal `{name}` has no `corrected` measure `{given}`", remedy)
        return given
    if goal.primary in goal.preferences:
        return None
    if len(set(map(frozenset, sets.values()))) > 1:
        raise EvhError(
            f"the goal `{name}` has `corrected` measures with different `labels`: {known}",
            "Say which one these grades are for, with --measure M.",
        )
    return next(iter(sets), None)
