"""The sentences that explain a goal's answer: its reasons, why arms are out, and what to do."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

from evaluation_harness.decisions.board import (
    CODE,
    FIRST_UNANSWERED,
    GAPS,
    OBSERVED,
    BoardArm,
    run_command,
)
from evaluation_harness.decisions.recommendation import Obstacle
from evaluation_harness.decisions.verdict import BrokenLimit, RuledOut, Verdict
from evaluation_harness.store.goals import Bounds
from evaluation_harness.store.policies import MIN_CLUSTERS
from evaluation_harness.text.figures import percent
from evaluation_harness.text.phrasing import count, evh_command, listed, some_of
from evaluation_harness.views.goals import grade_wording, race_wording
from evaluation_harness.views.goals.goal import ArmStanding
from evaluation_harness.views.goals.shapes import GoalRecord

_OBSTACLES: dict[Obstacle, str] = {
    "absent_arm": "It is the best on the evidence that there is.",
    "unchecked_limit": "It is the best so far. Nothing is established with a limit unchecked.",
    "lone_arm": "No other arm remains to compare it with.",
    "no_paired_method": "No audited test compares two arms on {primary}: it is not a mean.",
    "no_range": "{primary} declares no `range`, so no interval on it can decide.",
    "approximate_method_not_permitted": (
        "The items are grouped, so the intervals are approximate; "
        "`allow_approximate_methods: true` lets them decide."
    ),
    "insufficient_clusters": f"The items fall into fewer than {MIN_CLUSTERS} groups.",
}


def reasons(
    record: GoalRecord, verdict: Verdict, chosen: ArmStanding, out: Mapping[str, RuledOut]
) -> Iterator[str]:
    primary = record.measures[record.primary].name
    if verdict.obstacle is None:
        yield from _why_established(record, verdict, out)
    elif verdict.obstacle == "too_close":
        yield from _why_too_close(record, verdict)
    elif verdict.obstacle == "measure_may_not_decide":
        yield f"{primary} may not decide: {why_not_deciding(record, record.primary)}."
    else:
        yield _OBSTACLES[verdict.obstacle].format(primary=primary)
    grading = record.measures[record.primary].grading
    if (
        grading
        and verdict.obstacle == "insufficient_clusters"
        and grading.n_drawn < grading.n_items
    ):
        yield grade_wording.how_to_grade(record.goal, grading, n_more=grading.n_drawn)
    if verdict.arm == verdict.order[0] and (tied := verdict.preferred_over):
        yield f"It ties exactly with {some_of(tied)}, and {_why_preferred(record, verdict)}."
    if unconfirmed := [
        record.measures[name].name
        for name, state in chosen.limits.items()
        if state == "unconfirmed"
    ]:
        yield f"Its limit on {listed(unconfirmed)} is unconfirmed: no interval shows that it holds."
    if ahead := verdict.outscored_by:
        verb = "scores better, but breaks" if len(ahead) == 1 else "score better, but break"
        yield f"{some_of(ahead)} {verb} a limit."
    yield from race_wording.what_the_race_did(out)


def why_not_deciding(record: GoalRecord, measure: str) -> str:
    if record.measures[measure].retired:
        return "it is retired"
    if (grading := record.measures[measure].grading) and grading.fault:
        cure = grade_wording.how_to_grade(record.goal, grading).removesuffix(".")
        return f"{grade_wording.FAULTS[grading.fault]}. {cure}"
    validate = evh_command("judge-validate", "--goal", record.goal, "--measure", measure)
    return f"its judge is not validated, which {validate} does with a person's grades"


def why_out(record: GoalRecord, arm: str, out: RuledOut) -> str:
    """Say why an arm is ruled out and how to fix that. Arms with one cause get the same words."""
    board_arm, cure = out.board_arm, out.board_arm.cure(record.goal, out.beside)
    match out.cause:
        case "not_run" if board_arm.source == "earlier_run":
            return "There is no such earlier run yet."
        case "not_run":
            return f"Not run yet. {cure}"
        case "stale" if board_arm.is_old_by_choice:
            return "It names an old run, which is shown for comparison and is never recommended."
        case "stale":
            return f"The run is stale, since {board_arm.stale}. {cure}"
        case "partial" if board_arm.is_paused:
            return race_wording.why_paused(record, out)
        case "partial":
            return f"The run is partial, and only a finished one counts. {cure}"
        case "stopped_early":
            return f"The run stopped early, for a gate, and only a whole one counts. {cure}"
        case "beaten":
            return race_wording.why_beaten(record, out)
        case "stop_lapsed":
            return race_wording.why_lapsed(record, arm, out)
        case "stale_scores":
            # A preference also goes stale with its baseline, which rescoring does not run.
            compares = any(one.type == "preference" for one in record.measures.values())
            rescore = evh_command("rescore", "--goal", record.goal)
            command = run_command(record.goal, out.beside) if compares else rescore
            return f"The scores are stale, or were never made. Run {command}."
        case "no_scores":
            return _why_no_scores(record, arm, out)
        case "not_graded":
            grading = record.measures[record.primary].grading
            assert grading
            if not grading.n_drawn:
                return "People have graded nothing yet."
            cure = grade_wording.how_to_grade(record.goal, grading)
            return f"Some outputs in the sample are new, and have no grade. {cure}"
        case "wrote_reference":
            return "It wrote the reference, so its scores would only measure it against itself."
        case "limit":
            return " ".join(_why_broken(record, one) for one in out.broken)


def cure_for_failures(
    goal: str,
    arms: Sequence[str],
    board_arms: Mapping[str, BoardArm],
    beside: Iterable[BoardArm] = (),
) -> str:
    only = ["--arm", arms[0]] if len(arms) == 1 else []
    said = f"{evh_command('inspect', '--goal', goal, *only, '--failed')} lists the failures."
    if all(board_arms[arm].source == "import" for arm in arms):
        return f"{said} Fix the system, and import its results again."
    if all(board_arms[arm].is_recorded for arm in arms):
        return f"{said} They come from the capture, so another run gives the same."
    run = run_command(goal, [*board_arms.values(), *beside])
    return f"{said} Fix the arm, and run {run} again."


def advice(record: GoalRecord, out: Mapping[str, RuledOut]) -> str:
    """Say what to do when there is no recommendation."""
    setting, causes = record.settings[0], {one.cause for one in out.values()}
    if not causes:
        return "The goal has no arm. Write a file in data/arms/, or use `evh import-run`."
    if "not_graded" in causes and (grading := record.measures[record.primary].grading):
        cure = grade_wording.how_to_grade(record.goal, grading)
        return f"{record.primary} needs people's grades. {cure}"
    lacks_labels = any(CODE["no_reference"] in one.gaps for one in out.values())
    if setting.reference is None and "no_scores" in causes and lacks_labels:
        promote = ("reference-promote", "--dataset-id", setting.dataset, "--tier", "gold")
        return (
            f"{setting.dataset} has no gold reference, and only gold decides. Promote labels with "
            f"{evh_command(*promote)}, and then {evh_command('rescore', '--goal', record.goal)}."
        )
    if causes == {"no_scores"}:
        if k := record.measures[record.primary].k:
            return (
                f"No item has the {k} scored replicates that {record.primary} needs. "
                "Give the arms more `replicates`, or lower `k`."
            )
        return f"No item has a score. {evh_command('inspect', '--goal', record.goal)} shows why."
    if not (absent := [one.board_arm for one in out.values() if one.is_absent]):
        return "Every arm is ruled out. Add an arm, or reconsider the goal's limits."
    rescore = f"Run {evh_command('rescore', '--goal', record.goal)}."
    beside = next(iter(out.values())).beside
    cure = next((arm.cure(record.goal, beside) for arm in absent if arm.needs_a_run), rescore)
    if len(absent) == len(out):
        return f"No arm has current evidence. {cure}"
    return f"Every arm with current evidence is ruled out, and the others lack it. {cure}"


def _why_established(
    record: GoalRecord, verdict: Verdict, out: Mapping[str, RuledOut]
) -> Iterator[str]:
    measure, leader = record.measures[record.primary], verdict.order[0]
    others = count(verdict.n_compared - 1, "other arm")
    level = f"{percent(record.decide.confidence_level)} confidence"
    claim = f"within {_margin(record)} of the best" if record.decide.margin else "the best"
    which = "no limit has ruled out" if verdict.beaten else "meet the limits"
    among = f" among the arms that {which}" * any(o.cause == "limit" for o in out.values())
    yield f"Tested against {others}, it is shown at {level} to be {claim} on {measure.name}{among}."
    if leader in verdict.not_shown and leader not in verdict.tie_break_prefers:
        # Arms are tested pair by pair, so the best figure need not have the narrowest bound.
        yield f"{leader} has the better figure, but item by item it is not shown to be good enough."
    elif verdict.arm != leader and leader not in verdict.not_shown:
        why = _why_preferred(record, verdict)
        yield f"{leader} leads on {measure.name}, but {verdict.arm} is good enough and {why}."
    if preferred := list(verdict.tie_break_prefers):
        names, verb = some_of(preferred), "is" if len(preferred) == 1 else "are"
        yield f"{names} would win the tie-break, but {verb} not shown to be good enough."


def _margin(record: GoalRecord) -> str:
    return record.measures[record.primary].say_margin(record.decide.margin)


def _why_too_close(record: GoalRecord, verdict: Verdict) -> Iterator[str]:
    rival = verdict.not_shown[verdict.arm]
    claim = (
        f"within {_margin(record)} of {rival}" if record.decide.margin else f"as good as {rival}"
    )
    level, n_others = percent(record.decide.confidence_level), verdict.n_compared - 1
    if n_others == 1:
        yield f"It is not shown to be {claim} at {level} confidence."
    else:
        doubt = 2 * verdict.level_of_each_test
        stricter = percent(round(1 - doubt, max(4, -math.floor(math.log10(doubt)))))
        yield (
            f"It is not shown to be {claim}. Among many arms one can lead by luck, so each of its "
            f"{n_others:,} comparisons is tested at the stricter level of {stricter}, whose "
            "intervals are wider than those shown."
        )
    yield from what_would_settle(record, verdict)


def what_would_settle(record: GoalRecord, verdict: Verdict) -> Iterator[str]:
    """Yield sentences on what would settle an answer whose arms are too close to tell apart."""
    margin, grading = record.decide.margin, record.measures[record.primary].grading
    give_a_margin = "Giving the goal a margin says how much risk you accept, and can settle it."
    if grading and verdict.lacks_scores and verdict.more_items == "none":
        yield "It is the missing grades that stand in the way, and not too small a sample."
    elif verdict.more_items == "none":
        yield "At these scores, no number of further items would settle it."
        if not (margin or verdict.lacks_scores):
            yield "They would narrow the risk, though."
            yield give_a_margin
    elif verdict.more_items and grading:
        yield grade_wording.more_grades(record.goal, grading, verdict.more_items, "establishing it")
        if not margin and verdict.more_items > grading.n_items - grading.n_drawn:
            yield give_a_margin
    elif verdict.more_items:
        more = count(verdict.more_items, "more item")
        yield f"About {more} like these would give an even chance of establishing it."
    else:
        yield "It is more groups, and not more items in the same groups, that would settle it."


def _why_no_scores(record: GoalRecord, arm: str, out: RuledOut) -> str:
    primary, least_gap = record.primary, min(out.gaps)
    if least_gap == CODE["error"]:
        cure = cure_for_failures(record.goal, [arm], {arm: out.board_arm}, out.beside)
        return f"It failed on all {count(out.n_failed, 'call')} that count. {cure}"
    if least_gap > CODE["error"]:
        cure = " Mend that, or take the arm out of the goal." * out.is_absent
        return f"It has no score on {primary}, which applies to none of its items.{cure}"
    if least_gap == OBSERVED and (k := record.measures[primary].k):
        more = "Import more" if out.board_arm.source == "import" else "Raise its `replicates`"
        return f"No item has the {k} scored replicates that {primary} needs. {more}, or lower `k`."
    if least_gap < FIRST_UNANSWERED and (measure := record.measures[primary]).grading:
        cure = grade_wording.lack_of_grades(record.goal, measure, [[GAPS[g - 1] for g in out.gaps]])
        return f"None of its outputs has a grade that {primary} can use. {cure}"
    if least_gap < FIRST_UNANSWERED:
        inspect = evh_command("inspect", "--goal", record.goal, "--failed")
        run = run_command(record.goal, out.beside)
        return f"{primary} could score no output. {inspect} shows why; mend that, and run {run}."
    if record.measures[primary].reads_context:
        inspect = evh_command("inspect", "--goal", record.goal, "--failed")
        return (
            f"No answer has all that the placeholders in the rubric of {primary} name. {inspect} "
            "shows which is lacking: correct that placeholder, or have the arm return it."
        )
    return (
        f"The results hold nothing for {primary} to read. Bring it with `evh import-run`, "
        "or list only the other arms under the goal's `arms`."
    )


def _why_broken(record: GoalRecord, broken: BrokenLimit) -> str:
    limit, measure = record.decide.limits[broken.measure], record.measures[broken.measure]
    said = f"It breaks the limit on {measure.name}: {measure.show(broken.value)} is"
    if isinstance(limit, Bounds):
        is_over = limit.max is not None and broken.value > limit.max
        end = measure.notation.exact((limit.max if is_over else limit.min) or 0)
        said += f" {'above' if is_over else 'below'} {end}"
    else:
        said += f" significantly worse than the baseline's {measure.show(broken.baseline_value)}"
    return said + (", with its failures counted as worst." if broken.counts_failures else ".")


def _why_preferred(record: GoalRecord, verdict: Verdict) -> str:
    if verdict.tie_breaker:
        return f"wins the tie-break on {record.measures[verdict.tie_breaker].name}"
    return "is the baseline" if verdict.arm == record.baseline else "comes first by name"
