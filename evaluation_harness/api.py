"""The Python API. Each method returns what its command prints with `--json`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evaluation_harness.environment import is_public_environment, load_environment
from evaluation_harness.store.project import Project
from evaluation_harness.store.writing import write_lock
from evaluation_harness.views.changes.diff import N_EXAMPLES, diff_view
from evaluation_harness.views.compare import compare_view
from evaluation_harness.views.items.inspect import ItemQuery, inspect_view
from evaluation_harness.views.items.item import item_view, rows_where
from evaluation_harness.views.items.mistakes import goal_in_full
from evaluation_harness.views.listing import labels_of, tagged
from evaluation_harness.views.serial import to_json
from evaluation_harness.views.sources.facts import Facts, require_history
from evaluation_harness.views.sources.opening import open_facts
from evaluation_harness.workflows.free_scores import FreeScores
from evaluation_harness.workflows.progress import Progress
from evaluation_harness.workflows.run_goal import GoalRun, RunOptions
from evaluation_harness.workflows.run_race import RacedGoalRun

Json = dict[str, Any]


def open_project(path: str | os.PathLike[str] = ".", *, public: bool = False) -> Evaluations:
    """Open the project at or above `path`.

    With `public`, or with EVH_PUBLIC set, private text is withheld.
    """
    project = Project.find(Path(path))
    load_environment(project.root)
    return Evaluations(project, public or is_public_environment())


class Evaluations:
    """A project's data and results, as `open_project` returns it.

    Every call reads the files afresh, and returns what its command prints with `--json`.
    """

    def __init__(self, project: Project, public: bool) -> None:
        self._project, self._public = project, public

    def captures(self) -> list[Json]:
        """List the captures of production records."""
        return list(map(to_json, self._facts().captures()))

    def datasets(self, *, tags: Mapping[str, str] | None = None) -> list[Json]:
        """List the datasets, or only those that have these `tags`."""
        return list(map(to_json, tagged(self._facts().datasets(), tags or {})))

    def dataset_items(self, dataset: str, *, where: Sequence[str] = ()) -> list[Json]:
        """List a dataset's items, or only those that match the `FIELD:VALUE` filters in `where`."""
        items = self._facts().items(dataset)
        return [to_json(item_view(items, row)) for row in rows_where(items, _several(where))]

    def labels(self, dataset: str | None = None) -> Json:
        """Return the label sets and references, of one dataset or of all."""
        return dict(to_json(labels_of(self._facts(), dataset)))

    def runs(self) -> list[Json]:
        """List the stored runs, oldest first."""
        return list(map(to_json, self._facts().runs()))

    def goals(self) -> list[Json]:
        """Return every goal in full, as `goal` does for one."""
        facts = self._facts()
        return [to_json(goal_in_full(facts, name)) for name in facts.overview().goals]

    def goal(self, goal: str) -> Json:
        """Return a goal's recommendation and the standings of its arms."""
        return dict(to_json(goal_in_full(self._facts(), goal)))

    def compare(self, a: str, b: str, *, goal: str) -> Json:
        """Compare two arms item by item on each of the goal's measures, as `a` minus `b`."""
        return dict(to_json(compare_view(self._facts(scores=True), goal, a, b)))

    def diff(
        self,
        goal: str,
        *,
        against: str = "previous",
        arms: Sequence[str] = (),
        limit: int = N_EXAMPLES,
    ) -> Json:
        """Return what changed since each arm's previous run, or since a git revision."""
        return dict(
            to_json(diff_view(self._facts(scores=True), goal, against, _several(arms), limit))
        )

    def history(self, goal: str, *, arms: Sequence[str] = ()) -> list[Json]:
        """List every whole run of the goal's arms, oldest first, with its figures."""
        found = require_history(self._facts(scores=True), goal, _several(arms))
        return list(map(to_json, found.runs))

    def gate(self, policy: str, *, arm: str, baseline: str | None = None) -> Json:
        """Hold an arm to a policy, and return the action and the decision on each rule."""
        return dict(to_json(self._facts(scores=True).gate(policy, arm, baseline)))

    def inspect(
        self,
        goal: str,
        *,
        dataset: str | None = None,
        reference: str | None = None,
        item: str | None = None,
        where: Sequence[str] = (),
        by: str | None = None,
        disagree: bool = False,
        inconsistent: bool = False,
        failed: bool = False,
        arms: Sequence[str] = (),
        offset: int = 0,
        limit: int | None = None,
    ) -> Json:
        """Return items with each arm's output and scores or, with `by`, figures by field value."""
        query = ItemQuery(
            dataset=dataset,
            reference=reference,
            item=item,
            where=_several(where),
            by=by,
            disagree=disagree,
            inconsistent=inconsistent,
            failed=failed,
            arms=_several(arms),
            offset=offset,
            limit=limit,
        )
        return dict(to_json(inspect_view(self._facts(scores=True), goal, query)))

    def run(
        self,
        goal: str,
        *,
        arms: Sequence[str] = (),
        fresh: bool = False,
        max_cost: float | None = None,
        concurrency: int | None = None,
        race: bool = False,
    ) -> Json:
        """Run and score what the goal still needs, and return its answer.

        With `race`, an arm is stopped once it is shown that it cannot win.
        """
        options = RunOptions(_several(arms), None, fresh, max_cost, concurrency)
        load_environment(self._project.root)
        with write_lock(self._project):
            (RacedGoalRun if race else GoalRun)(self._project, goal, options, Progress()).run()
        return self.goal(goal)

    def _facts(self, *, scores: bool = False) -> Facts:
        """Open the project's facts afresh.

        With `scores`, a run named as `ARM@…` is scored by today's free measures.
        """
        load_environment(self._project.root)
        free = FreeScores(self._project) if scores else None
        return open_facts(self._project, public=self._public, score_freely=free)


def _several(texts: Sequence[str]) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts
