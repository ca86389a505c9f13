"""The base class of all systems, and the functions that build the row for a call's result."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple, cast

from pydantic import JsonValue

from evaluation_harness.store.plain_json import TooLargeError, mended, storable
from evaluation_harness.store.rows import BadTranscript, OutputRow
from evaluation_harness.store.transcripts import TranscriptError, last_assistant_text, to_transcript

TIMEOUT = "timeout"
_MOST_TOKENS = 2**53


class Call(NamedTuple):
    """One request to a system: an item's id, the replicate's number and the item's input."""

    item: str
    replicate: int
    input: JsonValue

    def __repr__(self) -> str:
        # Dask logs the arguments of a task that fails.
        return "Call(…)"


class System:
    """The base class of what an arm calls: it takes a `Call` and returns a row.

    Building one checks its configuration and costs nothing. `answer` runs on many threads at once.
    """

    timeout_s: float | None = None
    """The seconds after which a call is given up. None if the system enforces its own timeout."""

    def start(self) -> None:
        """Do any setup that is needed once, before the first call. It is not timed."""

    def answer(self, call: Call) -> OutputRow:
        """Call the system for one item, and return its row. A failed call is a row too.

        Only a system that breaks its contract raises, and that stops the run.
        """
        raise NotImplementedError

    def stop(self) -> None:
        """Release whatever `start` created."""


def answered(
    call: Call, output: object, artifacts: Mapping[str, object] | None = None, **usage: object
) -> OutputRow:
    """Return the row for an output, or a failed row if the output cannot be stored."""
    try:
        content = {"output": storable(output)}
        if artifacts:
            content["artifacts"] = storable(dict(artifacts))
    except TooLargeError as error:
        return failed(call, "output too large", str(error), **usage)
    except Exception as error:  # Converting runs the code of whatever object was returned.
        return failed(call, "output not JSON", str(error), **usage)
    return _row(call, "OK", content, usage)


def with_transcript(row: OutputRow, given: object) -> OutputRow:
    """Return `row` with the conversation behind it, whose last text replaces a null output.

    A value that cannot be read as a transcript is kept aside. It fails the call only if the row
    then has no output.
    """
    try:
        transcript = [] if given is None else to_transcript(given)
    except TranscriptError as error:
        return with_bad_transcript(row, str(error), given)
    if not transcript:
        return row
    if _has_null_output(row):
        row = {**row, "output": last_assistant_text(transcript)}
    return {**row, "transcript": transcript}


def with_bad_transcript(row: OutputRow, reason: str, given: object) -> OutputRow:
    """Return `row` with an unreadable transcript kept aside. With a null output, the row fails."""
    bad: BadTranscript = {"reason": reason}
    with suppress(TooLargeError):
        bad["given"] = mended(given)
    if _has_null_output(row):
        row = {**row, "status": "ERROR", "error_kind": "bad transcript", "error_detail": reason}
        del row["output"]
    return {**row, "bad_transcript": bad}


def failed(call: Call, kind: str, detail: str, **usage: object) -> OutputRow:
    """Return the row for a failed call, keeping any usage such as its cost.

    `kind` is published, so it must never come from data.
    """
    error = {"error_kind": kind, "error_detail": detail.encode(errors="replace").decode()}
    return _row(call, "TIMEOUT" if kind == TIMEOUT else "ERROR", error, usage)


def timed_out(call: Call, timeout_s: float) -> OutputRow:
    return failed(call, TIMEOUT, f"no answer within {timeout_s:g} s")


def amount(value: object) -> float | None:
    """Return `value` as a float if it is a valid cost or count: finite and not negative."""
    if isinstance(value, bool | str) or not hasattr(value, "__float__"):
        return None
    try:
        number = float(value)
    except (ValueError, TypeError, OverflowError):
        return None
    return number if 0 <= number <= _MOST_TOKENS else None


def token_count(value: object) -> int | None:
    number = amount(value)
    return int(number) if number is not None and number.is_integer() else None


def _has_null_output(row: OutputRow) -> bool:
    return "output" in row and row["output"] is None


def _row(
    call: Call, status: str, content: Mapping[str, object], usage: Mapping[str, object]
) -> OutputRow:
    known = {key: value for key, value in usage.items() if value is not None}
    row = {"item": call.item, "replicate": call.replicate, "status": status, **content, **known}
    return cast(OutputRow, row)
