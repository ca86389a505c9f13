"""Build the part of a goal's page that shows a cheap measure beside people's grades."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from evaluation_harness.views.goals.goal import ArmStanding, GoalView

from ..charts import forest_of
from .parts import Part, places_of


def corrected_parts(view: GoalView, foremost: Sequence[str]) -> Iterator[Part[ArmStanding]]:
    """Yield a part for each corrected measure.

    The part's `about` is a forest plot, unless the measure and the grades are on different scales.
    """
    for name, measure in view.measures.items():
        arms = [arm for arm in view.arms if name in arm.corrections]
        if not arms or not measure.grading:
            continue
        cheap = {
            arm.arm: own.cheap.estimate
            for arm in arms
            if (own := arm.corrections[name]).bias is not None and own.cheap.estimate is not None
        }
        title = f"{view.measures[measure.grading.of].name}, corrected by people"
        title = f"{measure.name}: {title}" if measure.grading.one_of_several else title
        places = places_of([arm.arm for arm in arms], foremost)
        yield Part("corrected", title, arms, places, name, forest_of(view, name, beside=cheap))
