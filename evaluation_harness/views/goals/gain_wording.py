"""Put into words how good the recommended arm is, and how much better than the alternative."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from evaluation_harness.decisions.verdict import Verdict
from evaluation_harness.text.figures import calls_to_price, dollars
from evaluation_harness.text.notation import PERCENT
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.views.goals.goal import ArmStanding
from evaluation_harness.views.goals.shapes import GoalRecord, MeasureView

_RIGHT_OR_WRONG = ("exact_match", "numeric")
_RIGHT_OR_WRONG_NAMES = ("correct", "right", "accuracy")


@dataclass(frozen=True)
class Gain:
    """Composes the sentences on the recommended arm's score, its lead and its cost."""

    record: GoalRecord
    verdict: Verdict
    arms: Mapping[str, ArmStanding]

    @property
    def in_words(self) -> str:
        return " ".join([self._score(), *self._baselines_limits(), *self._gaps(), *self._trade()])

    @property
    def _chosen(self) -> ArmStanding:
        return self.arms[self.verdict.arm]

    @property
    def _measure(self) -> MeasureView:
        return self.record.measures[self.record.primary]

    def _value(self, arm: str, measure: str) -> float | None:
        """Return an arm's figure, or None if it is only partly known and is not the primary one."""
        figure = self.arms[arm].figures.get(measure)
        is_known = figure and (measure == self.record.primary or not figure.n_missing)
        return figure.estimate if figure and is_known else None

    def _score(self) -> str:
        measure, chosen, baseline = self._measure, self._chosen, self.record.baseline
        value = chosen.figures[self.record.primary].estimate
        said = _scores(measure, value)
        if (versus := chosen.against_baseline) and versus.estimate is not None:
            role = "an earlier run" if "@" in str(baseline) else "which you use today"
            return f"{said}, {_compared(measure, value, versus.estimate)} {baseline}, {role}."
        others = [arm for arm in self.verdict.order if arm != chosen.arm]
        if others and chosen.rank == 1 and (gap := self._lead_over(others[0])) is not None:
            said += f", {_compared(measure, value, gap)} the next best, {others[0]}"
        if chosen.arm == baseline:
            return f"{said}. It is what you use today."
        return f"{said}." + f" There is no current figure for {baseline}." * bool(baseline)

    def _baselines_limits(self) -> Iterator[str]:
        """Say so if the baseline breaks a limit.

        Without this, an arm that scores less than the baseline would seem to be recommended for no
        reason.
        """
        if baseline := self.arms.get(self.record.baseline or ""):
            broken = (name for name, state in baseline.limits.items() if state == "broken")
            if names := listed(self.record.measures[name].name for name in broken):
                yield f"{baseline.arm} is ruled out, since it breaks the limit on {names}."

    def _lead_over(self, other: str) -> float | None:
        ours, theirs = (self._value(arm, self.record.primary) for arm in (self.verdict.arm, other))
        return None if ours is None or theirs is None else ours - theirs

    def _gaps(self) -> Iterator[str]:
        measure, figure = self._measure, self._chosen.figures[self.record.primary]
        if figure.n_unanswered:
            verb = "failed on" if set(figure.unanswered) == {"error"} else "did not answer"
            is_right_or_wrong = measure.pass_fail and measure.better == "higher"
            worst = "wrong" if is_right_or_wrong else "the worst value"
            items = f"{figure.n_unanswered:,} of {count(figure.n_eligible, 'item')}"
            yield f"It {verb} {items}, and each failure counts as {worst}."
        if figure.n_missing:
            yield f"That leaves out {count(figure.n_missing, 'item')} that could not be scored."

    def _trade(self) -> Iterator[str]:
        """Say what is gained by choosing the arm over the leader, or else what the arm costs."""
        verdict, record = self.verdict, self.record
        leader = verdict.order[0]
        if self._chosen.rank != 1 and (gap := self._lead_over(leader)) is not None:
            said = f"{leader} scores {self._measure.say_gap(gap)} better"
            if leader == record.baseline:
                said = f"{leader} scores better"
            figures = [self._value(arm, verdict.tie_breaker or "") for arm in (leader, verdict.arm)]
            if verdict.tie_breaker and None not in figures:
                measure = record.measures[verdict.tie_breaker]
                theirs, ours = map(measure.say, figures)
                said += f", but its {measure.name} is {theirs} against {ours}"
            yield f"{said}."
        elif record.primary != "cost_usd" and (cost := self._value(verdict.arm, "cost_usd")):
            baseline, n_calls = record.baseline or "", calls_to_price(cost)
            has_baseline = baseline in self.arms and baseline != verdict.arm
            today = self._value(baseline, "cost_usd") if has_baseline else None
            against = "" if today is None else f", against {dollars(today * n_calls)} today"
            calls = "A call costs" if n_calls == 1 else f"{n_calls:,} calls cost"
            yield f"{calls} {dollars(cost * n_calls)}{against}."


def _scores(measure: MeasureView, value: float | None) -> str:
    """State a score: `It gets 89.1% right`, `It scores 64.2% on f1`, `Its rating is 4.2 stars`."""
    is_rightness = measure.type in _RIGHT_OR_WRONG or measure.measure in _RIGHT_OR_WRONG_NAMES
    is_plain = not (measure.label or measure.unit_label) and measure.better == "higher"
    if is_rightness and is_plain and measure.pass_fail:
        return f"It gets {measure.show(value)} right"
    said = f"It scores {measure.say(value)}" + f" on {measure.name}" * (measure.name != "score")
    if measure.label and measure.notation.sign != PERCENT:
        said = f"Its {measure.label} is {measure.say(value)}"
    if measure.type == "preference":
        return f"{said} (50% is a draw)"
    return said + " (lower is better)" * (measure.better == "lower")


def _compared(measure: MeasureView, value: float | None, difference: float) -> str:
    """State a gap: `3.3 points more than`, or for an amount, `72% less than the 0.586 of`."""
    if not round(difference, 12):
        return "the same as"
    more = "more" if difference > 0 else "less"
    is_amount = measure.notation.sign != PERCENT and measure.range and measure.range[0] == 0
    other = value - difference if value and is_amount else 0
    if other > 0 and abs(difference) >= other / 100:
        return f"{abs(difference) / other:.0%} {more} than the {measure.show(other)} of"
    return f"{measure.say_gap(difference)} {more} than"
