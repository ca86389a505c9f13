"""What an importer is, and what it yields."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol


@dataclass(frozen=True, slots=True)
class Record:
    """One thing that production met. A plain dict with the same keys serves as well."""

    id: str
    body: Any
    """What the system was given: text, or any JSON value. It alone becomes an item's input."""
    fields: dict[str, Any] = field(default_factory=dict)
    """What was known at the time, to select, group and slice by."""
    created_at: datetime | None = None
    source: dict[str, str | None] = field(default_factory=dict)
    """`system` and `url`."""
    labels: list[str] | dict[str, Any] = field(default_factory=list)
    """The source's own labels or tags."""
    outcome: dict[str, Any] = field(default_factory=dict)
    """What production recorded afterwards."""

    @property
    def url(self) -> str | None:
        return self.source.get("url")


class Importer(Protocol):
    """Built as `Importer(options)`. `options["sample"]` is `{"rate": R, "seed": S}` or None."""

    def records(self, query: dict[str, Any]) -> Iterable[Record | Mapping[str, Any]]:
        """The records whose time is in the query's `[since, until)`, one at a time."""
