"""`GoalView` and its parts: a goal's answer in figures and sentences, which every surface shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from evaluation_harness.decisions.board import Gap
from evaluation_harness.decisions.limits import LimitState
from evaluation_harness.decisions.metrics import Comparison, Figure, Metric
from evaluation_harness.decisions.order_effect import OrderEffect
from evaluation_harness.decisions.standings import Cause
from evaluation_harness.store.goals import Decide
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.views.goals.arm_figures import SliceView
from evaluation_harness.views.goals.class_table import ClassTable
from evaluation_harness.views.goals.corrections import Correction
from evaluation_harness.views.goals.head_to_head import Pair
from evaluation_harness.views.goals.margin_steps import Margins
from evaluation_harness.views.goals.mistakes import Mistakes
from evaluation_harness.views.goals.shapes import (
    GateView,
    MeasureView,
)
from evaluation_harness.views.goals.slice_map import FieldMap
from evaluation_harness.views.goals.slicing import Unsliced
from evaluation_harness.views.goals.weak_slices import WeakSlice
from evaluation_harness.views.privacy.text import Guarded, Name, Phrase, Prose
from evaluation_harness.views.shapes import ReferenceView

IN_BRIEF = (
    "goal",
    "title",
    "dataset",
    "primary",
    "recommendation",
    "cautions",
    "advice",
    "leader",
    "contenders",
)
"""The keys of a goal's JSON that a list of goals includes."""

CautionKind = Literal[
    "blocked",
    "warned",
    "not_gated",
    "absent_arm",
    "unchecked_limit",
    "failures",
    "unscored_items",
    "retried",
    "cut_short",
    "order_effects",
    "indirect_comparison",
    "people_disagree",
    "grades",
]

_EXCLUSIONS: dict[Gap, str] = {
    "no_reference": "with no label",
    "not_applicable": "that the measure excludes",
    "not_reached": "that a run never reached",
}


@dataclass(frozen=True)
class Caution:
    """A warning that must be shown with a goal's answer, and the arms that it concerns."""

    kind: CautionKind
    arms: list[Name]
    text: Phrase


@dataclass(frozen=True)
class Recommendation:
    """The arm that a goal recommends, with the strength of the evidence and an explanation."""

    arm: Name
    evidence: Literal["established", "provisional"]
    shortfall: float | None
    """The most by which the arm can be behind the best arm, or None if there is no such bound."""
    summary: Phrase
    """The headline, the gain and the sentence on the shortfall, as one text."""
    headline: Phrase
    gain: Phrase
    risk: Phrase
    next_step: Phrase
    reasons: list[Phrase]
    """The reasons for the recommendation, starting with the goal's cautions."""
    blocked_by: list[Name]
    """The policies that block the arm's release."""
    more_items: int | Literal["none"] | None


@dataclass(frozen=True)
class ArmStanding:
    """One arm's rank and figures on a board, or the reason that it is ruled out."""

    arm: Name
    run: Name | None
    rank: int | None
    ruled_out: Phrase | None
    ruled_out_code: Cause | None
    figures: dict[Name, Figure]
    """The figures that pages and tables show, including usage. An unanswered item counts as worst.
    """
    metrics: dict[Name, Metric]
    """The same measures as a gate counts them, where an unanswered item is missing."""
    ranked: dict[Name, float]
    """Each figure's estimate, where it differs from the metric's."""
    usage: dict[Name, Metric]
    limits: dict[Name, LimitState]
    against_baseline: Comparison | None
    """This arm's ranked value minus the baseline's, on the primary measure."""
    n_failed: int
    """The number of calls that ended in an error or a time-out, on items that count."""
    n_cut_short: int
    classes: dict[Name, Guarded[ClassTable]] = field(default_factory=dict)
    """The class table of each macro F1 measure, on the deciding board."""
    order_effects: dict[Name, OrderEffect] = field(default_factory=dict)
    """The judge's order effect, for each preference that has compared the arm with the baseline."""
    corrections: dict[Name, Correction] = field(default_factory=dict)
    """The figures behind each corrected measure, on the deciding board."""
    stopped_after: int | None = None
    """The number of items after which a race stopped the arm. Its figures are on those alone."""
    stopped_by: Name | None = None
    """The rival that is shown to be ahead of this arm, while the race's stop still holds."""
    paused_after: int | None = None
    """The number of items reached, if the arm's race is paused. Its figures are on those alone."""

    @property
    def n_reached(self) -> int | None:
        """The number of items that its figures are on, if a race left it with fewer than all."""
        return self.stopped_after or self.paused_after


@dataclass(frozen=True)
class SideBoard:
    """The standings on another dataset or a silver reference: a leader, but no recommendation."""

    dataset: Name
    reference: ReferenceView | None
    n_items: int
    leader: Name | None
    caveat: Phrase
    arms: list[ArmStanding]


@dataclass(frozen=True)
class PolicyView:
    """A policy's result for each arm of a goal, or the reason that an arm has none."""

    policy: Name
    description: Prose
    gates: list[GateView]
    not_gated: dict[Name, Phrase]


@dataclass(frozen=True)
class GoalView:
    """All that is shown of a goal: its recommendation, each arm's standing, slices and gates."""

    goal: Name
    title: Prose
    recommendation: Recommendation | None
    cautions: list[Caution]
    advice: Phrase | None
    leader: Name | None
    contenders: list[Name]
    statement: Prose
    dataset: Name
    n_items: int
    exclusions: dict[Gap, int]
    """The number of items that count for no arm on the primary measure, by cause."""
    reference: ReferenceView | None
    baseline: Name | None
    primary: Name
    decide: Decide
    measures: dict[Name, MeasureView]
    arms: list[ArmStanding]
    slices: Sequence[SliceView]
    """The slices in detail, with every measure and an interval, for as many fields as affordable.
    """
    beside: list[SideBoard]
    policies: list[PolicyView]
    margins: Margins | None
    """The recommendation at each margin, or None if there is no recommendation."""
    n_other_versions: int
    untested: Sequence[Name] = ()
    """The contenders that no test can compare with the leader."""
    slice_map: Sequence[FieldMap] = ()
    """Only the primary measure's figures, for every field that makes slices."""
    unsliced: Sequence[Unsliced] = ()
    weak_slices: Sequence[WeakSlice] = ()
    head_to_head: Sequence[Pair] = ()
    confusions: Guarded[Mistakes] | None = None
    """The recommended arm's confusions. They need text, so only `goal_in_full` fills them in."""

    @property
    def n_counted(self) -> int:
        return self.n_items - sum(self.exclusions.values())

    @property
    def left_out(self) -> str:
        """A sentence on the items that count for no arm, or an empty string if there are none."""
        gaps = self.exclusions
        if n := gaps.get("not_drawn"):
            return f"{count(n, 'more item')} {'was' if n == 1 else 'were'} not drawn for grading."
        causes = listed(f"{count(n, 'more item')} {_EXCLUSIONS[gap]}" for gap, n in gaps.items())
        return f"{causes} {'is' if sum(gaps.values()) == 1 else 'are'} left out." if gaps else ""

    @property
    def other_measures(self) -> list[str]:
        """The measures other than the primary one for which some arm has a figure."""
        known = {
            n for arm in self.arms for n, one in arm.figures.items() if one.estimate is not None
        }
        return [name for name in self.measures if name in known and name != self.primary]

    def order_effects(self, measure: str) -> list[str]:
        """Return a sentence on the order effect for each arm that a preference has compared."""
        effects = ((arm.arm, arm.order_effects.get(measure)) for arm in self.arms)
        return [f"For {arm}, {effect.in_words}." for arm, effect in effects if effect]

    def role(self, arm: str) -> str:
        """Return the word for one of the contenders: `leader`, `contender` or `untested`."""
        rival = "untested" if arm in self.untested else "contender"
        return "leader" if arm == self.leader else rival

    def is_blocked(self, arm: str) -> bool:
        gates = (gate for policy in self.policies for gate in policy.gates)
        return any(gate.arm == arm and gate.action == "BLOCK" for gate in gates)

    def unanswered_by(self, arm: ArmStanding) -> str:
        """Return the note on unreached or missing answers to show by an arm's primary figure."""
        how = "stopped" if arm.stopped_after else "paused"
        stopped = arm.n_reached and f"{how} after {count(arm.n_reached, 'item')}"
        lacking = arm.figures[self.primary].gaps_in_words if self.primary in arm.figures else ""
        return ", ".join(filter(None, [stopped or "", lacking]))

    @property
    def further_reasons(self) -> list[str]:
        """The recommendation's reasons, without the cautions or what its next step says."""
        if not (found := self.recommendation):
            return []
        return [one for one in found.reasons[len(self.cautions) :] if one not in found.next_step]
