"""`ScoredGoal`, a goal with its scores, and the one place where its view is built from them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from evaluation_harness.decisions.board import Board
from evaluation_harness.decisions.metrics import comparison_of
from evaluation_harness.decisions.recommendation import Choice
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.decisions.verdict import RuledOut, Verdict, ruled_out_of, verdict_of
from evaluation_harness.text.phrasing import evh_command, some_of
from evaluation_harness.views.goals import race_wording, wording
from evaluation_harness.views.goals.answer import AnswerWording
from evaluation_harness.views.goals.arm_figures import ArmFigures, ConfidenceLevels, SliceView
from evaluation_harness.views.goals.cautions import cautions_of
from evaluation_harness.views.goals.class_table import class_tables
from evaluation_harness.views.goals.corrections import corrections_of
from evaluation_harness.views.goals.goal import (
    ArmStanding,
    Caution,
    GoalView,
    PolicyView,
    Recommendation,
    SideBoard,
)
from evaluation_harness.views.goals.grade_wording import what_was_corrected
from evaluation_harness.views.goals.head_to_head import head_to_head
from evaluation_harness.views.goals.margins import margins_of
from evaluation_harness.views.goals.shapes import (
    GoalRecord,
    PolicyRecord,
)
from evaluation_harness.views.goals.slice_map import slice_map
from evaluation_harness.views.goals.slicing import detailed
from evaluation_harness.views.goals.weak_slices import weak_slices
from evaluation_harness.views.later import Later
from evaluation_harness.views.privacy.text import Name


@dataclass(frozen=True)
class Recommended:
    """A recommendation without its reasons."""

    arm: Name
    evidence: Literal["established", "provisional"]

    @classmethod
    def of(cls, choice: Choice, name: str | None = None) -> Recommended:
        """Summarise a choice. `name` is the chosen arm's current name, if it was renamed."""
        return cls(name or choice.arm, "provisional" if choice.obstacle else "established")


@dataclass(frozen=True)
class ScoredGoal:
    """A goal's record and its boards of scores, as `facts.goal` returns them.

    Whatever follows from the scores is computed once, on first use.
    """

    record: GoalRecord
    boards: list[Board]
    """A board for each of the record's settings. The first one decides the goal."""
    gate_every_arm: Callable[[], list[PolicyRecord]]
    rule: type[Standings] = Standings
    """The class that ranks the arms. It is replaced only to verify an earlier release's decision.
    """

    def standings(self, board: int = 0) -> Standings:
        return self._standings[board]

    def why_out(self, arm: str, board: int = 0) -> str:
        """Say why an arm is ruled out and how to fix that, or return "" if it is not ruled out."""
        out = ruled_out_of(self.standings(board)).get(arm)
        return wording.why_out(self.record, arm, out) if out else ""

    @cached_property
    def policies(self) -> list[PolicyRecord]:
        return self.gate_every_arm()

    @cached_property
    def view(self) -> GoalView:
        return _goal_view(self)

    @cached_property
    def _standings(self) -> list[Standings]:
        record = self.record
        return [self.rule(b, record.primary, record.baseline, record.decide) for b in self.boards]


def _goal_view(scored: ScoredGoal) -> GoalView:
    record, standings, policies = scored.record, scored.standings(), scored.policies
    figures, verdict, out = (
        ArmFigures(standings),
        verdict_of(standings, record.people),
        ruled_out_of(standings),
    )
    arms = _arms(record, standings, figures, out, is_deciding=True)
    cautions = cautions_of(record, policies, verdict, out, arms)
    whole = (arm for arm in arms.values() if arm.n_reached is None)
    primaries = (arm.figures[record.primary] for arm in whole if record.primary in arm.figures)
    blocked = {gate.arm for one in policies for gate in one.gates if gate.action == "BLOCK"}
    recommendation = None
    if verdict:
        recommendation = _recommendation(record, policies, verdict, arms, out, cautions)
    slicings, choice = record.settings[0].slicings, verdict.arm if verdict else None
    return GoalView(
        goal=record.goal,
        title=record.title,
        recommendation=recommendation,
        cautions=cautions,
        advice=None if verdict else wording.advice(record, out),
        leader=next(iter(standings.order), None),
        contenders=standings.contenders,
        statement=record.statement,
        dataset=record.settings[0].dataset,
        n_items=standings.board.n_items,
        exclusions=next((figure.exclusions for figure in primaries), {}),
        reference=record.settings[0].reference,
        baseline=record.baseline,
        primary=record.primary,
        decide=record.decide,
        measures=record.measures,
        arms=list(arms.values()),
        slices=Later(lambda: _slices(record, figures, [a for a in arms if arms[a].metrics])),
        beside=[_side_board(scored, board) for board in range(1, len(scored.boards))],
        policies=[_policy(one, list(arms)) for one in policies],
        margins=margins_of(record, verdict, arms, blocked) if verdict else None,
        n_other_versions=record.n_other_versions,
        untested=standings.untested,
        slice_map=(maps := Later(lambda: slice_map(standings, slicings, list(arms)))),
        unsliced=record.settings[0].unsliced,
        weak_slices=Later(lambda: weak_slices(standings, choice, slicings, maps) if choice else ()),
        head_to_head=Later(lambda: head_to_head(standings, choice)),
    )


def _recommendation(
    record: GoalRecord,
    policies: list[PolicyRecord],
    verdict: Verdict,
    arms: Mapping[str, ArmStanding],
    out: Mapping[str, RuledOut],
    cautions: list[Caution],
) -> Recommendation:
    answer = AnswerWording(record, verdict, arms, out, cautions, policies)
    return Recommendation(
        arm=verdict.arm,
        evidence=Recommended.of(verdict).evidence,
        shortfall=verdict.shortfall,
        summary=f"{answer.headline}. {answer.gain} {answer.claim}",
        headline=answer.headline,
        gain=answer.gain,
        risk=answer.risk,
        next_step=answer.next_step,
        reasons=[
            *(one.text for one in cautions),
            *what_was_corrected(record, verdict.arm, arms),
            *wording.reasons(record, verdict, arms[verdict.arm], out),
        ],
        blocked_by=answer.blocked_by,
        more_items=verdict.more_items,
    )


def _arms(
    record: GoalRecord,
    standings: Standings,
    arm_figures: ArmFigures,
    out: Mapping[str, RuledOut],
    *,
    is_deciding: bool,
) -> dict[str, ArmStanding]:
    """Return every arm's standing: the remaining arms, best first, and then the others."""
    level, board = record.decide.confidence_level, standings.board
    levels = {name: record.level_of(name) for name in record.measures}
    judged = standings.samples(record.primary)
    class_names = record.settings[0].class_names if is_deciding else {}
    arms = {}
    for arm in dict.fromkeys([*standings.order, *standings.beaten, *out]):
        metrics, figures = arm_figures.of(arm, levels)
        baseline = judged.get(record.baseline or "") if arm != record.baseline else None
        compares = is_deciding and arm in judged
        limits = standings.limits(arm) if arm in judged else {}
        why_out = wording.why_out(record, arm, out[arm]) if arm in out else None
        if (n_reached := standings.stopped_after(arm)) and not is_deciding:
            why_out = race_wording.why_unranked_beside(record, n_reached)
        arms[arm] = ArmStanding(
            arm=arm,
            run=board.arms[arm].run,
            rank=standings.ranks.get(arm),
            ruled_out=why_out,
            ruled_out_code=standings.ruled_out.get(arm),
            figures=figures,
            metrics={name: one for name, one in metrics.items() if levels[name]},
            ranked={
                name: one.estimate
                for name, one in figures.items()
                if one.estimate is not None and one.estimate != metrics[name].estimate
            },
            usage={name: one for name, one in metrics.items() if not levels[name]},
            limits={name: check.state for name, check in limits.items()},
            against_baseline=comparison_of(judged[arm], baseline, level)
            if compares and baseline
            else None,
            n_failed=_n_failed(record, board, arm),
            n_cut_short=board.arms[arm].n_cut_short,
            classes=class_tables(standings, arm, class_names),
            order_effects={
                name: one.order_effect
                for name, one in board.arms[arm].columns.items()
                if one.order_effect and one.order_effect.n_compared
            },
            corrections=corrections_of(record, standings, arm, figures) if is_deciding else {},
            stopped_after=n_reached,
            paused_after=standings.paused_after(arm),
            stopped_by=standings.stops[arm].rival if arm in standings.stops else None,
        )
    return arms


def _n_failed(record: GoalRecord, board: Board, arm: str) -> int:
    """Count an arm's failed calls.

    A preference leaves its baseline's failures unscored, so those are counted in the cost column.
    """
    is_compared = arm == record.baseline and record.measures[record.primary].type == "preference"
    column = board.column(arm, "cost_usd" if is_compared else record.primary)
    return column.n_failed if column else 0


def _slices(record: GoalRecord, figures: ArmFigures, arms: list[str]) -> Iterator[SliceView]:
    """Yield the detailed slices, in which only the primary measure gets an interval."""
    levels: ConfidenceLevels = {n: None for n, m in record.measures.items() if m.type != "usage"}
    levels[record.primary] = record.decide.confidence_level
    for slicing in detailed(record.settings[0].slicings, len(arms)):
        codes = np.array(slicing.codes)
        for code, value in enumerate(slicing.values.value):
            yield figures.on_slice(slicing.field, value, codes == code, arms, levels)


def _policy(record: PolicyRecord, order: list[str]) -> PolicyView:
    gates = sorted(record.gates, key=lambda gate: order.index(gate.arm))
    return PolicyView(record.policy, record.description, gates, record.not_gated)


def _side_board(scored: ScoredGoal, board: int) -> SideBoard:
    record, standings = scored.record, scored.standings(board)
    setting, out = record.settings[board], ruled_out_of(standings)
    reference = setting.reference
    role = "A silver reference" if setting.silver else "This dataset"
    caveat = f"{role} is shown, and never decides. {reference.caveat if reference else ''}".strip()
    arms = list(_arms(record, standings, ArmFigures(standings), out, is_deciding=False).values())
    leader = next(iter(standings.order), None)
    if setting.is_withheld:
        caveat += " Its scores are withheld, since those of a macro F1 or ROC-AUC tell its labels."
    elif leader is None and setting.silver:
        rescore = ("rescore", "--goal", record.goal, "--reference-id", setting.silver)
        caveat += f" To score it, run {evh_command(*rescore)}."
    elif leader and standings.absent:
        caveat += f" There is no current evidence here for {some_of(standings.absent)}."
    return SideBoard(setting.dataset, reference, standings.board.n_items, leader, caveat, arms)
