"""A goal's scores on one dataset, with no text: all that any decision may read."""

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
# The order matters: where two reasons meet, the later one stands.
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
"""Why a measure's scores are shown, and may not decide."""
GRADES_FAULTS: tuple[GradesFault, ...] = get_args(GradesFault)

Unit = Literal["usd", "ms", "tokens", "turns", "calls"]
ArmState = Literal["whole", "stopped_early", "partial", "not_run"]
ArmSource = Literal["file", "import", "deleted_file", "earlier_run"]


@dataclass(frozen=True)
class Draw:
    """An item's value is the chance that all, or any, of `k` replicates drawn from its own pass."""

    k: int
    needs_all: bool
    passing: float
    """The cell of a pass: 1, or 0 where lower is better."""


@dataclass(frozen=True)
class Scale:
    """How a measure's cells become one figure."""

    column: str
    kind: Statistic = "mean"
    better: Better = "higher"
    low: float | None = None
    high: float | None = None
    """With `low`, the range of one cell. None is no end."""
    q: float | None = None
    unit: Unit | None = None
    pass_fail: bool = False
    errors_fail: bool = False
    retired: bool = False
    draw: Draw | None = None
    """Without one, an item's value is the mean of its replicates."""
    is_preference: bool = False
    """Every arm's cells say how it did against one run, that of the goal's baseline."""

    @property
    def ends(self) -> tuple[float, float]:
        low = -math.inf if self.low is None else self.low
        return low, math.inf if self.high is None else self.high

    @property
    def scores_each_item(self) -> bool:
        """Whether an item has a figure of its own, on which an arm can win or lose."""
        return self.kind in ("mean", "macro_f1")

    @property
    def sign(self) -> int:
        """Multiplying by this makes more better."""
        return 1 if self.better == "higher" else -1

    @property
    def worst(self) -> float:
        return self.ends[self.better == "lower"]

    @property
    def worst_cell(self) -> float:
        """What one replicate counts as when it failed."""
        return 1 - self.draw.passing if self.draw else self.worst


@dataclass(frozen=True)
class Column:
    """One arm's cells for one measure: a row an item, a column a replicate."""

    values: Floats
    gaps: NDArray[np.uint8]
    fault: Fault | None = None
    positive: Bools | None = None
    """For ROC-AUC, whose values are ranks: which items are of the positive class."""
    retried: Bools | None = None
    """For a pass^k: the cells whose first call failed, and that a later run asked for again."""
    classes: Classes | None = None
    """For macro F1, whose values say only right or wrong."""
    order_effect: OrderEffect | None = None
    """For a preference."""
    is_baseline: bool = False
    """For a preference: this is the run that the judge compared every arm with."""
    n_forfeited: int = 0
    """For that run: its answers that lack what the judge must see, and so lose to any other."""
    cheap: Floats | None = None
    """For a corrected measure, whose values are people's grades: every item's cheap score."""

    @classmethod
    def of(cls, cells: Sequence[float | str | None], replicates: int = 1) -> Self:
        """From numbers and the names of gaps, replicates adjacent. None is `unknown`."""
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
        """Each item's gravest gap. People grade the first replicate, so there the rest are idle."""
        gaps: NDArray[np.uint8] = self.gaps.max(axis=1) if self.cheap is None else self.gaps[:, 0]
        return gaps

    def cell(self, row: int, replicate: int) -> float | Gap:
        gap = int(self.gaps[row, replicate])
        return GAPS[gap - 1] if gap else float(self.values[row, replicate])

    def cells(self) -> list[float | Gap]:
        """What `of` reads."""
        cells: list[float | Gap] = [*self.values.ravel().tolist()]
        gaps = self.gaps.ravel()
        for index in np.flatnonzero(gaps).tolist():
            cells[index] = GAPS[gaps[index] - 1]
        return cells

    def without(self, cells: Bools, gap: Gap) -> Self:
        gaps = np.where(cells, np.uint8(CODE[gap]), self.gaps)
        return replace(self, values=np.where(cells, np.nan, self.values), gaps=gaps)

    def take(self, rows: Codes) -> Self:
        positive = None if self.positive is None else self.positive[rows]
        values, classes = self.values[rows], self.classes and self.classes.take(rows)
        taken = replace(self, values=values, gaps=self.gaps[rows], positive=positive)
        retried = None if self.retried is None else self.retried[rows]
        cheap = None if self.cheap is None else self.cheap[rows]
        return replace(taken, classes=classes, retried=retried, cheap=cheap)

    def retried_places(self) -> list[int] | None:
        """What `with_retried` reads."""
        return None if self.retried is None else np.flatnonzero(self.retried).tolist()

    def with_retried(self, places: Sequence[int] | None) -> Self:
        """`places` count cells as `of` takes them."""
        if not places:
            return self
        retried = np.isin(np.arange(self.gaps.size), places)
        return replace(self, retried=retried.reshape(self.gaps.shape))

    def with_cheap(self, cheap: Sequence[float] | None) -> Self:
        return self if cheap is None else replace(self, cheap=np.array(cheap, dtype=np.float64))


@dataclass(frozen=True)
class BoardArm:
    """An arm, with the run that counts for it."""

    run: str | None = None
    state: ArmState = "not_run"
    stale: str | None = None
    """What has changed since the run."""
    could_stop: bool = False
    """The run was watched as it went, and would have stopped on reaching a decision."""
    wrote_reference: bool = False
    columns: Mapping[str, Column] = field(default_factory=dict)
    """A measure that lacks current scores has no column."""
    source: ArmSource = "file"
    """Where a new run would come from, which decides how a lack of one is mended."""
    n_cut_short: int = 0
    is_from_log: bool = False
    """A tool's log records each failure, so an item that it lacks was never run or scored."""
    is_recorded: bool = False
    """Its answers are a capture's, so a new run would fail as this one did."""
    raced: bool = False
    """A race stopped the run or left it unfinished; or it is whole, and the race stopped no arm."""

    def cure(self, goal: str, beside: Iterable[BoardArm] = ()) -> str:
        """How to get a whole, current run of this arm, `beside` the goal's others."""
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
        """Whether a race stopped the run. It is for a goal to say whether that stop holds."""
        return self.raced and self.state == "stopped_early"

    @property
    def is_paused(self) -> bool:
        """Whether a race left the run unfinished, and the next one would go on with it."""
        return self.raced and self.state == "partial" and not self.stale

    @property
    def is_old_by_choice(self) -> bool:
        """A stale run keeps its scores only when it is named on purpose, as `ARM@RUN`."""
        return bool(self.stale and self.columns)


def run_command(goal: str, arms: Iterable[BoardArm]) -> str:
    """It races if any of the goal's arms did, since a plain run would finish the stopped ones."""
    return evh_command("run", "--goal", goal, *["--race"] * any(arm.raced for arm in arms))


@dataclass(frozen=True)
class Board:
    n_items: int
    scales: Mapping[str, Scale]
    arms: Mapping[str, BoardArm]
    groups: Codes | None = None

    def column(self, arm: str, measure: str) -> Column | None:
        return self.arms[arm].columns.get(self.scales[measure].column)

    def is_indirect(self, measure: str, *arms: str) -> bool:
        """Whether a preference's judge compared these arms with a third, and not with each other.

        Two arms that always beat a weak baseline score the same, however unlike they are.
        """
        columns = [self.column(arm, measure) for arm in arms]
        return self.scales[measure].is_preference and not any(c and c.is_baseline for c in columns)

    def take(self, rows: Codes) -> Self:
        """The same board with its items in another order."""
        arms = {
            name: replace(arm, columns={key: one.take(rows) for key, one in arm.columns.items()})
            for name, arm in self.arms.items()
        }
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, n_items=len(rows), arms=arms, groups=groups)
