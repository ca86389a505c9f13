"""What `evh diff` tells. Every difference is after minus before."""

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
class Answer:
    """An item's answer in one of the two runs. Of several replicates, the one that tells most."""

    score: float | None
    """The item's primary score, as the goal counts it."""
    output: Guarded[JsonValue]
    error: Phrase | None
    reason: Guarded[str | None]


@dataclass(frozen=True)
class ChangedItem:
    item: Guarded[str]
    input: Guarded[JsonValue]
    label: Guarded[JsonValue]
    before: Answer
    after: Answer


def _nothing() -> Shown[list[Any]]:
    return Shown([])


@dataclass(frozen=True)
class ArmDiff:
    arm: Name
    before: Name | None
    """The earlier run's id; None for a new arm."""
    after: Name | None
    """None for an arm that the goal no longer has."""
    before_was_stopped: bool = False
    """Whether a race stopped the earlier run."""
    changed: Shown[list[str]] = field(default_factory=_nothing)
    """The settings and files that differ; where those are withheld, what kinds of thing do."""
    changes: Guarded[list[Change]] = field(default_factory=_nothing)
    notes: list[Phrase] = field(default_factory=list)
    metrics: dict[Name, Comparison] = field(default_factory=dict)
    ranked: dict[Name, Comparison] = field(default_factory=dict)
    """These two are as in `compare`."""
    figures: dict[Name, tuple[float | None, float | None]] = field(default_factory=dict)
    """Before and after, as the goal counts."""
    directions: dict[Name, Direction] = field(default_factory=dict)
    """`better` or `worse` only where the interval leaves out zero."""
    n_broken: int | None = None
    n_fixed: int | None = None
    """The items whose primary score got worse, and better; None where that was not compared.

    An unanswered item counts as worst.
    """
    broken: Shown[list[str]] = field(default_factory=_nothing)
    fixed: Shown[list[str]] = field(default_factory=_nothing)
    """Their ids, the largest change first. A hidden item is counted, and not named."""
    broken_items: list[ChangedItem] = field(default_factory=list)
    fixed_items: list[ChangedItem] = field(default_factory=list)
    """The first few of each, with their text."""

    def earlier_name(self, against: str) -> str:
        """The earlier run in a command. `ARM@previous` names only whole runs."""
        return f"{self.arm}@{self.before if self.before_was_stopped else against}"

    def difference(self, measure: str) -> Comparison:
        """The one that matches `figures`."""
        return self.ranked.get(measure, self.metrics[measure])


@dataclass(frozen=True)
class RecommendationDiff:
    before: Name | None
    after: Name | None
    before_evidence: Strength | None
    after_evidence: Strength | None
    awaited: list[Name]
    """The arms with no current results. While there are any, `after` is the best of the rest."""
    shortfall: float | None
    """The most that `after` can be behind the best."""


@dataclass(frozen=True)
class DiffView:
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
    """What stands beside today's recommendation, such as a policy's block."""
    notes: list[Phrase]
    arms: list[ArmDiff]
    """Those whose run differs, the worst change first."""
    not_compared: dict[Name, Phrase]
    """The arms that may have changed and cannot be compared, as after an edit with no new run."""
    unchanged: list[Name]
    """Those with the same run in the revision, or with no previous run."""
    measures: dict[Name, MeasureView]
