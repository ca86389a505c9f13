"""Stand-ins for the text that is missing from a copy made by an earlier release.

Such a copy holds outputs and notes only for each goal's deciding board.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from evaluation_harness.decisions.board import CODE, FIRST_UNANSWERED, OBSERVED
from evaluation_harness.errors import EvhError
from evaluation_harness.store.settings import Category
from evaluation_harness.views.goals.earlier_runs import EarlierRuns
from evaluation_harness.views.privacy.columns import Notes, Outputs
from evaluation_harness.views.privacy.text import NOT_IN_COPY, Withheld
from evaluation_harness.views.sources.facts import Facts


@dataclass(frozen=True)
class EarlierCopy:
    """Rebuilds what it can of the missing facts from scores, and marks the rest as withheld."""

    facts: Facts

    def outputs(self, run: str) -> Outputs:
        """Return a run's outputs with all text withheld.

        The scores still tell which calls failed, though not how they failed.
        """
        for goal in map(self.facts.goal, self.facts.overview().goals):
            for setting, board in zip(goal.record.settings, goal.boards, strict=True):
                for arm in (arm for arm in board.arms.values() if arm.run == run and arm.columns):
                    gaps = np.array([one.gaps[: setting.n_named] for one in arm.columns.values()])
                    failed = np.flatnonzero((gaps == CODE["error"]).any(axis=0))
                    return Outputs(
                        run=run,
                        replicates=gaps.shape[2],
                        failures=dict.fromkeys(failed.tolist(), "error"),
                        outputs=self._why_lacking("raw_outputs", setting.dataset),
                        artifacts=self._why_lacking("artifacts", setting.dataset),
                        errors=self._why_lacking("error_detail", setting.dataset),
                    )
        raise EvhError(f"the copy holds no outputs of the run `{run}`, which no goal counts")

    def notes(self, goal: str, run: str, board: int) -> dict[str, Notes]:
        """Return withheld notes for each measure that would have had notes.

        Earlier releases kept only a judge's reasons and why an output could not be scored.
        """
        scored = self.facts.goal(goal)
        dataset, arms = scored.record.settings[board].dataset, scored.boards[board].arms
        columns = next(arm.columns for arm in arms.values() if arm.run == run and arm.columns)
        lacking = Notes(
            self._why_lacking("judge_rationales", dataset),
            self._why_lacking("error_detail", dataset),
        )
        return {
            name: lacking
            for name, measure in scored.record.measures.items()
            if name in columns and measure.type != "imported"
            if measure.type == "judge"
            or ((columns[name].gaps != OBSERVED) & (columns[name].gaps < FIRST_UNANSWERED)).any()
        }

    def earlier_runs(self, goal: str) -> EarlierRuns:
        """Return no earlier runs, flagged as lacking if the run listing shows that some exist.

        Such a copy lists the earlier runs and holds nothing else about them.
        """
        scored = self.facts.goal(goal)
        board, dataset = scored.boards[0], scored.record.settings[0].dataset
        arms = [
            run.arm
            for run in self.facts.runs()
            if run.dataset == dataset and run.arm in board.arms and run.parent is None
        ]
        return EarlierRuns.none(board, is_lacking=len(set(arms)) < len(arms))

    def _why_lacking(self, category: Category, dataset: str) -> Withheld:
        """Return the reason to show in place of missing text.

        Making the copy again helps only if the project would publish the text, so only then is the
        reason `NOT_IN_COPY`.
        """
        shown = [one.dataset for one in self.facts.datasets() if one.text == "shown"]
        is_allowed = dataset in shown and category in self.facts.overview().egress
        return NOT_IN_COPY if is_allowed else Withheld(category)
