"""The options that tell the table reader what it cannot detect, such as a delimiter or sheet."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, TypedDict

Quoting = Literal["csv", "none"]


class Reading(TypedDict, total=False):
    """The user's options for reading a table. Absent ones are detected or have defaults."""

    delimiter: str | None
    encoding: str | None
    quoting: Quoting | None
    decimal_mark: str | None
    sheet: str | None
    warn: Callable[[str], object]
    """Called with a warning about what the reader skipped or chose. It never quotes a cell."""


def warner(reading: Reading) -> Callable[[str], object]:
    return reading.get("warn", lambda _: None)
