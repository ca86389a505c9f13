"""Put an answer's scores and usage into words, for both the terminal and the site."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from math import isfinite, nan

from evaluation_harness.decisions.board import Gap
from evaluation_harness.text import figures
from evaluation_harness.text.phrasing import count
from evaluation_harness.views.goals.shapes import MeasureView

GAP_WORDS: dict[Gap, str] = {
    "unknown": "unknown",
    "too_few_replicates": "too few replicates",
    "skipped": "skipped by the labeller",
    "not_graded": "not graded yet",
    "scorer_error": "scorer failed",
    "unreadable_reply": "unreadable verdict",
    "not_a_number": "not a number",
    "out_of_range": "out of range",
    "absent": "no answer",
    "timed_out": "timed out",
    # Beside `✗ fail`, a bare "failed" would read as a score.
    "error": "call failed",
    "not_applicable": "excluded",
    "no_reference": "no label",
    "not_drawn": "not drawn for grading",
    "not_reached": "not reached",
}


def passes(measure: MeasureView, score: float) -> bool:
    """Whether a score passes a pass-or-fail measure. Where lower is better, 0 passes."""
    return (score == 1) == (measure.better == "higher")


def score_words(measure: MeasureView, score: float | Gap) -> str:
    """Format a score, as `✓ pass` or `0.25 (lower is better)`, or say why there is none."""
    if isinstance(score, str):
        return GAP_WORDS[score]
    if measure.of or (measure.ranks_ids and measure.better == "higher"):
        return short_number(score)
    number = measure.show(score) if measure.unit else f"{score:,.10g}"
    is_lower = measure.better == "lower" and not measure.unit
    if measure.pass_fail:
        verdict = "✓ pass" if passes(measure, score) else "✗ fail"
        return f"{verdict} ({number}; lower is better)" if is_lower else verdict
    if measure.type == "roc_auc":
        return f"rank {number}"
    return f"{number} (lower is better)" if is_lower else number


def tally_words(measure: MeasureView, scores: Sequence[float | Gap], figure: float = nan) -> str:
    """Summarise an item's replicates, as `1 of 3 passed` or `mean 0.5`, with any unscored ones.

    `figure` is the value that the goal ranks by, in which a failed call counts as the worst score.
    """
    values = [score for score in scores if not isinstance(score, str)]
    gaps = Counter(score for score in scores if isinstance(score, str))
    parts = [f"{GAP_WORDS[gap]} in {n} of {len(scores)}" for gap, n in gaps.items()]
    if values and measure.pass_fail:
        parts.insert(0, f"{sum(passes(measure, one) for one in values)} of {len(scores)} passed")
    elif values:
        mean = short_number(sum(values) / len(values))
        if gaps and isfinite(figure) and short_number(figure) != mean:
            parts[-1] += f"; counts as {short_number(figure)}"
        parts.insert(0, f"mean {mean}")
    return ", ".join(parts)


def short_number(value: float) -> str:
    """Format a number for a table's cell, in the same way as `static/explorer/scores.js`."""
    return (f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}").replace("-", "−", value < 0)


def usage_words(usage: Mapping[str, float]) -> list[str]:
    words: dict[str, Callable[[float], str]] = {
        "cost_usd": figures.dollars,
        "latency_ms": lambda ms: f"{figures.number(ms)} ms",
        "tokens_in": lambda n: f"{count(int(n), 'token')} in",
        "tokens_out": lambda n: f"{count(int(n), 'token')} out",
        "turns": lambda n: count(int(n), "turn"),
        "tool_call_count": lambda n: count(int(n), "tool call"),
    }
    return [spell(usage[name]) for name, spell in words.items() if name in usage]
