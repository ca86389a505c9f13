"""A goal's answer, decided from its scores alone. Every surface shows this one view."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evaluation_harness.decisions.board import Board
from evaluation_harness.decisions.denominators import measured
from evaluation_harness.decisions.metrics import Comparison, Metric, comparison_of, metric_of
from evaluation_harness.decisions.recommendation import choose
from evaluation_harness.decisions.sample import Sample
from evaluation_harness.decisions.standings import Cause, LimitState, Question, Standings
from evaluation_harness.store.goals import Decide
from evaluation_harness.store.policies import MIN_SLICE_SUPPORT
from evaluation_harness.views import wording
from evaluation_harness.views.goal_shapes import (
    GateView,
    GoalRecord,
    MeasureView,
    ScoredGoal,
    Setting,
)
from evaluation_harness.views.shapes import ReferenceView
from evaluation_harness.views.text import Name, Phrase, Prose, Shown

IN_BRIEF = (
    "goal",
    "title",
    "dataset",
    "primary",
    "recommendation",
    "advice",
    "leader",
    "contenders",
)
"""The keys of a goal in a list of goals."""

_Samples = dict[str, dict[str, Sample]]
"""By arm, then by measure."""


@dataclass(frozen=True)
class Recommendation:
    arm: Name
    evidence: Literal["established", "provisional"]
    summary: Phrase
    reasons: list[Phrase]
    more_items: int | Literal["none"] | None


@dataclass(frozen=True)
class ArmStanding:
    arm: Name
    run: Name | None
    rank: int | None
    ruled_out: Phrase | None
    ruled_out_code: Cause | None
    metrics: dict[Name, Metric]
    """With a gate's denominators: an unanswered item is missing."""
    ranked: dict[Name, float]
    """Where it differs, the value that the goal judges by: an unanswered item counts as worst."""
    usage: dict[Name, Metric]
    limits: dict[Name, LimitState]
    against_baseline: Comparison | None
    """On the primary measure: this arm's ranked value less the baseline's."""


@dataclass(frozen=True)
class SliceArm:
    arm: Name
    metrics: dict[Name, Metric]


@dataclass(frozen=True)
class SliceView:
    field: Name
    value: Shown[str]
    n_items: int
    arms: list[SliceArm]


@dataclass(frozen=True)
class Beside:
    """Another dataset, or a silver reference. It has a leader, and never recommends."""

    dataset: Name
    reference: ReferenceView | None
    n_items: int
    leader: Name | None
    caveat: Phrase
    arms: list[ArmStanding]


@dataclass(frozen=True)
class PolicyView:
    policy: Name
    description: Prose
    gates: list[GateView]


@dataclass(frozen=True)
class GoalView:
    goal: Name
    title: Prose
    recommendation: Recommendation | None
    advice: Phrase | None
    leader: Name | None
    contenders: list[Name]
    statement: Prose
    dataset: Name
    n_items: int
    reference: ReferenceView | None
    baseline: Name | None
    primary: Name
    decide: Decide
    measures: dict[Name, MeasureView]
    arms: list[ArmStanding]
    slices: list[SliceView]
    beside: list[Beside]
    policies: list[PolicyView]


def goal_view(scored: ScoredGoal) -> GoalView:
    record, board = scored.record, scored.boards[0]
    standings, samples = standings_of(record, board), measured_samples(board)
    arms = _arms(record, standings, samples, is_deciding=True)
    recommendation = _recommendation(record, standings, arms)
    return GoalView(
        goal=record.goal,
        title=record.title,
        recommendation=recommendation,
        advice=None if recommendation else wording.advice(record, standings),
        leader=next(iter(standings.order), None),
        contenders=standings.contenders,
        statement=record.statement,
        dataset=record.settings[0].dataset,
        n_items=board.n_items,
        reference=record.settings[0].reference,
        baseline=record.baseline,
        primary=record.primary,
        decide=record.decide,
        measures=record.measures,
        arms=arms,
        slices=list(_slices(record, {arm.arm: samples[arm.arm] for arm in arms if arm.metrics})),
        beside=[
            _beside(record, *one)
            for one in zip(record.settings[1:], scored.boards[1:], strict=True)
        ],
        policies=[PolicyView(one.policy, one.description, one.gates) for one in record.policies],
    )


def measured_samples(board: Board) -> _Samples:
    return {
        arm: {
            name: measured(column, scale, board.groups, sequential=entrant.state == "stopped_early")
            for name, scale in board.scales.items()
            if (column := board.column(arm, name))
        }
        for arm, entrant in board.arms.items()
    }


def standings_of(record: GoalRecord, board: Board) -> Standings:
    return Standings(Question(record.primary, record.baseline, record.decide), board)


def _recommendation(
    record: GoalRecord, standings: Standings, arms: list[ArmStanding]
) -> Recommendation | None:
    if (choice := choose(standings)) is None:
        return None
    arm = next(one for one in arms if one.arm == choice.arm)
    metric = arm.metrics[record.primary]
    reasons = list(wording.reasons(record, standings, choice))
    if record.primary in arm.ranked:
        ranked = record.measures[record.primary].show(arm.ranked[record.primary])
        reasons.append(f"Items that it left unanswered count as worst, which ranks it at {ranked}.")
    return Recommendation(
        arm=choice.arm,
        evidence="provisional" if choice.obstacle else "established",
        summary=wording.headline(record, arm.arm, metric, arm.against_baseline),
        reasons=reasons,
        more_items=choice.more_items,
    )


def _arms(
    record: GoalRecord, standings: Standings, samples: _Samples, *, is_deciding: bool
) -> list[ArmStanding]:
    level, primary = record.decide.confidence_level, record.primary
    judged = standings.samples(primary)
    arms = []
    for arm in [*standings.order, *standings.ruled_out]:
        own = {n: s for n, s in samples[arm].items() if record.measures[n].type != "usage"}
        usage = {n: s for n, s in samples[arm].items() if n not in own}
        values = {name: standings.value(arm, name) for name in samples[arm]}
        baseline = judged.get(record.baseline or "") if arm != record.baseline else None
        compares = is_deciding and arm in judged
        arms.append(
            ArmStanding(
                arm=arm,
                run=standings.board.arms[arm].run,
                rank=standings.ranks.get(arm),
                ruled_out=wording.why_out(record, standings, arm),
                ruled_out_code=standings.ruled_out.get(arm),
                metrics={name: metric_of(sample, level) for name, sample in own.items()},
                ranked={
                    name: value
                    for name, value in values.items()
                    if value is not None
                    and np.isfinite(value)
                    and value != samples[arm][name].estimate
                },
                usage={name: metric_of(sample, None) for name, sample in usage.items()},
                limits=standings.limits(arm) if arm in judged else {},
                against_baseline=comparison_of(judged[arm], baseline, level)
                if compares and baseline
                else None,
            )
        )
    return arms


def _slices(record: GoalRecord, samples: _Samples) -> Iterator[SliceView]:
    """Exploratory: only the primary measure gets an interval, and only with enough items."""
    names = [name for name, measure in record.measures.items() if measure.type != "usage"]
    for slicing in record.settings[0].slicings:
        codes = np.array(slicing.codes)
        for code, value in enumerate(slicing.values.value):
            kept = codes == code
            n_items = int(kept.sum())
            levels = {
                record.primary: record.decide.confidence_level
                if n_items >= MIN_SLICE_SUPPORT
                else None
            }
            arms = [
                SliceArm(
                    arm,
                    {n: metric_of(own[n].where(kept), levels.get(n)) for n in names if n in own},
                )
                for arm, own in samples.items()
            ]
            yield SliceView(slicing.field, Shown(value), n_items, arms)


def _beside(record: GoalRecord, setting: Setting, board: Board) -> Beside:
    standings, reference = standings_of(record, board), setting.reference
    is_silver = reference is not None and reference.tier == "silver"
    role = "A silver reference" if is_silver else "This dataset"
    caveat = f"{role} is shown, and never decides. {reference.caveat if reference else ''}".strip()
    arms = _arms(record, standings, measured_samples(board), is_deciding=False)
    leader = next(iter(standings.order), None)
    if leader is None and is_silver and reference:
        rescore = f"evh rescore --goal {record.goal} --reference-id {reference.reference}"
        caveat += f" To score it, run `{rescore}`."
    return Beside(setting.dataset, reference, board.n_items, leader, caveat, arms)
