"""The sentences that explain the decision on one rule of a policy."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from evaluation_harness.decisions.reasons import Reason
from evaluation_harness.decisions.rules import Decision
from evaluation_harness.store.policies import Rule
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.views.goals.grade_wording import lack_of_grades, more_grades
from evaluation_harness.views.goals.shapes import MeasureView


def requirement(rule: Rule, measure: MeasureView) -> str:
    """Say what a rule requires, such as `better than the baseline`."""
    exact, margin = measure.notation.exact, measure.say_margin(rule.margin or 0)
    match rule.kind:
        case "threshold":
            ends = {"at least": rule.min, "at most": rule.max}
            said = (f"{words} {exact(end)}" for words, end in ends.items() if end is not None)
            return measure.notation.with_unit(listed(said))
        case "observed_count":
            return f"fails on at most {count(rule.max_failures or 0, 'item')}"
        case "superiority":
            return "better than the baseline"
        case "non_inferiority":
            return f"no more than {margin} worse than the baseline"
        case "equivalence":
            return f"within {margin} of the baseline"


def reasons(rule: Rule, decision: Decision) -> list[str]:
    """Return a sentence for each of a decision's reason codes."""
    sentences = {reason: str(reason.value) for reason in decision.reason_codes}
    if decision.is_indirect:
        sentences[Reason.unsupported_method] = (
            f"{indirect_comparison(rule.metric)} Name this rule's baseline as the goal's "
            "`baseline` and run the goal, or gate against the goal's baseline."
        )
    return list(sentences.values())


def indirect_comparison(measure: str) -> str:
    return (
        f"On {measure}, both are measured against the goal's baseline and not against each other, "
        "so equal scores do not show that they are equally good."
    )


def observed(rule: Rule, decision: Decision, measure: MeasureView) -> str:
    """Say what was measured for a rule, and on how many items."""
    metric, n_failed = decision.metric, decision.n_failed
    if decision.failures is not None:
        said, n_failed = count(decision.failures, "failure"), 0
    else:
        figure = replace(metric, estimate=decision.estimate)
        said = "a gain of " * rule.compares + measure.show_metric(figure)
    n_undrawn = metric.exclusions.get("not_drawn", 0)
    items = count(metric.n_eligible, "item") + f" drawn from {metric.n_total:,}" * bool(n_undrawn)
    if n_failed:
        said += f" on {items}, counting {n_failed:,} with no answer as worst"
    else:
        said += f" on {metric.n_observed:,} of {items}"
    n_passed_over = n_undrawn + metric.exclusions.get("not_reached", 0)
    n_excluded = metric.n_total - metric.n_eligible - n_passed_over
    said += f"; {n_excluded:,} more excluded" if n_excluded else ""
    if decision.sides and None not in decision.sides:
        ours, theirs = map(measure.show, decision.sides)
        said += f"; {ours} against the baseline's {theirs}"
    return said


def what_would_settle(
    goal: str, rule: Rule, decision: Decision, measure: MeasureView, finish: str | None
) -> Iterator[str]:
    """Yield sentences on what would settle an undecided rule.

    `finish` says how to finish a partial run, if there is one.
    """
    thresholds = [rule.min, rule.max, rule.margin, rule.margin and -rule.margin]
    rounded = {measure.show(value) for value in thresholds if value is not None}
    for bound in decision.metric.interval or ():
        if bound is not None and bound not in thresholds and measure.show(bound) in rounded:
            exact = measure.notation.exact(float(f"{bound:.6g}"), is_gap=rule.compares)
            yield f"Before rounding, the bound is {exact}."
    if decision.heading_for and decision.more_items is None:
        yield "It is missing scores that keep it undecided, not too few items."
        if decision.heading_for == "FAIL":
            yield "By themselves, the other items would fail."
    n_missing = max(decision.metric.n_missing, decision.n_failed)
    if finish:
        yield f"A run is unfinished. {finish}"
    elif measure.grading and (cure := lack_of_grades(goal, measure, [decision.metric.missing])):
        yield cure
    elif n_missing or (decision.heading_for and decision.more_items is None):
        gaps = count(n_missing, "item") if n_missing else "some replicates"
        yield f"Fix what left {gaps} without a score, and run again."
    if decision.more_items == "none":
        yield "At these scores, no number of further items would settle it."
    elif decision.more_items:
        more = count(decision.more_items, "more item")
        outcome = "a pass" if decision.heading_for == "PASS" else "a fail"
        if measure.grading:
            yield more_grades(
                goal, measure.grading, decision.more_items, f"settling it, as {outcome}"
            )
        else:
            yield f"About {more} like these would give an even chance of settling it, as {outcome}."
