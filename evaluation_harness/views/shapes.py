"""The views of a project's captures, datasets, labels, runs and arms.

These are facts that are read from files, as opposed to decided from scores. A copy of a project
stores exactly these.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from pydantic import JsonValue

from evaluation_harness.store.arms import SystemKind
from evaluation_harness.store.datasets import Origin
from evaluation_harness.store.fieldsets import FieldType
from evaluation_harness.store.labels import LabelSource, PromotionRule
from evaluation_harness.store.runs import Completeness, RunStatus
from evaluation_harness.store.settings import EARLIER_RUNS, LONGEST_TEXT, Category
from evaluation_harness.text.figures import dollars
from evaluation_harness.views.privacy.columns import Changes
from evaluation_harness.views.privacy.text import Guarded, Name, Phrase, Prose

TextState = Literal["shown", "hidden"]


@dataclass(frozen=True)
class ProjectView:
    title: Prose
    description: Prose
    egress: list[Category]
    public: bool
    goals: list[Name]
    longest_text: int = LONGEST_TEXT
    earlier_runs: int = EARLIER_RUNS


@dataclass(frozen=True)
class SampleView:
    rate: float
    seed: int
    read: int
    kept: int


@dataclass(frozen=True)
class CaptureView:
    capture: Name
    n_records: int
    importer: Name
    continues: Name | None
    datasets: list[Name]
    captured_at: datetime
    since: datetime | None
    until: datetime | None
    first_record_at: datetime | None
    last_record_at: datetime | None
    sample: SampleView | None
    n_late: int
    scrubbed: bool
    fetched: bool
    text: TextState
    query: Guarded[dict[str, JsonValue]]
    scrub_commands: Guarded[list[str]]
    continued_by: list[Name] = field(default_factory=list)
    later_datasets: list[Name] = field(default_factory=list)
    """The nearest of the datasets that read this capture through a later one that continues it."""
    n_later_datasets: int = 0


@dataclass(frozen=True)
class SplitView:
    side: Literal["validation", "test"]
    test: float
    by: Literal["hash", "time"]
    key: Name | None
    seed: int | None


@dataclass(frozen=True)
class MadeFromView:
    kind: Origin
    parent: Name | None
    capture: Name | None
    split: SplitView | None
    dedup: Literal["exact", "text"] | None
    one_per: Name | None
    where: Guarded[list[str]]
    file: Guarded[str | None]


@dataclass(frozen=True)
class FieldView:
    type: FieldType
    public: bool
    description: Prose


@dataclass(frozen=True)
class DatasetView:
    dataset: Name
    n_items: int
    tags: dict[Name, Prose]
    text: TextState
    n_hidden: int
    """The number of items whose text is hidden, here or through an equal item of another dataset.
    """
    made_from: MadeFromView
    description: Prose
    fields: dict[Name, FieldView]
    group_by: Name | None
    changes: Changes | None

    @property
    def hiding(self) -> str:
        """A short note on what is hidden: `hidden`, `12 hidden`, or an empty string."""
        if self.text == "hidden":
            return "hidden"
        return f"{self.n_hidden:,} hidden" if self.n_hidden else ""


@dataclass(frozen=True)
class SourceView:
    """The origin of a label set, such as one of those that make up a reference."""

    set: Name
    source: LabelSource
    by: Name
    caveat: Phrase


@dataclass(frozen=True)
class LabelSetView(SourceView):
    dataset: Name
    made_on: Name
    """The dataset that the set was made on: this one, or the ancestor that it is inherited from."""
    n_labelled: int
    n_items: int


@dataclass(frozen=True)
class ReferenceView:
    reference: Name
    dataset: Name
    made_on: Name
    tier: Literal["gold", "silver"]
    revision: int
    by: Name
    reason: Guarded[str]
    promoted_at: datetime | None
    sets: list[SourceView]
    caveat: Phrase
    n_labelled: int
    n_items: int
    n_conflicts: int
    rule: PromotionRule = "first"


@dataclass(frozen=True)
class AgreementView:
    """The agreement among some of a dataset's label sets, on what at least two of them label."""

    dataset: Name
    among: Literal["gold", "people"]
    sets: list[Name]
    settling_sets: list[Name]
    """The sets that label only the conflicts among `sets`, and so count in no figure."""
    n_items: int
    n_outputs: int | None
    """The number of graded outputs that the figures are over, or None if the sets label items."""
    agreement: float
    kappa: float | None
    kappa_method: Literal["cohen", "fleiss"]
    n_conflicts: int
    sets_of_one_person: list[list[Name]] = field(default_factory=list)
    """Groups of `sets` in which one person labelled the same things."""


@dataclass(frozen=True)
class LabelsView:
    label_sets: list[LabelSetView]
    references: list[ReferenceView]
    agreements: list[AgreementView] = field(default_factory=list)
    """The agreement among label sets. It is empty in a copy from an earlier release."""


@dataclass(frozen=True)
class RunView:
    run: Name
    arm: Name
    dataset: Name
    status: RunStatus
    completeness: Completeness
    n_items: int
    n_errors: int
    commit: Name | None
    dirty: bool | None
    errors: dict[Phrase, int]
    replicates: int
    n_reused: int
    parent: Name | None
    started_at: datetime
    finished_at: datetime | None
    imported_from: Name | None
    stale: Phrase | None
    cost_usd: float | None
    """The total cost of the calls whose cost is known, including reused ones."""
    latency_ms: float | None
    """The mean latency of the calls."""
    n_calls: int | None = None
    """Items times replicates. This and the next counts are None in a copy from the first release.
    """
    n_finished: int | None = None
    """The number of calls that have a result, whether they succeeded or failed."""
    n_priced: int | None = None
    """The number of calls whose cost is known."""
    n_cut_short: int | None = None
    raced: bool = False
    """Whether a race stopped the run or left it unfinished.

    It is also true of a complete run whose race stopped no arm.
    """

    @property
    def is_raced_out(self) -> bool:
        return self.raced and self.status == "DECIDED_EARLY"

    @property
    def items_done(self) -> str:
        """The progress as text: `60`, or `20 of 60` if the run did not reach every item."""
        if self.n_finished is None or self.n_finished == self.n_calls:
            return f"{self.n_items:,}"
        return f"{self.n_finished:,} of {self.n_calls:,}" + " calls" * (self.replicates > 1)

    @property
    def total_cost(self) -> str:
        is_partly_known = 0 < (self.n_priced or 0) < (self.n_finished or 0) - self.n_errors
        return "at least " * is_partly_known + dollars(self.cost_usd)


@dataclass(frozen=True)
class MatrixCell:
    """An arm's position in the matrix that generates it."""

    matrix: Name
    number: int
    """The arm's index among the matrix's arms, from 0. The last axis varies fastest."""
    values: list[Name]
    axes: list[Name]
    """Each axis's name. A short-form axis's path is cut at `…` where the author's own words begin.
    """
    keys: Guarded[list[str]]
    """Each axis's name, with its path in full."""


@dataclass(frozen=True)
class ArmView:
    arm: Name
    kind: SystemKind | None
    """None for an arm that has results and no file."""
    description: Prose
    config: Guarded[dict[str, JsonValue] | None]
    matrix: MatrixCell | None = None
