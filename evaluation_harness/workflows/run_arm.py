"""Run one arm on one dataset: make a plan's calls, journal each result, and seal the run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from evaluation_harness.runs.budget import Budget
from evaluation_harness.runs.checkout import Checkout
from evaluation_harness.runs.hosts import CallResult, Host
from evaluation_harness.runs.journal import (
    Journal,
    Slot,
    begin_run,
    discard_run,
    laid_out,
    with_touches,
)
from evaluation_harness.runs.kept_config import config_to_keep
from evaluation_harness.runs.runner import Runner
from evaluation_harness.store.fingerprints import UNSTEADY, FileHashes
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.run_writing import new_run, write_finished_run
from evaluation_harness.store.runs import Run, RunStatus, read_numbers
from evaluation_harness.store.system_config import SystemConfig
from evaluation_harness.store.system_versions import ArmToday
from evaluation_harness.store.transcripts import bad_transcripts
from evaluation_harness.systems.system import Call
from evaluation_harness.text.phrasing import count, evh_command, item_example
from evaluation_harness.usercode.touches import Touch
from evaluation_harness.usercode.watch import unwatched
from evaluation_harness.workflows.planning import Plan
from evaluation_harness.workflows.progress import Progress

if TYPE_CHECKING:
    from evaluation_harness.workflows.early_stop import EarlyStop


@dataclass
class ArmRun:
    """Carries out one `Plan`, and holds its results as they arrive."""

    project: Project
    plan: Plan
    budget: Budget
    progress: Progress
    checkout: Checkout | None
    stop: EarlyStop | None = None
    rows: dict[Slot, OutputRow] = field(default_factory=dict)
    has_abandoned_calls: bool = False
    """Whether some call was abandoned, and so may still be running."""
    _earlier: Sequence[Run] = ()
    _touches: dict[Touch, None] = field(default_factory=dict)
    _last_seen: tuple[Sequence[Touch], int] = ((), 0)

    def carry_out(
        self,
        hosting: AbstractContextManager[Host] | None,
        earlier: Sequence[Run],
        *,
        fresh: bool,
        concurrency: int,
    ) -> Run:
        """Make the plan's calls, and return the sealed run.

        `hosting` is None if there is nothing to call. The run is sealed however it ends, unless it
        adds nothing to the latest run, which is then returned instead.
        """
        run = self._start(earlier, fresh=fresh)
        if hosting is None:
            return self._seal(run, "DECIDED")
        with hosting as host, unwatched():
            try:
                begun = self._described(run)
                with begin_run(self.project, begun, self._config(begun)) as journal:
                    is_whole = self._call(host, journal, concurrency, self.plan.calls)
            except BaseException as error:
                self.has_abandoned_calls = True
                # On a full disk this fails too, and the journal stays for the next run.
                with suppress(OSError):
                    self._seal(
                        run, "CANCELLED" if isinstance(error, KeyboardInterrupt) else "RUN_ERROR"
                    )
                raise
            if self.stop and self.stop.is_decided:
                return self._seal(run, "DECIDED_EARLY", self.stop.order[: self.stop.n_reached])
            if not is_whole:
                return self._seal(run, "CANCELLED")
            return self._seal(run, "DECIDED", self.stop.order if self.stop else None)

    def report_calls(self, run: Run) -> None:
        n_reused = len(self.plan.reusable.rows)
        said = f"{self.plan.title}: {count(len(self.rows) - n_reused, 'call')}"
        said += f", {n_reused:,} reused" if n_reused else ""
        if self.stop and self.stop.is_decided:
            said += f"; decided after {self.stop.n_reached:,} of {count(run.n_items, 'item')}"
        is_cut = self.budget.has_stopped and len(self.rows) < self.plan.n_answers
        self.progress.note(said + ("; stopped by --max-cost." if is_cut else "."))

    def report_faults(
        self, run: Run, goal: str, flags: Sequence[str] = (), *, is_titled: bool = False
    ) -> None:
        """Report failed calls, unreadable transcripts and replies that were cut short.

        Pass `is_titled` to name the arm in each line, where no earlier line has named it.
        """

        def note(text: str, detail: str = "") -> None:
            self.progress.note(f"{self.plan.title}: {text}" if is_titled else f"  {text}", detail)

        failures = [row for row in self.rows.values() if "error_kind" in row]
        for kind, number in Counter(row["error_kind"] for row in failures).most_common():
            first = next(row for row in failures if row["error_kind"] == kind)
            example = item_example(first["item"], first.get("error_detail", ""))
            note(f"{number:,} failed: {kind}", example)
        if failures and not self.plan.arm.system.recorded:
            again = evh_command("run", "--goal", goal, *flags)
            note(f"Fix the arm `{run.arm}`, and run {again} again.")
        rows = list(self.rows.values())
        for unread in bad_transcripts(rows):
            note(unread.said, item_example(rows[unread.first]["item"]))
        if run.n_cut_short:
            replies = count(run.n_cut_short, "reply", "replies")
            note(f"{replies} cut short at the token limit. Raise it in the arm's `params`.")

    @property
    def _task(self) -> str:
        return self.plan.title

    def _start(self, earlier: Sequence[Run], *, fresh: bool) -> Run:
        """Take over the plan's reusable outputs, and return the new run's header."""
        plan, self._earlier = self.plan, earlier
        self.rows = dict(plan.reusable.rows)
        return new_run(
            plan.name,
            plan.items.dataset,
            earlier,
            is_trial=plan.trial_items is not None,
            parent=plan.parent,
            fresh=fresh,
            system=plan.version,
            replicates=plan.arm.replicates,
            n_reused=len(self.rows),
        )

    def _call(self, host: Host, journal: Journal, concurrency: int, calls: Sequence[Call]) -> bool:
        stop, n_reused = self.stop, len(self.rows)

        def record(call: Call, answer: CallResult) -> None:
            row = answer.row
            self._note_touches(journal, answer.touches)
            journal.add(row)
            self.has_abandoned_calls |= row["status"] == "TIMEOUT"
            self.rows[call.item, call.replicate] = row
            self.budget.charge(row.get("cost_usd"), succeeded=row["status"] == "OK")
            self.progress.update(self._task, len(self.rows) - n_reused, len(calls))
            if stop:
                stop.look(self.rows)

        def admits(n_in_flight: int) -> bool:
            return not (stop and stop.is_decided) and self.budget.admits(n_in_flight)

        if stop:
            turns = self.plan.turns(stop.order)
            calls = sorted(calls, key=lambda call: turns[call.item])
            stop.look(self.rows)
        self.budget.expect_prices_of(self.plan.title)
        runner = Runner(
            host.executor, host.answer, record, concurrency, admits, host.timeout, host.on_idle
        )
        return runner.run(calls)

    def _note_touches(self, journal: Journal, touches: Sequence[Touch]) -> None:
        start = self._last_seen[1] if touches is self._last_seen[0] else 0
        if unseen := touches[start:]:
            self._last_seen = (touches, start + len(unseen))
            if new := [touch for touch in unseen if touch not in self._touches]:
                self._touches |= dict.fromkeys(new)
                journal.note_touches(new)

    def _described(self, run: Run) -> Run:
        run = with_touches(self.project, run, self._touches, self.plan.arm.system.state)
        if self.checkout is None:
            return run
        used = {*(run.system.files if run.system else ()), *self.plan.arm.prompt_files}
        dirty = self.checkout.is_dirty(used)
        return run.model_copy(update={"commit": self.checkout.commit, "dirty": dirty})

    def _is_further(self, latest: Run, status: RunStatus) -> bool:
        return latest.status != "DECIDED" and status in ("DECIDED", "DECIDED_EARLY")

    def _adds_nothing(self, latest: Run, status: RunStatus) -> bool:
        """Whether the retries only failed again, in ways that are already on record."""
        is_further = self._is_further(latest, status)
        if not self.plan.is_current or latest.outputs_sha256 is None or is_further:
            return False
        n_answered = sum(row["status"] == "OK" for row in self.rows.values())
        kinds = {row["error_kind"] for row in self.rows.values() if "error_kind" in row}
        alike = (r for r in self._earlier if (r.arm, r.system) == (latest.arm, latest.system))
        known = {kind for run in alike for kind in run.errors}
        return kinds <= known and n_answered == read_numbers(self.project, latest).status.count(
            "OK"
        )

    def _seal(self, run: Run, status: RunStatus, order: list[int] | None = None) -> Run:
        if self.plan.calls and self.plan.latest and self._adds_nothing(self.plan.latest, status):
            self._discard(run)
            return self.plan.latest
        version = self.plan.version
        if run.is_trial and status == "DECIDED":
            status = "CANCELLED"  # So that no version of evh takes a trial for a complete run.
        if ArmToday(FileHashes(self.project), self.plan.arm).version.sha256 != version.sha256:
            # One of `files` changed during the run. Undoing the edit must not make the run current.
            run = run.model_copy(update={"system": version.model_copy(update={"sha256": UNSTEADY})})
        rows = laid_out(self.plan.entries, run.replicates, self.rows)
        run = self._described(run)
        config = self._config(run)
        return write_finished_run(self.project, run, status, rows, order=order, config=config)

    def _discard(self, run: Run) -> None:
        discard_run(self.project, run)

    def _config(self, run: Run) -> SystemConfig:
        return config_to_keep(self.project, self.plan.today, run.system.files if run.system else {})
