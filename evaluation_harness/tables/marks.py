"""Work out whether a file uses `.` or `,` as its decimal mark, and read its numbers accordingly.

For example, in a file that also holds `0,5`, the cell `1.250` is 1250.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.tables.cells import as_text, parse_number, plain_digits

Row = tuple[int, dict[str, Any]]
"""A row as the number of the line that it starts on, and its cells by column name."""

_OTHER = {".": ",", ",": "."}
_NAMES = {".": "points", ",": "commas"}
_UNITS = "$€£% \t\n"
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_HAS_CLEAR_POINT = re.compile(r"0\.\d+|\d+\.(\d{1,2}|\d{4,})").fullmatch
_SAY_WHICH = "Pass `--decimal-mark .` or `--decimal-mark ,`, or write no thousands marks."


class DecimalMarks:
    """Gathers evidence of one file's decimal mark, and uses it to resolve ambiguous numbers.

    A number is ambiguous only if it has one mark before three digits, such as `1.250` or `1,250`.
    """

    def __init__(
        self,
        given: str | None = None,
        *,
        delimiter: str = "",
        warn: Callable[[str], object] = lambda _: None,
        other_rows: Callable[[], Iterable[Mapping[str, JsonValue]]] = tuple,
    ) -> None:
        """Start with no evidence, or with the mark that the user has `given`.

        `other_rows` supplies more of the file than the caller of `see_other_columns` has.
        """
        self._other_rows = other_rows
        self._given = given
        self._delimiter = delimiter
        self._warn = warn
        self._seen: set[str] = set()
        self._other_columns: dict[str, str] = {}
        """For each decimal mark, the first column not read as numbers that seems to use it."""
        self._has_warned = False

    @property
    def has_evidence(self) -> bool:
        return bool(self._given or self._seen)

    def see(self, cell: JsonValue) -> bool:
        """Note the decimal mark of a numeric cell, and return whether the cell is ambiguous."""
        if not isinstance(cell, str):
            return isinstance(cell, list) and sum(map(self.see, cell)) > 0
        mark, is_doubtful = _mark_in(cell)
        if mark and not is_doubtful:
            self._seen.add(mark)
        return is_doubtful

    def see_other_columns(self, rows: Iterable[Mapping[str, JsonValue]]) -> None:
        """Gather weaker evidence from columns that are not read as numbers but look like them.

        It is weaker because such a column may hold a version, or a list such as `1,2`.
        """
        columns: dict[str, set[str]] = {}
        for row in () if self.has_evidence else chain(rows, self._other_rows()):
            for name, cell in row.items():
                if isinstance(cell, str) and cell.strip().lower() not in ("", "n/a"):
                    columns.setdefault(name, set()).add(cell)
        for name, cells in columns.items():
            if all(map(_is_number, cells)):
                for mark, is_doubtful in map(_mark_in, cells):
                    if mark and not is_doubtful:
                        self._other_columns.setdefault(mark, name)

    def settled(self, cell: JsonValue) -> JsonValue:
        """Rewrite an ambiguous number so that `parse_number` reads it with the file's mark.

        Other cells are returned unchanged. If the mark is unknown, a `ValueError` says what to do.
        """
        if isinstance(cell, list):
            return list(map(self.settled, cell))
        if not isinstance(cell, str):
            return cell
        mark, is_doubtful = _mark_in(cell)
        if not is_doubtful:
            return cell
        text = cell if cell.isascii() else plain_digits(cell)
        return text.replace(mark, "." if mark == self._decimal_mark(mark) else "")

    def _decimal_mark(self, doubted: str) -> str:
        if self._given:
            return self._given
        if len(self._seen) == 1:
            return next(iter(self._seen))
        others, has_semicolons = self._other_columns, self._delimiter == ";"
        if self._seen:
            reason = "The file has both decimal points and decimal commas"
        elif has_semicolons and len(others) == 1:
            ((mark, column),) = others.items()
            self._say_how(doubted, mark, f"since `{column}` seems to have decimal {_NAMES[mark]}")
            return mark
        elif doubted == "." and not has_semicolons and "," not in others:
            return "."
        elif doubted == "." and self._delimiter == ",":
            self._say_how(".", ".", f"though `{others[',']}` may have decimal commas")
            return "."
        else:
            reason = "No other number shows which mark the file uses"
        raise ValueError(f"{reason}, so this one may mark thousands or decimals. {_SAY_WHICH}")

    def _say_how(self, doubted: str, mark: str, why: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            self._warn(
                f"a number such as 1{doubted}250 was read as {1.25 if doubted == mark else 1250}, "
                f"{why}. If that is wrong, pass `--decimal-mark {_OTHER[mark]}`."
            )


def settle_numbers(
    rows: Iterator[Row], columns: Collection[str], marks: DecimalMarks, file: str
) -> Iterator[Row]:
    """Yield the rows with the ambiguous numbers in `columns` resolved.

    From the first ambiguous number on, rows are held back until the file shows its decimal mark.
    """
    held: list[Row] = []
    first: Row | None = None
    for line, row in rows:
        is_doubtful = False
        for column in columns:
            is_doubtful |= marks.see(row.get(column))
        if not is_doubtful and not held:
            yield line, row
            continue
        first = first or (line, dict(row))
        held.append((line, row))
        if marks.has_evidence:
            for one in held:
                yield _settled(one, columns, marks, file)
            held.clear()
    marks.see_other_columns(row for _, row in held)
    yield from (_settled(one, columns, marks, file) for one in held)
    if first:
        # A later row may have shown the other mark too, which puts the earlier reading in doubt.
        _settled(first, columns, marks, file)


def _settled(row: Row, columns: Collection[str], marks: DecimalMarks, file: str) -> Row:
    line, cells = row
    for column in columns:
        try:
            if column in cells:
                cells[column] = marks.settled(cells[column])
        except ValueError as error:
            problem, quoted = f"a number in `{column}` is ambiguous", as_text(cells[column])[:200]
            raise EvhError(problem, str(error), file=file, line=line, detail=quoted) from None
    return row


def _mark_in(cell: str) -> tuple[str, bool]:
    """Return a cell's decimal mark, or "" if it shows none, and whether the cell is ambiguous.

    For an ambiguous cell, the mark is the only one that it has.
    """
    if cell.isdigit() or not cell:
        return "", False
    if _HAS_CLEAR_POINT(cell):
        return ".", False
    text = (cell if cell.isascii() else plain_digits(cell)).strip(_UNITS)
    if either := _EITHER_WAY.fullmatch(text):
        return either[1], True
    last = max(text.rfind("."), text.rfind(","))
    if last < 0 or not _is_number(text):
        return "", False
    return (_OTHER[text[last]] if text.count(text[last]) > 1 else text[last]), False


def _is_number(cell: str) -> bool:
    text = plain_digits(cell).strip(_UNITS)
    try:
        parse_number(text)
    except ValueError:
        return bool(_EITHER_WAY.fullmatch(text))
    return True
