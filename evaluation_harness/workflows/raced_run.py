"""One arm's run in a race, which advances a few items at a time, in turn with the other arms."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace

from evaluation_harness.runs.hosts import Host, Hosting
from evaluation_harness.runs.journal import Journal, Slot, begin_run, discard_run, open_journal
from evaluation_harness.runs.reuse import Reusable
from evaluation_harness.store.runs import Run, RunStatus, read_numbers
from evaluation_harness.systems.system import Call
from evaluation_harness.usercode.watch import unwatched
from evaluation_harness.workflows.planning import Plan
from evaluation_harness.workflows.race_entry import race_order
from evaluation_harness.workflows.run_arm import ArmRun


@dataclass(kw_only=True)
class RacedRun(ArmRun):
    """The run of an arm that a race may stop.

    Nothing is written before its first call. From then on, its journal keeps every result.
    """

    order: list[int]
    hosting: Hosting | None
    """Opens the host that makes the arm's calls. None if there is nothing to call."""
    concurrency: int
    header: Run = field(init=False)
    n_called: int = 0
    _is_begun: bool = False
    _n_wanted: int = 0
    _turns: dict[str, int] = field(default_factory=dict)
    """Each item's position in the race's order."""

    def enter(self, earlier: Sequence[Run], *, fresh: bool) -> None:
        self.header = self._start(earlier, fresh=fresh)
        self._turns = self.plan.turns(self.order)

    @property
    def n_answered(self) -> int:
        """How many items, from the start of the order, have a result for every replicate."""
        waiting = (call for call in self.plan.calls if (call.item, call.replicate) not in self.rows)
        return min((self._turns[call.item] for call in waiting), default=len(self.order))

    def failed(self, n_items: int) -> set[Slot]:
        """Return the calls among the first `n_items` items that ended in an error or a time-out."""
        slots = (slot for slot, row in self.rows.items() if row["status"] in ("ERROR", "TIMEOUT"))
        return {slot for slot in slots if self._turns[slot[0]] < n_items}

    def reach(self, n_items: int) -> bool:
        """Make the calls that the first `n_items` need. Return False if --max-cost stopped them."""
        calls = [
            call
            for call in self.plan.calls
            if self._turns[call.item] < n_items and (call.item, call.replicate) not in self.rows
        ]
        if not calls or self.budget.has_stopped:
            return not calls
        calls.sort(key=lambda call: self._turns[call.item])
        n_before, self._n_wanted = len(self.rows), n_items
        assert self.hosting is not None
        with self.hosting() as host, unwatched():
            try:
                with self._journal() as journal:
                    return self._call(host, journal, self.concurrency, calls)
            except BaseException:
                self.has_abandoned_calls = True
                raise
            finally:
                self.n_called += len(self.rows) - n_before

    def finish(self, *, is_marked: bool) -> Run:
        self.header = self.header.model_copy(update={"raced": is_marked})
        return self._seal(self.header, "DECIDED")

    def stop_after(self, n_items: int) -> Run:
        """Seal the run as stopped after the first `n_items` items.

        Answers beyond the stop stay in the runs that paid for them, where a later run can reuse
        them.
        """
        self.rows = {slot: row for slot, row in self.rows.items() if self._turns[slot[0]] < n_items}
        return self._seal(self._marked, "DECIDED_EARLY", self.order[:n_items])

    def give_up(self, status: RunStatus) -> Run | None:
        """Seal the run with `status` as it stands, or return None if it never began."""
        return self._seal(self._marked, status) if self._is_begun else None

    def set_aside(self) -> Plan:
        """Seal the run as partial, and return a plan for the rest with the arm as it was loaded."""
        run, plan = self._seal(self._marked, "CANCELLED"), self.plan
        answered = Reusable(runs=[run])
        for slot, row in self.rows.items():
            if row["status"] == "OK":
                answered.rows[slot] = {"reused_from": run.run, **row}
        calls = [call for call in plan.calls if (call.item, call.replicate) not in answered.rows]
        plan = replace(plan, version=answered.joined_to(plan.version), calls=calls)
        self._is_begun = False
        return replace(plan, latest=run, is_current=True, reusable=answered)

    @property
    def _task(self) -> str:
        return f"{self.plan.title}, up to item {self._n_wanted:,}"

    @property
    def _marked(self) -> Run:
        return self.header.model_copy(update={"raced": True})

    def _journal(self) -> AbstractContextManager[Journal]:
        if self._is_begun:
            return open_journal(self.project, self.header)
        begun, self._is_begun = self._described(self._marked), True
        return begin_run(self.project, begun, self._config(begun))

    def _is_further(self, latest: Run, status: RunStatus) -> bool:
        if latest.is_raced_out and status == "DECIDED_EARLY":
            n_before = len(read_numbers(self.project, latest).order or ())
            return len(self.rows) != n_before * latest.replicates
        return super()._is_further(latest, status)

    def _discard(self, run: Run) -> None:
        if self._is_begun:
            discard_run(self.project, run)


class BaselineRun(ArmRun):
    """The baseline's run in a race.

    The race never stops it. If it is interrupted, it counts as paused, like any other raced run.
    """

    def _start(self, earlier: Sequence[Run], *, fresh: bool) -> Run:
        return super()._start(earlier, fresh=fresh).model_copy(update={"raced": True})

    def _call(self, host: Host, journal: Journal, concurrency: int, calls: Sequence[Call]) -> bool:
        """Make the calls in the race's order, so that the items reached are a random sample."""
        turns = self.plan.turns(race_order(self.plan.entries))
        return super()._call(host, journal, concurrency, sorted(calls, key=lambda c: turns[c.item]))

    def _seal(self, run: Run, status: RunStatus, order: list[int] | None = None) -> Run:
        return super()._seal(run.model_copy(update={"raced": status != "DECIDED"}), status, order)
