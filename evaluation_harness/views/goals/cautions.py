"""Compose the warnings shown with a goal's answer: policy blocks, absent evidence and failures.

Every surface that shows the answer must show them too.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from evaluation_harness.decisions.board import run_command
from evaluation_harness.decisions.limits import Hindrance
from evaluation_harness.decisions.order_effect import OrderEffect
from evaluation_harness.decisions.verdict import RuledOut, Verdict
from evaluation_harness.store.policies import State
from evaluation_harness.text.phrasing import count, evh_command, grouped, listed, some_of
from evaluation_harness.views.goals import race_wording, wording
from evaluation_harness.views.goals.goal import ArmStanding, Caution
from evaluation_harness.views.goals.grade_wording import (
    dissent_cautions,
    grading_cautions,
    how_to_grade,
    lack_of_grades,
)
from evaluation_harness.views.goals.shapes import UNCHANGED, GateView, GoalRecord, PolicyRecord

_MOST_NAMED = 12
_ROOM_FOR_NAMES = 240
_MANY_ORDER_EFFECTS = 0.25
_STATE_WORDS: dict[State, str] = {
    "FAIL": "fails",
    "INSUFFICIENT_EVIDENCE": "is undecided on",
    "MANUAL_REVIEW": "needs a person's review of",
}


def cautions_of(
    record: GoalRecord,
    policies: list[PolicyRecord],
    verdict: Verdict | None,
    out: Mapping[str, RuledOut],
    arms: Mapping[str, ArmStanding],
) -> list[Caution]:
    """Return a goal's cautions, most serious first. With no verdict, they say why there is none."""
    if verdict is None:
        failures = [*_total_failures(record, out), *_baselines_failures(record, arms)]
        return [*_absent_arms(out, arms), *failures, *grading_cautions(record)]
    return [
        *_policies(record, policies, verdict.arm),
        *dissent_cautions(record, verdict.arm, verdict.dissents),
        *_absent_arms(out, arms),
        *_partly_run(verdict),
        *_unchecked_limits(record, verdict),
        *_own_failures(record, verdict, arms[verdict.arm]),
        *_total_failures(record, out),
        *_baselines_failures(record, arms),
        *_baselines_forfeits(record, verdict),
        *_order_effects(record, arms),
        *_indirect_comparison(record, verdict),
        *_rivals_failures(record, verdict),
        *_stopped_by_failures(record, out),
        *_unscored_items(record, verdict, arms),
        *_retried_calls(record, verdict),
        *_cut_replies(verdict),
        *grading_cautions(record),
    ]


def _policies(record: GoalRecord, policies: list[PolicyRecord], arm: str) -> Iterator[Caution]:
    for one in policies:
        gate = next((gate for gate in one.gates if gate.arm == arm), None)
        if gate and gate.action == "BLOCK":
            text = f"The policy {one.policy} blocks {arm}, which {_objections(gate)}."
            yield Caution("blocked", [arm], text)
        elif gate and gate.action == "WARN":
            text = f"The policy {one.policy} warns of {arm}, which {_objections(gate)}."
            yield Caution("warned", [arm], text)
        elif (
            arm in one.not_gated
            and arm != record.baseline
            and not one.not_gated[arm].startswith(UNCHANGED)
        ):
            text = f"{arm} has not passed the policy {one.policy}. {one.not_gated[arm]}"
            yield Caution("not_gated", [arm], text)


def _objections(gate: GateView) -> str:
    rules = grouped((one.rule, one.status) for one in gate.decisions)
    said = [
        f"{words} the {'rules' if len(rules[state]) > 1 else 'rule'} {listed(rules[state])}"
        for state, words in _STATE_WORDS.items()
        if state in rules
    ]
    return ", and ".join([*said, *["is judged on a partial run"] * gate.partial])


def _absent_arms(out: Mapping[str, RuledOut], arms: Mapping[str, ArmStanding]) -> Iterator[Caution]:
    whys = ((arm, arms[arm].ruled_out or "") for arm, one in out.items() if one.is_absent)
    for why, own in grouped(whys).items():
        has = "has" if len(own) == 1 else "have"
        yield Caution("absent_arm", own, f"{_named(own)} {has} no current evidence. {why}")


def _partly_run(verdict: Verdict) -> Iterator[Caution]:
    if arms := verdict.partly_run:
        text = (
            f"The logs of {_named(arms)} lack some of the goal's items, which count as worst until "
            "they are run. Bring whole results with `evh import-run`, or import logs of different "
            "tasks to different datasets."
        )
        yield Caution("absent_arm", arms, text)


def _unchecked_limits(record: GoalRecord, verdict: Verdict) -> Iterator[Caution]:
    for measure in dict.fromkeys(measure for _, measure, _ in verdict.unchecked):
        hindrances = ((arm, why) for arm, limit, why in verdict.unchecked if limit == measure)
        for hindrance, own in grouped(hindrances).items():
            why = _why_unchecked(record, verdict, measure)[hindrance]
            names = _named(own)
            limit = f"The limit on {record.measures[measure].name}"
            text = f"{limit} cannot be checked for {names}, so it is not met: {why}"
            yield Caution("unchecked_limit", own, text)


def _why_unchecked(record: GoalRecord, verdict: Verdict, measure: str) -> dict[Hindrance, str]:
    run, baseline = run_command(record.goal, verdict.arms.values()), record.baseline
    inspect = evh_command("inspect", "--goal", record.goal, "--failed")
    is_usage = record.measures[measure].unit is not None
    reasons: dict[Hindrance, str] = {
        "measure_may_not_decide": f"{wording.why_not_deciding(record, measure)}.",
        "missing_values": (
            "some calls reported none, or timed out. Mend that, or remove the limit."
            if is_usage
            else f"too many items have no score. {inspect} shows why; mend that, and run {run}."
        ),
        "no_baseline": f"the baseline {baseline} has no current figure. Mend it, and run {run}.",
        "baseline_incomplete": (
            f"the baseline {baseline} lacks too many values. Mend it, and run {run}."
        ),
        "no_paired_method": (
            "it may be worse than the baseline's, and no test compares two arms on such a "
            "measure. Give the limit as a number."
        ),
    }
    if grading := record.measures[measure].grading:
        cure = how_to_grade(record.goal, grading)
        reasons["missing_values"] = f"too many outputs have no grade. {cure}"
        reasons["baseline_incomplete"] = f"the baseline {baseline} lacks too many grades. {cure}"
    return reasons


def _own_failures(record: GoalRecord, verdict: Verdict, chosen: ArmStanding) -> Iterator[Caution]:
    arm, figure = chosen.arm, chosen.figures[record.primary]
    if figure.n_unanswered and arm not in verdict.partly_run:
        items = f"{figure.n_unanswered:,} of {count(figure.n_eligible, 'item')}"
        cure = wording.cure_for_failures(record.goal, [arm], verdict.arms)
        yield Caution("failures", [arm], f"{arm} gave no answer for {items}. {cure}")


def _baselines_failures(record: GoalRecord, arms: Mapping[str, ArmStanding]) -> Iterator[Caution]:
    """Warn of the baseline's failed calls under a preference measure.

    They count against no arm there, so no figure shows them.
    """
    baseline = arms.get(record.baseline or "")
    if baseline and baseline.n_failed and record.measures[record.primary].type == "preference":
        text = (
            f"The baseline {baseline.arm} failed on {count(baseline.n_failed, 'call')}. "
            f"{record.primary} compares no arm with it there, and does not count that against it."
        )
        yield Caution("failures", [baseline.arm], text)


def _baselines_forfeits(record: GoalRecord, verdict: Verdict) -> Iterator[Caution]:
    arm = record.baseline or ""
    columns = verdict.arms[arm].columns if arm in verdict.arms else {}
    inspect = evh_command("inspect", "--goal", record.goal, "--arm", arm)
    for measure, column in sorted(columns.items()):
        if column.n_forfeited:
            text = (
                f"The baseline {arm} gave {count(column.n_forfeited, 'answer')} without the part "
                f"that {measure} extracts. Any arm that has it wins there unjudged. "
                f"{inspect} shows what is lacking."
            )
            yield Caution("failures", [arm], text)


def _order_effects(record: GoalRecord, standings: Mapping[str, ArmStanding]) -> Iterator[Caution]:
    for measure in record.measures:
        effects = {
            arm: effect
            for arm, one in standings.items()
            if (effect := one.order_effects.get(measure))
            and (effect.rate or 0) > _MANY_ORDER_EFFECTS
        }
        if arms := list(effects):
            text = (
                f"The judge of {measure} often follows the order of the answers: for "
                f"{_named(arms)}, {OrderEffect.total(effects.values()).in_words}. Those score as "
                "ties, which can hide a real difference. Use a better judge or rubric."
            )
            yield Caution("order_effects", arms, text)


def _indirect_comparison(record: GoalRecord, verdict: Verdict) -> Iterator[Caution]:
    """Warn that the judge compared the leading arms only with the baseline, not each other."""
    if verdict.obstacle is None and (rivals := verdict.met_indirectly):
        text = (
            f"The judge compared {verdict.arm} and {_named(rivals)} with the baseline "
            f"{record.baseline}, and not with each other. Arms that beat it equally often may "
            f"still differ widely. To test that, make {verdict.arm} the goal's `baseline`."
        )
        yield Caution("indirect_comparison", [verdict.arm, *rivals], text)


def _total_failures(record: GoalRecord, out: Mapping[str, RuledOut]) -> Iterator[Caution]:
    failed = {
        arm: one.board_arm
        for arm, one in out.items()
        if one.cause == "no_scores" and one.n_failed and not one.is_absent
    }
    if arms := list(failed):
        cure = wording.cure_for_failures(record.goal, arms, failed, out[arms[0]].beside)
        yield Caution("failures", arms, f"{_named(arms)} failed on every item. {cure}")


def _rivals_failures(record: GoalRecord, verdict: Verdict) -> Iterator[Caution]:
    if rivals := verdict.could_lead:
        said = f"{_named(rivals)} left items unanswered, and could otherwise lead."
        cure = wording.cure_for_failures(record.goal, rivals, verdict.arms)
        yield Caution("failures", rivals, f"{said} {cure}")


def _stopped_by_failures(record: GoalRecord, out: Mapping[str, RuledOut]) -> Iterator[Caution]:
    arms, text = race_wording.stopped_by_failures(record, out)
    if arms:
        yield Caution("failures", arms, text)


def _unscored_items(
    record: GoalRecord, verdict: Verdict, standings: Mapping[str, ArmStanding]
) -> Iterator[Caution]:
    """Warn of unscored outputs: even one of the chosen arm's, or many of a rival's."""
    own = {arm: standings[arm].figures[record.primary] for arm in verdict.order}
    if arms := [a for a in own if own[a].lacks_many or (a == verdict.arm and own[a].n_missing)]:
        inspect = evh_command("inspect", "--goal", record.goal, "--failed")
        run = run_command(record.goal, verdict.arms.values())
        n = sum(own[arm].n_missing for arm in arms)
        lack, cure = (
            f"could not score {count(n, 'answer' if arms[1:] else 'item')}",
            f"{inspect} shows why; mend that, and run {run}.",
        )
        if (measure := record.measures[record.primary]).grading:
            lack = f"has no grade for {count(n, 'output')}"
            cure = lack_of_grades(record.goal, measure, [own[arm].missing for arm in arms])
        text = (
            f"{measure.name} {lack} of {_named(arms)}, and a figure that leaves those out may "
            f"mislead. {cure}"
        )
        yield Caution("unscored_items", arms, text)


def _retried_calls(record: GoalRecord, verdict: Verdict) -> Iterator[Caution]:
    """Warn of calls that failed at first and were answered by a later run.

    Only a pass^k marks such calls, since only it measures being right at the first try.
    """
    counts = {}
    for arm in dict.fromkeys([verdict.arm, *verdict.order]):
        marked = (one.retried for one in verdict.arms[arm].columns.values())
        if (retried := next((one for one in marked if one is not None), None)) is not None:
            counts[arm] = int(retried.sum())
    if arms := list(counts):
        names = listed(name for name, measure in record.measures.items() if measure.of)
        text = (
            f"{count(sum(counts.values()), 'call')} of {_named(arms)} failed at first, and a later "
            f"run got an answer. The estimate of {names} uses those answers, and its interval also "
            f"allows for the failures. {evh_command('run', '--goal', record.goal, '--fresh')} "
            "measures again from the start."
        )
        yield Caution("retried", arms, text)


def _cut_replies(verdict: Verdict) -> Iterator[Caution]:
    cut = {arm: one.n_cut_short for arm, one in verdict.arms.items() if one.n_cut_short}
    if arms := [arm for arm in dict.fromkeys([verdict.arm, *verdict.order]) if arm in cut]:
        total = sum(map(cut.__getitem__, arms))
        text = (
            f"{count(total, 'reply', 'replies')} of {_named(arms)} "
            f"{'was' if total == 1 else 'were'} cut short at the token limit, and scored as cut. "
            "A higher limit may change the answer."
        )
        yield Caution("cut_short", arms, text)


def _named(arms: list[str]) -> str:
    """List as many of the arms as leave the answer in sight. The table of arms has them all."""
    return some_of(arms, min(max(_ROOM_FOR_NAMES // max(map(len, arms)), 2), _MOST_NAMED))
