"""What scoring did, for the user: each kind of failure once, however many items it struck."""

from __future__ import annotations

from dataclasses import dataclass, field

from evaluation_harness.scoring.leniency import Hint
from evaluation_harness.scoring.scorer import Explained
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.runs import Run


@dataclass
class ScoringFault:
    measure: str
    first: Explained
    first_item: str
    outputs: set[tuple[str, str, int]] = field(default_factory=set)
    """A set, because one output fails again on each reference that it is scored against."""
    arms: set[str] = field(default_factory=set)


@dataclass
class Spending:
    """One judge's verdicts in one command."""

    n_paid: int = 0
    n_reused: int = 0
    cost_usd: float | None = 0.0
    """Of those paid for now; None if any cost is unknown."""
    order_changed: dict[str, bool] = field(default_factory=dict)
    """For each pair of answers that it compared, whether their order changed its verdict."""


@dataclass
class Summary:
    n_written: int = 0
    """Score files: one for each run, measure and reference."""
    n_unchanged: int = 0
    faults: dict[tuple[str, str], ScoringFault] = field(default_factory=dict)
    hints: dict[tuple[str, str, str], Hint] = field(default_factory=dict)
    """By measure, arm and dataset."""
    judges: dict[str, Spending] = field(default_factory=dict)

    def note(self, measure: str, run: Run, row: OutputRow, grade: Explained) -> None:
        if (key := (measure, grade.kind)) not in self.faults:
            self.faults[key] = ScoringFault(measure, grade, row["item"])
        self.faults[key].outputs.add((run.run, row["item"], row["replicate"]))
        self.faults[key].arms.add(run.arm)
