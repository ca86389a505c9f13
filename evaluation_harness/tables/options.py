"""What a user may say about how a table is to be read, where the reader cannot tell."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, TypedDict

Quoting = Literal["csv", "none"]


class Reading(TypedDict, total=False):
    delimiter: str | None
    encoding: str | None
    quoting: Quoting | None
    decimal_mark: str | None
    sheet: str | None
    warn: Callable[[str], object]
    """Told of whatever the reader passed over or chose. A warning never quotes a cell."""


def warner(reading: Reading) -> Callable[[str], object]:
    return reading.get("warn", lambda _: None)
