"""Find what changed, item by item, between an arm's earlier runs and its later ones."""

from __future__ import annotations

import json
from dataclasses import replace
from functools import partial

import numpy as np

from evaluation_harness.decisions.board import Bools
from evaluation_harness.decisions.score_change import ScoreChange, score_change
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.views.goals.earlier_runs import EarlierRuns, run_name
from evaluation_harness.views.goals.scored import ScoredGoal
from evaluation_harness.views.items.answers import ArmAnswers
from evaluation_harness.views.privacy.text import shown_or
from evaluation_harness.views.sources.facts import Facts


class ArmRuns:
    """One arm's published runs on a goal's deciding dataset, looked up by run id."""

    def __init__(self, facts: Facts, scored: ScoredGoal, earlier: EarlierRuns, arm: str) -> None:
        self._facts, self._scored, self._arm = facts, scored, arm
        self.earlier = earlier.runs[arm]
        """The ids of the arm's earlier runs, newest first."""
        arms = {run: earlier.board.arms[run_name(arm, run)] for run in self.earlier}
        own = scored.boards[0].arms[arm]
        self.current = own.run if own.columns and own.state == "whole" else None
        """The latest run's id, or None if it is stale or incomplete and so is not compared."""
        if self.current:
            arms[self.current] = own
        self._board = replace(earlier.board, arms={run_name(arm, r): a for r, a in arms.items()})

    def later_than(self, run: str) -> list[str]:
        """Return the runs to compare an earlier run with: the next one, and the current one."""
        following = self.earlier[: self.earlier.index(run)][-1:]
        return [*following, *filter(None, [self.current])]

    def previous_of(self, run: str) -> str | None:
        """Return the run before this one, if both are published."""
        return dict(zip([self.current, *self.earlier], self.earlier, strict=False)).get(run)

    def read_answers(self) -> dict[str, ArmAnswers]:
        """Return the earlier runs' answers. Their text is freed once the caller drops them."""
        facts, record = self._facts, self._scored.record
        standings = Standings(self._board, record.primary, None, record.decide)
        return {
            run: ArmAnswers(
                run_name(self._arm, run),
                run,
                standings,
                record.settings[0].n_named,
                partial(facts.outputs, run),
                partial(facts.notes, record.goal, run),
            )
            for run in self.earlier
        }

    def score_change(self, before: str, after: str, measure: str) -> ScoreChange | None:
        """Return how each item's score changed between two runs.

        The result is None if a run lacks current scores, or if the measure gives no figure for a
        single item.
        """
        goal = self._scored.standings()
        board = replace(self._board, arms={**goal.board.arms, **self._board.arms})
        first, second = (run_name(self._arm, run) for run in (before, after))
        return score_change(board, measure, first, second, goal.samples(goal.primary))


def outputs_changed(before: ArmAnswers, after: ArmAnswers) -> Bools | None:
    """For each named item, whether its outputs differ. None if a run shows no outputs.

    The order of replicates is ignored. So is their number, if the two runs differ in it.
    """
    old, new = _output_keys(before), _output_keys(after)
    if not old or not new:
        return None
    if before.replicates == after.replicates == 1:
        return np.array([a != b for a, b in zip(old, new, strict=True)])
    gathered = sorted if before.replicates == after.replicates else set
    by_item = (
        [gathered(keys[at : at + n]) for at in range(0, len(keys), n)]
        for keys, n in [(old, before.replicates), (new, after.replicates)]
    )
    return np.array([a != b for a, b in zip(*by_item, strict=True)])


def _output_keys(arm: ArmAnswers) -> list[str]:
    """Return a key for each output, which tells `"1"` from `1` and a failed call from a null."""
    outputs = shown_or(arm.outputs.outputs, [])[: arm.n_named * arm.replicates]
    failed = arm.outputs.failures
    # Imported scores may come with no outputs at all.
    if len(failed) < len(outputs) and all(one is None for one in outputs):
        return []
    return [
        f"'{one}" if type(one) is str else "" if at in failed and one is None else json.dumps(one)
        for at, one in enumerate(outputs)
    ]
