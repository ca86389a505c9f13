"""The types that hold the result of `evh diff`. Every difference is after minus before."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import JsonValue

from evaluation_harness.decisions.metrics import Comparison
from evaluation_harness.store.config_changes import Change
from evaluation_harness.views.goals.goal import Caution
from evaluation_harness.views.goals.shapes import MeasureView
from evaluation_harness.views.privacy.text import Guarded, Name, Phrase, Prose, Shown

Direction = Literal["worse", "unclear", "better", "same"]
Strength = Literal["established", "provisional"]


@dataclass(frozen=True)
class AnswerInRun:
    """An item's answer in one of the two runs.

    Of several replicates, it is the one that best shows the change.
    """

    score: float | None
    """The item's primary score, as the goal counts it."""
    output: Guarded[JsonValue]
    error: Phrase | None
    reason: Guarded[str | None]


@dataclass(frozen=True)
class ChangedItem:
    """An item whose primary score changed, with its answers before and after."""

    item: Guarded[str]
    input: Guarded[JsonValue]
    label: Guarded[JsonValue]
    before: AnswerInRun
    after: AnswerInRun


def _nothing() -> Shown[list[Any]]:
    return Shown([])


@dataclass(frozen=True)
class ArmDiff:
    """The differences between an arm's earlier run and its current one."""

    arm: Name
    before: Name | None
    """The earlier run's id, or None for a new arm."""
    after: Name | None
    """The current run's id, or None for an arm that has left the goal."""
    before_was_stopped: bool = False
    """Whether a race stopped the earlier run."""
    changed: Shown[list[str]] = field(default_factory=_nothing)
    """The settings and files that differ. If those are withheld, only the kinds of thing that do.
    """
    changes: Guarded[list[Change]] = field(default_factory=_nothing)
    notes: list[Phrase] = field(default_factory=list)
    metrics: dict[Name, Comparison] = field(default_factory=dict)
    ranked: dict[Name, Comparison] = field(default_factory=dict)
    """The differences as a goal counts them. This and `metrics` are as in `CompareView`."""
    figures: dict[Name, tuple[float | None, float | None]] = field(default_factory=dict)
    """Each measure's figures before and after, as the goal counts them."""
    directions: dict[Name, Direction] = field(default_factory=dict)
    """Which way each measure moved: `better` or `worse` only if the interval excludes zero."""
    n_broken: int | None = None
    """The number of items whose primary score got worse, or None if items were not compared.

    An unanswered item counts as worst.
    """
    n_fixed: int | None = None
    """The number of items whose primary score got better, counted in the same way."""
    broken: Shown[list[str]] = field(default_factory=_nothing)
    """The broken items' ids, largest change first. A hidden item is counted but not named."""
    fixed: Shown[list[str]] = field(default_factory=_nothing)
    """The fixed items' ids, listed in the same way."""
    broken_items: list[ChangedItem] = field(default_factory=list)
    """The first few broken items, with their text."""
    fixed_items: list[ChangedItem] = field(default_factory=list)
    """The first few fixed items, with their text."""

    def earlier_name(self, against: str) -> str:
        """Return the name of the earlier run for use in a command.

        A stopped run is named by its id, because `ARM@previous` names only complete runs.
        """
        return f"{self.arm}@{self.before if self.before_was_stopped else against}"

    def difference(self, measure: str) -> Comparison:
        """Return the difference on a measure that is counted in the same way as `figures`."""
        return self.ranked.get(measure, self.metrics[measure])


@dataclass(frozen=True)
class RecommendationDiff:
    """The goal's recommendation before and after."""

    before: Name | None
    after: Name | None
    before_evidence: Strength | None
    after_evidence: Strength | None
    awaited: list[Name]
    """The arms with no current results. While there are any, `after` is the best of the rest."""
    shortfall: float | None
    """The most by which `after` can be behind the best arm."""


@dataclass(frozen=True)
class DiffView:
    """The changes in a goal's arms and in its recommendation."""

    goal: Name
    title: Prose
    dataset: Name
    n_items: int
    against: Name
    commit: Name | None
    primary: Name
    confidence_level: float
    recommendation: RecommendationDiff
    cautions: list[Caution]
    """The warnings that go with the current recommendation, such as a policy's block."""
    notes: list[Phrase]
    arms: list[ArmDiff]
    """The arms whose run differs, worst change first."""
    not_compared: dict[Name, Phrase]
    """The arms that may have changed and cannot be compared, as after an edit with no new run."""
    unchanged: list[Name]
    """The arms that have the same run in the revision, or that have no previous run."""
    measures: dict[Name, MeasureView]
