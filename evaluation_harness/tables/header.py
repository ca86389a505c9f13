"""Find a table's header among its first rows, and match its names to the columns asked for."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from evaluation_harness.errors import EvhError
from evaluation_harness.tables.nested import holders
from evaluation_harness.text.phrasing import listed
from evaluation_harness.text.spelling import suggest

Cells = tuple[int, list[str]]
"""A row as the number of the line that it starts on, and its cells."""

ROWS_SEARCHED = 50
_GAPS = re.compile(r"[\s_-]+")
_CAMEL_CASE = re.compile(r"[a-z][A-Z]")
_LONGEST_NAME = 200


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """Normalise a column name for comparison, so that `Cost USD ` and `cost_usd` are equal."""
    return _GAPS.sub("_", unicodedata.normalize("NFKC", name).strip()).casefold()


@dataclass(frozen=True)
class Header:
    """The row that was taken as a table's header."""

    line: int
    cells: list[str]
    fit: tuple[int, int, bool, float, int]
    """A score for choosing between readings of one file. The likelier reading has the greater."""

    @property
    def lacks_columns(self) -> bool:
        return self.fit[0] < 0


@dataclass(frozen=True)
class WantedColumns:
    """The columns that a command asks for, spelt as the command spells them."""

    required: tuple[str, ...]
    optional: tuple[str, ...]
    one_of: tuple[str, ...] = ()
    """Optional columns of which at least one is needed. A sheet with none is not the table."""
    numbers: tuple[str, ...] = ()
    """Columns to be read as numbers. Ambiguous thousands marks in them are resolved."""
    texts: tuple[str, ...] = ()
    """Columns whose exact wording matters. A workbook gives them just as it displays them."""
    verbatim: bool = False
    """Whether to keep line breaks and a workbook's values as stored, as the first release did."""

    def is_met_by(self, header: Header) -> bool:
        return not header.lacks_columns and (
            not self.one_of or _n_matched(self.one_of, header.cells) > 0
        )

    def find_header(self, rows: Sequence[Cells]) -> Header | None:
        """Pick the header row, skipping titles and notes above it. Return None if all are empty."""
        filled = [(line, cells) for line, cells in rows if _n_filled(cells)]
        if not filled:
            return None
        line, cells = self._named_row(filled) or _first_full_row(filled)
        below = [len(other) == len(cells) for later, other in filled if later > line]
        lacking = len(self.required) - _n_matched(self.required, cells)
        regular = sum(below) / len(below) if below else 1.0
        fit = (-lacking, self._n_known(cells), _n_filled(cells) > 1, regular, len(cells))
        return Header(line, cells, fit)

    def spell(self, found: Sequence[str], file: str, line: int) -> dict[str, str]:
        """Map each found name that was asked for to the spelling in which it was asked for."""
        asked = dict.fromkeys([*self.required, *self.optional])
        if paths := [name for name in self.required if holders(name)]:
            keys = set(map(column_key, found))
            nested = (path for path in paths if column_key(path) not in keys)
            asked |= dict.fromkeys(column for path in nested for column in holders(path))
        spelt = {name: name for name in asked if name in found}
        for name in asked:
            if name in spelt:
                continue
            alike = [n for n in found if n not in spelt and column_key(n) == column_key(name)]
            if len(alike) > 1:
                raise EvhError(
                    f"`{name}` could mean the column {' or '.join(f'`{n}`' for n in alike)}",
                    "Rename one of them.",
                    file=file,
                    line=line,
                )
            spelt.update(dict.fromkeys(alike, name))
        return spelt

    def missing(self, columns: Sequence[str]) -> list[str]:
        """Return the required names that are neither a column nor a dotted path into one."""
        return [name for name in self.required if {name, *holders(name)}.isdisjoint(columns)]

    def check(self, columns: Sequence[str], file: str, line: int) -> None:
        """Raise `EvhError` if a required column is missing."""
        if missing := self.missing(columns):
            # The names go in the detail: in a file with no header, they are someone's text.
            shown = [name[:60] for name in columns]
            hint = suggest(missing[0], set(shown) - {*self.required, *self.optional})
            raise EvhError(
                f"there is no column named {listed(f'`{name}`' for name in missing)}",
                "Check the spelling, and that the file has a header row.",
                file=file,
                line=line,
                detail=f"The columns are: {', '.join(shown[:30])}."
                + (f" {hint}" if hint.endswith("?") else ""),
            )

    def name_columns(self, header: Header, file: str) -> list[str]:
        """Return the column names up to the last named cell, with "" for an unnamed column."""
        found = [" ".join(cell.split()) for cell in header.cells]
        while not found[-1]:
            found.pop()
        if any("\0" in name for name in found):
            raise EvhError(
                "this holds NUL bytes, so it is not a UTF-8 table",
                "Save it as CSV in UTF-8, or name its encoding.",
                file=file,
            )
        times = Counter(filter(None, found))
        spelt = self.spell(list(times), file, header.line)
        lowered = Counter(name.lower() for name in times)
        # `Channel` and `CHANNEL` are a spreadsheet's ways to write `channel`; `userId` is meant.
        plain = {
            n: n.lower() for n in times if lowered[n.lower()] == 1 and not _CAMEL_CASE.search(n)
        }
        names = [spelt.get(name) or plain.get(name, name) for name in found]
        self.check(list(filter(None, names)), file, header.line)
        if repeated := [name for name, n in times.items() if n > 1]:
            raise EvhError(
                "two columns have the same name",
                "Rename or remove one of them.",
                file=file,
                line=header.line,
                detail=repeated[0][:_LONGEST_NAME],
            )
        return names

    def _n_known(self, cells: Sequence[str]) -> int:
        return _n_matched({*self.required, *self.optional}, cells)

    def _named_row(self, filled: Sequence[Cells]) -> Cells | None:
        """Return the first row with the most required names, unless it looks like a row of data."""
        best, best_rank, widest, previous = None, (0, False), 0, 0
        for line, cells in filled:
            width = _n_filled(cells)
            rank = (_n_matched(self.required or self.optional, cells), width > 1)
            stands_out = width > widest or line > previous + 1 or self._n_known(cells) > 1
            if rank[0] and rank > best_rank and stands_out:
                best, best_rank = (line, cells), rank
            widest = max(widest, width)
            previous = line + sum(cell.count("\n") for cell in cells)
        return best


def _first_full_row(filled: Sequence[Cells]) -> Cells:
    usual = Counter(_n_filled(cells) for _, cells in filled).most_common(1)[0][0]
    # A header may leave one column unnamed, as pandas does its index.
    enough = max(usual - 1, min(usual, 2))
    return next(row for row in filled if _n_filled(row[1]) >= enough)


def _n_filled(cells: Iterable[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _n_matched(names: Iterable[str], cells: Iterable[str]) -> int:
    keys = {column_key(cell) for cell in cells if len(cell) <= _LONGEST_NAME}
    return sum(any(column_key(one) in keys for one in (name, *holders(name))) for name in names)
