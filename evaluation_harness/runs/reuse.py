"""Finds outputs in earlier runs that can be reused instead of being paid for again.

An output is reusable if its item, input, replicate, system and files are all the same.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

from evaluation_harness.runs.journal import Slot, laid_out, read_journal
from evaluation_harness.store.arms import Arm
from evaluation_harness.store.content import read_entries, read_outputs, read_system_config
from evaluation_harness.store.datasets import Dataset, dataset_exists, read_dataset
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry, OutputRow
from evaluation_harness.store.run_writing import write_finished_run
from evaluation_harness.store.runs import Run, SystemVersion
from evaluation_harness.store.system_versions import ArmToday


@dataclass
class Reusable:
    """The outputs that a new run can reuse, and the runs that they come from."""

    rows: dict[Slot, OutputRow] = field(default_factory=dict)
    runs: list[Run] = field(default_factory=list)
    """The runs that the outputs were found in."""

    def joined_to(self, version: SystemVersion) -> SystemVersion:
        """Return `version` with the files and variables that the reused outputs depend on added."""
        for then in filter(None, (run.system for run in self.runs)):
            update = {"files": then.files | version.files, "env": then.env | version.env}
            version = version.model_copy(update=update)
        return version

    def fits(self, then: SystemVersion) -> bool:
        """Return whether a run's variables agree with those of the runs already chosen.

        Even if a variable's current value is unknown, outputs made with two values of it must not
        be mixed.
        """
        known = {
            name: sha256 for r in self.runs if r.system for name, sha256 in r.system.env.items()
        }
        return all(known.get(name, sha256) == sha256 for name, sha256 in then.env.items())


def find_reusable(
    project: Project,
    today: ArmToday,
    dataset: Dataset,
    entries: Sequence[Entry],
    runs: Sequence[Run],
) -> Reusable:
    """Collect the earlier outputs that the arm can reuse for these items.

    `runs` are the arm's own runs, on any dataset, oldest first.
    """
    arm, found = today.arm, Reusable()
    inputs = {entry["item"]: entry["sha256"] for entry in entries}
    lacking = list(inputs)
    for run in _candidates(runs, dataset.dataset):
        if not lacking:
            break
        rows: list[OutputRow] | None = None
        if run.outputs_sha256 is None:
            run, rows = read_journal(project, run)
        if run.system is None or today.change_to_outputs(run) or not found.fits(run.system):
            continue
        then = inputs if run.dataset_sha256 == dataset.sha256 else _inputs_of(project, run)
        # A run on each earlier version has only items that are found by now, and is not read.
        unchanged = {item for item in lacking if then.get(item, "") == inputs[item]}
        n_before = len(found.rows)
        for row in (read_outputs(project, run) if unchanged else []) if rows is None else rows:
            slot = (row["item"], row["replicate"])
            is_wanted = slot[0] in unchanged and slot[1] < arm.replicates
            if is_wanted and slot not in found.rows and today.is_sound(run, row):
                found.rows[slot] = _repriced(arm, {"reused_from": run.run, **row})
        if len(found.rows) > n_before:
            found.runs.append(run)
            slots = product(lacking, range(arm.replicates))
            lacking = list(dict.fromkeys(item for item, n in slots if (item, n) not in found.rows))
    return found


def seal_killed(project: Project, runs: Sequence[Run]) -> None:
    """Seal the runs that a killed process left unfinished, as CANCELLED.

    The caller holds the write lock, so none of them can still be running.
    """
    for killed in runs:
        if killed.outputs_sha256 is None and (dataset := _dataset_of(project, killed)):
            run, rows = read_journal(project, killed)
            slots = {(row["item"], row["replicate"]): row for row in rows}
            whole = laid_out(read_entries(project, dataset), run.replicates, slots)
            cancelled = run.model_copy(update={"status": "CANCELLED"})
            config = read_system_config(project, killed)
            write_finished_run(project, cancelled, "CANCELLED", whole, config=config)


def _candidates(runs: Sequence[Run], dataset: str) -> Iterator[Run]:
    """Yield the runs since the last `--fresh`, newest first: this dataset's, then the others."""
    fresh = max((at for at, r in enumerate(runs) if r.fresh and r.dataset == dataset), default=None)
    since = runs[fresh:][::-1]
    yield from (run for run in since if run.dataset == dataset)
    # A later run elsewhere may itself have reused what `--fresh` set aside.
    yield from (run for run in since if run.dataset != dataset and (fresh is None or run.fresh))


def _dataset_of(project: Project, run: Run) -> Dataset | None:
    dataset = read_dataset(project, run.dataset) if dataset_exists(project, run.dataset) else None
    return dataset if dataset and dataset.sha256 == run.dataset_sha256 else None


def _inputs_of(project: Project, run: Run) -> dict[str, str | None]:
    dataset = _dataset_of(project, run)
    return {e["item"]: e["sha256"] for e in read_entries(project, dataset)} if dataset else {}


def _repriced(arm: Arm, row: OutputRow) -> OutputRow:
    price = arm.system.chat and arm.system.chat.price_per_mtok
    tokens = (row.get("tokens_in"), row.get("tokens_out"), row.get("tokens_cached", 0))
    cost_usd = price.of(*tokens) if price else None
    return row if cost_usd is None else {**row, "cost_usd": cost_usd}
