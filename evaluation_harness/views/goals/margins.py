"""What would change the answer: the arm that a goal would recommend at each margin."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from evaluation_harness.decisions.verdict import Verdict
from evaluation_harness.text.figures import calls_to_price, dollars
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.views.goals.goal import ArmStanding
from evaluation_harness.views.goals.margin_steps import Margins, MarginStep
from evaluation_harness.views.goals.race_wording import left_out_of_margins
from evaluation_harness.views.goals.shapes import GoalRecord


def margins_of(record: GoalRecord, verdict: Verdict, arms: Mapping[str, ArmStanding]) -> Margins:
    answers = list(_answers(verdict, arms))
    ends = [*(margin for margin, *_ in answers[1:]), None]
    own = record.decide.margin
    n_calls = calls_to_price(max((_cost(arms[arm]) or 0 for _, arm, _ in answers), default=0))
    steps = [
        MarginStep(
            margin,
            arm,
            "established" if is_established else "provisional",
            current=margin <= own and (end is None or own < end),
            cost_usd=_cost(arms[arm]),
            margins=_range(record, margin, end),
            figures=list(_figures(record, arms[arm], n_calls)),
        )
        for (margin, arm, is_established), end in zip(answers, ends, strict=False)
    ]
    return Margins(steps, verdict.n_beyond_steps, list(_notes(record, verdict, arms)))


def _answers(
    verdict: Verdict, arms: Mapping[str, ArmStanding]
) -> Iterator[tuple[float, str, bool]]:
    """As `choose` decides: an arm whose limit is unchecked leaves the leader, provisionally."""
    leader, last = verdict.order[0], None
    if not verdict.steps or "unchecked" in arms[leader].limits.values():
        return
    if verdict.steps[0].shortfall > 0:
        yield 0.0, *(last := (leader, False))
    for step in verdict.steps:
        is_unchecked = "unchecked" in arms[step.arm].limits.values()
        if (answer := (leader, False) if is_unchecked else (step.arm, True)) != last:
            yield step.shortfall, *(last := answer)


def _range(record: GoalRecord, start: float, end: float | None) -> str:
    bound = record.measures[record.primary].notation.bound
    if end is None:
        return f"{bound(start)} or more" if start else "Any margin"
    return (
        f"{bound(start).removesuffix(' points')} to {bound(end)}"
        if start
        else f"Under {bound(end)}"
    )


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


def _notes(record: GoalRecord, verdict: Verdict, arms: Mapping[str, ArmStanding]) -> Iterator[str]:
    if not any(_answers(verdict, arms)):
        yield "No margin would establish an arm, since it is not the margin that is in the way."
        return
    if verdict.beaten:
        yield left_out_of_margins(record, verdict.beaten)
    tie_break = [record.measures[name].name for name in record.decide.tie_break]
    known = (
        arms[arm].figures.get(name) for arm in verdict.order for name in record.decide.tie_break
    )
    if tie_break and not any(one and one.estimate is not None for one in known):
        yield f"No arm reports its {listed(tie_break, 'or')}, so a wider margin saves nothing."
    if n := verdict.n_beyond_steps:
        yield (
            f"{count(n, 'more arm')} would win the tie-break, and would need a wider margin still. "
            "Widen the goal's `margin` to see the further steps."
        )
