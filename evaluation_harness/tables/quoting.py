"""Split a delimited file into rows, deciding whether each `"` quotes a cell or is plain text.

Many programs write TSV, and some write CSV, with no quoting. A cell that starts with `"` and a
later one that ends in `15"` then look like the two ends of one quoted cell, which would swallow the
rows between them.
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
# A bare number after a tab is as likely to end a table that is pasted into one cell.
_INCHES = re.compile(r'(?:^| )[^\t" ]*\d"')
_IF_ONE_ROW = "If these lines are one row, pass `--quoting csv`."
_IF_UNQUOTED = "If the file quotes no cell, pass `--quoting none`."


@dataclass(frozen=True)
class Dialect:
    """How a delimited file separates and quotes its cells."""

    delimiter: str
    padded: bool = False
    """Whether a space follows each delimiter, and is not part of the cell."""
    quoting: Quoting | None = None
    """The quoting that the user named, or None to infer it from the file."""

    def split(self, line: str) -> list[str]:
        """Split a line into cells, treating quotation marks as plain text."""
        cells = line.rstrip("\r\n").split(self.delimiter)
        return [cell.lstrip(" ") for cell in cells] if self.padded else cells


@dataclass
class Splitter:
    """Splits one file's lines into rows of cells. The first row is the header."""

    dialect: Dialect
    file: str
    warn: Callable[[str], object]
    read_again: Callable[[], Iterator[Line]] | None = None
    """A function that reads the same lines again, or None if the file is a pipe."""

    _width: int = 0
    _quotes_header: bool = False
    _needed_quotes: bool = False
    """Whether a row so far had a cell that could only be written with quoting."""
    _has_strays: bool = False
    """Whether a row so far had a quotation mark that a writer that quotes would not leave."""
    _has_warned_of_join: bool = False
    _is_surveying: bool = False
    """Whether this pass only gathers evidence. Ambiguous lines are then joined, and not counted."""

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
        """Return the cells of the row that starts on `first`.

        Lines that were read ahead and turn out not to belong to it go into `given_back`.
        """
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
        """Parse the row as CSV, or return None if it is invalid. Lines read go into `taken`."""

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
        """Choose between the CSV reading (`cells`) and the literal one (`plain`) of a single line.

        `"Yes"` keeps its quotation marks in a TSV that has stray marks and no cell that needs
        quoting.
        """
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

    @cached_property
    def _quotes_properly(self) -> bool:
        """Whether the whole file is valid CSV, with some quoted cell that cannot be hiding rows."""
        if self.read_again is None:
            return False
        whole = Splitter(self.dialect, self.file, lambda _: None, _is_surveying=True)
        try:
            deque(whole.rows(self.read_again()), maxlen=0)
        except EvhError:
            return False
        return whole._needed_quotes and not whole._has_strays

    def _takes_apart(self, taken: Sequence[Line], cells: Sequence[str]) -> bool:
        """Whether lines that CSV would join are separate rows. An ambiguous TSV is refused."""
        if not (self._may_be_unquoted and self._may_hide_rows(taken, cells)):
            self._needed_quotes = True
            return False
        if self._is_surveying:
            return False
        first, last = taken[0][0], taken[-1][0]
        span, is_tsv = f"lines {first:,} to {last:,}", self.dialect.delimiter == "\t"
        is_quoted = self._needed_quotes or (is_tsv and self._quotes_properly)
        if is_tsv and not is_quoted and self._shows_stray_marks(taken):
            self.warn(
                f"{self.file}: {span} were read as rows of their own, and their quotation marks "
                f"as text. {_IF_ONE_ROW}"
            )
            return True
        are_whole, lacks_cells = self._are_whole_rows(taken), len(cells) < self._width
        # With two columns, one delimiter on each line is enough to look like whole rows.
        is_likely_one = not are_whole or (self._width == 2 and is_quoted)
        if lacks_cells or (is_tsv and not is_likely_one):
            problem = f"quotation marks join {span} into one row, though each looks like a row"
            ways = [_IF_UNQUOTED, _IF_ONE_ROW] if lacks_cells else [_IF_ONE_ROW, _IF_UNQUOTED]
            remedy = " ".join([*ways, "In a capture's query, the key is `quoting`."])
            raise EvhError(problem, remedy, file=self.file, line=first)
        if is_tsv or (are_whole and not self._has_warned_of_join):
            self._has_warned_of_join = True
            others = "" if is_tsv else ", as are any later lines like them"
            self.warn(
                f"{self.file}: {span} were read as one row{others}. Check their quotation marks."
            )
        return False

    def _shows_stray_marks(self, taken: Sequence[Line]) -> bool:
        """Whether evidence besides the number of tabs shows that these lines' marks are text."""
        rows = [self.dialect.split(line) for _, line in taken if line.strip()]
        closes_with_inches = bool(_INCHES.search(taken[-1][1]))
        if self._are_whole_rows(taken):
            # One cell would have to hold a short line, then whole rows, then a short line again.
            is_in_middle = len(rows) > 2 and '"' not in rows[0][0] + rows[0][-1]
            return closes_with_inches or self._has_strays or is_in_middle
        # The other rows leave out their empty last cells.
        n_whole = sum(len(row) == self._width for row in rows)
        fit = all(row[0] and len(row) <= self._width for row in rows)
        return fit and n_whole > 1 and (closes_with_inches or self._has_strays)

    def _may_hide_rows(self, taken: Sequence[Line], cells: Sequence[str]) -> bool:
        delimiter = self.dialect.delimiter
        enclosed = "".join(cell for cell in cells if "\n" in cell or "\r" in cell)
        # Python and Excel end a row with CRLF, and leave the LF inside a cell as it is.
        has_own_breaks = taken[-1][1].endswith("\r\n") and not taken[0][1].endswith("\r\n")
        if delimiter not in enclosed or has_own_breaks:
            return False
        if delimiter != "\t":
            has_greeting = enclosed.splitlines()[0].endswith(delimiter)
            n_punctuating = enclosed.count(f"{delimiter} ") + len(_THOUSANDS.findall(enclosed))
            is_prose = 2 * (n_punctuating + has_greeting) >= enclosed.count(delimiter)
            has_doubled_marks = '"' in enclosed
            if has_doubled_marks or (is_prose and not self.dialect.padded):
                return False
        elif self._shows_stray_marks(taken):
            return True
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
            + _IF_UNQUOTED,
            file=self.file,
            line=line,
        )


def _needs_quotes(cells: Sequence[str], plain: Sequence[str]) -> bool:
    """Whether the quotation marks on one line hold a delimiter, or a doubled mark."""
    return len(cells) != len(plain) or any(
        cell != written and '"' in cell for cell, written in zip(cells, plain, strict=True)
    )
