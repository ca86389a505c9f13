"""Model a trace from any tracing tool as a tree of spans, and find the model calls in it.

Each layer of instrumentation wraps a call in its own span and repeats the call's usage there, so
the tree takes care to count each call once.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

from evaluation_harness.store.transcripts import Transcript

Kind = Literal["model", "agent", "tool", "other"]
"""What a span records. An `agent` span reports messages or usage for everything below it.

An `agent` span with no model call below it counts as a model call itself.
"""
Value = TypeVar("Value")


@dataclass(frozen=True, slots=True)
class Span:
    """One timed step of a trace, in the form that the `otel` and `langfuse` importers share."""

    id: str
    parent: str | None
    name: str
    kind: Kind
    start: int
    """The start time in nanoseconds since 1970. `end` has the same unit."""
    end: int | None
    input: Any = None
    """The input of a tool or an application step. `output` is its result."""
    output: Any = None
    prompt: Transcript = field(default_factory=list)
    reply: Transcript = field(default_factory=list)
    is_garbled: bool = False
    """Whether the span has messages that cannot be read."""
    tokens_in: int | None = None
    tokens_out: int | None = None
    model: str | None = None
    response_id: str | None = None
    tool: str | None = None
    tool_call_id: str | None = None
    error: str | None = None
    is_side: bool = False
    """Whether the span is marked as a guardrail or evaluator, and so is outside the conversation.
    """
    is_inner: bool = False
    """Whether the span is a tool that ran inside another tool, as a sub-agent's tools do."""

    @property
    def has_messages(self) -> bool:
        return bool(self.prompt or self.reply or self.is_garbled)

    @property
    def last_moment(self) -> int:
        return self.end or self.start


class SpanTree:
    """A trace's spans, with queries for their ancestry, model calls, tools and token totals."""

    def __init__(self, spans: Iterable[Span], side_names: Collection[str] = ()) -> None:
        # If a span was exported twice, keep the copy that ends later, or else the fuller one.
        by_id: dict[str, Span] = {}
        for span in spans:
            rival = by_id.setdefault(span.id, span)
            if rival is not span:
                by_id[span.id] = max(rival, span, key=lambda s: (s.last_moment, len(repr(s))))
        self._by_id = by_id | _twins_nested(by_id.values())
        self.spans = sorted(self._by_id.values(), key=in_time)
        self.roots = [span for span in self.spans if span.parent is None]
        self._speakers = [span for span in self.spans if span.kind in ("model", "agent")]
        self._side_names = side_names
        self._main_speakers = [span for span in self._speakers if not self.is_aside(span)]
        # A whole agent may be served as a tool, so the conversation need not be at depth 0.
        self._main_depth = min(map(self._depth, self._main_speakers), default=0)

    @property
    def has_model_call(self) -> bool:
        return bool(self._speakers)

    def ancestors(self, span: Span) -> list[Span]:
        """Return the span's ancestors, from the outermost down to its parent."""
        line = {span.id: span}
        while (parent := self._by_id.get(span.parent or "")) and parent.id not in line:
            line[parent.id] = span = parent
        return list(line.values())[:0:-1]

    def path_to(self, span: Span) -> list[Span]:
        """Return the span's ancestors, followed by the span.

        If the trace has one root, the path starts with it even when a span in between is missing.
        """
        path = [*self.ancestors(self._by_id[span.id]), self._by_id[span.id]]
        return [*self.roots, *path] if path[0].parent and len(self.roots) == 1 else path

    def is_aside(self, span: Span) -> bool:
        """Whether the span, or one of its ancestors, is marked or named as a side call."""
        line = [*self.ancestors(span), span]
        return any(one.is_side or one.name in self._side_names for one in line)

    def is_inner(self, span: Span) -> bool:
        """Whether the span is inside one of the conversation's tools."""
        return self._depth(span) > self._main_depth

    def calls(self) -> list[Span]:
        """Return the conversation's model calls, each once, in time order."""
        return self._each_once([span for span in self._main_speakers if not self.is_inner(span)])

    def inner_calls(self) -> list[Span]:
        """Return the model calls made inside tools, such as a sub-agent's, in time order."""
        return self._each_once([span for span in self._main_speakers if self.is_inner(span)])

    def tools(self) -> list[Span]:
        return [span for span in self.spans if span.kind == "tool" and not self.is_aside(span)]

    def tokens(self, count_of: Callable[[Span], int | None]) -> int | None:
        """Sum a token count over all calls, each once, or return None if any call's is unknown."""

        def total(span: Span, inner: Sequence[int | None]) -> int | None:
            own, known = count_of(span), sum(filter(None, inner))
            if not inner:
                return 0 if own is None and span.error and not span.reply else own
            if None not in inner:
                return max(own or 0, known)
            return own if own is not None and own > known else None

        totals = self._fold(self._speakers, total)
        is_known = None not in totals and any(count_of(s) is not None for s in self._speakers)
        return sum(filter(None, totals)) if is_known else None

    def _depth(self, span: Span) -> int:
        return sum(above.kind == "tool" for above in self.ancestors(span))

    def _each_once(self, speakers: Sequence[Span]) -> list[Span]:
        return sorted((one for calls in self._fold(speakers, _calls) for one in calls), key=in_time)

    def _fold(
        self, spans: Sequence[Span], join: Callable[[Span, Sequence[Value]], Value]
    ) -> list[Value]:
        """Fold the spans from the innermost outwards, and return a value for each outermost span.

        `join` makes a span's value from the values of the spans that it wraps.
        """
        lines = {span.id: self.ancestors(span) for span in spans}
        values: dict[str | None, list[Value]] = defaultdict(list)
        for span in sorted(spans, key=lambda span: -len(lines[span.id])):
            value = join(span, values.pop(span.id, []))
            values[_wrapper(lines[span.id])].append(value)
        return [value for outermost in values.values() for value in outermost]


def calls_of(message: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return a message's tool calls."""
    return list(message.get("tool_calls", ()))


def token_count(written: Any) -> int | None:
    """Parse a token count that an exporter wrote as a number or as text, or else return None."""
    digits = str(written).removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 16 else None


def in_time(span: Span) -> tuple[int, int, str]:
    """Return the sort key that puts spans in time order."""
    return span.start, span.last_moment, span.id


def _wrapper(ancestors: Sequence[Span]) -> str | None:
    """Return the id of the nearest ancestor that repeats a model call's messages or usage.

    A call made inside a tool is separate from any model span above that tool.
    """
    is_in_tool = False
    for span in reversed(ancestors):
        is_in_tool |= span.kind == "tool"
        if span.kind == "agent" or (span.kind == "model" and not is_in_tool):
            return span.id
    return None


def _twins_nested(spans: Iterable[Span]) -> dict[str, Span]:
    """Nest sibling spans that record the same response, the shorter inside the longer.

    Two instrumentation libraries may each record one call. Only the spans whose parent changes are
    returned.
    """
    last: dict[tuple[str | None, str], Span] = {}
    nested = {}
    for span in sorted(spans, key=lambda span: (span.start, -span.last_moment, span.id)):
        if span.kind == "model" and span.response_id:
            twin = last.get(key := (span.parent, span.response_id))
            if twin and span.last_moment <= twin.last_moment:
                nested[span.id] = replace(span, parent=twin.id)
            last[key] = span
    return nested


def _calls(span: Span, wrapped: Sequence[list[Span]]) -> list[Span]:
    """Return the model calls inside a span, filling in from the span what they did not record."""
    calls = sorted((call for some in wrapped for call in some), key=in_time)
    if not calls:
        return [span]
    model = calls[-1].model or span.model
    if span.has_messages and not any(call.has_messages for call in calls):
        return [replace(span, id=calls[-1].id, model=model)]
    calls[0] = replace(calls[0], prompt=calls[0].prompt or span.prompt)
    calls[-1] = replace(calls[-1], reply=calls[-1].reply or span.reply, model=model)
    return calls
