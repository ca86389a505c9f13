"""Reduce a trace to the user's input and an outcome, which has the same keys for every source."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evaluation_harness.importers.conversation import conversation_of
from evaluation_harness.importers.exchanges import (
    Doubt,
    Ends,
    ReadingQuery,
    Thread,
    ends_of,
    threads_of,
)
from evaluation_harness.importers.span_messages import (
    NO_ARGUMENTS,
    is_cut_json,
    last_answer,
    messages_in,
    read_exchange,
)
from evaluation_harness.importers.spans import Span, SpanTree
from evaluation_harness.importers.tool_runs import tool_runs
from evaluation_harness.store.transcripts import (
    INSTRUCTING_ROLES,
    Transcript,
    TranscriptError,
    text_of,
    to_transcript,
)

FAILED = "it failed, with no message"
_NO_INPUTS: tuple[Any, ...] = (None, "", {}, NO_ARGUMENTS)
_ANSWER_KEYS = ("final_answer", "answer", "output")
"""Where an agent's state keeps its answer, beside the messages that led to it."""


@dataclass(frozen=True)
class TraceReading:
    """What was read from one trace, with flags for what it lacks or leaves in doubt."""

    question: Any
    """The user's input, or None if that was not recorded."""
    history: Transcript
    """The conversation before the question, without the system's instructions."""
    outcome: dict[str, Any]
    has_model_call: bool
    is_garbled: bool
    has_only_side_calls: bool
    doubt: Doubt | None


def read_trace(spans: Iterable[Span], asked: ReadingQuery) -> TraceReading:
    """Read a trace's question, output, transcript, tokens, latency, model and error."""
    tree = SpanTree(spans, asked.side_span)
    calls = [call for call in tree.calls() if not asked.is_side_call(call)]
    threads, tools = threads_of(calls), tool_runs(tree, calls)
    own_tools = [tool for tool in tools if not tool.is_inner]
    steps = own_tools or tree.roots[:1] or tree.spans[:1]
    ends = _ends(tree, threads, tools, asked) if calls else Ends(steps[0], steps[-1])
    way_in, way_out = _way_to(tree, ends.opening), _way_to(tree, ends.closing)
    question, history = _question(way_in, ends.opening.prompt if calls else [])
    output = _output(way_out, ends.closing.reply if calls else [])
    if output is None:
        way_out += [
            tool for tool in own_tools[-1:] if tool.start >= ends.closing.start and tool.error
        ]
    is_garbled = any(call.is_garbled for call in calls)
    try:
        if not any(call.has_messages for call in calls):
            threads = _agent_as_thread(tools, way_in, way_out)
        messages = []
        if threads and not is_garbled:
            later_turn = ends.opening if ends.is_later_turn else None
            messages = conversation_of(threads, tools, question, later_turn)
        transcript = to_transcript(messages) or None
    except TranscriptError:
        transcript, is_garbled = None, True
    latency_ns = (
        max((span.end for span in tree.spans if span.end), default=-1) - tree.spans[0].start
    )
    last_first = [ends.closing, *reversed(calls)] if calls else []
    outcome = {
        "output": output,
        "transcript": transcript,
        "tokens_in": tree.tokens(lambda span: span.tokens_in),
        "tokens_out": tree.tokens(lambda span: span.tokens_out),
        "latency_ms": round(latency_ns / 1e6, 3) if latency_ns >= 0 else None,
        "model": next((call.model for call in last_first if call.model), None),
        "error": _error(way_out),
    }
    has_only_side_calls = tree.has_model_call and not calls
    return TraceReading(
        question, history, outcome, tree.has_model_call, is_garbled, has_only_side_calls, ends.doubt
    )


def _way_to(tree: SpanTree, step: Span) -> list[Span]:
    return [span for span in tree.path_to(step) if not tree.is_aside(span)]


def _ends(
    tree: SpanTree, threads: Sequence[Thread], tools: Sequence[Span], asked: ReadingQuery
) -> Ends:
    ways = [_way_to(tree, call) for thread in threads for call in (thread[0], thread[-1])]
    shared = set.intersection(*({span.id for span in way} for way in ways))
    above_all = [span for span in ways[0] if span.id in shared]
    has_input = _question(above_all, [])[0] is not None
    has_output = _output(above_all, []) is not None
    return ends_of(threads, tools, asked, has_own_input=has_input, has_own_output=has_output)


def _question(way_in: Sequence[Span], sent: Transcript) -> tuple[Any, Transcript]:
    """Return the user's input and the conversation before it.

    The application's own input is preferred to the model's prompt, which may wrap it in a template.
    """
    prompts = []
    for span in way_in:
        if span.kind in ("agent", "other"):
            messages = span.prompt or messages_in(span.input)
            if messages and not _is_asked_beside(span.input, messages, sent):
                prompts.append(messages)
            elif not prompts and span.input not in _NO_INPUTS and not is_cut_json(span.input):
                return span.input, []
    for prompt in [*prompts, sent]:
        users = [at for at, message in enumerate(prompt) if message["role"] == "user"]
        if users and (content := prompt[users[-1]]["content"]):
            parts: Any = content if isinstance(content, list) else []
            is_text = all(part["type"] == "text" for part in parts)
            history = [one for one in prompt[: users[-1]] if one["role"] not in INSTRUCTING_ROLES]
            return text_of(prompt[users[-1]], "\n") if is_text else content, history
    return None, []


def _is_asked_beside(given: Any, messages: Transcript, sent: Transcript) -> bool:
    """Whether an input's messages are only the earlier turns, and another key has the question."""
    roles = [message["role"] for message in (*messages[-1:], *sent[-1:])]
    if not isinstance(given, dict) or roles != ["assistant", "user"]:
        return False
    texts = (value.strip() for value in given.values() if isinstance(value, str))
    return any(text and text in text_of(sent[-1], "\n") for text in texts)


def _output(way_out: Sequence[Span], reply: Transcript) -> Any:
    """Return the application's own output, or else the last model call's answer.

    An answer from earlier in the conversation is never used instead.
    """
    for span in way_out:
        if span.kind in ("agent", "other"):
            if messages := span.reply or messages_in(span.output):
                beside = map(span.output.get, _ANSWER_KEYS) if isinstance(span.output, dict) else ()
                return next((one for one in beside if _is_text(one)), last_answer(messages))
            if span.output is not None and not is_cut_json(span.output):
                return span.output
    return last_answer(reply)


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _agent_as_thread(
    tools: Sequence[Span], way_in: Sequence[Span], way_out: Sequence[Span]
) -> list[Thread]:
    """Make a thread from an agent's own input and output, for a trace whose calls have no messages.

    The input and output become the two ends of a conversation, and the tool runs go between them.
    """
    given = next((s.input for s in way_in if s.kind != "tool" and s.input is not None), None)
    gave = next((s.output for s in way_out if s.kind != "tool" and s.output is not None), None)
    if given is None or not (tools or messages_in(gave)):
        return []
    ends = read_exchange(given, gave)
    if ends["reply"][: len(ends["prompt"])] == ends["prompt"]:
        del ends["reply"][: len(ends["prompt"])]
    end = max(span.last_moment for span in [*way_out, *tools]) + 1
    return [[replace(way_in[0], end=end, **ends)]]


def _error(way_out: Sequence[Span]) -> str | None:
    """Return the error on the path to the answer, unless a step above it answered despite it."""
    errors = []
    for span in way_out:
        if span.error:
            errors.append(span.error)
        elif not errors and span.kind != "model" and (span.reply or span.output is not None):
            break
    return next((error for error in errors if error != FAILED), FAILED) if errors else None
