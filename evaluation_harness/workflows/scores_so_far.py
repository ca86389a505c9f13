"""Score a run while it is in progress, on a prefix of a random order of its items."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from evaluation_harness.decisions.board import Column, Scale
from evaluation_harness.evidence.boards import columns_of, counted_usage, with_retries
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.evidence.scales import scales_of
from evaluation_harness.runs.journal import Slot, laid_out
from evaluation_harness.scoring.scorer import Grade, cell_of, is_score, scoring_models
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.judges import judge_fault
from evaluation_harness.store.labels import find_gold
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.runs import Cell, numbers_of
from evaluation_harness.workflows.planning import Plan
from evaluation_harness.workflows.score_goal import Scoring


class ScoresSoFar:
    """The scores of an unfinished run, which early stopping and races decide on.

    Each answer is graded once, against gold, and only by the measures that `figures` depend on.
    """

    def __init__(
        self,
        evidence: Evidence,
        scoring: Scoring,
        plan: Plan,
        order: Sequence[int],
        figures: Collection[str],
    ) -> None:
        self._evidence, self._goal, self._plan, self._order = evidence, scoring.goal, plan, order
        self._entries, dataset = plan.entries, plan.items.dataset
        scales, gold = scales_of(scoring.goal), find_gold(scoring.project, dataset)
        read = {scales[name].column for name in figures} & {*scoring.measures}
        self._graders = {name: scoring.grader(name, dataset, gold) for name in read}
        self.grades: dict[str, dict[Slot, Grade]] = {name: {} for name in read}
        self.n_reached = 0

    def reach(self, n_items: int, rows: Mapping[Slot, OutputRow]) -> None:
        """Grade the first `n_items` items of the order, whose calls must all have ended."""
        entries = [self._entries[at] for at in self._order[self.n_reached : n_items]]
        new = laid_out(entries, self._plan.arm.replicates, rows)
        slots = [(row["item"], row["replicate"]) for row in new]
        for name, grader in self._graders.items():
            self.grades[name] |= zip(slots, grader.grade(new), strict=True)
        self.n_reached = max(self.n_reached, n_items)

    @property
    def has_scores(self) -> bool:
        return any(any(map(is_score, own.values())) for own in self.grades.values())

    @property
    def only_bools(self) -> list[str]:
        """The measures whose scores so far are all true or false."""
        scorers = {name: grader.scorer for name, grader in self._graders.items()}
        return [n for n, one in scorers.items() if one.are_pass_fail(self.grades[n].values())]

    def columns(
        self, scales: Mapping[str, Scale], rows: Mapping[Slot, OutputRow]
    ) -> dict[str, Column]:
        """Return the run's columns as a board would hold them if the run stopped here."""
        goal, replicates = self._goal, self._plan.arm.replicates
        every_row = laid_out(self._entries, replicates, rows)
        cells: dict[str, list[Cell]] = {
            name: [cell_of(own.get((r["item"], r["replicate"]), "no_output")) for r in every_row]
            for name, own in self.grades.items()
        }
        numbers = numbers_of(every_row, order=list(self._order[: self.n_reached]))
        counts = counted_usage(scales, every_row.copy, len(every_row))
        columns = columns_of(goal, scales, numbers, {**cells, **counts}, replicates)
        parent = self._plan.parent
        columns |= with_retries(self._evidence, columns, scales, numbers, parent, replicates)
        for name, own in self.grades.items():
            if isinstance(judge := goal.measures[name], Judge):
                fault = judge_fault(self._evidence.validations(judge), scoring_models(own.values()))
                columns[name] = replace(columns[name], fault=fault)
        return columns
