"""Assemble traces from files in which their spans and scores come in any order.

The files are read twice. The first pass notes only ids, times and counts, in a temporary database.
The second holds only the traces that are kept, each until its last piece has been read.
"""

from __future__ import annotations

import sqlite3
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from typing import Generic, NamedTuple, TypeVar

from evaluation_harness.captures.builtin import BuiltIn
from evaluation_harness.captures.contract import Record
from evaluation_harness.captures.window import Window
from evaluation_harness.errors import EvhError

Part = TypeVar("Part")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_NOTE = """
    INSERT INTO traces VALUES (?1, ?2, ?3, 1) ON CONFLICT (id) DO UPDATE
    SET start = coalesce(min(start, ?2), start, ?2), unmet = unmet & ?3, pieces = pieces + 1
"""


class Piece(NamedTuple, Generic[Part]):
    """One entry of a file that belongs to a trace, such as a span or a score."""

    trace: str
    start: int | None
    """The start time in nanoseconds since 1970. A trace's time is that of its earliest piece."""
    unmet: int
    """A bit mask of the query's filters that this piece fails. Some piece must pass each filter."""
    part: Callable[[], Part]
    """A function that parses the whole piece. It is called only for traces that are kept."""


def gathered(
    importer: BuiltIn,
    window: Window,
    pieces: Callable[[], Iterable[Piece[Part]]],
    record_of: Callable[[str, datetime, list[Part]], Record | None],
) -> Iterator[Record]:
    """Yield a record for each trace that the filters, window and sample keep, oldest first."""
    times, awaited = _kept(importer, window, pieces())
    parts: dict[str, list[Part]] = defaultdict(list)
    ready: dict[str, Record | None] = {}
    order = deque(times)
    for piece in pieces() if order else ():
        if awaited.get(trace := piece.trace):
            parts[trace].append(piece.part())
            awaited[trace] -= 1
            if not awaited[trace]:
                ready[trace] = record_of(trace, times[trace], parts.pop(trace))
            while order and order[0] in ready:
                if record := ready.pop(order.popleft()):
                    yield record
            if not order:
                return
    if order:
        raise EvhError("the files changed while they were read", "Capture from a copy of them.")


def time_of(nanoseconds: int) -> datetime:
    return _EPOCH + nanoseconds // 1000 * _MICROSECOND


def nanoseconds_of(time: datetime) -> int:
    nanoseconds = (time - _EPOCH) // _MICROSECOND * 1000
    if not 0 < nanoseconds < 2**63:
        raise ValueError("a time is not between the years 1970 and 2262")
    return nanoseconds


@contextmanager
def blaming(file: str, line: int, problem: str, remedy: str) -> Iterator[None]:
    """Turn an error from malformed data in the block into an `EvhError` at this file and line."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        detail = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise EvhError(problem, remedy, file=file, line=line, detail=detail) from None
    except RecursionError:
        raise EvhError("this is too deeply nested", remedy, file=file, line=line) from None


def _kept(
    importer: BuiltIn, window: Window, pieces: Iterable[Piece[Part]]
) -> tuple[dict[str, datetime], dict[str, int]]:
    """Make the first pass: return the kept traces' times, oldest first, and their piece counts."""
    times, counts = {}, {}
    n_traces = n_matching = 0
    with closing(sqlite3.connect("")) as notes:
        notes.execute("CREATE TABLE traces (id PRIMARY KEY, start, unmet, pieces) WITHOUT ROWID")
        notes.executemany(_NOTE, (piece[:3] for piece in pieces))
        for trace, start, unmet, n_pieces in notes.execute("SELECT * FROM traces WHERE start"):
            n_traces += 1
            if not unmet and window.holds(time := time_of(start)):
                n_matching += 1
                if importer.draws(trace):
                    times[trace], counts[trace] = time, n_pieces
    if not n_matching:
        importer.warnings.append(
            f"The query's window and filters match no trace, of {n_traces:,} in the files."
            if n_traces
            else "The files hold no trace."
        )
    return dict(sorted(times.items(), key=lambda one: (one[1], one[0]))), counts
