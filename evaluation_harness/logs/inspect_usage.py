"""Work out the tokens, cost and time of one Inspect sample, leaving out those of its scorers.

A sample's own totals include its graders, often under the same model name, so its events are read
instead.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

_SCORING = ("scorer", "scorers")


def usage_of(sample: Any, model: str) -> dict[str, Any] | None:
    """Return the usage keys of an output row, each None if unknown.

    The whole result is None if a reply came from Inspect's cache.
    """
    calls = list(_calls(sample.get("events") or []))
    own = [call for call, is_grading in calls if not is_grading]
    grading = [call for call, is_grading in calls if is_grading]
    if any(call.get("cache") == "read" for call in own):
        return None
    totals = sample.get("model_usage") or {}
    whole_time = sample.get("working_time") or sample.get("total_time")
    if grading or (own and not totals):
        usages = [call["output"].get("usage") for call in own if not call.get("error")]
    elif own:
        usages = list(totals.values())
    elif _was_graded(sample, model):
        # With no events, a grader can be set apart only if it is another model.
        usages = [totals.get(model) if len(totals) > 1 else _of_only_turn(sample, "usage")]
        whole_time = _of_only_turn(sample, "time")
    else:
        usages = [totals.get(model) or _of_only_turn(sample, "usage")]
        whole_time = whole_time or _of_only_turn(sample, "time")
    seconds = _solving_time(sample, own, grading, whole_time)
    counted = [_counted(usage) if usage else {} for usage in usages]
    keys = ("cost_usd", "tokens_in", "tokens_cached", "tokens_out")
    sums = {key: _sum(one.get(key) for one in counted) for key in keys}
    return sums | {
        "tokens_cached": sums["tokens_cached"] or None,
        "latency_ms": round(seconds * 1000, 3) if seconds else None,
    }


def failed_in_scoring(sample: Any) -> bool:
    """Whether the sample's error came after the model had answered, from a scorer."""
    events = (sample.get("events") or []) if sample.get("error") else []
    first: Any = next((e for e in events if e.get("event") == "error" or _begins_scoring(e)), {})
    return bool(first.get("type") == "scorers")


def _calls(events: Sequence[Any], is_grading: bool = False) -> Iterator[tuple[Any, bool]]:
    """Yield each model call, and whether a scorer made it. Older logs have steps, not spans."""
    scoring_spans, in_step = set(), False
    for event in events:
        kind = event.get("event")
        inside = is_grading or in_step or event.get("span_id") in scoring_spans
        if kind == "span_begin":
            if _begins_scoring(event) or event.get("parent_id") in scoring_spans:
                scoring_spans.add(event["id"])
        elif kind == "step" and event.get("type") == "scorer":
            in_step = event["action"] == "begin"
        elif kind == "model":
            yield event, inside or event.get("origin") == "scorer" or event.get("role") == "grader"
        elif kind in ("tool", "subtask"):
            yield from _calls(event.get("events") or [], inside)


def _begins_scoring(event: Any) -> bool:
    return event.get("event") in ("span_begin", "step") and event.get("type") in _SCORING


def _was_graded(sample: Any, model: str) -> bool:
    scores = (sample.get("scores") or {}).values()
    is_noted = any("grading" in (score.get("metadata") or {}) for score in scores)
    return is_noted or bool((sample.get("model_usage") or {}).keys() - {model})


def _of_only_turn(sample: Any, key: str) -> Any:
    """Return a value from the sample's output, or None if the model took more than one turn.

    The output describes only the last call.
    """
    n_turns = sum(message.get("role") == "assistant" for message in sample.get("messages") or [])
    return (sample.get("output") or {}).get(key) if n_turns <= 1 else None


def _solving_time(sample: Any, own: list[Any], grading: list[Any], whole: Any) -> Any:
    """Return the seconds of working time that the sample took before its scoring.

    Inspect's working time leaves out waits for a connection.
    """
    times = [call.get("working_time") or call["output"].get("time") or 0 for call in own]
    events = sample.get("events") or []
    # A solver may call a scorer too, so the start of the final scoring is a span of its own.
    final = [event for event in events if _begins_scoring(event) and event["type"] == "scorers"]
    scoring: Any = next(iter(final or filter(_begins_scoring, events)), {})
    until = scoring.get("working_start")
    if until and until <= (sample.get("total_time") or 0) + 1:
        during = (call for call in grading if (call.get("working_start") or until) < until)
        return max(until - sum(call.get("working_time") or 0 for call in during), *times, 0)
    return sum(times) if grading or not whole else whole


def _counted(usage: Any) -> dict[str, Any]:
    """Convert Inspect's usage to evh's keys, with cached input and reasoning tokens included.

    Providers differ on whether the input and output counts already include those. The total tells
    which, because it always includes both.
    """
    tokens_in, tokens_out = usage.get("input_tokens"), usage.get("output_tokens")
    read = usage.get("input_tokens_cache_read") or 0
    if tokens_in is not None and tokens_out is not None:
        cached = read + (usage.get("input_tokens_cache_write") or 0)
        reasoning = usage.get("reasoning_tokens") or 0
        rest = usage["total_tokens"] - tokens_in - tokens_out if "total_tokens" in usage else cached
        if cached > tokens_in or rest in (cached, cached + reasoning) or rest > reasoning:
            tokens_in, rest = tokens_in + cached, rest - cached
        if rest == reasoning:
            tokens_out += reasoning
    return {
        "cost_usd": usage.get("total_cost"),
        "tokens_in": tokens_in,
        "tokens_cached": read,
        "tokens_out": tokens_out,
    }


def _sum(parts: Iterable[Any]) -> Any:
    """Return the sum of the parts, or None unless every part is known."""
    known = list(parts)
    return sum(known) if known and None not in known else None
