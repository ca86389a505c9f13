"""Collect a capture's warnings about traces that were left out, are incomplete or are ambiguous."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from evaluation_harness.captures.contract import Record
from evaluation_harness.importers.exchanges import Doubt, ReadingQuery
from evaluation_harness.importers.span_messages import messages_in
from evaluation_harness.importers.spans import Span
from evaluation_harness.importers.trace_outcome import TraceReading, read_trace
from evaluation_harness.store.plain_json import TooLargeError, mended
from evaluation_harness.store.transcripts import INSTRUCTING_ROLES, Transcript, text_of
from evaluation_harness.text.nested import strings_in
from evaluation_harness.text.phrasing import count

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
_WITH_INSTRUCTIONS = (
    "In {} the application's input holds a system prompt. As a part of an item's input, it is "
    "published under `raw_inputs`, even without `system_config`. A scrubber can take it out."
)


class Remarks(Counter[str]):
    """Counts the traces that each warning applies to.

    A key is a warning's text, with `{}` where the number of traces goes.
    """

    def __init__(self, asked: ReadingQuery) -> None:
        super().__init__()
        self._asked, self._unmatched = asked, asked.side_names

    def read(self, spans: Sequence[Span]) -> TraceReading:
        """Read a trace, and note which of the query's names for side calls occur in it."""
        if self._unmatched:
            found = {one for span in spans for one in self._asked.side_names_of(span)}
            self._unmatched = [one for one in self._unmatched if one not in found]
        return read_trace(spans, self._asked)

    def body(self, reading: TraceReading) -> Any:
        """Return a record's body: the question, or with `history` the messages that end in it."""
        if self._asked.history:
            return [*reading.history, {"role": "user", "content": reading.question}]
        if reading.history:
            self[_CONTINUED] += 1
        return reading.question

    def note_gaps(self, reading: TraceReading) -> None:
        """Count the warnings for what a kept trace lacks or leaves in doubt."""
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
        """Yield the finished warnings, then one for each side-call name that matched nothing."""
        yield from (said.format(count(number, "trace")) for said, number in sorted(self.items()))
        for key, name in self._unmatched:
            said = f"`{name}`"
            if key == "side_prompt":  # It quotes a prompt, and a CI log may be public.
                said = f"opening number {self._asked.side_prompt.index(name) + 1}"
            yield f"No trace that was read has {said}, which `{key}` names. Check its spelling."


def stored_record(record: Record, remarks: Remarks) -> Record | None:
    """Repair a trace's record so that it can be stored, or return None if it is too large.

    A trace cannot be corrected at its source, so one flaw in it must not stop a capture.
    """
    try:
        parts: Any = mended([record.body, record.fields, record.outcome])
    except TooLargeError as error:
        remarks[f"Left out {{}} too large to store: {error}."] += 1
        return None
    if _holds_instructions(parts[0], parts[2]["transcript"] or []):
        remarks[_WITH_INSTRUCTIONS] += 1
    return replace(record, body=parts[0], fields=parts[1], outcome=parts[2])


def _holds_instructions(body: Any, transcript: Transcript) -> bool:
    own, sent = (
        {text_of(one) for one in messages if one["role"] in INSTRUCTING_ROLES} - {""}
        for messages in (messages_in(body), transcript)
    )
    return bool(own) or not sent.isdisjoint(strings_in(body))
