"""What a trace comes to: the user's input, and an outcome with the same keys from every source."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evaluation_harness.captures.contract import Record
from evaluation_harness.importers.conversation import conversation_of
from evaluation_harness.importers.span_messages import is_cut_json, messages_in, read_exchange
from evaluation_harness.importers.spans import Span, SpanTree
from evaluation_harness.store.plain_json import TooLargeError, mended
from evaluation_harness.store.transcripts import (
    INSTRUCTING_ROLES,
    Transcript,
    TranscriptError,
    last_assistant_text,
    text_of,
    to_transcript,
)
from evaluation_harness.text.phrasing import count

FAILED = "it failed, with no message"
_CONTINUED = (
    "In {} the user continues a conversation, and the body is only the last message. "
    'For the earlier ones too, add "history": true to the query.'
)


@dataclass(frozen=True)
class TraceReading:
    question: Any
    """The user's input, or None if that was not recorded."""
    history: Transcript
    """The conversation before the question, without the system's instructions."""
    outcome: dict[str, Any]
    has_model_call: bool
    is_garbled: bool

    def body(self, remarks: Remarks, *, with_history: bool) -> Any:
        """The question, or the messages that end in it."""
        if with_history:
            return [*self.history, {"role": "user", "content": self.question}]
        if self.history:
            remarks[_CONTINUED] += 1
        return self.question


class Remarks(Counter[str]):
    """How many traces each sentence is true of. It has `{}` where their number goes."""

    def note_gaps(self, reading: TraceReading) -> None:
        """What a trace that is kept lacks."""
        outcome = reading.outcome
        if not reading.has_model_call:
            self["Kept {} with no model call, and so with no tokens."] += 1
        elif reading.is_garbled:
            self["Kept {} without a transcript: some messages are cut short or unreadable."] += 1
        elif outcome["transcript"] is None:
            self["Kept {} without a transcript: the model calls recorded no content."] += 1
        if reading.has_model_call and not outcome["error"]:
            if None in (outcome["tokens_in"], outcome["tokens_out"]):
                self["Tokens are unknown for {}, where a model call recorded no usage."] += 1
            if outcome["output"] is None:
                self["Kept {} with no text as an output."] += 1

    def sentences(self) -> Iterator[str]:
        return (said.format(count(number, "trace")) for said, number in sorted(self.items()))


def read_trace(tree: SpanTree) -> TraceReading:
    calls, tools = tree.calls(), tree.tools()
    steps = calls or tools or tree.spans[:1]
    way_in, way_out = tree.path_to(steps[0]), tree.path_to(steps[-1])
    question, history = _question(way_in, calls)
    output = _output(way_out, calls)
    if output is None and tools and tools[-1].start >= steps[-1].start and tools[-1].error:
        way_out = [*way_out, tools[-1]]
    is_garbled = any(call.is_garbled for call in calls)
    try:
        messages = [] if is_garbled else _messages(calls, tools, way_in, way_out)
        transcript = to_transcript(messages) or None
    except TranscriptError:
        transcript, is_garbled = None, True
    ends = [span.end for span in tree.spans if span.end]
    latency_ns = max(ends, default=-1) - tree.spans[0].start
    outcome = {
        "output": output,
        "transcript": transcript,
        "tokens_in": tree.tokens(lambda span: span.tokens_in),
        "tokens_out": tree.tokens(lambda span: span.tokens_out),
        "latency_ms": round(latency_ns / 1e6, 3) if latency_ns >= 0 else None,
        "model": next((call.model for call in reversed(calls) if call.model), None),
        "error": _error(way_out),
    }
    return TraceReading(question, history, outcome, bool(calls), is_garbled)


def stored_record(record: Record, remarks: Remarks) -> Record | None:
    """A trace cannot be mended at its source, so one blemish in it must not stop a capture."""
    try:
        parts: Any = mended([record.body, record.fields, record.outcome])
    except TooLargeError as error:
        remarks[f"Left out {{}} too large to store: {error}."] += 1
        return None
    return replace(record, body=parts[0], fields=parts[1], outcome=parts[2])


def _question(way_in: Sequence[Span], calls: Sequence[Span]) -> tuple[Any, Transcript]:
    """The application's own input comes first, since a prompt may wrap it in a template."""
    prompts = []
    for span in way_in:
        if span.kind in ("agent", "other"):
            messages = span.prompt or messages_in(span.input)
            if messages:
                prompts.append(messages)
            elif not prompts and span.input not in (None, "", {}) and not is_cut_json(span.input):
                return span.input, []
    for prompt in [*prompts, *(call.prompt for call in calls[:1])]:
        users = [at for at, message in enumerate(prompt) if message["role"] == "user"]
        if users and (content := prompt[users[-1]]["content"]):
            parts: Any = content if isinstance(content, list) else []
            is_text = all(part["type"] == "text" for part in parts)
            history = [one for one in prompt[: users[-1]] if one["role"] not in INSTRUCTING_ROLES]
            return text_of(prompt[users[-1]], "\n") if is_text else content, history
    return None, []


def _output(way_out: Sequence[Span], calls: Sequence[Span]) -> Any:
    """The application's own output, or else the last call's. An earlier answer never stands in."""
    for span in way_out:
        if span.kind in ("agent", "other"):
            if messages := span.reply or messages_in(span.output):
                return _last_answer(messages)
            if span.output is not None and not is_cut_json(span.output):
                return span.output
    return _last_answer(calls[-1].reply) if calls else None


def _last_answer(messages: Transcript) -> str | None:
    asked = max((at for at, one in enumerate(messages) if one["role"] == "user"), default=0)
    return last_assistant_text(messages[asked:])


def _messages(
    calls: Sequence[Span], tools: Sequence[Span], way_in: Sequence[Span], way_out: Sequence[Span]
) -> list[dict[str, Any]]:
    if any(call.has_messages for call in calls):
        return conversation_of(calls, tools)
    # An agent's own input and output are the two ends of a conversation that its tools fill.
    given = next((s.input for s in way_in if s.kind != "tool" and s.input is not None), None)
    gave = next((s.output for s in way_out if s.kind != "tool" and s.output is not None), None)
    if given is None or not (tools or messages_in(gave)):
        return []
    ends = read_exchange(given, gave)
    if ends["reply"][: len(ends["prompt"])] == ends["prompt"]:
        del ends["reply"][: len(ends["prompt"])]
    end = max(span.last_moment for span in [*way_out, *tools]) + 1
    return conversation_of([replace(way_in[0], end=end, **ends)], tools)


def _error(way_out: Sequence[Span]) -> str | None:
    """A failure on the way to the answer, unless a step above it answered all the same."""
    errors = []
    for span in way_out:
        if span.error:
            errors.append(span.error)
        elif not errors and span.kind != "model" and (span.reply or span.output is not None):
            break
    return next((error for error in errors if error != FAILED), FAILED) if errors else None
