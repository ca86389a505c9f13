"""Run a goal, for `evh run`: check everything, make the calls that are needed, and score."""

from __future__ import annotations

import shlex
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING

from evaluation_harness import cluster
from evaluation_harness.decisions.gate import is_relative
from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.evidence.gating import Gating, policies_of
from evaluation_harness.runs.budget import Budget
from evaluation_harness.runs.checkout import Checkout
from evaluation_harness.runs.hosts import LoadedArm, on_cluster
from evaluation_harness.runs.refresh import Pair, Refresh
from evaluation_harness.runs.reuse import seal_killed
from evaluation_harness.runs.threads import stop_waiting_for_pools
from evaluation_harness.store.arms import ARMS
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.project import Project
from evaluation_harness.store.runs import Run, list_runs
from evaluation_harness.text.phrasing import evh_command
from evaluation_harness.workflows import early_stop
from evaluation_harness.workflows.choosing_arms import (
    beyond_running,
    candidates,
    deleted_arm_fault,
    gateable,
    known_arms,
    require_baselines,
    short_of_replicates,
)
from evaluation_harness.workflows.free_scores import FreeScores
from evaluation_harness.workflows.planning import Plan, plan_run
from evaluation_harness.workflows.progress import Progress
from evaluation_harness.workflows.run_arm import ArmRun
from evaluation_harness.workflows.score_goal import Scoring

if TYPE_CHECKING:
    from evaluation_harness.workflows.early_stop import EarlyStop
    from evaluation_harness.workflows.race_savings import Savings


@dataclass(frozen=True)
class RunOptions:
    """The options of `evh run`."""

    arms: Sequence[str] = ()
    policy: str | None = None
    fresh: bool = False
    max_cost: float | None = None
    concurrency: int | None = None
    scheduler: str | None = None


@dataclass(frozen=True)
class Ready:
    """The loaded arms, cluster client and git state that a command needs to make its calls."""

    arms: dict[str, LoadedArm]
    """The loaded arm for each plan that has calls, by the plan's title. Removed as it begins."""
    client: cluster.Client
    checkout: Checkout | None


class GoalRun:
    """Runs and scores the arms of a goal. Constructing one writes nothing and makes no calls."""

    savings: Savings | None = None
    """What a race saved, once one has run."""
    _flags_to_repeat: Sequence[str] = ()
    """The flags of this command that any advice to run it again must include."""

    def __init__(
        self, project: Project, name: str, options: RunOptions, progress: Progress
    ) -> None:
        self.project, self.name, self.options, self.progress = project, name, options, progress
        self.evidence = Evidence(project)
        self.goal = self.evidence.goal(name)
        self.budget = Budget(options.max_cost)
        self.scoring = Scoring(project, name, self.goal, self.budget, progress)
        # A faulty policy stops the goal's answer from being printed, so it is found first.
        policies_of(self.evidence, name)
        gating = self._gating(self.evidence)
        baseline = gating.baseline() if gating and not is_relative(gating.baseline()) else None
        named = known_arms(self.evidence, self.goal, options.arms) or self.evidence.arms_of(
            self.goal
        )
        if not named:
            raise EvhError(
                f"the goal `{name}` has no arm",
                "Write data/arms/NAME.yaml, or bring results with `evh import-run`.",
            )
        # A comparison can stop early only against a baseline that is already whole.
        first = [self.goal.baseline if self.goal.preferences else None, baseline]
        self.arms = list(dict.fromkeys([*filter(None, first), *named]))
        if self.goal.baseline not in (None, *self.evidence.known_arms, *self.arms):
            # A baseline that names a run costs no call, and needs today's scores.
            self.arms.append(str(self.goal.baseline))
        for arm in self.arms:
            if fault := deleted_arm_fault(self.evidence, arm):
                raise fault
        self._named = named
        self._candidates = candidates(gating, named, by_flag=bool(options.arms)) if gating else []
        if gating:
            require_baselines(gating, self._candidates)
            baselines = filter(None, map(gating.baseline_of, self._candidates))
            self.arms = list(dict.fromkeys([*self.arms, *baselines]))
        self._refresh = Refresh(project, name, self.evidence.runs)
        if options.fresh:
            self._refresh.ask([pair for pair in self._work() if pair[0] in named])
        self.has_abandoned_calls = False
        self.run_again: list[str] = []
        """The arms that had a run on the deciding dataset, and now have another."""
        self.not_gated: list[str] = []
        """The arms that the policy should gate, but which have no run that it can judge."""

    def plans(self) -> list[Plan]:
        return [self._plan(self.evidence, arm, dataset) for arm, dataset in self._work()]

    def run(self) -> None:
        """Make every planned call, then score the runs. The caller must hold the write lock.

        After an interruption, the runs that were finished are still scored.
        """
        plans = self.plans()
        loaded = self._checked(plans)
        with self._ready_to_call(bool(loaded)) as client:
            self._refresh.save()
            if self._refresh.goes_on(self._work()):
                self.progress.note("Going on with the --fresh that was stopped before its end.")
            try:
                self._run_all(plans, Ready(loaded, client, Checkout.of(self.project)))
            except KeyboardInterrupt:
                self.scoring.score(self.arms, pays=False)
                raise
        evidence = Evidence(self.project)
        self._report_stale(plans, evidence)
        self.scoring.score(self.arms, evidence=evidence)
        self.scoring.score_earlier_runs(self.arms, evidence=evidence)
        if not self.budget.has_stopped:
            self._refresh.save(finished=self._finished_work())
        for advice in beyond_running(evidence, self.goal, self.arms):
            self.progress.note(advice)

    def gated(self) -> list[str]:
        """Return the arms for the policy to gate, once they have run. There is at least one."""
        gating = self._gating(Evidence(self.project))
        assert gating is not None
        arms = gateable(gating, self._candidates)
        for arm in self._named:
            if arm not in arms and arm in self._candidates and is_relative(gating.baseline()):
                self.progress.note(
                    f"`{arm}` is not gated: `{gating.baseline_of(arm)}` is the same run."
                )
            elif arm not in arms and arm in self.evidence.known_arms:
                own = ("gate", gating.name, "--arm", arm, "--baseline", f"{arm}@previous")
                said = f"`{arm}` is the baseline, so it is not gated."
                self.progress.note(f"{said} If it has changed, use {evh_command(*own)}.")
        return arms

    def is_left_unrefreshed(self) -> bool:
        """Whether --max-cost stopped a `--fresh` before it had been through every arm."""
        refresh = Refresh(self.project, self.name, list_runs(self.project))
        return any(map(refresh.is_unfinished, self._work()))

    @contextmanager
    def _ready_to_call(self, has_calls: bool) -> Iterator[cluster.Client]:
        """Seal any killed runs, and yield the cluster's client, or None if calls are made here."""
        address = self.options.scheduler
        with cluster.connect(address) if address and has_calls else nullcontext() as client:
            seal_killed(self.project, self.evidence.runs_and_trials)
            yield client

    def _work(self) -> list[Pair]:
        runnable = [arm for arm in self.arms if arm in self.evidence.authored_arms]
        return [(arm, dataset) for dataset in self.goal.datasets for arm in runnable]

    def _finished_work(self) -> list[Pair]:
        return self._work()

    def _plan(self, evidence: Evidence, arm: str, dataset: str) -> Plan:
        fresh = self._refresh.is_waiting((arm, dataset))
        try:
            return plan_run(
                evidence, arm, self.scoring.items(evidence.dataset(dataset)), fresh=fresh
            )
        except EvhError as error:
            raise self._blamed(error, arm) from None

    def _checked(self, plans: Sequence[Plan]) -> dict[str, LoadedArm]:
        loaded = {}
        for plan in plans:
            if plan.calls:
                try:
                    if not plan.arm.system.recorded and plan.items.dataset.sources_sha256 is None:
                        problem = f"the items of `{plan.items.dataset.dataset}` have no inputs"
                        raise EvhError(problem, "List only imported arms under the goal's `arms`.")
                    loaded[plan.title] = LoadedArm(self.project, plan.arm, plan.entries)
                except EvhError as error:
                    raise self._blamed(error, plan.name, plan.arm.system.kind) from None
        for dataset in self.goal.datasets:
            self.scoring.check(self.evidence.dataset(dataset), needs_keys=bool(loaded))
        for warning in short_of_replicates(self.evidence, self.goal, self.arms):
            self.progress.note(warning)
        judges = [one.chat for one in self.goal.measures.values() if isinstance(one, Judge)]
        chats = [*(plan.arm.system.chat for plan in plans if plan.calls), *judges]
        if self.options.max_cost is not None and any(c and not c.price_per_mtok for c in chats):
            raise EvhError(
                "--max-cost cannot hold a chat arm or a judge that has no `price_per_mtok`",
                "Give each its price, which may be 0.",
            )
        return loaded

    def _run_all(self, plans: Sequence[Plan], ready: Ready) -> None:
        for plan in plans:
            self._run_one(plan, ready.arms.pop(plan.title, None), ready.client, ready.checkout)

    def _run_one(
        self, plan: Plan, arm: LoadedArm | None, client: cluster.Client, checkout: Checkout | None
    ) -> None:
        fresh = self._refresh.is_waiting((plan.name, plan.items.dataset.dataset))
        if plan.calls and not fresh and plan.items.dataset.dataset != self.goal.dataset:
            # The run on the deciding dataset may just have answered some of these items.
            plan = self._plan(Evidence(self.project), plan.name, plan.items.dataset.dataset)
        stop = self._early_stop(plan) if plan.calls else None
        if not plan.needs_run or (stop and self._is_settled(plan)):
            self.progress.note(f"{plan.title}: nothing to run.")
            return
        run = self._carry_out(plan, arm, client, checkout, stop, fresh=fresh)
        is_new = run and run.run not in self.evidence.runs_by_id
        if is_new and plan.latest and plan.items.dataset.dataset == self.goal.dataset:
            self.run_again.append(plan.name)

    def _carry_out(
        self,
        plan: Plan,
        arm: LoadedArm | None,
        client: cluster.Client,
        checkout: Checkout | None,
        stop: EarlyStop | None = None,
        *,
        fresh: bool = False,
    ) -> Run | None:
        if plan.calls and self.budget.has_stopped:
            self.progress.note(f"{plan.title}: not started, because of --max-cost.")
            return None
        hosting = None
        if arm and plan.calls:
            is_remote = client and not plan.arm.system.recorded
            hosting = on_cluster(client, self.project, plan.arm) if is_remote else arm.on_threads()
        threads = threading.enumerate()
        work = self._arm_run(plan, checkout, stop)
        concurrency = self.options.concurrency or plan.arm.concurrency
        try:
            run = work.carry_out(
                hosting, list_runs(self.project), fresh=fresh, concurrency=concurrency
            )
        except EvhError as error:
            raise self._blamed(error, plan.name) from None
        finally:
            if work.has_abandoned_calls:
                self.has_abandoned_calls = True
                stop_waiting_for_pools(threads)
        work.report_calls(run)
        work.report_faults(run, self.name, self._flags_to_repeat)
        return run

    def _arm_run(self, plan: Plan, checkout: Checkout | None, stop: EarlyStop | None) -> ArmRun:
        return ArmRun(self.project, plan, self.budget, self.progress, checkout, stop)

    def _report_stale(self, plans: Sequence[Plan], evidence: Evidence) -> None:
        """Warn about each run that is already stale.

        This is done after the last arm has run, because it may have changed a file that the first
        one used.
        """
        note = self.progress.note
        for plan in plans:
            runs = evidence.runs_of(plan.name, plan.items.dataset.dataset)
            is_left_over = plan.latest and not plan.is_current and runs[-1].run == plan.latest.run
            if not runs or is_left_over or not (stale := evidence.staleness(runs[-1])):
                continue
            files = runs[-1].system.files if runs[-1].system else {}
            changed = evidence.hashes.changed(files, plan.arm.system.state)
            note(f"{plan.title}: the run is already stale, since {stale}", next(iter(changed), ""))
            note(
                "  If you saved a file meanwhile, run it again. If it is a log, a cache or a lock, "
                f"list it under `system.state` in the arm `{plan.name}`."
            )

    def _early_stop(self, plan: Plan) -> EarlyStop | None:
        gating = self._gating(Evidence(self.project, FreeScores(self.project)))
        is_whole = plan.is_current and plan.latest and plan.latest.status == "DECIDED"
        if (
            not gating
            or not gating.policy.early_stopping
            or plan.name not in self._candidates
            or is_whole
        ):
            return None
        baseline = gating.baseline_of(plan.name)
        if plan.name == baseline or plan.items.dataset != gating.dataset:
            return None
        if why := early_stop.obstacle(gating, plan.name):
            self.progress.note(f"{plan.title}: it cannot stop early, since {why}.")
            return None
        self.scoring.score(filter(None, [baseline]))
        return early_stop.EarlyStop(gating, self.scoring, plan)

    def _is_settled(self, plan: Plan) -> bool:
        """Whether the latest run stopped early, and the current policy would stop it there too."""
        gating = self._gating(Evidence(self.project, FreeScores(self.project)))
        is_early = plan.latest and plan.latest.status == "DECIDED_EARLY" and not plan.latest.raced
        if not (gating and plan.is_current and is_early):
            return False
        self.scoring.score([plan.name])
        return early_stop.is_settled(gating.decide(plan.name, gating.baseline_of(plan.name)))

    def _gating(self, evidence: Evidence) -> Gating | None:
        gating = Gating.read(evidence, self.options.policy) if self.options.policy else None
        if gating and gating.policy.goal != self.name:
            raise EvhError(
                f"the policy `{gating.name}` is for the goal `{gating.policy.goal}`",
                f"Pass `--goal {shlex.quote(gating.policy.goal)}`, or another policy.",
            )
        return gating

    def _blamed(self, error: EvhError, arm: str, *key: str) -> EvhError:
        return error if error.file else ARMS.blame(self.project, arm, error, "system", *key)
