"""Work out which arm a goal would recommend at each margin, to show what changes its answer."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from evaluation_harness.decisions.verdict import Verdict
from evaluation_harness.text.figures import calls_to_price, dollars
from evaluation_harness.text.notation import Notation
from evaluation_harness.text.phrasing import count, evh_command, listed
from evaluation_harness.views.goals.goal import ArmStanding
from evaluation_harness.views.goals.margin_steps import Margins, MarginStep
from evaluation_harness.views.goals.shapes import GoalRecord

_MOST_FURTHER_DIGITS = 6


@dataclass(frozen=True)
class _Answer:
    margin: float
    arm: str
    is_good_enough: bool
    needs_more_calls: bool = False


def margins_of(
    record: GoalRecord, verdict: Verdict, arms: Mapping[str, ArmStanding], blocked: Collection[str]
) -> Margins:
    own = record.decide.margin
    # Where there are further steps, the last that was worked out only ends the one before it.
    end = verdict.steps[-1].shortfall if verdict.n_beyond_steps else math.inf
    stops_hold_to = max(verdict.stops_hold_to, math.nextafter(own, math.inf))
    answers = [a for a in _split(list(_answers(verdict, arms)), stops_hold_to) if a.margin < end]
    bounds = [*(one.margin for one in answers), end]
    n_calls = calls_to_price(max((_cost(arms[one.arm]) or 0 for one in answers), default=0))
    ranges = _ranges(record.measures[record.primary].notation, bounds)
    steps = [
        MarginStep(
            one.margin,
            one.arm,
            "established" if one.is_good_enough and not one.needs_more_calls else "provisional",
            current=one.margin <= own < until,
            blocked=one.arm in blocked,
            needs_more_calls=one.needs_more_calls,
            cost_usd=_cost(arms[one.arm]),
            margins=margins,
            figures=list(_figures(record, arms[one.arm], n_calls)),
        )
        for one, until, margins in zip(answers, bounds[1:], ranges, strict=True)
    ]
    n_beyond = verdict.n_beyond_steps and verdict.n_beyond_steps + 1
    return Margins(steps, n_beyond, list(_notes(record, verdict, arms, steps, n_beyond)))


def _answers(verdict: Verdict, arms: Mapping[str, ArmStanding]) -> Iterator[_Answer]:
    """Yield each margin at which the answer changes, with the answer from there on.

    This follows `choose`: where an arm's limit is unchecked, the answer is the leader,
    provisionally.
    """
    leader, last = verdict.order[0], None
    if not verdict.steps or "unchecked" in arms[leader].limits.values():
        return
    if verdict.steps[0].shortfall > 0:
        yield _Answer(0.0, *(last := (leader, False)))
    for step in verdict.steps:
        is_unchecked = "unchecked" in arms[step.arm].limits.values()
        if (answer := (leader, False) if is_unchecked else (step.arm, True)) != last:
            yield _Answer(step.shortfall, *(last := answer))


def _split(answers: Sequence[_Answer], stops_hold_to: float) -> Iterator[_Answer]:
    """Split the answers at `stops_hold_to`, and mark those past it as needing more calls.

    Past that margin an arm that a race stopped may come back, so nothing is established yet.
    """
    ends = [*(one.margin for one in answers[1:]), math.inf]
    for one, end in zip(answers, ends, strict=False):
        if one.margin < stops_hold_to or not one.is_good_enough:
            yield one
        if one.is_good_enough and stops_hold_to < end:
            yield replace(one, margin=max(one.margin, stops_hold_to), needs_more_calls=True)


def _ranges(notation: Notation, bounds: Sequence[float]) -> Iterator[str]:
    """Yield each step's range of margins in words, with enough digits to tell the bounds apart."""
    finite = [bound for bound in bounds if math.isfinite(bound)]
    for more_digits in range(_MOST_FURTHER_DIGITS):
        said = {bound: notation.bound(bound, more_digits) for bound in finite}
        if len(set(said.values())) == len(said):
            break
    for start, end in pairwise(bounds):
        if math.isinf(end):
            yield f"{said[start]} or more" if start else "Any margin"
        else:
            since = f"{said[start].removesuffix(' points')} to" if start else "Under"
            yield f"{since} {said[end]}"


def _cost(arm: ArmStanding) -> float | None:
    figure = arm.figures.get("cost_usd")
    return figure.estimate if figure and not figure.n_missing else None


def _figures(record: GoalRecord, arm: ArmStanding, n_calls: int) -> Iterator[str]:
    yield f"scores {record.measures[record.primary].show(arm.figures[record.primary].estimate)}"
    cost, calls = _cost(arm), "a call" if n_calls == 1 else f"for {n_calls:,} calls"
    yield "cost unknown" if cost is None else f"{dollars(cost * n_calls)} {calls}"
    for name in record.decide.tie_break:
        measure, figure = record.measures[name], arm.figures.get(name)
        if name not in (record.primary, "cost_usd") and figure and figure.estimate is not None:
            yield f"{measure.name} {measure.show_figure(figure)}"


def _notes(
    record: GoalRecord,
    verdict: Verdict,
    arms: Mapping[str, ArmStanding],
    steps: Sequence[MarginStep],
    n_beyond: int,
) -> Iterator[str]:
    if not steps:
        yield "No margin would establish an arm, since it is not the margin that is in the way."
        return
    if any(step.needs_more_calls for step in steps):
        race = evh_command("run", "--goal", record.goal, "--race")
        yield (
            f"A race stopped {count(len(verdict.beaten), 'arm')} at today's margin. Where a step "
            f"needs more calls, one of them may come back in, and win. After such a change of "
            f"margin, {race} settles it."
        )
    tie_break = [record.measures[name].name for name in record.decide.tie_break]
    known = (
        arms[arm].figures.get(name) for arm in verdict.order for name in record.decide.tie_break
    )
    if tie_break and not any(one and one.estimate is not None for one in known):
        yield f"No arm reports its {listed(tie_break, 'or')}, so a wider margin saves nothing."
    if n_beyond:
        yield (
            f"{count(n_beyond, 'more arm')} would win the tie-break, at a still wider margin. "
            "Widen the goal's `margin` to see the further steps."
        )
