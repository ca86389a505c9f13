"""Run a goal as a race, for `evh run --race`, which stops calling the arms that cannot win."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property

from evaluation_harness.decisions.race import Stop
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.runs.checkout import Checkout
from evaluation_harness.runs.hosts import Hosting, kept_on_cluster
from evaluation_harness.runs.refresh import Pair, Refresh
from evaluation_harness.runs.threads import stop_waiting_for_pools
from evaluation_harness.text.phrasing import evh_command, some_of
from evaluation_harness.workflows.early_stop import EarlyStop
from evaluation_harness.workflows.planning import Plan, plan_run
from evaluation_harness.workflows.race import Race, RacingArm
from evaluation_harness.workflows.race_entry import NO_RACE, obstacle, race_order, standings_of
from evaluation_harness.workflows.race_savings import savings_of
from evaluation_harness.workflows.raced_run import BaselineRun, RacedRun
from evaluation_harness.workflows.run_arm import ArmRun
from evaluation_harness.workflows.run_goal import GoalRun, Ready
from evaluation_harness.workflows.scores_so_far import ScoresSoFar


class RacedGoalRun(GoalRun):
    """A `GoalRun` that races the arms on the deciding dataset."""

    stopped: Sequence[str] = ()
    """The arms that are stopped when the command ends, by this race or an earlier one."""
    _flags_to_repeat = ("--race",)
    _planned: Sequence[Plan] = ()
    _has_raced = False
    _has_new_stop = False

    @cached_property
    def obstacle(self) -> str | None:
        """Why no arm can be stopped, if that is known beforehand."""
        return obstacle(self.evidence, self._standings, self.goal)

    def run(self) -> None:
        super().run()
        if (self._has_raced or self.stopped) and not self.budget.has_stopped:
            evidence = Evidence(self.project)
            # Read the `--fresh` state again, so that the calls just made do not count as pending.
            is_owed = Refresh(self.project, self.name, evidence.runs).is_waiting
            left = [
                plan_run(evidence, name, plan.items, fresh=is_owed((name, dataset)))
                for plan, (name, dataset) in zip(self._planned, self._work(), strict=True)
                if name in self.stopped
            ]
            self.savings = savings_of(self.scoring, left, self._planned, is_new=self._has_new_stop)

    def entered(self, plans: Sequence[Plan]) -> list[Plan]:
        """Return the plans that the race may stop early."""
        return [] if self.obstacle else list(filter(self._may_be_stopped, plans))

    def plans(self) -> list[Plan]:
        """Return plans for the most that the race may call.

        An arm that is already stopped has no plan if nothing could lift its stop.
        """
        self._planned = plans = super().plans()
        deciding = [plan for plan in plans if plan.items.dataset.dataset == self.goal.dataset]
        beaten = [plan.name for plan in deciding if self._is_beaten(plan)]
        is_unscored = not set(self._standings.absent).isdisjoint(self.arms)
        if is_unscored or any(plan.calls for plan in deciding if plan.name not in beaten):
            return plans
        self.stopped = beaten
        return [plan for plan in plans if plan.name not in beaten]

    def held_stops(self) -> dict[str, Stop]:
        """Return the earlier stops that this race keeps unless they lapse. Call `plans` first."""
        kept = {
            plan.name
            for plan in self._planned
            if plan.is_current and plan.items.dataset.dataset == self.goal.dataset
        } - self._baselines
        stops = self._standings.stops.items()
        return {arm: stop for arm, stop in stops if arm in kept and not stop.rests_on_failures}

    def gated(self) -> list[str]:
        arms, evidence = super().gated(), Evidence(self.project)
        latest = ((arm, evidence.runs_of(arm, self.goal.dataset)[-1:]) for arm in arms)
        self.not_gated = [arm for arm, runs in latest if runs and runs[0].is_raced_out]
        if self.not_gated:
            self.progress.note(
                f"Not gated, since a gate needs a whole run: {some_of(self.not_gated)}. "
                f"{evh_command('run', '--goal', self.name, '--policy', str(self.options.policy))} "
                "finishes and gates every arm."
            )
        return [arm for arm in arms if arm not in self.not_gated]

    @cached_property
    def _standings(self) -> Standings:
        """The standings before anything is run."""
        return standings_of(self.evidence, self.goal)

    @cached_property
    def _baselines(self) -> set[str]:
        """The baselines of the goal and the policy, with which arms are compared item by item."""
        gating = self._gating(self.evidence)
        named = [self.goal.baseline, gating and gating.baseline()]
        return {self.evidence.arm_and_version(n)[0] for n in named if n and not n.startswith("@")}

    def _is_beaten(self, plan: Plan) -> bool:
        is_current = plan.is_current and plan.latest and not plan.latest.errors
        is_baseline = plan.name in self._baselines
        return bool(is_current) and plan.name in self._standings.stops and not is_baseline

    def _may_be_stopped(self, plan: Plan) -> bool:
        on_board = self._standings.board.arms.get(plan.name)
        if on_board is None or plan.items.dataset.dataset != self.goal.dataset:
            return False
        is_fresh = self._refresh.is_waiting((plan.name, self.goal.dataset))
        is_whole = not (on_board.needs_a_run or is_fresh)
        is_free = plan.arm.system.recorded or not (plan.calls or on_board.raced)
        return not (is_whole or is_free or on_board.wrote_reference or plan.name in self._baselines)

    def _run_all(self, plans: Sequence[Plan], ready: Ready) -> None:
        if self.obstacle:
            self.progress.note(NO_RACE.format(self.obstacle))
        if not (entered := {plan.title: plan for plan in self.entered(plans)}):
            if not self.obstacle:
                self.progress.note("No arm is left to race.")
            super()._run_all(plans, ready)
            return
        if (gating := self._gating(self.evidence)) and gating.policy.early_stopping:
            self.progress.note("A race needs its leaders whole, so `early_stopping` is not used.")
        deciding = [plan for plan in plans if plan.items.dataset.dataset == self.goal.dataset]
        for plan in deciding:
            if plan.name in self._baselines and plan.calls:
                self.progress.note(f"`{plan.name}` is the baseline, so it runs on every item.")
        whole = [plan for plan in deciding if plan.title not in entered]
        super()._run_all(whole, ready)
        self._race(list(entered.values()), ready)
        beside = [plan for plan in plans[len(deciding) :] if plan.name not in self.stopped]
        super()._run_all(beside, ready)

    def _arm_run(self, plan: Plan, checkout: Checkout | None, stop: EarlyStop | None) -> ArmRun:
        is_deciding = plan.items.dataset.dataset == self.goal.dataset
        if is_deciding and plan.name in self._baselines and not self.obstacle:
            return BaselineRun(self.project, plan, self.budget, self.progress, checkout)
        return super()._arm_run(plan, checkout, stop)

    def _race(self, plans: Sequence[Plan], ready: Ready) -> None:
        unscored = {plan.name for plan in plans if not _stopped_before(self.evidence, plan)}
        self.scoring.score([arm for arm in self.arms if arm not in unscored])
        if self.budget.has_stopped:
            self.progress.note("The race was not started, because of --max-cost.")
            return
        order, threads, client = race_order(plans[0].entries), threading.enumerate(), ready.client
        racing_arms: list[RacingArm] = []

        def enter(
            plan: Plan, hosting: Hosting | None, known: Evidence, *, fresh: bool
        ) -> RacingArm:
            work = RacedRun(
                self.project,
                plan,
                self.budget,
                self.progress,
                ready.checkout,
                order=order,
                hosting=hosting,
                concurrency=self.options.concurrency or plan.arm.concurrency,
            )
            work.enter(known.runs, fresh=fresh)
            scores = ScoresSoFar(known, self.scoring, plan, order, [self.goal.primary])
            racing_arms.append(RacingArm(work, scores, _stopped_before(known, plan)))
            return racing_arms[-1]

        def enter_again(one: RacingArm) -> RacingArm:
            plan = one.work.set_aside()
            return enter(plan, one.work.hosting, Evidence(self.project), fresh=False)

        evidence = Evidence(self.project)
        try:
            with ExitStack() as kept:
                on_cluster = client and kept.enter_context(kept_on_cluster(client, self.project))
                for plan in plans:
                    hosting = None
                    if arm := ready.arms.pop(plan.title, None):
                        hosting = on_cluster(plan.arm) if client else kept.enter_context(arm.kept())
                    is_fresh = self._refresh.is_waiting((plan.name, self.goal.dataset))
                    enter(plan, hosting, evidence, fresh=is_fresh)
                race = Race(self.scoring, racing_arms, order, enter_again)
                race.run()
        finally:
            if any(one.work.has_abandoned_calls for one in racing_arms):
                self.has_abandoned_calls = True
                stop_waiting_for_pools(threads)
        self.stopped = [arm for arm in race.racing_arms if arm in race.stops]
        self._has_raced = race.has_looked
        for one in race.racing_arms.values():
            self._report(one)

    def _report(self, one: RacingArm) -> None:
        if one.sealed is None:
            return
        if not (is_stopped := one.name in self.stopped):
            one.work.report_calls(one.sealed)
        one.work.report_faults(one.sealed, self.name, self._flags_to_repeat, is_titled=is_stopped)
        is_new = one.sealed.run not in self.evidence.runs_by_id
        self._has_new_stop |= is_new and is_stopped
        if is_new and one.is_whole and self.evidence.runs_of(one.name, self.goal.dataset):
            self.run_again.append(one.name)

    def _finished_work(self) -> list[Pair]:
        """Return the arm and dataset pairs for which a `--fresh` is complete.

        A stopped arm is not run on the `also_on` datasets, so its `--fresh` is still pending there.
        """
        deciding = self.goal.dataset
        return [(arm, on) for arm, on in self._work() if on == deciding or arm not in self.stopped]

    def _early_stop(self, plan: Plan) -> EarlyStop | None:
        """Apply a policy's `early_stopping` only if there can be no race.

        In a race, it would leave no arm with a complete run to recommend.
        """
        return super()._early_stop(plan) if self.obstacle else None


def _stopped_before(evidence: Evidence, plan: Plan) -> int:
    latest = plan.latest
    if not (plan.is_current and latest and latest.is_raced_out):
        return 0
    return len(evidence.numbers(latest).order or ())
