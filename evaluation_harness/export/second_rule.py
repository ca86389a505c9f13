"""Reproduce version 2 of the goal rule, so that `verify` can check the sites that it made.

That version decided as today's does, but wrote shares as decimals and worded its sentences
differently.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any

from evaluation_harness.decisions.metrics import Comparison, Metric
from evaluation_harness.text.figures import percent
from evaluation_harness.text.notation import Notation
from evaluation_harness.text.phrasing import count
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.goals.shapes import MeasureView

# The keys that hold worded advice, which is taken as the site states it. The figures and verdicts
# beside it are all recomputed.
_ADVICE = (
    *("advice", "reasons", "ruled_out", "caveat", "text"),
    *("explanation", "observed", "requirement", "not_gated"),
)


class _InDecimals(MeasureView):
    @cached_property
    def notation(self) -> Notation:
        todays = super().notation
        return Notation(decimals=3) if todays.factor > 1 else todays


def in_decimals(view: GoalView) -> GoalView:
    """Return the view with shares written as decimals, so that 89.1% is 0.891."""
    measures: dict[str, MeasureView] = {
        name: _InDecimals(**{key: getattr(one, key) for key in one.__dataclass_fields__})
        for name, one in view.measures.items()
    }
    return replace(view, measures=measures)


def second_view(todays: GoalView, stated: Any) -> GoalView:
    """Return the goal's view in the wording of version 2.

    `stated` is the site's JSON of the goal, whose cautions the pages repeat.
    """
    view, texts = in_decimals(todays), (one["text"] for one in stated["cautions"])
    cautions = [replace(one, text=next(texts, "")) for one in view.cautions]
    if not (found := view.recommendation):
        return replace(view, cautions=cautions)
    arm = next(one for one in view.arms if one.arm == found.arm)
    figure, measure = arm.figures[view.primary], view.measures[view.primary]
    gaps = ""
    if figure.n_unanswered:
        verb = "failed on" if set(figure.unanswered) == {"error"} else "did not answer"
        worst = "wrong" if measure.pass_fail and measure.better == "higher" else "the worst value"
        items = f"{figure.n_unanswered:,} of {count(figure.n_eligible, 'item')}"
        gaps += f" It {verb} {items}, and each failure counts as {worst}."
    if figure.n_missing:
        gaps += f" That leaves out {count(figure.n_missing, 'item')} that could not be scored."
    versus = arm.against_baseline
    versus = versus if versus and versus.estimate is not None else None
    said = summary(view, arm.arm, figure, versus, gaps)
    return replace(view, cautions=cautions, recommendation=replace(found, summary=said))


def summary(
    view: GoalView, arm: str, metric: Metric, versus: Comparison | None, gaps: str = ""
) -> str:
    """Return the recommendation's sentence as versions 1 and 2 worded it."""
    measure = view.measures[view.primary]
    said = f"{arm} scores {measure.show(metric.estimate)} on {view.primary}"
    if metric.interval:
        level = percent(view.decide.confidence_level)
        said += f", with a {level} interval of {measure.show_interval(metric)}"
    said += ("; lower is better." if measure.better == "lower" else ".") + gaps
    if not versus:
        return f"{said} It is the baseline." if arm == view.baseline else said
    said += f" Against the baseline {view.baseline}, that is {measure.show_metric(versus)}"
    if versus.wins + versus.losses + versus.ties:
        said += f": better on {count(versus.wins, 'item')}, worse on {versus.losses:,}"
    return f"{said}."


def with_stated_words(ours: Any, stated: Any) -> Any:
    """Return today's JSON of a view, with the site's own advice wherever both have some."""
    if isinstance(ours, list) and isinstance(stated, list) and len(ours) == len(stated):
        return [with_stated_words(*pair) for pair in zip(ours, stated, strict=True)]
    if not (isinstance(ours, dict) and isinstance(stated, dict)):
        return ours
    return {
        key: stated[key]
        if key in _ADVICE and value and stated.get(key)
        else with_stated_words(value, stated.get(key))
        for key, value in ours.items()
    }
