"""What a trace comes to: the user's input, and an outcome with the same keys from every source."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evaluation_harness.captures.contract import Record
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
    is_cut_json,
    last_answer,
    messages_in,
    read_exchange,
)
from evaluation_harness.importers.spans import Span, SpanTree
from evaluation_harness.importers.tool_runs import tool_runs
from evaluation_harness.store.plain_json import TooLargeError, mended
from evaluation_harness.store.transcripts import (
    INSTRUCTING_ROLES,
    Transcript,
    TranscriptError,
    text_of,
    to_transcript,
)
from evaluation_harness.text.phrasing import count

FAILED = "it failed, with no message"
_CONTINUED = (
    "In {} the user continues a conversation, and the body is only the last message. "
    'For the earlier ones too, add "history": true to the query.'
)
_NAME_THEM = "with `side_span`, `side_model` or `side_prompt` in the query"
_DOUBTS: dict[Doubt, str] = {
    "unrelated": (
        "In {} the model calls are unrelated conversations, so the body or the output may be a "
        f"side call's, such as a guard's or a title's. Name such calls {_NAME_THEM}. "
        'If they are the steps of one pipeline, add "question": "first".'
    ),
    "failed": (
        "In {} a model call failed and an unrelated one followed, and the failure is taken as the "
        f"trace's error. Name the one that is a side call {_NAME_THEM}."
    ),
    "turns": (
        "In {} a user's message follows an answer, so it is unclear which one is the input. Add "
        '"question": "last" to the query if the user wrote it, or "first" if the application did.'
    ),
}
ONLY_SIDE_CALLS = (
    "Left out {} with no input, whose only model calls are side calls, such as a guardrail's."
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
    has_only_side_calls: bool
    doubt: Doubt | None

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
        """What a trace that is kept lacks, or leaves in doubt."""
        outcome = reading.outcome
        if reading.doubt:
            self[_DOUBTS[reading.doubt]] += 1
        if not reading.has_model_call:
            self["Kept {} with no model call, and so with no tokens."] += 1
        elif reading.has_only_side_calls:
            self["Kept {} whose only model calls are side calls, such as a guardrail's."] += 1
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


def read_trace(spans: Iterable[Span], asked: ReadingQuery) -> TraceReading:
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


def stored_record(record: Record, remarks: Remarks) -> Record | None:
    """A trace cannot be mended at its source, so one blemish in it must not stop a capture."""
    try:
        parts: Any = mended([record.body, record.fields, record.outcome])
    except TooLargeError as error:
        remarks[f"Left out {{}} too large to store: {error}."] += 1
        return None
    return replace(record, body=parts[0], fields=parts[1], outcome=parts[2])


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
    """The application's own input comes first, since a prompt may wrap it in a template."""
    prompts = []
    for span in way_in:
        if span.kind in ("agent", "other"):
            messages = span.prompt or messages_in(span.input)
            if messages:
                prompts.append(messages)
            elif not prompts and span.input not in (None, "", {}) and not is_cut_json(span.input):
                return span.input, []
    for prompt in [*prompts, sent]:
        users = [at for at, message in enumerate(prompt) if message["role"] == "user"]
        if users and (content := prompt[users[-1]]["content"]):
            parts: Any = content if isinstance(content, list) else []
            is_text = all(part["type"] == "text" for part in parts)
            history = [one for one in prompt[: users[-1]] if one["role"] not in INSTRUCTING_ROLES]
            return text_of(prompt[users[-1]], "\n") if is_text else content, history
    return None, []


def _output(way_out: Sequence[Span], reply: Transcript) -> Any:
    """The application's own output, or else the last call's. An earlier answer never stands in."""
    for span in way_out:
        if span.kind in ("agent", "other"):
            if messages := span.reply or messages_in(span.output):
                return last_answer(messages)
            if span.output is not None and not is_cut_json(span.output):
                return span.output
    return last_answer(reply)


def _agent_as_thread(
    tools: Sequence[Span], way_in: Sequence[Span], way_out: Sequence[Span]
) -> list[Thread]:
    """An agent's own input and output are the two ends of a conversation that its tools fill."""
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
    """A failure on the way to the answer, unless a step above it answered all the same."""
    errors = []
    for span in way_out:
        if span.error:
            errors.append(span.error)
        elif not errors and span.kind != "model" and (span.reply or span.output is not None):
            break
    return next((error for error in errors if error != FAILED), FAILED) if errors else None
