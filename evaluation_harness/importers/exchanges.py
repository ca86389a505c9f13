"""Decide which of a trace's model calls received the user's question, and which gave the answer.

A trace may also hold side calls, such as a guardrail's or one that writes a title, or several user
turns. These often cannot be told from the steps of a pipeline, so the choice carries a `Doubt` that
the capture reports.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from pydantic import Field

from evaluation_harness.captures.builtin import Query, Several
from evaluation_harness.importers.spans import Span, calls_of
from evaluation_harness.store.transcripts import INSTRUCTING_ROLES, Message, text_of

Thread = list[Span]
"""The model calls of one conversation. Each continues or retries an earlier one."""
Doubt = Literal["unrelated", "failed", "turns"]
"""Why the chosen calls may be wrong: unrelated conversations, a failed call, or several turns."""


class ReadingQuery(Query):
    """The keys of a query that say how to read each trace."""

    history: bool = False
    question: Literal["first", "last"] | None = None
    side_span: Several = Field(default_factory=list)
    side_model: Several = Field(default_factory=list)
    side_prompt: Several = Field(default_factory=list)

    @property
    def side_names(self) -> list[tuple[str, str]]:
        """The query's names for side calls, as `(key, value)` pairs of its `side_` keys."""
        keys = ("side_span", "side_model", "side_prompt")
        return [(key, name) for key in keys for name in getattr(self, key) if name]

    def side_names_of(self, span: Span) -> Iterator[tuple[str, str]]:
        """Yield the pairs in `side_names` that match the span."""
        for key, name in self.side_names:
            if key == "side_prompt":
                if any(text_of(message).lstrip().startswith(name) for message in span.prompt):
                    yield key, name
            elif name == (span.name if key == "side_span" else span.model):
                yield key, name

    def is_side_call(self, call: Span) -> bool:
        return any(self.side_names_of(call))


class Ends(NamedTuple):
    """The spans that received a trace's question (`opening`) and gave its answer (`closing`)."""

    opening: Span
    closing: Span
    is_later_turn: bool = False
    """Whether the trace holds earlier turns, so that what precedes `opening` is history."""
    doubt: Doubt | None = None


def threads_of(calls: Sequence[Span]) -> list[Thread]:
    """Group a trace's model calls into conversations."""
    threads: list[Thread] = []
    by_reply: dict[object, Thread] = {}
    by_request: dict[object, Thread] = {}
    latest: Thread | None = None
    for call in calls:
        said = [message for message in call.prompt if message["role"] not in INSTRUCTING_ROLES]
        replies = [message for message in said if message["role"] == "assistant"]
        request = (_instructions(call), repr(said[-1:]))
        keys = (key for reply in replies[-1:] for key in _keys(reply))
        thread = next((by_reply[key] for key in keys if key in by_reply), None)
        if not said or (said[0]["role"] == "tool" and not replies):
            thread = latest  # Nothing is recorded, or the server keeps the history.
        elif thread and said[-1] is replies[-1] and request[0] != _instructions(thread[-1]):
            thread = None  # The call reviews a finished conversation, as a guardrail does.
        if thread is None and (tried := by_request.get(request)):
            thread = tried if tried[-1].last_moment <= call.start else None
        if thread is None:
            threads.append(thread := [])
        thread.append(call)
        latest = by_request[request] = thread
        by_reply |= {key: thread for reply in call.reply for key in _keys(reply)}
    return threads


def ends_of(
    threads: Sequence[Thread],
    tools: Sequence[Span],
    asked: ReadingQuery,
    *,
    has_own_input: bool,
    has_own_output: bool,
) -> Ends:
    """Choose the calls that received the question and gave the answer.

    If the application recorded its own input and output around all the calls, unrelated
    conversations among them raise no doubt.
    """
    last = max(reversed(threads), key=lambda thread: thread[-1].last_moment)
    # A conversation that overlapped the last one in time cannot have led to it.
    before = [one for one in threads if one is not last and one[-1].last_moment <= last[0].start]
    opening = (before or [last])[0][0]
    if not has_own_output and (failed := [one for one in before if one[-1].error]):
        return Ends(opening, failed[-1][-1], doubt="failed")
    turn = None if has_own_input else _last_turn(last)
    is_pipeline = asked.question and len(before) == len(threads) - 1
    is_settled = is_pipeline or (has_own_input and has_own_output)
    doubt: Doubt | None = "unrelated" if threads[1:] and not is_settled else None
    if asked.question == "last" and not has_own_input:
        return Ends(turn or last[0], last[-1], bool(turn or before), doubt)
    if turn is None or asked.question or doubt:
        return Ends(opening, last[-1], doubt=doubt)
    # A guess must not turn this trace's tool calls into history, where they would not count.
    asking = (call for call in last if any(map(calls_of, call.reply)))
    if any(span.start < turn.start for span in (*tools, *asking)):
        return Ends(opening, last[-1], doubt="turns")
    return Ends(turn, last[-1], is_later_turn=True, doubt="turns")


def _last_turn(thread: Thread) -> Span | None:
    """Return the last call that sent a new user message in reply to an answer, if there is one."""
    found = None
    for earlier, call in pairwise(thread):
        is_asked = [message["role"] for message in call.prompt[-1:]] == ["user"]
        is_answered = bool(earlier.reply) and not calls_of(earlier.reply[-1])
        if is_asked and is_answered and call.prompt != earlier.prompt:
            found = call
    return found


def _instructions(call: Span) -> tuple[str, ...]:
    return tuple(text_of(one) for one in call.prompt if one["role"] in INSTRUCTING_ROLES)


def _keys(reply: Message) -> Iterator[object]:
    """Yield the keys that identify a reply when a later prompt repeats it, most reliable first."""
    calls = calls_of(reply)
    yield from (("id", call["id"]) for call in calls if "id" in call)
    yield from (("call", call["function"]["name"]) for call in calls)
    if text := text_of(reply).strip():
        yield "text", text
