"""Stream the values of a JSON file of any size and layout, holding about one in memory."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from evaluation_harness import limits
from evaluation_harness.errors import EvhError
from evaluation_harness.tables.parquet_files import is_parquet
from evaluation_harness.tables.text import open_bytes

_BLOCK = 64 * 1024
_GAP = re.compile(r"[\s\ufeff]*")
_FIRST_KEY = re.compile(r'\{\s*"(\w+)"\s*:\s*(?=\[)')
_LOOK_AHEAD = 200
_EXPORT_AGAIN = "Export it again as JSON, or mend it there."
_decode = json.JSONDecoder().raw_decode


def json_objects(file: str, lists: Sequence[str] = ()) -> Iterator[tuple[int, Any]]:
    """Yield each value with its line number, from one JSON document, JSON Lines or an array.

    An object whose first key is in `lists` is yielded as several objects, each with one member of
    that key's list.
    """
    if is_parquet(Path(file)):
        raise EvhError("traces are not read from Parquet", "Export them as JSON.", file=file)
    with open_bytes(Path(file), file) as data:
        text = _Text(io.TextIOWrapper(data, "utf-8"), file)
        while start := text.peek():
            if start == "[":
                yield from text.members()
            elif key := text.open_list(lists):
                yield from ((line, {key: [member]}) for line, member in text.members())
                text.close_object()
            else:
                yield text.value()


class _Text:
    """A buffered cursor over JSON text, which reads more as needed and tracks the line number."""

    def __init__(self, stream: TextIO, file: str) -> None:
        self._stream, self._file = stream, file
        self._held, self._at, self._line = "", 0, 1

    def peek(self) -> str:
        """Return the next character that is not white space, or "" at the end of the file."""
        while True:
            gap = _GAP.match(self._held, self._at)
            self._move(gap.end() if gap else self._at)
            if len(self._held) - self._at > _LOOK_AHEAD or not self._read_more():
                return self._held[self._at : self._at + 1]

    def value(self) -> tuple[int, Any]:
        self.peek()
        while True:
            try:
                value, end = _decode(self._held, self._at)
            except json.JSONDecodeError as error:
                is_at_end = error.pos + _LOOK_AHEAD > len(self._held)
                if (is_at_end or "Unterminated" in error.msg) and self._read_more():
                    continue
                self._move(error.pos)
                raise self._invalid(
                    error.msg.removesuffix(" at").removesuffix(" starting")
                ) from None
            except (ValueError, RecursionError):
                raise self._invalid("it is too deeply nested, or has too long a number") from None
            line = self._line
            self._move(end)
            return line, value

    def members(self) -> Iterator[tuple[int, Any]]:
        self._take("[")
        mark = self._take("]") if self.peek() == "]" else ","
        while mark == ",":
            yield self.value()
            mark = self._take(",]")

    def open_list(self, keys: Sequence[str]) -> str | None:
        """If the next object's first key is in `keys`, advance to its list and return the key."""
        found = _FIRST_KEY.match(self._held, self._at)
        if not found or found[1] not in keys:
            return None
        self._move(found.end())
        return found[1]

    def close_object(self) -> None:
        """Skip the object's remaining keys, after the list that `open_list` found."""
        while self._take(",}") == ",":
            self.value()
            self._take(":")
            self.value()

    def _take(self, marks: str) -> str:
        if not (mark := self.peek()) or mark not in marks:
            raise self._invalid(f"expecting {' or '.join(map(repr, marks))}")
        self._at += 1
        return mark

    def _move(self, to: int) -> None:
        self._line += self._held.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        rest = self._held[self._at :]
        if len(rest) > limits.MAX_LOG_BYTES:
            problem = f"one entry is over the limit of {limits.MAX_LOG_BYTES // limits.MIB} MiB"
            raise EvhError(problem, "Export smaller batches.", file=self._file, line=self._line)
        try:
            more = self._stream.read(max(_BLOCK, len(rest)))
        except UnicodeError:
            remedy = "Export it as JSON in UTF-8: protobuf is not read."
            raise EvhError("this is not UTF-8 text", remedy, file=self._file) from None
        if more:
            self._held, self._at = rest + more, 0
        return bool(more)

    def _invalid(self, cause: str) -> EvhError:
        problem = f"this is not valid JSON: {cause[0].lower()}{cause[1:]}"
        return EvhError(problem, _EXPORT_AGAIN, file=self._file, line=self._line)
