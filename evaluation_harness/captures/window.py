"""The span of time that a capture covers: `[since, until)`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from evaluation_harness.captures.records import time_text
from evaluation_harness.errors import EvhError
from evaluation_harness.tables.times import parse_time


@dataclass(frozen=True)
class Window:
    """A half-open span of time. An end that is None is unbounded."""

    since: datetime | None = None
    until: datetime | None = None

    @classmethod
    def of(cls, query: Mapping[str, Any]) -> Window:
        window = cls(_end(query, "since"), _end(query, "until"))
        if window.since and window.until and window.since >= window.until:
            raise EvhError("the query's `since` is not before its `until`", "Correct one of them.")
        return window

    @property
    def is_bounded(self) -> bool:
        return bool(self.since or self.until)

    def starts_after(self, time: datetime | None) -> bool:
        return bool(time and self.since and time < self.since)

    def holds(self, time: datetime | None) -> bool:
        """Return whether the time is inside the window. An unknown time counts as inside."""
        return not self.starts_after(time) and not (time and self.until and time >= self.until)

    def placed_in(self, query: Mapping[str, Any]) -> dict[str, Any]:
        """Return the query with its `since` and `until` replaced by this window's.

        Both are written in ISO 8601, so that importers need to parse only one format.
        """
        ends = {"since": self.since, "until": self.until}
        rest = {key: value for key, value in query.items() if key not in ends}
        return rest | {key: time_text(time) for key, time in ends.items() if time}

    def __str__(self) -> str:
        since, until = (time_text(end) if end else "…" for end in (self.since, self.until))
        return f"[{since}, {until})"


def _end(query: Mapping[str, Any], key: str) -> datetime | None:
    if query.get(key) is None:
        return None
    try:
        return parse_time(query[key], query.get("date_format"))
    except (ValueError, TypeError) as error:
        raise EvhError(f"the query's `{key}` is not a time", str(error)) from None
