"""Read JSON Lines and JSON arrays strictly, so that every record can be stored and hashed."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from math import inf
from pathlib import Path
from typing import Any, NoReturn

from pydantic_core import from_json

from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_NESTING, MAX_RECORD_BYTES, is_too_deep
from evaluation_harness.tables.text import record_too_large, text_lines

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_BETWEEN_MEMBERS = re.compile(r"[\s,]*")
_SHORTEST_TOO_DEEP = 2 * MAX_NESTING
_TOO_DEEP = f"this JSON is nested more than {MAX_NESTING} levels deep", "Flatten it."
_ONE_A_LINE = "Write one JSON object on each line, or one array of objects."


class _NotFiniteError(ValueError):
    pass


def _refuse(text: str) -> NoReturn:
    raise _NotFiniteError(text)


def _finite(text: str) -> float:
    number = float(text)
    return number if -inf < number < inf else _refuse("a number too large to store")


_decode = json.JSONDecoder(parse_float=_finite, parse_constant=_refuse).raw_decode


def json_lines(
    path: Path,
    *,
    encoding: str | None = None,
    shown_as: str | None = None,
    skim: bool = False,
    passes_over: Callable[[str], bool] | None = None,
) -> Generator[tuple[int, dict[str, Any]]]:
    """Yield each object with its line number, from JSON Lines or from one array of objects.

    `skim` is a faster mode for a caller that keeps few records, and checks their depth and numbers
    itself. A line for which `passes_over` is true is left out. It must be a whole JSON object.
    """
    file = shown_as or str(path)
    is_first = True
    with closing(text_lines(path, file, encoding, whole_array=True)) as lines:
        for number, line in lines:
            if passes_over and passes_over(line):
                is_first = False
                continue
            if skim:
                try:
                    if type(record := from_json(line, allow_inf_nan=False)) is dict:
                        is_first = False
                        yield number, record
                        continue
                except ValueError:
                    pass  # The slower reading below says what is wrong.
            if not (text := line.strip()):
                continue
            if is_first and text[0] == "[":
                yield from _members(text, file, number)
                return
            is_first = False
            try:
                record, end = _decode(text)
            except (ValueError, RecursionError) as error:
                raise json_error(error, file, number) from None
            if end < len(text) and text[end:] != ",":
                raise EvhError("more follows the JSON value", _ONE_A_LINE, file=file, line=number)
            if type(record) is not dict or end > _SHORTEST_TOO_DEEP or "\\u" in text:
                _check(record, text, file, number)
            yield number, record


def json_error(error: ValueError | RecursionError, file: str, line: int | None) -> EvhError:
    """Turn an exception from the `json` module into an `EvhError` that says what to do."""
    if isinstance(error, RecursionError):
        problem, remedy = _TOO_DEEP
    elif isinstance(error, _NotFiniteError):
        problem, remedy = f"this holds {error}, which JSON does not allow", "Write null instead."
    elif isinstance(error, json.JSONDecodeError):
        cause = error.msg.removesuffix(" at")
        problem = f"this is not valid JSON: {cause[0].lower()}{cause[1:]} at column {error.colno}"
        remedy = _ONE_A_LINE
    else:
        problem, remedy = "this holds a number with too many digits", "Write it as a string."
    return EvhError(problem, remedy, file=file, line=line)


def _members(text: str, file: str, first_line: int) -> Iterator[tuple[int, dict[str, Any]]]:
    line, start, end = first_line, 0, 1
    while gap := _BETWEEN_MEMBERS.match(text, end):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        if text.startswith("]", start):
            break
        try:
            record, end = _decode(text, start)
        except (ValueError, RecursionError) as error:
            if isinstance(error, json.JSONDecodeError):
                line = first_line + error.lineno - 1
            raise json_error(error, file, line) from None
        if end - start > MAX_RECORD_BYTES:
            raise record_too_large(file, line)
        _check(record, text[start:end], file, line)
        yield line, record
    if text[start + 1 :].strip():
        raise EvhError("more follows the JSON array", _ONE_A_LINE, file=file, line=line)


def _check(record: object, text: str, file: str, line: int) -> None:
    if not isinstance(record, dict):
        raise EvhError("this is not a JSON object", _ONE_A_LINE, file=file, line=line)
    if text.count("{") + text.count("[") > MAX_NESTING and is_too_deep(record):
        raise EvhError(*_TOO_DEEP, file=file, line=line)
    if _SURROGATE_ESCAPE.search(text):
        try:
            json.dumps(record, ensure_ascii=False).encode()
        except UnicodeEncodeError as error:
            half = f"\\u{ord(error.object[error.start]):04x}"
            raise EvhError(
                f"this holds a lone surrogate, {half}: half of a character, which is not text",
                "The text was probably cut inside an emoji. Remove that escape.",
                file=file,
                line=line,
            ) from None
