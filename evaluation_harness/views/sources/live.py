"""Read facts from a live project, as opposed to a copy.

Each fact is built from an allow-list of fields, and all of its text comes from the guard.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from statistics import fmean
from typing import TYPE_CHECKING

from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.store.arms import ARMS
from evaluation_harness.store.captures import Capture, is_fetched, list_captures
from evaluation_harness.store.clean_config import config_of
from evaluation_harness.store.goals import GOALS
from evaluation_harness.store.project import SETTINGS_FILE, Project
from evaluation_harness.store.runs import Run, count_cut_short, count_results
from evaluation_harness.views import shapes
from evaluation_harness.views.capture_chains import with_chains
from evaluation_harness.views.privacy.columns import Items, Notes, Outputs
from evaluation_harness.views.privacy.config_diff import ConfigDiff, RunConfig
from evaluation_harness.views.privacy.guard import Guard
from evaluation_harness.views.privacy.text import Shown
from evaluation_harness.views.sources import live_datasets
from evaluation_harness.views.sources.facts import require_known

# The modules that decide a goal are imported late, so that a listing does not wait for NumPy.
if TYPE_CHECKING:
    from evaluation_harness.decisions.board import Board
    from evaluation_harness.evidence.gating import Gating
    from evaluation_harness.views.goals.earlier_runs import EarlierRuns
    from evaluation_harness.views.goals.scored import ScoredGoal
    from evaluation_harness.views.goals.shapes import GateView
    from evaluation_harness.views.history.shapes import History
    from evaluation_harness.views.history.tallies import RunTallies
    from evaluation_harness.views.sources.live_goals import LiveGoal
    from evaluation_harness.views.sources.live_history import LiveHistory
    from evaluation_harness.views.sources.live_past import Past


class LiveFacts:
    """The `Facts` of a live project, for the public or for its owner."""

    def __init__(self, project: Project, *, public: bool, evidence: Evidence | None = None) -> None:
        self._guard = Guard(project, public=public)
        self._project = self._guard.project
        self._evidence = evidence or Evidence(project)
        self._items, self._goal = cache(self._guard.items), cache(self._read_goal)
        self._gating, self._runs = cache(self._read_gating), cache(self._read_runs)
        self._history = lru_cache(maxsize=1)(self._read_history)

    def overview(self) -> shapes.ProjectView:
        guard, settings = self._guard, self._guard.settings
        return shapes.ProjectView(
            title=guard.prose(settings.title, SETTINGS_FILE),
            description=guard.prose(settings.description, SETTINGS_FILE),
            egress=sorted(set(settings.egress)),
            public=guard.public,
            goals=GOALS.names(self._project),
            longest_text=settings.longest_text,
            earlier_runs=settings.earlier_runs,
        )

    def captures(self) -> list[shapes.CaptureView]:
        return with_chains(list(map(self._capture, list_captures(self._project))))

    def datasets(self) -> list[shapes.DatasetView]:
        return [
            live_datasets.dataset_view(self._guard, one) for one in self._guard.datasets.values()
        ]

    def labels(self, dataset: str) -> shapes.LabelsView:
        return live_datasets.labels_view(self._guard, self._guard.dataset(dataset))

    def items(self, dataset: str, silver: str | None = None) -> Items:
        return self._items(dataset, silver)

    def runs(self) -> list[shapes.RunView]:
        """Return every run, oldest first."""
        return list(self._runs())

    def arms(self) -> list[shapes.ArmView]:
        return list(map(self._arm, sorted(self.arm_names())))

    def arm_names(self) -> set[str]:
        return self._evidence.known_arms

    def outputs(self, run: str) -> Outputs:
        return self._guard.outputs(self._run_named(run))

    def run_config(self, run: str) -> RunConfig:
        found, guard = self._run_named(run), self._guard
        previous = next(iter(self._evidence.before(found)), None)
        diff = guard.config_diff(previous, found) if previous else None
        return RunConfig(run, guard.run_config(found), previous.run if previous else None, diff)

    def goal(self, name: str, also: Sequence[str] = ()) -> ScoredGoal:
        return self._goal(name).scored(tuple(also))

    def earlier_runs(self, goal: str) -> EarlierRuns:
        return self._goal(goal).earlier_runs()

    def notes(self, goal: str, run: str, board: int = 0) -> dict[str, Notes]:
        return self._goal(goal).notes(self._run_named(run), board)

    def board(self, goal: str, arms: Sequence[str]) -> Board:
        return self._goal(goal).board(arms)

    def history(self, goal: str, arms: Sequence[str] = ()) -> History:
        return self._history(goal).history(arms)

    def history_tallies(self, goal: str) -> Iterator[RunTallies]:
        return self._history(goal).tallies(self._guard.settings.earlier_runs)

    def gate(self, policy: str, arm: str, baseline: str | None) -> GateView:
        return self._goal(self.goal_of_policy(policy)).gate(self._gating(policy), arm, baseline)

    def gate_new_arm(self, policy: str, arm: str) -> GateView:
        return self._goal(self.goal_of_policy(policy)).gate_new_arm(self._gating(policy), arm)

    def goal_of_policy(self, policy: str) -> str:
        return self._gating(policy).policy.goal

    def past(self, goal: str, against: str, arms: Sequence[str]) -> Past:
        """Return the runs to compare these arms with: their previous ones, or a git revision's.

        Only a live project has these facts, so this is not part of `Facts`.
        """
        from evaluation_harness.views.sources.live_past import past_of

        return past_of(self._evidence, goal, against, arms)

    def unmerged_note(self, goal: str, names: Sequence[str]) -> list[str]:
        """Return a warning for each revision in `names` whose runs this branch has not merged."""
        from evaluation_harness.views.sources.live_past import unmerged_note

        return unmerged_note(self._evidence, goal, names)

    def config_diff(self, before: str, after: str) -> ConfigDiff:
        return self._guard.config_diff(self._run_named(before), self._run_named(after))

    def quotations(self) -> list[tuple[str, str]]:
        """Return, for the owner, each file and the hidden words that its prose quotes."""
        return self._guard.quotations()

    def _read_gating(self, policy: str) -> Gating:
        from evaluation_harness.evidence.gating import Gating

        return Gating.read(self._evidence, policy)

    def _read_goal(self, name: str) -> LiveGoal:
        from evaluation_harness.views.sources.live_goals import LiveGoal

        return LiveGoal(self._guard, self._evidence, name)

    def _read_history(self, goal: str) -> LiveHistory:
        from evaluation_harness.views.sources.live_history import LiveHistory

        return LiveHistory(self._evidence, self.goal(goal), self.run_config)

    def _run_named(self, run: str) -> Run:
        runs = self._evidence.runs_by_id
        require_known("run", run, runs)
        return runs[run]

    def _arm(self, name: str) -> shapes.ArmView:
        guard, project = self._guard, self._project
        if name not in self._evidence.authored_arms:
            return shapes.ArmView(name, None, "", Shown(None))
        arm = ARMS.read(project, name)
        return shapes.ArmView(
            arm=name,
            kind=arm.system.kind,
            description=guard.prose(arm.description, project.relative(ARMS.path(project, name))),
            config=guard.about_arm(name, lambda: config_of(project, arm)),
            matrix=self._matrix_cell(name),
        )

    def _matrix_cell(self, name: str) -> shapes.MatrixCell | None:
        if not (matrix := ARMS.matrix_of(self._project, name)):
            return None
        return shapes.MatrixCell(
            matrix=matrix.name,
            number=list(matrix.cells).index(name),
            values=list(matrix.cells[name]),
            axes=[axis.outline for axis in matrix.axes],
            keys=self._guard.about_arm(name, lambda: [axis.name for axis in matrix.axes]),
        )

    def _capture(self, capture: Capture) -> shapes.CaptureView:
        guard, name = self._guard, capture.capture
        times = [entry.created_at for entry in capture.records if entry.created_at]
        return shapes.CaptureView(
            capture=name,
            n_records=len(capture.records),
            importer=capture.importer,
            continues=capture.continues,
            datasets=[d.dataset for d in guard.datasets.values() if d.made_from.capture == name],
            captured_at=capture.captured_at,
            since=capture.since,
            until=capture.until,
            first_record_at=min(times, default=None),
            last_record_at=max(times, default=None),
            sample=shapes.SampleView(**capture.sample.model_dump()) if capture.sample else None,
            n_late=len(capture.late),
            scrubbed=bool(capture.scrubs),
            fetched=is_fetched(self._project, capture),
            text="hidden" if name in guard.hidden_captures else "shown",
            query=guard.about_capture(name, capture.query),
            scrub_commands=guard.about_capture(name, [scrub.command for scrub in capture.scrubs]),
        )

    def _read_runs(self) -> list[shapes.RunView]:
        evidence, views = self._evidence, []
        latest = {(run.arm, run.dataset): run for run in evidence.runs}
        for run in evidence.runs:
            views.append(self._run(run))
            if run is not latest[run.arm, run.dataset]:
                evidence.forget(run)
        return views

    def _run(self, run: Run) -> shapes.RunView:
        numbers = self._evidence.numbers(run)
        costs = [cost for cost in numbers.cost_usd if cost is not None]
        latencies = [latency for latency in numbers.latency_ms if latency is not None]
        try:
            stale = self._evidence.staleness(run)
        except EvhError:
            stale = "its dataset or its arm's file cannot be read"
        return shapes.RunView(
            run=run.run,
            arm=run.arm,
            dataset=run.dataset,
            status=run.status,
            completeness=run.completeness,
            n_items=run.n_items,
            n_errors=sum(run.errors.values()),
            commit=run.commit,
            dirty=run.dirty,
            errors=run.errors,
            replicates=run.replicates,
            n_reused=run.n_reused,
            parent=run.parent,
            started_at=run.started_at,
            finished_at=run.finished_at,
            imported_from=run.imported.tool if run.imported else None,
            stale=stale,
            cost_usd=fmean(costs) * len(costs) if costs else None,
            latency_ms=fmean(latencies) if latencies else None,
            n_calls=len(numbers.status),
            n_finished=count_results(self._project, run, numbers),
            n_priced=len(costs),
            n_cut_short=count_cut_short(self._project, run),
            raced=run.raced,
        )
