"""The result of deciding a goal: the chosen arm and the facts that explain the choice.

These are plain values, which the views put into words.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from evaluation_harness.decisions.board import BoardArm
from evaluation_harness.decisions.denominators import measured
from evaluation_harness.decisions.dissent import Dissent, PeoplesGrades, dissents
from evaluation_harness.decisions.limits import Hindrance
from evaluation_harness.decisions.metrics import settled
from evaluation_harness.decisions.race import Stop
from evaluation_harness.decisions.recommendation import Choice, choose, level_of_each_test
from evaluation_harness.decisions.shortfall import Shortfalls, Step
from evaluation_harness.decisions.standings import Cause, Standings


@dataclass(frozen=True)
class BrokenLimit:
    """A limit that an arm broke, with the arm's figure and the baseline's."""

    measure: str
    value: float
    baseline_value: float | None
    counts_failures: bool


@dataclass(frozen=True)
class RuledOut:
    """The facts that explain why an arm is out of a goal's ranking."""

    cause: Cause
    board_arm: BoardArm
    is_absent: bool
    """Whether the arm is out only for lack of evidence."""
    gaps: set[int]
    """The gap codes that occur in the arm's cells on the primary measure."""
    n_failed: int
    broken: list[BrokenLimit]
    stop: Stop | None = None
    """The evidence against the arm, if a race has beaten it."""
    beside: Collection[BoardArm] = ()
    """All the goal's arms."""


@dataclass(frozen=True, kw_only=True)
class Verdict(Choice):
    """A goal's choice of arm, with everything needed to explain it."""

    arms: Mapping[str, BoardArm]
    order: list[str]
    """The remaining arms, best first."""
    beaten: list[str]
    """The arms that a race has shown to be too far behind."""
    preferred_over: list[str]
    """The other arms of the first rank."""
    tie_breaker: str | None
    """The measure that prefers the chosen arm to the first of `preferred_over`, if one does."""
    tie_break_prefers: dict[str, str]
    """The arms that would win the tie-break if they were good enough, and on which measure."""
    outscored_by: list[str]
    """The arms that would rank above the chosen one if they had not broken a limit."""
    could_lead: list[str]
    """The arms that would beat the chosen one if their unanswered calls had all gone well."""
    met_indirectly: list[str]
    """The remaining arms that a preference compares with the chosen one only through a third."""
    partly_run: list[str]
    unchecked: list[tuple[str, str, Hindrance]]
    level_of_each_test: float
    lacks_scores: bool
    """Whether a remaining arm has an item with no value on the primary measure."""
    dissents: list[Dissent]
    shortfall: float | None
    """The most that the chosen arm can be behind the best. None where that has no bound."""
    n_compared: int
    """How many arms were compared, the chosen one included."""
    beats_baseline: bool
    steps: list[Step]
    n_beyond_steps: int
    stops_hold_to: float
    """The margin up to which every stop of a race is sure to hold."""


def verdict_of(standings: Standings, people: Sequence[PeoplesGrades] = ()) -> Verdict | None:
    """Decide the goal from its standings, or return None if no arm remains."""
    if (choice := choose(standings)) is None:
        return None
    chosen, others = choice.arm, [arm for arm in standings.order if arm != choice.arm]
    best = [arm for arm in others if standings.ranks[arm] == 1]
    limited = [arm for arm, cause in standings.ruled_out.items() if cause == "limit"]
    samples = standings.samples(standings.primary)
    shortfalls = Shortfalls(standings)
    steps, n_beyond_steps = shortfalls.steps()
    return Verdict(
        **vars(choice),
        arms=standings.board.arms,
        order=standings.order,
        beaten=standings.beaten,
        preferred_over=best,
        tie_breaker=_tie_breaker(standings, chosen, best[0]) if best else None,
        tie_break_prefers={
            arm: on for arm in choice.not_shown if (on := _tie_breaker(standings, arm, chosen))
        },
        outscored_by=[arm for arm in limited if standings.merit(arm) < standings.merit(chosen)],
        could_lead=[arm for arm in others if _could_lead(standings, arm, chosen)],
        met_indirectly=[
            a for a in others if standings.board.is_indirect(standings.primary, a, chosen)
        ],
        partly_run=standings.partly_run,
        unchecked=standings.unchecked(choice.passed_over or chosen),
        level_of_each_test=level_of_each_test(standings),
        lacks_scores=not all(samples[arm].is_complete for arm in standings.order),
        dissents=dissents(standings, chosen, people),
        shortfall=shortfalls.of(chosen),
        n_compared=standings.n_compared,
        beats_baseline=shortfalls.beats(chosen, standings.baseline or ""),
        steps=steps,
        n_beyond_steps=n_beyond_steps,
        stops_hold_to=min((s.widest_margin() for s in standings.stops.values()), default=math.inf),
    )


def ruled_out_of(standings: Standings) -> dict[str, RuledOut]:
    """Return the explanation for each arm that is ruled out."""
    found = {}
    for arm, cause in standings.ruled_out.items():
        column = standings.board.column(arm, standings.primary)
        found[arm] = RuledOut(
            cause,
            standings.board.arms[arm],
            is_absent=arm in standings.absent,
            gaps=set(column.gaps.ravel().tolist()) if column else set(),
            n_failed=column.n_failed if column else 0,
            broken=_broken_limits(standings, arm) if cause == "limit" else [],
            stop=standings.stops.get(arm),
            beside=standings.board.arms.values(),
        )
    return found


def _broken_limits(standings: Standings, arm: str) -> list[BrokenLimit]:
    return [
        BrokenLimit(
            measure,
            standings.value(arm, measure) or 0.0,
            standings.value(standings.baseline or "", measure),
            counts_failures=standings.samples(measure)[arm].unanswered is not None,
        )
        for measure, check in standings.limits(arm).items()
        if check.state == "broken"
    ]


def _tie_breaker(standings: Standings, arm: str, other: str) -> str | None:
    key = standings.tie_key
    return next((one for one in standings.tie_break if key(arm, one) != key(other, one)), None)


def _could_lead(standings: Standings, arm: str, chosen: str) -> bool:
    primary = standings.primary
    column, scale = standings.board.column(arm, primary), standings.board.scales[primary]
    to_beat = standings.value(chosen, primary)
    if column is None or to_beat is None:
        return False
    if standings.samples(primary)[arm].unanswered is None or arm in standings.partly_run:
        return False
    possible = measured(column, replace(scale, errors_fail=False), None).possible_estimates()
    return any(scale.sign * (settled(end) - settled(to_beat)) > 0 for end in possible)
