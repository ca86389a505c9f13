"""Splitting a delimited file into rows, where a quotation mark may enclose a cell or be text.

Many programs write TSV, and some CSV, with no quoting. A text that opens with `"` and a later one
that ends in `15"` then look like the two ends of one cell, which would swallow the rows between.
"""

from __future__ import annotations

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_RECORD_BYTES
from evaluation_harness.tables.header import Cells
from evaluation_harness.tables.options import Quoting
from evaluation_harness.tables.text import record_too_large

Line = tuple[int, str]

_THOUSANDS = re.compile(r"[ $€£]\d{1,3},\d{3}\b")
_SAY_WHICH = (
    "If the file quotes no cell, pass `--quoting none`; if these lines are one row, "
    "`--quoting csv`. In a capture's query, the key is `quoting`."
)


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    padded: bool = False
    """A space follows each delimiter, and is no part of the cell."""
    quoting: Quoting | None = None
    """None where the file itself must tell."""

    def split(self, line: str) -> list[str]:
        """A line's cells, if quotation marks are text."""
        cells = line.rstrip("\r\n").split(self.delimiter)
        return [cell.lstrip(" ") for cell in cells] if self.padded else cells


@dataclass
class Splitter:
    """Splits one file. Its first row is the header."""

    dialect: Dialect
    file: str
    warn: Callable[[str], object]
    read_again: Callable[[], Iterator[Line]] | None = None
    """The same lines once more, if the file is not a pipe."""

    _width: int = 0
    _quotes_header: bool = False
    _needed_quotes: bool = False
    """Some row so far had a cell that only quotation marks could hold."""
    _has_strays: bool = False
    """Some row so far had a quotation mark that no writer of quoted cells would leave."""

    def rows(self, lines: Iterator[Line]) -> Iterator[Cells]:
        delimiter, padded, given_back = self.dialect.delimiter, self.dialect.padded, deque[Line]()

        def next_line() -> Line | None:
            return given_back.popleft() if given_back else next(lines, None)

        for number, line in lines:
            if '"' not in line and self._width and not padded:
                yield number, line.rstrip("\r\n").split(delimiter)
                continue
            given_back.append((number, line))
            while given_back:
                first = given_back.popleft()
                cells = self._row(first, iter(next_line, None), given_back)
                if not self._width:
                    self._width, self._quotes_header = len(cells), '"' in line
                yield first[0], cells

    def _row(self, first: Line, source: Iterator[Line], given_back: deque[Line]) -> list[str]:
        """The row that starts on `first`. Lines that prove to be no part of it are given back."""
        taken, plain = [first], self.dialect.split(first[1])
        if self.dialect.quoting == "none" or '"' not in first[1]:
            return plain
        cells = self._quoted_cells(taken, source)
        is_tsv = self.dialect.delimiter == "\t"
        if cells is None:
            # `"Yes" she said` is text in any TSV, but a mark that never closes may be a cut file.
            ends_here = len(taken) == 1 and first[1].count('"') > 1
            is_unquoted = self._may_be_unquoted and self._are_whole_rows(taken)
            if not (is_tsv and (ends_here or (is_unquoted and not self._needed_quotes))):
                raise self._unclosed(first[0])
        elif len(taken) == 1:
            return self._single_line(cells, plain)
        elif not self._takes_apart(taken, cells):
            return cells
        self._has_strays = True
        given_back.extendleft(reversed(taken[1:]))
        return plain

    def _quoted_cells(self, taken: list[Line], source: Iterator[Line]) -> list[str] | None:
        """The row as CSV has it, or None if it is no CSV. The lines read are added to `taken`."""

        def row_lines() -> Iterator[str]:
            number, line = taken[0]
            yield line
            size = len(line.encode())
            for more in source:
                if (size := size + len(more[1].encode())) > MAX_RECORD_BYTES:
                    remedy = "Shorten it, close its quotation mark, or pass `--quoting none`."
                    raise record_too_large(self.file, number, remedy)
                taken.append(more)
                yield more[1]

        delimiter, padded = self.dialect.delimiter, self.dialect.padded
        try:
            return next(
                csv.reader(row_lines(), delimiter=delimiter, skipinitialspace=padded, strict=True)
            )
        except csv.Error:
            return None

    @property
    def _may_be_unquoted(self) -> bool:
        return self.dialect.quoting is None and self._width > 1 and not self._quotes_header

    def _single_line(self, cells: list[str], plain: list[str]) -> list[str]:
        """`"Yes"` keeps its marks in a TSV that has stray ones, and no cell that needs them."""
        if cells == plain:
            self._has_strays = True
            return cells
        is_tsv = self.dialect.delimiter == "\t" and self._may_be_unquoted
        if is_tsv and len(cells) < len(plain) == self._width:
            self._has_strays = True
            return plain
        self._needed_quotes = self._needed_quotes or _needs_quotes(cells, plain)
        if self._needed_quotes:
            return cells
        return plain if is_tsv and self._quotes_nothing else cells

    @cached_property
    def _quotes_nothing(self) -> bool:
        if self.read_again is None:
            return False
        whole = Splitter(self.dialect, self.file, lambda _: None)
        for _ in whole.rows(self.read_again()):
            if whole._needed_quotes:
                return False
        return whole._has_strays

    def _takes_apart(self, taken: Sequence[Line], cells: Sequence[str]) -> bool:
        """Whether lines that CSV would join are rows of their own. In doubt, it refuses."""
        if not (self._may_be_unquoted and self._may_hide_rows(taken, cells)):
            self._needed_quotes = True
            return False
        first, last = taken[0][0], taken[-1][0]
        span, is_tsv = f"lines {first:,} to {last:,}", self.dialect.delimiter == "\t"
        are_whole = self._are_whole_rows(taken)
        if are_whole and is_tsv and not self._needed_quotes:
            self.warn(
                f"{self.file}: {span} were read as rows of their own, and their quotation marks "
                "as text. If they are one row, pass `--quoting csv`."
            )
            return True
        # With two columns, one delimiter on each line is enough to look like whole rows.
        is_likely_one = not are_whole or (self._width == 2 and self._needed_quotes)
        if not is_likely_one or len(cells) < self._width:
            problem = f"quotation marks join {span} into one row, though each looks like a row"
            raise EvhError(problem, _SAY_WHICH, file=self.file, line=first)
        if is_tsv or are_whole:
            self.warn(f"{self.file}: {span} were read as one row. Check their quotation marks.")
        return False

    def _may_hide_rows(self, taken: Sequence[Line], cells: Sequence[str]) -> bool:
        delimiter = self.dialect.delimiter
        enclosed = "".join(cell for cell in cells if "\n" in cell or "\r" in cell)
        if delimiter not in enclosed:
            return False
        if delimiter != "\t":
            n_punctuating = enclosed.count(f"{delimiter} ") + len(_THOUSANDS.findall(enclosed))
            is_prose = 2 * n_punctuating >= enclosed.count(delimiter)
            has_doubled_marks = '"' in enclosed
            if has_doubled_marks or (is_prose and not self.dialect.padded):
                return False
        # Rows may leave out their empty last cells, but indented text starts with a tab.
        rows = [self.dialect.split(line) for _, line in taken if line.strip()]
        return self._are_whole_rows(taken) or all(
            row[0] and 1 < len(row) <= self._width for row in rows
        )

    def _are_whole_rows(self, taken: Sequence[Line]) -> bool:
        rows = [self.dialect.split(line) for _, line in taken if line.strip()]
        is_indented = self._width == 2 and not all(row[0] for row in rows)
        return not is_indented and all(len(row) == self._width for row in rows)

    def _unclosed(self, line: int) -> EvhError:
        return EvhError(
            "a quotation mark opens a cell in this row, and none closes it at the cell's end",
            'Put the whole cell in quotation marks, and double those inside it: "say ""hi""". '
            "If the file quotes no cell, pass `--quoting none`.",
            file=self.file,
            line=line,
        )


def _needs_quotes(cells: Sequence[str], plain: Sequence[str]) -> bool:
    """Whether the quotation marks on one line hold a delimiter, or a doubled mark."""
    return len(cells) != len(plain) or any(
        cell != written and '"' in cell for cell, written in zip(cells, plain, strict=True)
    )
