"""The summary of a scoring pass that the user is shown. Each kind of failure appears once."""

from __future__ import annotations

from dataclasses import dataclass, field

from evaluation_harness.scoring.leniency import Hint
from evaluation_harness.scoring.scorer import Explained
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.runs import Run


@dataclass
class ScoringFault:
    """One kind of failure on one measure, with its first example and all that it affected."""

    measure: str
    first: Explained
    first_item: str
    outputs: set[tuple[str, str, int]] = field(default_factory=set)
    """Each affected (run, item, replicate), counted once though it fails on each reference."""
    arms: set[str] = field(default_factory=set)


@dataclass
class Spending:
    """How many verdicts one judge paid for and reused in one command, and what they cost."""

    n_paid: int = 0
    n_reused: int = 0
    cost_usd: float | None = 0.0
    """The cost of the verdicts that this command paid for, or None if any cost is unknown."""
    order_changed: dict[str, bool] = field(default_factory=dict)
    """For each pair of answers that it compared, whether their order changed its verdict."""


@dataclass
class Summary:
    """What one command's scoring wrote, what failed, and what the judges spent."""

    n_written: int = 0
    """How many score files were written. There is one for each run, measure and reference."""
    n_unchanged: int = 0
    faults: dict[tuple[str, str], ScoringFault] = field(default_factory=dict)
    hints: dict[tuple[str, str, str], Hint] = field(default_factory=dict)
    """The suggested settings, by measure, arm and dataset."""
    judges: dict[str, Spending] = field(default_factory=dict)

    def note(self, measure: str, run: Run, row: OutputRow, grade: Explained) -> None:
        """Record that scoring failed on one output."""
        if (key := (measure, grade.kind)) not in self.faults:
            self.faults[key] = ScoringFault(measure, grade, row["item"])
        self.faults[key].outputs.add((run.run, row["item"], row["replicate"]))
        self.faults[key].arms.add(run.arm)
