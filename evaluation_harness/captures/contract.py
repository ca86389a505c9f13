"""The public interface for importers: the `Importer` protocol and the `Record` that it yields."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol


@dataclass(frozen=True, slots=True)
class Record:
    """One input that a production system received, with what is known about it.

    An importer may yield a plain dict with the same keys instead.
    """

    id: str
    body: Any
    """The system's input, as text or any JSON value. Only this becomes an item's input."""
    fields: dict[str, Any] = field(default_factory=dict)
    """Metadata known when the input arrived, used to select, group and slice items."""
    created_at: datetime | None = None
    source: dict[str, str | None] = field(default_factory=dict)
    """Where the record came from, under the keys `system` and `url`."""
    labels: list[str] | dict[str, Any] = field(default_factory=list)
    """The source's own labels or tags."""
    outcome: dict[str, Any] = field(default_factory=dict)
    """What production recorded about this input afterwards."""

    @property
    def url(self) -> str | None:
        return self.source.get("url")


class Importer(Protocol):
    """A class that reads records from a source, such as a log file or a tracing service.

    evh builds it as `Importer(options)`, where `options["sample"]` is `{"rate": R, "seed": S}` or
    None.
    """

    def records(self, query: dict[str, Any]) -> Iterable[Record | Mapping[str, Any]]:
        """Yield the records whose time is in the query's `[since, until)`, one at a time."""
