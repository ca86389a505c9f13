"""List the tool runs in a trace, each once, at any depth and however it was recorded."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evaluation_harness.importers.span_messages import decoded
from evaluation_harness.importers.spans import Span, SpanTree, calls_of, in_time


def tool_runs(tree: SpanTree, calls: Sequence[Span]) -> list[Span]:
    """Return a span for each tool run, in time order.

    `calls` are the conversation's model calls. Runs inside another tool are marked `is_inner`.
    """
    spans = [span for span in tree.tools() if not _repeats_its_wrapper(tree, span)]
    inner_calls = tree.inner_calls()
    runs = [
        replace(span, is_inner=tree.is_inner(span))
        for span in _last_attempts(spans, [*calls, *inner_calls])
    ]
    unspanned = _without_spans(inner_calls, [run for run in runs if run.is_inner])
    return sorted([*runs, *unspanned], key=in_time)


def _repeats_its_wrapper(tree: SpanTree, span: Span) -> bool:
    """Whether a tool span records the same run as the tool span around it.

    A framework and its client may each open a span for one run.
    """
    outer = next((one for one in tree.ancestors(span)[::-1] if one.kind == "tool"), None)
    return outer is not None and (span.tool is None or _may_be_one_call(outer, span))


def _may_be_one_call(one: Span, other: Span) -> bool:
    ids = (one.tool_call_id, other.tool_call_id)
    return one.tool == other.tool and (None in ids or ids[0] == ids[1])


def _last_attempts(spans: Sequence[Span], calls: Sequence[Span]) -> list[Span]:
    """Drop each failed run that was retried, unless a model call may have asked for the retry."""
    kept: dict[str, Span] = {}
    failed: dict[object, Span] = {}
    for span in spans:
        key = (span.tool, span.tool_call_id, repr(decoded(span.input)))
        if (tried := failed.pop(key, None)) and tried.last_moment <= span.start:
            between = (call for call in calls if tried.last_moment <= call.start < span.start)
            if not any(_may_ask_for(span, call) for call in between):
                del kept[tried.id]
        kept[span.id] = span
        if span.error:
            failed[key] = span
    return list(kept.values())


def _may_ask_for(tool: Span, call: Span) -> bool:
    names = [one["function"]["name"] for message in call.reply for one in calls_of(message)]
    return not names or tool.tool in names


def _without_spans(calls: Sequence[Span], runs: list[Span]) -> Iterator[Span]:
    """Yield a made-up span for each tool call by a sub-agent's model that has no span in `runs`."""
    for at, call in enumerate(calls):
        for number, made in enumerate(one for reply in call.reply for one in calls_of(reply)):
            asked = Span(
                *(f"{call.id}-{number}", call.parent, call.name, "tool", call.last_moment, None),
                input=made["function"]["arguments"],
                tool=made["function"]["name"],
                tool_call_id=made.get("id"),
                is_inner=True,
            )
            fits = (run for run in runs if run.start >= call.start and _may_be_one_call(run, asked))
            if run := next(fits, None):
                runs.remove(run)
                continue
            results = (
                message["content"]
                for later in calls[at + 1 :]
                for message in reversed(later.prompt)
                if asked.tool_call_id and message.get("tool_call_id") == asked.tool_call_id
            )
            yield replace(asked, output=next(results, None))
