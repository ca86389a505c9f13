"""Look up each run's figures on a goal, from the goal's history or from one of its boards."""

from __future__ import annotations

from dataclasses import dataclass

from evaluation_harness.decisions.metrics import Figure
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.history.shapes import History, Unscored
from evaluation_harness.views.privacy.text import Name, Withheld


@dataclass(frozen=True)
class RunOnGoal:
    """One run's figures on one goal."""

    goal: Name
    decides: bool
    """Whether the run is on the deciding dataset, and not on one of the `also_on` datasets."""
    current: bool
    figures: dict[Name, Figure]
    unscored: dict[Name, Unscored]

    def has(self, measure: str) -> bool:
        return measure in self.figures and self.figures[measure].estimate is not None


def figures_by_run(goal: GoalView, history: History | Withheld) -> dict[Name, RunOnGoal]:
    """Return each run's figures against gold labels, by run id.

    Partial runs and runs on other datasets are not in the history, so they are included only if
    they are on one of the goal's boards.
    """
    beside = (one.arms for one in goal.beside if not one.reference or one.reference.tier == "gold")
    found = {
        arm.run: RunOnGoal(goal.goal, arms is goal.arms, True, arm.figures, {})
        for arms in [goal.arms, *beside]
        for arm in arms
        if arm.run and arm.figures
    }
    for run in history.runs if isinstance(history, History) else ():
        found[run.run] = RunOnGoal(goal.goal, True, run.current, run.figures, run.unscored)
    return found
