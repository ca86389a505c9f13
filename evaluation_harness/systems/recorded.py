"""The system of a `recorded` arm, which reads what production did from a capture's outcomes."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from evaluation_harness.captures.records import read_chain
from evaluation_harness.dotted import at_path
from evaluation_harness.errors import EvhError
from evaluation_harness.store.arms import Recorded
from evaluation_harness.store.message_parts import as_text
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry, OutputRow
from evaluation_harness.store.transcripts import (
    Message,
    TranscriptError,
    last_assistant_text,
    to_transcript,
)
from evaluation_harness.systems.system import (
    Call,
    System,
    amount,
    answered,
    failed,
    token_count,
    with_transcript,
)
from evaluation_harness.text.spelling import suggest


class RecordedSystem(System):
    """Answers each item by looking up a field in the outcome of its captured record.

    Rows have latency and tokens only if the record is a trace, since the time of a look-up says
    nothing about production.
    """

    def __init__(self, project: Project, recorded: Recorded, entries: Sequence[Entry]) -> None:
        ids = {e["item"]: e.get("origin", {}).get("record", e["item"]) for e in entries}
        held = read_chain(project, recorded.capture, only=set(ids.values()))
        self._recorded, self._field = recorded, recorded.field.removeprefix("outcome.")
        self._outcomes = {
            item: held[record].record.outcome or {}
            for item, record in ids.items()
            if record in held
        }
        self._check_field()

    def answer(self, call: Call) -> OutputRow:
        if call.item not in self._outcomes:
            detail = f"neither `{self._recorded.capture}` nor a capture that it continues has it"
            return failed(call, "not captured", detail)
        decision, trace = self._decision(call.item), self._trace(call.item)
        usage: dict[str, Any] = {
            "latency_ms": amount(trace.get("latency_ms")),
            "tokens_in": token_count(trace.get("tokens_in")),
            "tokens_out": token_count(trace.get("tokens_out")),
        }
        if self._field == "output" and trace and (reply := _logged_reply(decision)):
            is_in_transcript = self._is_only_tool_calls(trace)
            decision = last_assistant_text([reply]) or (None if is_in_transcript else decision)
        if error := trace.get("error"):
            row = failed(call, "recorded error", as_text(error), **usage)
        elif decision not in (None, ""):
            row = answered(call, decision, **usage)
        elif self._is_only_tool_calls(trace):
            # The text of an earlier turn must not stand in for the output.
            row = with_transcript(answered(call, None, **usage), trace["transcript"])
            return {**row, "output": None} if "output" in row else row
        else:
            detail = f"its outcome has no `{self._recorded.field}`"
            row = failed(call, "not recorded", detail, **usage)
        return with_transcript(row, trace.get("transcript"))

    def _trace(self, item: str) -> dict[str, Any]:
        """Return the item's outcome if it comes from a trace, or else an empty dict.

        In any other outcome, a key such as `error` may mean anything.
        """
        outcome = self._outcomes[item]
        is_trace = "output" in outcome and isinstance(outcome.get("transcript", ""), list | None)
        return outcome if is_trace and self._field != "error" else {}

    def _is_only_tool_calls(self, trace: dict[str, Any]) -> bool:
        match trace.get("transcript"):
            case [*_, {"role": "assistant", "tool_calls": [_, *_]}]:
                return self._field == "output"
        return False

    def _decision(self, item: str) -> object:
        for path in (self._recorded.field, self._field):
            with suppress(LookupError):
                return at_path(self._outcomes[item], path)
        return None

    def _check_field(self) -> None:
        capture, field = self._recorded.capture, self._recorded.field
        if not self._outcomes:
            raise EvhError(
                f"the capture `{capture}` holds none of the dataset's items",
                "Name the capture that the dataset was made from, or one that continues it.",
            )
        if self._field == "output" and any(map(self._trace, self._outcomes)):
            return
        if all(self._decision(item) is None for item in self._outcomes):
            known = {key for outcome in self._outcomes.values() for key in outcome} - {field}
            raise EvhError(
                f"no record of the capture `{capture}` has `{field}` in its outcome",
                suggest(field, known) or "List that column under `outcome` in the capture's query.",
            )


def _logged_reply(output: object) -> Message | None:
    """Return the assistant's message in a trace's output, or None if there is none.

    Langfuse may log that message, or a conversation that ends with it, as the output.
    """
    match output:
        case {"choices": [{"message": dict(message)}, *_]}:
            output = [message]
        case {"role": _} | {"type": "ai"}:
            output = [output]
    with suppress(TranscriptError):
        match to_transcript(output) if isinstance(output, list | dict) else None:
            case [*_, last] if last["role"] == "assistant":
                return last
    return None
