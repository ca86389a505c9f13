"""Turn a run's output rows into columns. The guard decides which columns an audience gets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from evaluation_harness.store.transcripts import COUNTED_USAGE, count_own

_STORED_USAGE = ("cost_usd", "latency_ms", "tokens_in", "tokens_out")


class AnswerParts:
    """A run's output rows, read one key at a time. A row's position is called its place."""

    def __init__(self, rows: Sequence[Mapping[str, Any]]) -> None:
        self._rows = rows
        # Most runs lack most parts, and a run may have a million rows to look through for each.
        self._keys: set[str] = set().union(*rows)

    def column(self, key: str) -> list[Any]:
        return [row.get(key) for row in self._rows]

    def by_place(self, key: str) -> dict[int, Any]:
        """Return the value of `key` by place, for the rows that have it."""
        rows = self._rows if key in self._keys else ()
        return {at: row[key] for at, row in enumerate(rows) if key in row}

    def failures(self) -> dict[int, str]:
        """Return the kind of error by place, for the rows that did not succeed."""
        failed = ((at, row) for at, row in enumerate(self._rows) if row["status"] != "OK")
        return {at: row.get("error_kind", "not run") for at, row in failed}

    def error_details(self) -> dict[int, str]:
        bad = self.by_place("bad_transcript")
        unread = {at: f"Its transcript cannot be read: {one['reason']}." for at, one in bad.items()}
        return unread | self.by_place("error_detail")

    def usage(self) -> dict[str, list[int | float | None]]:
        """Return a column for each usage figure that some row has, such as cost or turns."""
        usage = {key: self.column(key) for key in _STORED_USAGE if key in self._keys}
        for name in COUNTED_USAGE if "transcript" in self._keys else ():
            usage[name] = [count_own(name, row) for row in self._rows]
        return usage
