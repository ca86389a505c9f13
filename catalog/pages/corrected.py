"""The part of a goal's page that sets a cheap measure beside people's grades."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evaluation_harness.views.goals.goal import ArmStanding, GoalView

from ..charts import Forest, forest_of

_MOST_ROWS = 24
_MOST_BARS = 12


@dataclass(frozen=True)
class CorrectedPart:
    measure: str
    arms: list[ArmStanding]
    n_left_out: int
    plot: Forest | None
    """None where the cheap measure is on another scale than the grades."""


def corrected_parts(view: GoalView, foremost: Sequence[str]) -> Iterator[CorrectedPart]:
    """One for each corrected measure that has figures. `foremost` orders the arms to keep."""
    for name in view.measures:
        own = {arm.arm: arm.corrections[name] for arm in view.arms if name in arm.corrections}
        if not own:
            continue
        kept = [arm for arm in foremost if arm in own][:_MOST_ROWS]
        cheap = {
            arm: estimate
            for arm in kept[:_MOST_BARS]
            if own[arm].bias is not None and (estimate := own[arm].cheap.estimate) is not None
        }
        plot = forest_of(view, list(cheap), name, beside=cheap)
        arms = [arm for arm in view.arms if arm.arm in kept]
        yield CorrectedPart(name, arms, len(own) - len(kept), plot)
