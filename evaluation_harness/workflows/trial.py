"""Run a trial, for `evh run --limit`: try the arms on a few items, without deciding anything.

A later run reuses the trial's answers instead of repeating its calls.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.runs.checkout import Checkout
from evaluation_harness.runs.hosts import LoadedArm
from evaluation_harness.scoring.scorer import Grade
from evaluation_harness.store.content import read_outputs
from evaluation_harness.store.labels import find_gold
from evaluation_harness.store.measures import Scored
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.runs import Run
from evaluation_harness.workflows.planning import Plan, plan_trial, random_order
from evaluation_harness.workflows.progress import Progress
from evaluation_harness.workflows.run_goal import GoalRun, RunOptions


@dataclass(frozen=True)
class Tried:
    """One arm's answers and grades in a trial, in item order, with every replicate of each item."""

    run: Run
    rows: list[OutputRow]
    grades: dict[str, list[Grade]]
    measures: dict[str, Scored]
    """The measures as they gave these grades. A preference includes the run it compared with."""


class Trial(GoalRun):
    """A `GoalRun` on the first `limit` items of a fixed random order."""

    def __init__(
        self, project: Project, name: str, options: RunOptions, progress: Progress, limit: int
    ) -> None:
        if options.policy or options.fresh:
            flag = "--policy" if options.policy else "--fresh"
            raise EvhError(
                f"a trial decides nothing and replaces nothing, so --limit cannot go with {flag}",
                "Leave out one of the two.",
            )
        super().__init__(project, name, options, progress)
        self.dataset = self.evidence.dataset(self.goal.dataset)
        self._items = self.scoring.items(self.dataset)
        entries = list(self._items.entries.values())
        self.items = [entries[at]["item"] for at in random_order(entries)[:limit]]
        self.not_runnable = [arm for arm in self.arms if arm not in self.evidence.authored_arms]
        self.arms = [arm for arm in self.arms if arm not in self.not_runnable]
        if not self.arms:
            raise EvhError(
                "none of these arms can be called, so there is nothing to try",
                "`evh inspect` shows the results that were imported.",
            )

    def plans(self) -> list[Plan]:
        evidence = Evidence(self.project)
        return [self._plan(evidence, arm, self.goal.dataset) for arm in self.arms]

    def try_arms(self) -> dict[str, Tried]:
        """Call and grade each arm on the trial's items. The caller must hold the write lock.

        An arm that --max-cost kept from starting is left out of the result.
        """
        plans = self.plans()
        loaded = self._checked(plans)
        with self._ready_to_call(bool(loaded)) as client:
            checkout, runs = Checkout.of(self.project), {}
            for plan in plans:
                held = self._holding_all(plan)
                arm: LoadedArm | None = loaded.pop(plan.title, None)
                if run := held or self._carry_out(plan, arm, client, checkout):
                    runs[plan.name] = run
        return {
            arm: self._graded(run, runs.get(self.goal.baseline or "")) for arm, run in runs.items()
        }

    def pass_fail_measures(self, tried: Mapping[str, Tried]) -> set[str]:
        """Return the pass-or-fail measures. A Python measure is one if it has given only bools."""
        return {
            name
            for name, scorer in self.scoring.scorers.items()
            if all(scorer.are_pass_fail(one.grades[name]) for one in tried.values())
        }

    def _plan(self, evidence: Evidence, arm: str, dataset: str) -> Plan:
        try:
            return plan_trial(evidence, arm, self._items, self.items)
        except EvhError as error:
            raise self._blamed(error, arm) from None

    def _holding_all(self, plan: Plan) -> Run | None:
        """Return a stored run that already has every answer, so that no new one is written."""
        if plan.calls or len(plan.reusable.runs) != 1:
            return None
        run = plan.reusable.runs[0]
        fits = (run.dataset_sha256, run.dataset, run.replicates) == (
            self.dataset.sha256,
            self.dataset.dataset,
            plan.arm.replicates,
        )
        return run if fits and run.outputs_sha256 else None

    def _graded(self, run: Run, baseline: Run | None) -> Tried:
        by_slot = {(row["item"], row["replicate"]): row for row in read_outputs(self.project, run)}
        rows = [by_slot[item, n] for item in self.items for n in range(run.replicates)]
        gold, names = find_gold(self.project, self.dataset), self.scoring.measures
        graders = {name: self.scoring.grader(name, self.dataset, gold, baseline) for name in names}
        grades = {name: self.scoring.graded(name, one, run, rows) for name, one in graders.items()}
        return Tried(run, rows, grades, {name: one.measure for name, one in graders.items()})
