"""Build the charts of how an arm's scores and usage are distributed on one goal."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from evaluation_harness.text.notation import Notation
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.items.arm_distributions import ArmDistributions
from evaluation_harness.views.items.wording import passes
from evaluation_harness.views.privacy.text import Shown

from ..distribution_charts import Chart, number_chart

_USAGE = {
    "latency_ms": ("Latency", Notation("ms"), "Milliseconds"),
    "cost_usd": ("Cost", Notation("$"), "Dollars"),
    "tokens_in": ("Input tokens", Notation(unit="tokens"), "Tokens"),
    "tokens_out": ("Output tokens", Notation(unit="tokens"), "Tokens"),
    "turns": ("Turns", Notation(unit="turns"), "Turns"),
    "tool_call_count": ("Tool calls", Notation(unit="calls"), "Calls"),
}


def score_charts(goal: GoalView, found: ArmDistributions) -> Iterator[Chart]:
    for name in sorted(found.scores, key=lambda name: name != goal.primary):
        measure, spread = goal.measures[name], found.scores[name]
        title, unit = measure.name, measure.notation.unit or "Score"
        if measure.pass_fail:
            names = {one: "✓ pass" if passes(measure, one) else "✗ fail" for one in (0.0, 1.0)}
            yield number_chart(title, spread, "answer", measure.notation, "Result", names=names)
        else:
            chart = number_chart(title, spread, "answer", measure.notation, unit)
            yield replace(chart, summary=f"{chart.summary} {measure.better.title()} is better.")


def usage_charts(found: ArmDistributions) -> Iterator[Chart]:
    for name, spread in found.usage.items():
        title, notation, axis_title = _USAGE[name]
        yield number_chart(title, spread, "answer", notation, axis_title)
    if isinstance(found.output_length, Shown) and (lengths := found.output_length.value).n_known:
        notation = Notation(unit="characters")
        yield number_chart("Output length", lengths, "answer", notation, "Characters")
