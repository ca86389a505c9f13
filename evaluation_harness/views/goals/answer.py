"""Put a goal's recommendation into words: what to ship, the gain, the risk and the next step."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from evaluation_harness.decisions.gate import Action
from evaluation_harness.decisions.recommendation import Obstacle
from evaluation_harness.decisions.verdict import RuledOut, Verdict
from evaluation_harness.store.policies import MIN_CLUSTERS
from evaluation_harness.text.figures import percent
from evaluation_harness.text.phrasing import count, evh_command, listed, some_of
from evaluation_harness.views.goals import wording
from evaluation_harness.views.goals.gain_wording import Gain
from evaluation_harness.views.goals.goal import ArmStanding, Caution, CautionKind
from evaluation_harness.views.goals.shapes import GoalRecord, MeasureView, PolicyRecord

_LACK_OF_EVIDENCE: tuple[CautionKind, ...] = ("absent_arm", "unchecked_limit", "unscored_items")
_CURES: dict[Obstacle, str] = {
    "no_paired_method": "To tell the arms apart, make a mean the goal's primary measure.",
    "no_range": "To tell the arms apart, give the primary measure a `range`.",
    "approximate_method_not_permitted": (
        "To tell the arms apart, set `allow_approximate_methods: true` in the goal."
    ),
    "insufficient_clusters": f"To tell the arms apart, test them on {MIN_CLUSTERS} groups or more.",
}


@dataclass(frozen=True)
class AnswerWording:
    """Composes the headline, gain, risk and next step of a recommendation from a verdict."""

    record: GoalRecord
    verdict: Verdict
    arms: Mapping[str, ArmStanding]
    out: Mapping[str, RuledOut]
    cautions: Sequence[Caution]
    policies: Sequence[PolicyRecord]

    @property
    def blocked_by(self) -> list[str]:
        return self._policies_that("BLOCK", self.verdict.arm)

    @property
    def headline(self) -> str:
        arm, baseline = self.verdict.arm, self.record.baseline
        if self.blocked_by and self._is_in_use:
            return f"{arm} is still the choice, but a policy blocks it"
        if self.blocked_by:
            return f"{arm} would be the choice, but cannot ship yet"
        if self.verdict.obstacle and self._cautioned(*_LACK_OF_EVIDENCE):
            return f"{arm} leads, on incomplete evidence"
        if self._scores_the_worst:
            return f"{arm} would be the choice, but has the worst possible score"
        if any(one.stop and one.stop.rests_on_failures for one in self.out.values()):
            return f"{arm} would be the choice, but a rival was stopped for failing"
        if self.verdict.dissents:
            return f"{arm} would be the choice, but people's grades disagree"
        if self.verdict.obstacle is None:
            return f"{'Keep' if self._is_in_use else 'Use'} {arm}"
        if self._may_be_no_gain:
            return f"{arm} leads, but is not yet shown to beat {baseline}"
        return f"{arm} is the best so far"

    @property
    def gain(self) -> str:
        return Gain(self.record, self.verdict, self.arms).in_words

    @property
    def claim(self) -> str:
        """A sentence on how far the arm can be behind the best, or on why that is not known."""
        verdict = self.verdict
        if verdict.shortfall is None:
            return self._why_no_claim()
        arms = f"the {count(verdict.n_compared, 'arm')}"
        if any(one.cause == "limit" for one in self.out.values()):
            # A stopped arm is not held to the limits, so it may be beyond them.
            arms += " that no limit has ruled out" if verdict.beaten else " within the limits"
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
        record = self.record
        if self.blocked_by:
            return " ".join(self._way_past_the_block())
        if self.verdict.obstacle and (lacking := self._named_by(*_LACK_OF_EVIDENCE)):
            names = some_of(lacking)
            return f"Do not decide yet. Get the missing results for {names}, as the warning says."
        if self.verdict.obstacle == "measure_may_not_decide":
            why = wording.why_not_deciding(record, record.primary)
            return f"Do not decide yet. {self._measure.name} may not decide: {why}."
        if self._scores_the_worst:
            return "Do not decide yet. Read some answers, and check the measure and the labels."
        return " ".join(self._way_forward())

    @property
    def _is_in_use(self) -> bool:
        return self.verdict.arm == self.record.baseline

    @property
    def _may_be_no_gain(self) -> bool:
        """Whether the baseline is still in the running, and too close for the leader to beat it."""
        verdict = self.verdict
        has_rival = self.record.baseline in verdict.order and not self._is_in_use
        return verdict.obstacle == "too_close" and has_rival and not verdict.beats_baseline

    @property
    def _scores_the_worst(self) -> bool:
        """Whether the arm has the worst possible score, as all would under a broken scorer."""
        measure, value = self._measure, self._chosen.figures[self.record.primary].estimate
        return measure.range is not None and value == measure.range[measure.better == "lower"]

    @property
    def _failing_rivals(self) -> list[str]:
        """The arms that are behind or out because their calls failed."""
        # A preference holds its baseline's failures against no arm.
        spared = self.record.baseline if self._measure.type == "preference" else None
        return [arm for arm in self._named_by("failures") if arm not in (self.verdict.arm, spared)]

    @property
    def _chosen(self) -> ArmStanding:
        return self.arms[self.verdict.arm]

    @property
    def _measure(self) -> MeasureView:
        return self.record.measures[self.record.primary]

    def _cautioned(self, *kinds: CautionKind) -> list[Caution]:
        return [one for one in self.cautions if one.kind in kinds]

    def _named_by(self, *kinds: CautionKind) -> list[str]:
        return list(dict.fromkeys(arm for one in self._cautioned(*kinds) for arm in one.arms))

    def _policies_that(self, action: Action, arm: str) -> list[str]:
        gates = (gate for one in self.policies for gate in one.gates if gate.arm == arm)
        return [gate.policy for gate in gates if gate.action == action]

    def _why_no_claim(self) -> str:
        verdict = self.verdict
        if absent := self._named_by("absent_arm"):
            others = [arm for arm in absent if arm != verdict.arm]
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
        if verdict.shortfall and record.decide.margin and verdict.obstacle in (None, "too_close"):
            margin = self._measure.notation.exact(record.decide.margin, is_gap=True)
            where = "more than" if verdict.obstacle else "within"
            yield f"That is {where} the goal's margin of {margin}."
        if rivals := [one.rival for one in verdict.dissents]:
            yield f"But people's grades put {some_of(rivals)} ahead of it."
        if rivals := self._failing_rivals:
            yield f"But {some_of(rivals)} had failed calls, and could be better without them."
        yield from self._against_the_baseline()
        # A cost or a latency has no ceiling, so no number of items could confirm its limit.
        doubts = {"unchecked": "cannot be checked", "unconfirmed": "may not hold on new items"}
        for name, state in chosen.limits.items():
            measure = record.measures[name]
            if state == "unchecked" or (state == "unconfirmed" and measure.type != "usage"):
                yield f"Its limit on {measure.name} {doubts[state]}."
        if n := record.n_other_versions:
            others = count(n, "other arm or version was", "other arms or versions were")
            yield f"Since {others} tried on the same items, it may score worse on new ones."

    def _against_the_baseline(self) -> Iterator[str]:
        versus, baseline = self._chosen.against_baseline, self.record.baseline
        if not versus or self.verdict.beats_baseline or self.verdict.shortfall is None:
            return
        low, high = versus.interval or (None, None)
        is_above, is_below = low is not None and low > 0, high is not None and high < 0
        is_higher = self._measure.better == "higher"
        if is_below if is_higher else is_above:
            yield f"It scores clearly worse than {baseline}."
        elif is_above or is_below:
            yield f"Its lead over {baseline} could be luck, since it was picked among several."
        else:
            yield f"It is not shown to be better than {baseline}."

    def _way_past_the_block(self) -> Iterator[str]:
        arm, policies = self.verdict.arm, _policies(self.blocked_by)
        if self._is_in_use:
            yield f"What you use today does not pass {policies}."
        else:
            yield f"Hold the release until it passes {policies}."
        yield f"{evh_command('gate', self.blocked_by[0], '--arm', arm)} says what it lacks."
        for other in self.verdict.order:
            if len(self._policies_that("ALLOW", other)) == len(self.policies):
                figure = self._measure.say(self.arms[other].figures[self.record.primary].estimate)
                yield f"The best arm that may ship is {other}, which scores {figure}."
                return

    def _reservations(self) -> Iterator[str]:
        """Yield the things to do before acting on the answer."""
        if self.verdict.dissents:
            yield "find out why people's grades prefer another arm"
        if self._cautioned("warned", "not_gated"):
            yield "look into the warning from its release policy"
        if unscored := self._named_by("unscored_items"):
            yield f"get the missing scores of {some_of(unscored)}"
        has_failures = self._chosen.figures[self.record.primary].n_unanswered
        if failing := [*[self.verdict.arm] * bool(has_failures), *self._failing_rivals]:
            yield f"look into the failures of {some_of(failing)}"

    def _way_forward(self) -> Iterator[str]:
        record, verdict = self.record, self.verdict
        if reservations := list(self._reservations()):
            yield f"Before you act on this, {listed(reservations)}."
        else:
            if (passed := self._policies_that("ALLOW", verdict.arm)) and not self._is_in_use:
                yield f"It passes {_policies(passed)}."
            yield self._action()
        if verdict.obstacle == "too_close":
            yield from wording.what_would_settle(record, verdict)
        elif verdict.obstacle in _CURES:
            yield _CURES[verdict.obstacle]

    def _action(self) -> str:
        obstacle, baseline = self.verdict.obstacle, self.record.baseline or ""
        keeps = not self.verdict.beats_baseline and self.verdict.tie_break_prefers.get(baseline)
        if obstacle is None and keeps:
            return (
                "Ship it if an unproven gain is worth it: "
                f"on {self.record.measures[keeps].name} alone, you would keep {baseline}."
            )
        if obstacle is None:
            return "Change nothing." if self._is_in_use else "Ship it."
        if obstacle == "lone_arm":
            return "Judge it by its score, or add an arm to compare it with."
        if obstacle != "too_close":
            return "Treat the ranking as a hint."
        if self._may_be_no_gain:
            return f"Keep {baseline} for now, unless you have another reason to change."
        return "Keep it for now." if self._is_in_use else "Ship it if you can accept that risk."


def _policies(names: Sequence[str]) -> str:
    return f"the {'policies' if names[1:] else 'policy'} {listed(f'“{name}”' for name in names)}"
