"""The board: every arm's scores for one goal on one dataset, as numbers with no text.

A `Board` holds a `BoardArm` for each arm, which holds a `Column` for each measure. A cell is one
replicate of one item, and has either a number or a gap, the reason why it has none. Decisions read
scores only from a board.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray

from evaluation_harness.decisions.classes import Classes
from evaluation_harness.decisions.order_effect import OrderEffect
from evaluation_harness.stats.law import Floats
from evaluation_harness.store.judges import JudgeFault
from evaluation_harness.store.measures import Better, Statistic
from evaluation_harness.text.phrasing import evh_command

Bools = NDArray[np.bool_]
Codes = NDArray[np.intp]

# Why a cell has no number. Only a latency is `timed_out`: elsewhere a time-out is an `error`.
# People `skipped` an output that they were shown, and were never shown one that is `not_graded`.
# The order matters: where two reasons apply, the later one in this list is reported.
Gap = Literal[
    "unknown",
    "too_few_replicates",
    "skipped",
    "not_graded",
    "scorer_error",
    "unreadable_reply",
    "not_a_number",
    "out_of_range",
    "absent",
    "timed_out",
    "error",
    "not_applicable",
    "no_reference",
    "not_drawn",
    "not_reached",
]
GAPS: tuple[Gap, ...] = get_args(Gap)
OBSERVED = 0
CODE: dict[str, int] = {gap: code for code, gap in enumerate(GAPS, start=1)}
FIRST_UNANSWERED = CODE["absent"]
FIRST_EXCLUDED = CODE["not_applicable"]

GradesFault = Literal["labels_not_random", "labels_not_by_people"]
Fault = JudgeFault | GradesFault
"""The reason why a measure's scores are shown but may not decide anything."""
GRADES_FAULTS: tuple[GradesFault, ...] = get_args(GradesFault)

Unit = Literal["usd", "ms", "tokens", "turns", "calls"]
ArmState = Literal["whole", "stopped_early", "partial", "not_run"]
ArmSource = Literal["file", "import", "deleted_file", "earlier_run"]


@dataclass(frozen=True)
class Draw:
    """The definition of a pass^k or pass@k measure.

    An item's value is the chance that `k` replicates drawn from its own all pass (`needs_all`), or
    that at least one does.
    """

    k: int
    needs_all: bool
    passing: float
    """The cell value that means a pass: 1, or 0 where lower is better."""


@dataclass(frozen=True)
class Scale:
    """How to turn a measure's cells into one figure: the statistic, its direction and its range."""

    column: str
    kind: Statistic = "mean"
    better: Better = "higher"
    low: float | None = None
    high: float | None = None
    """With `low`, the range of one cell. None means that the range is open at that end."""
    q: float | None = None
    unit: Unit | None = None
    pass_fail: bool = False
    errors_fail: bool = False
    retired: bool = False
    draw: Draw | None = None
    """Set for pass^k and pass@k. Otherwise an item's value is the mean of its replicates."""
    is_preference: bool = False
    """Whether each cell says how the arm did against one run, that of the goal's baseline."""

    @property
    def ends(self) -> tuple[float, float]:
        """The range of one cell, with an infinity for an open end."""
        low = -math.inf if self.low is None else self.low
        return low, math.inf if self.high is None else self.high

    @property
    def scores_each_item(self) -> bool:
        """Whether an item has a figure of its own, on which an arm can win or lose."""
        return self.kind in ("mean", "macro_f1")

    @property
    def sign(self) -> int:
        """1 if higher is better and -1 if lower is, so that a larger product is always better."""
        return 1 if self.better == "higher" else -1

    @property
    def worst(self) -> float:
        """The worse end of the range, which may be infinite."""
        return self.ends[self.better == "lower"]

    @property
    def worst_cell(self) -> float:
        """The value that a failed replicate counts as."""
        return 1 - self.draw.passing if self.draw else self.worst


@dataclass(frozen=True)
class Column:
    """One arm's cells for one measure, in arrays shaped (items, replicates).

    `gaps` holds `OBSERVED` where `values` has a number, and otherwise the gap's entry in `CODE`.
    """

    values: Floats
    gaps: NDArray[np.uint8]
    fault: Fault | None = None
    positive: Bools | None = None
    """For ROC-AUC, whose values are ranks: which items are of the positive class."""
    retried: Bools | None = None
    """For pass^k and pass@k: the cells whose first call failed and that a later run repeated."""
    classes: Classes | None = None
    """For macro F1, whose values say only right or wrong: the true and the given classes."""
    order_effect: OrderEffect | None = None
    """For a preference: how often the order of the two answers changed the judge's verdict."""
    is_baseline: bool = False
    """For a preference: whether this is the run that the judge compared every arm with."""
    n_forfeited: int = 0
    """For that baseline run: how many answers lack what the judge must see, and so always lose."""
    cheap: Floats | None = None
    """For a corrected measure, whose values are people's grades: every item's cheap score."""

    @classmethod
    def of(cls, cells: Sequence[float | str | None], replicates: int = 1) -> Self:
        """Build a column from a flat list of numbers and gap names, where None means `unknown`.

        The replicates of one item are adjacent in the list.
        """
        gaps = np.zeros(len(cells), dtype=np.uint8)
        if str in set(map(type, cells)):
            gaps[:] = [CODE[cell] if isinstance(cell, str) else OBSERVED for cell in cells]
            cells = [None if isinstance(cell, str) else cell for cell in cells]
        values = np.array(cells, dtype=np.float64)
        gaps[np.isnan(values) & (gaps == OBSERVED)] = CODE["unknown"]
        return cls(values.reshape(-1, replicates), gaps.reshape(-1, replicates))

    @property
    def n_failed(self) -> int:
        """How many calls ended in an error or a time-out."""
        return int(np.count_nonzero(self.gaps == CODE["error"]))

    @property
    def worst_gaps(self) -> NDArray[np.uint8]:
        """Each item's highest gap code over its replicates.

        For a corrected measure it is the first replicate's code, since people grade only that one.
        """
        gaps: NDArray[np.uint8] = self.gaps.max(axis=1) if self.cheap is None else self.gaps[:, 0]
        return gaps

    def cell(self, row: int, replicate: int) -> float | Gap:
        gap = int(self.gaps[row, replicate])
        return GAPS[gap - 1] if gap else float(self.values[row, replicate])

    def cells(self) -> list[float | Gap]:
        """Return the cells as a flat list, in the form that `of` takes."""
        cells: list[float | Gap] = [*self.values.ravel().tolist()]
        gaps = self.gaps.ravel()
        for index in np.flatnonzero(gaps).tolist():
            cells[index] = GAPS[gaps[index] - 1]
        return cells

    def without(self, cells: Bools, gap: Gap) -> Self:
        """Return a copy in which the selected cells have this gap in place of their values."""
        gaps = np.where(cells, np.uint8(CODE[gap]), self.gaps)
        return replace(self, values=np.where(cells, np.nan, self.values), gaps=gaps)

    def take(self, rows: Codes) -> Self:
        """Return a copy that has only these items, in this order."""
        positive = None if self.positive is None else self.positive[rows]
        values, classes = self.values[rows], self.classes and self.classes.take(rows)
        taken = replace(self, values=values, gaps=self.gaps[rows], positive=positive)
        retried = None if self.retried is None else self.retried[rows]
        cheap = None if self.cheap is None else self.cheap[rows]
        return replace(taken, classes=classes, retried=retried, cheap=cheap)

    def retried_places(self) -> list[int] | None:
        """Return the flat indexes of the retried cells, in the form that `with_retried` takes."""
        return None if self.retried is None else np.flatnonzero(self.retried).tolist()

    def with_retried(self, places: Sequence[int] | None) -> Self:
        """Mark cells as retried. `places` are indexes into the flat list that `of` takes."""
        if not places:
            return self
        retried = np.isin(np.arange(self.gaps.size), places)
        return replace(self, retried=retried.reshape(self.gaps.shape))

    def with_cheap(self, cheap: Sequence[float] | None) -> Self:
        return self if cheap is None else replace(self, cheap=np.array(cheap, dtype=np.float64))


@dataclass(frozen=True)
class BoardArm:
    """One arm on a board: the run that counts for it, that run's state, and its scores."""

    run: str | None = None
    state: ArmState = "not_run"
    stale: str | None = None
    """What has changed since the run, or None if the run is current."""
    could_stop: bool = False
    """Whether the run was watched as it went, and would have stopped on reaching a decision."""
    wrote_reference: bool = False
    """Whether the arm's own outputs are a source of the reference that it is scored against."""
    columns: Mapping[str, Column] = field(default_factory=dict)
    """The arm's cells, by `Scale.column`. A measure that lacks current scores has no entry."""
    source: ArmSource = "file"
    """Where a new run would come from. It decides which remedy is offered for a missing run."""
    n_cut_short: int = 0
    is_from_log: bool = False
    """Whether the run was imported from another tool's log.

    Such a log records each failure, so an item that it lacks was never run or scored.
    """
    is_recorded: bool = False
    """Whether the answers come from a capture, so that a new run would fail as this one did."""
    raced: bool = False
    """Whether a race stopped the run, left it unfinished, or finished it and stopped no arm."""

    def cure(self, goal: str, beside: Iterable[BoardArm] = ()) -> str:
        """Return a sentence that tells the user how to get a whole, current run of this arm.

        `beside` are the goal's other arms, which decide whether the command needs `--race`.
        """
        run = run_command(goal, [self, *beside])
        if self.source == "import":
            return "Bring new, whole results with `evh import-run`."
        if self.source == "deleted_file":
            return f"Restore the file and run {run}, or take the arm out of the goal."
        return f"Run {run}."

    @property
    def needs_a_run(self) -> bool:
        return bool(self.stale) or self.state != "whole"

    @property
    def is_raced_out(self) -> bool:
        """Whether a race stopped the run. `Standings` decides whether that stop still holds."""
        return self.raced and self.state == "stopped_early"

    @property
    def is_paused(self) -> bool:
        """Whether a race left the run unfinished, so that the next race would continue it."""
        return self.raced and self.state == "partial" and not self.stale

    @property
    def is_old_by_choice(self) -> bool:
        """Whether the run is stale but was named on purpose, as `ARM@RUN`.

        That is the only case in which a stale run keeps its scores.
        """
        return bool(self.stale and self.columns)


def run_command(goal: str, arms: Iterable[BoardArm]) -> str:
    """Return the `evh run` command to suggest for the goal.

    It includes `--race` if any arm raced, since a plain run would finish the stopped arms.
    """
    return evh_command("run", "--goal", goal, *["--race"] * any(arm.raced for arm in arms))


@dataclass(frozen=True)
class Board:
    """The scores of a goal's arms on one dataset, with each measure's scale."""

    n_items: int
    scales: Mapping[str, Scale]
    arms: Mapping[str, BoardArm]
    groups: Codes | None = None
    """Each item's group number, if the dataset's items are grouped."""

    def column(self, arm: str, measure: str) -> Column | None:
        """Return the arm's cells for the measure, or None if it has no current scores."""
        return self.arms[arm].columns.get(self.scales[measure].column)

    def is_indirect(self, measure: str, *arms: str) -> bool:
        """Whether a preference's judge compared these arms with a third, and not with each other.

        Two arms that always beat a weak baseline score the same, however unlike they are.
        """
        columns = [self.column(arm, measure) for arm in arms]
        return self.scales[measure].is_preference and not any(c and c.is_baseline for c in columns)

    def take(self, rows: Codes) -> Self:
        """Return the same board with its items in the given order."""
        arms = {
            name: replace(arm, columns={key: one.take(rows) for key, one in arm.columns.items()})
            for name, arm in self.arms.items()
        }
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, n_items=len(rows), arms=arms, groups=groups)
