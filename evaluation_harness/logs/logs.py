"""Helpers that every log reader uses to parse another tool's JSON and build output rows.

Such JSON may hold what evh cannot store, such as NaN or a lone surrogate.
"""

from __future__ import annotations

import io
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_LOG_BYTES, MAX_NESTING, MIB
from evaluation_harness.systems.system import amount, token_count
from evaluation_harness.tables.jsontext import json_error
from evaluation_harness.tables.text import open_bytes, text_lines


def read_document(path: Path) -> Any:
    with open_bytes(path, str(path)) as file:
        check_log_size(file.seek(0, io.SEEK_END), str(path))
        file.seek(0)
        data = file.read()
    return parse_log(data, str(path))


def read_lines(path: Path) -> Iterator[tuple[int, Any]]:
    for number, line in text_lines(path, str(path), None):
        if line.strip():
            yield number, parse_log(line, str(path), number)


def parse_log(data: bytes | str, file: str, line: int | None = None) -> Any:
    try:
        return json.loads(data, parse_constant=lambda _name: None)
    except (ValueError, RecursionError) as error:
        problem = json_error(error, file, line).problem
        where = line or getattr(error, "lineno", None)
        raise EvhError(problem, "Export it again.", file=file, line=where) from None


def check_log_size(size: int, file: str) -> None:
    if size > MAX_LOG_BYTES:
        problem = f"this is over the limit of {MAX_LOG_BYTES // MIB} MiB for one JSON document"
        raise EvhError(problem, "Export it as a table, or as JSON Lines.", file=file)


@contextmanager
def expecting(tool: str, file: str) -> Iterator[None]:
    """Report a missing or mistyped part inside the block as a file that `tool` did not write."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError) as error:
        cause = f"It lacks {error}." if isinstance(error, KeyError) else str(error)
        problem = f"this does not have the shape of {tool}"
        remedy = "Check that it is the file that the tool wrote, and check --format."
        raise EvhError(problem, remedy, file=file, detail=cause[:200]) from None


def storable(value: Any, depth: int = 0) -> Any:
    """Return a value fit to store, with None for non-finite numbers and `?` for lone surrogates."""
    if depth > MAX_NESTING:
        raise ValueError(f"a value is nested more than {MAX_NESTING} levels deep")
    if isinstance(value, dict):
        return {storable(key): storable(member, depth + 1) for key, member in value.items()}
    if isinstance(value, list):
        return [storable(member, depth + 1) for member in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def output_row(output: Any, error: Any, *, cut_short: bool = False, **usage: Any) -> dict[str, Any]:
    row: dict[str, Any] = {"status": "OK", "output": storable(output)}
    if error:
        row = {
            "status": "ERROR",
            "error_kind": "error",
            "error_detail": storable(str(error))[:2000],
        }
    if cut_short:
        row["cut_short"] = True
    read = {k: (token_count if k.startswith("tokens") else amount)(v) for k, v in usage.items()}
    return {key: value for key, value in (row | read).items() if value is not None}


def filled(**parts: Any) -> dict[str, Any]:
    """Return the given parts of an output row that are not empty, since only those are stored."""
    return {name: part for name, part in parts.items() if part}


def item_id(key: Any) -> str:
    """Return a log's key as an item id. A 3.0, as a data frame may write for 3, becomes "3"."""
    return str(int(key) if isinstance(key, float) and key.is_integer() else key)


def model_name(name: str) -> str:
    """Return an arm name for a model. A local model loses its path, since names are published."""
    provider, _, folder = name.rpartition("//") if "//" in name else ("", "", name)
    is_path = bool(provider) or folder.startswith(("/", ".", "~"))
    return folder.rstrip("/").rpartition("/")[2] if is_path else name
