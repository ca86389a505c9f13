"""Read the part of a row that a dotted path names, in nested values or in a cell's JSON text."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

from evaluation_harness.dotted import Keys, first_keys, leaves, locate, steps_of, without
from evaluation_harness.errors import EvhError
from evaluation_harness.tables.cells import parsed
from evaluation_harness.text.spelling import suggest

_MOST_PATHS = 30


class Part(NamedTuple):
    """A value found in a row by a dotted path, and where it was found."""

    column: str
    keys: Keys
    """The keys that lead to the value inside the column's cell. Empty for the whole cell."""
    value: Any

    def holds(self, other: Part) -> bool:
        """Whether `other` is this part or lies inside it."""
        pairs = zip(self.keys, other.keys, strict=False)
        is_inside = all(a == b or (isinstance(a, range) and b in a) for a, b in pairs)
        return self.column == other.column and len(self.keys) <= len(other.keys) and is_inside

    def with_whole_lists(self) -> Part:
        """Widen the part's keys to the outermost list that it was taken from, if there is one."""
        return self._replace(keys=tuple(takewhile(lambda key: isinstance(key, str), self.keys)))


@lru_cache(maxsize=1024)
def holders(path: str) -> Mapping[str, str]:
    """Map each column that `path` may lead into to the rest of the path inside that column.

    For `a.b.c`, the column `a.b` comes before `a`, because a flattened table has dots in its column
    names.
    """
    return {key: rest for key, rest in reversed(first_keys(path)) if key and key != path}


def part_of(row: Mapping[str, Any], path: str, *, is_json: bool) -> Part | None:
    """Return the part of a row at `path`, or None if there is nothing there.

    An error raised here has no file or line, so the caller must add them.
    """
    if path in row:
        return Part(path, (), row[path])
    present = [(column, rest) for column, rest in holders(path).items() if column in row]
    for column, rest in present:
        if not rest:
            return Part(column, (), row[column])
        whole = parsed(row[column])
        if isinstance(whole, str) and whole.strip() and not is_json and column == present[0][0]:
            raise EvhError(
                f"`{column}` is not valid JSON here, so `{path}` cannot be read from it",
                "Write the cell as JSON, with double quotation marks, or leave it empty.",
                detail=whole[:200],
            )
        with suppress(LookupError):
            return Part(column, *locate(whole, rest.removeprefix(".")))
    return None


def take_out(cells: dict[str, Any], path: str, part: Part | None) -> None:
    """Remove the value at `path` from `cells`, and drop its column if nothing is left in it."""
    column = part.column if part else next((c for c in holders(path) if c in cells), None)
    if column is None or column not in cells:
        return
    keys = part.keys if part else steps_of(holders(path)[column])
    rest = without(parsed(cells[column]), keys) if keys else None
    if rest in ({}, None, ""):
        del cells[column]
    else:
        cells[column] = rest


def columns_for(paths: Iterable[str]) -> list[str]:
    """List the columns that dotted paths may refer to: each path, and those it may lead into."""
    return [column for path in paths if holders(path) for column in (path, *holders(path))]


def no_such_part(path: str, row: Mapping[str, Any], file: str) -> EvhError:
    # The names go in the detail, since the keys of an object may be someone's text.
    paths = list(leaves({column: parsed(cell) for column, cell in row.items()}))
    hint, more = suggest(path, paths), ", …" if len(paths) > _MOST_PATHS else "."
    return EvhError(
        f"no row has a column or a nested value named `{path}`",
        "Check the spelling.",
        file=file,
        detail=f"The last row has: {', '.join(name[:60] for name in paths[:_MOST_PATHS])}{more}"
        + (f" {hint}" if hint.endswith("?") else ""),
    )
