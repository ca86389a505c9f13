"""A goal's answer in plain words: what to ship, the gain, the risk and the next step."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from evaluation_harness.decisions.verdict import RuledOut, Verdict
from evaluation_harness.store.policies import MIN_CLUSTERS
from evaluation_harness.text.figures import calls_to_price, dollars, percent
from evaluation_harness.text.notation import PERCENT
from evaluation_harness.text.phrasing import count, evh_command, listed, some_of
from evaluation_harness.views.goals import wording
from evaluation_harness.views.goals.goal import ArmStanding, Caution, CautionKind
from evaluation_harness.views.goals.shapes import GateView, GoalRecord, MeasureView

_LACK_OF_EVIDENCE: tuple[CautionKind, ...] = ("absent_arm", "unchecked_limit", "unscored_items")
_RIGHT_OR_WRONG = ("exact_match", "numeric")
_RIGHT_OR_WRONG_NAMES = ("correct", "right", "accuracy")
_CURES = {
    "no_paired_method": "To tell the arms apart, make a mean the goal's primary measure.",
    "no_range": "To tell the arms apart, give the primary measure a `range`.",
    "approximate_method_not_permitted": (
        "To tell the arms apart, set `allow_approximate_methods: true` in the goal."
    ),
    "insufficient_clusters": f"To tell the arms apart, test them on {MIN_CLUSTERS} groups or more.",
}


@dataclass(frozen=True)
class Answer:
    record: GoalRecord
    verdict: Verdict
    arms: Mapping[str, ArmStanding]
    out: Mapping[str, RuledOut]
    cautions: Sequence[Caution]
    gates: Sequence[GateView]
    """What each policy says of the chosen arm."""

    @property
    def blocked_by(self) -> list[str]:
        return [gate.policy for gate in self.gates if gate.action == "BLOCK"]

    @property
    def headline(self) -> str:
        arm = self.verdict.arm
        if self.blocked_by:
            return f"{arm} would be the choice, but cannot ship yet"
        if self.verdict.obstacle and self._cautioned(*_LACK_OF_EVIDENCE):
            return f"{arm} leads, on incomplete evidence"
        if self.verdict.dissents:
            return f"{arm} would be the choice, but people's grades disagree"
        if self.verdict.obstacle is None:
            return f"{'Keep' if arm == self.record.baseline else 'Use'} {arm}"
        return f"{arm} is the best so far"

    @property
    def gain(self) -> str:
        """How good the arm is, and how much better than what the reader would otherwise use."""
        return " ".join([self._score(), *self._gaps(), *self._trade()])

    @property
    def claim(self) -> str:
        """The shortfall, or why there is none."""
        verdict = self.verdict
        if verdict.shortfall is None:
            return self._why_no_claim()
        arms = f"the {count(verdict.n_compared, 'arm')}"
        if any(one.cause == "limit" for one in self.out.values()):
            arms += " within the limits"
        about = "about " * self._chosen.figures[self.record.primary].approximate
        level = f"({about}{percent(self.record.decide.confidence_level)} confidence)"
        if not verdict.shortfall:
            return f"It is shown to be the best of {arms} {level}."
        gap = self._measure.say_bound(verdict.shortfall)
        return f"At worst it is {gap} behind the best of {arms} {level}."

    @property
    def risk(self) -> str:
        return " ".join([self.claim, *self._further_risks()])

    @property
    def next_step(self) -> str:
        record, arm = self.record, self.verdict.arm
        if self.blocked_by:
            gate = evh_command("gate", self.blocked_by[0], "--arm", arm)
            policies = _policies(self.blocked_by)
            return f"Hold the release until it passes {policies}. {gate} says what it lacks."
        if self.verdict.obstacle and (lacking := self._cautioned(*_LACK_OF_EVIDENCE)):
            names = some_of(list(dict.fromkeys(arm for one in lacking for arm in one.arms)))
            return f"Do not decide yet. Get the missing results for {names}, as the warning says."
        if self.verdict.obstacle == "measure_may_not_decide":
            why = wording.why_not_deciding(record, record.primary)
            return f"Do not decide yet. {self._measure.name} may not decide: {why}."
        if self.verdict.dissents:
            return "Before you ship it, find out why people's grades prefer another arm."
        if self._cautioned("warned", "not_gated"):
            return "Before you ship it, look into the warning from its release policy."
        return " ".join(self._way_forward())

    @property
    def _chosen(self) -> ArmStanding:
        return self.arms[self.verdict.arm]

    @property
    def _measure(self) -> MeasureView:
        return self.record.measures[self.record.primary]

    def _cautioned(self, *kinds: CautionKind) -> list[Caution]:
        return [one for one in self.cautions if one.kind in kinds]

    def _value(self, arm: str, measure: str) -> float | None:
        """An arm's figure, unless it is only partly known."""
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
        """What choosing it over the leader buys, or else what it costs."""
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

    def _why_no_claim(self) -> str:
        verdict = self.verdict
        if absent := self._cautioned("absent_arm"):
            arms = list(dict.fromkeys(arm for one in absent for arm in one.arms))
            others = [arm for arm in arms if arm != verdict.arm]
            if not others:
                return "Its own results are incomplete, so it cannot be held against the others."
            has = "have" if others[1:] else "has"
            return f"{some_of(others)} {has} no whole, current results, and could be better."
        if verdict.obstacle == "measure_may_not_decide":
            return f"The ranking rests on {self._measure.name}, which cannot be trusted to decide."
        if verdict.n_compared == 1 and not verdict.unchecked:
            why = "Every other arm is ruled out" if self.out else "It is the only arm"
            return f"{why}, so it has not been tested against a rival."
        return "Another arm could be better, and by how much is not known."

    def _further_risks(self) -> Iterator[str]:
        record, verdict, chosen = self.record, self.verdict, self._chosen
        if verdict.obstacle is None and verdict.shortfall:
            margin = self._measure.notation.exact(record.decide.margin, is_gap=True)
            yield f"That is within the goal's margin of {margin}."
        if rivals := [one.rival for one in verdict.dissents]:
            yield f"But people's grades put {some_of(rivals)} ahead of it."
        if chosen.against_baseline and not verdict.beats_baseline and verdict.shortfall is not None:
            yield f"It is not shown to be better than {record.baseline}."
        doubts = {"unchecked": "cannot be checked", "unconfirmed": "may not hold on new items"}
        for state, doubt in doubts.items():
            if names := [record.measures[n].name for n, s in chosen.limits.items() if s == state]:
                yield f"Its limit on {listed(names)} {doubt}."
        if n := record.n_other_versions:
            were = "was" if n == 1 else "were"
            yield (
                f"{count(n, 'other version')} {were} tried on the same items, "
                "and tuning on them flatters the score."
            )

    def _way_forward(self) -> Iterator[str]:
        record, verdict = self.record, self.verdict
        is_in_use = verdict.arm == record.baseline
        if (passed := [gate.policy for gate in self.gates]) and not is_in_use:
            yield f"It passes {_policies(passed)}."
        if verdict.obstacle is None:
            yield "Change nothing." if is_in_use else "Ship it."
        elif verdict.obstacle == "lone_arm":
            yield "Judge it by its score, or add an arm to compare it with."
        elif verdict.obstacle != "too_close":
            yield "Treat the ranking as a hint."
            yield _CURES.get(verdict.obstacle, "")
        else:
            if is_in_use:
                yield "Keep it for now."
            elif record.baseline in verdict.order and not verdict.beats_baseline:
                yield f"Keep {record.baseline} for now, unless you have another reason to change."
            else:
                yield "Ship it if you can accept that risk."
            yield from wording.what_would_settle(record, verdict)
        if self._chosen.figures[record.primary].n_unanswered:
            yield "Look into its failures first." if not is_in_use else "Look into its failures."


def _policies(names: Sequence[str]) -> str:
    return f"the {'policies' if names[1:] else 'policy'} {listed(f'“{name}”' for name in names)}"


def _scores(measure: MeasureView, value: float | None) -> str:
    """`It gets 89.1% right`, `It scores 64.2% on token_f1`, or `Its rating is 4.2 stars`."""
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
    """`3.3 points more than`, or for a cost or the like, `0.420 (72%) less than`."""
    if not round(difference, 12):
        return "the same as"
    gap = measure.notation.difference(abs(difference), signed=False)
    is_amount = measure.notation.sign != PERCENT and measure.range and measure.range[0] == 0
    if is_amount and value and (other := value - difference) > 0:
        gap += f" ({abs(difference) / other:.0%})" * (abs(difference) >= other / 100)
    return f"{gap} {'more' if difference > 0 else 'less'} than"
